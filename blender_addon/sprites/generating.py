"""Generate Sprites and Paint Line Art."""

import secrets
from pathlib import Path
from typing import Any

import bpy

from ..paths import chosen_path, output_folder
from ..processes import run_job
from ..tasks import Steps, Task, TaskOperator
from .settings import LANE, names_in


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
        return f"Wrote {len(facts['sprites'])} sprites to {folder / facts['output']}."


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
        facts = yield from run_job(task, ("paint", options), folder)
        task.picture = next((Path(path) for path in facts["files"] if path.endswith(".png")), None)
        if kept := [Path(path).name for path in facts["kept"]]:
            more = f" and {len(kept) - 3} more" if len(kept) > 3 else ""
            task.notes.append(f"Kept your edits: {', '.join(kept[:3])}{more}. Replace paints them.")
        return f"Painted {facts['frames']} frames into {painted}."
