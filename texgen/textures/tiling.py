"""Render a seamless tile of any size from a texture model, a chunk at a time.

A graph renders any window of a torus. The torus is sized to hold whole lattice periods and then
resized; where that would stretch too much, the tile is cropped from a larger one and joined.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise, product
from typing import Any, Literal, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import limits
from ..errors import Option, TexgenError, UsageError
from ..image.arrays import DEPTHS, Pixels, Shape, to_depth
from ..image.normals import surface_normals
from ..image.resampling import resize, wrapping
from ..models.model import Model
from ..models.session import Session
from ..progress import SILENT, Progress
from ..seeds import check_seed
from ..threads import in_threads
from .alpha import without_haze
from .description import Description, MapLayout
from .material import Material, resize_material
from .material import Wrap as Wrap
from .real_size import model_texel

Size = int | tuple[int, int] | Literal["native"] | None

MIN_SIDE = 32  # rendered; a smaller tile is shrunk from it
MAX_STRETCH = 0.08  # by which a tile is resampled so that whole courses fit
STRAIN_WEIGHT = 3.0  # strain shows as steps at patch seams: this much worse than stretch
RESAMPLING_COST = 0.012  # the blur of resampling at all, as an equivalent stretch
MAX_STRAIN = 0.01  # that patch seams hide; beyond it, the tile is cropped from a wider one
MAX_TORUS_GROWTH = 2048  # pixels by which a torus may grow so that its pattern fits
CROP_MARGIN = 256  # pixels rendered beyond a crop: more gives a better seam, and is slower
PARALLEL_CHUNKS = 4  # at most: each takes about 100 MB

_last_plans = WeakKeyDictionary[Session, tuple[tuple[int, Shape], NDArray[np.int64]]]()


class SizeConstraints(NamedTuple):
    """What the size of a torus must suit. The fields are as in `Description`."""

    stride: int
    halo: int
    waves: ArrayLike


class _AxisPlan(NamedTuple):
    """One axis: the torus's side, how much of it to render, and any side to crop and join at."""

    torus: int
    shown: int
    closed_at: int | None = None


def generate_tile(
    model: Model,
    size: int | tuple[int, int] = 1024,
    seed: int = 0,
    wrap: Wrap = "xy",
    maps: Sequence[str] = ("color",),
    progress: Progress = SILENT,
    chunk: int | None = None,
    variant_of: int | None = None,
    zoom: float = 1.0,
) -> Material:
    """`size` is a side, or (width, height). `chunk` bounds memory, and changes no pixel.

    variant_of: the seed of a tile whose joints and border a model that lays stones is to keep.
    zoom: the model's pixels in one of the tile's.
    """
    width, height = (size, size) if isinstance(size, int) else size
    check_request(width, height, seed)
    if wrap not in ("xy", "x", "y"):
        raise UsageError(Option("wrap"), f" must be xy, x or y, not {wrap!r}")
    description = model.described(Description)
    layouts = {layout.name: layout for layout in description.maps}
    if "normal" in maps and "normal" not in layouts and description.depth_metres:
        held = [*dict.fromkeys("height" if name == "normal" else name for name in maps)]
        tile = generate_tile(model, size, seed, wrap, held, progress, chunk, variant_of, zoom)
        normal = surface_normals(tile.maps["height"], (tile.depth or 0) * width, wrap)
        return replace(tile, maps={name: tile.maps.get(name, normal) for name in maps})
    if missing := [name for name in maps if name not in layouts]:
        raise TexgenError(f"{model.session.name}: no {missing[0]} map; it has {', '.join(layouts)}")

    def render(torus: Shape, shown: Shape, names: Sequence[str]) -> dict[str, Pixels]:
        run = partial(model.session.run, seed=np.array(seed, np.int64))
        wanted = [layouts[name] for name in names]
        plan = np.zeros(0, np.int64)
        if description.least_tile:
            first = seed if variant_of is None else variant_of
            plan = _stone_plan(model.session, first, torus)
        return render_chunks(run, torus, shown, wanted, chunk or description.chunk, progress, plan)

    drawn = max(1, round(height * zoom)), max(1, round(width * zoom))
    if description.least_tile:
        drawn = _stone_torus(drawn, description.least_tile)
        tile = resize_material(Material(render(drawn, drawn, maps)), (height, width), True)
    else:
        constraints = SizeConstraints(description.stride, description.halo, description.waves)
        tile = render_fitted(render, constraints, drawn, wrap, maps)
        tile = resize_material(tile, (height, width), wrap)
    span = width * zoom if abs(drawn[1] - width * zoom) <= 0.5 else drawn[1]
    if not description.least_tile and wrapping(wrap)[1]:
        span = max(span, _least_side(description.halo))
    texel = model_texel(description)
    metres = span * texel.metres
    depth = description.depth_metres if "height" in maps else None
    return replace(tile, depth=depth and depth / metres).at_width(metres, bool(texel.guess))


