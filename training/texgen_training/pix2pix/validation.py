"""Paint the frames that were held out, and score them against the artist's."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from texgen.image.arrays import Image, Mask, Pixels, to_float
from texgen.painting.character import BARE, LINE
from texgen.painting.key_frames import KeyFrames
from texgen.painting.painter import with_margin
from texgen.painting.postprocessing import despeckled_argmax, remove_leaks
from texgen.painting.previews import as_lines, as_painted, in_rows
from texgen_export.knn_prior import compile_prior

from .data import index_of, reference_frames
from .networks import UNetGenerator

TOLERANCE = 24  # of 255, in each channel: smooth paint that is this close is right
SHOWN = 6  # frames
ERROR_COLOUR = np.array([255, 0, 255, 255], np.uint8)


class ValidationSet:
    """Its prior comes from the training frames only, so it scores as a new frame would."""

    def __init__(self, frames: KeyFrames, training_set: list[int], held_out: list[int]) -> None:
        self._character = character = frames.character
        self._lines = [with_margin(frames.lines[i], character) for i in held_out]
        self._targets = [with_margin(frames.paint[i], character) for i in held_out]
        self._planes = [to_float(each.transpose(2, 0, 1)) for each in self._lines]
        if character.paints:
            index = index_of(frames, reference_frames(frames, training_set))
            prior = compile_prior(index, character.planes)
            excluded = np.zeros(len(index.paints), bool)
            self._planes = [prior(each[..., 0] > 0, excluded) for each in self._lines]

    def accuracy(self, generator: UNetGenerator) -> float:
        """Pixel accuracy, over the pixels that need paint or got some."""
        predictions = self._predictions(generator)
        scores = [1 - wrong.sum() / max(1, scored.sum()) for _, wrong, scored in predictions]
        return round(float(np.mean(scores)), 4)

    def picture(self, generator: UNetGenerator) -> Pixels:
        ours, marked = [], []
        for paint, wrong, _ in islice(self._predictions(generator), SHOWN):
            ours.append(as_painted(paint, self._character))
            marked.append(np.where(wrong[..., None], ERROR_COLOUR, ours[-1]))
        rows = {
            "Lines that it does not learn from": [*map(as_lines, self._lines[:SHOWN])],
            "Its paint": ours,
            "Yours": [as_painted(target, self._character) for target in self._targets[:SHOWN]],
            "Where they differ": marked,
        }
        return in_rows(rows)

    def _predictions(self, generator: UNetGenerator) -> Iterator[tuple[Pixels, Mask, Mask]]:
        """Each frame's paint, where it is wrong, and where it is scored."""
        for planes, target in zip(self._planes, self._targets, strict=True):
            output = _forward(generator, planes)
            if self._character.paints:
                output[LINE] = -torch.inf
                paints, confidence = despeckled_argmax(output.softmax(0).numpy(), planes[0] > 0)
                paint = remove_leaks(paints, confidence, self._character.spills)[..., None]
                scored = ((paint != BARE) | (target != BARE)) & (target != LINE)
                yield paint, (paint != target)[..., 0], scored[..., 0]
            else:
                paint = (255 * output[:-1].clamp(0, 1)).round().byte().permute(1, 2, 0).numpy()
                wrong = np.abs(paint - target.astype(int)).max(2) > TOLERANCE
                yield paint, wrong, wrong | target.any(2)


@torch.no_grad()
def _forward(generator: UNetGenerator, planes: Image) -> Tensor:
    (height, width), device = planes.shape[1:], generator.head.weight.device
    pads = 0, -width % generator.stride, 0, -height % generator.stride
    padded = functional.pad(torch.tensor(planes)[None], pads, "replicate")
    output: Tensor = generator(padded.to(device))
    return output[0, :, :height, :width].cpu()
