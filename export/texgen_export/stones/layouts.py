"""Lay cells on a torus: in courses, on a lattice, or by a watershed of a distance-to-joint field.

`size` is the torus's (2,) height and width, as floats.
"""

from itertools import product

import numpy as np

from texgen.textures.stones.cells import RAYS

from ..graph import Value, arange, concat, nonzero, op, outputs_of, scan, top_k, vector, where
from ..hashing import uniform
from ..quilting.filters import grid_indices
from .cells import Cells, Polar, determinant, inverse, square_root, transformed, wrapped

SUCCESSION = 0.75  # chance that a course follows the one that it follows in the photo
TRIALS = 32  # ways to lay a course, of which the best is kept: more staggers the joints better
STRETCH_COST = 4.0  # of fitting a course to the tile's width, against joints that line up
SHEAR_COST, SQUASH_COST = 24.0, 2.0  # of fitting a lattice to the torus so, against scaling it
SADDLE = 0.72  # of a basin's peak: a higher pass joins it to the next. Lower makes longer stones
SMALLEST, LARGEST = 0.4, 1.2  # of a basin, times the photo's smallest and largest stone
UNCUT = 1.6  # times its largest stone: a larger basin is cut up
POINTER_JUMPS = 6  # each doubles the length of the paths that are followed


def courses(
    size: Value, seed: Value, heights: Value, lengths: Value, stagger: Value, axis: Value
) -> Cells:
    """Rectangles in rows that are stacked along `axis`.

    heights: (r,) of the photo's courses. lengths: (r, m), a cycle of stones for each.
    stagger: pixels by which the head joints of neighbouring courses should miss each other.
    """
    order = vector(axis, 1 - axis)
    height, width = size.take(axis), size.take(1 - axis)
    kinds, cycle = heights.shape(), lengths.shape(1)
    draws = uniform(seed, 0, (height / heights.min(0)).to_int() + 3, 2)
    jumps = (draws.take(0, 1) * kinds.to_float()).to_int()
    follows = (draws.take(1, 1) < SUCCESSION) & (arange(jumps.shape()) > 0)
    rows = op("CumSum", where(follows, 1, jumps), 0) % kinds
    edges, count = _fitted(heights.take(rows).unsqueeze(0), height)
    rows, edges = (op("Slice", x, [0], count) for x in (rows, edges.take(0)))
    most = (width / lengths.min(0, 1)).to_int() + 3

    def course(above: Value, first: Value, row: Value, number: Value) -> list[Value]:
        draws = uniform(seed, number + 100, TRIALS, 2)
        starts = (draws.take([0], 1) * cycle.to_float()).to_int()
        stones = lengths.take(row).take((starts + arange(most)) % cycle)
        ends, used = _fitted(stones, width)
        laid = (arange(most) < used.unsqueeze(1)).to_float()
        joints = ends + draws.take([1], 1) * width

        def clash(others: Value) -> Value:
            apart = wrapped(joints.unsqueeze(2) - others, width).abs().min(2)
            return (op("Relu", 1.0 - apart / stagger).square() * laid).sum(1) / used.to_float()

        cost = (ends.take(0, 1) / stones.take(0, 1)).log().square() * STRETCH_COST
        cost = cost + clash(above) * (number > 0).to_float()
        best = (cost + clash(first) * (number > count - 2).to_float()).argmin(0)
        chosen = joints.take(best)
        return [chosen, where(number > 0, first, chosen), chosen, _steps(ends.take(best))]

    none = arange(most).to_float()
    ends, spans = scan(course, [rows, arange(count)], [none, none])[2:]
    talls = _steps(edges).unsqueeze(1) + spans * 0.0
    sides = concat([talls.reshape(-1, 1), spans.reshape(-1, 1)], 1) / 2.0
    corners = concat([(edges.unsqueeze(1) + ends * 0.0).reshape(-1, 1), ends.reshape(-1, 1)], 1)
    centres = (corners - sides).take(order, 1) + uniform(seed, 1, 1, 2) * size
    frames = sides.take(order, 1).unsqueeze(1) * np.eye(2)
    cells = Cells(centres, frames, sides.take([0], 1) * 0.0 + np.ones(RAYS))
    return cells.take(nonzero(spans.reshape(-1) > 0.5))


