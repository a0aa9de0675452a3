"""What the artist's key frames suggest for a new frame, as graph nodes.

Animators redraw the same head, hand and boot in frame after frame. So each part of the new lines
looks for its like in every key frame, and the best finds vote with the paint that they had there.
Training runs this same graph, so the network learns how far to trust the very votes it will get.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto
from scipy import ndimage

from ..graph import Value, arange, concat, constant, op, scan, top_k

# A place is described by the blurred lines on rings around it: blur, radius, samples, weight.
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
STRIDE, PATCH = 8, 29  # pixels between the places that look, and the side of what each brings back
NEAR = 10  # pixels from a line, within which places look and are found
VOTERS = 8  # key frames for each place
POSE = 0.5  # how much it counts that a key frame fits as a whole
SURROUNDINGS = 0.05  # how much a find's rings count, against the lines around the pixel itself
SPREAD = 9.0  # pixels over which a find's vote fades
# Two polls, as (pixels of lines compared, sharpness): one follows the best find, one asks them all.
PART_POLLS = (2.5, 6.0), (7.0, 2.5)
WHOLE_SHARPNESS = 5.0
POLLS = len(PART_POLLS) + 1
BLOCK = 128  # places in a key that are searched as one
BARRED = 1e4  # the cost that leaves a frame no say
PERFECT = 1e-3  # the cost of a find with no fault
SEEN = 3  # leading planes that come from the lines alone


class Keys(NamedTuple):
    """Key frames on one canvas with a border. ink, paints: (n, h, w) uint8. places: (n, most)
    int32, the flat positions in each that are searched. Their neighbours are tried after."""

    ink: NDArray[np.uint8]
    paints: NDArray[np.uint8]
    places: NDArray[np.int32]

    @classmethod
    def of(cls, inks: Sequence[NDArray[np.bool_]], paints: Sequence[NDArray[np.uint8]]) -> "Keys":
        size = np.max([each.shape for each in inks], 0) + BORDER + NEAR

        def stacked(planes: Sequence[NDArray[np.generic]]) -> NDArray[np.uint8]:
            pads = [[(BORDER + NEAR, rest) for rest in size - each.shape] for each in planes]
            return np.stack([np.pad(*each) for each in zip(planes, pads, strict=True)]).astype("u1")

        ink = stacked(inks)
        is_even = (np.indices(ink.shape[1:]) % 2 == 0).all(0)
        near = [
            np.flatnonzero(ndimage.maximum_filter(each, 2 * NEAR + 1) & is_even) for each in ink
        ]
        most = -(-max(map(len, near)) // BLOCK) * BLOCK
        places = np.stack([np.resize(each, most) for each in near])
        return cls(ink, stacked(paints), places.astype(np.int32))


def hints(ink: Value, keys: Keys, paints: int, barred: Value | None = None) -> Value:
    """(1, 1, h, w) lines of 0 or 1 -> (1, planes, h, w): the lines, nearness to them, enclosure by
    them, each poll's trust, and each poll's shares of the paints.

    barred: (keys,), 1 for a frame that has no vote.
    """
    paper, key_ink = _bordered(ink), constant(keys.ink[:, None]).real()
    places, nearness, key_nearness = _looking(ink), _nearness(paper), _nearness(key_ink)
    wanted = _described(_blurred(paper), places, paper)
    costs, found = _finds(wanted, key_ink, keys)
    costs = costs if barred is None else costs + BARRED * barred
    voters, area = min(VOTERS, len(keys.ink)), paper.shape(2, 3) * paper.shape(3)

    def ballots(here: Value, there: Value) -> tuple[Value, Value]:
        """Where in the box each vote falls, and how ill the lines fit there."""
        misfit = _at(nearness, here) - _at(key_nearness, there)
        voted = op("Cast", _at(constant(keys.paints), there), to=TensorProto.INT64)
        return (voted * area + here).reshape(-1), misfit * misfit

    def poll(falls: Value, cost: Value, sharpness: float, fading: Any) -> tuple[Value, Value]:
        weight = op("Exp", -sharpness * op("Log", cost + PERFECT) + fading).reshape(-1)
        box = op("ConstantOfShape", paints * area)
        votes = op("ScatterElements", box, falls, weight, reduction="add")
        votes = votes.reshape(1, paints, paper.shape(2))
        total = votes.sum(1, keep=True) + 1e-6
        return op("Log", total + 1.0) * float(-1 / (sharpness * np.log(PERFECT))), votes / total

    best = top_k(-1.0 * (costs + POSE * costs.mean(0, keep=True)), voters)
    own, centres = (op("GatherElements", each, best, axis=1) for each in (costs, found))
    steps = np.arange(PATCH) - PATCH // 2
    falls, misfit = ballots(
        places.unsqueeze(1, 2, 3) + (steps[:, None] * paper.shape(3) + steps),
        centres.unsqueeze(2, 3) + (steps[:, None] * keys.ink.shape[2] + steps),
    )
    fading, polls = -(steps[:, None] ** 2 + steps**2) / (2 * SPREAD**2), []
    for reach, sharpness in PART_POLLS:
        blur = _bell(steps[:, None] - steps, reach)
        cost = blur @ misfit @ blur.T + SURROUNDINGS * own.unsqueeze(2, 3)
        polls.append(poll(falls, cost, sharpness, fading))

    # The most alike keys are also laid over the lines whole, pinned where they fit best. That
    # knows of paint far from any line, and guesses best at a pose that has few lines.
    alike = top_k(-1.0 * costs.mean(0), voters)
    pins = (costs.take(alike, 1) / ((wanted * wanted).sum(1, keep=True) + 1.0)).argmin(0)
    pinned = op("GatherElements", found.take(alike, 1), pins.unsqueeze(0), axis=0).reshape(-1)
    falls, misfit = ballots(arange(area), _laid(places.take(pins), pinned, paper, keys))
    cost = misfit.sum(1, keep=True) / (4.0 * (nearness * nearness).sum(1, 2, 3) + 1.0)
    cost = cost if barred is None else cost + BARRED * barred.take(alike).unsqueeze(1)
    polls.append(poll(falls, cost, WHOLE_SHARPNESS, 0.0 * misfit))

    trusts, shares = zip(*polls, strict=True)
    planes = concat([paper, nearness, _enclosure(paper), *trusts, *shares], 1)
    return planes.cut(BORDER, -BORDER, 2).cut(BORDER, -BORDER, 3)


def _laid(here: Value, there: Value, paper: Value, keys: Keys) -> Value:
    """(keys,) flat positions that meet -> (keys, all of the paper), the flat positions over it."""
    height, width = keys.ink.shape[1:]
    across = paper.shape(3)
    rows, columns = (
        (arange(paper.shape(axis, axis + 1)) + shift.unsqueeze(1)).clip(0, side - 1)
        for axis, shift, side in (
            (2, there // width % height - here // across, height),
            (3, there % width - here % across, width),
        )
    )
    starts = (rows + (there // (height * width) * height).unsqueeze(1)) * width
    return op("Add", starts.unsqueeze(2), columns.unsqueeze(1)).reshape(0, -1)


def _bordered(plane: Value) -> Value:
    return op("Pad", plane, [0, 0, BORDER, BORDER] * 2)


def _at(planes: Value, places: Value) -> Value:
    """Whatever lies at each flat position."""
    picked = op("GatherElements", planes.reshape(-1), places.reshape(-1))
    return op("Reshape", picked, places.shape())


def _looking(ink: Value) -> Value:
    """Flat positions on the bordered paper. The first always looks, so that there is one."""
    near = op(
        "MaxPool", ink, kernel_shape=[2 * NEAR + 1] * 2, pads=[NEAR] * 4, strides=[STRIDE] * 2
    )
    rows, columns = (arange(near.shape(axis, axis + 1)) * STRIDE + BORDER for axis in (2, 3))
    grid = (rows.unsqueeze(1) * (ink.shape(3) + 2 * BORDER) + columns).reshape(-1)
    chosen = concat([[1.0], near.reshape(-1).cut(1, None)], 0)
    return grid.take(op("NonZero", chosen).reshape(-1))


def _finds(wanted: Value, key_ink: Value, keys: Keys) -> tuple[Value, Value]:
    """(places, rings) -> the cost and the flat position of each one's best find in each key."""
    count, height, width = keys.ink.shape
    blurred, starts = _blurred(key_ink), np.arange(count)[:, None] * height * width
    places = op("Cast", keys.places, to=TensorProto.INT64)
    known = _described(blurred, places + starts * len(BLURS), key_ink)
    # With these added terms, one product gives the squared distance, but for a constant.
    known = concat([known, (known * known).sum(2, keep=True)], 2).transpose(0, 2, 1)
    asked = concat([-2.0 * wanted, wanted.cut(0, 1, 1) * 0.0 + 1.0], 1)
    around = (np.arange(-1, 2)[:, None] * width + np.arange(-1, 2)).ravel()

    def search(rings: Value, own: Value, planes: Value) -> list[Value]:
        # The least of each block first: ArgMin over everything takes as long as the product.
        distances = (asked @ rings).reshape(-1, BLOCK)
        blocks = keys.places.shape[1] // BLOCK
        block = op("ReduceMin", distances, [1]).reshape(-1, blocks).argmin(1)
        within = distances.take(arange(block.shape()) * blocks + block).argmin(1)
        near = own.take(block * BLOCK + within).unsqueeze(1) + around
        errors = _described(planes, near, key_ink) - wanted.unsqueeze(1)
        costs = op("ReduceSumSquare", errors, [2], keepdims=0)
        best = costs.argmin(1).unsqueeze(1)
        return [op("GatherElements", each, best, axis=1).reshape(-1) for each in (costs, near)]

    costs, found = scan(search, [known, places, blurred])
    return costs.transpose(1, 0), (found + starts).transpose(1, 0)


