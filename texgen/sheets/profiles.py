"""Projection profiles: what a sheet's columns hold, and at which lags they repeat."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from ..image.arrays import Floats, Mask, Pixels
from .connected_components import Components

VISIBLE_ALPHA = 8  # of 255
MAX_RULED_SHARE = 0.3  # of an axis: with more lines of one colour, they are flat art
MAX_RULE_WIDTH = 8  # pixels
COLOUR_ROWS = 256  # that are sampled for colour steps: more is slower, and less noisy
FFT_ROWS = 96  # and for the autocorrelations
SAMPLED_COMPONENTS = 96
MAX_NEIGHBOURS = 3000  # the largest components, among which each one's neighbour is sought
NEIGHBOUR_AREA = 0.3  # of a component's, for another to be a sprite beside it and not a spark
SAME_COLOUR = 48  # the step, summed over the channels, at which likeness falls to 1/e
OUTLINE = 56  # of 255 in every channel: two darker pixels are often two sprites' outlines,
OUTLINE_JOIN = 0.25  # and count for this much of a join

_STEPS = np.arange(4 * 255 + 1, dtype=np.float32)
_LIKENESS = 0.15 + 0.85 * np.exp(-_STEPS / SAME_COLOUR)
_CONTRAST = np.log1p(_STEPS / 8)


@dataclass(frozen=True)
class Profile:
    """One axis of a sheet that is `length` columns wide. Line x runs between columns x - 1 and x.

    mass: (length,) visible pixels, less those of drawn grid lines.
    start, end: the columns that have any.
    is_ruled: (length,) whether the column is a drawn grid line.
    texture: (length,) how often the colour changes down the column, over the mean column's.
    is_copy: (length + 1,) whether the columns on both sides of the line are equal.
    cuts: (length + 1,) how much continuous art the line severs, over the mean line's.
    seams: (length + 1,) log contrast over that of the nearby lines, for each kind of edge.
    repeats: (length,) autocorrelation by lag, for each kind of signal.
    spans: (n, 2) the first and last columns of a sample of the components, by area.
    neighbours: (n, 2) the centre of each, and of the next sprite to its right or else infinity.
    """

    mass: Floats
    start: int
    end: int
    is_ruled: Mask
    texture: Floats
    is_copy: Mask
    cuts: Floats
    seams: dict[str, Floats]
    repeats: dict[str, Floats]
    spans: NDArray[np.int64]
    neighbours: Floats

    @property
    def length(self) -> int:
        return len(self.mass)

    @property
    def mean_mass(self) -> float:
        return float(self.mass[self.mass > 0].mean())


def profiles_of(pixels: Pixels) -> tuple[Profile, Profile, Components]:
    """An (h, w, 4) 8-bit sheet, not all empty -> its profiles across and down, and components."""
    visible = pixels[..., 3] > VISIBLE_ALPHA
    visible = visible if visible.any() else pixels[..., 3] > 0
    colours = np.ascontiguousarray(pixels).view(np.uint32)[..., 0] * visible
    columns, rows = _ruled_lines(colours)
    if columns.any() or rows.any():
        visible = visible & ~columns & ~rows[:, None]
    parts = Components.of(visible)
    changes = colours[:, 1:] != colours[:, :-1], colours[1:] != colours[:-1]
    across = _profile(colours, visible, columns, changes, parts.boxes, parts.areas)
    flipped = changes[1].T, changes[0].T
    down = _profile(colours.T, visible.T, rows, flipped, parts.boxes[:, [1, 0, 3, 2]], parts.areas)
    return across, down, parts


def _ruled_lines(colours: NDArray[np.uint32]) -> tuple[Mask, Mask]:
    """The columns and rows that are thin lines of one colour from end to end."""
    inks = [np.where((each == each[0]).all(0), each[0], 0) for each in (colours, colours.T)]
    found, counts = np.unique(np.concatenate([ink[ink > 0] for ink in inks]), return_counts=True)
    if len(found):
        columns, rows = (ink == found[counts.argmax()] for ink in inks)
        if colours[~rows][:, ~columns].any() and are_thin(columns) and are_thin(rows):
            return columns, rows
    return np.zeros(colours.shape[1], bool), np.zeros(len(colours), bool)


def are_thin(lines: Mask) -> bool:
    """Whether these columns are few and narrow enough to be drawn lines."""
    widths = np.diff(np.flatnonzero(np.diff(lines, prepend=False, append=False)))[::2]
    return bool(lines.mean() < MAX_RULED_SHARE and widths.max(initial=0) <= MAX_RULE_WIDTH)


def _profile(
    colours: NDArray[np.uint32],
    visible: Mask,
    is_ruled: Mask,
    changes: tuple[Mask, Mask],
    boxes: NDArray[np.int64],
    areas: NDArray[np.int64],
) -> Profile:
    """changes: where a pixel differs from the next one across, and from the next one down."""
    mass = visible.sum(0).astype(float)
    start, end = np.flatnonzero(mass)[[0, -1]] + [0, 1]
    rows = _sample(np.flatnonzero(visible.any(1)), COLOUR_ROWS)
    rgba = np.ascontiguousarray(colours[rows]).view(np.uint8).reshape(len(rows), -1, 4)
    planes = np.pad(rgba.transpose(2, 0, 1), ((0, 0), (0, 0), (1, 1)), "edge").astype(np.int16)
    gradient = np.diff(planes)
    steps = np.abs(gradient).sum(0, dtype=np.int16)
    shown = visible[rows]
    is_outline = planes[:3, :, 1:-1].max(0) < OUTLINE
    joins = np.where(
        is_outline[:, 1:] & is_outline[:, :-1], OUTLINE_JOIN, _LIKENESS[steps[:, 1:-1]]
    )
    cuts = np.pad((joins * (shown[:, 1:] & shown[:, :-1])).sum(0, float), 1)
    contrast = _CONTRAST[steps]
    # Anti-aliased art has soft edges, so a hard one is where two pictures were put side by side.
    hard = _CONTRAST[(steps[:, 1:-1] - steps[:, 2:] - steps[:, :-2]).clip(0)]
    edges = _prominence(contrast.sum(0))
    few = _sample(np.arange(len(rows)), FFT_ROWS)
    within = slice(start, end)
    signals = {
        "mass": mass[None, within],
        "edges": edges[None, within],
        "outline": np.diff(contrast[few][:, start : end + 1]),
        "detail": np.cbrt(gradient[:, few, within].sum(0, dtype=np.float32)),
    }
    texture = changes[1].sum(0)
    return Profile(
        mass,
        int(start),
        int(end),
        is_ruled,
        texture / max(1.0, texture[mass > 0].mean()),
        np.pad(~changes[0].any(0), 1),
        cuts / max(1.0, cuts.sum() / np.count_nonzero(mass)),
        {"edge": edges, "hard_edge": _prominence(np.pad(hard.sum(0), 1))},
        {name: _autocorrelation(signal, len(mass)) for name, signal in signals.items()},
        *_sampled_components(boxes, areas),
    )


def _sample(items: NDArray[np.int64], count: int) -> NDArray[np.int64]:
    """At most `count`, by the golden ratio's sequence, which aliases with no pitch."""
    if len(items) <= count:
        return items
    shares = np.sort(np.arange(count) * 0.6180339887 % 1)
    return np.asarray(items[(shares * len(items)).astype(int)])


