"""The SGAN's losses. The adversarial loss alone would need hours, so texture statistics lead."""

import torch
from torch import Tensor

from ..pretrained import ResNetFeatures
from .data import Crops

REFERENCE_PIXELS = 2**20  # of crops that the photo's statistics are taken from
GRAM_WEIGHT = 2.0  # shapes and grain
PERIODIC_WEIGHT = 0.5  # aligns courses with the periodic encoding; more makes every brick alike
SPECTRUM_WEIGHT = 3.0  # bands and clumps larger than the features' receptive field


def hinge_loss(real_logits: Tensor, fake_logits: Tensor) -> Tensor:
    """The discriminator's (Lim and Ye 2017). The generator's side is minus the mean fake logit."""
    loss: Tensor = (1 - real_logits).relu().mean() + (1 + fake_logits).relu().mean()
    return loss


class TextureLosses:
    """Distances from the photo's statistics, for whitened (b, c, side, side) images."""

    def __init__(self, crops: Crops, features: ResNetFeatures, stages: int) -> None:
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
            real, encoding = crops.sample(max(64, REFERENCE_PIXELS // crops.side**2))
            self._periodic = None if encoding is None else _correlation(real, encoding)
            self._spectrum = self._amplitudes(real)
            self._grams = []
            for view in range(len(views)):
                parts = zip(
                    *(self._gram_matrices(part, view) for part in real.split(16)), strict=True
                )
                self._grams.append([torch.stack(layer).mean(0) for layer in parts])

    def gram_loss(self, fake: Tensor, step: int) -> Tensor:
        """Style loss (Gatys et al. 2015): of colour at every step, and other maps in turn."""
        others = len(self._views) - 1
        errors = [
            _relative_error(actual, target)
            for view in ([0, 1 + step % others] if others else [0])
            for actual, target in zip(
                self._gram_matrices(fake, view), self._grams[view], strict=True
            )
        ]
        return GRAM_WEIGHT * torch.stack(errors).sum()

    def spectrum_loss(self, fake: Tensor) -> Tensor:
        """Of the mean Fourier amplitudes."""
        return SPECTRUM_WEIGHT * _relative_error(self._amplitudes(fake), self._spectrum)

    def periodic_loss(self, fake: Tensor, encoding: Tensor) -> Tensor:
        """Of the correlation with the periodic encoding."""
        assert self._periodic is not None
        return PERIODIC_WEIGHT * _relative_error(_correlation(fake, encoding), self._periodic)

    def _amplitudes(self, images: Tensor) -> Tensor:
        spectrum: Tensor = torch.fft.rfft2(images * self._taper)
        return spectrum.abs().mean(0)

    def _gram_matrices(self, images: Tensor, view: int) -> list[Tensor]:
        rgb = torch.nn.functional.conv2d(images, self._views[view])
        # The constant channel makes the first matrix hold the mean colour too.
        pixels = torch.cat([images, torch.ones_like(images[:, :1])], 1)
        layers = [pixels, *self._features(rgb, self._stages)]
        rows = [layer.permute(0, 2, 3, 1).flatten(0, 2) for layer in layers]
        return [(x.T @ x).float() / len(x) for x in rows]


def _correlation(images: Tensor, encoding: Tensor) -> Tensor:
    """(c, 2k): each channel's mean product with each plane of the encoding."""
    return torch.einsum("bchw,bkhw->ck", images, encoding).float() / images[:, 0].numel()


def _relative_error(actual: Tensor, target: Tensor) -> Tensor:
    # The floor keeps a flat photo, whose statistics are all zero, from dividing by zero.
    return ((actual - target).square().sum() + 1e-8).sqrt() / target.square().sum().sqrt().clamp(
        min=0.1
    )
