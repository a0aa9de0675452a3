"""Every way to divide one axis of a sheet into cells that loses none of its art."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..image.arrays import Floats, Mask
from .grid import Axis
from .profiles import Profile

Integers = NDArray[np.int64]
Division = tuple[float, int, int, int]  # pitch, margin, spacing, extrusion

MIN_CELL = 6  # pixels
MAX_GUTTER = 32  # pixels of margin or spacing, where the sheet's size is all that suggests them
MAX_FRACTIONAL_CELLS = 24  # along an axis whose length they do not divide
DIRT = 0.03  # of the mean column's mass, that a gutter may hold: more loses thin tips
MAX_LOST = 0.001  # of the whole mass, that all gutters together may hold
MAX_COPIES = 0.2  # of the columns, besides extruded ones: with more, the art was merely enlarged
MAX_FIGURES = 6  # that are sought in one cell
LIKE_FIGURES = 0.5  # the correlation of their profiles
FIGURE_CUT = 0.12  # between them, of the mean line's cut
FOLDED_PITCHES = 16  # the most periodic, whose gutters are measured
# The margin, spacing and extrusion that packers write.
EXTRUDED = ((1, 2, 1), (2, 4, 2), (4, 8, 4), (1, 3, 1), (2, 3, 1), (1, 4, 1), (3, 4, 1), (2, 6, 2))


@dataclass(frozen=True)
class Candidates:
    """n divisions of one axis, and their m cells up to the end of the art, as flat arrays."""

    profile: Profile
    pitch: Floats
    margin: Integers
    spacing: Integers
    extrusion: Integers

    @cached_property
    def cell(self) -> Integers:
        return np.asarray(np.ceil(self.pitch) - self.spacing, np.int64)

    @cached_property
    def used(self) -> Integers:
        """(n,) how many cells each needs. Dirt in the last gutter needs none."""
        reach = self.profile.end - self.margin - self.extrusion
        return np.maximum(1, np.ceil(reach / self.pitch - 1e-9)).astype(int)

    @cached_property
    def owner(self) -> Integers:
        """(m,) each cell's candidate."""
        return np.repeat(np.arange(len(self.pitch)), self.used)

    @cached_property
    def offsets(self) -> Integers:
        """(n,) where each candidate's cells begin among the m."""
        return np.cumsum(self.used) - self.used

    @cached_property
    def index(self) -> Integers:
        """(m,) each cell's number along the axis."""
        return np.arange(len(self.owner)) - self.offsets[self.owner]

    @cached_property
    def bounds(self) -> tuple[Integers, Integers]:
        """(m,) each cell's first column, and the one past its last, within the sheet."""
        margin, pitch = self.margin[self.owner], self.pitch[self.owner]
        first, following = (margin + np.rint(i * pitch) for i in (self.index, self.index + 1))
        last = following - self.spacing[self.owner]
        length = self.profile.length
        return first.astype(int).clip(0, length - 1), last.astype(int).clip(1, length)

    @cached_property
    def lost(self) -> Floats:
        """(n,) the mass that lies in no cell, and is no extruded copy of one."""
        (first, last), extrusion = self.bounds, self.extrusion[self.owner]
        kept = between(self.profile.mass, first - extrusion, last + extrusion)
        return np.asarray(self.profile.mass.sum() - self.total(kept))

    @cached_property
    def is_line(self) -> Mask:
        """(m,) whether the cell begins with a line that has art on both sides of it."""
        return np.asarray((self.index > 0) & (self.bounds[0] > self.profile.start))

    @cached_property
    def worst_cut(self) -> Floats:
        """(n,) the most that any of its lines severs."""
        cuts = self.profile.cuts[self.bounds[0] - self.extrusion[self.owner]]
        return np.asarray(np.maximum.reduceat(cuts * self.is_line, self.offsets))

    @cached_property
    def side_mass(self) -> Floats:
        """(n,) the mass of the cells' first or last columns, whichever is less, over the mean's."""
        mass, (first, last) = self.profile.mass, self.bounds
        is_drawn = between(mass, first, last) > 0
        sides = (self.mean(mass[x], is_drawn) for x in (first, last - 1))
        return np.asarray(np.minimum(*sides) / self.profile.mean_mass)

    @cached_property
    def holds_several_figures(self) -> Mask:
        """(n,) whether each cell parts cleanly into like figures, as a repeated run of frames does.

        It rules out only cells across, since one figure's parts often lie above each other.
        """
        profile, first, found = self.profile, self.bounds[0], np.zeros(len(self.pitch), bool)
        for n in range(2, MAX_FIGURES + 1):
            step = self.pitch / n
            lines = (np.rint(first + k * step[self.owner]).astype(int) for k in range(1, n))
            cuts = self.total(np.sum([profile.cuts.take(at, mode="clip") for at in lines], 0))
            are_alike = profile.repeats["mass"][np.rint(step).astype(int)] > LIKE_FIGURES
            found |= are_alike & (cuts < FIGURE_CUT * (n - 1) * self.used) & (step >= 2 * MIN_CELL)
        return found

    def total(self, values: Floats | Mask) -> Floats:
        """(m,) -> (n,)"""
        return np.add.reduceat(values, self.offsets, dtype=float)

    def mean(self, values: Floats | Mask, weights: Floats | Mask) -> Floats:
        """(m,) -> (n,), and 0 where all weights are."""
        return self.total(values * weights) / np.maximum(self.total(weights), 1e-9)

    def axis(self, i: int) -> Axis:
        pitch, margin, cell = float(self.pitch[i]), int(self.margin[i]), int(self.cell[i])
        fitting = int((self.profile.length - margin + self.spacing[i]) / pitch + 1e-9)
        whole = int(pitch) if pitch.is_integer() else pitch
        return Axis(max(fitting, int(self.used[i])), cell, whole, margin)


