"""Measure how a photo's stones are laid: on a lattice, in courses, or irregularly."""

from dataclasses import dataclass

import numpy as np
from numpy.random import default_rng
from numpy.typing import NDArray
from scipy.spatial import KDTree

from ...image.arrays import Floats
from .cells import CENTRE, Table, areas_of, extents_of, frames_of, vertices_of
from .segmentation import Segmentation

LATTICE_TOLERANCE = 0.13  # of a cell's frame, by which its translate may differ and be the same
MIN_REPEATED = 0.85  # share of the cells that a lattice vector must take to their like
MIN_EXPLAINED = 0.7  # share of the middle cells that must be like one of the motif
MAX_MOTIF = 12  # cells in a lattice's repeat
MIN_BOXINESS = 0.76  # share of its bounding box that a coursed stone fills; a hexagon has 0.75
CRISP_BOXINESS = 0.88  # sawn stones, whose joints must not slant as an irregular layout's may
COURSE_TOLERANCE = 0.3  # of a course's height, by which neighbours' tops and bottoms may differ
MIN_COURSED = 0.72  # share of the neighbours that must be in line
MAX_SLOPE = 0.08  # of courses
QUANTILES = 24
CYCLE = 96  # lengths of stones that are kept for each course


@dataclass(frozen=True)
class Repeat:
    """basis: (2, 2) lattice vectors in rows. motif: the cells of one repeat."""

    basis: NDArray[np.float32]
    motif: Table


@dataclass(frozen=True)
class Courses:
    """The arguments of `texgen_export.stones.layouts.courses`."""

    heights: NDArray[np.float32]
    lengths: NDArray[np.float32]
    stagger: NDArray[np.float32]
    axis: NDArray[np.int64]


@dataclass(frozen=True)
class Irregular:
    """areas: evenly spaced quantiles of the cells' areas, in pixels."""

    areas: NDArray[np.float32]


Bond = Repeat | Courses | Irregular


def measure_bond(found: Segmentation) -> Bond | None:
    """None for rectangles in no order that texgen can lay, such as random ashlar."""
    cells = found.cells[found.is_sound]
    if repeat := _repeat(found):
        return repeat
    areas = areas_of(cells)
    boxiness = np.median(areas / np.ptp(vertices_of(cells), axis=1).prod(1))
    if boxiness > MIN_BOXINESS:
        links = [_course_links(found, axis) for axis in (0, 1)]
        axis = int(links[1][1] > links[0][1])
        if links[axis][1] > MIN_COURSED:
            return _courses(found, axis, links[axis][0])
    if _best_boxiness(cells) > CRISP_BOXINESS:
        return None
    # Large stones are more often cut by the photo's edge, so each counts for more.
    order = np.argsort(areas)
    weights = 1 / (found.shape - np.ptp(vertices_of(cells[order]), axis=1)).clip(1).prod(1)
    shares = (np.cumsum(weights) - weights / 2) / weights.sum()
    quantiles = np.interp((np.arange(QUANTILES) + 0.5) / QUANTILES, shares, areas[order])
    return Irregular(quantiles.astype(np.float32))


def _best_boxiness(cells: Table) -> float:
    """The median share of its bounding box that a cell fills, at the best angle for them all."""
    points = vertices_of(cells) @ [1, 1j]
    turned = points * np.exp(1j * np.radians(np.arange(0, 90, 2)))[:, None, None]
    boxes = np.ptp(turned.real, axis=2) * np.ptp(turned.imag, axis=2)
    return float(np.median(areas_of(cells) / boxes, 1).max())


