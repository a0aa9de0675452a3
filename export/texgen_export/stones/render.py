"""Draw a window of a tile from its plan: warp each stone along rays, until it fills its cell.

The window is cut into blocks. For each cell that shows in a block, the warp and the signed distance
are computed on a coarse grid and interpolated. Each pixel samples the stone of its nearest cell.

Sampling is bilinear, which ONNX Runtime does seven times as fast as bicubic. At a phase t between
two pixels it blurs with a variance of t (1 - t), and an unsharp mask of that strength undoes it.
Where two cells meet, the same filter blurs instead, to feather the seam.
"""

from dataclasses import dataclass

import numpy as np

from texgen.textures.stones.cells import BLEED, FAR, MARGIN

from ..graph import Value, arange, branch, concat, nonzero, op, scan, vector, where
from ..quilting.filters import ceil_div
from .cells import NEXT, Cells, Outlines, Polar, transformed, wrapped
from .matching import Stones

BLOCK, KNOTS = 16, 5  # pixels a side, and the points along it at which the warp is exact
FEATHER = 0.25  # the weight of each neighbour across a seam
VISIBLE = 1.0  # pixels behind the nearest cell at all knots, past which a cell cannot show
SHARPENING = 0.75  # gives the response of Keys's cubic kernel with a = -0.75, as GridSample's is

_KNOTS = np.linspace(-0.5, BLOCK - 0.5, KNOTS) - (BLOCK - 1) / 2
_TENTS = 1 - np.abs(np.arange(BLOCK) - (BLOCK - 1) / 2 - _KNOTS[:, None]) / np.diff(_KNOTS)[0]
_BILINEAR = np.kron(_TENTS.clip(0), _TENTS.clip(0))


