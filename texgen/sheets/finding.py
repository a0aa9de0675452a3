"""Find a sheet's grid, or that it has none."""

from itertools import product

import numpy as np
from scipy import ndimage

from ..material import Pixels
from .grid import Axis, Grid
from .rulings import SMALLEST_CELL, Profile, Ruling

SPARK = (
    0.35  # a column of cells that holds less than this share of the next holds only their sparks
)
SLIVER = 0.05  # and one with less than this share of the usual holds no frames at all
PAIRED = 0.55  # likeness gained by taking two cells as one, past which that may be the truth
NEAR_TIE = 0.12  # in score
MOST_DRIFT = 2  # pixels by which two such grids may differ, and count as one
MOST_RULINGS = 80  # of each axis, that are tried together
CROWDED = 0.3  # share of cells with a second large sprite, past which it is no grid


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


def _finest(profile: Profile, rulings: list[Ruling], other_cell: int | None) -> list[Ruling]:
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
    return finest[:MOST_RULINGS] or [Ruling(Axis(1, profile.length, profile.length), 0)]


def _score(across: Ruling, down: Ruling) -> float:
    """A sheet has one margin and one spacing, and its cells are often square."""
    a, d = across.axis, down.axis
    alike = a.margin == d.margin and (min(a.count, d.count) == 1 or a.spacing == d.spacing)
    return across.score + down.score + 3 * alike + (a.cell == d.cell)


def _drift(one: Grid, other: Grid) -> float:
    """By how many pixels they disagree on where the last frame stands against the first."""
    pairs = [(one.across, other.across), (one.down, other.down)]
    return max(abs(a.pitch - b.pitch) * (min(a.count, b.count) - 1) for a, b in pairs)


def _doubled(profile: Profile, rulings: list[Ruling], best: Ruling) -> Axis | None:
    """Cells of twice the size, where frames in two parts would explain the sheet as well."""
    pitch = best.axis.pitch
    gain = profile.likeness(2 * pitch) - profile.likeness(pitch)
    if best.touches or best.axis.count < 4 or gain < PAIRED:
        return None
    return next((each.axis for each in rulings if each.axis.pitch == 2 * pitch), None)


def _is_whole(profile: Profile, ruling: Ruling) -> bool:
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
