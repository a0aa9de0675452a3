"""Quilting's patch search: choose a patch of the photo for every node of the tile.

A patch should match the layout, agree with its four neighbours in their overlaps, be in phase with
the lattice, and not have been used nearby or often. The first three are sums of squared
differences, so one matrix product scores every candidate. Nodes choose by iterated conditional
modes on a checkerboard, which lets neighbours settle into long stretches of unbroken photo.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from texgen.textures.quilting import SEARCH_SIDE

from ..graph import Value, arange, argsort_descending, concat, op, scan, vector
from .filters import blur, ceil_div, flat_index, grid, grid_indices, halve, resize, tent
from .source import Layout, PatchGrid, Source

LAYOUT_WEIGHT = 0.8  # against the overlaps: more follows the layout, and seams show more
CHROMA_GAIN = 1.0  # extra weight of hue over tone: more keeps stones of one colour
HIGH_PASS = 0.6  # share of broad tone left unmatched, since seam colour correction hides it
EDGE_WEIGHT = 0.5  # of fine contrast: carries thin cracks and mortar over seams
PHASE_WEIGHT = 2.0  # the cost of being out of phase, a step squared: less bends courses
PHASE_SLACK = 0.8  # steps squared that are free, since a nudge closes them
COHERENCE_BONUS = 0.25  # for continuing a neighbour's patch: keeps cracks whole, and repeats more
REPEAT_PENALTY = 0.25  # the cost of repeating a patch two cells away
USAGE_PENALTY = 0.3  # how fast the cost of a much-used part of the photo grows
LANDMARK_COST = 0.6  # of a striking patch, from its first use on
SWEEPS = 3  # times that each node chooses again, knowing its neighbours
BATCH = 64  # nodes that choose at once: bounds the memory
MIN_BATCHES = 4  # fewer are quicker, and put more duplicates side by side
BAND_CELLS = 1024  # of the layout drawn at once: bounds the memory
MAX_CANDIDATES = 16_000  # searched in a photo; past that, only every second or third place is tried

RIM = SEARCH_SIDE + 1  # samples between a centre and the photo's edge: half a patch, and a nudge
TAPS = np.arange(-12, 12, 2)  # where a patch is compared, in samples from its centre
FEATURES = 7  # tone at four sub-places, two of hue, and fine contrast
SIDES = np.array([(0, 1), (0, -1), (1, 0), (-1, 0)])
NEARBY = np.array([(y, x) for y in range(-3, 4) for x in range(-3, 4) if y or x])
_OPPONENT = np.array([[1, 1, 1], [1, 0, -1], [1, -2, 1]]) / np.sqrt([[3], [2], [6]])


def _weights() -> tuple[np.ndarray, np.ndarray]:
    """What each tap counts against the layout (d,), and against each neighbour (4, d)."""
    at = TAPS + 1.0
    along = 1 / (1 + np.exp((np.abs(at) - 10) / 1.5))
    right = np.outer(along, np.exp(-0.5 * ((at - SEARCH_SIDE / 2) / 3.5) ** 2) * (at > 4))
    overlaps = np.stack([right, right[:, ::-1], right.T, right.T[::-1]]) / (4 * right.sum())
    layout_weights = LAYOUT_WEIGHT * np.outer(along, along) / along.sum() ** 2
    feature = np.array([0.25] * 4 + [1, 1, 1])
    in_layout = np.arange(FEATURES) < FEATURES - 1  # it has no fine contrast
    return np.outer(layout_weights, feature * in_layout).ravel(), np.outer(
        overlaps, feature
    ).reshape(4, -1)


@dataclass(frozen=True)
class _Candidates:
    """Every candidate patch: `rows` and `columns` of their centres in samples, n pairs in all."""

    rows: Value
    columns: Value
    centres: Value  # (n, 2) in samples
    pixels: Value  # (n, 2) in the photo
    keys: Value  # (n, d) features: by row, then column, then kind
    squares: Value  # (n, 2) their weighted sums of squares, against the layout and the neighbours
    phase: Value  # (n, 2) turns
    avoided: Value  # (n,) the share of its uses that it should lose; 1 where it may not be used
    step: Value  # (2,) pixels between them


def choose_patches(source: Source, proxy: Value, patch_grid: PatchGrid, layout: Layout) -> Value:
    """(rows, columns, 2): where in the photo each node's patch is centred."""
    samples = (
        source.photo.shape(1).to_float() / patch_grid.pitch() * float(SEARCH_SIDE)
    ).round_to_int()
    fine = resize(proxy.slice(0, 3, 1), samples * 2)
    small = halve(fine)
    grey = small.mean(2, 3, keepdims=True)
    colours = _colours(small - grey)
    contrast = (colours * colours).sum(1).mean(0, 1, 2).sqrt() + 1e-4
    features = _features(colours / contrast, _edges(fine))
    patches = _candidates(source, features)

    target = _target_features(layout, patch_grid, grey, contrast)

    nodes = grid_indices(patch_grid.cells)
    phase = patch_grid.pixel(nodes).to_float() / patch_grid.size.to_float()
    phase = phase @ patch_grid.cycles(source.frequencies).transpose(1, 0)
    picks = _search(source, patch_grid, patches, features, target, phase)
    centres = patches.pixels.take(picks) + _phase_correction(
        source, patches, phase - patches.phase.take(picks)
    )
    reach = ceil_div(patch_grid.size, patch_grid.cells)
    return centres.clip(reach, source.photo.shape(1) - reach).reshape(patch_grid.cells, 2)


