"""Along one axis of a sheet: every way to rule it into cells that its pixels allow."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from ..image.arrays import Floats, Pixels, Plane, at_depth
from .grid import Axis, Grid

SMALLEST_CELL = 6
MOST_GUTTER = 16  # margin or spacing that is looked for
SAME_COLOUR = 40  # of 255, summed over the channels
CLEAN = 0.04  # a line that parts less than this share of the usual line is taken to part nothing
STRAY = 0.03  # the same for what may lie in a gutter
WEAKEST = 0.2  # rank among the lines of its cell, on average, of a line between frames that touch
SURENESS = 3.0  # standard errors by which those ranks must be too low for luck
PART_OF_A_FRAME = 0.35  # likeness gained by taking cells together, past which they belong so
REPEATS = 0.45  # likeness from cell to cell that shows one figure in many poses
FILLED = 0.4  # share of the usual line's pixels on a cell's first and last: tiles, not sprites

# What speaks for a ruling, in points. Fitting the sheet exactly is worth 2.
PLAIN, PLAIN_FIT = 1.2, 0.7  # no gutters; and that again for each point of fit
EVEN = 0.3  # a margin equal to the spacing
EIGHTS, POWER_OF_TWO = 0.7, 0.3  # a cell of such a size
OUTLINE, DETAIL, STEADY = 3, 10, 2  # times the likeness from cell to cell, in each respect
GRAZING = 10  # against, times what its lines part
TILES, GUTTER = 4.5, 0.04  # cells filled to their edges; against, each pixel of gutter
LOSS = 4  # against, if anything that shows lies in no cell

SPARK = (
    0.35  # a column of cells that holds less than this share of the next holds only their sparks
)
SLIVER = 0.05  # and one with less than this share of the usual holds no frames at all
PAIRED = 0.55  # likeness gained by taking two cells as one, past which that may be the truth
NEAR_TIE = 0.12  # in score
MOST_DRIFT = 2  # pixels by which two such grids may differ, and count as one
MOST_RULINGS = 80  # of each axis, that are tried together
CROWDED = 0.3  # share of cells with a second large sprite, past which it is no grid


@dataclass(frozen=True)
class GridCandidate:
    """score: higher is likelier. touches: frames meet, and are told apart by their colours alone.
    is_faint: too little speaks for it, unless the other axis has the same cell.
    """

    axis: Axis
    score: float
    touches: bool = False
    is_faint: bool = False


class Profile:
    """What the columns of an (h, w, 4) sheet hold."""

    def __init__(self, pixels: Pixels) -> None:
        pixels = at_depth(pixels, 8)
        shown = pixels[..., 3] > 8
        step = sum(np.abs(np.diff(pixels[..., c].astype(np.int16), axis=1)) for c in range(3))
        both = shown[:, 1:] & shown[:, :-1]
        self.length = pixels.shape[1]
        # A line of one colour from end to end is drawn between the cells, and is no part of them.
        ruled = (pixels == pixels[:1]).all((0, 2)) & shown[0]
        ruled &= 0 < ruled.mean() < 0.25 and shown.mean() < 0.95
        self.mass: Floats = shown.sum(0) * ~ruled * 1.0
        # bonds[x]: how much would be parted between columns x - 1 and x.
        bonds = (both * (0.15 + 0.85 * (step < SAME_COLOUR))).sum(0) * ~(ruled[1:] | ruled[:-1])
        self.bonds: Floats = np.pad(bonds, 1)
        self._usual_mass = max(1.0, float(self.mass.sum() / max(1, (self.mass > 0).sum())))
        self._usual_bond = max(1.0, float(bonds.sum() / max(1, (bonds > 0).sum())))
        self.end = int(np.flatnonzero(self.mass).max(initial=0)) + 1
        rows = pixels[:: len(shown) // 200 + 1]
        self._outline = _self_likeness(shown[:: len(shown) // 200 + 1].astype(np.float32))
        self._detail = _self_likeness(np.diff(rows.sum(2, np.float32), axis=1, append=0))

    def likeness(self, shift: float, of_detail: bool = False) -> float:
        """How like itself the sheet is, that far along: up to about 1.

        Its outline is alike over some pixels, and its detail only at the very pitch.
        """
        shared = np.interp(
            shift, np.arange(self.length), self._detail if of_detail else self._outline
        )
        return float(shared / max(0.3, 1 - shift / self.end)) if shift < self.end else 0.0

    def masses(self, axis: Axis) -> Floats:
        """What each column of cells holds, up to the last that holds anything."""
        spans = [span for span in axis.spans() if span[0] < self.end]
        return np.array([self.mass[first : first + n].sum() for first, n in spans])

    def rulings(self) -> list[GridCandidate]:
        return [ruling for axis, fit in self._tried() if (ruling := self._judged(axis, fit))]

    def _tried(self) -> Iterator[tuple[Axis, float]]:
        """Each ruling whose gutters are empty, and how neatly it fits the sheet."""
        length = self.length
        empty = self.mass <= STRAY * self._usual_mass
        leading = int(np.append(empty, False).argmin())
        margins = range(min(leading, MOST_GUTTER) + 1)
        for margin in margins:
            if empty[length - margin :].all() and length - 2 * margin > 0:
                yield Axis(1, length - 2 * margin, length - 2 * margin, margin), 2.0
        for pitch in range(SMALLEST_CELL, length * 2 // 3):
            folded = np.bincount(np.arange(length) % pitch, self.mass) / max(1, self.end // pitch)
            free = folded <= STRAY * self._usual_mass
            for margin in margins:
                for spacing in range(min(MOST_GUTTER, pitch // 3) + 1):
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
        for count in range(2, length // (2 * SMALLEST_CELL)):
            if length % count:
                yield Axis(count, -(-length // count), length / count), -0.5

    def _judged(self, axis: Axis, fit: float) -> GridCandidate | None:
        starts = axis.margin + np.round(np.arange(1, axis.count) * axis.pitch).astype(int)
        starts = starts[starts < self.end]
        if axis.count > 1 and not len(starts):
            return None
        bonds = self.bonds[starts] / self._usual_bond * (not axis.spacing)
        touches = bool(len(bonds) and (bonds.mean() > CLEAN or bonds.max() > 4 * CLEAN))
        # A ruling that leaves some of the sheet over may only graze its frames.
        may_touch = fit >= 2 or (
            fit >= 0
            and touches
            and bonds.mean() < 4 * CLEAN
            and self.likeness(axis.pitch) > REPEATS
        )
        proof = 2 if not touches else self._proof(starts, axis.cell, bonds) if may_touch else 0
        if not proof:
            return None
        masses = self.masses(axis)
        if not len(masses) or (masses == 0).mean() > 0.2:
            return None
        score = fit + (PLAIN + PLAIN_FIT * max(0, fit)) * (axis.margin == axis.spacing == 0)
        score += EVEN * (axis.margin == axis.spacing)
        score += EIGHTS * (axis.cell % 8 == 0) + POWER_OF_TWO * (axis.cell & (axis.cell - 1) == 0)
        score -= LOSS * (masses.sum() < self.mass.sum())
        if len(starts):
            # Several cells apart, a pitch that is a little off has drifted plainly.
            shifts = np.round(np.arange(1, min(4, len(starts)) + 1) * axis.pitch)
            score += OUTLINE * self.likeness(axis.pitch)
            score += DETAIL * np.mean([self.likeness(shift, of_detail=True) for shift in shifts])
            score += STEADY * self._steadiness(axis) - GRAZING * min(bonds.mean(), CLEAN)
        if axis.spacing or axis.margin:
            firsts, lengths = np.transpose(axis.spans()[: len(masses)])
            edges = min(self.mass[firsts].mean(), self.mass[firsts + lengths - 1].mean())
            score += TILES * (edges > FILLED * self._usual_mass)
            score -= GUTTER * (axis.spacing + axis.margin)
        return GridCandidate(axis, float(score), touches, is_faint=proof < 2)

    def _steadiness(self, axis: Axis) -> float:
        """The share of cells whose contents end at the very same place, as feet on a floor do."""
        filled = (np.flatnonzero(self.mass[first : first + n]) for first, n in axis.spans())
        ends = [int(lines[-1]) for lines in filled if len(lines)]
        return float((np.bincount(ends).max() - 1) / len(ends)) if ends else 0.0

    def _proof(self, starts: NDArray[np.int64], cell: int, bonds: Floats) -> int:
        """2 if these lines plainly part less than the others of their cells, 1 if faintly, or 0."""
        around = starts[:, None] + np.arange(-(cell // 2), cell // 2 + 1)
        others, own = self.bonds[around.clip(1, self.length - 1)], self.bonds[starts, None]
        ranks = ((others < own).sum(1) + ((others == own).sum(1) - 1) / 2) / (around.shape[1] - 1)
        ranks[bonds <= CLEAN] = 0
        alike = self.likeness(cell)
        for n in (2, 3, 5):
            # A part of a true cell shares some lines with it; those alone must not carry it.
            if max(ranks[i::n].mean() for i in range(min(n, len(ranks)))) > 2.3 * WEAKEST:
                return 0
            gain = self.likeness(n * cell) - alike if len(ranks) >= 2 * n - 1 else 0
            if gain > PART_OF_A_FRAME and self.likeness(cell, of_detail=True) < REPEATS / 2:
                return 0
        is_sure = (0.5 - ranks.mean()) * np.sqrt(12 * len(ranks)) > SURENESS
        if (is_sure and ranks.mean() < WEAKEST) or (
            alike > REPEATS and ranks.mean() < 1.8 * WEAKEST
        ):
            return 2
        return int(ranks.mean() < 1.8 * WEAKEST)


def _self_likeness(rows: Plane) -> Floats:
    length = rows.shape[1]
    spectrum = np.fft.rfft(rows - rows.mean(1, keepdims=True), 2 * length)
    shared = np.fft.irfft((np.abs(spectrum) ** 2).sum(0))[:length]
    return np.asarray(shared / (shared[0] + 1e-6), float)


def find_grids(pixels: Pixels) -> list[Grid]:
    """Of an (h, w, 4) sheet: its grid, several if it is ambiguous, or none if it is irregular."""
    profiles = Profile(pixels), Profile(pixels.swapaxes(0, 1))
    rulings = [sorted(profile.rulings(), key=lambda each: -each.score) for profile in profiles]
    plain = [_finest(*axis, None) for axis in zip(profiles, rulings, strict=True)]
    across, down = (_finest(profiles[a], rulings[a], plain[1 - a][0].axis.cell) for a in (0, 1))
    pairs = sorted(product(across, down), key=lambda pair: -_score(*pair))
    first, second = pairs[0]
    best = Grid(first.axis, second.axis)
    fewest, most = sorted([best.across.count, best.down.count])
    if most == 1:
        return _guesses(pixels) if pixels[..., 3].all() else []
    is_tileset = fewest > 3 and (best.across.spacing or first.touches or second.touches)
    # A sheet that fits a grid of square cells both ways does not do so by chance.
    is_neat = fewest > 1 and best.across.cell == best.down.cell
    repeats = (
        min(
            p.likeness(r.axis.pitch)
            for p, r in zip(profiles, pairs[0], strict=True)
            if r.axis.count > 1
        )
        > 0.6
    )
    if not (is_tileset or is_neat or (repeats and fewest > 1)) and _is_crowded(pixels, best):
        return []
    close = [Grid(a.axis, d.axis) for a, d in pairs if _score(a, d) > _score(*pairs[0]) - NEAR_TIE]
    rivals = [grid for grid in close if _drift(grid, best) > MOST_DRIFT][:2]
    if double := _doubled(profiles[0], rulings[0], first):
        rivals.append(Grid(double, best.down))
    if double := _doubled(profiles[1], rulings[1], second):
        rivals.append(Grid(best.across, double))
    # Tiles that touch are nearly always square, so oblong ones may be pairs of them.
    side, long = sorted([best.across.cell, best.down.cell])
    if first.touches and second.touches and side < long and long % side == 0:
        height, width = pixels.shape[:2]
        rivals.append(Grid(Axis.fitting(width, side, 0, 0), Axis.fitting(height, side, 0, 0)))
    return [best, *rivals]


def _finest(
    profile: Profile, rulings: list[GridCandidate], other_cell: int | None
) -> list[GridCandidate]:
    """Those that give the most frames, best first."""
    sound = [
        each
        for each in rulings
        if (not each.is_faint or each.axis.cell == other_cell) and _is_whole(profile, each)
    ]
    masses = (profile.masses(each.axis) for each in sound)
    counts = [(mass > SLIVER * np.median(mass)).sum() for mass in masses]
    most = max(counts, default=0)
    finest = [each for each, count in zip(sound, counts, strict=True) if count == most]
    return finest[:MOST_RULINGS] or [GridCandidate(Axis(1, profile.length, profile.length), 0)]


def _score(across: GridCandidate, down: GridCandidate) -> float:
    """A sheet has one margin and one spacing, and its cells are often square."""
    a, d = across.axis, down.axis
    alike = a.margin == d.margin and (min(a.count, d.count) == 1 or a.spacing == d.spacing)
    return across.score + down.score + 3 * alike + (a.cell == d.cell)


def _drift(one: Grid, other: Grid) -> float:
    """By how many pixels they disagree on where the last frame stands against the first."""
    pairs = [(one.across, other.across), (one.down, other.down)]
    return max(abs(a.pitch - b.pitch) * (min(a.count, b.count) - 1) for a, b in pairs)


def _doubled(profile: Profile, rulings: list[GridCandidate], best: GridCandidate) -> Axis | None:
    """Cells of twice the size, where frames in two parts would explain the sheet as well."""
    pitch = best.axis.pitch
    gain = profile.likeness(2 * pitch) - profile.likeness(pitch)
    if best.touches or best.axis.count < 4 or gain < PAIRED:
        return None
    return next((each.axis for each in rulings if each.axis.pitch == 2 * pitch), None)


def _is_whole(profile: Profile, ruling: GridCandidate) -> bool:
    """False if it sets sparks or shots apart from the frames that they belong to."""
    masses = profile.masses(ruling.axis)
    if len(masses) >= 2 and np.mean(masses < SPARK * np.quantile(masses, 0.75)) > 0.3:
        # Later columns are emptier where rows differ in length. Sparks come in between.
        return bool(len(masses) > 2 and (masses[1:] * SPARK <= masses[:-1]).all())
    return True


def _is_crowded(pixels: Pixels, grid: Grid) -> bool:
    """Whether its cells hold several sprites each, as when only the rows are regular."""
    crowded = []
    cells = grid.cells()
    for cell in cells[:: len(cells) // 400 + 1]:
        labels, count = ndimage.label(cell.of(pixels)[..., 3] > 8, np.ones((3, 3)))
        if count:
            areas = np.bincount(labels.ravel())[1:]
            large = areas > 0.3 * areas.max()
            crowded.append(large.sum() > 1 or areas[large].sum() < 0.4 * areas.sum())
    return bool(np.mean(crowded) > CROWDED)


def _guesses(pixels: Pixels) -> list[Grid]:
    """For a sheet with nothing between its frames: the square cells that divide it."""
    height, width = pixels.shape[:2]
    common = int(np.gcd(height, width))
    sides = [n for n in range(common, SMALLEST_CELL, -1) if common % n == 0]
    sides = sorted(sides, key=lambda n: (n % 8 > 0, abs(np.log(n / 32))))[:4]
    whole = Grid(Axis(1, width, width), Axis(1, height, height))
    grids = [Grid(Axis(width // n, n, n), Axis(height // n, n, n)) for n in sorted(sides)]
    return list(dict.fromkeys([*grids, whole]))
