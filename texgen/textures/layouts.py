"""Layouts for the detail stage that need no training."""

import numpy as np
from numpy.random import Generator

from ..material import Image, Shape, to_float
from .exemplar import Exemplar
from .resampling import resize, resize_mask

SEARCH_SIDE = 16  # samples across a cell when windows are matched, and in a layout


def noise_layout(exemplar: Exemplar, shape: Shape, random: Generator) -> Image:
    """Noise with the photo's spectrum, for a tile of `shape`."""
    height, width = _small(exemplar, shape)
    photo = _small_photo(exemplar)[:height, :width]
    taper = np.sqrt(np.outer(*(np.hanning(n + 2)[1:-1] for n in photo.shape[:2])))[..., None]
    mean = photo.mean((0, 1))
    spot = np.fft.rfft2((photo - mean) * taper / np.linalg.norm(taper), (height, width), (0, 1))
    # One white noise filters all channels, which keeps their hues.
    white = np.fft.rfft2(random.standard_normal((height, width)))
    noise = np.fft.irfft2(spot * white[..., None], (height, width), (0, 1))
    return np.asarray(noise + mean, np.float32)


def photo_layout(exemplar: Exemplar, shape: Shape, random: Generator) -> Image:
    """The photo itself from its top left, with noise in its holes."""
    layout, photo = noise_layout(exemplar, shape, random), _small_photo(exemplar)
    usable = resize_mask(exemplar.usable, _small(exemplar, exemplar.usable.shape))
    shared = tuple(slice(min(n, m)) for n, m in zip(usable.shape, layout.shape, strict=False))
    layout[shared][usable[shared]] = photo[shared][usable[shared]]
    return layout


def _small(exemplar: Exemplar, shape: tuple[int, ...]) -> Shape:
    height, width = (max(2, round(n * SEARCH_SIDE / exemplar.cell)) for n in shape)
    return height, width


def _small_photo(exemplar: Exemplar) -> Image:
    return to_float(resize(exemplar.pixels[..., :3], _small(exemplar, exemplar.usable.shape)))
