"""Draw a window of a tile from its plan: warp each stone along rays, until it fills its cell.

The window is cut into blocks. For each cell that shows in a block, the warp is computed on a
coarse grid and interpolated, and the cells are blended by a softmax of their signed distances.
"""

from dataclasses import dataclass

import numpy as np

from ..graph import Value, arange, concat, nonzero, op, outputs_of, scan, vector, where
from ..quilting.filters import ceil_div
from .cells import NEXT, Cells, Outlines, Polar, transformed, wrapped
from .matching import Stones

BLOCK, KNOTS = 16, 5  # pixels a side, and the points along it at which the warp is exact
FEATHER = 0.8  # pixels over which neighbours blend: wider blurs the mortar
VISIBLE = 4.0  # pixels behind the nearest cell, past which a cell is not drawn
MARGIN = 0.25  # of its size, by which a cell may reach into a gap

_KNOTS = np.linspace(-0.5, BLOCK - 0.5, KNOTS) - (BLOCK - 1) / 2
_TENTS = 1 - np.abs(np.arange(BLOCK) - (BLOCK - 1) / 2 - _KNOTS[:, None]) / np.diff(_KNOTS)[0]
_BILINEAR = np.kron(_TENTS.clip(0), _TENTS.clip(0))


@dataclass(frozen=True)
class Photo:
    """pixels: (c, h, w) of any type, colour first. white: their value for 1.0.

    The rest is as in `texgen.textures.stones.paving.Paving`.
    """

    pixels: Value
    white: Value
    normal_channel: Value
    joint_width: Value
    joint_shifts: Value


@dataclass(frozen=True)
class Plan:
    """picks: (n,) posed stones. gains: (n,) of their colour. is_new: (n,) 0 where it lay before."""

    cells: Cells
    picks: Value
    gains: Value
    is_new: Value

    @classmethod
    def of(cls, table: Value) -> "Plan":
        picks, gains, is_new = (table.take(column, 1) for column in (-3, -2, -1))
        return cls(Cells.of(table), picks.round_to_int(), gains, is_new)

    def table(self) -> Value:
        columns = self.picks.to_float(), self.gains, self.is_new
        return concat([self.cells.table(), *(column.unsqueeze(1) for column in columns)], 1)


def render(
    photo: Photo, stones: Stones, table: Value, size: Value, window: Value, channels: Value
) -> tuple[Value, Value]:
    """(h, w, channels) in 0..1, and the (h, w) signed distance to the nearest cell.

    table: of a `Plan`. window: top, left, h, w in the endlessly repeated tile.
    """
    corner = window.slice(0, 2) % size.round_to_int()
    start = corner % BLOCK
    stop = start + window.slice(2, 4)
    counts = ceil_div(stop, BLOCK)
    middles = [
        (arange(counts.take(a)) * BLOCK + (corner - start).take(a)).to_float() + (BLOCK - 1) / 2
        for a in (0, 1)
    ]
    plan, rows, columns, members = _overlaps(table, middles, size)
    blocks = rows * counts.take(1) + columns
    centres = plan.cells.centres.take(members)
    y, x = (
        wrapped(middles[a].take(lines) - centres.take(a, 1), size.take(a)).unsqueeze(1) + knots
        for a, lines, knots in [
            (0, rows, _KNOTS.repeat(KNOTS)),
            (1, columns, np.tile(_KNOTS, KNOTS)),
        ]
    )
    outlines = Outlines.of(plan.cells)
    y, x = transformed(y, x, outlines.inverses.take(members))
    distance = outlines.take(members).distance(Polar.of(y, x))

    total = counts.take(0) * counts.take(1)
    nearest = _reduce_blocks("min", 1e6, distance, blocks, total).take(blocks)
    shown = nonzero((distance - nearest).min(1) < VISIBLE)
    blocks, members, y, x, distance = (v.take(shown) for v in (blocks, members, y, x, distance))

    distance = distance @ _BILINEAR
    weights = op("Clip", distance * (-1 / FEATHER), -40.0, 20.0).exp().unsqueeze(1)
    sums = _reduce_blocks("add", 1e-20, weights, blocks, total)
    grid = _sources(photo, stones, plan, members, y, x)
    pixels = _sample(photo, stones, plan, members, grid, distance, channels)
    pixels = _reduce_blocks("add", 0.0, pixels * (weights / sums.take(blocks)), blocks, total)

    def picture(values: Value) -> Value:
        values = values.reshape(counts, -1, BLOCK, BLOCK).transpose(0, 3, 1, 4, 2)
        return op("Slice", values.reshape(counts * BLOCK, -1), start, stop, [0, 1])

    return picture(pixels), picture(sums.log() * -FEATHER).take(0, 2)