@dataclass(frozen=True)
class Photo:
    """pixels: (c, h, w), colour first. white: their value for 1.0.

    is_embedded: they are a model's, of any type. Otherwise they are floats, and are never copied.
    The rest is as in `texgen.textures.stones.paving.Paving`.
    """

    pixels: Value
    white: Value
    normal_channel: Value
    joint_width: Value
    joint_shifts: Value
    is_embedded: bool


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
    start = (corner + BLOCK // 2 - 1) % BLOCK  # with a pixel more on each side, to filter
    stop = start + window.slice(2, 4) + 2
    counts = ceil_div(stop, BLOCK)
    middles = [
        (arange(counts.take(a)) * BLOCK + (corner - 1 - start).take(a)).to_float() + (BLOCK - 1) / 2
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
    nearest = _block_minima(distance, blocks, total).take(blocks)
    shown = nonzero((distance - nearest).min(1) < VISIBLE)
    blocks, members, y, x, distance = (v.take(shown) for v in (blocks, members, y, x, distance))

    distance = distance @ _BILINEAR
    nearest = _block_minima(distance, blocks, total)
    pairs = arange(blocks.shape()).to_float().unsqueeze(1)
    winners = _block_minima((distance - nearest.take(blocks)) * 1e30 + pairs, blocks, total)
    winners = op("Min", winners, pairs.max(0)).to_int()

    def picture(values: Value) -> Value:
        """(blocks, BLOCK²) -> (h + 2, w + 2)."""
        values = values.reshape(counts, BLOCK, BLOCK).transpose(0, 2, 1, 3)
        return op("Slice", values.reshape(counts * BLOCK), start, stop)

    at = picture(winners * BLOCK**2 + np.arange(BLOCK**2))
    sources = _sources(photo, stones, plan, members, y, x) @ _BILINEAR
    points = _look_up(sources.reshape(2, -1), at)
    owners, nearest = _look_up(members.unsqueeze(0), picture(winners)).take(0), picture(nearest)
    pixels = _graded(photo, stones, plan, owners, nearest, channels, points)
    return _filtered(stones, plan, owners, points, pixels).transpose(1, 2, 0), _inner(nearest)


def _overlaps(table: Value, middles: list[Value], size: Value) -> tuple[Plan, Value, Value, Value]:
    """The part of the plan in the window, and the row, column and cell of each block in a cell."""
    cells = Cells.of(table)
    reach = cells.reach() * (1 + MARGIN) + BLEED / 2  # to a block's middle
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


def _block_minima(values: Value, blocks: Value, count: Value) -> Value:
    """(pairs, k) values in ascending `blocks` -> (count, k), their minimum in each, or `FAR`.

    ONNX Runtime's ScatterND has a data race where an index occurs twice. So the first value of
    every block is scattered, then the second, and so on.
    """
    is_first = blocks > concat([[-1], blocks.slice(0, -1)], 0)
    ranks = arange(blocks.shape()) - nonzero(is_first).take(op("CumSum", is_first.to_int(), 0) - 1)

    def layer(result: Value, rank: Value) -> list[Value]:
        at = nonzero(op("Equal", ranks, rank))
        places = blocks.take(at)
        least = op("Min", result.take(places), values.take(at))
        return [op("ScatterND", result, places.unsqueeze(1), least)]

    start = op("Expand", FAR, vector(count, values.shape(1)))
    return scan(layer, [arange(ranks.max(0) + 1)], [start])[0]


def _look_up(tables: Value, indices: Value) -> Value:
    """(k, n) and (h, w) -> (k, h, w). GatherElements is eight times as fast as Gather."""
    repeated = op("Expand", indices.reshape(1, -1), vector(tables.shape(0, 1), 1))
    return op("GatherElements", tables, repeated, axis=1).reshape(0, indices.shape())


def _sources(photo: Photo, stones: Stones, plan: Plan, members: Value, y: Value, x: Value) -> Value:
    """Knots in their cells' frames -> (2, pairs, KNOTS²), their rows and columns in the photo."""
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
    points = concat([offset.unsqueeze(0) for offset in offsets], 0)
    points = points + posed.centres.take(members).transpose(1, 0).unsqueeze(2)
    return points.clip(0.0, (photo.pixels.shape(1) - 1).to_float().unsqueeze(1, 2))


def _graded(
    photo: Photo,
    stones: Stones,
    plan: Plan,
    owners: Value,
    distance: Value,
    channels: Value,
    points: Value,
) -> Value:
    """(channels, h, w): the photo at the (2, h, w) `points`, with each stone's tone varied."""
    numbers, poses = stones.split(plan.picks)
    pixels = _sampled(photo, poses, owners, channels, points)
    # Each stone's joint is brought to the mean joint, so that the two halves agree.
    shifts = photo.joint_shifts.take(numbers).take(channels, 1).transpose(1, 0) * plan.is_new
    shifts, gains = (_look_up(each, owners) for each in (shifts, plan.gains.unsqueeze(0) - 1.0))
    on_stone = op("Clip", distance * (-2.0 / photo.joint_width), 0.0, 1.0)
    is_colour = (channels < 3).to_float().unsqueeze(1, 2)
    return pixels + shifts + (pixels * gains - shifts) * (on_stone * is_colour)


def _sampled(photo: Photo, poses: Value, owners: Value, channels: Value, points: Value) -> Value:
    """(channels, h, w) with white at 1, and with normals turned by each cell's (n, 2, 2) pose."""
    is_x, is_y = (op("Equal", channels, photo.normal_channel + i) for i in (0, 1))
    partners = channels + is_x.to_int() - is_y.to_int()
    held, planes = arange(photo.pixels.shape(0, 1)), photo.pixels
    if photo.is_embedded:
        wanted = concat([channels, partners], 0).unsqueeze(1)
        held = nonzero(op("Equal", wanted, held).to_int().sum(0) > 0)
        planes = planes.take(held).to_float()
    scale = (2.0 / photo.pixels.shape(1).to_float()).unsqueeze(1, 2)
    grid = (points * scale + (scale * 0.5 - 1.0)).take([1, 0]).transpose(1, 2, 0)
    samples = op("GridSample", planes.unsqueeze(0), grid.unsqueeze(0))
    samples = op("Squeeze", samples, [0]) / photo.white

    def chosen(wanted: Value) -> Value:
        return samples.take((wanted.unsqueeze(1) > held).to_int().sum(1))

    def turned() -> Value:
        # A pose acts on (down, right), and a normal map holds (right, up) about 0.5.
        a, b, c, d = (poses.reshape(-1, 4).take(i, 1) for i in range(4))
        x, y = is_x.unsqueeze(1), is_y.unsqueeze(1)
        same = _look_up(where(x, d, where(y, a, 1.0)), owners)
        crossed = _look_up(where(x, c, where(y, b, 0.0)), owners)
        return (chosen(channels) - 0.5) * same - (chosen(partners) - 0.5) * crossed + 0.5

    return branch((partners - channels).abs().max(0) > 0, turned, lambda: chosen(channels))


def _filtered(stones: Stones, plan: Plan, owners: Value, points: Value, pixels: Value) -> Value:
    """(c, h + 2, w + 2) -> (c, h, w), sharpened within each cell and feathered between them."""
    phase = _inner(points - op("Floor", points))
    down, across = (((phase - phase.square()) * SHARPENING).take(axis) for axis in (0, 1))
    # The variances are along the photo's axes, which a pose turns.
    sine = stones.split(plan.picks)[1].reshape(-1, 4).take([1], 1).transpose(1, 0)
    exchange = (across - down) * _look_up(sine.square(), _inner(owners))
    cells, result = owners.to_float(), _inner(pixels)
    twice = result + result
    for (y, x), strength in [((1, 0), down + exchange), ((0, 1), across - exchange)]:
        is_seam = op("Min", (_inner(cells, y, x) - _inner(cells, -y, -x)).abs(), 1.0)
        laplacian = _inner(pixels, y, x) + _inner(pixels, -y, -x) - twice
        result = result + laplacian * ((strength + FEATHER) * is_seam - strength)
    return result


def _inner(planes: Value, down: int = 0, across: int = 0) -> Value:
    """(..., h + 2, w + 2) -> (..., h, w), shifted by up to a pixel."""
    stops = [shift - 1 or 2**62 for shift in (down, across)]
    return op("Slice", planes, [1 + down, 1 + across], stops, [-2, -1])
