"""A sprite generator and its discriminator, as one checked model file."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from texgen.errors import TexgenError
from texgen.image.arrays import Image
from texgen.models.session import open_session
from texgen.sprites.dcgan import SpriteDescription
from texgen.sprites.sampler import Learned

from .graph import Signature, Value, build, concat, op, serialise
from .layers import Exportable, round_to_half

TOLERANCE = 2e-3  # of white, and of a score's size
AGREEMENT = 0.99  # of the pixels; a near-tie for alpha or a colour may fall the other way
SPRITE_COUNTS, SHEET_COUNTS = (3, 32), (1, 3)  # the batch sizes that are checked


def premultiplied(sprites: Tensor) -> Tensor:
    """(n, 4, h, w), so that no network sees the colour under a transparent pixel."""
    return torch.cat([sprites[:, :3] * sprites[:, 3:], sprites[:, 3:]], 1)


def premultiplied_onnx(sprites: Value) -> Value:
    alpha = sprites.slice(3, 4, 1)
    return concat([sprites.slice(0, 3, 1) * alpha, alpha], 1)


def to_pixels(frames: Tensor, learned: Learned) -> Image:
    """A generator's frames -> (n, h, w, 4) sprites or sheets in 0..1, as the model gives them."""
    width, height = learned.frame_size
    pixels = torch.cat([frames[:, :3] / 2 + 0.5, frames[:, 3:]], 1)[..., :height, :width]
    sprites: Any = pixels.permute(0, 2, 3, 1).cpu().numpy()
    if layout := learned.layout:
        sprites = layout.sheets(sprites.reshape(-1, len(layout.drawn), height, width, 4))
    return np.asarray(sprites)


def _to_pixels_onnx(frames: Value, learned: Learned) -> Value:
    width, height = learned.frame_size
    pixels = concat([frames.slice(0, 3, 1) * 0.5 + 0.5, frames.slice(3, 4, 1)], 1)
    pixels = pixels.slice(0, height, 2).slice(0, width, 3).transpose(0, 2, 3, 1)
    if not (layout := learned.layout):
        return pixels
    # Each cell takes its frame, or an empty one that is added last.
    sources = np.full((layout.rows, layout.columns), len(layout.drawn))
    sources.flat[layout.drawn] = range(len(layout.drawn))
    pixels = op("Pad", pixels.reshape(-1, len(layout.drawn), height, width, 4), [0, 1], None, [1])
    cells = pixels.take(sources, 1).transpose(0, 1, 3, 2, 4, 5)
    return cells.reshape(-1, learned.height, learned.width, 4)


def _relative(count: int) -> Image:
    """(count,) weights that take the mean score of a sprite's parts from its own.

    That leaves what the splice costs, and not how the discriminator likes that kind of sprite.
    """
    return np.array([1, *(-1 / (count - 1) for _ in range(1, count))], np.float32)


@torch.no_grad()
def export_dcgan(
    generator: Exportable, discriminator: Exportable, about: SpriteDescription
) -> bytes:
    """The networks: on the CPU, in eval mode. Their weights are rounded, to halve the file.

    generator: (n, noise), (n,) classes -> the sprites, and then any parts that they are made of.
    Each is (n * frames, 4, h, w) on a canvas at least a frame's: colour in -1..1, and alpha.
    discriminator: premultiplied frames and their classes -> scores.
    """
    learned = about.learned
    frames = len(learned.layout.drawn) if learned.layout else 1
    for network in (generator, discriminator):
        round_to_half(network)

    def body(noise: Value, classes: Value) -> list[Value]:
        outputs = generator.to_onnx(noise, classes)
        own = op("Tile", classes.unsqueeze(1), [1, frames]).reshape(-1)
        scores = discriminator.to_onnx(
            premultiplied_onnx(concat(outputs, 0)), concat([own] * len(outputs), 0)
        )
        scores = scores.reshape(len(outputs), -1, frames).mean(2)
        return [_to_pixels_onnx(outputs[0], learned), _relative(len(outputs)) @ scores]

    inputs: Signature = {"noise": (np.float32, ["n", about.noise]), "classes": (np.int64, ["n"])}
    outputs: Signature = {
        "sprites": (np.float32, ["n", learned.height, learned.width, 4]),
        "scores": (np.float32, ["n"]),
    }
    model = serialise(build(body, inputs, outputs), about)
    session, random = open_session(model, "the exported model", "cpu"), np.random.default_rng(0)
    for count in SHEET_COUNTS if learned.layout else SPRITE_COUNTS:
        noise = random.standard_normal((count, about.noise), np.float32)
        classes = torch.arange(count) % len(learned.classes)
        pixels, scores = session.run(noise=noise, classes=classes.numpy())
        outputs = generator(torch.tensor(noise), classes)
        agrees = np.abs(pixels - to_pixels(outputs[0], learned)) <= TOLERANCE
        own = [discriminator(premultiplied(x), classes.repeat_interleave(frames)) for x in outputs]
        expected = _relative(len(own)) @ torch.stack(own).view(-1, count, frames).mean(2).numpy()
        error = np.median(np.abs(scores - expected)) / max(1, np.abs(expected).max())
        if not (agrees.mean() >= AGREEMENT and error <= TOLERANCE):
            raise TexgenError("export refused: the graph differs from the networks")
    return model
