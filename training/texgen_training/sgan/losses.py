"""What the generator is held to besides the discriminator, which alone needs hours to teach it."""

import torch
from torch import Tensor

from ..features import Features
from .data import Crops

REFERENCE_PIXELS = 2**20  # of crops that the photo's statistics are taken from
FEATURE_WEIGHT = 2.0  # shapes and grain
PATTERN_WEIGHT = 0.5  # courses where the pattern says; more makes every brick alike
SPECTRUM_WEIGHT = 3.0  # bands and clumps larger than the features see


class Statistics:
    """The photo's Gram matrices (Gatys et al. 2015) and amplitude spectrum."""

    def __init__(self, crops: Crops, features: Features, stages: int) -> None:
        self._features, self._stages = features, stages
        device, channels = crops.image.device, len(crops.image)
        window = torch.hann_window(crops.side, device=device).sqrt()
        self._taper = torch.outer(window, window)
        # The feature network sees three channels: the colour, or green beside two other maps.
        views = [[0, 1, 2]] + [[c, 1, min(c + 1, channels - 1)] for c in range(3, channels, 2)]
        spread = crops.colouring.square().sum(1, keepdim=True).sqrt()
        spread[:3] = spread[:3].mean()
        self._views = [(crops.colouring / spread)[view, :, None, None].to(device) for view in views]
        with torch.no_grad(), torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(0)
            real, beat = crops.draw(max(64, REFERENCE_PIXELS // crops.side**2))
            self._pattern = None if beat is None else _along(real, beat)
            self._spectrum = self._amplitudes(real)
            self._grams = []
            for view in range(len(views)):
                parts = zip(
                    *(self._correlations(part, view) for part in real.split(16)), strict=True
                )
                self._grams.append([torch.stack(layer).mean(0) for layer in parts])

    def feature_loss(self, fake: Tensor, step: int) -> Tensor:
        """The colour at every step, and the other maps in turn."""
        others = len(self._views) - 1
        errors = [
            _relative(found, wanted)
            for view in ([0, 1 + step % others] if others else [0])
            for found, wanted in zip(self._correlations(fake, view), self._grams[view], strict=True)
        ]
        return FEATURE_WEIGHT * torch.stack(errors).sum()

    def spectrum_loss(self, fake: Tensor) -> Tensor:
        return SPECTRUM_WEIGHT * _relative(self._amplitudes(fake), self._spectrum)

    def pattern_loss(self, fake: Tensor, beat: Tensor) -> Tensor:
        assert self._pattern is not None
        return PATTERN_WEIGHT * _relative(_along(fake, beat), self._pattern)

    def _amplitudes(self, images: Tensor) -> Tensor:
        spectrum: Tensor = torch.fft.rfft2(images * self._taper)
        return spectrum.abs().mean(0)

    def _correlations(self, images: Tensor, view: int) -> list[Tensor]:
        seen = torch.nn.functional.conv2d(images, self._views[view])
        # The constant channel makes the first matrix hold the mean colour too.
        pixels = torch.cat([images, torch.ones_like(images[:, :1])], 1)
        layers = [pixels, *self._features(seen, self._stages)]
        rows = [layer.permute(0, 2, 3, 1).flatten(0, 2) for layer in layers]
        return [(x.T @ x).float() / len(x) for x in rows]


def _along(images: Tensor, beat: Tensor) -> Tensor:
    """(c, 2k): how much of each of the pattern's sines each channel holds."""
    return torch.einsum("bchw,bkhw->ck", images, beat).float() / images[:, 0].numel()


def _relative(found: Tensor, wanted: Tensor) -> Tensor:
    # The floor keeps a flat photo, whose statistics are all zero, from dividing by zero.
    return ((found - wanted).square().sum() + 1e-8).sqrt() / wanted.square().sum().sqrt().clamp(
        min=0.1
    )