def _fitted(parts: Value, total: Value) -> tuple[Value, Value]:
    """(n, m) lengths -> where each ends once the first few are scaled to `total`, and how few.

    The rest end at `total` too. At least two are used, so that no cell meets itself.
    """
    ends = op("CumSum", parts, 1)
    last = op("Max", (ends / total).log().abs().argmin(1), 1)
    reached = op("GatherElements", ends, last.unsqueeze(1), axis=1)
    return op("Min", ends / reached, 1.0) * total, last + 1


def _steps(ends: Value) -> Value:
    return ends - concat([[0.0], ends.slice(0, -1)], 0)


def lattice(size: Value, seed: Value, basis: Value, motif: Cells) -> Cells:
    """The `motif` at each point of a lattice, strained so that the torus's sides are its vectors.

    basis: (2, 2), a vector in each row.
    """
    sides = size * np.eye(2)
    around = np.array(list(product(range(-4, 5), repeat=2)), float)
    near = op("Round", sides @ inverse(basis.unsqueeze(0)).take(0)).unsqueeze(1) + around
    vectors = near @ basis
    along = (vectors * np.eye(2)[:, None]).sum(2) / size.unsqueeze(1)
    across = (vectors * np.eye(2)[::-1, None]).sum(2) / size.unsqueeze(1)
    zooms = op("Max", along, 1e-6).log()
    costs = zooms.square() + across.square() * SHEAR_COST
    squash = (zooms.take(0).unsqueeze(1) - zooms.take(1)).square() * SQUASH_COST
    pair = (costs.take(0).unsqueeze(1) + costs.take(1) + squash).reshape(-1).argmin(0)
    best = vector(pair // len(around), pair % len(around))
    periods = op("GatherND", near, best.unsqueeze(1), batch_dims=1)
    strain = inverse((periods @ basis).unsqueeze(0)).take(0) @ sides

    first = op("Min", periods, 0.0).sum(0)
    points = grid_indices(periods.abs().sum(0).round_to_int() + 1).to_float() + first
    # In these units the points lie on integers, so the test is exact.
    count = determinant(periods.unsqueeze(0)).abs().reshape(1)
    steps = op("Round", points @ inverse(periods.unsqueeze(0)).take(0) * count)
    points = points.take(nonzero((steps.min(1) > -0.5) & (steps.max(1) < count - 0.5)))
    centres = ((points @ basis).unsqueeze(1) + motif.centres).reshape(-1, 2) @ strain
    cells = motif.take(arange(centres.shape(0, 1)) % motif.count())
    return Cells(centres + uniform(seed, 0, 1, 2) * size, cells.frames @ strain, cells.radii)


def watershed(size: Value, field: Value, areas: Value) -> Cells:
    """The convex hulls of the basins of an (h, w) field, which is stretched over the torus.

    areas: quantiles of the stones' areas. Only as many basins stay as they would fill, the largest.
    """
    shape = field.shape()
    pitch = size / shape.to_float()
    pixel_area = pitch.take(0) * pitch.take(1)
    samples = arange(shape.take(0) * shape.take(1))

    def padded(plane: Value) -> Value:
        for axis in (0, 1):
            plane = plane.take((arange(shape.take(axis) + 2) - 1) % shape.take(axis), axis)
        return plane.unsqueeze(0, 1)

    # Each sample points to its highest neighbour. The small term breaks ties on a plateau.
    smooth = op("Conv", padded(field), np.outer([1, 4, 1], [1, 4, 1])[None, None] / 36)
    heights = smooth.reshape(-1) + (samples * 40_503 % 1021).to_float() * 1e-7
    uphill = outputs_of(2, "MaxPool", padded(heights.reshape(shape)), kernel_shape=[3, 3])[1]
    roots = _roots(padded(samples.reshape(shape)).reshape(-1).take(uphill.reshape(-1)))
    is_peak = op("Equal", roots, samples)
    peaks = nonzero(is_peak)
    labels = (op("CumSum", is_peak.to_int(), 0) - 1).take(roots)

    def total(values: Value) -> Value:
        return op("ScatterElements", peaks.to_float() * 0.0, labels, values, reduction="add")

    # A long stone has several peaks along its ridge, with high passes between them.
    ones = heights * 0.0 + 1.0
    peak, area = heights.take(peaks).take(labels), total(ones).take(labels) * pixel_area
    parents = peaks * 0 - 1
    for axis, step in product((0, 1), (-1, 1)):
        lines = (arange(shape.take(axis)) + step) % shape.take(axis)
        label, height, its_peak, its_area = (
            x.reshape(shape).take(lines, axis).reshape(-1) for x in (labels, heights, peak, area)
        )
        joins = (its_peak > peak) & (op("Min", heights, height) > peak * SADDLE)
        joins = nonzero(joins & (area + its_area < areas.max(0) * LARGEST))
        parents = op(
            "ScatterElements", parents, labels.take(joins), label.take(joins), reduction="max"
        )
    basins = arange(peaks.shape())
    groups = _roots(where(parents < 0, basins, parents))
    # A chain of passes can join far more than one stone, and is then left as it was.
    joined = op("ScatterElements", total(ones) * 0.0, groups, total(ones), reduction="add")
    labels = where(joined.take(groups) * pixel_area < areas.max(0) * LARGEST, groups, basins).take(
        labels
    )

    def position(indices: Value, axis: int) -> Value:
        return (indices % shape.take(1) if axis else indices // shape.take(1)).to_float()

    # A basin that is far too large, as a barely trained generator draws, is cut up like brickwork.
    side = (areas.mean(0) / pixel_area).sqrt()
    row = op("Floor", position(samples, 0) / side)
    column = op("Floor", position(samples, 1) / side + row * 0.38)
    piece = (row.to_int() * shape.take(1) + column.to_int() + 1) * peaks.shape()
    is_large = total(ones).take(labels) * pixel_area > areas.max(0) * UNCUT
    _, peaks, labels = outputs_of(3, "Unique", where(is_large, labels + piece, labels))

    y, x = (
        wrapped(position(samples, a) - position(peaks, a).take(labels), shape.take(a).to_float())
        * pitch.take(a)
        for a in (0, 1)
    )
    counts = total(ones)
    moments = [total(each) / (counts + 1e-6) for each in (y, x, y * y, y * x, x * x)]
    mean = concat([moments[i].reshape(-1, 1, 1) for i in (0, 1)], 1)
    products = concat([moments[i].unsqueeze(1) for i in (2, 3, 3, 4)], 1).reshape(-1, 2, 2)
    covariance = products - mean @ mean.transpose(0, 2, 1) + pixel_area / 12.0 * np.eye(2)
    summits = (concat([position(peaks, a).unsqueeze(1) for a in (0, 1)], 1) + 0.5) * pitch - 0.5
    least = counts.unsqueeze(1) * 0.0 + np.full(RAYS, 0.6)
    cells = Cells(summits + mean.take(0, 2), square_root(covariance * 3.0), least)

    inverses = inverse(cells.frames).reshape(-1, 4).take(labels)
    offsets = [(along - moments[a].take(labels)).unsqueeze(1) for a, along in enumerate((y, x))]
    at = Polar.of(*transformed(offsets[0], offsets[1], inverses))
    rays = labels * RAYS + ((at.ray + at.share.round_to_int()) % RAYS).reshape(-1)
    radii = op("ScatterElements", least.reshape(-1), rays, at.norm.reshape(-1), reduction="max")
    cells = Cells(cells.centres, cells.frames, radii.reshape(-1, RAYS))
    # The largest always stays, so that a flat field still gives a cell.
    wanted = (size.take(0) * size.take(1) / areas.mean(0)).round_to_int()
    large = (counts * pixel_area > areas.min(0) * SMALLEST).to_int().sum(0)
    return cells.take(top_k(counts, op("Max", op("Min", wanted, large), 1))).hull().hull()


def _roots(parents: Value) -> Value:
    for _ in range(POINTER_JUMPS):
        parents = parents.take(parents)
    return parents