def _prominence(contrast: Floats) -> Floats:
    floor = 0.3 * contrast.sum() / max(1, np.count_nonzero(contrast)) + 1e-6
    nearby = ndimage.convolve1d(contrast, np.array([1, 1, 1, 0, 1, 1, 1]) / 6)
    return np.asarray(np.log((contrast + floor) / (nearby + floor)), float)


def _autocorrelation(rows: NDArray[np.floating], length: int) -> Floats:
    """(n, w) -> (length,) Pearson-like correlation at each lag, over the part that overlaps."""
    width = rows.shape[1]
    rows = rows - rows.mean(1, keepdims=True)
    size = 1 << (2 * width - 1).bit_length()
    spectrum = np.fft.rfft(rows, size)
    shared = np.fft.irfft((spectrum.real**2 + spectrum.imag**2).sum(0), size)[:width]
    energy = (rows**2).sum(0)
    left, right = np.cumsum(energy)[::-1], np.cumsum(energy[::-1])[::-1]
    norm = np.maximum(np.sqrt(left * right), 0.25 * energy.sum()) + 1e-6
    return np.pad(shared / norm, (0, length - width)).astype(float)


def _sampled_components(
    boxes: NDArray[np.int64], areas: NDArray[np.int64]
) -> tuple[NDArray[np.int64], Floats]:
    shares = (np.arange(SAMPLED_COMPONENTS) + 0.5) / SAMPLED_COMPONENTS
    picked = np.searchsorted(np.cumsum(areas), shares * areas.sum())
    largest = np.argsort(-areas)[:MAX_NEIGHBOURS]
    others, own = boxes[largest], boxes[picked, None]
    centres = (others[:, 0] + others[:, 2]) / 2
    is_beside = (
        (others[:, 1] < own[..., 3]) & (others[:, 3] > own[..., 1]) & (centres > own[..., 2])
    )
    is_beside &= areas[largest] >= NEIGHBOUR_AREA * areas[picked, None]
    spans = boxes[picked][:, [0, 2]] - [0, 1]
    return spans, np.stack([spans.mean(1), np.where(is_beside, centres, np.inf).min(1)], 1)
