"""A sprite generator and its discriminator, as one checked model file."""

import numpy as np
import torch
from torch import Tensor

from texgen.errors import TexgenError
from texgen.models.session import open_session
from texgen.sprites.dcgan import SpriteDescription
from texgen.sprites.sampler import Learned

from .graph import Signature, Value, build, concat, op, serialise
from .layers import Exportable, round_to_half

TOLERANCE = 2e-3  # of white, and of a score's size
AGREEMENT = 0.99  # of the pixels; a near-tie for alpha may fall the other way
CHECKED_COUNTS = 3, 32


def to_premultiplied(output: Tensor, is_smooth: bool) -> Tensor:
    """(n, 4, h, w) RGBA. Pixel art's alpha is binary, by a straight-through estimator."""
    alpha = torch.sigmoid(2 * output[:, 3:])
    if not is_smooth:
        alpha = alpha + ((alpha > 0.5).float() - alpha).detach()
    return torch.cat([output[:, :3].clamp(-1, 1) * alpha, alpha], 1)


def to_pixels(output: Tensor, learned: Learned) -> Tensor:
    """(n, h, w, 4) in 0..1, as the model gives them."""
    alpha = to_premultiplied(output, not learned.art.palette)[:, 3:]
    pixels = torch.cat([output[:, :3].clamp(-1, 1) / 2 + 0.5, alpha], 1)
    return pixels[..., : learned.height, : learned.width].permute(0, 2, 3, 1)


@torch.no_grad()
def export_dcgan(
    generator: Exportable, discriminator: Exportable, about: SpriteDescription
) -> bytes:
    """The networks: on the CPU, in eval mode. Their weights are rounded, to halve the file.

    generator: (n, noise), (n,) classes -> (n, 4, h, w) on a canvas at least the sprites': colour of
    about -1..1, and half the logit of alpha. discriminator: premultiplied sprites, classes -> (n,).
    """
    learned = about.learned
    for network in (generator, discriminator):
        round_to_half(network)

    def body(noise: Value, classes: Value) -> list[Value]:
        output = generator.to_onnx(noise, classes)
        colour, logit = op("Clip", output.slice(0, 3, 1), -1.0, 1.0), output.slice(3, 4, 1)
        is_hard = bool(learned.art.palette)
        alpha = op("Greater", logit, 0.0).to_float() if is_hard else op("Sigmoid", 2.0 * logit)
        pixels = concat([colour * 0.5 + 0.5, alpha], 1).slice(0, learned.height, 2)
        score = discriminator.to_onnx(concat([colour * alpha, alpha], 1), classes)
        return [pixels.slice(0, learned.width, 3).transpose(0, 2, 3, 1), score]

    inputs: Signature = {"noise": (np.float32, ["n", about.noise]), "classes": (np.int64, ["n"])}
    outputs: Signature = {
        "sprites": (np.float32, ["n", learned.height, learned.width, 4]),
        "scores": (np.float32, ["n"]),
    }
    model = serialise(build(body, inputs, outputs), about)
    session, random = open_session(model, "the exported model", "cpu"), np.random.default_rng(0)
    for count in CHECKED_COUNTS:
        noise = random.standard_normal((count, about.noise), np.float32)
        classes = torch.arange(count) % len(learned.classes)
        pixels, scores = session.run(noise=noise, classes=classes.numpy())
        output = generator(torch.tensor(noise), classes)
        agrees = np.abs(pixels - to_pixels(output, learned).numpy()) <= TOLERANCE
        expected = discriminator(to_premultiplied(output, not learned.art.palette), classes).numpy()
        error = np.median(np.abs(scores - expected)) / max(1, np.abs(expected).max())
        if not (agrees.mean() >= AGREEMENT and error <= TOLERANCE):
            raise TexgenError("export refused: the graph differs from the networks")
    return model