def _repeat(found: Segmentation) -> Repeat | None:
    """The two shortest translations that take nearly every cell to its like, and their motif."""
    sound = np.flatnonzero(found.is_sound)
    cells = found.cells[sound]
    centres, frames = cells[:, CENTRE].astype(float), frames_of(cells)
    inverses, area = np.linalg.inv(frames), float(np.median(areas_of(cells)))

    def translated(vector: Floats) -> tuple[float, Floats]:
        """The share of cells that it takes to their like, and the mean translation of those."""
        targets = found.label_at(centres + vector)
        moves = found.cells[targets, CENTRE] - centres
        slips = np.abs((moves - vector)[:, None] @ inverses).max((1, 2))
        changes = np.abs(frames_of(found.cells[targets]) @ inverses - np.eye(2))
        changes = np.maximum(changes[:, 0, 0], changes[:, 1, 1])
        counted = found.is_sound[targets]
        same = counted & (np.maximum(slips / 1.5, changes) < LATTICE_TOLERANCE)
        if same.sum() < max(2, len(cells) / 6):
            return 0.0, vector
        return same.sum() / counted.sum(), moves[same].mean(0)

    middle = np.argsort(np.linalg.norm(centres - centres.mean(0), axis=1))[:3]
    nearest = KDTree(centres).query(centres[middle], min(len(cells), 4 * MAX_MOTIF))[1][:, 1:]
    trials = [
        translated(translated(v)[1])
        for v in (centres[nearest] - centres[middle, None]).reshape(-1, 2)
    ]
    vectors = sorted((v for share, v in trials if share > MIN_REPEATED), key=np.linalg.norm)
    spanning = [v for v in vectors if abs(np.linalg.det([vectors[0], v])) > area / 2]
    if not spanning:
        return None
    basis = np.array([vectors[0], spanning[0]])
    # Cells near the middle are folded into one repeat, where drift has not yet added up.
    steps = (centres - centres[middle[0]]) @ np.linalg.inv(basis)
    pending = list(np.argsort(np.linalg.norm(steps @ basis, axis=1))[: 6 * MAX_MOTIF])
    motif, covered, total = [], 0.0, abs(np.linalg.det(basis))
    explained, folded = 0, len(pending)
    while pending and covered < 0.9 * total:
        apart = steps[pending] - steps[pending[0]]
        apart = (apart - apart.round()) @ basis
        is_same = np.abs(apart @ inverses[pending[0]]).max(1) < 0.6
        alike = np.median(cells[pending][is_same], 0)
        alike[CENTRE] = steps[pending[0]] @ basis + np.median(apart[is_same], 0)
        changes = np.abs(frames[pending] @ inverses[pending[0]] - np.eye(2)).max((1, 2))
        explained += (is_same & (changes < 2 * LATTICE_TOLERANCE)).sum()
        motif.append(alike)
        covered += areas_of(alike[None])[0]
        pending = [cell for cell, same in zip(pending, is_same, strict=True) if not same]
    if abs(covered / total - 1) > 0.1 or len(motif) > min(MAX_MOTIF, folded / 3):
        return None
    if explained < MIN_EXPLAINED * folded:
        return None
    return Repeat(basis.astype(np.float32), np.array(motif, np.float32))


def _course_links(found: Segmentation, axis: int) -> tuple[NDArray[np.int64], float]:
    """(n,) each cell's successor in its course or -1, and the share of neighbours in line."""
    centres, extents = found.cells[:, CENTRE], extents_of(found.cells)
    probes = centres.copy()
    probes[:, 1 - axis] += extents[:, 1 - axis] / 2 + 0.3 * np.median(
        extents[found.is_sound].min(1)
    )
    beside = found.label_at(probes)
    counted = found.is_sound & found.is_sound[beside] & (beside != np.arange(len(beside)))
    moves, heights = centres[beside] - centres, extents[:, axis]
    misfit = np.abs(moves[:, axis]) + np.abs(heights[beside] - heights) / 2
    linked = counted & (misfit < COURSE_TOLERANCE * np.minimum(heights, heights[beside]))
    if linked.sum() < 3:
        return beside.astype(int), 0.0
    slope = np.median(moves[linked, axis] / moves[linked, 1 - axis])
    share = linked.sum() / counted.sum() if abs(slope) < MAX_SLOPE else 0.0
    return np.where(linked, beside, -1), float(share)


def _courses(found: Segmentation, axis: int, successors: NDArray[np.int64]) -> Courses:
    centres, extents = found.cells[:, CENTRE], extents_of(found.cells)
    levels, heights, lengths = centres[:, axis], extents[:, axis], extents[:, 1 - axis]
    runs = []
    for first in np.setdiff1d(np.flatnonzero(found.is_sound), successors):
        run = [first]
        while successors[run[-1]] >= 0 and successors[run[-1]] not in run:
            run.append(successors[run[-1]])
        runs.append(run)
    rows: list[list[list[int]]] = []
    for run in sorted(runs, key=lambda run: levels[run].mean()):
        if rows and levels[run].mean() - levels[rows[-1][0]].mean() < heights[run].mean() / 2:
            rows[-1].append(run)
        else:
            rows.append([run])
    members = [np.concatenate(row) for row in rows]
    talls, longs = (np.array([np.median(of[m]) for m in members]) for of in (heights, lengths))

    # Each course's cycle is made of runs from courses like it, so that headers keep their turn.
    random, cycles = default_rng(0), []
    for tall, long in zip(talls, longs, strict=True):
        is_like = (np.abs(np.log(talls / tall)) < 0.2) & (np.abs(np.log(longs / long)) < 0.45)
        pool = [run for row in np.flatnonzero(is_like) for run in rows[row]]
        picks = random.integers(len(pool), size=CYCLE)
        cycles.append(lengths[np.concatenate([pool[i] for i in picks])[:CYCLE]])

    # How far each head joint is from the nearest in the next course.
    ends = centres[found.is_sound].copy()
    ends[:, 1 - axis] += lengths[found.is_sound] / 2
    ends[:, axis] += heights[found.is_sound] / 2 + 0.4 * talls.min()
    below = found.label_at(ends)
    apart = lengths[below] / 2 - np.abs(ends[:, 1 - axis] - centres[below, 1 - axis])
    apart = np.abs(apart[found.is_sound[below]])
    stagger = max(1.0, np.percentile(apart, 40)) if len(apart) else 1.0
    return Courses(talls.astype("f"), np.array(cycles), np.array(stagger, "f"), np.array(axis))
