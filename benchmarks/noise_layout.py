"""The untrained rival to the SGAN's layout: noise with the photo's spectrum."""

import numpy as np

from texgen.material import Image, to_float
from texgen.textures.exemplar import Exemplar
from texgen.textures.resampling import resize
from texgen_export.detail import SEARCH_SIDE


def noise_layout(exemplar: Exemplar, shape: tuple[int, int], seed: int) -> Image:
    """For a tile of `shape`. One white noise filters all channels, which keeps their hues."""
    zoom = exemplar.cell / SEARCH_SIDE
    small = tuple(round(side / zoom) for side in exemplar.usable.shape)
    photo = resize(to_float(exemplar.pixels[..., :3]), small)
    height, width = (round(side / zoom) for side in shape)
    photo = photo[:height, :width]
    taper = np.sqrt(np.outer(*map(np.hanning, photo.shape[:2])))[..., None]
    mean = photo.mean((0, 1))
    spot = np.fft.rfft2((photo - mean) * taper / np.linalg.norm(taper), (height, width), (0, 1))
    white = np.fft.rfft2(np.random.default_rng(seed).standard_normal((height, width)))
    return (np.fft.irfft2(spot * white[..., None], (height, width), (0, 1)) + mean).astype(
        np.float32
    )
