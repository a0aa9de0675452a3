"""Whether a texture has a grain, by the angular harmonics of its power spectrum."""

import numpy as np

from ..image.arrays import Pixels
from ..image.colour import grey
from ..image.resampling import thumbnail

SIDE = 256
OCTAVES = (0.03, 0.06, 0.12, 0.24)  # cycles a pixel at which bands start and end
MAX_ISOTROPIC = 0.16  # more lets a faint grain be turned; less denies that to more soils


def anisotropy(color: Pixels) -> float:
    """(h, w, 3) -> 0 if it looks the same at any angle, to 1 for parallel or crossed lines."""
    tone = grey(thumbnail(color, SIDE))
    window = np.outer(*map(np.hanning, tone.shape))
    amplitude = np.abs(np.fft.fft2((tone - tone.mean()) * window))
    waves = np.fft.fftfreq(tone.shape[1]) + 1j * np.fft.fftfreq(len(tone))[:, None]
    octave = np.digitize(np.abs(waves), OCTAVES)
    harmonics = np.zeros(2, complex)  # the second answers to lines, and the fourth to a weave
    for band in (octave == number for number in range(1, len(OCTAVES))):
        power = amplitude[band] ** 2
        turns = np.exp(1j * np.outer([2, 4], np.angle(waves[band])))
        harmonics += turns @ power / (power.sum() + 1e-9)
    return float(np.abs(harmonics).max() / (len(OCTAVES) - 1))


def has_grain(color: Pixels) -> bool:
    return anisotropy(color) > MAX_ISOTROPIC