def _overlaps(table: Value, middles: list[Value], size: Value) -> tuple[Plan, Value, Value, Value]:
    """The part of the plan in the window, and the row, column and cell of each block in a cell."""
    cells = Cells.of(table)
    reach = cells.reach() * (1 + MARGIN) + (BLOCK / 2 + VISIBLE)
    down, across = (
        reach.take([a], 1) - wrapped(middles[a] - cells.centres.take([a], 1), size.take(a)).abs()
        for a in (0, 1)
    )
    # The nearest always counts, so that a window with no cell in it still runs.
    inside = op("Min", down.max(1), across.max(1))
    slack = op("Min", inside.max(0), 0.0) - 1e-3
    seen = nonzero(inside > slack)
    down, across = (room.take(seen).transpose(1, 0) > slack for room in (down, across))
    found = op("NonZero", down.unsqueeze(1) & across)
    return Plan.of(table.take(seen)), found.take(0), found.take(1), found.take(2)


def _reduce_blocks(kind: str, initial: float, values: Value, blocks: Value, count: Value) -> Value:
    """(pairs, ...) values in ascending `blocks` -> (count, ...), their minimum or sum in each.

    ONNX Runtime's ScatterND has a data race where an index occurs twice. So the first value of
    every block is scattered, then the second, and so on.
    """
    is_first = blocks > concat([[-1], blocks.slice(0, -1)], 0)
    ranks = arange(blocks.shape()) - nonzero(is_first).take(op("CumSum", is_first.to_int(), 0) - 1)

    def layer(result: Value, rank: Value) -> list[Value]:
        at = nonzero(op("Equal", ranks, rank))
        return [
            op("ScatterND", result, blocks.take(at).unsqueeze(1), values.take(at), reduction=kind)
        ]

    start = op("Expand", initial, vector(count, values.shape(1)))
    return scan(layer, [arange(ranks.max(0) + 1)], [start])[0]


def _sources(photo: Photo, stones: Stones, plan: Plan, members: Value, y: Value, x: Value) -> Value:
    """Knots in their cells' frames -> (1, pairs, BLOCK², 2), GridSample's points in the photo."""
    posed, at = stones.posed(plan.picks), Polar.of(y, x)
    cell, stone = (
        at.interpolate(gauges.take(members), gauges.take(NEXT, 1).take(members))
        for gauges in (1.0 / plan.cells.radii, 1.0 / posed.radii)
    )
    # The middle is only moved and scaled. The warp is complete, and level, by the joint.
    depth = op("Min", at.norm * cell, 1.0)
    zoom = (cell / stone - 1.0) * depth.square() * (3.0 - depth * 2.0) + 1.0
    frames = (posed.frames @ stones.split(plan.picks)[1]).reshape(-1, 4)
    offsets = transformed(y * zoom, x * zoom, frames.take(members))
    sides = photo.pixels.shape(1).to_float()
    y, x = (
        (offsets[a] + posed.centres.take([a], 1).take(members) + 0.5) * (2.0 / sides.take(a)) - 1.0
        for a in (0, 1)
    )
    interleaved = np.stack([np.kron(_BILINEAR, unit) for unit in np.eye(2)]).reshape(
        2 * KNOTS**2, -1
    )
    return (concat([x, y], 1) @ interleaved).reshape(1, -1, BLOCK**2, 2)


def _sample(
    photo: Photo,
    stones: Stones,
    plan: Plan,
    members: Value,
    grid: Value,
    distance: Value,
    channels: Value,
) -> Value:
    """(pairs, channels, BLOCK²): the stones' pixels, with normals turned and tones varied."""
    is_x, is_y = (op("Equal", channels, photo.normal_channel + i) for i in (0, 1))
    partners = channels + is_x.to_int() - is_y.to_int()
    needed = outputs_of(1, "Unique", concat([channels, partners], 0))[0]
    planes = photo.pixels.take(needed).to_float().unsqueeze(0)
    samples = op("GridSample", planes, grid, mode="bicubic", padding_mode="border")

    # A pose acts on (down, right), and a normal map holds (right, up) about 0.5.
    numbers, poses = stones.split(plan.picks)
    a, b, c, d = (poses.reshape(-1, 4).take([i], 1) for i in range(4))
    same = where(is_x, d, where(is_y, a, 1.0))
    crossed = where(is_x, c, where(is_y, b, 0.0)) * -1.0
    own, other = (op("Equal", x.unsqueeze(1), needed).to_float() for x in (channels, partners))
    mixing = (same.unsqueeze(2) * own + crossed.unsqueeze(2) * other) / photo.white
    pixels = mixing.take(members) @ samples.take(0).transpose(1, 0, 2)

    # Each stone's joint is brought to the mean joint, so that the two halves agree.
    shifts = photo.joint_shifts.take(numbers).take(channels, 1) * plan.is_new.unsqueeze(1)
    is_colour = (channels < 3).to_float()
    bias, fading, gains = (
        each.take(members).unsqueeze(2)
        for each in (
            (1.0 - same - crossed) / 2.0 + shifts,
            shifts * is_colour,
            (plan.gains.unsqueeze(1) - 1.0) * is_colour,
        )
    )
    on_stone = op("Clip", distance * (-2.0 / photo.joint_width), 0.0, 1.0).unsqueeze(1)
    return pixels + bias + (pixels * gains - fading) * on_stone
