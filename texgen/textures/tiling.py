"""Draw a seamless tile of any size from a texture model, a chunk at a time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise, product
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import limits
from ..errors import TexgenError, UsageError
from ..image.arrays import DEPTHS, Pixels, Shape, to_depth
from ..image.resampling import resize, wrapping
from ..models.model import Model
from ..progress import SILENT, Progress
from ..seeds import check_seed
from .description import Description, MapLayout
from .material import Material

Wrap = Literal["xy", "x", "y"]
Size = int | tuple[int, int] | Literal["native"] | None

SMALLEST_SIDE = 32  # drawn; a smaller tile is shrunk from it
MOST_STRETCH = 0.08  # by which a tile is resampled so that whole courses fit
MISFIT_COST = 3.0  # courses that do not fit step at the joins: this many times worse than stretch
RESAMPLING_COST = 0.012  # stretch that is thought as bad as the softening of resampling at all
MOST_MISFIT = 0.01  # that the joins hide; past it, the tile is cropped from a wider one
LONGEST_WAVE = 2048  # pixels by which a torus may grow so that its pattern fits
FREE_MARGIN = 256  # pixels at least that are drawn beyond a crop


class Grid(NamedTuple):
    """What a drawn size must suit, as in a model's `Description`."""

    stride: int
    halo: int
    waves: ArrayLike


class _Span(NamedTuple):
    """One axis: the torus to draw on, how much of it to draw, and the side to close that to."""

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
) -> Material:
    """`size` is a side, or (width, height). `chunk` bounds memory, and changes no pixel."""
    width, height = (size, size) if isinstance(size, int) else size
    check_request(width, height, seed)
    if wrap not in ("xy", "x", "y"):
        raise UsageError(f"wrap must be xy, x or y, not {wrap!r}")
    held = {layout.name: layout for layout in model.described(Description).maps}
    if missing := [name for name in maps if name not in held]:
        raise TexgenError(f"{model.session.name}: no {missing[0]} map; it has {', '.join(held)}")
    about = model.described(Description)

    def drawn(torus: Shape, shown: Shape, names: Sequence[str]) -> dict[str, Pixels]:
        run = partial(model.session.run, seed=np.array(seed, np.int64))
        return draw(run, torus, shown, [held[n] for n in names], chunk or about.chunk, progress)

    grid = Grid(about.stride, about.halo, about.waves)
    return fitted(drawn, grid, (height, width), wrap, maps)


@dataclass(frozen=True)
class ModelTiler:
    """`generate_tile` with all but the seed given."""

    model: Model
    size: int | tuple[int, int]
    wrap: Wrap
    maps: Sequence[str]
    progress: Progress = SILENT

    @property
    def device(self) -> str:
        return self.model.session.device

    def tile(self, seed: int) -> Material:
        return generate_tile(self.model, self.size, seed, self.wrap, self.maps, self.progress)

    def other(self, first: Material, seed: int, number: int) -> Material:
        return self.tile(int(np.random.default_rng([seed, number]).integers(limits.SEED)))


def fitted(
    drawn: Callable[[Shape, Shape, Sequence[str]], dict[str, Pixels]],
    grid: Grid,
    shape: Shape,
    wrap: str,
    names: Sequence[str],
) -> Material:
    """A tile of any `shape` whose pattern is whole, from what can draw part of any torus."""
    spans = [_span(grid, axis, shape[axis], wrapping(wrap)[axis]) for axis in (0, 1)]
    down, across = spans
    # Colour guides a join, whichever maps are asked for, so that separate calls line up.
    guide = ["color"] * any(span.closed_at for span in spans)
    needed = list(dict.fromkeys([*guide, *names]))
    maps = drawn((down.torus, across.torus), (down.shown, across.shown), needed)
    for axis, span in enumerate(spans):
        if span.closed_at:
            from .cropping import close_near

            other = spans[1 - axis]
            wraps = other.shown == other.torus or bool(axis and other.closed_at)
            maps = close_near(Material(maps), axis, span.closed_at, MOST_STRETCH, wraps).maps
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
    """What every tile graph takes: see docs/model-format.md."""
    values = {"size": size, "window": window, "channels": channels, "known_plan": known_plan}
    return {name: np.array(value, np.int64) for name, value in values.items()}


