"""Learn This Material."""

import shutil
import tempfile
from itertools import count
from pathlib import Path
from typing import Any

import bpy

from .. import library
from ..preferences import learned_folder, library_changed, preferences
from ..processes import run_blender, run_job, run_training
from ..tasks import Steps, Task, TaskOperator
from ..worker import thumbnails
from ..worker.jobs import LABELS
from ..worker.reporting import UserError
from .settings import PHOTO_SOURCES, current_settings, photo_options, recipe_of, source_file


class LearnMaterial(TaskOperator, bpy.types.Operator):
    """Train a model on this photo, and add it to the library"""

    bl_idname = "texgen.learn_material"
    bl_label = "Learn This Material"
    bl_options = {"UNDO"}
    lane = "learning"

    def work(self, context: Any, task: Task) -> Steps:
        settings = current_settings(context)
        recipe, owner = recipe_of(settings), settings.id_data.session_uid
        if recipe.source not in PHOTO_SOURCES:
            raise UserError("Choose a photo or an image node to learn from.")
        photo, name = source_file(recipe, context, task.folder)
        folder, model = learned_folder(), task.folder / "learned.onnx"
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()  # so that it fails before the work
        options = {"data": [photo], "output": model, "minutes": settings.minutes or None}
        options |= photo_options(recipe, task.folder)
        if features := preferences().features:
            options["features"] = bpy.path.abspath(features)
        try:
            trained = yield from run_training(task, ("train sgan", options))
        except UserError as error:
            if bpy.app.online_access or LABELS["features"] not in str(error) or features:
                raise
            hint = "To go online, allow online access in Blender's preferences."
            raise UserError(f"{error}. {hint}") from error
        facts = yield from run_job(task, ("tile", thumbnails.TILE | {"onnx": model}))
        task.notes.clear()  # they name the run's folder, which is not kept
        if trained["stopped_short"]:
            short = "It stopped short, at step {steps} of the {needed_steps} that it needs."
            cure = "Set Time Limit to 0, and learn it again."
            task.notes += [short.format(**trained["training"]), cure]
        picture = model.with_suffix(".jpg")
        try:
            yield from run_blender(task, {"tiles": {str(picture): facts}}, "thumbnails")
        except UserError as error:  # which must not cost the model
            task.notes.append(f"It has no thumbnail. {error}")

        kept = _add_to_library(model, picture, folder, name)
        library_changed()
        for each in (*bpy.data.scenes, *bpy.data.materials):
            if each.session_uid == owner:
                each.texgen_texture.source = "MATERIAL"
                each.texgen_texture.material = library.LEARNED + kept
        return f"Learned {kept}. It is in the library, ready to generate."


def _add_to_library(model: Path, picture: Path, folder: Path, name: str) -> str:
    """Under a name that nothing has. The model appears last, and whole."""
    name = "".join("_" if letter in '<>:"/\\|?*' else letter for letter in name).strip(". ") or "my"
    stems = (name if n == 1 else f"{name}-{n}" for n in count(1))
    stem = next(
        s for s in stems if not any((folder / f"{s}{e}").exists() for e in (".onnx", ".jpg"))
    )
    if picture.exists():
        shutil.copy(picture, folder / f"{stem}.jpg")
    shutil.copy(model, draft := folder / f".{stem}.draft")
    draft.replace(folder / f"{stem}.onnx")
    return stem
