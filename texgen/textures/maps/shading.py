"""Ambient occlusion and roughness, as far as heights and colour tell them."""

import numpy as np

from ...image.arrays import Image, Pixels, Plane, to_depth
from ...image.colour import grey
from ...image.resampling import resize, thumbnail
from .joints import Joints
from .relief import WORK_SIDE, Relief
from .spectrum import Spectrum

HORIZONS = (1.5, 6.0, 24.0)  # pixels in 1024, at which the ground around is looked at
OCCLUSION = 1.1  # more darkens hollows more


def occlusion(relief: Relief, wrap: str) -> Pixels:
    """(h, w, 1): white in the open, and darker by how steeply the ground rises around."""
    heights = thumbnail(relief.height, WORK_SIDE, wrap)[..., 0]
    heights *= np.float32(relief.depth * len(heights) / len(relief.height))
    spectrum, scale = Spectrum(heights, wrap), min(1024, *heights.shape) / 1024
    rise = np.zeros_like(heights)
    for horizon in HORIZONS:
        sigma = max(0.8, horizon * scale)
        rise += spectrum.filtered((spectrum.bell(sigma) - 1) / np.float32(sigma)).clip(0)
    return _finished(np.exp(-np.float32(OCCLUSION) * rise), relief, wrap)


def roughness(
    relief: Relief, work: Image | None, joints: Joints | None, ends: tuple[float, float], wrap: str
) -> Pixels:
    """(h, w, 1) between the two `ends`: hollows, joints and grainy parts are the rougher."""
    heights = thumbnail(relief.height, WORK_SIDE, wrap)[..., 0]
    scale = min(1024, *heights.shape) / 1024
    spectrum = Spectrum(heights, wrap)
    cue = _standard(spectrum.filtered(spectrum.bell(max(2.0, 12 * scale)) - 1))
    if work is not None:
        tone = Spectrum(grey(work), wrap)
        grain = Spectrum(np.abs(tone.filtered(1 - tone.bell(1.5))), wrap)
        cue = 0.6 * cue + 0.6 * _standard(grain.filtered(grain.bell(max(1.0, 2 * scale))))
    if joints:
        cue += 1.5 * (joints.share - joints.share.mean())
    return _finished(ends[0] + (ends[1] - ends[0]) * (1 + np.tanh(cue / 1.5)) / 2, relief, wrap)


def _standard(plane: Plane) -> Plane:
    return np.asarray((plane - plane.mean()) / (plane.std() + np.float32(1e-3)))


def _finished(plane: Plane, relief: Relief, wrap: str) -> Pixels:
    shape = relief.height.shape
    return resize(to_depth(plane[..., None], 8), (shape[0], shape[1]), wrap)
