"""Paint the frames that were held out, and mark them against the artist's."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from texgen.image.arrays import Image, Mask, Pixels
from texgen.painting import postprocessing
from texgen.painting.character import BARE, LINE
from texgen.painting.key_frames import KeyFrames
from texgen.painting.painter import MARGIN
from texgen.painting.previews import as_lines, as_painted, in_rows
from texgen_export.pix2pix import hinter

from .data import keys_of, voters
from .networks import UNet

NEARLY = 24  # of 255, in each channel: smooth paint that is this close is right
SHOWN = 6  # frames
WRONG = 255, 0, 255, 255


class Exam:
    """Only the frames that were learned vote, so the mark is what a new frame can expect."""

    def __init__(self, frames: KeyFrames, learned: Sequence[int], held_out: Sequence[int]) -> None:
        self._character = character = frames.character
        pads = (*[(MARGIN * character.is_cut_out,) * 2] * 2, (0, 0))
        self._lines = [np.pad(frames.lines[i], pads) for i in held_out]
        self._truths = [np.pad(frames.paint[i], pads) for i in held_out]
        self._planes = [each.transpose(2, 0, 1) / np.float32(255) for each in self._lines]
        if character.paints:
            keys = keys_of(frames, voters(frames, learned))
            hinted, barred = hinter(keys, character.planes), np.zeros(len(keys.ink), bool)
            self._planes = [hinted(each[..., 0] > 0, barred) for each in self._lines]

    def right(self, network: UNet) -> float:
        """Of the pixels that need paint or got some, the share that is the artist's."""
        marks = [1 - wrong.sum() / max(1, judged.sum()) for _, wrong, judged in self._sat(network)]
        return round(float(np.mean(marks)), 4)

    def picture(self, network: UNet) -> Pixels:
        character = self._character
        sat = [each for each, _ in zip(self._sat(network), range(SHOWN), strict=False)]
        ours = [as_painted(paint, character) for paint, _, _ in sat]
        marked = [
            np.where(wrong[..., None], np.array(WRONG, np.uint8), picture)
            for picture, (_, wrong, _) in zip(ours, sat, strict=True)
        ]
        return in_rows(
            {
                "Lines that it does not learn from": [*map(as_lines, self._lines[:SHOWN])],
                "Its paint": ours,
                "Yours": [as_painted(truth, character) for truth in self._truths[:SHOWN]],
                "Where they differ": marked,
            }
        )

    def _sat(self, network: UNet) -> Iterator[tuple[Pixels, Mask, Mask]]:
        """Each frame's paint, where it is wrong, and where it is judged."""
        for planes, truth in zip(self._planes, self._truths, strict=True):
            drawn = _drawn(network, planes)
            if self._character.paints:
                drawn[LINE] = -torch.inf
                paints, sureness = postprocessing.chosen(drawn.softmax(0).numpy(), planes[0] > 0)
                paint = postprocessing.within_figure(paints, sureness, self._character.spills)[
                    ..., None
                ]
                judged = ((paint != BARE) | (truth != BARE)) & (truth != LINE)
                yield paint, (paint != truth)[..., 0], judged[..., 0]
            else:
                paint = (255 * drawn[:-1].clamp(0, 1)).round().byte().permute(1, 2, 0).numpy()
                wrong = np.abs(paint - truth.astype(int)).max(2) > NEARLY
                yield paint, wrong, wrong | truth.any(2)


@torch.no_grad()
def _drawn(network: UNet, planes: Image) -> Tensor:
    (height, width), device = planes.shape[1:], network.head.weight.device
    pads = 0, -width % network.stride, 0, -height % network.stride
    whole = functional.pad(torch.tensor(planes)[None], pads, "replicate")
    drawn: Tensor = network(whole.to(device))
    return drawn[0, :, :height, :width].cpu()