def _described(blurred: Value, places: Value, paper: Value) -> Value:
    """(...) flat positions in the first plane of a frame -> (..., rings)."""
    samples = [
        (BLURS.index(blur), radius * np.sin(turn), radius * np.cos(turn), weight)
        for blur, radius, count, weight in RINGS
        for turn in np.arange(count) * 2 * np.pi / count
    ]
    plane, down, across = np.round(samples)[:, :3].T.astype(np.int64)
    offsets = (plane * paper.shape(2, 3) + down) * paper.shape(3) + across
    return _at(blurred, places.unsqueeze(-1) + offsets) * np.array(samples)[:, 3]


def _blurred(ink: Value) -> Value:
    """(n, 1, h, w) -> (n, blurs, h, w). Products with a band are quicker here than convolutions."""

    def band(side: Value, blur: float) -> Value:
        apart = (arange(side).unsqueeze(1) - arange(side)).real()
        bell = op("Exp", op("Max", apart * apart * (-0.5 / blur**2), -20.0))
        return bell * float(1 / (blur * np.sqrt(2 * np.pi)))

    return concat([band(ink.shape(2, 3), b) @ ink @ band(ink.shape(3), b) for b in BLURS], 1)


def _nearness(ink: Value) -> Value:
    """About exp(-distance to a line / 2), grown a pixel at a time."""
    near = ink
    for _ in range(NEAR):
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
    share = op("Mean", *(op("Min", way, 1.0) for way in ways))
    return share * share


def _bell(apart: NDArray[np.int64], reach: float) -> NDArray[np.float32]:
    bell = np.exp(np.maximum(-0.5 * (apart / reach) ** 2, -20))
    return np.asarray(bell / bell.sum(1, keepdims=True), np.float32)
