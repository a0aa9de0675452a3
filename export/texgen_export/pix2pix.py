"""A Pix2Pix generator, and any k-NN prior with its key frames, as one checked model file."""

from abc import abstractmethod

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from texgen.errors import TexgenError
from texgen.image.arrays import Image
from texgen.models.session import open_session
from texgen.painting.character import LINE, PaintDescription

from .graph import Signature, Value, build, constant, op, serialise, vector
from .knn_prior import LINE_PLANES, FrameIndex, compile_prior, knn_prior
from .layers import round_to_half

TOLERANCE = 5e-3  # of a probability, or of white
AGREEMENT = 0.99  # of the pixels; a near-tie between two neighbours may fall the other way
CHECKED_SIZES = (45, 70), (96, 64)


class PaintGenerator(torch.nn.Module):
    """What export needs of a generator: forward((n, planes, h, w)) -> (n, planes, h, w).

    With a palette, that is from `knn_prior` to logits. For smooth art, it is from lines to paint.
    Both sides are multiples of `stride`.
    """

    stride: int

    @abstractmethod
    def to_onnx(self, planes: Value) -> Value:
        """`forward`, as ONNX nodes."""


def export_pix2pix(
    generator: PaintGenerator,
    index: FrameIndex | None,
    description: PaintDescription,
    sample: Image,
) -> bytes:
    """network: on the CPU, in eval mode. sample: (channels, h, w) lines to check it on."""
    round_to_half(generator)
    character = description.character

    def body(lines: Value) -> list[Value]:
        size = lines.shape(1)
        pads = vector(
            0, 0, 0, 0, 0, 0, (generator.stride - size % generator.stride) % generator.stride
        )
        padded = op("Pad", lines.unsqueeze(0), pads, mode="constant" if index else "edge")
        if index:
            planes = knn_prior(padded, index, character.planes)
            paint = op("Softmax", generator.to_onnx(planes) + _line_mask(character.planes), axis=1)
            confidence = planes.slice(LINE_PLANES + 1, LINE_PLANES + 2, 1) * padded
            fit = confidence.sum(0, 1, 2, 3) / (padded.sum(0, 1, 2, 3) + 1e-6)
        else:
            paint, fit = op("Clip", generator.to_onnx(padded), 0.0, 1.0), constant(1.0)
        return [op("Slice", paint.take(0), [0, 0], size, [1, 2]), fit]

    inputs: Signature = {"lines": (np.float32, [character.channels, "h", "w"])}
    outputs: Signature = {
        "paint": (np.float32, [character.planes, "h", "w"]),
        "fit": (np.float32, []),
    }
    model = serialise(build(body, inputs, outputs), description)
    _check(model, generator, index, character.planes, sample)
    return model


def _line_mask(paints: int) -> Image:
    return np.asarray(-1e4 * (np.arange(paints) == LINE)[:, None, None], np.float32)


@torch.no_grad()
def _check(
    model: bytes, generator: PaintGenerator, index: FrameIndex | None, paints: int, sample: Image
) -> None:
    session = open_session(model, "the exported model", "cpu")
    prior = compile_prior(index, paints) if index else None
    for height, width in CHECKED_SIZES:
        lines = np.pad(sample, ((0, 0), (0, height), (0, width)))[:, :height, :width].copy()
        pads = 0, -width % generator.stride, 0, -height % generator.stride
        padded = functional.pad(
            torch.tensor(lines)[None], pads, "constant" if index else "replicate"
        )
        expected: Tensor
        if index and prior:
            planes = torch.tensor(prior(padded[0, 0].numpy(), np.zeros(len(index.ink), bool)))
            expected = (generator(planes[None]) + torch.tensor(_line_mask(paints))).softmax(1)
        else:
            expected = generator(padded).clamp(0, 1)
        error = np.abs(session.run(lines=lines)[0] - expected[0, :, :height, :width].numpy()).max(0)
        if not (error <= TOLERANCE).mean() >= AGREEMENT:
            raise TexgenError("export refused: the graph differs from the network")
