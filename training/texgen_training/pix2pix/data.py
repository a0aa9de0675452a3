"""Batches from a few frames: bent, cropped, and hinted by the other frames only."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import ndimage
from torch import Tensor
from torch.nn import functional

from texgen.image.arrays import Pixels
from texgen.painting.key_frames import KeyFrames
from texgen.painting.painter import MARGIN
from texgen_export.pix2pix import hinter
from texgen_export.pix2pix.hints import NEAR, SEEN, Keys

from .presets import Preset

HELD_OUT, MOST_HELD_OUT = 8, 24  # one frame in this many is never learned, up to this many
MOST_KEYS, KEY_PLACES = 64, 400_000  # more of either paints better, and more slowly
FRESH_EVERY = 8  # steps between newly hinted frames, each of which takes about as long as a step
POOL_NUMBERS = 300_000_000  # in the hinted frames at hand
TYPICAL_FRAMES, TYPICAL_CROPS = 16, 48
BENT = 0.8  # share of the crops; the others keep the artist's exact pixels
TURN, STRETCH, SWAY, SWAY_SPAN = 0.2, 0.1, 2.0, 20  # radians, a share, and pixels
UNHINTED, HOLED = 0.2, 0.3  # shares of the crops that lose all or some hints, as a new pose does

Grid = tuple[NDArray[np.int64], NDArray[np.int64]]


class Example(NamedTuple):
    """planes, paint: (h, w, c). drawn: (n, 2), where there is something to learn."""

    planes: Tensor
    paint: Tensor
    drawn: NDArray[np.int64]


def held_out(count: int) -> list[int]:
    """Evenly spread, as the frames that are left to paint lie between those that are painted."""
    held = int(np.clip(round(count / HELD_OUT), 1, MOST_HELD_OUT))
    return [(2 * each + 1) * count // (2 * held) for each in range(held)]


def voters(frames: KeyFrames, among: Sequence[int]) -> list[int]:
    """Which of those frames serve as keys."""
    inks = (np.pad(frames.lines[i][..., 0], NEAR) for i in among[:: len(among) // 16 + 1])
    places = np.mean([np.count_nonzero(ndimage.maximum_filter(i, 2 * NEAR + 1)) for i in inks])
    count = min(len(among), int(np.clip(KEY_PLACES // places, 8, MOST_KEYS)))
    return [among[each * len(among) // count] for each in range(count)]


def keys_of(frames: KeyFrames, chosen: Sequence[int]) -> Keys:
    return Keys.of(
        [frames.lines[i][..., 0] > 0 for i in chosen], [frames.paint[i][..., 0] for i in chosen]
    )


class Batches:
    """A step's batch depends only on its number and torch's generator, so a run can resume."""

    def __init__(self, frames: KeyFrames, learned: list[int], preset: Preset, seed: int) -> None:
        self._frames, self._learned, self._preset, self._seed = frames, learned, preset, seed
        self._is_flat, self._pool = bool(frames.character.paints), dict[int, Example]()
        if self._is_flat:
            self._voters = np.array(voters(frames, learned))
            self._hinted = hinter(keys_of(frames, self._voters.tolist()), frames.character.planes)
            area = np.mean([np.prod(np.add(each.shape[:2], 2 * MARGIN)) for each in frames.lines])
            self._room = max(16, int(POOL_NUMBERS / (3 * frames.character.planes * area)))

    def batch(self, step: int) -> tuple[Tensor, Tensor]:
        """(n, planes, crop, crop), and the paint for it: (n, 1 or 4 × layers, crop, crop) uint8."""
        random = np.random.default_rng(int(torch.randint(2**62, ())))
        first, last = 0, len(self._learned)
        if self._is_flat:
            last = min(last, self._room) + step // FRESH_EVERY
            first = max(0, last - self._room)
            self._pool = {number: each for number, each in self._pool.items() if number >= first}
        return self._crops(random.integers(first, last, self._preset.batch).tolist(), random)

    def typical(self) -> Tensor:
        """The planes of a large batch that is always the same."""
        count = min(len(self._learned), TYPICAL_FRAMES)
        numbers = [each % count * len(self._learned) // count for each in range(TYPICAL_CROPS)]
        return self._crops(numbers, np.random.default_rng(self._seed))[0]

    def _crops(self, numbers: list[int], random: np.random.Generator) -> tuple[Tensor, Tensor]:
        crops = [self._crop(self._example(number), random) for number in numbers]
        planes, paint = (torch.stack(each).permute(0, 3, 1, 2) for each in zip(*crops, strict=True))
        return planes, paint

    def _example(self, number: int) -> Example:
        if number not in self._pool:
            index = self._learned[number % len(self._learned)]
            lines, paint = self._frames.lines[index], self._frames.paint[index]
            if self._frames.character.is_cut_out:
                pads = (MARGIN, MARGIN), (MARGIN, MARGIN), (0, 0)
                lines, paint = np.pad(lines, pads), np.pad(paint, pads)
            if self._is_flat:
                planes, paint = self._with_hints(lines[..., 0] > 0, paint, index, number)
            else:
                planes = torch.tensor(lines)
            drawn = np.argwhere(paint[::2, ::2].any(2)) * 2
            drawn = drawn[:: len(drawn) // 1000 + 1] if len(drawn) else np.array([[MARGIN] * 2])
            self._pool[number] = Example(planes, torch.tensor(paint), drawn)
        return self._pool[number]

    def _with_hints(
        self, ink: Pixels, paint: Pixels, index: int, number: int
    ) -> tuple[Tensor, Pixels]:
        """After the first round, a frame may be bent, and hear from only some of the others."""
        random, own = np.random.default_rng([self._seed, number]), self._voters == index
        barred = own
        if number >= len(self._learned):
            barred = own | (random.random(len(own)) < random.choice([0, 0.3, 0.6]))
            if random.random() < 0.5:
                grid = _grid(random, ink.shape, np.array(ink.shape) // 2, ink.shape, 0.6)
                ink, paint = ink[grid], paint[grid]
        planes = torch.tensor(self._hinted(ink, own if barred.all() else barred))
        return planes.permute(1, 2, 0).contiguous().bfloat16(), paint

    def _crop(self, example: Example, random: np.random.Generator) -> tuple[Tensor, Tensor]:
        side, (height, width) = self._preset.crop, example.paint.shape[:2]
        # The middle of a small figure is in every crop, and all of a large one is in some.
        reach = min(1.0, 0.4 * max(height, width) / side)
        centre = example.drawn.mean(0) * (1 - reach) + reach * random.choice(example.drawn)
        bend = float(random.random() < BENT)
        rows, columns = _grid(random, (side, side), centre.round(), (height, width), bend)
        flat = torch.tensor(rows * width + columns).flatten()
        planes, paint = (
            each.flatten(0, 1).index_select(0, flat).view(side, side, -1) for each in example[:2]
        )
        if not self._is_flat:
            return planes / 255, paint
        chance, (top, left) = random.random(), random.integers(-10, side - 20, 2).clip(0)
        if chance < UNHINTED:
            planes[..., SEEN:] = 0
        elif chance < UNHINTED + HOLED:
            planes[top : top + side // 2, left : left + side // 2, SEEN:] = 0
        return planes, paint


def _grid(
    random: np.random.Generator,
    size: Sequence[int],
    centre: NDArray[np.generic],
    bounds: Sequence[int],
    bend: float,
) -> Grid:
    """The rows and columns of a window about `centre` that is turned, stretched and swayed."""
    turn, (tall, wide, shear) = (
        random.normal() * TURN * bend,
        random.normal(size=3) * STRETCH * bend,
    )
    rotation = np.array([[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]])
    matrix = rotation @ np.array([[1 + tall, 0], [shear, 1 + wide]])
    offsets = np.indices(size) - np.reshape(size, (2, 1, 1)) // 2
    knots = random.normal(0, SWAY * bend, (1, 2, *(side // SWAY_SPAN + 2 for side in size)))
    sway = functional.interpolate(torch.tensor(knots), tuple(size), mode="bicubic")[0].numpy()
    places = np.tensordot(matrix, offsets, 1) + sway + centre.reshape(2, 1, 1)
    rows, columns = np.rint(places).astype(np.int64).clip(0, np.reshape(bounds, (2, 1, 1)) - 1)
    return rows, columns
