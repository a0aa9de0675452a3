"""Texture synthesis by matching Gram matrices (Gatys et al. 2015), with L-BFGS.

Departures: it works on a torus, so the result tiles; coarse to fine, for large structure; and it
matches means and covariances, of pixels and their differences too, which holds colour and grain.
"""

from itertools import product

import numpy as np
import torch
from torch import Tensor
from torch.utils.checkpoint import checkpoint

from texgen.image.arrays import Image, Shape
from texgen.image.resampling import resize
from texgen.progress import Progress

from ..hardware import Hardware
from .vgg import HALO, STRIDE, Vgg

COARSEST = 48  # pixels a side at least, on the first level
WINDOW = 512  # pixels a side whose activations are held at once
LEVEL_NOISE = 0.05  # noise added on each level, from which its detail grows
LBFGS_HISTORY = 20  # steps that L-BFGS remembers

Moments = list[
    tuple[Tensor, Tensor]
]  # for each layer: the features' mean, and their centred Gram matrix


class GramSynthesiser:
    """photo: (h, w, 3), which must tile."""

    def __init__(self, photo: Image, vgg: Vgg, hardware: Hardware, progress: Progress) -> None:
        self._mean, self._std = photo.mean((0, 1)), float(photo.std((0, 1)).mean()) + 1e-3
        self._photo = (photo - self._mean) / self._std
        self._vgg, self._hardware, self._progress = vgg, hardware, progress

    def synthesise(self, shape: Shape, steps: int, seed: int, layout: Image | None = None) -> Image:
        """(*shape, 3), starting from noise, or from a `layout` whose lattice is to be kept.

        `steps` are taken on the finest level, and twice as many on the others.
        """
        random = np.random.default_rng(seed)
        levels = int(np.log2(max(1, min(*shape, *self._photo.shape[:2]) / COARSEST)))
        zooms = [2**level for level in range(min(levels, 3 if layout is None else 2), -1, -1)]
        counts = [steps * min(zoom, 2) for zoom in zooms]
        work = np.cumsum([0, *(count / zoom**2 for count, zoom in zip(counts, zooms, strict=True))])
        tile = (
            np.zeros((1, 1, 3), np.float32) if layout is None else (layout - self._mean) / self._std
        )
        for i, zoom in enumerate(zooms):
            tile = resize(tile, _level(shape, zoom), wrap=True)
            tile = tile + LEVEL_NOISE * random.standard_normal((*tile.shape[:2], 1), np.float32)
            photo = resize(self._photo, _level(self._photo.shape, zoom), wrap=True)
            shares = np.linspace(work[i], work[i + 1], counts[i]) / work[-1]
            tile = self._optimised(tile, photo, shares.tolist())
        return np.asarray(resize(tile, shape, wrap=True) * self._std + self._mean)

    def _optimised(self, start: Image, photo: Image, shares: list[float]) -> Image:
        """One step for each of the `shares`, which are reported as progress."""
        tile, example = (self._tensor(image) for image in (start, photo))
        with torch.no_grad():
            target = self._moments(example)
        optimiser = torch.optim.LBFGS(
            [tile.requires_grad_()], 1, len(shares), None, 0, 0, history_size=LBFGS_HISTORY
        )
        best, left = (np.inf, tile.detach().clone()), iter(shares)

        def step() -> float:
            nonlocal best
            self._progress.advance("Painting", next(left, shares[-1]))
            optimiser.zero_grad()
            loss = style_loss(self._moments(tile), target) * tile.numel()
            loss.backward()
            # With no line search a step can overshoot, so the last is not always the best.
            if loss.item() < best[0]:
                best = loss.item(), tile.detach().clone()
            return loss.item()

        optimiser.step(step)
        return best[1][0].permute(1, 2, 0).cpu().numpy()

    def _moments(self, tile: Tensor) -> Moments:
        """Of a (1, 3, h, w) torus. Gradient checkpointing over windows bounds the memory."""
        spans = [
            [
                torch.arange(first - HALO, min(first + WINDOW, n) + HALO) % n
                for first in range(0, n, WINDOW)
            ]
            for n in tile.shape[2:]
        ]
        windows = [tile[:, :, rows][..., columns] for rows, columns in product(*spans)]
        parts = [
            checkpoint(self._sums, window, use_reentrant=False) if i else self._sums(window)
            for i, window in enumerate(windows)
        ]
        moments = []
        for layer in zip(*parts, strict=True):
            counts, *sums = zip(*layer, strict=True)
            mean, products = (torch.stack(terms).sum(0) / sum(counts) for terms in sums)
            moments.append((mean, products - torch.outer(mean, mean)))
        return moments

    def _sums(self, window: Tensor) -> list[tuple[int, Tensor, Tensor]]:
        """For each layer: the count of positions, and the sums of features and of products."""
        inner = window[0, :, HALO - 1 : -HALO, HALO - 1 : -HALO]
        pixels = inner[:, 1:, 1:]
        # The network sees colour and the finest grain too faintly to hold them by itself.
        grain = torch.cat([pixels - inner[:, :-1, 1:], pixels - inner[:, 1:, :-1]])
        checks = inner.diff(dim=1).diff(dim=2)
        layers = [plain.flatten(1).T for plain in (pixels, grain, checks)]
        with self._hardware.autocast():
            layers += self._vgg(window)
        return [(len(x), x.sum(0).float(), (x.T @ x).float()) for x in layers]

    def _tensor(self, image: Image) -> Tensor:
        return torch.tensor(image).permute(2, 0, 1)[None].contiguous().to(self._hardware.device)


def style_loss(actual: Moments, target: Moments) -> Tensor:
    """Relative, so that each layer counts alike whatever its units."""
    errors = [
        (gram - true_gram).square().sum() / (true_gram.square().sum() + 1e-6)
        + (mean - true_mean).square().sum() / (true_gram.trace().abs() + 1e-3)
        for (mean, gram), (true_mean, true_gram) in zip(actual, target, strict=True)
    ]
    return torch.stack(errors).sum()


def _level(shape: tuple[int, ...], zoom: int) -> Shape:
    height, width = (max(2, round(n / zoom / STRIDE)) * STRIDE for n in shape[:2])
    return height, width
