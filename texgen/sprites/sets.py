"""A training set of sprites, aligned on one canvas, and its art style: palette and pivot."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np
from numpy.typing import NDArray
from PIL import Image as Pillow

from .. import limits
from ..errors import TexgenError
from ..image.arrays import Pixels, at_depth
from ..image.palettes import distinct_colours, palette_of
from ..image.reading import without_hidden_colour
from ..image.resampling import pixel_size
from ..names import counted
from ..progress import SILENT, Progress
from ..sheets.frames import Box, Frame
from .art import Art
from .casts.layout import SheetLayout
from .left_out import LeftOut

MAX_PALETTE = 256  # colours kept of a set
MAX_SPRITE_COLOURS = 32  # in one sprite, by default
MAX_HARD_ALPHA_LEVELS = 8  # in the median sprite; with more, it is antialiased
SHADOW_BRIGHTNESS = 24  # of 255
MAX_COLOURS_PER_PIXEL = 0.4  # with more, a sprite is smooth art and not pixel art

ENLARGED_SHARE = 0.8  # of the sprites, for an enlargement to be the set's
OUTLIER_RATIO = 1.5  # times the 90th percentile side: a larger sprite is left out
MAX_CENTRE_SPREAD = 0.08  # of the canvas: sprites that vary less are aligned already
BASELINE_SPREAD_RATIO = 0.5  # feet that vary less than this share of centres are on a floor
STANDING_ASPECT = 1.1  # height over width, from which loose sprites are taken for standing figures

Labels = NDArray[np.int64]  # (n,): each sprite's class


@dataclass(frozen=True)
class SpriteSet:
    pixels: Pixels  # (n, h, w, 4) uint8, black where transparent
    labels: Labels  # indices into `classes`
    classes: list[str]
    art: Art
    layout: SheetLayout | None = None  # with one, each sprite is a character's whole sheet
    files: Sequence[str] = ()  # what each sprite is called, where that is known

    @classmethod
    def of(
        cls,
        sprites: Sequence[Pixels],
        classes: Sequence[str] | None = None,
        progress: Progress = SILENT,
        files: Sequence[str] | None = None,
    ) -> "SpriteSet":
        """From (h, w, 4) arrays of any sizes, and each one's class. Duplicates count once.

        files: what each is called, if it is left out.
        """
        classes = classes or ["sprite"] * len(sprites)
        files = files or [f"sprite {number}" for number in range(len(sprites))]
        pictures = [without_hidden_colour(at_depth(pixels, 8)) for pixels in sprites]
        with LeftOut(progress) as left_out:
            kept = _distinct(pictures, classes, files, left_out)
            _check_enough(len(kept))
            pictures = _at_one_to_one([pictures[i] for i in kept], progress)
            sides = np.array([max(Frame("", each).content()[2:]) for each in pictures])
            fits = sides <= OUTLIER_RATIO * np.quantile(sides, 0.9, method="lower")
            if np.median(sides) <= limits.SPRITE_SIDE < sides.max() and not is_smooth(pictures):
                fits &= sides <= limits.SPRITE_SIDE  # shrinking would spoil all the rest
            for file in dict.fromkeys(files[i] for i in compress(kept, ~fits)):
                left_out.add(file if files.count(file) == 1 else f"a part of {file}", "too large")
        pictures, names = [*compress(pictures, fits)], [classes[i] for i in compress(kept, fits)]
        _check_enough(len(pictures))
        if (scale := limits.SPRITE_SIDE / sides[fits].max()) < 1:
            progress.note(f"Shrunk to {scale:.0%}: {limits.SPRITE_SIDE} pixels is the limit.")
            kernel = Pillow.Resampling.BOX if is_smooth(pictures) else Pillow.Resampling.NEAREST
            pictures = [_shrunk(p, scale, kernel) for p in pictures]
        pixels, titles = _on_one_canvas(pictures), list(dict.fromkeys(names))
        labels = np.array([titles.index(name) for name in names])
        files = [files[i] for i in compress(kept, fits)]
        return cls(pixels, labels, titles, art_of(pixels), files=files)

    @classmethod
    def of_cast(
        cls, sheets: Pixels, layout: SheetLayout, classes: Sequence[str] | None = None
    ) -> "SpriteSet":
        """From (n, H, W, 4) uint8 sheets in that layout, and each one's class."""
        names = classes or ["character"] * len(sheets)
        pixels, titles = without_hidden_colour(sheets), list(dict.fromkeys(names))
        labels = np.array([titles.index(name) for name in names])
        return cls(pixels, labels, titles, _art_of_cast(pixels, layout), layout)

    @property
    def counts(self) -> list[int]:
        """Sprites in each class."""
        return [int(n) for n in np.bincount(self.labels)]


def _check_enough(count: int) -> None:
    if count < limits.MIN_SPRITES:
        needed = f"it takes at least {limits.MIN_SPRITES}, and fifty to do well"
        raise TexgenError(f"{counted(count, 'different sprite')}; {needed}")


def _distinct(
    pictures: list[Pixels], classes: Sequence[str], files: Sequence[str], left_out: LeftOut
) -> list[int]:
    """The indices of those that show something new. A file with none such is named."""
    first: dict[object, int] = {}
    reasons: dict[str, str] = {}
    for index, (pixels, name, file) in enumerate(zip(pictures, classes, files, strict=True)):
        if (pixels[..., 3] > 127).any():
            first.setdefault((pixels.shape, pixels.tobytes(), name), index)
            reasons[file] = "duplicates"
        reasons.setdefault(file, "empty")
    used = {files[index] for index in first.values()}
    for file in (file for file in reasons if file not in used):
        left_out.add(file, reasons[file])
    return list(first.values())


