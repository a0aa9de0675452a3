"""Choose a window of the photo for every node of the tile.

A window should look like the layout, agree with the four windows beside it, stand at the right
place in the pattern, and not have been used nearby or often. The first three are sums of squares,
so one matrix product scores every window of the photo. Nodes choose in turn, half of them at a
time, which lets neighbours settle into long stretches of unbroken photo.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from texgen.textures.quilting import SEARCH_SIDE

from ..graph import Value, arange, concat, op, scan, top_indices, vector
from .filters import blur, divide_up, flat, grid, halve, places, resize, tent
from .source import Lattice, Layout, Source

LAYOUT_WEIGHT = 0.8  # against the joins: more follows the layout, and joins show more
CHROMA_GAIN = 1.0  # extra weight of hue over tone: more keeps stones of one colour
TONE_CUT = 0.6  # share of broad tone left unmatched, since the blend across a join mends it
EDGE_WEIGHT = 0.5  # of fine contrast: carries thin cracks and mortar over joins
PHASE_WEIGHT = 2.0  # the cost of standing off the pattern, a step squared: less bends courses
PHASE_SLACK = 0.8  # steps squared that are free, since a nudge closes them
UNBROKEN_BONUS = 0.25  # for carrying a neighbour straight on: keeps cracks whole, and repeats more
NEARBY_TOLL = 0.25  # the cost of repeating a window two cells away
WEAR_TOLL = 0.3  # how fast a much-used part of the photo grows dear
SWEEPS = 3  # times that each node chooses again, knowing its neighbours
BATCH = 64  # nodes that choose at once: bounds the memory
FEWEST_BATCHES = 4  # fewer are quicker, and put more twins side by side
BAND_CELLS = 1024  # of the layout drawn at once: bounds the memory
MOST_WINDOWS = 16_000  # searched in a photo; past that, only every second or third place is tried

RIM = SEARCH_SIDE + 1  # samples between a centre and the photo's edge: half a window, and a nudge
TAPS = np.arange(-12, 12, 2)  # where a window is compared, in samples from its centre
FEATURES = 7  # tone at four sub-places, two of hue, and fine contrast
SIDES = np.array([(0, 1), (0, -1), (1, 0), (-1, 0)])
NEARBY = np.array([(y, x) for y in range(-3, 4) for x in range(-3, 4) if y or x])
_OPPONENT = np.array([[1, 1, 1], [1, 0, -1], [1, -2, 1]]) / np.sqrt([[3], [2], [6]])


def _weights() -> tuple[np.ndarray, np.ndarray]:
    """What each tap counts against the layout (d,), and against each neighbour (4, d)."""
    at = TAPS + 1.0
    along = 1 / (1 + np.exp((np.abs(at) - 10) / 1.5))
    right = np.outer(along, np.exp(-0.5 * ((at - SEARCH_SIDE / 2) / 3.5) ** 2) * (at > 4))
    joins = np.stack([right, right[:, ::-1], right.T, right.T[::-1]]) / (4 * right.sum())
    middle = LAYOUT_WEIGHT * np.outer(along, along) / along.sum() ** 2
    feature = np.array([0.25] * 4 + [1, 1, 1])
    in_layout = np.arange(FEATURES) < FEATURES - 1  # it has no fine contrast
    return np.outer(middle, feature * in_layout).ravel(), np.outer(joins, feature).reshape(4, -1)


@dataclass(frozen=True)
class _Windows:
    """Every window on offer: `rows` and `columns` of their centres in samples, n pairs in all."""

    rows: Value
    columns: Value
    centres: Value  # (n, 2) in samples
    pixels: Value  # (n, 2) in the photo
    keys: Value  # (n, d) features: by row, then column, then kind
    squares: Value  # (n, 2) their weighted sums of squares, against the layout and the neighbours
    phase: Value  # (n, 2) turns
    barred: Value  # (n,) 1 where it may not be used
    step: Value  # (2,) pixels between them


def plan(source: Source, proxy: Value, lattice: Lattice, layout: Layout) -> Value:
    """(rows, columns, 2): where in the photo each node's window is centred."""
    samples = (source.photo.shape(1).real() / lattice.pitch() * float(SEARCH_SIDE)).whole()
    fine = resize(proxy.cut(0, 3, 1), samples * 2)
    small = halve(fine)
    grey = small.mean(2, 3, keep=True)
    colours = _colours(small - grey)
    contrast = (colours * colours).sum(1).mean(0, 1, 2).sqrt() + 1e-4
    features = _features(colours / contrast, _edges(fine))
    windows = _windows(source, features)

    wanted = _wanted(layout, lattice, grey, contrast)

    nodes = places(lattice.cells)
    phase = lattice.pixel(nodes).real() / lattice.size.real()
    phase = phase @ lattice.cycles(source.waves).transpose(1, 0)
    picks = _choose(source, lattice, windows, features, wanted, phase)
    centres = windows.pixels.take(picks) + _nudge(
        source, windows, phase - windows.phase.take(picks)
    )
    reach = divide_up(lattice.size, lattice.cells)
    return centres.clip(reach, source.photo.shape(1) - reach).reshape(lattice.cells, 2)