@dataclass(frozen=True)
class ModelTiler:
    """`generate_tile` with all but the seed given."""

    model: Model
    size: int | tuple[int, int]
    wrap: Wrap
    maps: Sequence[str]
    progress: Progress = SILENT
    zoom: float = 1.0

    @property
    def device(self) -> str:
        return self.model.session.device

    def tile(self, seed: int) -> Material:
        settings = self.wrap, self.maps, self.progress
        return generate_tile(self.model, self.size, seed, *settings, zoom=self.zoom)

    def other(self, first: Material, seed: int, number: int) -> Material:
        """To make a variant from: an independent tile, or the same joints with other stones."""
        own = int(np.random.default_rng([seed, number]).integers(limits.SEED))
        settings = self.wrap, self.maps, self.progress
        tile = generate_tile(self.model, self.size, own, *settings, variant_of=seed, zoom=self.zoom)
        # Where every stone reaches the border, none has changed.
        is_same = all(
            np.array_equal(pixels, first.maps[name]) for name, pixels in tile.maps.items()
        )
        return self.tile(own) if is_same else tile


def _stone_plan(session: Session, seed: int, torus: Shape) -> NDArray[np.int64]:
    """A model's last one is kept, since each variant starts from it."""
    made_for, plan = _last_plans.get(session, (None, None))
    if plan is None or made_for != (seed, torus):
        inputs = tile_inputs(torus, (0, 0, 1, 1), [0])
        plan = session.run(seed=np.array(seed, np.int64), **inputs)[1]
        _last_plans[session] = (seed, torus), plan
    return plan


def _stone_torus(shape: Shape, least: list[int]) -> Shape:
    """`shape`, enlarged if need be until it is two stones tall and wide, which is `least`."""
    zoom = max(1.0, *np.divide(least, shape))
    height, width = (round(side * zoom) for side in shape)
    if 4 * height * width / (least[0] * least[1]) > limits.STONES:
        raise TexgenError(
            f"{shape[1]}x{shape[0]} would take more than {limits.STONES:,} of this model's stones; "
            "choose a smaller or squarer ",
            Option("size"),
        )
    return height, width


def render_fitted(
    render: Callable[[Shape, Shape, Sequence[str]], dict[str, Pixels]],
    constraints: SizeConstraints,
    shape: Shape,
    wrap: str,
    names: Sequence[str],
) -> Material:
    """A tile of any `shape` with an unbroken pattern, from `render(torus, shown, names)`."""
    plans = [_plan_axis(constraints, axis, shape[axis], wrapping(wrap)[axis]) for axis in (0, 1)]
    down, across = plans
    # Colour guides the cut even if it is not asked for, so that separate calls line up.
    guide = ["color"] if down.closed_at or across.closed_at else []
    needed = list(dict.fromkeys([*guide, *names]))
    maps = render((down.torus, across.torus), (down.shown, across.shown), needed)
    if "opacity" in maps:
        maps["opacity"] = without_haze(maps["opacity"])
    for axis, axis_plan in enumerate(plans):
        if axis_plan.closed_at:
            from .cropping import close_near

            other = plans[1 - axis]
            wraps = other.shown == other.torus or bool(axis and other.closed_at)
            maps = close_near(Material(maps), axis, axis_plan.closed_at, MAX_STRETCH, wraps).maps
    return Material({name: resize(maps.pop(name), shape, wrap) for name in names})


def check_request(width: int, height: int, seed: int | None) -> None:
    if min(width, height) < 1:
        raise UsageError(f"a tile cannot be {width}x{height} pixels")
    if max(width, height) > limits.TILE_SIDE:
        raise TexgenError(f"{width}x{height} is too large; the limit is {limits.TILE_SIDE} a side")
    check_seed(seed)


def tile_inputs(
    size: ArrayLike, window: ArrayLike, channels: ArrayLike, known_plan: ArrayLike = ()
) -> dict[str, NDArray[np.int64]]:
    """The inputs that every tile graph takes. See docs/model-format.md."""
    values = {"size": size, "window": window, "channels": channels, "known_plan": known_plan}
    return {name: np.array(value, np.int64) for name, value in values.items()}