def _at_one_to_one(pictures: list[Pixels], progress: Progress) -> list[Pixels]:
    """Undo the enlargement that nearly all share. The others are taken to be at 1:1 already."""
    zooms = np.array([pixel_size([each]) for each in pictures])
    common = [z for z in {1, *zooms.tolist()} if (zooms % z == 0).mean() >= ENLARGED_SHARE]
    zoom = max(common)
    enlarged = zooms % zoom == 0
    if zoom == 1 or max(max(p.shape[:2]) for p in compress(pictures, enlarged)) // zoom < 8:
        return pictures
    progress.note(f"The sprites were enlarged {zoom} times, and are taken at 1:1.")
    return [p[::zoom, ::zoom] if is_so else p for p, is_so in zip(pictures, enlarged, strict=True)]


def check_pixels(count: int, width: int, height: int, layout: SheetLayout | None = None) -> None:
    what, pixels = ("sheets", limits.CAST_PIXELS) if layout else ("sprites", limits.SPRITE_PIXELS)
    if count > (most := min(limits.SPRITES, pixels // (width * height))):
        raise TexgenError(f"{count:,} {what}; at {width}x{height} the limit is {most:,}")


def art_of(sprites: Pixels) -> Art:
    """Measure the style of (n, h, w, 4) sprites."""
    solid = sprites[..., 3] > 127
    colours = [distinct_colours(s[shown, :3]) for s, shown in zip(sprites, solid, strict=True)]
    every = np.concatenate(colours)
    palette = [] if is_smooth(list(sprites)) else list(palette_of(every, MAX_PALETTE))
    rows = np.asarray(solid.any(2))
    tops, feet = rows.argmax(1), rows.shape[1] - rows[:, ::-1].argmax(1)
    stands = _mean_deviation(feet) < 0.5 * _mean_deviation(tops)
    count = int(min(MAX_SPRITE_COLOURS, np.ceil(np.median([len(each) for each in colours]))))
    pivot = [0.5, float(np.median(feet)) / rows.shape[1] if stands else 0.5]
    return Art([bytes(colour).hex() for colour in palette], count, pivot)


def _art_of_cast(sheets: Pixels, layout: SheetLayout) -> Art:
    """Colours are counted over a whole sheet, and the pivot is a frame's."""
    frames = layout.frames(sheets, layout.key_cells)
    colours = [distinct_colours(sheet[sheet[..., 3] > 127, :3]) for sheet in sheets]
    every, is_pixel_art = np.concatenate(colours), not is_smooth(list(np.concatenate(frames)))
    palette = [bytes(each).hex() for each in palette_of(every, MAX_PALETTE)] if is_pixel_art else []
    feet = layout.cell_height - np.argmax((frames[:, :, ::-1, :, 3] > 127).any(3), 2)
    pivot = [0.5, float(np.median(feet)) / layout.cell_height]
    return Art(palette, min(MAX_PALETTE, max(map(len, colours))), pivot)


def is_smooth(sprites: Sequence[Pixels]) -> bool:
    """Whether the median (h, w, 4) sprite is antialiased, or has more colours than pixel art."""
    shading, levels = [], []
    for each in sprites[:: len(sprites) // 200 + 1]:
        solid = each[each[..., 3] > 127, :3]
        most = np.clip(MAX_COLOURS_PER_PIXEL * len(solid), 64, MAX_PALETTE)
        shading.append(len(distinct_colours(solid)) / most)
        # Pixel art may have a soft black shadow. Soft black outlines come with many blends inside.
        counted = (each[..., :3].max(2) > SHADOW_BRIGHTNESS) | (shading[-1] > 0.5)
        levels.append(len(np.unique(each[counted, 3])))
    return bool(np.median(levels) > MAX_HARD_ALPHA_LEVELS or np.median(shading) > 1)


def _mean_deviation(values: Pixels) -> float:
    return float(np.abs(values - np.median(values)).mean())


def _shrunk(pixels: Pixels, scale: float, kernel: Pillow.Resampling) -> Pixels:
    part = Frame("", pixels).content().of(pixels)
    height, width = (max(1, int(side * scale + 1e-6)) for side in part.shape[:2])
    small = Pillow.fromarray(part).resize((width, height), kernel)
    return without_hidden_colour(np.asarray(small))


def _on_one_canvas(pictures: Sequence[Pixels]) -> Pixels:
    """Stack sprites as (n, h, w, 4), aligned by feet or centres unless they are already."""
    boxes = [Frame("", p).content() for p in pictures]
    x, y, w, h = np.transpose(boxes)
    height, width = pictures[0].shape[:2]
    is_shared = all(p.shape == pictures[0].shape for p in pictures)
    on_feet = np.median(h / w) > STANDING_ASPECT
    if is_shared:
        feet, centres = np.std(y + h), np.std(y + h / 2)
        is_steady = np.std(x + w / 2) < MAX_CENTRE_SPREAD * width
        is_steady &= min(feet, centres) < MAX_CENTRE_SPREAD * height
        if is_steady and max(height, width) <= limits.SPRITE_SIDE:
            check_pixels(len(pictures), width, height)
            return np.stack(pictures)
        on_feet |= feet < BASELINE_SPREAD_RATIO * centres
    if not is_shared or max(height, width) > limits.SPRITE_SIDE:
        height, width = (-(-int(side.max()) // 4) * 4 for side in (h, w))
    check_pixels(len(pictures), width, height)
    canvas = np.zeros((len(pictures), height, width, 4), np.uint8)
    for page, picture, box in zip(canvas, pictures, boxes, strict=True):
        left, top = (width - box.w) // 2, (height - box.h) // (1 if on_feet else 2)
        Box(left, top, box.w, box.h).of(page)[:] = box.of(picture)
    return canvas
