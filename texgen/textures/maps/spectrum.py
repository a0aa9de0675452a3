"""Filters that wrap, and shift nothing: they work on a plane's spectrum."""

import numpy as np
from numpy import fft
from numpy.typing import NDArray

from ...image.arrays import Plane
from ...image.resampling import wrapping


class Spectrum:
    """down, across, radius: the frequency of each term, in radians a pixel."""

    def __init__(self, plane: Plane, wrap: str, slope_along: int | None = None) -> None:
        """An axis that does not wrap is mirrored, which negates a slope along it."""
        self._shape = plane.shape
        for axis, wraps in enumerate(wrapping(wrap)):
            if not wraps:
                mirrored = np.flip(plane, axis)
                plane = np.concatenate(
                    [plane, -mirrored if axis == slope_along else mirrored], axis
                )
        self._full = plane.shape
        self.terms: NDArray[np.complex64] = fft.rfft2(plane).astype(np.complex64, copy=False)
        self.down = (2 * np.pi * fft.fftfreq(len(plane))).astype(np.float32)[:, None]
        self.across = (2 * np.pi * fft.rfftfreq(plane.shape[1])).astype(np.float32)
        self.radius = np.sqrt(self.down**2 + self.across**2 + np.float32(1e-12))

    def gaussian(self, sigma: float) -> Plane:
        """The gains of a Gaussian blur."""
        down, across = (np.exp(-0.5 * (f * sigma) ** 2) for f in (self.down, self.across))
        return np.asarray(down * (down > 1e-6) * (across * (across > 1e-6)), np.float32)

    def filtered(self, gains: Plane) -> Plane:
        return self.plane(self.terms * gains)

    def plane(self, terms: NDArray[np.complex64]) -> Plane:
        whole = fft.irfft2(terms, self._full)
        return np.asarray(whole[: self._shape[0], : self._shape[1]], np.float32)
