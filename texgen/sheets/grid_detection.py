"""Detect a sheet's grid, with a log-linear model over all grids that could hold its art.

A grid's score is the weighted sum of its features: those of each axis, and a few of the pair. "No
grid" is one more hypothesis. The softmax of the scores gives each a probability, so that the caller
can tell a sure answer from a guess. `scripts/fit_grid_weights.py` fits the weights.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..image.arrays import Floats, Pixels
from .grid import Axis, Grid
from .grid_candidates import Candidates, find_candidates
from .grid_features import SOLID_SIDE, Features, axis_features, no_grid_features, pair_features
from .grid_weights import WEIGHTS
from .profiles import profiles_of

SHORTLIST = 96  # candidates of each axis that are paired
NEGLIGIBLE = 1e-4  # the probability below which a grid is not listed
CROWDED = 0.15  # of the sprites, that share a cell with the next
NAMED_CELL_BONUS = 3.0  # for the cell that the file's name gives: names are sometimes wrong


@dataclass(frozen=True)
class Guess:
    """grid: None for no grid. extrusion: pixels of each tile's edge that are repeated around it."""

    grid: Grid | None
    probability: float
    extrusion: int = 0


@dataclass(frozen=True)
class Evidence:
    """The candidates across and down, their features, and the features of having no grid."""

    axes: tuple[Candidates, Candidates]
    features: tuple[Features, Features]
    no_grid: dict[str, float]

    @classmethod
    def of(cls, pixels: Pixels) -> "Evidence":
        *profiles, parts = profiles_of(pixels)
        across, down = find_candidates(*profiles)
        features = axis_features(across), axis_features(down)
        return cls((across, down), features, no_grid_features(parts))

    def scores(self, weights: Mapping[str, float]) -> tuple[Any, Any, Floats]:
        """The shortlisted candidates across (n, 1) and down (1, m), and their (n, m) scores."""
        across, down = (score(each, weights) for each in self.features)
        across = np.where(self.axes[0].holds_several_figures, -np.inf, across)
        i, j = np.ix_(*(np.argsort(-each, kind="stable")[:SHORTLIST] for each in (across, down)))
        pairs = score(pair_features(self.axes[0], i, self.axes[1], j), weights)
        is_one_cell = (self.axes[0].used[i] == 1) & (self.axes[1].used[j] == 1)
        return i, j, np.where(is_one_cell, -np.inf, across[i] + down[j] + pairs)


def score(features: Mapping[str, Any], weights: Mapping[str, float]) -> Any:
    return sum(weights[name] * value for name, value in features.items())


def find_grids(pixels: Pixels, named_cell: tuple[float, float] | None = None) -> list[Guess]:
    """The likely ways to slice an (h, w, 4) 8-bit sheet, best first.

    Grids of one pitch give the same frames with more or less canvas. They pool their probability,
    and the best of them stands for all. So do all grids with as many cells as the best one, if
    that divides the sheet exactly and cuts nothing. If no grid is best, crowded grids join it.
    """
    evidence = Evidence.of(pixels)
    (across, down), (i, j, scores) = evidence.axes, evidence.scores(WEIGHTS)
    if named_cell:
        is_named = (across.cell[i] == named_cell[0]) & (down.cell[j] == named_cell[1])
        scores = scores + NAMED_CELL_BONUS * is_named
    logits = np.append(scores, score(evidence.no_grid, WEIGHTS))
    chances = np.exp(logits - np.logaddexp.reduce(logits))
    pooled: dict[object, Guess] = {None: Guess(None, float(chances[-1]))}
    likely = np.flatnonzero(chances[:-1] > NEGLIGIBLE)
    neat = None
    for rank, n in enumerate(likely[np.argsort(-chances[likely], kind="stable")]):
        a, d = int(i.flat[n // j.size]), int(j.flat[n % j.size])
        counts = across.used[a], down.used[d]
        if not rank and pair_features(across, a, down, d)["both_divide_cleanly"]:
            neat = counts
        pitches = across.pitch[a] * (counts[0] > 1), down.pitch[d] * (counts[1] > 1)
        key: object = "neat" if counts == neat else pitches
        crowding = evidence.features[0]["crowded"][a] + evidence.features[1]["crowded"][d]
        if chances[-1] == chances.max() and crowding > CROWDED:
            key = None
        extrusion = int(min(across.extrusion[a], down.extrusion[d]))
        best = pooled.get(key) or Guess(_grid((across, a), (down, d)), 0, extrusion)
        pooled[key] = Guess(best.grid, best.probability + float(chances[n]), best.extrusion)
    return sorted(pooled.values(), key=lambda guess: -guess.probability)


def _grid(*chosen: tuple[Candidates, int]) -> Grid:
    """Canvas that the sprites happen to leave empty stays in their cells, and is no gutter."""
    axes = [found.axis(i) for found, i in chosen]
    plain = [Axis(a.count, math.ceil(a.pitch), a.pitch) for a in axes]
    is_round = all(a.cell % 8 == 0 for a in axes) and any(a.cell % 8 for a in plain)
    is_proven = (is_round and axes[0].cell == axes[1].cell) or any(
        found.extrusion[i]
        or found.profile.is_ruled.any()
        or found.side_mass[i] >= SOLID_SIDE / 2
        or axis.margin > axis.spacing
        or axis.count * axis.pitch > found.profile.length
        or (axis.margin and found.profile.length % axis.pitch)
        for (found, i), axis in zip(chosen, axes, strict=True)
    )
    return Grid(*(axes if is_proven else plain))
