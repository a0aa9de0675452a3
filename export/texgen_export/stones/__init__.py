"""Synthesis by whole stones inside an ONNX graph.

`layouts` puts cells on a torus, `relaxation` closes them, `matching` gives each a real stone, and
`render` warps that stone into it. A model file holds these in one graph with its photo. For a
photo with no model, each step is also a graph of its own, which takes the photo as an input.
"""

import numpy as np
import onnx

from texgen.textures.stones.cells import COLUMNS, PLAN_COLUMNS

from ..graph import Signature, Value, build
from . import layouts
from .cells import Cells
from .matching import Stones, distortions
from .planning import plan_tile, vary_plan
from .render import Photo, render

_SIZE: Signature = {"size": (np.float32, [2])}
_SEED: Signature = {"seed": (np.int64, [])}
_CELLS: Signature = {"cells": (np.float32, ["cells", COLUMNS])}
_PLAN: Signature = {"plan": (np.float32, ["planned", PLAN_COLUMNS])}
_STONES: Signature = {
    "stones": (np.float32, ["stones", COLUMNS]),
    "poses": (np.float32, ["poses", 2, 2]),
    "colours": (np.float32, ["stones", 3]),
    "landmarks": (np.float32, ["stones"]),
    "costs": (np.float32, ["stones"]),
}


def stones_of(stones: Value, **rest: Value) -> Stones:
    return Stones(Cells.of(stones), **rest)


def standalone_graphs() -> dict[str, onnx.ModelProto]:
    """The graphs that `texgen.textures.stones.laying` runs, by name."""

    def courses(**inputs: Value) -> list[Value]:
        return [layouts.courses(**inputs).table()]

    def lattice(motif: Value, **inputs: Value) -> list[Value]:
        return [layouts.lattice(motif=Cells.of(motif), **inputs).table()]

    def watershed(**inputs: Value) -> list[Value]:
        return [layouts.watershed(**inputs).table()]

    def plan(
        cells: Value,
        size: Value,
        seed: Value,
        steps: Value,
        follow: Value,
        areas: Value,
        kept: Value,
        own: Value,
        **stones: Value,
    ) -> list[Value]:
        given = stones_of(**stones)
        counts = [steps.take(stage) for stage in range(3)]
        plan = plan_tile(given, Cells.of(cells), size, seed, counts, follow, areas, kept, own)
        return [plan.table(), distortions(plan.cells, given.posed(plan.picks))]

    def vary(plan: Value, size: Value, seed: Value, **stones: Value) -> list[Value]:
        return [vary_plan(stones_of(**stones), plan, size, seed)]

    def draw(
        plan: Value, size: Value, window: Value, channels: Value, **rest: Value
    ) -> list[Value]:
        stones = stones_of(**{name: rest.pop(name) for name in _STONES})
        return list(render(Photo(**rest, is_embedded=False), stones, plan, size, window, channels))

    bond: Signature = {
        "heights": (np.float32, ["courses"]),
        "lengths": (np.float32, ["courses", "cycle"]),
        "stagger": (np.float32, []),
        "axis": (np.int64, []),
    }
    motif: Signature = {"basis": (np.float32, [2, 2]), "motif": (np.float32, ["motif", COLUMNS])}
    field: Signature = {
        "field": (np.float32, ["rows", "columns"]),
        "areas": (np.float32, ["quantiles"]),
    }
    closing: Signature = {
        "steps": (np.int64, [3]),
        "areas": (np.float32, ["quantiles"]),
        "follow": (np.float32, []),
        "kept": (np.float32, ["rows", "columns"]),
        "own": (np.int64, ["cells"]),
    }
    planned: Signature = {**_PLAN, "distortions": (np.float32, ["planned"])}
    drawing: Signature = {
        "window": (np.int64, [4]),
        "channels": (np.int64, ["channels"]),
        "pixels": (np.float32, ["photo_channels", "photo_height", "photo_width"]),
        "white": (np.float32, []),
        "normal_channel": (np.int64, []),
        "joint_width": (np.float32, []),
        "joint_shifts": (np.float32, ["stones", "photo_channels"]),
    }
    drawn: Signature = {
        "drawn": (np.float32, ["height", "width", "channels"]),
        "distance": (np.float32, ["height", "width"]),
    }
    return {
        "courses": build(courses, {**_SIZE, **_SEED, **bond}, _CELLS),
        "lattice": build(lattice, {**_SIZE, **_SEED, **motif}, _CELLS),
        "watershed": build(watershed, {**_SIZE, **field}, _CELLS),
        "plan": build(plan, {**_CELLS, **_SIZE, **_SEED, **closing, **_STONES}, planned),
        "vary": build(vary, {**_PLAN, **_SIZE, **_SEED, **_STONES}, {"varied": _PLAN["plan"]}),
        "draw": build(draw, {**_PLAN, **_SIZE, **drawing, **_STONES}, drawn),
    }
