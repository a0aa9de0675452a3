"""Learn This Material."""

import shutil
import tempfile
from itertools import count
from pathlib import Path
from typing import Any

import bpy

from .. import library
from ..preferences import learned_folder, preferences
from ..processes import run_job, run_training
from ..tasks import Steps, Task, TaskOperator
from ..worker.reporting import Refusal
from .settings import current_settings, recipe_of
from .sources import PHOTO_SOURCES, source_file

THUMBNAIL = "512"  # pixels of the material that its thumbnail shows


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
            raise Refusal("Choose a photo or an image node to learn from.")
        photo, name = source_file(recipe, context, task.folder)
        folder, model = learned_folder(), task.folder / "learned.onnx"
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()  # so that it fails before the work
        options = {"data": [photo], "output": model, "minutes": settings.minutes}
        options["keep_lighting"] = recipe.keep_lighting
        if features := preferences().features:
            options["features"] = bpy.path.abspath(features)
        yield from run_training(task, ("train sgan", options))
        task.notes.clear()  # they tell of the run's folder, which is not kept
        picture = model.with_suffix(".jpg")
        drawing = {"onnx": model, "size": THUMBNAIL, "seed": 0, "output": picture}
        yield from run_job(task, ("tile", drawing))

        kept = _keep(model, picture, folder, name)
        for each in (*bpy.data.scenes, *bpy.data.materials):
            if each.session_uid == owner:
                each.texgen_texture.source = "MATERIAL"
                each.texgen_texture.material = library.LEARNED + kept
        return f"Learned {kept}. It is in the library, ready to generate."


def _keep(model: Path, picture: Path, folder: Path, name: str) -> str:
    """Under a name that nothing has. The model appears last, and whole."""
    name = "".join("_" if letter in '<>:"/\\|?*' else letter for letter in name).strip(". ") or "my"
    stems = (name if n == 1 else f"{name}-{n}" for n in count(1))
    stem = next(
        s for s in stems if not any((folder / f"{s}{e}").exists() for e in (".onnx", ".jpg"))
    )
    shutil.copy(picture, folder / f"{stem}.jpg")
    shutil.copy(model, draft := folder / f".{stem}.draft")
    draft.replace(folder / f"{stem}.onnx")
    return stem
