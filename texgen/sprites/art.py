"""What kind of art a set is, which says how new sprites are finished."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..material import Pixels
from .palettes import distinct_colours, palette_of

PALETTE = 256  # the most colours kept of a set
MOST_COLOURS = 32  # in one sprite, by default
SOFT_LEVELS = 8  # of alpha in the usual sprite, past which its edges are smooth
SHADOW = 24  # of 255
SHADED = 0.4  # colours for each pixel, past which a sprite is painted and not pixelled


@dataclass(frozen=True)
class Art:
    """palette: rrggbb of each of the set's colours; empty for smooth art. colours: how many of
    them one sprite has. pivot: shares of the canvas, from its top left."""

    palette: list[str]
    colours: int
    pivot: list[float]

    def rgb(self) -> Pixels:
        return np.frombuffer(bytes.fromhex("".join(self.palette)), np.uint8).reshape(-1, 3)


def art_of(sprites: Pixels) -> Art:
    """Of (n, h, w, 4)."""
    solid = sprites[..., 3] > 127
    own = [distinct_colours(s[shown, :3]) for s, shown in zip(sprites, solid, strict=True)]
    palette = [] if is_smooth(list(sprites)) else list(palette_of(np.concatenate(own), PALETTE))
    rows = np.asarray(solid.any(2))
    tops, feet = rows.argmax(1), rows.shape[1] - rows[:, ::-1].argmax(1)
    stands = _spread(feet) < 0.5 * _spread(tops)
    return Art(
        [bytes(colour).hex() for colour in palette],
        int(min(MOST_COLOURS, np.ceil(np.median([len(each) for each in own])))),
        [0.5, float(np.median(feet)) / rows.shape[1] if stands else 0.5],
    )


def is_smooth(sprites: Sequence[Pixels]) -> bool:
    """Whether the usual one of these (h, w, 4) has soft edges, or more colours than pixel art."""
    some = sprites[:: len(sprites) // 200 + 1]
    solids = [each[each[..., 3] > 127, :3] for each in some]
    shading = [len(distinct_colours(s)) / np.clip(SHADED * len(s), 64, PALETTE) for s in solids]
    # Pixel art may well have a soft black shadow. Soft black outlines come with many blends inside.
    levels = [
        len(np.unique(each[(each[..., :3].max(2) > SHADOW) | (share > 0.5), 3]))
        for each, share in zip(some, shading, strict=True)
    ]
    return bool(np.median(levels) > SOFT_LEVELS or np.median(shading) > 1)


def _spread(values: Pixels) -> float:
    return float(np.abs(values - np.median(values)).mean())
