"""Find the mortar between bricks, tiles and stones, whatever its colour.

Joints are the one thing in such a picture that is thin, and yet connected all over. A random
pattern needs half of the area to connect; mortar does it with a fifth.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np
from scipy import ndimage

from ...image.arrays import Image, Pixels, Plane
from ...image.resampling import thumbnail, wrapping

SEARCH_SIDE = 288
WIDEST = (1 / 50, 1 / 17)  # of the searched picture: wider than this is a stone, not a joint
SHARES = (0.13, 0.3)  # of the area, at which the thinnest marks are asked to connect
LEAST_NET = 0.36  # less finds mortar in bark and gravel
CERTAIN = 0.65
DARK_DOUBT = 0.8  # dark cracks sink without help, so they need better proof
PLAIN_BED = 0.35  # the spread along a mortar bed, against the spread along other lines

Tone = Callable[[Image], Plane]


def _weighing(*weights: float) -> Tone:
    return lambda color: np.asarray(color @ np.array(weights, np.float32) / 3)


# What may set mortar off: it is paler, darker, greyer or warmer.
_TONES = [_weighing(*w) for w in [(1, 1, 1), (-1, -1, -1), (-2, 0.5, 2.5), (2, -0.5, -2.5)]]


@dataclass(frozen=True)
class Joints:
    """share: (h, w), 1 in a joint and 0 on a face. width: of a joint, in pixels."""

    share: Plane
    width: float


def find_joints(pixels: Pixels, color: Image, wrap: str) -> Joints | None:
    """Of an (h, w, 3) tile, at the size of its preview `color`. None if it has none."""
    best = 0.0, 0.0, 0.0, _TONES[0]
    side = least = min(pixels.shape[:2])
    # A large tile may hold many small bricks, so it is looked at more and more closely.
    while side == least or (side >= SEARCH_SIDE and best[0] < CERTAIN):
        part = thumbnail(pixels[:side, :side], SEARCH_SIDE)
        for tone, widest in product([*_TONES, *_likenesses(part)], WIDEST):
            net, share = _net(_marks(tone(part), widest * len(part), ""))
            net *= DARK_DOUBT if tone is _TONES[1] else 1
            net *= 1 - 2 * widest  # of equals, the thinner
            best = max(
                best,
                (net, share, widest * side * len(color) / len(pixels), tone),
                key=lambda found: found[0],
            )
        side = int(side / 2.5)
    net, share, widest, tone = best
    if net < LEAST_NET:
        return None
    smooth = ndimage.uniform_filter(tone(color), 1 + 2 * (widest > 20), mode=_modes(wrap))
    marks = _marks(smooth, widest, wrap)
    sample = np.sort(marks[::3, ::3], axis=None)
    face, joint = sample[int(0.4 * len(sample))], sample[int((1 - share / 3) * len(sample))]
    share_of = ((marks - face) / (joint - face + 1e-6) * 2 - 0.4).clip(0, 1)
    outline = sum(np.abs(np.diff(share_of, axis=axis)).sum() for axis in (0, 1))
    return Joints(share_of, max(1.0, float(2 * share_of.sum() / (outline + 1e-6))))


def _likenesses(part: Image) -> list[Tone]:
    """Between bricks of many colours, mortar is known by its own: that of the plainest line."""
    for lines in (part, part.swapaxes(0, 1)):
        spreads = lines.std(1).mean(1)
        if spreads.min() < PLAIN_BED * np.median(spreads):
            mortar = lines[spreads.argmin()].mean(0)
            return [partial(_likeness, mortar)]
    return []


def _likeness(mortar: Image, color: Image) -> Plane:
    return np.asarray(-np.sqrt(sum((color[..., c] - mortar[c]) ** 2 for c in range(3)) / 3))


def _marks(tone: Plane, widest: float, wrap: str) -> Plane:
    """How far each pixel stands above all that is broader."""
    size, modes = max(5, int(widest) | 1), _modes(wrap)
    broad = ndimage.maximum_filter(ndimage.minimum_filter(tone, size, mode=modes), size, mode=modes)
    return np.asarray(tone - broad)


def _net(marks: Plane) -> tuple[float, float]:
    """How well the strongest marks connect, up to 1, and the share of the area that they take."""
    nets = []
    for share, level in zip(
        SHARES, np.quantile(marks[::2, ::3], 1 - np.array(SHARES)), strict=True
    ):
        marked = marks > max(level - 1e-4, 0.01)
        labels, count = ndimage.label(marked, np.ones((3, 3)))
        if not count or marked.mean() > 0.45:
            nets.append(0.0)
            continue
        sizes = np.bincount(labels.ravel())[1:]
        large = np.flatnonzero(sizes > len(marks) / 8)
        renamed = np.zeros(count + 1, np.int32)
        renamed[large + 1] = np.arange(1, len(large) + 1)
        boxes = ndimage.find_objects(renamed[labels])
        # A part counts as far as it reaches, and twice as much if it branches out both ways.
        spans = np.array([[s.stop - s.start for s in box] for box in boxes]).reshape(-1, 2)
        reach = float(sizes[large] @ ((spans / marks.shape) ** 2).mean(1) / sizes.sum())
        # Joints lie all over, and a stain in one place.
        cover = np.quantile(thumbnail(marked[..., None].astype("f"), 4), 0.15) / marked.mean()
        nets.append(reach * (1.1 - share) * min(1.0, 1.6 * float(cover)))
    best = int(np.argmax(nets))
    return nets[best], SHARES[best]


def _modes(wrap: str) -> list[str]:
    return ["wrap" if wraps else "reflect" for wraps in wrapping(wrap)]