def _colours(image: Value) -> Value:
    gains = np.array([[1], [1 + CHROMA_GAIN], [1 + CHROMA_GAIN]])
    opponent = op("Conv", image, (_OPPONENT * gains).reshape(3, 3, 1, 1))
    return opponent - blur(opponent, 3.0) * HIGH_PASS


def _edges(fine: Value) -> Value:
    tone = fine.mean(1, keepdims=True)
    edges = halve((tone - blur(tone, 1.0)).abs())
    edges = edges - edges.mean(2, 3, keepdims=True)
    return edges * EDGE_WEIGHT / ((edges * edges).mean(2, 3, keepdims=True).sqrt() + 1e-4)


def _features(colours: Value, edges: Value) -> Value:
    """(FEATURES, h - 1, w - 1): each place describes the 2x2 samples from there on."""
    kernel = np.zeros((FEATURES, 4, 2, 2))
    kernel[:4, 0] = np.eye(4).reshape(4, 2, 2)
    kernel[[4, 5, 6], [1, 2, 3]] = 0.25
    return op("Squeeze", op("Conv", concat([colours, edges], 1), kernel), [0])


def _target_features(layout: Layout, patch_grid: PatchGrid, grey: Value, contrast: Value) -> Value:
    """(FEATURES, h / 2, w / 2): the layout's features at every second sample, drawn in bands."""
    rows, columns = patch_grid.cells.take(0), patch_grid.cells.take(1)
    bands = ceil_div(rows, ceil_div(rows * 0 + BAND_CELLS, columns))
    tall = ceil_div(rows, bands)

    def band(first: Value) -> list[Value]:
        image = layout(patch_grid, vector(first - 1, -1), vector(tall + 2, columns + 2))
        colours = _colours(image - grey) / contrast
        features = _features(colours, colours.slice(0, 1, 1))
        inner = [SEARCH_SIDE] * 2, [1 - SEARCH_SIDE] * 2, [1, 2], [2, 2]
        return [op("Slice", features, *inner)]

    stacked = scan(band, [arange(bands) * tall])[0].transpose(1, 0, 2, 3)
    stacked = stacked.reshape(FEATURES, -1, stacked.shape(3))
    return op("Slice", stacked, [0], vector(rows * (SEARCH_SIDE // 2)), [1])


def _candidates(source: Source, features: Value) -> _Candidates:
    samples = features.shape(1) + 1
    room = op("Max", samples - (2 * RIM - 1), 1)
    crowding = (room.take(0) * room.take(1)).to_float() / float(MAX_CANDIDATES)
    skip = op("Ceil", crowding.sqrt()).round_to_int()
    rows, columns = (arange(ceil_div(room.take(a), skip)) * skip + RIM for a in (0, 1))
    # Each row of a patch is laid out first, so that the large gather copies long runs.
    runs = features.transpose(1, 2, 0).take(columns.unsqueeze(1) + TAPS, 1)
    runs = runs.reshape(-1, len(TAPS) * FEATURES)
    width = columns.shape()
    at = ((rows * width).unsqueeze(1) + arange(width)).reshape(-1, 1) + TAPS * width
    keys = runs.take(at).reshape(0, -1)
    layout_weights, overlaps = _weights()
    weights = np.stack([layout_weights, overlaps.sum(0)], 1).reshape(len(TAPS), -1, 2)
    squares = (runs * runs) @ weights.transpose(1, 0, 2).reshape(-1, 2 * len(TAPS))
    squares = squares.reshape(-1, 2).take(at * len(TAPS) + np.arange(len(TAPS))).sum(1)
    centres = grid(rows, columns)
    zoom = source.photo.shape(1).to_float() / samples.to_float()
    pixels = (centres.to_float() * zoom).round_to_int()
    shape = source.guide.shape(1)
    guide = source.guide.reshape(3, -1).transpose(1, 0)
    guide = guide.take(flat_index(pixels * shape // source.photo.shape(1), shape))
    phase = pixels.to_float() @ source.frequencies.transpose(1, 0) + guide.slice(0, 2, 1)
    step = zoom * skip.to_float()
    return _Candidates(rows, columns, centres, pixels, keys, squares, phase, guide.take(2, 1), step)


def _feature_sampler(features: Value, taps: np.ndarray) -> Callable[[Value], Value]:
    """(..., 2) centres -> (..., d) features, in the order of the keys. Taps off the rim wrap."""
    shape, table = features.shape(1), features.reshape(FEATURES, -1).transpose(1, 0)

    def sample(centres: Value) -> Value:
        lines = (centres.unsqueeze(-2) + taps[:, None]) % shape
        at = (lines.take(0, -1) * shape.take(1)).unsqueeze(-1) + lines.take(1, -1).unsqueeze(-2)
        return table.take(at).reshape(centres.shape(0, -1), -1)

    return sample


def _phase_encoding(turns: Value) -> Value:
    angle = (turns - op("Round", turns)) * (2 * np.pi)
    return concat([op("Cos", angle), op("Sin", angle)], 1)


def _schedule(patch_grid: PatchGrid) -> tuple[Value, Value]:
    """The update order: (steps, batch) nodes, and (steps,) 1 where neighbours have chosen."""
    half = patch_grid.cells.take(0) * patch_grid.cells.take(1) // 2
    batch = ceil_div(half, MIN_BATCHES).clip(1, BATCH)
    batches = ceil_div(half, batch)
    # Nodes of one batch cannot see each other's choice, so each batch is scattered over the tile.
    scattered = argsort_descending((arange(half) * 40_503 % 65_537).to_float())
    pair = scattered.take(arange(batches * batch) % half).reshape(batches, batch) * 2
    shifted = pair // patch_grid.cells.take(1) % 2
    black, white = pair + shifted, pair + 1 - shifted
    nodes = concat([black, white] * SWEEPS + [black], 0)
    return nodes, op("GreaterOrEqual", arange(nodes.shape(0, 1)), batches).to_float()


def _search(
    source: Source,
    patch_grid: PatchGrid,
    patches: _Candidates,
    features: Value,
    target: Value,
    phase: Value,
) -> Value:
    """(nodes,) the index of each node's patch."""
    layout_weights, overlaps = _weights()
    # |key - query|² = |key|² - 2 key·query + a constant; the first term is the patch's own.
    own_alone = patches.squares.take(0, 1) + patches.avoided * LANDMARK_COST
    own_alone = own_alone + op("Floor", patches.avoided) * 1e5
    own_joined = patches.squares.take(1, 1)
    angular_step = source.frequencies * patches.step * (2 * np.pi)  # radians a step
    angular_step = (angular_step * angular_step).sum(1)
    # For a small angle a, 2 (1 - cos a) / pace is the steps squared that a patch is out of phase.
    stiffness = (angular_step * 1e9).clip(0.0, 1.0) * (2 * PHASE_WEIGHT) / (angular_step + 1e-9)
    ceiling = stiffness.sum(0, keepdims=True) - PHASE_WEIGHT * PHASE_SLACK
    periodic_encoding = (_phase_encoding(patches.phase) * concat([stiffness] * 2, 0)).transpose(
        1, 0
    )
    # A two-way pattern offers so few patches that long stretches of them would show as repeats.
    bonus = op("Equal", angular_step.take(1), 0.0).to_float() * COHERENCE_BONUS
    nodes = grid_indices(patch_grid.cells)
    rows, columns = patches.rows.to_float(), patches.columns.to_float()
    spread = [tent(side, side, float(SEARCH_SIDE)) for side in (rows, columns)]

    sample, sample_target = _feature_sampler(features, TAPS), _feature_sampler(target, TAPS // 2)

    def usage(counts: Value) -> Value:
        """(n,) uses of each patch -> the share of all uses that overlap it."""
        smooth = spread[0] @ counts.reshape(rows.shape(), -1) @ spread[1]
        return smooth.reshape(-1) / (counts.sum(0) + 1e-6)

    uniform_usage = usage(1.0 - patches.avoided) + 1e-6

    def around(centres: Value, radius: int, penalties: Value) -> Value:
        """(batch, j, 2) centres -> (batch, n): their penalties, fading out over `radius`."""
        down = tent(centres.take(0, 2).to_float(), rows, float(radius)) * penalties.unsqueeze(-1)
        across = tent(centres.take(1, 2).to_float(), columns, float(radius))
        return (down.transpose(0, 2, 1) @ across).reshape(0, -1)

    def update(
        picks: Value, chosen: Value, usage_cost: Value, batch: Value, joined: Value
    ) -> list[Value]:
        at = nodes.take(batch)
        beside = patches.centres.take(
            picks.take(flat_index(at.unsqueeze(1) + SIDES, patch_grid.cells))
        )
        onward = beside - SIDES * SEARCH_SIDE  # the patches that would continue each neighbour
        query = (
            sample_target(at * (SEARCH_SIDE // 2)) * layout_weights
            + (sample(onward) * overlaps).sum(1) * joined
        )

        near = flat_index(at.unsqueeze(1) + NEARBY, patch_grid.cells)
        penalties = chosen.take(near) * (2 * REPEAT_PENALTY / np.hypot(*NEARBY.T))
        cost = around(patches.centres.take(picks.take(near)), SEARCH_SIDE, penalties)
        cost = cost - around(onward, 1, joined * bonus)
        cost = cost + (own_alone + own_joined * joined + usage_cost)
        cost = cost + op(
            "Relu",
            op("Gemm", _phase_encoding(phase.take(batch)), periodic_encoding, ceiling, alpha=-1.0),
        )
        cost = cost + op("Gemm", patches.keys, query, alpha=-2.0, transB=1).transpose(1, 0)
        picks = op("ScatterElements", picks, batch, cost.argmin(1))
        chosen = op("ScatterElements", chosen, batch, batch.to_float() * 0.0 + 1.0)

        counts = op("ScatterElements", usage_cost * 0.0, picks, chosen, reduction="add")
        share = batch.shape().to_float() / picks.shape().to_float()
        usage_cost = usage_cost + op("Log", usage(counts) / uniform_usage * 0.8 + 0.2) * share * (
            2 * USAGE_PENALTY
        )
        return [picks, chosen, usage_cost]

    none = nodes.take(0, 1) * 0
    return scan(update, _schedule(patch_grid), [none, none.to_float(), patches.avoided * 0.0])[0]


def _phase_correction(source: Source, patches: _Candidates, off: Value) -> Value:
    """(nodes, 2) phase errors in turns -> the pixels to move, so that courses meet exactly."""
    frequencies = source.frequencies
    gram = frequencies @ frequencies.transpose(1, 0)
    # A missing frequency gets a diagonal of 1, and so moves nothing.
    gram = gram + op("Equal", gram, 0.0).to_float() * np.eye(2)
    adjugate = gram.reshape(4).take([3, 1, 2, 0]).reshape(2, 2) * np.array([[1.0, -1], [-1, 1]])
    inverse = adjugate / (gram @ adjugate).reshape(4).take(0)
    shift = (off - op("Round", off)) @ inverse @ frequencies
    return shift.clip(patches.step * -1.5, patches.step * 1.5).round_to_int()
