"""Pix2Pix's data: the validation split, and augmented crops with a leave-one-out k-NN prior."""

import json
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import ndimage
from torch import Tensor
from torch.nn import functional

from texgen.image.arrays import Mask, Pixels
from texgen.painting.key_frames import KeyFrames
from texgen.painting.painter import MARGIN, with_margin
from texgen_export.knn_prior import LINE_PLANES, LINE_REACH, FrameIndex, compile_prior

from ..checkpoint import digest, under
from .config import Preset

HELD_OUT, MAX_HELD_OUT = 8, 24  # one frame in this many is for validation, up to this many
MAX_INDEXED_FRAMES, MAX_INDEXED_PIXELS = 64, 400_000  # for the prior: more is better, and slower
FRESH_EVERY = 8  # steps between new examples, each of whose priors takes about as long as a step
POOL_NUMBERS = 300_000_000  # in the cached examples: bounds the memory
CALIBRATION_FRAMES, CALIBRATION_CROPS = 16, 48  # that batch norm is recalibrated on
WARPED_SHARE = 0.8  # share of the crops that are warped; the others keep the artist's exact pixels
ROTATION, STRETCH = 0.2, 0.1  # standard deviations of the affine warp: radians, and a share
ELASTIC, ELASTIC_SPACING = 2.0, 20  # pixels: the elastic warp's deviation, and its knots' spacing
PRIOR_DROPOUT, PRIOR_CUTOUT = 0.2, 0.3  # shares of crops that lose all or part of the prior
Sides = tuple[int, ...]  # height and width


class Example(NamedTuple):
    planes: Tensor  # (h, w, c)
    paint: Tensor  # (h, w, c)
    painted_at: NDArray[np.int64]  # (n, 2) positions that have paint


def frames_digest(character: Mapping[str, Any], lines: list[Pixels], paint: list[Pixels]) -> str:
    """character: as a dict. Only its values count, so that no Python name reaches the digest."""
    pairs = (a.tobytes() + b.tobytes() for a, b in zip(lines, paint, strict=True))
    return digest([json.dumps(list(character.values()), sort_keys=True).encode(), *pairs])


def stored_frames(tensors: Mapping[str, Tensor]) -> tuple[list[Pixels], list[Pixels]]:
    """The lines and paint in a learner's state."""
    lines, paint = under(tensors, "lines"), under(tensors, "paint")
    names = [str(i) for i in range(len(lines))]
    return [lines[n].numpy() for n in names], [paint[n].numpy() for n in names]


