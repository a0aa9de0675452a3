"""A k-nearest-neighbour (k-NN) prior over a new frame's paints, from the key frames, as ONNX nodes.

Animators redraw the same head, hand and boot in frame after frame. So query points near the new
lines find their nearest neighbour in every key frame, by a DAISY-like descriptor (Tola et al.
2010), and the best k vote with the patch of paint around them. The search is coarse to fine: on a
grid and in principal components, then pixel by pixel. Training runs this same graph, so the
generator learns how far to trust the very prior that it will get.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto
from scipy import ndimage

from texgen.image.arrays import Image, Mask, to_depth
from texgen.models.session import open_session

from .graph import Signature, Value, arange, build, concat, constant, nonzero, op, scan, top_k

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
NEIGHBOURS = 4  # the k: key frames for each query; more is slower, and paints no better
POSE_WEIGHT = 0.5  # weight of a key frame's mean cost, which prefers frames of a like pose
DESCRIPTOR_WEIGHT = 0.05  # of the descriptor distance, against the lines around the pixel itself
VOTE_SIGMA = 9.0  # pixels over which a neighbour's vote fades
# Two priors, as (pixels of lines compared, sharpness): one follows the best match, one averages.
PATCH_PRIORS = (2.5, 6.0), (7.0, 2.5)
FRAME_SHARPNESS = 5.0  # of the third prior, from whole frames
PRIORS = len(PATCH_PRIORS) + 1
GRID = 3  # pixels between indexed points: the most from which refining reaches every pixel
SEARCH_AXES = 15  # principal components that the rough search compares: more is surer, and slower
SHORTLIST = 8  # key frames whose rough match is refined, for each query
BLOCK = 128  # indexed points that are searched as one
EXCLUDED_COST = 1e4  # the cost that removes a frame's votes
MIN_COST = 1e-3  # the cost of an exact match
LINE_PLANES = 3  # leading planes that come from the lines alone

Prior = Callable[[Mask, NDArray[np.bool_]], Image]


class FrameIndex(NamedTuple):
    """Key frames on one canvas with a border, and all of theirs that no query changes."""

    proximity: NDArray[np.uint8]  # (n, h, w), which is 255 on the lines only
    paints: NDArray[np.uint8]  # (n, h, w)
    positions: NDArray[np.int32]  # (n, most) flat, to search; a match is then refined by a pixel
    axes: Image  # (d, SEARCH_AXES): the descriptors' principal components
    projected: NDArray[np.float16]  # (n, most, SEARCH_AXES): each position's descriptor on them

    @classmethod
    def of(cls, inks: Sequence[Mask], paints: Sequence[NDArray[np.uint8]]) -> "FrameIndex":
        size = np.max([each.shape for each in inks], 0) + BORDER + LINE_REACH

        def stacked(planes: Sequence[NDArray[np.generic]]) -> NDArray[np.uint8]:
            pads = [[(BORDER + LINE_REACH, rest) for rest in size - each.shape] for each in planes]
            return np.stack([np.pad(*each) for each in zip(planes, pads, strict=True)]).astype("u1")

        ink = stacked(inks)
        on_grid = (np.indices(ink.shape[1:]) % GRID == 0).all(0)
        reached = ndimage.maximum_filter(ink, 2 * LINE_REACH + 1, axes=(1, 2))
        near = [np.flatnonzero(each & on_grid) for each in reached]
        most = -(-max(map(len, near)) // BLOCK) * BLOCK
        positions = np.stack([np.resize(each, most) for each in near]).astype(np.int32)
        proximity, descriptors = _measured(ink, positions)
        rows = descriptors.reshape(-1, descriptors.shape[2]).astype(np.float64)
        axes = np.linalg.eigh(np.cov(rows.T))[1][:, -SEARCH_AXES:].astype(np.float32)
        projected = (descriptors @ axes).astype(np.float16)
        return cls(to_depth(proximity, 8), stacked(paints), positions, axes, projected)


def _measured(ink: NDArray[np.uint8], positions: NDArray[np.int32]) -> tuple[Image, Image]:
    """(n, h, w) lines -> their proximity, and the (n, most, d) descriptors at their positions."""

    def body(ink: Value, positions: Value) -> list[Value]:
        return [_proximity(ink).take(0).take(0), _descriptors(_blurred(ink), positions, ink)]

    inputs: Signature = {"ink": (np.float32, [1, 1, "h", "w"]), "positions": (np.int32, ["most"])}
    outputs: Signature = {"near": (np.float32, ["h", "w"]), "found": (np.float32, ["most", "d"])}
    graph = build(body, inputs, outputs)
    session = open_session(graph.SerializeToString(), "the key frames", "cpu")
    found = [
        session.run(ink=lines[None, None].astype(np.float32), positions=own)
        for lines, own in zip(ink, positions, strict=True)
    ]
    proximity, descriptors = map(np.stack, zip(*found, strict=True))
    return proximity, descriptors


def compile_prior(index: FrameIndex, paints: int) -> Prior:
    """(h, w) lines, and which frames are excluded -> the (planes, h, w) of `knn_prior`."""
    inputs: Signature = {
        "ink": (np.float32, [1, 1, "h", "w"]),
        "excluded": (np.float32, [len(index.paints)]),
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
    positions, proximity = _query_points(ink), _proximity(paper)
    queries = _descriptors(_blurred(paper), positions, paper)
    rough_costs, rough_matches = _nearest_neighbours(queries, index)
    count = len(index.paints)
    excluded = constant(np.zeros(count)) if excluded is None else excluded
    pose_costs = rough_costs.mean(0) + EXCLUDED_COST * excluded
    k, area = min(NEIGHBOURS, count), _int32(paper.shape(2, 3) * paper.shape(3))
    key_proximity = constant(index.proximity).to_float() * (1 / 255)
    refine = _refiner(index)

    def cast_votes(here: Value, there: Value) -> tuple[Value, Value]:
        """Each vote's bin in the (paints, pixels) histogram, and the lines' squared error there."""
        error = _gather(proximity, here) - _gather(key_proximity, there)
        voted = _int32(_gather(constant(index.paints), there))
        return (voted * area + here).reshape(-1), error * error

    def tally(bins: Value, weights: Value, sharpness: float) -> tuple[Value, Value]:
        histogram = op("ConstantOfShape", paints * area.to_int())
        votes = op("ScatterElements", histogram, bins, weights.reshape(-1), reduction="add")
        votes = _without_border(votes.reshape(1, paints, paper.shape(2)))
        total = sum_of_planes(votes, paints) + 1e-6
        return op("Log", total + 1.0) * float(-1 / (sharpness * np.log(MIN_COST))), votes / total

    shortlist = top_k(-1.0 * (rough_costs + POSE_WEIGHT * pose_costs), min(SHORTLIST, count))
    costs, matches = refine(queries.unsqueeze(1), _along_rows(rough_matches, shortlist))
    costs = costs + EXCLUDED_COST * excluded.take(shortlist)
    best = top_k(-1.0 * (costs + POSE_WEIGHT * pose_costs.take(shortlist)), k)
    own, centres = _along_rows(costs, best), _along_rows(matches, best)
    steps = np.arange(PATCH, dtype=np.int32) - PATCH // 2
    here = positions.unsqueeze(1, 2, 3) + (steps[:, None] * _int32(paper.shape(3)) + steps)
    there = centres.unsqueeze(2, 3) + (steps[:, None] * index.paints.shape[2] + steps)
    bins, error = cast_votes(here, there)
    error = error + (DESCRIPTOR_WEIGHT * own.unsqueeze(2, 3) + MIN_COST)
    falloff, priors = np.exp(-(steps[:, None] ** 2 + steps**2) / (2 * VOTE_SIGMA**2)), []
    for reach, sharpness in PATCH_PRIORS:
        gaussian = np.exp(np.maximum(-0.5 * ((steps[:, None] - steps) / reach) ** 2, -20))
        blur = gaussian / gaussian.sum(1, keepdims=True)
        priors.append(tally(bins, falloff / _power(blur @ error @ blur.T, sharpness), sharpness))

    # The most alike frames are also overlaid whole, aligned at their best match. That
    # gives paint far from any line, and guesses best at a pose that has few lines.
    alike = top_k(-1.0 * pose_costs, k)
    strength = (queries * queries).sum(1, keepdims=True) + 1.0
    pins = (rough_costs.take(alike, 1) / strength).argmin(0)
    pinned = _along_rows(rough_matches.take(pins), alike.unsqueeze(1)).reshape(-1)
    overlaid = _overlay(positions.take(pins), refine(queries.take(pins), pinned)[1], paper, index)
    bins, error = cast_votes(_int32(arange(area.to_int())), overlaid)
    cost = error.sum(1, keepdims=True) / (4.0 * (proximity * proximity).sum(1, 2, 3) + 1.0)
    cost = cost + EXCLUDED_COST * excluded.take(alike).unsqueeze(1) + MIN_COST
    weights = op("Expand", 1.0 / _power(cost, FRAME_SHARPNESS), error.shape())
    priors.append(tally(bins, weights, FRAME_SHARPNESS))

    confidences, probabilities = zip(*priors, strict=True)
    lines = _without_border(concat([paper, proximity, _enclosure(paper)], 1))
    return concat([lines, *confidences, *probabilities], 1)


def sum_of_planes(planes: Value, count: int) -> Value:
    """(1, count, h, w) -> (1, 1, h, w). A product is quicker than ReduceSum across planes."""
    return (np.ones((1, count)) @ planes.reshape(count, -1)).reshape(1, 1, planes.shape(2))


def _power(base: Value, exponent: float) -> Value:
    """For a multiple of a half. Products are several times quicker than Pow."""
    if exponent <= 1:
        return base if exponent == 1 else base.sqrt()
    if exponent % 2:
        rest = exponent % 1 or 1
        return _power(base, exponent - rest) * _power(base, rest)
    return _power(base, exponent / 2).square()


def _without_border(planes: Value) -> Value:
    return op("Slice", planes, [BORDER] * 2, [-BORDER] * 2, [2, 3])


def _int32(values: Value) -> Value:
    """Flat positions have 32 bits, since moving them about is much of the work."""
    return op("Cast", values, to=TensorProto.INT32)


def _along_rows(values: Value, columns: Value) -> Value:
    return op("GatherElements", values, columns, axis=1)


def _overlay(here: Value, there: Value, paper: Value, index: FrameIndex) -> Value:
    """(k,) flat positions to align -> (k, pixels): the frames' flat positions under the paper."""
    height, width = index.paints.shape[1:]
    here, there, across = here.to_int(), there.to_int(), paper.shape(3)
    down, right = there // width % height - here // across, there % width - here % across
    rows = (arange(paper.shape(2, 3)) + down.unsqueeze(1)).clip(0, height - 1)
    columns = (arange(across) + right.unsqueeze(1)).clip(0, width - 1)
    starts = (rows + (there // (height * width) * height).unsqueeze(1)) * width
    return (_int32(starts).unsqueeze(2) + _int32(columns).unsqueeze(1)).reshape(0, -1)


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
    return _int32(grid.take(nonzero(chosen)))


def _nearest_neighbours(queries: Value, index: FrameIndex) -> tuple[Value, Value]:
    """(queries, d) -> the rough cost and flat position of each one's neighbour in each frame."""
    count, height, width = index.paints.shape
    indexed, projected = constant(index.projected).to_float(), queries @ index.axes
    # With these added terms, one product gives the squared distance, but for a constant.
    indexed = concat([indexed, (indexed * indexed).sum(2, keepdims=True)], 2).transpose(0, 2, 1)
    augmented = concat([-2.0 * projected, projected.slice(0, 1, 1) * 0.0 + 1.0], 1)
    blocks = index.positions.shape[1] // BLOCK
    first_blocks = arange(queries.shape(0, 1)) * blocks

    def search(rings: Value, own: Value) -> list[Value]:
        # The least of each block first: ArgMin over everything takes longer than the product.
        distances = (augmented @ rings).reshape(-1, BLOCK)
        least = distances.min(1).reshape(-1, blocks)
        block = least.argmin(1)
        within = distances.take(first_blocks + block).argmin(1)
        return [least.min(1), own.take(block * BLOCK + within)]

    starts = np.arange(count, dtype=np.int32)[:, None] * height * width
    costs, matches = scan(search, [indexed, index.positions + starts])
    costs = costs.transpose(1, 0) + (projected * projected).sum(1, keepdims=True)
    return costs, matches.transpose(1, 0)


def _refiner(index: FrameIndex) -> Callable[[Value, Value], tuple[Value, Value]]:
    """(..., d) queries, and their (...) rough matches -> the cost and position of the best match
    within a pixel of each, by the whole descriptor."""
    _, height, width = index.paints.shape
    ink = op("Equal", constant(index.proximity), np.uint8(255)).to_float().unsqueeze(1)
    blurred, area = _blurred(ink), np.int32(height * width)
    around = (np.arange(-1, 2)[:, None] * width + np.arange(-1, 2)).ravel().astype(np.int32)

    def refine(queries: Value, matches: Value) -> tuple[Value, Value]:
        near = matches.unsqueeze(-1) + around
        in_blurred = near + near // area * (area * (len(BLURS) - 1))
        errors = _descriptors(blurred, in_blurred, ink) - queries.unsqueeze(-2)
        costs = op("ReduceSumSquare", errors, [-1], keepdims=0)
        return costs.min(-1), matches + constant(around).take(costs.argmin(-1))

    return refine


def _descriptors(blurred: Value, positions: Value, paper: Value) -> Value:
    """(...) flat positions in the first plane of a frame -> (..., d) descriptors."""
    samples = [
        (BLURS.index(blur), radius * np.sin(angle), radius * np.cos(angle), weight)
        for blur, radius, count, weight in RINGS
        for angle in np.arange(count) * 2 * np.pi / count
    ]
    plane, down, across = np.round(samples)[:, :3].T.astype(np.int64)
    offsets = (plane * paper.shape(2, 3) + down) * paper.shape(3) + across
    return _gather(blurred, positions.unsqueeze(-1) + _int32(offsets)) * np.array(samples)[:, 3]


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
