"""Find the scale of lines against a model's key frames: by their grid, size and fit."""

from collections.abc import Callable

import numpy as np
from scipy import ndimage

from ..image.arrays import Mask, Plane
from .character import Character
from .figures import find_figures
from .recognition import Familiarity
from .scale import Scale, pixel_grids

Judge = Callable[[Mask], tuple[float, Familiarity]]

MIN_POSE, MAX_POSE = 0.5, 2.0  # times the usual figure's side, which a pose may have
USUAL_POSE = 1.35  # times that side, up to which pixel art is taken for its own size
MIN_SIZE = 0.2  # of that side; anything smaller is a scrap, and not a small drawing
MAX_INK_ERROR = 1.4  # between the scales that a figure's side and its ink give, in a scan
MAX_DUST = 0.02  # of the largest part's ink; a smaller one does not count in a figure's size
SURE_COHERENCE = 0.7  # of a grid that needs no trial
MAX_GRID_ERROR = 0.02  # between the factors that two frames of one scan give
GOOD_FIT = 0.6  # which ends the search
MIN_FIT_GAIN = 0.03  # for another scale to win over the lines' own
STEPS = 12  # scales tried to an octave; every other one at first
REACH = 6  # steps either side of the scale that the figure's size gives


def evident_scale(cover: Plane, character: Character, likely: float | None) -> Scale | None:
    """The scale of (h, w) lines, if it takes no trials. likely: the factor of a sibling frame."""
    ink = cover >= 0.5
    if not (character.channels == 1 and character.is_cut_out and ink.any()):
        return Scale()
    if grids := _grids(cover, character):
        is_likely = likely and abs(grids[0].factor / likely - 1) < MAX_GRID_ERROR
        return grids[0] if is_likely or grids[0].coherence >= SURE_COHERENCE else None
    is_pixel_art = character.is_crisp and np.array_equal(cover, ink)
    is_usual = ink.sum() <= USUAL_POSE**2 * character.ink and _extent(ink, character) <= MAX_POSE
    if is_pixel_art and is_usual and likely in (None, 1):
        return Scale()
    size = _typical_figure(cover, character)[1]
    if is_pixel_art and size <= USUAL_POSE:
        return Scale() if likely in (None, 1) else None
    # A frame that is small at any scale is more likely a prop, or a figure that is far off.
    if likely and size / likely <= MAX_POSE and not MIN_POSE <= size < MIN_POSE * likely:
        return Scale(likely)
    return None if character.paints else _by_size(size)


def fitted_scale(cover: Plane, character: Character, judge: Judge) -> Scale:
    """The scale at which the model knows the figure best; failing any, its grid's or size's."""
    figure, size = _typical_figure(cover, character)
    fits: dict[Scale, float] = {}

    def best_of(scales: list[Scale]) -> Scale:
        most = int(MAX_POSE * character.side)
        for scale in (each for each in scales if each not in fits):
            lines = scale.reduced_lines(figure)
            top, left = (lines.any(axis).argmax() for axis in (1, 0))
            fit, known = judge(lines[top : top + most, left : left + most])
            is_plain = scale.factor == 1 or scale.coherence > 0
            # Fit alone would not do, since less ink fits better.
            fits[scale] = (fit + MIN_FIT_GAIN * is_plain) * (known == "known" and lines.any())
        return max(fits, key=fits.__getitem__)

    def ladder(centre: float, steps: range) -> list[Scale]:
        return [Scale(2 ** ((round(STEPS * np.log2(centre)) + step) / STEPS)) for step in steps]

    grids = _grids(cover, character)
    best = best_of([*grids, Scale()])
    if fits[best] < GOOD_FIT and size >= MIN_SIZE:
        best = best_of(ladder(size, range(-REACH, REACH + 1, 2)))
        best = best_of(ladder(best.factor, range(-1, 2))) if fits[best] else best
    return best if fits[best] else [*grids, _by_size(size)][0]


def _by_size(size: float) -> Scale:
    return Scale(size) if size > MAX_POSE or MIN_SIZE <= size < MIN_POSE else Scale()


def _extent(ink: Mask, character: Character) -> float:
    return float(max(np.ptp(np.flatnonzero(ink.any(axis))) for axis in (0, 1)) / character.side)


def _grids(cover: Plane, character: Character) -> list[Scale]:
    if not character.is_crisp:
        return []
    return pixel_grids(cover, _extent(cover >= 0.5, character) / MIN_POSE)


def _typical_figure(cover: Plane, character: Character) -> tuple[Plane, float]:
    """The page with only its median figure, and that figure's size against the usual one's."""
    parts = ndimage.label(cover >= 0.5, np.ones((3, 3)))[0]
    counts = np.bincount(parts.ravel())
    counts[0] = 0
    ink = (counts >= MAX_DUST * counts.max())[parts]
    found = sorted(find_figures(ink), key=lambda each: max(each[1].shape))
    box, mask = found[len(found) // 2]
    shorter, longer = sorted(mask.shape)
    # Figures that touch in a row are as tall as one.
    is_row = longer > 3 * shorter and shorter > MIN_POSE * character.side
    by_side = (shorter if is_row else longer) / character.side
    by_ink = ((ink[box] & mask).sum() / character.ink) ** 0.5
    figure = np.zeros((box[0].stop, box[1].stop), np.float32)
    figure[box] = cover[box] * mask
    # The ink varies less with the pose, but a large drawing may have thin lines.
    is_scan = 1 / MAX_INK_ERROR < by_ink / by_side < MAX_INK_ERROR
    return figure, float(by_ink if is_scan else by_side)
