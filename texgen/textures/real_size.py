"""A material's size in metres: as a file states it, or guessed from its stones or its camera."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

from ..errors import Message, Option, UsageError
from ..image.arrays import Shape
from ..image.reading import png_notes
from .description import METRES, Description
from .material import Material, Pattern
from .recipe import read_recipe

PHOTO_WIDTH = 2.0  # metres that a phone sees from 1.4 m away
TILE_WIDTH = 1.0  # metres of a finished picture, so that its tiling in an engine stays 1
MODEL_SIDE = 1024  # pixels of a model's default tile
MODEL_TEXEL = PHOTO_WIDTH / MODEL_SIDE
# By its length over its breadth, at least: what a stone is, and its breadth with a joint in metres.
STONES = {7.0: ("planks", 0.14), 2.4: ("bricks", 0.075), 1.0: ("stones", 0.18)}
SAME_SHAPE = 0.02  # in log aspect ratio; a picture that differs more from its note was cropped


@dataclass(frozen=True)
class Texel:
    """metres: the side of one pixel. guess: what that rests on, if nobody has stated it."""

    metres: float
    guess: str = ""


@dataclass(frozen=True)
class Stated:
    """What texgen noted with a picture. depth: of its height map, as a share of its width."""

    texel: Texel | None = None
    depth: float | None = None
    pattern: Pattern | None = None


def check_metres(name: str, metres: float | None) -> None:
    if metres is not None and not METRES[0] <= metres <= METRES[1]:
        raise UsageError(Option(name), f" must be from {METRES[0]:g} to {METRES[1]:g} metres")


def size_notes(tile: Material) -> dict[str, str]:
    """For a PNG's text, from which `stated` reads them."""
    key = "guessed_metres" if tile.is_size_guessed else "metres"
    notes = {key: "{:.5g} {:.5g}".format(*tile.metres)} if tile.metres else {}
    return notes | ({"pattern": tile.pattern} if tile.pattern else {})


def stated(color: Path, shape: Shape, height: Path | None = None) -> Stated:
    """The record comes before the text, since `texgen maps` does not rewrite the colour."""
    notes, recipe = png_notes(color), read_recipe(color)
    depths = _numbers(png_notes(height).get("depth")) if height else []
    pattern = notes.get("pattern") if notes.get("pattern") in get_args(Pattern) else None
    for sides, is_guess in (
        (recipe.metres or [], recipe.is_size_guessed),
        (_numbers(notes.get("metres")), False),
        (_numbers(notes.get("guessed_metres")), True),
    ):
        if len(sides) != 2 or not METRES[0] <= sides[0] <= METRES[1] or not sides[1] > 0:
            continue
        if abs(math.log(sides[0] * shape[0] / (sides[1] * shape[1]))) < SAME_SHAPE:
            texel = Texel(sides[0] / shape[1], "an earlier run" if is_guess else "")
            return Stated(texel, depths[0] if depths else None, pattern)
    return Stated(pattern=pattern)


def _numbers(text: object) -> list[float]:
    """Positive numbers between spaces, or none if it holds anything else."""
    with suppress(ValueError):
        numbers = [float(part) for part in str(text).split()]
        return numbers if all(0 < number < math.inf for number in numbers) else []
    return []


def photo_texel(photo: Material, width: float | None, noted: Stated) -> Texel | None:
    """From its width in metres, or else its notes, or EXIF's subject distance."""
    if width:
        return Texel(width / photo.shape[1])
    if noted.texel or not (photo.lens and photo.lens.distance):
        return noted.texel
    diagonal = photo.lens.distance / photo.lens.focal_length
    return Texel(diagonal / math.hypot(*photo.shape), "the camera's focus distance")


def guessed_texel(stone: Sequence[float] | None, usual: float) -> Texel:
    """stone: the two sides of the median stone in pixels, if there are stones."""
    if stone is None:
        return Texel(usual, "a usual size")
    name, breadth = next(kind for least, kind in STONES.items() if max(stone) >= least * min(stone))
    return Texel(breadth / min(stone), f"{name} {100 * breadth:g} cm across")


def model_texel(model: Description) -> Texel:
    if model.texel_metres:
        return Texel(model.texel_metres)
    if model.least_tile:
        return guessed_texel([side / 2 for side in model.least_tile], MODEL_TEXEL)
    return guessed_texel(None, MODEL_TEXEL)


def size_line(subject: str, metres: tuple[float, float], guess: str) -> str:
    covers = f"{subject} covers {metres[0]:.3g} by {metres[1]:.3g} m"
    if not guess:
        return f"{covers}."
    return Message(f"{covers}, as guessed from {guess}; ", Option("width"), " sets it.")
