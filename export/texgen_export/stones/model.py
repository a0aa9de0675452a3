"""A paving and its generator as one graph, which draws the finished tile from a seed."""

from collections.abc import Callable

from texgen.image.arrays import depth_of, white
from texgen.textures.stones.bond import Courses, Irregular, Repeat
from texgen.textures.stones.cells import PLAN_COLUMNS
from texgen.textures.stones.laying import closing_inputs, joint_inputs, stone_inputs
from texgen.textures.stones.paving import Paving

from ..graph import Value, branch, concat, constant, op, vector
from ..quilting.filters import flat_index
from . import layouts, stones_of
from .cells import Cells
from .planning import plan_tile, vary_plan
from .render import Photo, render

PLAN_UNIT = 2.0**16  # the `plan` output is in fixed point, since all tile graphs give integers


def lay_stones(
    paving: Paving,
    field: Callable[[], Value],
    seed: Value,
    size: Value,
    window: Value,
    channels: Value,
    known_plan: Value,
) -> list[Value]:
    """TILE_OUTPUTS. A plan starts with its seed, and is varied when it comes with another.

    field: draws (3, h, w) over the torus, the distance to a joint if the bond is irregular, and
    otherwise the colours of the stones.
    """
    stones = stones_of(**{name: constant(table) for name, table in stone_inputs(paving).items()})
    sides, bond = size.to_float().abs(), paving.bond

    def planned() -> Value:
        image, colours = field(), None
        measures = {name: constant(value) for name, value in vars(bond).items()}
        if isinstance(bond, Irregular):
            cells = layouts.watershed(sides, image.mean(0), **measures)
        else:

            def colours(points: Value) -> Value:
                at = op("Floor", points / sides * image.shape(1).to_float()).to_int()
                return image.reshape(3, -1).transpose(1, 0).take(flat_index(at, image.shape(1)))

            if isinstance(bond, Courses):
                cells = layouts.courses(sides, seed, **measures)
            else:
                assert isinstance(bond, Repeat)
                cells = layouts.lattice(sides, seed, measures["basis"], Cells.of(measures["motif"]))
        closing = closing_inputs(bond)
        steps = closing.pop("steps").tolist()  # as numbers, so that a loop of none is left out
        fixed = {name: constant(value) for name, value in closing.items()}
        plan = plan_tile(stones, cells, sides, seed, steps, **fixed, colours=colours)
        return packed(plan.table())

    def known() -> Value:
        return branch(
            op("Equal", known_plan.take(0), seed),
            lambda: known_plan,
            lambda: packed(vary_plan(stones, unpacked(known_plan), sides, seed)),
        )

    def packed(table: Value) -> Value:
        return concat([vector(seed), (table * PLAN_UNIT).round_to_int().reshape(-1)], 0)

    plan = branch(op("Equal", op("Size", known_plan), 0), planned, known)
    pixels, level = constant(paving.pixels.transpose(2, 0, 1)), white(depth_of(paving.pixels))
    joints = {name: constant(value) for name, value in joint_inputs(paving).items()}
    photo = Photo(pixels, constant(float(level)), **joints, is_embedded=True)
    return [render(photo, stones, unpacked(plan), sides, window, channels)[0], plan]


def unpacked(plan: Value) -> Value:
    return plan.slice(1, None).reshape(-1, PLAN_COLUMNS).to_float() / PLAN_UNIT
