"""A texture generator, alone or with image quilting or stone laying, as one checked model file.

`TextureGenerator` is an interface: the network is in training/texgen_training/sgan/networks.py.
"""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import onnx
import torch
from numpy.typing import NDArray

from texgen.errors import TexgenError
from texgen.image.arrays import Image, depth_of, to_float, white
from texgen.models.session import open_session
from texgen.textures.description import Description, MapLayout
from texgen.textures.exemplar import Exemplar
from texgen.textures.material import Pattern
from texgen.textures.quilting import CHUNK_CELLS, map_layouts, stage_inputs
from texgen.textures.stones import laying
from texgen.textures.stones.cells import PLAN_COLUMNS
from texgen.textures.stones.paving import Paving
from texgen.textures.tiling import tile_inputs

from . import quilting
from .graph import Signature, Value, arange, build, concat, constant, op, scan, serialise, vector
from .stones.model import PLAN_UNIT, lay_stones

INPUTS: Signature = {"seed": (np.int64, []), **quilting.TILE_INPUTS}
GENERATOR_CHUNK = 512  # pixels: more wastes less at a chunk's rim, and takes more memory
TOLERANCE = 1e-3  # of white: a quarter of an 8-bit step
AGREEMENT = 0.99  # of the pixels that quilting chose
BAND_CELLS = 24  # rows of a paving's field that are generated at once: bounds the memory
CHECKED_CELLS = [(4, 6), (8, 4)]


class TextureGenerator(torch.nn.Module):
    """What export needs of a generator: forward(rows, columns, cells, cycles, seed).

    rows (b, n) and columns (b, m) are cell indices, with `halo` more at each end, on a torus
    of `cells` (2,). cycles (2, 2) is the lattice's periods across that torus. seed is (b,).
    The result is (b, c, stride * (n - 2 halo), stride * (m - 2 halo)), with white at 1.
    """

    stride: int
    halo: int

    @abstractmethod
    def to_onnx(
        self, rows: Value, columns: Value, cells: Value, cycles: Value, seed: Value
    ) -> Value:
        """`forward` as ONNX nodes, for one image: rows, columns and seed have no batch axis."""

    @torch.no_grad()
    def generate_torus(
        self, cells: tuple[int, int], cycles: NDArray[np.float32], seed: int
    ) -> Image:
        """(h, w, c): all of a torus."""
        runs = [torch.arange(-self.halo, n + self.halo)[None] for n in cells]
        values = [*runs, torch.tensor(cells), torch.tensor(cycles), torch.tensor([seed])]
        image = self(*(value.to(next(self.parameters()).device) for value in values))
        return np.asarray(image[0].permute(1, 2, 0).cpu().numpy())


@dataclass(frozen=True)
class Provenance:
    """The fields of a `Description` that do not follow from the graph."""

    trained_on: list[str]
    credit: str
    training: dict[str, Any]
    texel_metres: float | None = None
    depth_metres: float | None = None
    pattern: Pattern | None = None

    def describe(self, maps: list[MapLayout], **graph: Any) -> Description:
        if self.depth_metres:  # normals are taken from this height, so its blends are not rounded
            maps = [replace(m, depth=max(m.depth, 16)) if m.name == "height" else m for m in maps]
        return Description(Description.KIND, list(INPUTS), maps=maps, **vars(self), **graph)


def export_sgan(
    generator: TextureGenerator,
    exemplar: Exemplar,
    with_quilting: bool,
    provenance: Provenance,
) -> bytes:
    """The model file, with the photo if `with_quilting`. generator: on the CPU, in eval mode."""
    description = provenance.describe(
        maps=map_layouts(exemplar.pixels, exemplar.depths),
        stride=1 if with_quilting else generator.stride,
        halo=2 * exemplar.cell if with_quilting else generator.halo * generator.stride,
        chunk=CHUNK_CELLS * exemplar.cell if with_quilting else GENERATOR_CHUNK,
        waves=exemplar.waves.tolist(),
        holds_photo=with_quilting,
    )
    alone = _generator_graph(generator, exemplar)
    _check_generator(alone.SerializeToString(), generator, exemplar)
    if not with_quilting:
        return serialise(alone, description)
    model = serialise(_quilting_graph(generator, exemplar), description)
    _check_quilting(model, generator, exemplar)
    return model


