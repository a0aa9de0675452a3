"""Make a tile from a wider picture: lay its end over its start, and join them along a cut."""

import numpy as np

from ..material import Material, Pixels, to_float
from .cuts import blend, closed_cut, cut_cost
from .pattern import pattern_features
from .periods import MOST_OVERLAP, exact_side, periods
from .resampling import continued, resize

CUT_SIDE = 800  # samples across the picture at which the cut is found
REACH = 0.05  # of the picture, over which a step in tone is spread
STRETCH_COST = (
    0.1  # of all the slack, against a cut's: more keeps the scale, and courses meet worse
)
STARTS = 4  # tried along a picture that has room to spare


def close_near(
    picture: Material, axis: int, side: int, slack: float, wraps_already: bool
) -> Material:
    """The part that closes best at a side within `slack` (a share) of `side`, closed."""
    length = min(picture.shape[axis], round(side * (1 + slack + MOST_OVERLAP)))
    found = []
    for start in np.unique(np.linspace(0, picture.shape[axis] - length, STARTS).astype(int)):
        span = [slice(None), slice(start, start + length)]
        part = picture.cropped(span[1 - axis], span[axis])
        color = part.maps["color"]
        offer = periods(
            color, pattern_features(color), axis, round(side * (1 - slack)), np.zeros((0, 2)), 0
        )
        stretch = np.abs(offer.sides / side - 1) / slack
        costs = offer.costs + STRETCH_COST * stretch**2 + 10 * (stretch > 1)
        found.append((costs.min(), int(offer.sides[costs.argmin()]), part))
    _, best, part = min(found, key=lambda each: each[0])
    return close(part, axis, exact_side(part.maps["color"], axis, best, 2), wraps_already)


def close(picture: Material, axis: int, side: int, wraps_already: bool) -> Material:
    """Wrapped on `axis` at `side` pixels. If it `wraps_already` on the other, it still does."""
    turned = {name: pixels.swapaxes(axis, 1) for name, pixels in picture.maps.items()}
    height, width = turned["color"].shape[:2]
    overlap = min(width - side, side, max(2, round(MOST_OVERLAP * width)))
    zoom = max(1.0, min(height, width) / CUT_SIDE)
    reach = min(REACH * min(height, width), (side - overlap) / 3)
    margin = round(1.5 * reach)  # to either side of the overlap, where the mend dies out
    wrap = "y" if wraps_already else False

    def ends(pixels: Pixels) -> list[Pixels]:
        end, start = pixels[:, side - margin : side + overlap], pixels[:, : overlap + margin]
        rows = slice(0, height)
        return [
            continued(end, rows, margin, False)[:, margin:],
            continued(start, rows, margin, False)[:, : overlap + 2 * margin],
        ]

    small = round(height / zoom), max(2, round((overlap + 2 * margin) / zoom))
    strips = {name: ends(pixels) for name, pixels in turned.items()}
    end, start = (to_float(resize(strip, small)) for strip in strips["color"])
    first = min(round((margin + min(overlap / 4, 4 * zoom)) / zoom), (small[1] - 2) // 2)
    cost = cut_cost(end, start, reach / zoom)[..., first : small[1] - first]
    is_start = np.arange(small[1]) >= first + closed_cut(cost, wraps_already)[:, None]
    closed = {}
    for name, pixels in turned.items():
        end, start = strips.pop(name)
        joined = blend(name, end, start, is_start, max(1.0, reach / zoom), wrap)
        parts = [
            joined[:, margin:],
            pixels[:, overlap + margin : side - margin],
            joined[:, :margin],
        ]
        closed[name] = np.concatenate([part.swapaxes(axis, 1) for part in parts], axis)
    return Material(closed)
