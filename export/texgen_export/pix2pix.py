"""A Pix2Pix generator, and any k-NN prior with its key frames, as one checked model file.

`PaintGenerator` is an interface: the U-Net is in training/texgen_training/pix2pix/networks.py.
"""

from typing import Literal

import numpy as np
import torch

from texgen.errors import TexgenError
from texgen.image.arrays import Image
from texgen.models.session import open_session
from texgen.painting.character import LINE, PaintDescription

from .graph import Signature, Value, build, constant, op, serialise, vector
from .knn_prior import LINE_PLANES, FrameIndex, compile_prior, knn_prior, sum_of_planes
from .layers import Exportable, round_to_half

TOLERANCE = 5e-3  # of a probability, or of white
AGREEMENT = 0.99  # of the pixels; a near-tie between two neighbours may fall the other way
MIN_LOGIT = -30.0  # below the greatest; lower ones would give denormal numbers, which are slow
CHECKED_SIZES = (45, 70), (96, 64)


class PaintGenerator(Exportable):
    """(n, planes, h, w) -> the same: `knn_prior` to logits or, for smooth art, lines to paint."""

    stride: int  # both sides are multiples of it


def _softmax(logits: Value, count: int) -> Value:
    """Across planes, where ONNX Runtime's own is several times slower."""
    weights = op("Max", logits - logits.max(1, keepdims=True), MIN_LOGIT).exp()
    return weights / sum_of_planes(weights, count)


@torch.no_grad()
def export_pix2pix(
    generator: PaintGenerator, index: FrameIndex | None, about: PaintDescription, sample: Image
) -> bytes:
    """generator: on the CPU, in eval mode. sample: (channels, h, w) lines to check it on."""
    round_to_half(generator)
    character, stride = about.character, generator.stride
    mode: Literal["constant", "edge"] = "constant" if index else "edge"
    line_mask = np.float32(-1e4) * (np.arange(character.planes) == LINE)[:, None, None]

    def body(lines: Value) -> list[Value]:
        size = lines.shape(1)
        pads = vector(0, 0, 0, 0, 0, 0, (stride - size % stride) % stride)
        padded = op("Pad", lines.unsqueeze(0), pads, mode=mode)
        if index:
            planes = knn_prior(padded, index, character.planes)
            paint = _softmax(generator.to_onnx(planes) + line_mask, character.planes)
            confidence = planes.slice(LINE_PLANES + 1, LINE_PLANES + 2, 1) * padded
            fit = confidence.sum(0, 1, 2, 3) / (padded.sum(0, 1, 2, 3) + 1e-6)
        else:
            paint, fit = op("Clip", generator.to_onnx(padded), 0.0, 1.0), constant(1.0)
        return [op("Slice", paint.take(0), [0, 0], size, [1, 2]), fit]

    inputs: Signature = {"lines": (np.float32, [character.channels, "h", "w"])}
    shape: list[int | str] = [character.planes, "h", "w"]
    outputs: Signature = {"paint": (np.float32, shape), "fit": (np.float32, [])}
    model = serialise(build(body, inputs, outputs), about)
    session = open_session(model, "the exported model", "cpu")
    prior = compile_prior(index, character.planes) if index else None
    for height, width in CHECKED_SIZES:
        lines = np.pad(sample, ((0, 0), (0, height), (0, width)))[:, :height, :width].copy()
        pads = (0, 0), (0, -height % stride), (0, -width % stride)
        padded = torch.tensor(np.pad(lines, pads, mode))[None]
        if index and prior:
            planes = torch.tensor(prior(padded[0, 0].numpy(), np.zeros(len(index.paints), bool)))
            expected = (generator(planes[None]) + torch.tensor(line_mask)).softmax(1)
        else:
            expected = generator(padded).clamp(0, 1)
        error = np.abs(session.run(lines=lines)[0] - expected[0, :, :height, :width].numpy()).max(0)
        if not (error <= TOLERANCE).mean() >= AGREEMENT:
            raise TexgenError("export refused: the graph differs from the network")
    return model
