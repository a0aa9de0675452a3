"""A painting network, and the key frames that guide it, as one checked model file."""

from abc import abstractmethod
from collections.abc import Callable

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from texgen.errors import TexgenError
from texgen.image.arrays import Image, Mask
from texgen.models.session import open_session
from texgen.painting.character import LINE, PaintDescription

from ..graph import Signature, Value, build, constant, describe, op, vector
from ..layers import round_to_half
from .hints import SEEN, Keys, hints

TOLERANCE = 5e-3  # of a chance, or of white
AGREEMENT = 0.99  # of the pixels; a near-tie between two finds may fall the other way
CHECKED_SIZES = (45, 70), (96, 64)

Hinter = Callable[[Mask, NDArray[np.bool_]], Image]


class PaintNetwork(torch.nn.Module):
    """What export needs of a generator: forward((n, planes, h, w)) -> (n, planes, h, w).

    With a palette, that is from `hints` to logits. For smooth art, it is from lines to paint.
    Both sides are multiples of `stride`.
    """

    stride: int

    @abstractmethod
    def graph(self, planes: Value) -> Value:
        """The same as graph nodes."""


def hinter(keys: Keys, paints: int) -> Hinter:
    """(h, w) lines, and which keys have no vote -> (planes, h, w) hints."""
    inputs: Signature = {
        "ink": (np.float32, [1, 1, "h", "w"]),
        "barred": (np.float32, [len(keys.ink)]),
    }
    graph = build(
        lambda ink, barred: [hints(ink, keys, paints, barred)],
        inputs,
        {"hints": (np.float32, [1, "planes", "h", "w"])},
    )
    session = open_session(graph.SerializeToString(), "the key frames", "cpu")
    return lambda ink, barred: session.run(
        ink=ink[None, None].astype(np.float32), barred=barred.astype(np.float32)
    )[0][0]


def export_pix2pix(
    network: PaintNetwork, keys: Keys | None, description: PaintDescription, sample: Image
) -> bytes:
    """network: on the CPU, in eval mode. sample: (channels, h, w) lines to check it on."""
    round_to_half(network)
    character = description.character

    def body(lines: Value) -> list[Value]:
        size = lines.shape(1)
        pads = vector(0, 0, 0, 0, 0, 0, (network.stride - size % network.stride) % network.stride)
        whole = op("Pad", lines.unsqueeze(0), pads, mode="constant" if keys else "edge")
        if keys:
            planes = hints(whole, keys, character.planes)
            paint = op("Softmax", network.graph(planes) + _no_line(character.planes), axis=1)
            trust = planes.cut(SEEN + 1, SEEN + 2, 1) * whole
            fit = trust.sum(0, 1, 2, 3) / (whole.sum(0, 1, 2, 3) + 1e-6)
        else:
            paint, fit = op("Clip", network.graph(whole), 0.0, 1.0), constant(1.0)
        return [op("Slice", paint.take(0), [0, 0], size, [1, 2]), fit]

    inputs: Signature = {"lines": (np.float32, [character.channels, "h", "w"])}
    outputs: Signature = {
        "paint": (np.float32, [character.planes, "h", "w"]),
        "fit": (np.float32, []),
    }
    model = describe(build(body, inputs, outputs), description)
    _check(model, network, keys, character.planes, sample)
    return model


def _no_line(paints: int) -> Image:
    return np.asarray(-1e4 * (np.arange(paints) == LINE)[:, None, None], np.float32)


@torch.no_grad()
def _check(
    model: bytes, network: PaintNetwork, keys: Keys | None, paints: int, sample: Image
) -> None:
    session = open_session(model, "the exported model", "cpu")
    hinted = hinter(keys, paints) if keys else None
    for height, width in CHECKED_SIZES:
        lines = np.pad(sample, ((0, 0), (0, height), (0, width)))[:, :height, :width].copy()
        pads = 0, -width % network.stride, 0, -height % network.stride
        whole = functional.pad(torch.tensor(lines)[None], pads, "constant" if keys else "replicate")
        wanted: Tensor
        if keys and hinted:
            planes = torch.tensor(hinted(whole[0, 0].numpy(), np.zeros(len(keys.ink), bool)))
            wanted = (network(planes[None]) + torch.tensor(_no_line(paints))).softmax(1)
        else:
            wanted = network(whole).clamp(0, 1)
        error = np.abs(session.run(lines=lines)[0] - wanted[0, :, :height, :width].numpy()).max(0)
        if not (error <= TOLERANCE).mean() >= AGREEMENT:
            raise TexgenError("export refused: the graph differs from the network")
