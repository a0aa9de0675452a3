"""Render part of a quilt: find the boundary cuts on a small proxy, then copy the photo's pixels."""

import numpy as np

from ..graph import Value, arange, concat, constant, op, scan, vector
from .boundary_cut import LENGTH, boundary_cut
from .filters import ceil_div, flat_index, grid, lerp, tent
from .source import CUT_SIDE, PatchGrid, Source

FEATHER = 2.0  # pixels across a cut: wider blurs fine grain, narrower shows its steps

_CORNERS = np.array([(0, 0), (0, 1), (1, 0), (1, 1)])


def render(
    source: Source,
    proxy: Value,
    patch_grid: PatchGrid,
    centres: Value,
    window: Value,
    channels: Value,
) -> Value:
    """(h, w, channels) in 0..1 for the `window` (top, left, h, w) of the endlessly repeated tile.

    A block is the cell between four nodes, and shows a quarter of each one's patch.
    """
    lines = [_lines(patch_grid, window, axis) for axis in (0, 1)]
    (rows, _), (columns, _) = lines
    counts = vector(rows.shape(), columns.shape())
    centres = centres.reshape(-1, 2)
    fields = _masks_and_corrections(source, proxy, patch_grid, centres, rows, columns, channels)

    blocks = grid(rows, columns).unsqueeze(1)
    reach = patch_grid.pixel(blocks + _CORNERS) - patch_grid.pixel(blocks)
    starts = centres.take(flat_index(blocks + _CORNERS, patch_grid.cells)) - reach
    side = ceil_div(patch_grid.size, patch_grid.cells)
    sharpness = patch_grid.pitch().mean(0) * (1.6 / CUT_SIDE / FEATHER)

    down, across = (_stretch(side.take(axis)) for axis in (0, 1))
    across = across.transpose(1, 0)
    # Masks are steepened and corrections put in the photo's units here, while they are small.
    masks = (fields.slice(0, 3, 1) - 0.5) * op("Max", sharpness, 1.0) + 0.5
    corrections = fields.slice(3, None, 1) * source.white

    def patch(start: Value, stop: Value) -> Value:
        return source.read(lambda photo: op("Slice", photo, start, stop, [1, 2]).take(channels))

    def block(starts: Value, stops: Value, masks: Value, correction: Value) -> list[Value]:
        a, b, c, d = (patch(starts.take(i), stops.take(i)) for i in range(4))
        masks = op("Clip", down @ (masks @ across), 0.0, 1.0)
        top, bottom, lower = (masks.take(i) for i in range(3))
        return [
            (lerp(lerp(a, b, top), lerp(c, d, bottom), lower) + down @ (correction @ across))
            / source.white
        ]

    def band(*parts: Value) -> list[Value]:
        # Gathering and transposing are fast only along the outer axis, and with one that moves.
        columns = scan(block, parts)[0].transpose(0, 3, 1, 2)
        columns = columns.reshape(-1, columns.shape(2)).take(lines[1][1])
        return [columns.transpose(2, 0, 1)]

    parts = [x.reshape(counts, x.shape(1)) for x in (starts, starts + side, masks, corrections)]
    bands = scan(band, parts)[0]
    return bands.reshape(-1, bands.shape(2)).take(lines[0][1])


def _stretch(side: Value) -> Value:
    """(side, CUT_SIDE): linear interpolation as a product, which is far quicker than Resize."""
    at = (arange(side).to_float() + 0.5) * (float(CUT_SIDE) / side.to_float()) - 0.5
    inside, unit = at.clip(0.0, CUT_SIDE - 1.0), np.eye(CUT_SIDE)
    # Past the outer samples it carries their slope on, so that it meets the next block.
    before, after = (op("Relu", over).unsqueeze(1) for over in (inside - at, at - inside))
    slopes: Value = before * (unit[0] - unit[1]) + after * (unit[-1] - unit[-2])
    return tent(inside, constant(np.arange(CUT_SIDE, dtype=float)), 1.0) + slopes


