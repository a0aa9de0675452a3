"""Draw part of a planned tile: cut the joins on a small proxy, then copy the photo's own pixels."""

import numpy as np

from ..graph import Value, arange, branch, concat, constant, op, scan, vector
from .cuts import LENGTH, join
from .filters import divide_up, flat, grid, mix, tent
from .source import CUT_SIDE, Lattice, Source

FEATHER = 2.0  # pixels across a cut: wider blurs fine grain, narrower shows its steps

_CORNERS = np.array([(0, 0), (0, 1), (1, 0), (1, 1)])


def render(
    source: Source, proxy: Value, lattice: Lattice, centres: Value, window: Value, channels: Value
) -> Value:
    """(h, w, channels) in 0..1 for the `window` (top, left, h, w) of the endlessly repeated tile.

    A block is the cell between four nodes, and shows a quarter of each one's window.
    """
    lines = [_lines(lattice, window, axis) for axis in (0, 1)]
    (rows, _), (columns, _) = lines
    counts = vector(rows.shape(), columns.shape())
    centres = centres.reshape(-1, 2)
    fields = _fields(source, proxy, lattice, centres, rows, columns, channels)

    blocks = grid(rows, columns).unsqueeze(1)
    reach = lattice.pixel(blocks + _CORNERS) - lattice.pixel(blocks)
    starts = centres.take(flat(blocks + _CORNERS, lattice.cells)) - reach
    side = divide_up(lattice.size, lattice.cells)
    photo = source.photo.take(channels)
    sharpness = lattice.pitch().mean(0) * (1.6 / CUT_SIDE / FEATHER)

    down, across = (_stretch(side.take(axis)) for axis in (0, 1))
    across = across.transpose(1, 0)
    # Masks are steepened and mends put in the photo's units here, where they are still small.
    masks = (fields.cut(0, 3, 1) - 0.5) * op("Max", sharpness, 1.0) + 0.5
    mends = fields.cut(3, None, 1) * source.white

    def block(starts: Value, stops: Value, masks: Value, mend: Value) -> list[Value]:
        a, b, c, d = (
            op("Slice", photo, starts.take(i), stops.take(i), [1, 2]).real() for i in range(4)
        )
        masks = op("Clip", down @ (masks @ across), 0.0, 1.0)
        top, bottom, lower = (masks.take(i) for i in range(3))
        return [
            (mix(mix(a, b, top), mix(c, d, bottom), lower) + down @ (mend @ across)) / source.white
        ]

    def band(*parts: Value) -> list[Value]:
        pixels = scan(block, parts)[0].transpose(1, 2, 0, 3).reshape(0, 0, -1)
        width = window.take(3)
        # Mostly the blocks fit the window exactly, and the slow gather can be left out.
        fits = op("Equal", pixels.shape(2), width)
        pixels = branch(fits, lambda: pixels, lambda: pixels.take(lines[1][1], 2))
        return [pixels.transpose(1, 2, 0)]

    parts = [x.reshape(counts, x.shape(1)) for x in (starts, starts + side, masks, mends)]
    bands = scan(band, parts)[0]
    return bands.reshape(-1, bands.shape(2)).take(lines[0][1])


def _stretch(side: Value) -> Value:
    """(side, CUT_SIDE): linear interpolation as a product, which is far quicker than Resize."""
    at = (arange(side).real() + 0.5) * (float(CUT_SIDE) / side.real()) - 0.5
    inside, unit = at.clip(0.0, CUT_SIDE - 1.0), np.eye(CUT_SIDE)
    # Past the outer samples it carries their slope on, so that it meets the next block.
    before, after = (op("Relu", over).unsqueeze(1) for over in (inside - at, at - inside))
    slopes: Value = before * (unit[0] - unit[1]) + after * (unit[-1] - unit[-2])
    return tent(inside, constant(np.arange(CUT_SIDE, dtype=float)), 1.0) + slopes