def _colours(image: Value) -> Value:
    gains = np.array([[1], [1 + CHROMA_GAIN], [1 + CHROMA_GAIN]])
    opponent = op("Conv", image, (_OPPONENT * gains).reshape(3, 3, 1, 1))
    return opponent - blur(opponent, 3.0) * TONE_CUT


def _edges(fine: Value) -> Value:
    tone = fine.mean(1, keep=True)
    edges = halve((tone - blur(tone, 1.0)).abs())
    edges = edges - edges.mean(2, 3, keep=True)
    return edges * EDGE_WEIGHT / ((edges * edges).mean(2, 3, keep=True).sqrt() + 1e-4)


def _features(colours: Value, edges: Value) -> Value:
    """(FEATURES, h - 1, w - 1): each place describes the 2x2 samples from there on."""
    kernel = np.zeros((FEATURES, 4, 2, 2))
    kernel[:4, 0] = np.eye(4).reshape(4, 2, 2)
    kernel[[4, 5, 6], [1, 2, 3]] = 0.25
    return op("Squeeze", op("Conv", concat([colours, edges], 1), kernel), [0])


def _wanted(layout: Layout, lattice: Lattice, grey: Value, contrast: Value) -> Value:
    """(FEATURES, h / 2, w / 2): the layout's features at every second sample, drawn in bands."""
    rows, columns = lattice.cells.take(0), lattice.cells.take(1)
    bands = divide_up(rows, divide_up(rows * 0 + BAND_CELLS, columns))
    tall = divide_up(rows, bands)

    def band(first: Value) -> list[Value]:
        image = layout(lattice, vector(first - 1, -1), vector(tall + 2, columns + 2))
        colours = _colours(image - grey) / contrast
        features = _features(colours, colours.cut(0, 1, 1))
        inner = [SEARCH_SIDE] * 2, [1 - SEARCH_SIDE] * 2, [1, 2], [2, 2]
        return [op("Slice", features, *inner)]

    stacked = scan(band, [arange(bands) * tall])[0].transpose(1, 0, 2, 3)
    stacked = stacked.reshape(FEATURES, -1, stacked.shape(3))
    return op("Slice", stacked, [0], vector(rows * (SEARCH_SIDE // 2)), [1])


def _windows(source: Source, features: Value) -> _Windows:
    samples = features.shape(1) + 1
    room = op("Max", samples - (2 * RIM - 1), 1)
    crowding = (room.take(0) * room.take(1)).real() / float(MOST_WINDOWS)
    skip = op("Ceil", crowding.sqrt()).whole()
    rows, columns = (arange(divide_up(room.take(a), skip)) * skip + RIM for a in (0, 1))
    # Each row of a window is laid out first, so that the large gather copies long runs.
    runs = features.transpose(1, 2, 0).take(columns.unsqueeze(1) + TAPS, 1)
    runs = runs.reshape(-1, len(TAPS) * FEATURES)
    width = columns.shape()
    at = ((rows * width).unsqueeze(1) + arange(width)).reshape(-1, 1) + TAPS * width
    keys = runs.take(at).reshape(0, -1)
    middle, joins = _weights()
    weights = np.stack([middle, joins.sum(0)], 1).reshape(len(TAPS), -1, 2)
    squares = (runs * runs) @ weights.transpose(1, 0, 2).reshape(-1, 2 * len(TAPS))
    squares = squares.reshape(-1, 2).take(at * len(TAPS) + np.arange(len(TAPS))).sum(1)
    centres = grid(rows, columns)
    zoom = source.photo.shape(1).real() / samples.real()
    pixels = (centres.real() * zoom).whole()
    shape = source.guide.shape(1)
    guide = source.guide.reshape(3, -1).transpose(1, 0)
    guide = guide.take(flat(pixels * shape // source.photo.shape(1), shape))
    phase = pixels.real() @ source.waves.transpose(1, 0) + guide.cut(0, 2, 1)
    step = zoom * skip.real()
    return _Windows(rows, columns, centres, pixels, keys, squares, phase, guide.take(2, 1), step)


def _looker(features: Value, taps: np.ndarray) -> Callable[[Value], Value]:
    """(..., 2) centres -> (..., d) features, in the order of the keys. Taps off the rim wrap."""
    shape, table = features.shape(1), features.reshape(FEATURES, -1).transpose(1, 0)

    def look(centres: Value) -> Value:
        lines = (centres.unsqueeze(-2) + taps[:, None]) % shape
        at = (lines.take(0, -1) * shape.take(1)).unsqueeze(-1) + lines.take(1, -1).unsqueeze(-2)
        return table.take(at).reshape(centres.shape(0, -1), -1)

    return look


def _circle(turns: Value) -> Value:
    angle = (turns - op("Round", turns)) * (2 * np.pi)
    return concat([op("Cos", angle), op("Sin", angle)], 1)


def _turns(lattice: Lattice) -> tuple[Value, Value]:
    """Who chooses when: (steps, batch) nodes, and (steps,) 1 where neighbours have chosen."""
    half = lattice.cells.take(0) * lattice.cells.take(1) // 2
    batch = divide_up(half, FEWEST_BATCHES).clip(1, BATCH)
    batches = divide_up(half, batch)
    # Nodes of one batch cannot see each other's choice, so each batch is scattered over the tile.
    scattered = top_indices((arange(half) * 40_503 % 65_537).real())
    pair = scattered.take(arange(batches * batch) % half).reshape(batches, batch) * 2
    shifted = pair // lattice.cells.take(1) % 2
    black, white = pair + shifted, pair + 1 - shifted
    nodes = concat([black, white] * SWEEPS + [black], 0)
    return nodes, op("GreaterOrEqual", arange(nodes.shape(0, 1)), batches).real()


def _choose(
    source: Source,
    lattice: Lattice,
    windows: _Windows,
    features: Value,
    wanted: Value,
    phase: Value,
) -> Value:
    """(nodes,) the index of each node's window."""
    middle, joins = _weights()
    # |key - query|² = |key|² - 2 key·query + a constant; the first term is the window's own.
    own_alone = windows.squares.take(0, 1) + windows.barred * 1e5
    own_joined = windows.squares.take(1, 1)
    pace = source.waves * windows.step * (2 * np.pi)  # radians a step
    pace = (pace * pace).sum(1)
    # For a small angle a, 2 (1 - cos a) / pace is the steps squared that a window stands off.
    firmness = (pace * 1e9).clip(0.0, 1.0) * (2 * PHASE_WEIGHT) / (pace + 1e-9)
    ceiling = firmness.sum(0, keep=True) - PHASE_WEIGHT * PHASE_SLACK
    beat = (_circle(windows.phase) * concat([firmness] * 2, 0)).transpose(1, 0)
    # A two-way pattern offers so few windows that long stretches of them would show as repeats.
    bonus = op("Equal", pace.take(1), 0.0).real() * UNBROKEN_BONUS
    nodes = places(lattice.cells)
    rows, columns = windows.rows.real(), windows.columns.real()
    spread = [tent(side, side, float(SEARCH_SIDE)) for side in (rows, columns)]

    look, look_wanted = _looker(features, TAPS), _looker(wanted, TAPS // 2)

    def crowd(counts: Value) -> Value:
        """(n,) uses of each window -> the share of all uses that overlap it."""
        smooth = spread[0] @ counts.reshape(rows.shape(), -1) @ spread[1]
        return smooth.reshape(-1) / (counts.sum(0) + 1e-6)

    fair = crowd(1.0 - windows.barred) + 1e-6

    def around(centres: Value, radius: int, prices: Value) -> Value:
        """(batch, j, 2) centres -> (batch, n): their prices, fading out over `radius`."""
        down = tent(centres.take(0, 2).real(), rows, float(radius)) * prices.unsqueeze(-1)
        across = tent(centres.take(1, 2).real(), columns, float(radius))
        return (down.transpose(0, 2, 1) @ across).reshape(0, -1)

    def turn(picks: Value, chosen: Value, toll: Value, batch: Value, joined: Value) -> list[Value]:
        at = nodes.take(batch)
        beside = windows.centres.take(picks.take(flat(at.unsqueeze(1) + SIDES, lattice.cells)))
        onward = beside - SIDES * SEARCH_SIDE  # the windows that would carry each neighbour on
        query = (
            look_wanted(at * (SEARCH_SIDE // 2)) * middle + (look(onward) * joins).sum(1) * joined
        )

        near = flat(at.unsqueeze(1) + NEARBY, lattice.cells)
        dear = chosen.take(near) * (2 * NEARBY_TOLL / np.hypot(*NEARBY.T))
        cost = around(windows.centres.take(picks.take(near)), SEARCH_SIDE, dear)
        cost = cost - around(onward, 1, joined * bonus)
        cost = cost + (own_alone + own_joined * joined + toll)
        cost = cost + op("Relu", op("Gemm", _circle(phase.take(batch)), beat, ceiling, alpha=-1.0))
        cost = cost + (windows.keys @ (query * -2.0).transpose(1, 0)).transpose(1, 0)
        picks = op("ScatterElements", picks, batch, cost.argmin(1))
        chosen = op("ScatterElements", chosen, batch, batch.real() * 0.0 + 1.0)

        counts = op("ScatterElements", toll * 0.0, picks, chosen, reduction="add")
        share = batch.shape().real() / picks.shape().real()
        toll = toll + op("Log", crowd(counts) / fair * 0.8 + 0.2) * share * (2 * WEAR_TOLL)
        return [picks, chosen, toll]

    none = nodes.take(0, 1) * 0
    return scan(turn, _turns(lattice), [none, none.real(), windows.barred * 0.0])[0]


def _nudge(source: Source, windows: _Windows, off: Value) -> Value:
    """(nodes, 2) turns off the pattern -> the pixels to move, so that courses meet exactly."""
    waves = source.waves
    gram = waves @ waves.transpose(1, 0)
    # A missing wave gets a diagonal of 1, and so moves nothing.
    gram = gram + op("Equal", gram, 0.0).real() * np.eye(2)
    adjugate = gram.reshape(4).take([3, 1, 2, 0]).reshape(2, 2) * np.array([[1.0, -1], [-1, 1]])
    inverse = adjugate / (gram @ adjugate).reshape(4).take(0)
    shift = (off - op("Round", off)) @ inverse @ waves
    return shift.clip(windows.step * -1.5, windows.step * 1.5).whole()