def render_chunks(
    run: Callable[..., list[NDArray[Any]]],
    torus: Shape,
    shown: Shape,
    layouts: Sequence[MapLayout],
    chunk: int,
    progress: Progress = SILENT,
    plan: ArrayLike = (),
) -> dict[str, Pixels]:
    """Render the top left `shown` (h, w) of a `torus`, from a graph that takes `tile_inputs`."""
    maps = {m.name: np.empty((*shown, len(m.channels)), DEPTHS[m.depth]) for m in layouts}
    channels = [c for layout in layouts for c in layout.channels]
    edges = [np.linspace(0, side, -(-side // chunk) + 1).astype(int) for side in shown]
    chunks = list(product(*map(pairwise, edges)))
    progress.advance("Drawing", 0.0)
    if len(chunks) > 1:  # planned once, so that they can be drawn side by side
        plan = run(**tile_inputs(torus, (0, 0, 1, 1), channels, plan))[1]

    def draw(corners: tuple[tuple[int, int], ...]) -> None:
        (top, bottom), (left, right) = corners
        window = top, left, bottom - top, right - left
        pixels, first = run(**tile_inputs(torus, window, channels, plan))[0], 0
        stored = {depth: to_depth(pixels, depth) for depth in {m.depth for m in layouts}}
        for layout in layouts:
            own = stored[layout.depth][..., first : first + len(layout.channels)]
            maps[layout.name][top:bottom, left:right] = own
            first += len(layout.channels)

    for done, _ in enumerate(in_threads(draw, chunks, PARALLEL_CHUNKS), 1):
        progress.advance("Drawing", done / len(chunks))
    return maps


def fitting_side(side: int, stride: int, waves: ArrayLike, axis: int) -> int:
    """The multiple of `stride` near `side` that best trades stretch against lattice strain."""
    nearest = max(round(side / stride), -(-MIN_SIDE // stride))
    reach = int(side * MAX_STRETCH / stride)
    options = np.arange(nearest - reach, nearest + reach + 1) * stride
    costs = (options / side - 1) ** 2 + (options != side) * RESAMPLING_COST**2
    costs += (STRAIN_WEIGHT * _lattice_strain(options, waves, axis)) ** 2
    return int(options[np.argmin(costs)])


def roomy_side(least: int, most: int, stride: int, waves: ArrayLike, axis: int) -> int:
    """The multiple of `stride` in that range with the least lattice strain, preferring small."""
    options = np.arange(-(-least // stride), most // stride + 1) * stride
    return int(options[np.argmin(options * 1e-6 + _lattice_strain(options, waves, axis))])


def _least_side(halo: int) -> int:
    """On a torus far smaller than its halo, the search would grow finer than the photo."""
    return max(halo // 4, MIN_SIDE)


def _plan_axis(constraints: SizeConstraints, axis: int, side: int, wraps: bool) -> _AxisPlan:
    stride, halo, waves = constraints
    if wraps:
        side = max(side, _least_side(halo))
        fitting = fitting_side(side, stride, waves, axis)
        if _lattice_strain(np.array([fitting]), waves, axis)[0] <= max(
            MAX_STRAIN, stride / side / 2
        ):
            return _AxisPlan(fitting, fitting)
    # The surplus is cropped, so the pattern fits without stretch. Patches are searched for the
    # whole torus, which is slow when they are small, so the surplus scales with the halo.
    margin = min(CROP_MARGIN, 4 * max(halo, stride))
    longest = min(MAX_TORUS_GROWTH, 16 * max(halo, stride))
    torus = roomy_side(side + margin, side + margin + longest, stride, waves, axis)
    if wraps:
        return _AxisPlan(torus, min(torus, side + 4 * CROP_MARGIN), side)
    return _AxisPlan(torus, side)


def _lattice_strain(sides: NDArray[np.int64], waves: ArrayLike, axis: int) -> NDArray[np.float64]:
    """The relative change of frequency needed to fit whole periods into each side."""
    present = np.asarray(waves)[np.any(waves, axis=1)]
    cycles = sides[:, None] * present[:, axis]
    strain = (cycles - cycles.round()) / sides[:, None] / np.linalg.norm(present, axis=1)
    return np.asarray(np.linalg.norm(strain, axis=1))
