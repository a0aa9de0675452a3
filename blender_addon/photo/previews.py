"""The de-lit photo and its tile, made again soon after anything that they depend on changes."""

import zlib
from pathlib import Path
from typing import Any

import bpy

from ..images import pack_file, release_image
from ..processes import run_job
from ..tasks import POLL_INTERVAL, Steps, Task, is_busy, latest, redraw_panels
from ..textures.settings import (
    current_settings,
    photo_of,
    recipe_of,
    source_file,
    tile_options,
)
from ..worker.reporting import UserError
from .marks import shown_marks

LANE = "preview"
KINDS = {"delit": "De-lit", "tiles": "Tiled"}
SETTLING = 0.4  # seconds without a change before work starts: less wastes workers as a slider moves
_SETTINGS = ("size", "custom_size", "wrap", "seed", "pixel", "delight", "keep_lighting")

_seen = ""  # what the previews were to be made from, at the last look


def preview(marks: Any, kind: str) -> Any:
    """The image, or None."""
    owners = ((image, image.texgen_preview) for image in bpy.data.images)
    return next((i for i, own in owners if own.photo == marks.id_data and own.kind == kind), None)


def settings_for(context: Any, marks: Any) -> Any:
    """The active material's or the next layer's, whichever has that photo for its source."""
    for settings in (current_settings(context), context.scene.texgen_layer):
        if (photo := photo_of(settings, context)) and photo.marks() == marks:
            return settings
    return None


def is_fresh(context: Any, marks: Any) -> bool:
    images, wanted = (preview(marks, kind) for kind in KINDS), _inputs(context, marks)
    return all(image and image.texgen_preview.made_from == wanted for image in images)


def make(context: Any, task: Task, marks: Any) -> Steps:
    recipe, inputs = recipe_of(settings_for(context, marks)), _inputs(context, marks)
    owner, (path, name) = marks.id_data.session_uid, source_file(recipe, context, task.folder)
    options = tile_options(recipe, path, task.folder) | {"output": task.folder}
    facts = yield from run_job(task, ("photo preview", options))

    if not (photo := next((i for i in bpy.data.images if i.session_uid == owner), None)):
        raise UserError("The photo was closed.")
    for kind, label in KINDS.items():
        old = preview(photo.texgen_marks, kind)
        image = bpy.data.images.new(label, 1, 1)
        pack_file(image, Path(facts[kind]))
        if old:
            old.texgen_preview.photo = None
            release_image(old, image)
        image.name, own = f"{name} ({label.lower()})", image.texgen_preview
        own.photo, own.kind, own.made_from = photo, kind, inputs
    return "The tile is {} × {} px.".format(*facts["size"])


def keep_fresh() -> None:
    """From now until no editor shows the photo. It may be called while drawing."""
    if not bpy.app.timers.is_registered(_tick):
        bpy.app.timers.register(_tick)


def stop() -> None:
    if bpy.app.timers.is_registered(_tick):
        bpy.app.timers.unregister(_tick)


def _inputs(context: Any, marks: Any) -> str:
    recipe = recipe_of(settings_for(context, marks))
    marked = marks.checksum, marks.corners, marks.mask_file, zlib.crc32(marks.painted.encode())
    return repr([marks.id_data.name, *marked, *(getattr(recipe, name) for name in _SETTINGS)])


def _tick() -> float | None:
    context = bpy.context
    for window in context.window_manager.windows:
        for area in (area for area in window.screen.areas if area.type == "IMAGE_EDITOR"):
            with context.temp_override(window=window, area=area):
                if (marks := shown_marks(context)) and settings_for(context, marks):
                    return _advance(context, marks)
    _cancel()
    return None


def _advance(context: Any, marks: Any) -> float:
    global _seen
    inputs = _inputs(context, marks)
    is_dragging = "TEXGEN_OT_drag_on_photo" in context.window.modal_operators
    if inputs != _seen or is_dragging:
        _cancel()
        _seen = inputs
        return SETTLING
    if not is_busy(LANE):
        has_failed = LANE in latest and latest[LANE].outcome != "INFO"
        if is_fresh(context, marks) or has_failed:
            return SETTLING
        Task(LANE, lambda task: make(context, task, marks))
    task = latest[LANE]
    before = task.label, task.share
    if not task.step() or (task.label, task.share) != before:
        redraw_panels(context)
        context.area.tag_redraw()
    return POLL_INTERVAL


def _cancel() -> None:
    if task := latest.pop(LANE, None):
        task.end("Cancelled.")
