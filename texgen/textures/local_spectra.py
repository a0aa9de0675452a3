"""Power spectra of overlapping windows of a photo (a short-time Fourier transform), in polar form.

Points are (x, y) from the principal point, in units of the photo's diagonal, with y downwards.
"""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy import fft, ndimage

from ..image.arrays import Floats, Image, Mask
from ..image.colour import grey

WINDOWS_ACROSS = 5  # side by side in a square photo: more follow a steep view, but measure worse
MIN_WINDOW = 48  # pixels
MIN_SIDE = 4 * MIN_WINDOW  # in a smaller photo, chance differences between windows pass for a tilt
MIN_WINDOWS = 9  # usable ones: fewer show no trend
MIN_USABLE = 0.9  # share of a window
ANGLES = 180  # over half a turn
LOWEST, HIGHEST = 2, 0.4  # frequencies: in cycles per window, and in cycles per pixel
BLACK = 0.08  # added before the logarithm, so that noise in shadows is not magnified
NOISE = 0.002  # in log brightness: fainter texture is taken for rounding


@dataclass(frozen=True)
class Spectra:
    """centres: (n, 2) points. side: of a window, in their units.

    power: (n, ANGLES, r), by the direction of the frequency from the x axis, then by its size.
    frequencies: (r,) in cycles per window, which is `pixels` wide.
    signal: (h, w), what was transformed. origin: the point of its first pixel.
    """

    centres: Floats
    side: float
    power: NDArray[np.float32]
    frequencies: Floats
    pixels: int
    signal: NDArray[np.complex64]
    origin: Floats

    def band(self, low: float, high: float) -> NDArray[np.float32]:
        """The power between two frequencies, in cycles per pixel."""
        first, last = np.searchsorted(self.frequencies, np.multiply([low, high], self.pixels))
        return self.power[..., first:last]


def local_spectra(
    color: Image, usable: Mask, centre: tuple[float, float] = (0.5, 0.5)
) -> Spectra | None:
    """Of (h, w, 3) sRGB whose principal point is `centre` (y, x). None if it is too small."""
    shape = np.array(usable.shape)
    side = min(np.sqrt(shape.prod()) / WINDOWS_ACROSS, shape.min() / 2)
    side = max(MIN_WINDOW, 16 * round(side / 16))
    if shape.min() < 1.5 * side or shape.prod() < MIN_SIDE**2:
        return None
    starts = (np.linspace(0, n - side, round(2 * n / side) - 1).astype(int) for n in shape)
    ys, xs = (each.ravel() for each in np.meshgrid(*starts, indexing="ij"))
    if not usable.all():
        is_clear = sliding_window_view(usable, (side, side))[ys, xs].mean((1, 2)) > MIN_USABLE
        ys, xs = ys[is_clear], xs[is_clear]
    if len(ys) < MIN_WINDOWS:
        return None
    signal = _signal(color, usable, side)
    windows = sliding_window_view(signal, (side, side))[ys, xs]
    hann = np.hanning(side + 2)[1:-1].astype(np.float32)
    taper = np.outer(hann, hann)
    windows *= taper / np.linalg.norm(taper)
    spectra = fft.fft2(windows, overwrite_x=True).reshape(len(ys), -1)
    power = np.ascontiguousarray((spectra.real**2 + spectra.imag**2).T)
    frequencies = np.arange(LOWEST, HIGHEST * side)
    diagonal = float(np.hypot(*shape))
    origin = (0.5 - shape * centre)[::-1] / diagonal
    centres = origin + (np.stack([xs, ys], 1) + (side - 1) / 2) / diagonal
    polar = _polar(power, side, frequencies) + np.float32(NOISE**2)
    return Spectra(centres, side / diagonal, polar, frequencies, side, signal, origin)


def _signal(color: Image, usable: Mask, side: int) -> NDArray[np.complex64]:
    """High-passed log brightness + i × the principal chroma, so that one FFT does for both."""
    log = np.log(color.clip(0) + np.float32(BLACK))
    tone = grey(log)
    sample = (log[::8, ::8] - tone[::8, ::8, None]).reshape(-1, 3)
    axis = np.linalg.eigh(np.cov(sample.T))[1][:, -1]
    signal = np.stack([tone, log @ (axis - axis.mean()).astype(np.float32)])
    signal -= ndimage.uniform_filter(signal, (1, side // 2 + 1, side // 2 + 1))
    signal *= usable
    return np.asarray(signal[0] + 1j * signal[1], np.complex64)


def _polar(power: NDArray[np.float32], side: int, frequencies: Floats) -> NDArray[np.float32]:
    """(side², n) -> (n, ANGLES, r), bilinearly. Opposite frequencies sum to both parts' power."""
    rows, columns = np.indices((side, side))
    power = power + power[(-rows % side * side + -columns % side).ravel()]
    angles = np.arange(ANGLES)[:, None] * np.pi / ANGLES
    y, x = np.sin(angles) * frequencies, np.cos(angles) * frequencies
    polar = np.zeros((*y.shape, power.shape[1]), np.float32)
    for dy, dx in np.ndindex(2, 2):
        row, column = np.floor(y) + dy, np.floor(x) + dx
        weight = ((1 - np.abs(y - row)) * (1 - np.abs(x - column))).astype(np.float32)
        polar += power[(row % side * side + column % side).astype(int)] * weight[..., None]
    return np.ascontiguousarray(polar.transpose(2, 0, 1))
