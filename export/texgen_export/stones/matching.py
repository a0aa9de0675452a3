"""Choose a real stone for each cell, in the pose that fits it best, and without repeats."""

from dataclasses import dataclass

import numpy as np

from texgen.textures.stones.cells import DIRECTIONS, RAYS

from ..graph import Value, arange, argsort_descending, concat, constant, op, scan, where
from ..hashing import uniform
from ..quilting.filters import ceil_div
from .cells import Cells, Polar, determinant, inverse, trace, transformed

# Costs are in squared log stretch: 0.01 is as bad as a stone that is stretched by a tenth.
OUTLINE_WEIGHT = 4.0  # of a misfit in shape: more bends stones less, and stretches them more
NOISE = 0.006  # more varies the choice, and fits worse
USAGE_COST = 0.03  # for a stone that has had its share of the tile
NEARBY_COST = 0.12  # for the stone of the nearest cell; it falls with each further one
LANDMARK_COST = 0.03  # for the most striking stone, whose uses also count several times
LANDMARK_USES = 4.0
OWN_BONUS = 0.06  # for the stone that lay there in the photo
COLOUR_COST = 0.006  # for a standard deviation from the colour that is wanted
STEPS, MAX_BATCH = 96, 64  # cells that choose at once cannot see each other's choice


@dataclass(frozen=True)
class Stones:
    """The photo's stones. The fields are as in `texgen.textures.stones.paving.Paving`."""

    cells: Cells
    poses: Value
    colours: Value
    landmarks: Value
    costs: Value

    def split(self, picks: Value) -> tuple[Value, Value]:
        """Numbers of posed stones -> the number of each stone, and its (n, 2, 2) pose."""
        poses = self.poses.shape(0, 1)
        return picks // poses, self.poses.take(picks % poses)

    def posed(self, picks: Value) -> Cells:
        """As they lie in the tile. An offset there, times the pose, is an offset in the photo."""
        stones, poses = self.split(picks)
        cells = self.cells.take(stones)
        at = Polar.of(
            *transformed(
                constant(DIRECTIONS[:, 0]), constant(DIRECTIONS[:, 1]), poses.reshape(-1, 4)
            )
        )
        gauges = 1.0 / cells.radii
        radii = 1.0 / (at.norm * at.interpolate(gauges, gauges.take(np.roll(range(RAYS), -1), 1)))
        return Cells(cells.centres, poses @ cells.frames @ poses.transpose(0, 2, 1), radii)


def choose_stones(
    stones: Stones,
    cells: Cells,
    nearby: Value,
    seed: Value,
    own: Value | None = None,
    colours: Value | None = None,
    former: Value | None = None,
) -> Value:
    """(n,) posed stones. colours: (n, 3) those wanted.

    own: (n,) the stone that each cell should keep, or -1. former: (n,) one that it should not.
    """
    count, kinds, poses = cells.count(), stones.cells.count(), stones.poses.shape(0, 1)
    every = arange(kinds * poses)
    keys, queries = _descriptors(stones.posed(every)), _descriptors(cells)
    if colours:
        spread = (stones.colours - stones.colours.mean(0)).square().sum(1).mean(0) + 1e-4
        gain = (COLOUR_COST / spread).sqrt()
        keys = concat([keys, stones.colours.take(every // poses) * gain], 1)
        queries = concat([queries, colours * gain], 1)
    squares = keys.square().sum(1)
    fixed = stones.costs + stones.landmarks * LANDMARK_COST
    share = op("Max", count.to_float() / kinds.to_float(), 1.0)
    per_use = (stones.landmarks * LANDMARK_USES + 1.0) * USAGE_COST / share
    ranks = arange(nearby.shape(1)).to_float()
    closeness = NEARBY_COST / (ranks / 8.0 + 1.0).square()

    def choose(picks: Value, uses: Value, batch: Value, number: Value) -> list[Value]:
        rows = batch.shape()
        # Cells that have not chosen yet have a stone past the last, whose column is dropped.
        theirs = picks.take(nearby.take(batch)) // poses
        cost = op("Expand", uses * 0.0, concat([rows, [1]], 0))
        cost = op(
            "ScatterElements",
            cost,
            theirs,
            theirs.to_float() * 0.0 + closeness,
            axis=1,
            reduction="add",
        )
        cost = cost.slice(0, -1, 1) + uses.slice(0, -1) * per_use + fixed
        if former:
            had = op("Equal", former.take(batch).unsqueeze(1), arange(kinds))
            cost = cost + had.to_float() * NEARBY_COST
        cost = cost + uniform(seed, number * 2 + 10**6, rows, kinds) * NOISE
        cost = (
            cost.unsqueeze(2)
            + uniform(seed, number * 2 + 10**6 + 1, rows, poses).unsqueeze(1) * NOISE
        )
        cost = cost.reshape(rows, -1)
        if own:
            cost = where(
                op("Equal", (own.take(batch) * poses).unsqueeze(1), every), -OWN_BONUS, cost
            )
        best = (
            cost + squares + op("Gemm", queries.take(batch), keys, alpha=-2.0, transB=1)
        ).argmin(1)
        ones = best.to_float() * 0.0 + 1.0
        uses = op("ScatterElements", uses, best // poses, ones, reduction="add")
        return [op("ScatterElements", picks, batch, best), uses]

    size = ceil_div(count, STEPS).clip(1, MAX_BATCH)
    steps = ceil_div(count, size)
    order = argsort_descending(uniform(seed, 2, 1, count).take(0))
    batches = order.take(arange(steps * size) % count).reshape(steps, size)
    start = [order * 0 + kinds * poses, arange(kinds + 1).to_float() * 0.0]
    return scan(choose, [batches, arange(steps)], start)[0]


def distortions(cells: Cells, posed: Cells) -> Value:
    """(n,) how far each stone is stretched in all, plus how far its outline is pulled at worst."""
    covariance = [each.covariance() for each in (cells, posed)]
    stretch = _logarithm(covariance[0]) - _logarithm(covariance[1])
    pulls = (cells.radii / posed.radii).log()
    return (stretch.square().sum(1) / 4.0).sqrt() + (pulls.max(1) - pulls.min(1)) / 2.0


def _descriptors(cells: Cells) -> Value:
    """(n, d): the matrix logarithm of each frame, and the logarithm of the radii."""
    radii = cells.radii.log() * (OUTLINE_WEIGHT / RAYS) ** 0.5
    return concat([_logarithm(cells.covariance()) / 2.0, radii], 1)


def _logarithm(covariance: Value) -> Value:
    """(n, 2, 2) positive definite matrices -> (n, 4)."""
    root, mean = determinant(covariance).sqrt(), trace(covariance) / 2.0
    radius = op("Max", mean.square() - root.square(), mean.square() * 1e-6).sqrt()
    logarithm = (covariance - mean * np.eye(2)) / radius * ((mean + radius) / root).log()
    return (logarithm + root.log() * np.eye(2)).reshape(-1, 4)


def aligned(cells: Cells, stones: Cells) -> Cells:
    """The cells in the frames that distort their posed stones least.

    That is the optimal transport map between two Gaussians, which has a closed form in the plane.
    """
    source, target = stones.covariance(), cells.covariance()
    root = (determinant(source) * determinant(target)).sqrt()
    transport = (target + root * inverse(source)) / (trace(source @ target) + root * 2.0).sqrt()
    return cells.reframed(cells.centres, stones.frames @ transport)