def export_paving(
    generator: TextureGenerator,
    field: Exemplar,
    zoom: float,
    paving: Paving,
    provenance: Provenance,
) -> bytes:
    """The model file that lays stones. The generator learned `field`, `zoom` times smaller."""
    description = provenance.describe(
        maps=map_layouts(paving.pixels, paving.depths),
        stride=1,
        halo=0,
        chunk=laying.CHUNK,
        waves=[[0.0, 0.0]] * 2,
        holds_photo=True,
        least_tile=list(paving.least_tile),
    )
    _check_generator(_generator_graph(generator, field).SerializeToString(), generator, field)

    def body(seed: Value, size: Value, **tile: Value) -> list[Value]:
        def drawn() -> Value:
            cells = op("Max", (size.to_float() / (zoom * generator.stride)).round_to_int(), 1)
            layout = _layout_of(generator, constant(field.waves), seed)
            bands = (cells.take(0) + BAND_CELLS - 1) // BAND_CELLS
            tall = (cells.take(0) + bands - 1) // bands

            def band(first: Value) -> list[Value]:
                grid, count = quilting.PatchGrid(size, cells), vector(tall, cells.take(1))
                image = layout(grid, vector(first, 0), count).take(0)
                return [image.reshape(3, -1, cells.take(1) * generator.stride)]

            image = scan(band, [arange(bands) * tall])[0].transpose(1, 0, 2, 3)
            image = image.reshape(3, -1, image.shape(3))
            return op("Slice", image, [0], vector(cells.take(0) * generator.stride), [1])

        return lay_stones(paving, drawn, seed, size, **tile)

    model = serialise(build(body, INPUTS, quilting.TILE_OUTPUTS), description)
    _check_paving(model, paving)
    return model


def _layout_of(generator: TextureGenerator, frequencies: Value, seed: Value) -> quilting.Layout:
    def layout(grid: quilting.PatchGrid, first: Value, count: Value) -> Value:
        halo = generator.halo
        rows, columns = (arange(count.take(a) + 2 * halo) + (first.take(a) - halo) for a in (0, 1))
        return generator.to_onnx(rows, columns, grid.cells, grid.cycles(frequencies), seed)

    return layout


