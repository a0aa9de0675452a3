"""Detect a sheet's grid from projection profiles and autocorrelation.

On each axis, every pitch, margin and spacing with empty gutters is a candidate. Candidates whose
lines cut through sprites are rejected; the rest are scored, mainly by the autocorrelation at their
pitch. The finest sound candidates of the two axes are then paired.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from ..image.arrays import Floats, Pixels, Plane, at_depth
from .grid import Axis, Grid

MIN_CELL = 6  # pixels
MAX_GUTTER = 16  # pixels of margin or spacing that are tried
VISIBLE_ALPHA = 8  # of 255
SAME_COLOUR = 40  # of 255, summed over the channels

# Accepting a candidate. Cut costs and masses are shares of the mean column's.
CLEAN_CUT = 0.04  # a line with a lower cut cost passes between sprites: more lets it graze them
EMPTY_MASS = 0.03  # a column with less counts as empty: more tolerates dirt in gutters
MAX_MEAN_RANK = 0.2  # of lines between touching frames, by cut cost among their cell's columns
MIN_Z_SCORE = 3.0  # of that mean rank, against chance
SUBCELL_GAIN = 0.35  # a multiple of the cell that correlates this much better is the true cell
REPEAT_CORRELATION = 0.45  # from cell to cell, that shows one figure in many poses
PARTICLE_MASS = 0.35  # a column of cells with less than this share of the next holds particles
SLIVER_MASS = 0.05  # one with less than this share of the median holds no frames

# A candidate's score. Fitting the sheet exactly is worth 2.
NO_GUTTER_BONUS, NO_GUTTER_FIT_WEIGHT = 1.2, 0.7
EQUAL_GUTTER_BONUS = 0.3  # the margin equals the spacing
MULTIPLE_OF_8_BONUS, POWER_OF_TWO_BONUS = 0.7, 0.3  # for the cell's size
SILHOUETTE_WEIGHT, DETAIL_WEIGHT = 3, 10  # on the two autocorrelations
BASELINE_WEIGHT = 2  # on the share of cells whose contents end at the same offset
TILE_BONUS, TILE_EDGE_MASS = 4.5, 0.4  # for cells whose first and last columns are that full
CUT_PENALTY = 10  # on the lines' mean cut cost
GUTTER_PENALTY = 0.04  # per pixel of margin and spacing
LOST_PIXEL_PENALTY = 4  # if a visible pixel lies in no cell

# Choosing among grids.
MAX_CANDIDATES = 80  # per axis, that are paired
NEAR_TIE = 0.12  # a closer score is ambiguous: more asks the user more often
MAX_DRIFT = 2  # pixels by which two grids may differ and still count as one
DOUBLE_CELL_GAIN = 0.55  # twice the pitch is an alternative if it correlates this much better
MAX_CROWDED_SHARE = 0.3  # of cells with a second large sprite; with more, there is no grid


@dataclass(frozen=True)
class GridCandidate:
    """One way to divide an axis into cells.

    score: higher is likelier.
    touches: frames meet, and only their colours tell them apart.
    is_weak: it counts only if the other axis has the same cell.
    """

    axis: Axis
    score: float
    touches: bool = False
    is_weak: bool = False


def find_grids(pixels: Pixels) -> list[Grid]:
    """An (h, w, 4) sheet's grid; several, best first, if it is ambiguous; none if it has none."""
    profiles = ProjectionProfile(pixels), ProjectionProfile(pixels.swapaxes(0, 1))
    candidates = [sorted(p.candidates(), key=lambda each: -each.score) for p in profiles]
    plain = [_finest(*axis, None) for axis in zip(profiles, candidates, strict=True)]
    across, down = (_finest(profiles[a], candidates[a], plain[1 - a][0].axis.cell) for a in (0, 1))
    pairs = sorted(product(across, down), key=lambda pair: -_pair_score(*pair))
    first, second = pairs[0]
    best = Grid(first.axis, second.axis)
    fewest, most = sorted([best.across.count, best.down.count])
    if most == 1:
        return _square_grids(pixels) if pixels[..., 3].all() else []
    is_tileset = fewest > 3 and (best.across.spacing or first.touches or second.touches)
    # A sheet that fits a grid of square cells both ways does not do so by chance.
    is_neat = fewest > 1 and best.across.cell == best.down.cell
    axes = zip(profiles, pairs[0], strict=True)
    repeats = (
        min(p.autocorrelation(each.axis.pitch) for p, each in axes if each.axis.count > 1) > 0.6
    )
    if not (is_tileset or is_neat or (repeats and fewest > 1)) and _is_crowded(pixels, best):
        return []
    tie = _pair_score(*pairs[0]) - NEAR_TIE
    close = [Grid(a.axis, d.axis) for a, d in pairs if _pair_score(a, d) > tie]
    alternatives = [grid for grid in close if _drift(grid, best) > MAX_DRIFT][:2]
    if double := _doubled(profiles[0], candidates[0], first):
        alternatives.append(Grid(double, best.down))
    if double := _doubled(profiles[1], candidates[1], second):
        alternatives.append(Grid(best.across, double))
    # Tiles that touch are nearly always square, so oblong ones may be pairs of them.
    side, long = sorted([best.across.cell, best.down.cell])
    if first.touches and second.touches and side < long and long % side == 0:
        height, width = pixels.shape[:2]
        alternatives.append(Grid(Axis.fitting(width, side, 0, 0), Axis.fitting(height, side, 0, 0)))
    return [best, *alternatives]


