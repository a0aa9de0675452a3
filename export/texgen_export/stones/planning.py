"""From rough cells to a tile's plan: closed cells, each with its stone, pose and tone."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

from ..graph import Value, nonzero, op, where
from ..hashing import uniform
from ..quilting.filters import lerp
from .cells import Cells, determinant, wrapped
from .matching import Stones, aligned, choose_stones
from .relaxation import Surroundings, nearby_cells
from .render import Plan

FRAME_STEPS, OUTLINE_STEPS = 2, 4  # that close the joints again once the stones are chosen
CRUSHED = 0.45  # of its area, to which a cell may be squeezed and still stay
TONE_VARIATION = 0.5  # of the spread of the stones' tones, added to each: more hides repeats
MAX_TONE_CHANGE = 0.15  # in log tone: more makes a stone that the photo could not have
BORDER = 0.06  # of the tile: stones that reach this near its edge are the same in all variants


def plan_tile(
    stones: Stones,
    cells: Cells,
    size: Value,
    seed: Value,
    steps: Sequence[Value | int],
    follow: Value,
    areas: Value,
    kept: Value | None = None,
    own: Value | None = None,
    colours: Callable[[Value], Value] | None = None,
) -> Plan:
    """steps: those of fitting frames and of straightening joints in each of two rounds, and of
        matching the quantiles `areas` between those.

    follow: how far a stone's own outline replaces its cell's, from 0 to 1. Its dents always do.
    kept: as in `Surroundings`. own: as in `choose_stones`.
    colours: gives those wanted at (n, 2) points.
    """

    def closed(cells: Cells) -> tuple[Cells, Surroundings]:
        around = Surroundings(size, nearby_cells(cells, size), kept)
        cells = around.fit_frames(cells, steps[0])
        return around.fit_outlines(cells, steps[1], convex=True).centred(), around

    # A cell that its neighbours crush is one too many, and they close over its place.
    fitted, around = closed(cells)
    left = (determinant(fitted.frames) / determinant(cells.frames)).reshape(-1)
    survivors = nonzero(left > op("Min", left.max(0) / 2.0, CRUSHED))
    cells, around = closed(around.fit_areas(fitted, steps[2], areas).take(survivors))
    own = own and own.take(survivors)
    picks = choose_stones(
        stones, cells, around.nearby, seed, own, colours and colours(cells.centres)
    )
    posed = stones.posed(picks)
    cells, hulls = aligned(cells, posed), posed.hull().radii
    cells = replace(cells, radii=lerp(cells.hull().radii, hulls, follow) * posed.radii / hulls)
    cells = around.fit_outlines(around.fit_frames(cells, FRAME_STEPS), OUTLINE_STEPS)
    is_new = picks.to_float() * 0.0 + 1.0
    if own:
        is_new = is_new - op("Equal", picks, own * stones.poses.shape(0, 1)).to_float()
    return Plan(cells, picks, (_log_gains(stones, picks, seed) * is_new).exp(), is_new)


def vary_plan(stones: Stones, table: Value, size: Value, seed: Value) -> Value:
    """The table of a plan with the same joints and the same border, and other stones within."""
    cells = Cells.of(table)
    centred, former = cells.centred(), stones.split(Plan.of(table).picks)[0]
    picks = choose_stones(stones, centred, nearby_cells(cells, size), seed, former=former)
    gains = _log_gains(stones, picks, seed).exp()
    varied = Plan(aligned(centred, stones.posed(picks)), picks, gains, gains * 0.0 + 1.0)
    room = (wrapped(cells.centres, size).abs() - cells.reach()) / size
    return where(room.min(1, keepdims=True) > BORDER, varied.table(), table)


def _log_gains(stones: Stones, picks: Value, seed: Value) -> Value:
    """(n,): each tone moves towards that of another stone, so that the spread of tones is kept."""
    tones = (stones.colours.mean(1) + 0.02).log()
    tones = tones - tones.mean(0)
    others = (uniform(seed, 3, 1, picks.shape()).take(0) * tones.shape().to_float()).to_int()
    kept = math.sqrt(1 - TONE_VARIATION**2)
    change = tones.take(others) * TONE_VARIATION - tones.take(stones.split(picks)[0]) * (1 - kept)
    return change.clip(-MAX_TONE_CHANGE, MAX_TONE_CHANGE)
