"""Undo an enlargement of pixel art by a fractional factor, or one that was blurred or compressed.

The edges of its pixels form a comb, so the spectrum of the gradient's profile peaks at their pitch,
and the peak's phase says where they begin.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from ..image.arrays import Floats, Pixels, at_depth

ZOOMS = 1.8, 48  # the least and the most
MIN_SIDE = 8  # pixels of the result
OVERSAMPLING = 32  # of the spectrum, so that the pitch drifts by less than a pixel
HARMONIC_SHARE = 0.7  # of the highest peak, that the fundamental reaches
MAX_INNER_CONTRAST = 0.22  # inside the large pixels, over the mean: more accepts art that is 1:1
EDGE_BLUR = 1.6  # pixels, which raise that limit for small factors
MAX_ERROR = 0.1  # of a large pixel's samples, over the step between neighbours
NOISY = 0.02  # of the samples that differ from their large pixel, in a picture that was compressed
MAX_NOISE = 24  # of 255
MIN_DRAWN_LINES = 0.8  # of the lines after one that has an edge, that have one too


def without_fake_pixels(pixels: Pixels) -> tuple[Pixels, float]:
    """(h, w, 4) -> the art at 1:1, and the factor. Art with no such pixels comes back with 1."""
    shown = at_depth(pixels, 8).astype(np.int16)
    largest = min(ZOOMS[1], min(pixels.shape[:2]) / MIN_SIDE)
    if largest <= ZOOMS[0]:
        return pixels, 1.0
    size = OVERSAMPLING * max(pixels.shape[:2])
    contrasts = [
        np.pad(np.abs(np.diff(shown, axis=axis)).sum((1 - axis, 2), float), 1) for axis in (0, 1)
    ]
    spectra = [_spectrum(each, size) for each in contrasts]
    strength = np.abs(spectra[0]) + np.abs(spectra[1])
    strength[: int(size / largest)] = 0
    is_peak = strength == ndimage.maximum_filter1d(strength, 4 * OVERSAMPLING)
    for peak in np.flatnonzero(is_peak & (strength > HARMONIC_SHARE * strength.max()))[:4]:
        zoom = float(size / peak)
        starts = [-np.angle(each[peak]) / (2 * np.pi) % 1 * zoom for each in spectra]
        if all(_is_comb(each, start, zoom) for each, start in zip(contrasts, starts, strict=True)):
            rows, columns = (_samples(starts[a], zoom, pixels.shape[a]) for a in (0, 1))
            samples = np.stack([pixels[np.ix_(y, x)] for y in rows for x in columns])
            median = np.median(samples, 0)
            errors = np.abs(samples - median)
            steps = sum(np.abs(np.diff(median, axis=axis)).mean() for axis in (0, 1)) / 2
            if errors.mean() < MAX_ERROR * steps:  # tiles have a comb of edges too
                medoid = errors.sum(3).argmin(0)[None, ..., None]
                small = np.take_along_axis(samples, medoid, 0)[0]
                return _with_plain_corner(small) if np.mean(errors > 0) > NOISY else small, zoom
    return pixels, 1.0


def _with_plain_corner(pixels: Pixels) -> Pixels:
    """Take the noise out of the corner's colour, so that a background can be cleared whole."""
    shown = at_depth(pixels, 8).astype(np.int16)
    is_near = np.abs(shown - shown[0, 0]).max(2, keepdims=True) <= MAX_NOISE
    return np.where(is_near, pixels[0, 0], pixels)


def _spectrum(contrast: Floats, size: int) -> NDArray[np.complex128]:
    spectrum = np.fft.fft(contrast - ndimage.uniform_filter1d(contrast, ZOOMS[1]), size)
    return np.asarray(spectrum[: int(size / ZOOMS[0])] / max(1.0, contrast.sum()))


def _is_comb(contrast: Floats, start: float, zoom: float) -> bool:
    """Whether the edges lie between the large pixels, and between most of them."""
    places = (np.arange(len(contrast)) - start) / zoom
    is_inner = np.abs(places % 1 - 0.5) < 0.25
    limit = MAX_INNER_CONTRAST + min(EDGE_BLUR / zoom, 1 / 3)
    if not is_inner.any() or contrast[is_inner].mean() >= limit * contrast.mean():
        return False
    lines = np.bincount(np.rint(places).astype(int) + 1, contrast)
    is_drawn = lines > 0.1 * lines.mean()
    # Gaps between sprites are long, and those of flat art at 1:1 are short.
    return bool(np.mean(is_drawn[1:][is_drawn[:-1]]) >= MIN_DRAWN_LINES)


def _samples(start: float, zoom: float, length: int) -> NDArray[np.int64]:
    """(3, n) three places in the middle half of each large pixel."""
    centres = np.arange((start + zoom / 2) % zoom, length, zoom)
    places = centres + np.array([[-0.22], [0], [0.22]]) * zoom
    return np.asarray(places.clip(0, length - 1), np.int64)
