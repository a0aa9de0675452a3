"""Detect seams: compare the step across a picture's edge with the steps between its other rows."""

from dataclasses import dataclass

import numpy as np

from ..image.arrays import Floats, Pixels, to_float

RUN_LENGTH, MAX_RUNS = 16, 32  # a row is sampled in runs of pixels: more is steadier, and slower
MIN_STEP_RATIO = 1.25  # a smaller step, relative to its neighbours, is invisible
OUTLIER_RATIO = 1.12  # over the picture's own hardest line: less takes mortar for a seam
MIN_DECORRELATION = (0.4, 0.55, 0.4)  # in each band: less takes JPEG's block edges for seams
MILD_STEP_RATIO = 1.9  # a tile that was resized without wrapping has an edge up to this hard
MIN_CONTINUITY = (0.14, 0.4)  # correlation that chance does not reach, and its share of the usual
INVERSION = -0.7  # a correlation below which the edge is a chequerboard's
STEP_FLOOR = 0.4 / 255  # keeps the ratios finite on flat colour


@dataclass(frozen=True)
class Lines:
    """Statistics of the n boundaries between a picture's rows. Boundary 0 is across the wrap.

    The three bands are the pixels, their high frequencies and their low frequencies.

    steps: (n,) mean absolute difference across each boundary.
    step_ratio: (3, n) that difference over the mean of the two beside it.
    decorrelation: (3, n) 0 if it equals the two beside it, 1 if it equals that of distant rows.
    continuity: (2, n) correlation between its two sides: of their fine detail, and of their tone.
    """

    steps: Floats
    step_ratio: Floats
    decorrelation: Floats
    continuity: Floats

    @classmethod
    def of(cls, color: Pixels, axis: int) -> "Lines":
        """Measure an (h, w, c) picture's rows (axis 0) or columns (axis 1)."""
        turned = color.swapaxes(0, axis)
        run = min(RUN_LENGTH, turned.shape[1])
        starts = np.linspace(0, turned.shape[1] - run, min(MAX_RUNS, turned.shape[1] // run))
        runs = to_float(turned[:, np.add.outer(np.arange(run), starts.astype(int))])

        def differences(lag: int, skip: int = 1) -> Floats:
            jumps = runs[::skip] - np.roll(runs, lag, 0)[::skip]
            jumps = jumps.reshape(len(jumps), run, -1)
            broad = jumps.mean(1, keepdims=True)
            return np.stack([np.abs(x).mean((1, 2)) for x in (jumps, jumps - broad, broad)])

        steps = differences(1)
        far = np.median(differences(len(runs) // 11 + 1, len(runs) // 64 + 1), 1, keepdims=True)
        floor = STEP_FLOOR + 0.1 * steps.mean(1, keepdims=True)
        beside = (np.roll(steps, 1, 1) + np.roll(steps, -1, 1)) / 2
        decorrelation = (steps - beside) / np.maximum(far - beside, floor)
        tone = runs.mean(3)
        tone -= tone.mean(0)  # stripes that cross every boundary match anywhere
        parts = np.stack([tone - tone.mean(axes, keepdims=True) for axes in (1, (1, 2))])
        energy = (parts**2).sum((2, 3)) + 1e-9
        products = (parts * np.roll(parts, 1, 1)).sum((2, 3))
        continuity = products / np.sqrt(energy * np.roll(energy, 1, 1))
        return cls(steps[0], (steps + floor) / (beside + floor), decorrelation, continuity)

    def is_seam(self, line: int = 0, outlier: float = OUTLIER_RATIO) -> bool:
        return self.is_outlier(line, outlier) and not self._is_own(line)

    def is_outlier(self, line: int = 0, outlier: float = OUTLIER_RATIO) -> bool:
        """Whether boundary `line` is harder than the material's own of similar strength."""
        comparable = self.steps < 2 * self.steps[line]
        comparable[line] = False
        hardest = self.step_ratio[:, comparable].max(1, initial=1.0)
        small_sample_margin = 1 + 2 / len(self.steps)
        visible = np.array([1, 1, 1.25]) * MIN_STEP_RATIO
        threshold = np.maximum(hardest * outlier * small_sample_margin, visible)
        return bool(
            (
                (self.step_ratio[:, line] > threshold)
                & (self.decorrelation[:, line] > MIN_DECORRELATION)
            ).any()
        )

    def _is_own(self, line: int) -> bool:
        """Whether the material runs on across a hard line, or has several joints just like it."""
        ratio, (detail, tone) = self.step_ratio[0], self.continuity
        if tone[line] < INVERSION:
            return bool((self.steps > self.steps[line] / 2).sum() > 1)
        is_alike = (self.steps > 0.75 * self.steps[line]) & (ratio > max(1.4, ratio[line] / 2))
        is_alike[line] = False
        least = max(MIN_CONTINUITY[0], MIN_CONTINUITY[1] * float(np.median(detail)))
        runs_on = detail[line] > least and self.step_ratio[2, line] < 1.5 * MILD_STEP_RATIO
        is_joint = is_alike.sum() >= 3 and self.steps[line] > 2 * np.median(self.steps)
        return bool(ratio[line] < MILD_STEP_RATIO and (runs_on or is_joint))


def wraps(color: Pixels) -> bool:
    """Whether an (h, w, 3) picture tiles already: no seam, and opposite edges that correlate."""
    matching = [_edges_correlate(color, axis) for axis in (0, 1)]
    if not any(matching):
        return False
    for axis in (0, 1):
        lines = Lines.of(color, axis)
        # Stricter than the check: a needless crop costs little, and a missed seam ruins the tile.
        if lines.is_outlier() or (lines.step_ratio[0, 0] > MIN_STEP_RATIO and not matching[axis]):
            return False
    return True


def _edges_correlate(color: Pixels, axis: int) -> bool:
    """Whether opposite edges are more alike than the same edges shifted along each other."""
    last, first = to_float(color.take([-1, 0], axis).swapaxes(0, axis)).mean(2)
    across = np.abs(last - first).mean()
    last, first = last - last.mean(), first - first.mean()
    shifts = (np.linspace(0.1, 0.9, 9) * len(first)).astype(int)
    return bool(np.mean([np.abs(last - np.roll(first, s)).mean() for s in shifts]) > 1.2 * across)