def draw(
    run: Callable[..., list[NDArray[Any]]],
    torus: Shape,
    shown: Shape,
    layouts: Sequence[MapLayout],
    chunk: int,
    progress: Progress = SILENT,
) -> dict[str, Pixels]:
    """The top left `shown` (h, w) of a `torus`, from a graph with the tile inputs."""
    maps = {m.name: np.empty((*shown, len(m.channels)), DEPTHS[m.depth]) for m in layouts}
    channels = [c for layout in layouts for c in layout.channels]
    edges = [np.linspace(0, side, -(-side // chunk) + 1).astype(int) for side in shown]
    chunks = list(product(*map(pairwise, edges)))
    plan = np.zeros(0, np.int64)
    for done, ((top, bottom), (left, right)) in enumerate(chunks):
        progress.advance("Drawing", done / len(chunks))
        window = top, left, bottom - top, right - left
        pixels, plan = run(**tile_inputs(torus, window, channels, plan))
        first = 0
        for layout in layouts:
            own = pixels[..., first : first + len(layout.channels)]
            maps[layout.name][top:bottom, left:right] = to_depth(own, layout.depth)
            first += len(layout.channels)
    progress.advance("Drawing", 1.0)
    return maps


def fitting_side(side: int, stride: int, waves: ArrayLike, axis: int) -> int:
    """The side near `side` to draw at: a multiple of `stride` that holds whole courses."""
    nearest = max(round(side / stride), -(-SMALLEST_SIDE // stride))
    reach = int(side * MOST_STRETCH / stride)
    options = np.arange(nearest - reach, nearest + reach + 1) * stride
    costs = (options / side - 1) ** 2 + (options != side) * RESAMPLING_COST**2
    return int(options[np.argmin(costs + (MISFIT_COST * _misfit(options, waves, axis)) ** 2)])


def roomy_side(least: int, most: int, stride: int, waves: ArrayLike, axis: int) -> int:
    """The side in that range that holds whole courses best; of equals, the smallest."""
    options = np.arange(-(-least // stride), most // stride + 1) * stride
    return int(options[np.argmin(options * 1e-6 + _misfit(options, waves, axis))])


def _span(grid: Grid, axis: int, side: int, wraps: bool) -> _Span:
    stride, halo, waves = grid
    if wraps:
        # On a torus far smaller than its halo, the search would grow finer than the photo.
        side = max(side, halo // 4, SMALLEST_SIDE)
        fitting = fitting_side(side, stride, waves, axis)
        if _misfit(np.array([fitting]), waves, axis)[0] <= max(MOST_MISFIT, stride / side / 2):
            return _Span(fitting, fitting)
    # The surplus is dropped, so the pattern can fit without any stretch. All of the torus is
    # planned, which takes long where its windows are small, so then it gets less.
    margin, longest = (
        min(FREE_MARGIN, 4 * max(halo, stride)),
        min(LONGEST_WAVE, 16 * max(halo, stride)),
    )
    torus = roomy_side(side + margin, side + margin + longest, stride, waves, axis)
    return _Span(torus, min(torus, side + 4 * FREE_MARGIN), side) if wraps else _Span(torus, side)


def _misfit(sides: NDArray[np.int64], waves: ArrayLike, axis: int) -> NDArray[np.float64]:
    """The share by which the pattern must be strained to fit each side."""
    present = np.asarray(waves)[np.any(waves, axis=1)]
    cycles = sides[:, None] * present[:, axis]
    strain = (cycles - cycles.round()) / sides[:, None] / np.linalg.norm(present, axis=1)
    return np.asarray(np.linalg.norm(strain, axis=1))