def held_out(count: int) -> list[int]:
    """The validation frames: evenly spread, as in-betweens lie among the key frames."""
    held = int(np.clip(round(count / HELD_OUT), 1, MAX_HELD_OUT))
    return [(2 * each + 1) * count // (2 * held) for each in range(held)]


def reference_frames(frames: KeyFrames, among: Sequence[int]) -> list[int]:
    """Which of those frames go into the k-NN prior's index."""
    inks = (np.pad(frames.lines[i][..., 0], LINE_REACH) for i in among[:: len(among) // 16 + 1])
    areas = [np.count_nonzero(ndimage.maximum_filter(ink, 2 * LINE_REACH + 1)) for ink in inks]
    most = int(np.clip(MAX_INDEXED_PIXELS // np.mean(areas), 8, MAX_INDEXED_FRAMES))
    count = min(len(among), most)
    return [among[each * len(among) // count] for each in range(count)]


def index_of(frames: KeyFrames, chosen: Sequence[int]) -> FrameIndex:
    inks = [frames.lines[i][..., 0] > 0 for i in chosen]
    return FrameIndex.of(inks, [frames.paint[i][..., 0] for i in chosen])


class Batches:
    """A step's batch depends only on its number and torch's generator, so a run can resume."""

    def __init__(self, frames: KeyFrames, indices: list[int], preset: Preset, seed: int) -> None:
        """indices: of the frames in the training set."""
        self._frames, self._training_set, self._preset, self._seed = frames, indices, preset, seed
        self._has_palette, self._pool = bool(frames.character.paints), dict[int, Example]()
        if self._has_palette:
            references = reference_frames(frames, indices)
            self._references = np.array(references)
            self._prior = compile_prior(index_of(frames, references), frames.character.planes)
            area = np.mean([np.prod(np.add(each.shape[:2], 2 * MARGIN)) for each in frames.lines])
            self._pool_size = max(16, int(POOL_NUMBERS / (3 * frames.character.planes * area)))

    def batch(self, step: int) -> tuple[Tensor, Tensor]:
        """(n, planes, crop, crop), and the paint for it: (n, 1 or 4 × layers, crop, crop) uint8."""
        random = np.random.default_rng(int(torch.randint(2**62, ())))
        first, last = 0, len(self._training_set)
        if self._has_palette:
            last = min(last, self._pool_size) + step // FRESH_EVERY
            first = max(0, last - self._pool_size)
            self._pool = {number: each for number, each in self._pool.items() if number >= first}
        return self._crops(random.integers(first, last, self._preset.batch).tolist(), random)

    @cached_property
    def calibration_batch(self) -> Tensor:
        """The planes of a large batch that is always the same."""
        size, count = len(self._training_set), min(len(self._training_set), CALIBRATION_FRAMES)
        numbers = [each % count * size // count for each in range(CALIBRATION_CROPS)]
        return self._crops(numbers, np.random.default_rng(self._seed))[0]

    def _crops(self, numbers: list[int], random: np.random.Generator) -> tuple[Tensor, Tensor]:
        crops = [self._crop(self._example(number), random) for number in numbers]
        planes, paint = (torch.stack(each).permute(0, 3, 1, 2) for each in zip(*crops, strict=True))
        return planes, paint

    def _example(self, number: int) -> Example:
        if number not in self._pool:
            index = self._training_set[number % len(self._training_set)]
            lines = with_margin(self._frames.lines[index], self._frames.character)
            paint = with_margin(self._frames.paint[index], self._frames.character)
            if self._has_palette:
                planes, paint = self._with_prior(lines[..., 0] > 0, paint, index, number)
            else:
                planes = torch.tensor(lines)
            found = np.argwhere(paint[::2, ::2].any(2)) * 2
            found = found[:: len(found) // 1000 + 1] if len(found) else np.array([[MARGIN] * 2])
            self._pool[number] = Example(planes, torch.tensor(paint), found)
        return self._pool[number]

    def _with_prior(self, ink: Mask, paint: Pixels, index: int, n: int) -> tuple[Tensor, Pixels]:
        """After the first epoch, example n may be warped, and get its prior from fewer frames."""
        random, own = np.random.default_rng([self._seed, n]), self._references == index
        excluded = own
        if n >= len(self._training_set):
            excluded = own | (random.random(len(own)) < random.choice([0, 0.3, 0.6]))
            if random.random() < 0.5:
                grid = _warp_grid(random, ink.shape, np.array(ink.shape) // 2, ink.shape, 0.6)
                ink, paint = ink[grid], paint[grid]
        planes = torch.tensor(self._prior(ink, own if excluded.all() else excluded))
        return planes.permute(1, 2, 0).contiguous().bfloat16(), paint

    def _crop(self, example: Example, random: np.random.Generator) -> tuple[Tensor, Tensor]:
        (planes, paint, painted_at), side = example, self._preset.crop
        height, width = paint.shape[:2]
        # The middle of a small figure is in every crop, and all of a large one is in some.
        reach = min(1.0, 0.4 * max(height, width) / side)
        centre = painted_at.mean(0) * (1 - reach) + reach * random.choice(painted_at)
        strength = float(random.random() < WARPED_SHARE)
        rows, columns = _warp_grid(random, (side, side), centre.round(), (height, width), strength)
        flat = torch.tensor(rows * width + columns).flatten()
        planes = planes.flatten(0, 1).index_select(0, flat).view(side, side, -1)
        paint = paint.flatten(0, 1).index_select(0, flat).view(side, side, -1)
        if not self._has_palette:
            return planes / 255, paint
        chance, (top, left) = random.random(), random.integers(-10, side - 20, 2).clip(0)
        if chance < PRIOR_DROPOUT:
            planes[..., LINE_PLANES:] = 0
        elif chance < PRIOR_DROPOUT + PRIOR_CUTOUT:
            planes[top : top + side // 2, left : left + side // 2, LINE_PLANES:] = 0
        return planes, paint


def _warp_grid(
    random: np.random.Generator, size: Sides, centre: Pixels, bounds: Sides, strength: float
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The rows and columns of a window about `centre`, under an affine and an elastic warp."""
    angle = random.normal() * ROTATION * strength
    tall, wide, shear = random.normal(size=3) * STRETCH * strength
    rotation = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    matrix = rotation @ np.array([[1 + tall, 0], [shear, 1 + wide]])
    offsets = np.indices(size) - np.reshape(size, (2, 1, 1)) // 2
    counts = [side // ELASTIC_SPACING + 2 for side in size]
    knots = random.normal(0, ELASTIC * strength, (1, 2, *counts))
    elastic = functional.interpolate(torch.tensor(knots), size, mode="bicubic")[0].numpy()
    positions = np.tensordot(matrix, offsets, 1) + elastic + centre.reshape(2, 1, 1)
    rows, columns = np.rint(positions).astype(np.int64).clip(0, np.reshape(bounds, (2, 1, 1)) - 1)
    return rows, columns
