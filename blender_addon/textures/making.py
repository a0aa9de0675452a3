"""Run the runtime's `tile` job for a recipe."""

from collections.abc import Callable, Generator
from typing import Any

from ..processes import run_job
from ..tasks import Task
from .settings import PHOTO_SOURCES, source_file, tile_options
from .tiles import FLAT_DEPTH, VARIANTS, Made, Tile, widened

MODEL_SPAN = 1024  # a model's pixels that its Width measures, and that the UV square shows


def make_tile(
    context: Any,
    task: Task,
    recipe: Any,
    needs_variants: Callable[[Tile], bool] = lambda tile: False,
    before: Tile | None = None,
) -> Generator[None, None, Made]:
    """before: the material's last tile, which may tell of the need without a first try."""
    path, name = source_file(recipe, context, task.folder)
    options = tile_options(recipe, path, task.folder) | {"output": task.folder / "tile"}
    (task.folder / "tile").mkdir()
    unit = context.scene.unit_settings.scale_length
    if not (before and before.source.startswith(f"{name} ") and needs_variants(before)):
        facts = yield from run_job(task, ("tile", options))
        if not needs_variants(tile := _tile(name, facts, recipe, unit)):
            return Made(name, facts, tile)
        task.notes.clear()  # they come again
    facts = yield from run_job(task, ("tile", options | {"variants": VARIANTS}))
    return Made(name, facts, _tile(name, facts, recipe, unit))


def _tile(name: str, facts: dict[str, Any], recipe: Any, unit: float) -> Tile:
    """unit: the scene's, in metres."""
    width, height = (side / unit for side in facts["metres"])
    pixels = facts["width"] / facts["scale"]  # of the source, across the tile
    shown, square = MODEL_SPAN, MODEL_SPAN
    if "shown_size" in facts:
        shown, square = facts["shown_size"][0], min(pixels, *facts["shown_size"])
    is_pixel_art = recipe.pixel and recipe.source in PHOTO_SOURCES
    # Blending would show holes half open, and give pixel art new colours.
    blends = recipe.wrap == "xy" and not is_pixel_art and "opacity" not in facts["maps"]
    return Tile(
        source=f"{name} {facts.get('shown_size', '')}",
        width=width * shown / pixels,
        depth=facts["depth_metres"] / unit or FLAT_DEPTH * width,
        size=(width, height),
        pattern=facts["pattern"] if blends else "structured",
        uv_span=square / pixels,
        is_pixel_art=is_pixel_art,
        roughness=widened(*facts["roughness_range"]),
        height=(facts["height_mean"], facts["height_deviation"]),
    )