def _lines(lattice: Lattice, window: Value, axis: int) -> tuple[Value, Value]:
    """The blocks that the window crosses on one axis, and where each of its lines lies in them."""
    size, cells = lattice.size.take(axis), lattice.cells.take(axis)
    line = arange(window.take(2 + axis)) + window.take(axis) % size
    block = ((line + 1) * cells - 1) // size
    first = block.take(0)
    within = line - block * size // cells
    blocks = arange(block.take(-1) - first + 1) + first
    return blocks, (block - first) * divide_up(size, cells) + within


def _fields(
    source: Source,
    proxy: Value,
    lattice: Lattice,
    centres: Value,
    rows: Value,
    columns: Value,
    channels: Value,
) -> Value:
    """(blocks, 3 + channels, CUT_SIDE, CUT_SIDE): top, bottom and lower masks, then the tone mend.

    Windows are joined left to right into strips, and the strips top to bottom. Each cut sees half
    a block to either side, so that its mend meets the next block's.
    """
    n, m = rows.shape(), columns.shape()
    nodes = grid(arange(n + 1) + rows.take(0), arange(m + 3) + columns.take(0) - 1)
    windows = _sample(source, proxy, lattice, centres.take(flat(nodes, lattice.cells)))
    windows = windows.reshape(n + 1, m + 3, -1, LENGTH, LENGTH)
    depth, half = windows.shape(2, 3), CUT_SIDE // 2

    def batch(x: Value) -> Value:
        return x.reshape(-1, depth, LENGTH, CUT_SIDE)

    left = windows.cut(0, -1, 1).cut(CUT_SIDE, None, 4)
    right = windows.cut(1, None, 1).cut(0, CUT_SIDE, 4)
    mask, mend, strips = (
        x.reshape(n + 1, m + 2, -1, LENGTH, CUT_SIDE) for x in join(batch(left), batch(right))
    )
    beside = [strips.cut(0, -2, 1).cut(half, None, 4), strips.cut(2, None, 1).cut(0, half, 4)]
    strips = concat([beside[0], strips.cut(1, -1, 1), beside[1]], 4).transpose(0, 1, 2, 4, 3)
    upper, under = strips.cut(0, -1).cut(CUT_SIDE, None, 4), strips.cut(1, None).cut(0, CUT_SIDE, 4)
    lower, lower_mend = (
        x.cut(half, -half, 2).transpose(0, 1, 3, 2).reshape(n, m, -1, CUT_SIDE, CUT_SIDE)
        for x in join(batch(upper), batch(under), pinned=True)[:2]
    )

    def halves(x: Value) -> tuple[Value, Value]:
        x = x.cut(1, -1, 1)
        return x.cut(0, -1).cut(CUT_SIDE, None, 3), x.cut(1, None).cut(0, CUT_SIDE, 3)

    mend = mix(*halves(mend.take(channels, 2)), lower) + lower_mend.take(channels, 2)
    return concat([*halves(mask), lower, mend], 2).reshape(n * m, -1, CUT_SIDE, CUT_SIDE)


def _sample(source: Source, proxy: Value, lattice: Lattice, centres: Value) -> Value:
    """(n, 2) centres in the photo -> (n, c, LENGTH, LENGTH) windows of the proxy."""
    shape = proxy.shape(2)
    offsets = ((np.arange(LENGTH) + 0.5) / CUT_SIDE - 1)[:, None] * lattice.pitch()
    zoom = shape.real() / source.photo.shape(1).real()
    at = ((centres.real().unsqueeze(1) + offsets) * zoom - 0.5).whole().clip(0, shape - 1)
    at = (at.take(0, 2) * shape.take(1)).unsqueeze(2) + at.take(1, 2).unsqueeze(1)
    pixels = proxy.reshape(proxy.shape(1, 2), -1).transpose(1, 0)
    return pixels.take(at).transpose(0, 3, 1, 2)
