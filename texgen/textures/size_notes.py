"""The real size that a picture's file states: in a PNG's text, in the record, or in EXIF."""

import math
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

from ..image.arrays import Shape
from ..image.reading import png_notes
from .description import METRES
from .material import Material, Pattern
from .real_size import Texel
from .recipe import read_recipe

SAME_SHAPE = 0.02  # in log aspect ratio; a picture that differs more from its note was cropped


@dataclass(frozen=True)
class Stated:
    """What texgen noted with a picture. depth: of its height map, as a share of its width."""

    texel: Texel | None = None
    depth: float | None = None
    pattern: Pattern | None = None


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