def _lines(patch_grid: PatchGrid, window: Value, axis: int) -> tuple[Value, Value]:
    """The blocks that the window crosses on one axis, and where each of its lines lies in them."""
    size, cells = patch_grid.size.take(axis), patch_grid.cells.take(axis)
    line = arange(window.take(2 + axis)) + window.take(axis) % size
    block = ((line + 1) * cells - 1) // size
    first = block.take(0)
    within = line - block * size // cells
    blocks = arange(block.take(-1) - first + 1) + first
    return blocks, (block - first) * ceil_div(size, cells) + within


def _masks_and_corrections(
    source: Source,
    proxy: Value,
    patch_grid: PatchGrid,
    centres: Value,
    rows: Value,
    columns: Value,
    channels: Value,
) -> Value:
    """(blocks, 3 + channels, CUT_SIDE, CUT_SIDE): top, bottom and lower masks, then the correction.

    Patches are joined left to right into strips, and the strips top to bottom. Each cut sees half
    a block to either side, so that its colour correction meets the next block's.
    """
    n, m = rows.shape(), columns.shape()
    nodes = grid(arange(n + 1) + rows.take(0), arange(m + 3) + columns.take(0) - 1)
    patches = _sample(source, proxy, patch_grid, centres.take(flat_index(nodes, patch_grid.cells)))
    patches = patches.reshape(n + 1, m + 3, -1, LENGTH, LENGTH)
    depth, half = patches.shape(2, 3), CUT_SIDE // 2

    def batch(x: Value) -> Value:
        return x.reshape(-1, depth, LENGTH, CUT_SIDE)

    left = patches.slice(0, -1, 1).slice(CUT_SIDE, None, 4)
    right = patches.slice(1, None, 1).slice(0, CUT_SIDE, 4)
    mask, correction, strips = (
        x.reshape(n + 1, m + 2, -1, LENGTH, CUT_SIDE)
        for x in boundary_cut(batch(left), batch(right))
    )
    beside = [
        strips.slice(0, -2, 1).slice(half, None, 4),
        strips.slice(2, None, 1).slice(0, half, 4),
    ]
    strips = concat([beside[0], strips.slice(1, -1, 1), beside[1]], 4).transpose(0, 1, 2, 4, 3)
    upper, under = (
        strips.slice(0, -1).slice(CUT_SIDE, None, 4),
        strips.slice(1, None).slice(0, CUT_SIDE, 4),
    )
    lower, lower_correction = (
        x.slice(half, -half, 2).transpose(0, 1, 3, 2).reshape(n, m, -1, CUT_SIDE, CUT_SIDE)
        for x in boundary_cut(batch(upper), batch(under), pinned=True)[:2]
    )

    def halves(x: Value) -> tuple[Value, Value]:
        x = x.slice(1, -1, 1)
        return x.slice(0, -1).slice(CUT_SIDE, None, 3), x.slice(1, None).slice(0, CUT_SIDE, 3)

    correction = lerp(*halves(correction.take(channels, 2)), lower) + lower_correction.take(
        channels, 2
    )
    return concat([*halves(mask), lower, correction], 2).reshape(n * m, -1, CUT_SIDE, CUT_SIDE)


def _sample(source: Source, proxy: Value, patch_grid: PatchGrid, centres: Value) -> Value:
    """(n, 2) centres in the photo -> (n, c, LENGTH, LENGTH) patches of the proxy."""
    shape = proxy.shape(2)
    offsets = ((np.arange(LENGTH) + 0.5) / CUT_SIDE - 1)[:, None] * patch_grid.pitch()
    zoom = shape.to_float() / source.photo.shape(1).to_float()
    at = (
        ((centres.to_float().unsqueeze(1) + offsets) * zoom - 0.5).round_to_int().clip(0, shape - 1)
    )
    at = (at.take(0, 2) * shape.take(1)).unsqueeze(2) + at.take(1, 2).unsqueeze(1)
    pixels = proxy.reshape(proxy.shape(1, 2), -1).transpose(1, 0)
    return pixels.take(at).transpose(0, 3, 1, 2)
