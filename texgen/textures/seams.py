"""Measure whether a picture carries on across its edges."""

from dataclasses import dataclass

import numpy as np

from ..image.arrays import Floats, Pixels, to_float

RUN, MOST_RUNS = 16, 32  # a line is measured in runs of this many pixels
LEAST_HARDNESS = 1.25  # a step against the steps beside it; less is not seen
OUTLIER = 1.12  # over the picture's own hardest line: less finds seams along mortar
STRANGENESS = (
    0.4,
    0.55,
    0.4,
)  # 0 where lines are as alike as neighbours, 1 for strangers; JPEG leaves a little
FAINTEST_STEP = 0.4 / 255


@dataclass(frozen=True)
class Lines:
    """The boundaries between a picture's rows; the first lies across its edge.

    steps: (n,) the mean difference over each.
    hardness: (3, n) that against the two beside it: of the pixels, their grain, and broad tone.
    strangeness: (3, n) how far it lies from theirs towards that of rows far apart.
    """

    steps: Floats
    hardness: Floats
    strangeness: Floats

    @classmethod
    def of(cls, color: Pixels, axis: int) -> "Lines":
        """Of an (h, w, c) picture's rows (axis 0) or columns."""
        turned = color.swapaxes(0, axis)
        run = min(RUN, turned.shape[1])
        starts = np.linspace(0, turned.shape[1] - run, min(MOST_RUNS, turned.shape[1] // run))
        runs = to_float(turned[:, np.add.outer(np.arange(run), starts.astype(int))])

        def differences(apart: int, skip: int = 1) -> Floats:
            jumps = runs[::skip] - np.roll(runs, apart, 0)[::skip]
            jumps = jumps.reshape(len(jumps), run, -1)
            broad = jumps.mean(1, keepdims=True)
            return np.stack([np.abs(x).mean((1, 2)) for x in (jumps, jumps - broad, broad)])

        steps = differences(1)
        far = np.median(differences(len(runs) // 11 + 1, len(runs) // 64 + 1), 1, keepdims=True)
        floor = FAINTEST_STEP + 0.1 * steps.mean(1, keepdims=True)
        beside = (np.roll(steps, 1, 1) + np.roll(steps, -1, 1)) / 2
        strangeness = (steps - beside) / np.maximum(far - beside, floor)
        return cls(steps[0], (steps + floor) / (beside + floor), strangeness)

    def is_seam(self, line: int = 0, outlier: float = OUTLIER) -> bool:
        """Whether that line is plainly harder than the material's own lines of its strength."""
        alike = self.steps < 2 * self.steps[line]
        alike[line] = False
        own = self.hardness[:, alike].max(1, initial=1.0)
        luck = 1 + 2 / len(self.steps)  # few lines tell less
        least = np.maximum(own * outlier * luck, np.array([1, 1, 1.25]) * LEAST_HARDNESS)
        return bool(
            ((self.hardness[:, line] > least) & (self.strangeness[:, line] > STRANGENESS)).any()
        )


def wraps(color: Pixels) -> bool:
    """Whether an (h, w, 3) picture is known to tile: its grain carries on over its edges."""
    matching = [_matches(color, axis) for axis in (0, 1)]
    if not any(matching):
        return False
    for axis in (0, 1):
        lines = Lines.of(color, axis)
        if lines.is_seam() or (lines.hardness[0, 0] > LEAST_HARDNESS and not matching[axis]):
            return False
    return True


def _matches(color: Pixels, axis: int) -> bool:
    """Whether opposite edges are more alike than chance. Pure noise would match anything."""
    last, first = to_float(color.take([-1, 0], axis).swapaxes(0, axis)).mean(2)
    across = np.abs(last - first).mean()
    last, first = last - last.mean(), first - first.mean()
    shifts = (np.linspace(0.1, 0.9, 9) * len(first)).astype(int)
    return bool(np.mean([np.abs(last - np.roll(first, s)).mean() for s in shifts]) > 1.2 * across)