def _generator_graph(generator: TextureGenerator, exemplar: Exemplar) -> onnx.ModelProto:
    def body(
        seed: Value, size: Value, window: Value, channels: Value, known_plan: Value
    ) -> list[Value]:
        corner, stride = window.slice(0, 2) % size, generator.stride
        start = corner % stride
        stop = start + window.slice(2, 4)
        layout = _layout_of(generator, constant(exemplar.waves), seed)
        grid = quilting.PatchGrid(size, size // stride)
        image = layout(grid, corner // stride, (stop + stride - 1) // stride)
        image = op("Slice", image.take(0).take(channels), start, stop, [1, 2])
        return [image.transpose(1, 2, 0), known_plan]

    return build(body, INPUTS, quilting.TILE_OUTPUTS)


def _quilting_graph(generator: TextureGenerator, exemplar: Exemplar) -> onnx.ModelProto:
    def body(seed: Value, **tile: Value) -> list[Value]:
        photo = constant(exemplar.pixels.transpose(2, 0, 1))
        for axis in (1, 2) if exemplar.rim else ():
            ends = photo.slice(-exemplar.rim, None, axis), photo.slice(0, exemplar.rim, axis)
            photo = concat([ends[0], photo, ends[1]], axis)
        facts = white(depth_of(exemplar.pixels)), exemplar.cell, exemplar.waves, exemplar.guide()
        source = quilting.Source(photo, *map(constant, facts))
        layout = _layout_of(generator, source.frequencies, seed)
        return quilting.quilt(source, source.proxy(), layout, **tile)

    return build(body, INPUTS, quilting.TILE_OUTPUTS)


def integer_cycles(frequencies: NDArray[np.float32], shape: tuple[int, int]) -> NDArray[np.float32]:
    """`PatchGrid.cycles` in numpy, for (2, 2) lattice frequencies and a tile of (h, w)."""
    cycles = frequencies * np.array(shape, np.float32)
    return np.asarray((cycles / np.abs(cycles).max(1, keepdims=True).clip(1e-6, 1)).round())


def _check_generator(graph: bytes, generator: TextureGenerator, exemplar: Exemplar) -> None:
    session = open_session(graph, "the exported network", "cpu")
    for seed, (rows, columns) in enumerate(CHECKED_CELLS):
        shape = rows * generator.stride, columns * generator.stride
        expected = generator.generate_torus(
            (rows, columns), integer_cycles(exemplar.waves, shape), seed
        )
        tile = tile_inputs(shape, (0, 0, *shape), range(expected.shape[2]))
        found = session.run(seed=np.array(seed), **tile)[0]
        error = np.abs(found - expected).max() / max(1, np.abs(expected).max())
        if not error <= TOLERANCE:
            raise TexgenError(f"export refused: the graph differs from the network by {error:.2g}")


def _check_quilting(graph: bytes, generator: TextureGenerator, exemplar: Exemplar) -> None:
    """The whole model must choose the patches that quilting alone chooses for torch's layout."""
    model = open_session(graph, "the exported model", "cpu", small_ops=True)
    standalone = open_session(
        quilting.standalone_graph().SerializeToString(), "the quilting graph", "cpu", small_ops=True
    )
    source = stage_inputs(exemplar)

    def agrees(cells: tuple[int, int], seed: int) -> bool:
        shape = cells[0] * exemplar.cell, cells[1] * exemplar.cell
        tile = tile_inputs(shape, (0, 0, *shape), range(exemplar.pixels.shape[2]))
        layout = generator.generate_torus(
            cells, integer_cycles(exemplar.waves, shape), seed
        ).transpose(2, 0, 1)
        expected = standalone.run(layout=layout, **source, **tile)[0]
        found = model.run(seed=np.array(seed), **tile)[0]
        # Judged by the pixels, since patches of a flat photo are all the same choice.
        return bool((np.abs(found - expected) <= TOLERANCE).mean() >= AGREEMENT)

    # One near-tie broken the other way sways all later choices; a real fault spoils every seed.
    if not all(any(agrees(cells, seed) for seed in range(4)) for cells in CHECKED_CELLS):
        raise TexgenError("export refused: the graph chooses other patches than the network does")


def _check_paving(graph: bytes, paving: Paving) -> None:
    """The model must draw its plan as the weightless graph does."""
    shape = paving.least_tile[0] * 3 // 2, paving.least_tile[1] * 3 // 2
    shown = min(shape[0], 256), min(shape[1], 256)
    tile = tile_inputs(shape, (0, 0, *shown), range(paving.pixels.shape[2]))
    model = open_session(graph, "the exported model", "cpu", small_ops=True)
    found, plan = model.run(seed=np.array(0), **tile)
    table = (plan[1:].reshape(-1, PLAN_COLUMNS) / PLAN_UNIT).astype(np.float32)
    maps = laying.Mason(paving, "cpu").draw(table, shape, shown)[0].maps
    expected = np.dstack([to_float(pixels) for pixels in maps.values()])
    if not (np.abs(found.clip(0, 1) - expected.clip(0, 1)) <= 4 * TOLERANCE).mean() >= AGREEMENT:
        raise TexgenError("export refused: the graph draws other stones than it planned")
