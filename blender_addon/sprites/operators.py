"""The sprite operators. Render Sheets has a second Blender render a copy, so the scene is safe."""

import secrets
import sys
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import bpy

from ..images import save_pixels
from ..paths import chosen_path, output_folder
from ..processes import run_blender, run_job
from ..tasks import Steps, Task, TaskOperator, counted
from ..worker.plan import Plan, Shot, Subject, key_of
from ..worker.reporting import UserError
from .settings import FACINGS, LANE, names_in
from .subjects import check_subjects, find_subjects, may_show, rendered


class RenderSheets(TaskOperator, bpy.types.Operator):
    """Render each action of each selected object from each direction, into a sheet for each"""

    bl_idname = "texgen.render_sheets"
    bl_label = "Render Sheets"
    lane = LANE

    def work(self, context: Any, task: Task) -> Steps:
        settings, subjects = context.scene.texgen_sprites, find_subjects(context)
        check_subjects(subjects, settings)
        folder = output_folder(settings.folder)
        names = "format", "replace", "pixel", "colours", "outline"
        options = {name: getattr(settings, name) for name in names} | {"output": folder}
        options["trim"] = settings.trim and settings.format not in ("tiled", "frames")
        if settings.pixel and settings.palette:
            options["palette"] = chosen_path(settings.palette, "a palette")
        plan = _plan(context, subjects, task.folder)

        # With no subjects: a bad palette or folder fails now, and not after the rendering.
        yield from run_job(task, ("renders", options | {"subjects": []}), folder)
        frames = yield from run_blender(task, {"plan": asdict(plan)})
        facts = yield from run_job(task, ("renders", options | {"subjects": frames}), folder)
        task.picture = Path(facts["files"][0])
        task.notes += [note for subject in subjects for note in subject.notes]
        return f"Wrote {', '.join(map(_summary, facts['sheets']))} to {folder}."


def _summary(sheet: dict[str, Any]) -> str:
    (width, height), frames = sheet["size"], counted(sheet["frames"], "frame")
    return f"{Path(sheet['output']).name} ({frames} of {width}×{height})"


def _plan(context: Any, subjects: list[Subject], scratch: Path) -> Plan:
    scene, settings = context.scene, context.scene.texgen_sprites
    runs_scripts = _runs_scripts(context)
    scripted = [name for subject in subjects for name in subject.scripted]
    if scripted and not (runs_scripts or bpy.app.autoexec_fail):  # they run here, not in the copy
        raise UserError(
            f"{scripted[0]} has a Python driver. To render it, turn on Auto Run Python Scripts in "
            "Blender's Save & Load preferences."
        )
    names = [name for name, *_ in FACINGS]
    first, apart = names.index(settings.facing), len(names) // int(settings.directions)
    turns = [turn % len(names) for turn in range(first, first + len(names), apart)]
    facings = {names[turn]: turn / len(names) for turn in turns}
    shot = Shot(facings, *(getattr(settings, each.name) for each in fields(Shot)[1:]))
    painted = [
        (key_of(image), str(save_pixels(image, scratch / f"painted{number}")))
        for number, image in enumerate(bpy.data.images)
        if image.is_dirty and image.users and image.source in ("FILE", "GENERATED")
    ]
    copy = scratch / "scene.blend"
    try:
        bpy.ops.wm.save_as_mainfile(filepath=str(copy), copy=True, compress=False)
    except RuntimeError as error:
        if not copy.exists():  # it also reports what it saved in spite of, such as a lost image
            raise UserError(f"The scene could not be copied for rendering. {error}") from error
    duration = max(1, round(1000 * settings.step * scene.render.fps_base / scene.render.fps))
    shown = rendered(context.view_layer.layer_collection)
    lights = [key_of(each) for each in set(shown) if each.type == "LIGHT" and may_show(each)]
    source = str(copy), scene.name, context.view_layer.name
    return Plan(*source, runs_scripts, painted, lights, duration, shot, subjects)


def _runs_scripts(context: Any) -> bool:
    """The copy is trusted only where the user has told Blender to trust the original."""
    allowed = context.preferences.filepaths.use_scripts_auto_execute
    return bool(allowed or {"-y", "--enable-autoexec"} & {*sys.argv}) and not bpy.app.autoexec_fail


class GenerateSprites(TaskOperator, bpy.types.Operator):
    """Draw a sheet of new sprites with a model"""

    bl_idname = "texgen.generate_sprites"
    bl_label = "Generate Sprites"
    lane = LANE

    reroll: bpy.props.BoolProperty(description="With a new seed", options={"SKIP_SAVE"})

    def work(self, context: Any, task: Task) -> Steps:
        settings = context.scene.texgen_sprites
        if self.reroll:
            settings.seed = secrets.randbelow(1_000_000)
        names = ("count", "seed", "format", "outline", "symmetry")
        options = {name: getattr(settings, name) for name in names}
        options["class"] = names_in(settings.classes) or None
        if settings.onnx:
            options["onnx"] = chosen_path(settings.onnx, "a sprite model")
        else:
            options["model"] = settings.model
        if settings.palette:
            options["palette"] = chosen_path(settings.palette, "a palette")
        folder = output_folder(settings.folder)
        if settings.replace:
            name = options.get("model") or options["onnx"].stem
            options["output"] = name if settings.format == "frames" else f"{name}.png"
        facts = yield from run_job(task, ("sprites", options), folder)
        task.picture = folder / facts["files"][0]
        return f"Wrote {counted(len(facts['sprites']), 'sprite')} to {folder / facts['output']}."


class PaintLines(TaskOperator, bpy.types.Operator):
    """Colour line art with a model that learned your finished frames"""

    bl_idname = "texgen.paint_lines"
    bl_label = "Paint Line Art"
    lane = LANE

    def work(self, context: Any, task: Task) -> Steps:
        settings = context.scene.texgen_sprites
        lines, folder = chosen_path(settings.lines, "line art"), output_folder(settings.folder)
        name = lines.parent.name if lines.name.casefold() == "lines" else lines.stem
        painted = folder / f"{name}_painted"
        options = {"lines": [lines], "output": painted, "force": settings.replace}
        options |= {"layers": settings.layers, "format": settings.format}
        options["onnx"] = chosen_path(settings.painter, "a model from texgen train pix2pix")
        if settings.hints:
            options["hints"] = chosen_path(settings.hints, "a folder of hints")
        facts = yield from run_job(task, ("paint", options), folder)
        task.picture = next((Path(path) for path in facts["files"] if path.endswith(".png")), None)
        if kept := [Path(path).name for path in facts["kept"]]:
            more = f" and {len(kept) - 3} more" if len(kept) > 3 else ""
            task.notes.append(f"Kept your edits: {', '.join(kept[:3])}{more}. Replace paints them.")
        return f"Painted {counted(facts['frames'], 'frame')} into {painted}."