def between(values: Floats | Mask, first: Integers, last: Integers) -> Floats:
    """The sum of `values[first:last]`, for each pair."""
    sums = np.append(0.0, np.cumsum(values))
    return np.asarray(sums.take(last, mode="clip") - sums.take(first, mode="clip"))


def find_candidates(across: Profile, down: Profile) -> tuple[Candidates, Candidates]:
    """Each axis also tries the gutters that the other suggests, since both often share them."""
    shared = {each for p in (across, down) for each in (*_by_size(p), *_by_folding(p))}
    return _valid(across, shared), _valid(down, shared)


def _valid(profile: Profile, shared: set[Division]) -> Candidates:
    length = profile.length
    margins = {0, *(margin for _, margin, _, _ in shared if 2 * margin < length)}
    counts = range(2, min(MAX_FRACTIONAL_CELLS, length // (2 * MIN_CELL)) + 1)
    divisions = {
        *shared,
        *((pitch, 0, 0, 0) for pitch in range(MIN_CELL, length + 1)),
        *((length / count, 0, 0, 0) for count in counts if length % count > 1),
        *((length - 2 * margin, margin, 0, 0) for margin in margins if margin <= MAX_GUTTER),
        *_extruded(profile),
    }
    table = np.array(sorted(divisions), float)
    pitch, margin, spacing, extrusion = table.T
    table = table[(margin - extrusion <= profile.start) & (margin + pitch - spacing <= length)]
    found = _candidates(profile, table)
    (first, last), extrusion = found.bounds, found.extrusion[found.owner]
    differences = between(~profile.is_copy, first - extrusion + 1, first + 1)
    differences += between(~profile.is_copy, last, last + extrusion)
    gutters = np.maximum(found.spacing - 2 * found.extrusion, 0) * (found.used - 1)
    is_empty = found.lost <= MAX_LOST * profile.mass.sum() * (gutters > 0)
    # The last cell may be cropped, but only if those before it show the pitch.
    fits = (found.used > 2) | (
        found.margin + found.used * found.pitch - found.spacing <= length + 0.5
    )
    return _candidates(profile, table[is_empty & fits & (found.total(differences) == 0)])


def _candidates(profile: Profile, table: Floats) -> Candidates:
    return Candidates(profile, table[:, 0], *table[:, 1:].T.astype(int))


def _by_size(profile: Profile) -> Iterator[Division]:
    """The simplest gutters with which each pitch fills the sheet exactly."""
    length = profile.length
    is_free = (profile.mass <= DIRT * profile.mean_mass).tolist()
    for pitch in range(MIN_CELL + 1, length // 2 + MAX_GUTTER):
        # length = count * pitch + 2 * margin - spacing
        over = length % pitch
        for margin, spacing in ((0, pitch - over), (over, over), ((over + 1) // 2, over % 2)):
            if (
                over
                and margin <= min(profile.start, MAX_GUTTER)
                and spacing <= min(MAX_GUTTER, pitch // 3, pitch - MIN_CELL)
                and margin + pitch < length
                and (not spacing or is_free[margin + pitch - 1])
            ):
                yield pitch, margin, spacing, 0


def _by_folding(profile: Profile) -> Iterator[Division]:
    """Fold the profile at its likeliest pitches. The phases that stay empty are the gutter."""
    pitches = np.arange(MIN_CELL, (profile.end - profile.start) * 2 // 3)
    repeats = sum(curve[pitches] for curve in profile.repeats.values())
    columns = np.arange(profile.length) - profile.start
    for pitch in pitches[np.argsort(-repeats, kind="stable")[:FOLDED_PITCHES]].tolist():
        folded = np.bincount(columns % pitch, profile.mass)
        dirt = DIRT * profile.mean_mass * (profile.end - profile.start) / pitch
        for is_free in (folded == 0, folded <= dirt):
            # The last empty run before the first sprite's phase comes round again.
            stop = pitch - int(is_free[::-1].argmax())
            spacing = int(np.append(is_free[stop - 1 :: -1], False).argmin())
            if (margin := profile.start + stop - pitch) >= 0 and pitch - spacing >= MIN_CELL:
                yield pitch, margin % pitch, spacing, 0
        # Below a title, the cells end with the sheet.
        if 0 < profile.length % pitch <= profile.start:
            yield pitch, profile.length % pitch, 0, 0


def _extruded(profile: Profile) -> Iterator[Division]:
    copies = profile.is_copy[:-1][profile.mass > 0].mean()
    for margin, spacing, extrusion in EXTRUDED:
        if margin < profile.length and profile.is_copy[margin] and profile.mass[margin]:
            for cell in np.flatnonzero(profile.is_copy[margin:] & (profile.mass > 0)[margin - 1 :]):
                if cell >= MIN_CELL and copies < 2 * extrusion / (cell + spacing) + MAX_COPIES:
                    yield int(cell) + spacing, margin, spacing, extrusion
