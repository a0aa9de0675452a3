"""A k-nearest-neighbour (k-NN) prior over a new frame's paints, from the key frames, as ONNX nodes.

Animators redraw the same head, hand and boot in frame after frame. So query points near the new
lines find their nearest neighbour in every key frame, by a DAISY-like descriptor (Tola et al.
2010), and the best k vote with the patch of paint around them. Training runs this same graph, so
the generator learns how far to trust the very prior that it will get.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto
from scipy import ndimage

from texgen.image.arrays import Image, Mask
from texgen.models.session import open_session

from .graph import Signature, Value, arange, build, concat, constant, op, scan, top_k

# The descriptor samples the blurred lines on rings around a point: blur, radius, samples, weight.
RINGS = (
    (1.2, 0.0, 1, 1.0),
    (1.2, 2.5, 6, 1.0),
    (1.2, 5.0, 12, 1.0),
    (2.0, 8.5, 12, 1.5),
    (3.0, 13.5, 12, 2.0),
    (4.5, 21.0, 12, 2.5),
    (6.0, 31.0, 8, 2.5),
)
BLURS = sorted({ring[0] for ring in RINGS})
BORDER = 32  # pixels of blank paper that every ring and patch fits in
STRIDE, PATCH = 8, 29  # pixels between query points, and the side of the patch that each votes on
LINE_REACH = 10  # pixels from a line, within which points are queried and indexed
NEIGHBOURS = 8  # the k: key frames for each query
POSE_WEIGHT = 0.5  # weight of a key frame's mean cost, which prefers frames of a like pose
DESCRIPTOR_WEIGHT = 0.05  # of the descriptor distance, against the lines around the pixel itself
VOTE_SIGMA = 9.0  # pixels over which a neighbour's vote fades
# Two priors, as (pixels of lines compared, sharpness): one follows the best match, one averages.
PATCH_PRIORS = (2.5, 6.0), (7.0, 2.5)
FRAME_SHARPNESS = 5.0  # of the third prior, from whole frames
PRIORS = len(PATCH_PRIORS) + 1
BLOCK = 128  # indexed points that are searched as one
EXCLUDED_COST = 1e4  # the cost that removes a frame's votes
MIN_COST = 1e-3  # the cost of an exact match
LINE_PLANES = 3  # leading planes that come from the lines alone

Prior = Callable[[Mask, NDArray[np.bool_]], Image]


class FrameIndex(NamedTuple):
    """Key frames on one canvas with a border."""

    ink: NDArray[np.uint8]  # (n, h, w)
    paints: NDArray[np.uint8]  # (n, h, w)
    positions: NDArray[np.int32]  # (n, most) flat, to search; a match is then refined by a pixel

    @classmethod
    def of(cls, inks: Sequence[Mask], paints: Sequence[NDArray[np.uint8]]) -> "FrameIndex":
        size = np.max([each.shape for each in inks], 0) + BORDER + LINE_REACH

        def stacked(planes: Sequence[NDArray[np.generic]]) -> NDArray[np.uint8]:
            pads = [[(BORDER + LINE_REACH, rest) for rest in size - each.shape] for each in planes]
            return np.stack([np.pad(*each) for each in zip(planes, pads, strict=True)]).astype("u1")

        ink = stacked(inks)
        is_even = (np.indices(ink.shape[1:]) % 2 == 0).all(0)
        reached = ndimage.maximum_filter(ink, 2 * LINE_REACH + 1, axes=(1, 2))
        near = [np.flatnonzero(each & is_even) for each in reached]
        most = -(-max(map(len, near)) // BLOCK) * BLOCK
        positions = np.stack([np.resize(each, most) for each in near])
        return cls(ink, stacked(paints), positions.astype(np.int32))


def compile_prior(index: FrameIndex, paints: int) -> Prior:
    """(h, w) lines, and which frames are excluded -> the (planes, h, w) of `knn_prior`."""
    inputs: Signature = {
        "ink": (np.float32, [1, 1, "h", "w"]),
        "excluded": (np.float32, [len(index.ink)]),
    }
    outputs: Signature = {"prior": (np.float32, [1, "planes", "h", "w"])}
    graph = build(lambda ink, excluded: [knn_prior(ink, index, paints, excluded)], inputs, outputs)
    session = open_session(graph.SerializeToString(), "the key frames", "cpu")
    return lambda ink, excluded: session.run(
        ink=ink[None, None].astype(np.float32), excluded=excluded.astype(np.float32)
    )[0][0]


def knn_prior(ink: Value, index: FrameIndex, paints: int, excluded: Value | None = None) -> Value:
    """(1, 1, h, w) lines of 0 or 1 -> (1, planes, h, w): the lines, nearness to them, enclosure by
    them, each prior's confidence, and each prior's probabilities of the paints.

    excluded: (frames,), 1 for a frame that has no vote.
    """
    paper = op("Pad", ink, [0, 0, BORDER, BORDER] * 2)
    key_ink = constant(index.ink[:, None]).to_float()
    positions, proximity, key_proximity = _query_points(ink), _proximity(paper), _proximity(key_ink)
    queries = _descriptors(_blurred(paper), positions, paper)
    costs, matches = _nearest_neighbours(queries, key_ink, index)
    costs = costs if excluded is None else costs + EXCLUDED_COST * excluded
    k, area = min(NEIGHBOURS, len(index.ink)), paper.shape(2, 3) * paper.shape(3)

    def cast_votes(here: Value, there: Value) -> tuple[Value, Value]:
        """Each vote's bin in the (paints, pixels) histogram, and the lines' squared error there."""
        error = _gather(proximity, here) - _gather(key_proximity, there)
        voted = op("Cast", _gather(constant(index.paints), there), to=TensorProto.INT64)
        return (voted * area + here).reshape(-1), error * error

    def tally(bins: Value, cost: Value, sharpness: float, log_falloff: Any) -> tuple[Value, Value]:
        weight = op("Exp", -sharpness * op("Log", cost + MIN_COST) + log_falloff).reshape(-1)
        histogram = op("ConstantOfShape", paints * area)
        votes = op("ScatterElements", histogram, bins, weight, reduction="add")
        votes = votes.reshape(1, paints, paper.shape(2))
        total = votes.sum(1, keepdims=True) + 1e-6
        return op("Log", total + 1.0) * float(-1 / (sharpness * np.log(MIN_COST))), votes / total

    best = top_k(-1.0 * (costs + POSE_WEIGHT * costs.mean(0, keepdims=True)), k)
    own, centres = (op("GatherElements", each, best, axis=1) for each in (costs, matches))
    steps = np.arange(PATCH) - PATCH // 2
    here = positions.unsqueeze(1, 2, 3) + (steps[:, None] * paper.shape(3) + steps)
    there = centres.unsqueeze(2, 3) + (steps[:, None] * index.ink.shape[2] + steps)
    bins, error = cast_votes(here, there)
    log_falloff, priors = -(steps[:, None] ** 2 + steps**2) / (2 * VOTE_SIGMA**2), []
    for reach, sharpness in PATCH_PRIORS:
        gaussian = np.exp(np.maximum(-0.5 * ((steps[:, None] - steps) / reach) ** 2, -20))
        blur = gaussian / gaussian.sum(1, keepdims=True)
        cost = blur @ error @ blur.T + DESCRIPTOR_WEIGHT * own.unsqueeze(2, 3)
        priors.append(tally(bins, cost, sharpness, log_falloff))

    # The most alike frames are also overlaid whole, aligned at their best match. That
    # gives paint far from any line, and guesses best at a pose that has few lines.
    alike = top_k(-1.0 * costs.mean(0), k)
    pins = (costs.take(alike, 1) / ((queries * queries).sum(1, keepdims=True) + 1.0)).argmin(0)
    pinned = op("GatherElements", matches.take(alike, 1), pins.unsqueeze(0), axis=0).reshape(-1)
    bins, error = cast_votes(arange(area), _overlay(positions.take(pins), pinned, paper, index))
    cost = error.sum(1, keepdims=True) / (4.0 * (proximity * proximity).sum(1, 2, 3) + 1.0)
    cost = cost if excluded is None else cost + EXCLUDED_COST * excluded.take(alike).unsqueeze(1)
    priors.append(tally(bins, cost, FRAME_SHARPNESS, 0.0 * error))

    confidences, probabilities = zip(*priors, strict=True)
    planes = concat([paper, proximity, _enclosure(paper), *confidences, *probabilities], 1)
    return planes.slice(BORDER, -BORDER, 2).slice(BORDER, -BORDER, 3)


def _overlay(here: Value, there: Value, paper: Value, index: FrameIndex) -> Value:
    """(k,) flat positions to align -> (k, pixels): the frames' flat positions under the paper."""
    height, width = index.ink.shape[1:]
    across = paper.shape(3)
    down, right = there // width % height - here // across, there % width - here % across
    rows = (arange(paper.shape(2, 3)) + down.unsqueeze(1)).clip(0, height - 1)
    columns = (arange(across) + right.unsqueeze(1)).clip(0, width - 1)
    starts = (rows + (there // (height * width) * height).unsqueeze(1)) * width
    return op("Add", starts.unsqueeze(2), columns.unsqueeze(1)).reshape(0, -1)


def _gather(planes: Value, positions: Value) -> Value:
    """Whatever lies at each flat position."""
    picked = op("GatherElements", planes.reshape(-1), positions.reshape(-1))
    return op("Reshape", picked, positions.shape())


def _query_points(ink: Value) -> Value:
    """Flat positions on the bordered paper. The first is always kept, so there is one."""
    kernel = [2 * LINE_REACH + 1] * 2
    near = op("MaxPool", ink, kernel_shape=kernel, pads=[LINE_REACH] * 4, strides=[STRIDE] * 2)
    rows, columns = (arange(near.shape(axis, axis + 1)) * STRIDE + BORDER for axis in (2, 3))
    grid = (rows.unsqueeze(1) * (ink.shape(3) + 2 * BORDER) + columns).reshape(-1)
    chosen = concat([[1.0], near.reshape(-1).slice(1, None)], 0)
    return grid.take(op("NonZero", chosen).reshape(-1))


def _nearest_neighbours(queries: Value, key_ink: Value, index: FrameIndex) -> tuple[Value, Value]:
    """(queries, d) -> the cost and flat position of each one's nearest neighbour in each frame."""
    count, height, width = index.ink.shape
    blurred, starts = _blurred(key_ink), np.arange(count)[:, None] * height * width
    positions = op("Cast", index.positions, to=TensorProto.INT64)
    indexed = _descriptors(blurred, positions + starts * len(BLURS), key_ink)
    # With these added terms, one product gives the squared distance, but for a constant.
    indexed = concat([indexed, (indexed * indexed).sum(2, keepdims=True)], 2).transpose(0, 2, 1)
    augmented = concat([-2.0 * queries, queries.slice(0, 1, 1) * 0.0 + 1.0], 1)
    around = (np.arange(-1, 2)[:, None] * width + np.arange(-1, 2)).ravel()

    def search(rings: Value, own: Value, planes: Value) -> list[Value]:
        # The least of each block first: ArgMin over everything takes as long as the product.
        distances = (augmented @ rings).reshape(-1, BLOCK)
        blocks = index.positions.shape[1] // BLOCK
        block = op("ReduceMin", distances, [1]).reshape(-1, blocks).argmin(1)
        within = distances.take(arange(block.shape()) * blocks + block).argmin(1)
        near = own.take(block * BLOCK + within).unsqueeze(1) + around
        errors = _descriptors(planes, near, key_ink) - queries.unsqueeze(1)
        costs = op("ReduceSumSquare", errors, [2], keepdims=0)
        best = costs.argmin(1).unsqueeze(1)
        return [op("GatherElements", each, best, axis=1).reshape(-1) for each in (costs, near)]

    costs, matches = scan(search, [indexed, positions, blurred])
    return costs.transpose(1, 0), (matches + starts).transpose(1, 0)


def _descriptors(blurred: Value, positions: Value, paper: Value) -> Value:
    """(...) flat positions in the first plane of a frame -> (..., d) descriptors."""
    samples = [
        (BLURS.index(blur), radius * np.sin(angle), radius * np.cos(angle), weight)
        for blur, radius, count, weight in RINGS
        for angle in np.arange(count) * 2 * np.pi / count
    ]
    plane, down, across = np.round(samples)[:, :3].T.astype(np.int64)
    offsets = (plane * paper.shape(2, 3) + down) * paper.shape(3) + across
    return _gather(blurred, positions.unsqueeze(-1) + offsets) * np.array(samples)[:, 3]


def _blurred(ink: Value) -> Value:
    """(n, 1, h, w) -> (n, blurs, h, w). Banded products are quicker than convolutions."""

    def band(side: Value, blur: float) -> Value:
        offsets = (arange(side).unsqueeze(1) - arange(side)).to_float()
        gaussian = op("Exp", op("Max", offsets * offsets * (-0.5 / blur**2), -20.0))
        return gaussian * float(1 / (blur * np.sqrt(2 * np.pi)))

    return concat([band(ink.shape(2, 3), b) @ ink @ band(ink.shape(3), b) for b in BLURS], 1)


def _proximity(ink: Value) -> Value:
    """About exp(-distance to a line / 2), grown a pixel at a time."""
    near = ink
    for _ in range(LINE_REACH):
        across, down, both = (
            op("MaxPool", near, kernel_shape=shape, pads=[side // 2 for side in shape] * 2)
            for shape in ([1, 3], [3, 1], [3, 3])
        )
        straight = op("Max", across, down) * float(np.exp(-0.5))
        near = op("Max", near, straight, both * float(np.exp(-(0.5**0.5))))
    return near


def _enclosure(ink: Value) -> Value:
    """0 in the open, up to 1 where lines lie above, below, to the left and to the right."""
    ways = [op("CumSum", ink, axis, reverse=back) for axis in (2, 3) for back in (0, 1)]
    share = op("Sum", *(op("Min", way, 1.0) for way in ways)) / 4.0  # CUDA has no kernel for Mean
    return share * share
