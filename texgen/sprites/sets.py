"""A set of sprites to learn from, on one canvas."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image as Pillow

from .. import limits
from ..errors import TexgenError
from ..material import Pixels, at_depth
from ..pixel_grid import pixel_size
from ..progress import SILENT, Progress
from ..sheets.frames import Box, Frame, without_hidden_colour
from .art import Art, art_of, is_smooth

OUTSIZED = 1.5  # times the side that nine in ten fit: such a sprite would dwarf the others
STEADY = 0.08  # of the canvas: sprites whose middles stray less were placed by their artist
ON_A_FLOOR = 0.5  # feet that stray less than this share of what middles do stand on a floor
TALL = 1.1  # height over width, from which loose sprites are taken for standing figures


@dataclass(frozen=True)
class SpriteSet:
    """pixels: (n, h, w, 4) uint8, black where transparent. labels: (n,) indices into `classes`."""

    pixels: Pixels
    labels: NDArray[np.int64]
    classes: list[str]
    art: Art

    @classmethod
    def of(
        cls,
        sprites: Sequence[Pixels],
        classes: Sequence[str] | None = None,
        progress: Progress = SILENT,
    ) -> "SpriteSet":
        """From (h, w, 4) arrays of any sizes, and each one's class. Duplicates count once."""
        named = zip(sprites, classes or ["sprite"] * len(sprites), strict=True)
        cleaned = ((without_hidden_colour(at_depth(pixels, 8)), name) for pixels, name in named)
        unique = {(p.shape, p.tobytes(), n): (p, n) for p, n in cleaned if (p[..., 3] > 127).any()}
        if len(unique) < limits.FEWEST_SPRITES:
            raise TexgenError(
                f"{len(unique)} different sprites; it takes at least {limits.FEWEST_SPRITES}, "
                "and fifty to do well"
            )
        pictures, names = (list(each) for each in zip(*unique.values(), strict=True))
        zoom = pixel_size(pictures)
        if zoom > 1 and max(max(p.shape[:2]) for p in pictures) // zoom >= 8:
            pictures = [p[::zoom, ::zoom] for p in pictures]
            progress.note(f"The sprites were enlarged {zoom} times, and are taken at 1:1.")
        boxes = [Frame("", p).content() for p in pictures]
        sides = np.array([max(box.w, box.h) for box in boxes])
        kept = np.flatnonzero(sides <= OUTSIZED * np.quantile(sides, 0.9, method="higher"))
        if len(kept) < len(sides):
            progress.note(f"Left out as far larger than the rest: {len(sides) - len(kept)}.")
        pictures, names = [pictures[i] for i in kept], [names[i] for i in kept]
        if (scale := limits.SPRITE_SIDE / sides[kept].max()) < 1:
            progress.note(f"Shrunk to {scale:.0%}: {limits.SPRITE_SIDE} pixels is the limit.")
            how = Pillow.Resampling.BOX if is_smooth(pictures) else Pillow.Resampling.NEAREST
            pictures = [_shrunk(p, scale, how) for p in pictures]
        pixels, titles = _on_one_canvas(pictures), list(dict.fromkeys(names))
        return cls(pixels, np.array([titles.index(n) for n in names]), titles, art_of(pixels))

    @property
    def counts(self) -> list[int]:
        """Sprites in each class."""
        return [int(n) for n in np.bincount(self.labels)]


def check_pixels(count: int, width: int, height: int) -> None:
    most = min(limits.SPRITES, limits.SPRITE_PIXELS // (width * height))
    if count > most:
        raise TexgenError(f"{count:,} sprites; at {width}x{height} the limit is {most:,}")


def _shrunk(pixels: Pixels, scale: float, how: Pillow.Resampling) -> Pixels:
    part = Frame("", pixels).content().of(pixels)
    height, width = (max(1, int(side * scale + 1e-6)) for side in part.shape[:2])
    small = Pillow.fromarray(part).resize((width, height), how)
    return without_hidden_colour(np.asarray(small))


def _on_one_canvas(pictures: Sequence[Pixels]) -> Pixels:
    """Sprites that share a canvas keep it, and their places too if those agree."""
    boxes = [Frame("", p).content() for p in pictures]
    x, y, w, h = np.transpose(boxes)
    height, width = pictures[0].shape[:2]
    is_shared = all(p.shape == pictures[0].shape for p in pictures)
    on_feet = np.median(h / w) > TALL
    if is_shared:
        feet, middles = np.std(y + h), np.std(y + h / 2)
        is_steady = np.std(x + w / 2) < STEADY * width and min(feet, middles) < STEADY * height
        if is_steady and max(height, width) <= limits.SPRITE_SIDE:
            check_pixels(len(pictures), width, height)
            return np.stack(pictures)
        on_feet |= feet < ON_A_FLOOR * middles
    if not is_shared or max(height, width) > limits.SPRITE_SIDE:
        height, width = (-(-int(side.max()) // 4) * 4 for side in (h, w))
    check_pixels(len(pictures), width, height)
    canvas = np.zeros((len(pictures), height, width, 4), np.uint8)
    for page, picture, box in zip(canvas, pictures, boxes, strict=True):
        left, top = (width - box.w) // 2, (height - box.h) // (1 if on_feet else 2)
        Box(left, top, box.w, box.h).of(page)[:] = box.of(picture)
    return canvas