class ProjectionProfile:
    """Column statistics of an (h, w, 4) sheet. Transpose the sheet for its rows.

    mass: (w,) visible pixels in each column.
    cut_costs: (w + 1,) how much sprite a line between columns x - 1 and x would sever.
    """

    def __init__(self, pixels: Pixels) -> None:
        pixels = at_depth(pixels, 8)
        visible = pixels[..., 3] > VISIBLE_ALPHA
        step = sum(np.abs(np.diff(pixels[..., c].astype(np.int16), axis=1)) for c in range(3))
        both = visible[:, 1:] & visible[:, :-1]
        self.length = pixels.shape[1]
        # Full-length lines of one colour are drawn between cells, and are not part of them.
        is_grid_line = (pixels == pixels[:1]).all((0, 2)) & visible[0]
        is_grid_line &= 0 < is_grid_line.mean() < 0.25 and visible.mean() < 0.95
        self.mass: Floats = visible.sum(0) * ~is_grid_line * 1.0
        cut_costs = (both * (0.15 + 0.85 * (step < SAME_COLOUR))).sum(0)
        cut_costs[is_grid_line[1:] | is_grid_line[:-1]] = 0
        self.cut_costs: Floats = np.pad(cut_costs, 1)
        self._mean_mass = max(1.0, float(self.mass.sum() / max(1, (self.mass > 0).sum())))
        self._mean_cut_cost = max(1.0, float(cut_costs.sum() / max(1, (cut_costs > 0).sum())))
        self.end = int(np.flatnonzero(self.mass).max(initial=0)) + 1
        rows = pixels[:: len(visible) // 200 + 1]
        self._silhouette = _autocorrelation(visible[:: len(visible) // 200 + 1].astype(np.float32))
        self._detail = _autocorrelation(np.diff(rows.sum(2, np.float32), axis=1, append=0))

    def autocorrelation(self, lag: float, of_detail: bool = False) -> float:
        """The sheet's normalised autocorrelation at that lag in pixels: up to about 1.

        The silhouette's has broad peaks, and the detail's peaks only at the exact pitch.
        """
        curve = self._detail if of_detail else self._silhouette
        shared = np.interp(lag, np.arange(self.length), curve)
        return float(shared / max(0.3, 1 - lag / self.end)) if lag < self.end else 0.0

    def masses(self, axis: Axis) -> Floats:
        """The mass of each column of cells, up to the last that is not empty."""
        spans = [span for span in axis.spans() if span[0] < self.end]
        return np.array([self.mass[first : first + n].sum() for first, n in spans])

    def candidates(self) -> list[GridCandidate]:
        return [each for axis, fit in self._enumerate() if (each := self._scored(axis, fit))]

    def _enumerate(self) -> Iterator[tuple[Axis, float]]:
        """Every axis whose gutters are empty, and a score for how exactly it fits the sheet."""
        length = self.length
        empty = self.mass <= EMPTY_MASS * self._mean_mass
        leading = int(np.append(empty, False).argmin())
        margins = range(min(leading, MAX_GUTTER) + 1)
        for margin in margins:
            if empty[length - margin :].all() and length - 2 * margin > 0:
                yield Axis(1, length - 2 * margin, length - 2 * margin, margin), 2.0
        for pitch in range(MIN_CELL, length * 2 // 3):
            folded = np.bincount(np.arange(length) % pitch, self.mass) / max(1, self.end // pitch)
            free = folded <= EMPTY_MASS * self._mean_mass
            for margin in margins:
                for spacing in range(min(MAX_GUTTER, pitch // 3) + 1):
                    if spacing and not free[(margin - spacing) % pitch]:
                        break
                    axis = Axis.fitting(length, pitch - spacing, margin, spacing)
                    last = margin + axis.count * pitch - spacing
                    if axis.count < 2 or not empty[last:].all():
                        continue
                    if length - last == margin:
                        yield axis, 2.0
                    elif length - last == spacing or margin in (0, spacing):
                        yield axis, 1.0 if length - last in (0, spacing) else 0.0
        for count in range(2, length // (2 * MIN_CELL)):
            if length % count:
                yield Axis(count, -(-length // count), length / count), -0.5

    def _scored(self, axis: Axis, fit: float) -> GridCandidate | None:
        starts = axis.margin + np.round(np.arange(1, axis.count) * axis.pitch).astype(int)
        starts = starts[starts < self.end]
        if axis.count > 1 and not len(starts):
            return None
        cuts = (
            np.zeros(len(starts)) if axis.spacing else self.cut_costs[starts] / self._mean_cut_cost
        )
        touches = bool(len(cuts) and (cuts.mean() > CLEAN_CUT or cuts.max() > 4 * CLEAN_CUT))
        # A candidate that does not fit the sheet exactly may only graze its frames.
        may_touch = fit >= 2 or (
            fit >= 0
            and touches
            and cuts.mean() < 4 * CLEAN_CUT
            and self.autocorrelation(axis.pitch) > REPEAT_CORRELATION
        )
        if touches and not may_touch:
            return None
        evidence = self._rank_test(starts, axis.cell, cuts) if touches else 2
        if not evidence:
            return None
        masses = self.masses(axis)
        if not len(masses) or (masses == 0).mean() > 0.2:
            return None
        score = fit
        if axis.margin == axis.spacing == 0:
            score += NO_GUTTER_BONUS + NO_GUTTER_FIT_WEIGHT * max(0, fit)
        if axis.margin == axis.spacing:
            score += EQUAL_GUTTER_BONUS
        if axis.cell.bit_count() == 1:
            score += POWER_OF_TWO_BONUS + (MULTIPLE_OF_8_BONUS if axis.cell >= 8 else 0)
        elif axis.cell % 8 == 0:
            score += MULTIPLE_OF_8_BONUS
        if masses.sum() < self.mass.sum():
            score -= LOST_PIXEL_PENALTY
        if len(starts):
            # A slightly wrong pitch drifts visibly over several cells.
            lags = np.round(np.arange(1, min(4, len(starts)) + 1) * axis.pitch)
            score += SILHOUETTE_WEIGHT * self.autocorrelation(axis.pitch)
            detail = np.mean([self.autocorrelation(lag, of_detail=True) for lag in lags])
            score += DETAIL_WEIGHT * detail
            penalty = CUT_PENALTY * min(cuts.mean(), CLEAN_CUT)
            score += BASELINE_WEIGHT * self._baseline_agreement(axis) - penalty
        if axis.spacing or axis.margin:
            firsts, lengths = np.transpose(axis.spans()[: len(masses)])
            edges = min(self.mass[firsts].mean(), self.mass[firsts + lengths - 1].mean())
            if edges > TILE_EDGE_MASS * self._mean_mass:
                score += TILE_BONUS
            score -= GUTTER_PENALTY * (axis.spacing + axis.margin)
        return GridCandidate(axis, float(score), touches, is_weak=evidence < 2)

    def _baseline_agreement(self, axis: Axis) -> float:
        """The share of cells whose contents end at the very same place, as feet on a floor do."""
        filled = (np.flatnonzero(self.mass[first : first + n]) for first, n in axis.spans())
        ends = [int(lines[-1]) for lines in filled if len(lines)]
        return float((np.bincount(ends).max() - 1) / len(ends)) if ends else 0.0

    def _rank_test(self, starts: NDArray[np.int64], cell: int, cut_costs: Floats) -> int:
        """Rank each line's cut cost within its cell: 2 for strong evidence, 1 for weak, or 0."""
        around = starts[:, None] + np.arange(-(cell // 2), cell // 2 + 1)
        others, own = self.cut_costs[around.clip(1, self.length - 1)], self.cut_costs[starts, None]
        ranks = ((others < own).sum(1) + ((others == own).sum(1) - 1) / 2) / (around.shape[1] - 1)
        ranks[cut_costs <= CLEAN_CUT] = 0
        alike = self.autocorrelation(cell)
        for n in (2, 3, 5):
            # A fraction of the true cell shares every nth line with it; the others must pass too.
            if max(ranks[i::n].mean() for i in range(min(n, len(ranks)))) > 2.3 * MAX_MEAN_RANK:
                return 0
            gain = self.autocorrelation(n * cell) - alike if len(ranks) >= 2 * n - 1 else 0
            if (
                gain > SUBCELL_GAIN
                and self.autocorrelation(cell, of_detail=True) < REPEAT_CORRELATION / 2
            ):
                return 0
        is_significant = (0.5 - ranks.mean()) * np.sqrt(12 * len(ranks)) > MIN_Z_SCORE
        if (is_significant and ranks.mean() < MAX_MEAN_RANK) or (
            alike > REPEAT_CORRELATION and ranks.mean() < 1.8 * MAX_MEAN_RANK
        ):
            return 2
        return int(ranks.mean() < 1.8 * MAX_MEAN_RANK)


def _autocorrelation(rows: Plane) -> Floats:
    """(n, w) -> (w,) autocorrelation summed over the rows, by FFT, and 1 at lag 0."""
    length = rows.shape[1]
    spectrum = np.fft.rfft(rows - rows.mean(1, keepdims=True), 2 * length)
    shared = np.fft.irfft((np.abs(spectrum) ** 2).sum(0))[:length]
    return np.asarray(shared / (shared[0] + 1e-6), float)


def _finest(
    profile: ProjectionProfile, candidates: list[GridCandidate], other_cell: int | None
) -> list[GridCandidate]:
    """The sound candidates that give the most frames, best first."""
    sound = [
        each
        for each in candidates
        if (not each.is_weak or each.axis.cell == other_cell) and _keeps_particles(profile, each)
    ]
    masses = (profile.masses(each.axis) for each in sound)
    counts = [(mass > SLIVER_MASS * np.median(mass)).sum() for mass in masses]
    most = max(counts, default=0)
    finest = [each for each, count in zip(sound, counts, strict=True) if count == most]
    return finest[:MAX_CANDIDATES] or [GridCandidate(Axis(1, profile.length, profile.length), 0)]


def _pair_score(across: GridCandidate, down: GridCandidate) -> float:
    """A sheet has one margin and one spacing, and its cells are often square."""
    a, d = across.axis, down.axis
    alike = a.margin == d.margin and (min(a.count, d.count) == 1 or a.spacing == d.spacing)
    return across.score + down.score + (3 if alike else 0) + (a.cell == d.cell)


def _drift(one: Grid, other: Grid) -> float:
    """By how many pixels two grids disagree on the last cell's offset from the first."""
    pairs = [(one.across, other.across), (one.down, other.down)]
    return max(abs(a.pitch - b.pitch) * (min(a.count, b.count) - 1) for a, b in pairs)


def _doubled(
    profile: ProjectionProfile, candidates: list[GridCandidate], best: GridCandidate
) -> Axis | None:
    """Cells of twice the size, where frames in two parts would explain the sheet as well."""
    pitch = best.axis.pitch
    gain = profile.autocorrelation(2 * pitch) - profile.autocorrelation(pitch)
    if best.touches or best.axis.count < 4 or gain < DOUBLE_CELL_GAIN:
        return None
    return next((each.axis for each in candidates if each.axis.pitch == 2 * pitch), None)


def _keeps_particles(profile: ProjectionProfile, candidate: GridCandidate) -> bool:
    """False if the candidate's lines separate particles from the sprites that they belong to."""
    masses = profile.masses(candidate.axis)
    if len(masses) >= 2 and np.mean(masses < PARTICLE_MASS * np.quantile(masses, 0.75)) > 0.3:
        # Short rows empty only the last columns. Particles leave light columns in between.
        return bool(len(masses) > 2 and (masses[1:] * PARTICLE_MASS <= masses[:-1]).all())
    return True


def _is_crowded(pixels: Pixels, grid: Grid) -> bool:
    """Whether its cells hold several sprites each, as when only the rows are regular."""
    crowded = []
    cells = grid.cells()
    for cell in cells[:: len(cells) // 400 + 1]:
        labels, count = ndimage.label(cell.of(pixels)[..., 3] > VISIBLE_ALPHA, np.ones((3, 3)))
        if count:
            areas = np.bincount(labels.ravel())[1:]
            large = areas > 0.3 * areas.max()
            crowded.append(large.sum() > 1 or areas[large].sum() < 0.4 * areas.sum())
    return bool(np.mean(crowded) > MAX_CROWDED_SHARE)


def _square_grids(pixels: Pixels) -> list[Grid]:
    """For a sheet with no evidence of a grid: the likeliest square cells that divide it."""
    height, width = pixels.shape[:2]
    common = int(np.gcd(height, width))
    sides = [n for n in range(common, MIN_CELL, -1) if common % n == 0]
    sides = sorted(sides, key=lambda n: (n % 8 > 0, abs(np.log(n / 32))))[:4]
    whole = Grid(Axis(1, width, width), Axis(1, height, height))
    grids = [Grid(Axis(width // n, n, n), Axis(height // n, n, n)) for n in sorted(sides)]
    return list(dict.fromkeys([*grids, whole]))
