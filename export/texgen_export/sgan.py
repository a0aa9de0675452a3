"""A texture generator, with or without the detail stage, as one checked model file."""

from abc import abstractmethod
from typing import Any

import numpy as np
import onnx
import torch
from numpy.typing import NDArray

from texgen.errors import TexgenError
from texgen.image.arrays import Image, depth_of, white
from texgen.models.session import open_session
from texgen.textures.description import Description
from texgen.textures.exemplar import Exemplar
from texgen.textures.quilting import CHUNK_CELLS, map_layouts, stage_inputs
from texgen.textures.tiling import tile_inputs

from . import detail
from .graph import Signature, Value, arange, build, concat, constant, describe, op

INPUTS: Signature = {"seed": (np.int64, []), **detail.TILE_INPUTS}
NETWORK_CHUNK = 512  # pixels: more wastes less at a chunk's rim, and takes more memory
TOLERANCE = 1e-3  # of white: a quarter of an 8-bit step
AGREEMENT = 0.99  # of the pixels that the detail stage chose
CHECKED_CELLS = [(4, 6), (8, 4)]


class TextureNetwork(torch.nn.Module):
    """What export needs of a generator: forward(rows, columns, cells, cycles, seed).

    rows (b, n) and columns (b, m) are runs of cells, `halo` of them spare at each end, on a torus
    of `cells` (2,). cycles (2, 2) is how often each wave goes into that torus. seed is (b,).
    The result is (b, c, stride * (n - 2 halo), stride * (m - 2 halo)), with white at 1.
    """

    stride: int
    halo: int

    @abstractmethod
    def graph(self, rows: Value, columns: Value, cells: Value, cycles: Value, seed: Value) -> Value:
        """The same as graph nodes, for one image: rows, columns and seed have no batch axis."""

    @torch.no_grad()
    def whole(self, cells: tuple[int, int], cycles: NDArray[np.float32], seed: int) -> Image:
        """(h, w, c): all of a torus."""
        runs = [torch.arange(-self.halo, n + self.halo)[None] for n in cells]
        values = [*runs, torch.tensor(cells), torch.tensor(cycles), torch.tensor([seed])]
        image = self(*(value.to(next(self.parameters()).device) for value in values))
        return np.asarray(image[0].permute(1, 2, 0).cpu().numpy())


def export_sgan(
    network: TextureNetwork,
    exemplar: Exemplar,
    with_detail: bool,
    trained_on: list[str],
    credit: str,
    training: dict[str, Any],
) -> bytes:
    """The model file. It holds the photo if `with_detail`. `network`: on the CPU, in eval mode."""
    description = Description(
        kind="sgan",
        inputs=list(INPUTS),
        maps=map_layouts(exemplar),
        stride=1 if with_detail else network.stride,
        halo=2 * exemplar.cell if with_detail else network.halo * network.stride,
        chunk=CHUNK_CELLS * exemplar.cell if with_detail else NETWORK_CHUNK,
        waves=exemplar.waves.tolist(),
        holds_photo=with_detail,
        trained_on=trained_on,
        credit=credit,
        training=training,
    )
    alone = _network_graph(network, exemplar)
    _check_network(alone.SerializeToString(), network, exemplar)
    if not with_detail:
        return describe(alone, description)
    model = describe(_detail_graph(network, exemplar), description)
    _check_detail(model, network, exemplar)
    return model


def _painter(network: TextureNetwork, waves: Value, seed: Value) -> detail.Layout:
    def paint(lattice: detail.Lattice, first: Value, count: Value) -> Value:
        halo = network.halo
        rows, columns = (arange(count.take(a) + 2 * halo) + (first.take(a) - halo) for a in (0, 1))
        return network.graph(rows, columns, lattice.cells, lattice.cycles(waves), seed)

    return paint


def _network_graph(network: TextureNetwork, exemplar: Exemplar) -> onnx.ModelProto:
    def body(
        seed: Value, size: Value, window: Value, channels: Value, known_plan: Value
    ) -> list[Value]:
        corner, stride = window.cut(0, 2) % size, network.stride
        start = corner % stride
        stop = start + window.cut(2, 4)
        paint = _painter(network, constant(exemplar.waves), seed)
        lattice = detail.Lattice(size, size // stride)
        image = paint(lattice, corner // stride, (stop + stride - 1) // stride)
        image = op("Slice", image.take(0).take(channels), start, stop, [1, 2])
        return [image.transpose(1, 2, 0), known_plan]

    return build(body, INPUTS, detail.TILE_OUTPUTS)


def _detail_graph(network: TextureNetwork, exemplar: Exemplar) -> onnx.ModelProto:
    def body(seed: Value, **tile: Value) -> list[Value]:
        photo = constant(exemplar.pixels.transpose(2, 0, 1))
        for axis in (1, 2) if exemplar.rim else ():
            ends = photo.cut(-exemplar.rim, None, axis), photo.cut(0, exemplar.rim, axis)
            photo = concat([ends[0], photo, ends[1]], axis)
        facts = white(depth_of(exemplar.pixels)), exemplar.cell, exemplar.waves, exemplar.guide()
        source = detail.Source(photo, *map(constant, facts))
        return detail.detail(source, _painter(network, source.waves, seed), **tile)

    return build(body, INPUTS, detail.TILE_OUTPUTS)


def whole_cycles(waves: NDArray[np.float32], shape: tuple[int, int]) -> NDArray[np.float32]:
    """What the graph makes of (2, 2) waves on a tile of (h, w): see `Lattice.cycles`."""
    cycles = waves * np.array(shape, np.float32)
    return np.asarray((cycles / np.abs(cycles).max(1, keepdims=True).clip(1e-6, 1)).round())


def _check_network(graph: bytes, network: TextureNetwork, exemplar: Exemplar) -> None:
    session = open_session(graph, "the exported network", "cpu")
    for seed, (rows, columns) in enumerate(CHECKED_CELLS):
        shape = rows * network.stride, columns * network.stride
        expected = network.whole((rows, columns), whole_cycles(exemplar.waves, shape), seed)
        tile = tile_inputs(shape, (0, 0, *shape), range(expected.shape[2]))
        found = session.run(seed=np.array(seed), **tile)[0]
        error = np.abs(found - expected).max() / max(1, np.abs(expected).max())
        if not error <= TOLERANCE:
            raise TexgenError(f"export refused: the graph differs from the network by {error:.2g}")


def _check_detail(graph: bytes, network: TextureNetwork, exemplar: Exemplar) -> None:
    """The whole model must choose what the stage alone chooses when torch draws its layout."""
    model = open_session(graph, "the exported model", "cpu")
    stage = open_session(detail.weightless().SerializeToString(), "the detail stage", "cpu")
    source = stage_inputs(exemplar)

    def agrees(cells: tuple[int, int], seed: int) -> bool:
        shape = cells[0] * exemplar.cell, cells[1] * exemplar.cell
        tile = tile_inputs(shape, (0, 0, *shape), range(exemplar.pixels.shape[2]))
        layout = network.whole(cells, whole_cycles(exemplar.waves, shape), seed).transpose(2, 0, 1)
        expected = stage.run(layout=layout, **source, **tile)[0]
        found = model.run(seed=np.array(seed), **tile)[0]
        # Judged by the pixels, since windows of a flat photo are all the same choice.
        return bool((np.abs(found - expected) <= TOLERANCE).mean() >= AGREEMENT)

    # One near-tie broken the other way sways all later choices; a real fault spoils every seed.
    if not all(any(agrees(cells, seed) for seed in range(4)) for cells in CHECKED_CELLS):
        raise TexgenError("export refused: the graph chooses other windows than the network does")
