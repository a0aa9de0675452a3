"""Lay a paving's stones with no model, by the weightless graphs of `texgen_export.stones`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from ... import limits
from ...image.arrays import Floats, Image, Pixels, Plane, Shape, depth_of, to_depth, to_float
from ...image.resampling import in_bands
from ...models.bundled import STONE_GRAPHS
from ...models.session import Session, open_session
from ...progress import SILENT, Progress
from ..material import Material
from ..quilting import map_layouts
from ..tiling import render_chunks
from .atlas import with_only_picks
from .bond import Bond, Courses, Irregular
from .cells import CENTRE, FAR, Table, reaches_of
from .cropping import Crop
from .paving import Paving, first_channel

CHUNK = 512  # pixels a side that are drawn at once: more overflows the cache, and is slower
NO_NORMALS = -2  # as `normal_channel`
AREA_STEPS = 3  # of matching irregular cells' areas to the photo's
STRAIGHTENING_STEPS = 4  # for irregular stones: each halves the bend in a joint
MENDING_STEPS = 7  # of fitting frames in a crop, whose gaps can be half a stone wide
USED_COST = 0.02  # of a stone that a crop shows already

Arrays = dict[str, NDArray[Any]]


@cache
def _graph(name: str, device: str) -> Session:
    graph = (STONE_GRAPHS / f"{name}.onnx").read_bytes()
    return open_session(graph, "stone laying", device, small_ops=True)


def stone_inputs(paving: Paving) -> Arrays:
    """The stones, as inputs of the graphs that choose them."""
    names = "stones", "poses", "colours", "landmarks", "costs"
    return {name: getattr(paving, name) for name in names}


def joint_inputs(paving: Paving) -> Arrays:
    """What drawing needs besides the stones and the pixels."""
    return {
        "normal_channel": np.array(first_channel(paving.depths, "normal") or NO_NORMALS, np.int64),
        "joint_width": np.array(paving.joint_width, np.float32),
        "joint_shifts": paving.joint_shifts,
    }


def closing_inputs(bond: Bond | None, is_crop: bool = False) -> Arrays:
    """Irregular cells keep their straightened shape. Others take their stone's outline."""
    steps, follow, areas = [MENDING_STEPS if is_crop else 0, 0, 0], 1, np.ones(1, np.float32)
    if isinstance(bond, Irregular):
        steps[1:], follow, areas = (
            [STRAIGHTENING_STEPS, 0 if is_crop else AREA_STEPS],
            0,
            bond.areas,
        )
    return {"steps": np.array(steps, np.int64), "follow": np.array(follow, "f"), "areas": areas}


@dataclass(frozen=True)
class Mason:
    """Plans tiles of one paving, and draws them. A plan is a table of cells with their stones."""

    paving: Paving
    device: str = "auto"
    progress: Progress = SILENT

    def plan(self, shape: Shape, random: Generator, field: Callable[[], Image]) -> Table:
        """Of a new layout. `field` draws the distance to a joint, for an irregular bond."""
        bond, seed = self.paving.bond, _seed(random)
        if isinstance(bond, Irregular):
            cells = self._run("watershed", shape, field=field().mean(2), **vars(bond))
        else:
            graph = "courses" if isinstance(bond, Courses) else "lattice"
            cells = self._run(graph, shape, seed=seed, **vars(bond))
        inputs = stone_inputs(self.paving) | closing_inputs(bond)
        inputs |= {"kept": np.full((1, 1), 1e6, np.float32), "own": np.full(len(cells), -1)}
        return self._run("plan", shape, cells=cells, seed=seed, **inputs)

    def plan_crop(self, crop: Crop, random: Generator) -> tuple[Table, Floats]:
        """The same around the part that a crop keeps, and the log distortion of each stone."""
        inputs = stone_inputs(self.paving) | closing_inputs(self.paving.bond, is_crop=True)
        is_shown = np.isin(np.arange(len(self.paving.stones)), [*crop.unmoved, *crop.own])
        inputs["costs"] = self.paving.costs + np.float32(USED_COST) * is_shown
        inputs |= {"cells": crop.cells, "kept": crop.kept, "own": crop.own, "seed": _seed(random)}
        plan, distortions = _graph("plan", "cpu").run(size=np.array(crop.kept.shape, "f"), **inputs)
        return plan, distortions

    def vary(self, plan: Table, shape: Shape, random: Generator) -> Table:
        """The cells away from the tile's border, with other stones."""
        varied = self._run(
            "vary", shape, plan=plan, seed=_seed(random), **stone_inputs(self.paving)
        )
        return np.asarray(varied[(varied != plan).any(1)])

    def draw(self, plan: Table, torus: Shape, shown: Shape | None = None) -> tuple[Material, Plane]:
        """The top left of the torus, and the signed distance to the plan's cells there."""
        paving = with_only_picks(self.paving, plan)
        planes = to_float(np.ascontiguousarray(paving.pixels.transpose(2, 0, 1)))
        inputs = stone_inputs(paving) | joint_inputs(paving)
        inputs |= {"pixels": planes, "white": np.array(1, np.float32), "plan": plan}
        graph, reaches = _graph("draw", self.device), reaches_of(plan)
        distance = np.full(shown or torus, FAR, np.float32)

        def run(
            size: NDArray[Any], known_plan: NDArray[Any], **tile: NDArray[Any]
        ) -> list[NDArray[Any]]:
            corner, sides = np.split(tile["window"], 2)
            offsets = (plan[:, CENTRE] - corner - sides / 2 + size / 2) % size - size / 2
            if not (np.abs(offsets) < sides / 2 + reaches).all(1).any():  # as within a crop
                return [np.zeros((*sides, len(planes)), np.float32), known_plan]
            window = tuple(map(slice, corner, corner + sides))
            pixels, distance[window] = graph.run(size=size.astype(np.float32), **tile, **inputs)
            return [pixels, known_plan]

        layouts = map_layouts(self.paving.pixels, self.paving.depths)
        return Material(
            render_chunks(run, torus, shown or torus, layouts, CHUNK, self.progress)
        ), distance

    @property
    def device_used(self) -> str:
        return _graph("draw", self.device).device

    def _run(self, graph: str, shape: Shape, **inputs: NDArray[Any]) -> Table:
        # Planning is many small steps, which a GPU makes no quicker.
        return _graph(graph, "cpu").run(size=np.array(shape, np.float32), **inputs)[0]


def overlaid(under: Material, over: Material, cover: Plane) -> Material:
    """`over` where the (h, w) `cover` is 1, and exactly `under` where it is 0."""

    def mixed(a: Pixels, b: Pixels) -> Pixels:
        def band(rows: slice) -> Pixels:
            share = cover[rows, :, None]
            return to_depth(
                to_float(a[rows]) * (1 - share) + to_float(b[rows]) * share, depth_of(a)
            )

        return in_bands(a.shape, a.dtype, band)

    return Material({name: mixed(pixels, over.maps[name]) for name, pixels in under.maps.items()})


def _seed(random: Generator) -> NDArray[np.int64]:
    return np.array(random.integers(limits.SEED), np.int64)
