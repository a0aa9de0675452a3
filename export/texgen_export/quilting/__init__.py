"""Image quilting (Efros and Freeman 2001) inside an ONNX graph: rebuild a coarse layout from
overlapping patches of a photo, joined along minimum-error boundary cuts.

This is the paper's texture transfer, with the layout as its correspondence map. It departs in
three ways. Patches lie on a torus, so the result tiles. They are chosen in repeated checkerboard
sweeps, not once in raster order. And each cut gets a seam colour correction.

texgen/textures/quilting.py runs this graph on a photo, and texgen/textures/boundary_cut.py has the
cut in numpy, to join two pictures.
"""

import numpy as np
import onnx

from texgen.textures.quilting import SEARCH_SIDE

from ..graph import Signature, Value, arange, branch, build, op
from .filters import resize
from .patch_search import choose_patches
from .render import render
from .source import Layout, PatchGrid, Source

__all__ = [
    "TILE_INPUTS",
    "TILE_OUTPUTS",
    "Layout",
    "PatchGrid",
    "Source",
    "quilt",
    "standalone_graph",
]

TILE_INPUTS: Signature = {
    "size": (np.int64, [2]),
    "window": (np.int64, [4]),
    "channels": (np.int64, ["channels"]),
    "known_plan": (np.int64, ["known"]),
}
TILE_OUTPUTS: Signature = {
    "pixels": (np.float32, ["height", "width", "channels"]),
    "plan": (np.int64, ["planned"]),
}


def quilt(
    source: Source,
    proxy: Value,
    layout: Layout,
    size: Value,
    window: Value,
    channels: Value,
    known_plan: Value,
) -> list[Value]:
    """TILE_OUTPUTS. The layout is drawn and patches are chosen only while `known_plan` is empty."""
    patch_grid = PatchGrid.of(size, source.cell)
    centres = branch(
        op("Equal", op("Size", known_plan), 0),
        lambda: choose_patches(source, proxy, patch_grid, layout).reshape(-1),
        lambda: known_plan,
    )
    return [render(source, proxy, patch_grid, centres, window, channels), centres]


def standalone_graph() -> onnx.ModelProto:
    """Quilting alone, for any photo and any layout. The layout is stretched over the tile."""

    def body(
        layout: Value,
        photo: Value,
        deep: Value,
        white: Value,
        known_proxy: Value,
        cell: Value,
        waves: Value,
        guide: Value,
        **tile: Value,
    ) -> list[Value]:
        def part(patch_grid: PatchGrid, first: Value, count: Value) -> Value:
            sides = patch_grid.cells * SEARCH_SIDE
            image = resize(layout.unsqueeze(0), sides)
            for a in (0, 1):
                lines = arange(count.take(a) * SEARCH_SIDE) + first.take(a) * SEARCH_SIDE
                image = image.take(lines % sides.take(a), 2 + a)
            return image

        source = Source(photo, white, cell, waves, guide, deep)
        proxy = branch(op("Size", known_proxy) > 0, lambda: known_proxy, source.proxy)
        return [*quilt(source, proxy, part, **tile), proxy]

    inputs: Signature = {
        "layout": (np.float32, [3, "layout_height", "layout_width"]),
        "photo": (np.uint8, ["photo_channels", "photo_height", "photo_width"]),
        "deep": (np.float32, ["deep_channels", "photo_height", "photo_width"]),
        "white": (np.float32, []),
        "known_proxy": (np.float32, [1, "known_channels", "known_height", "known_width"]),
        "cell": (np.int64, []),
        "waves": (np.float32, [2, 2]),
        "guide": (np.float32, [3, "guide_height", "guide_width"]),
    }
    proxy: Signature = {"proxy": (np.float32, [1, "proxy_channels", "proxy_height", "proxy_width"])}
    return build(body, {**inputs, **TILE_INPUTS}, {**TILE_OUTPUTS, **proxy})
