"""A surface's heights: estimated from its colour, added up from its normals, or given."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ...image.arrays import Image, Pixels, Plane, Shape, depth_of, to_depth, to_float
from ...image.colour import grey
from ...image.resampling import in_bands, resized_rows, thumbnail
from .joints import Joints
from .spectrum import Spectrum

WORK_SIDE = 2048  # at which broad shapes are worked out; a larger tile adds its own grain
# Fitted to the scans of bark, leaves, planks_043 and rock_dark alone: see docs/benchmarks.md.
SLOPE = 1.5  # for a step of 1 in log brightness
FLATTEST = 0.35  # share of that which is left where all marks run one way, as wood's grain does
BROADEST = 16.0  # pixels in 1024 (a blur's sigma); broader tone is taken for colour
FINEST = 0.5  # pixels; finer tone is mostly noise
FACE = 0.6  # relief of the faces between joints, against a material that has none
JOINT_DEPTH = 0.8  # in joint widths
GIVEN_SLOPE = 0.25  # the usual slope of a height map that comes with no normals


@dataclass(frozen=True)
class Relief:
    """height: (h, w, 1), with white highest. depth: the pixels from its black to its white."""

    height: Pixels
    depth: float


def estimate(color: Pixels, work: Image, joints: Joints | None, wrap: str) -> Relief:
    """From an (h, w, 3) tile and its `work` preview. Dark is deep, but joints are always deeper.

    Brightness is taken for how open to the sky a place is. That is about a slope's worth at every
    scale, so a mark twice as wide lies twice as deep.
    """
    tone, scale = _tone(work), min(1024, *work.shape[:2]) / 1024
    broadest = max(BROADEST * scale, min(8.0, min(tone.shape) / 6))
    if joints:
        # What is left is the faces' own grain. Their colour says nothing of their height.
        centred = joints.share - joints.share.mean()
        tone = tone - centred * ((tone * centred).mean() / (centred.var() + 1e-9))
        broadest = min(broadest, 0.7 * joints.width)
    spectrum = Spectrum(tone, wrap)
    band = spectrum.bell(FINEST) * (1 - spectrum.bell(broadest))
    gain = SLOPE * (FACE if joints else 1) * max(FLATTEST, 1 - _streakiness(spectrum, band))
    heights = spectrum.filtered(band * np.float32(gain) / spectrum.radius)
    if joints:
        sunk = Spectrum(joints.share, wrap)
        rounded = (sunk.bell(0.15 * joints.width) + sunk.bell(0.5 * joints.width)) / 2
        heights -= np.float32(JOINT_DEPTH * joints.width) * sunk.filtered(rounded)
    if work.shape == color.shape:
        return _stretched(heights, heights.shape, wrap)
    coarse = _tone(work)[..., None]
    zoom = len(color) / len(work)

    def grain(rows: slice) -> Plane:
        known = resized_rows(coarse, (color.shape[0], color.shape[1]), rows, wrap)[..., 0]
        return (_tone(to_float(color[rows])) - known) * np.float32(gain * zoom / 5)

    return _stretched(heights * np.float32(zoom), color.shape, wrap, grain)


def integrate(normal: Pixels, wrap: str) -> Relief:
    """The heights whose slopes are nearest an OpenGL map's. On a torus they cannot slant."""
    x, y, z = np.moveaxis(thumbnail(normal, WORK_SIDE, wrap) * 2 - 1, 2, 0)
    z = z.clip(0.2)
    rising = (y / z, -x / z)  # down, and across
    down, across = (Spectrum(s - s.mean(), wrap, axis) for axis, s in enumerate(rising))
    terms = (down.terms * down.down + across.terms * down.across) * np.complex64(-1j)
    heights = down.plane(terms / down.radius**2)
    return _stretched(heights * np.float32(len(normal) / len(x)), normal.shape, wrap)


def given(height: Pixels, normal: Pixels | None, wrap: str) -> Relief:
    """A scanned height map, without the terraces of 8 bits, and as deep as its normals say."""
    if depth_of(height) == 8:
        height = _unterraced(height, wrap)
    small = thumbnail(height, 1024, wrap)[..., 0]
    steps = np.sqrt(sum(np.mean(np.diff(small, 1, a, small.take([0], a)) ** 2) for a in (0, 1)))
    slope = GIVEN_SLOPE
    if normal is not None:
        slope = float(np.sqrt(thumbnail(normal, 1024, wrap)[..., :2].var((0, 1)).sum())) * 2
    return Relief(height, min(slope / (steps + 1e-9), len(small) / 4) * len(height) / len(small))


def _tone(color: Image) -> Plane:
    return np.asarray(np.log(grey(color).clip(0) + np.float32(0.05)))


def _streakiness(spectrum: Spectrum, band: Plane) -> float:
    """0 where marks run every way, and 1 where they are all parallel."""
    power = (np.abs(spectrum.terms) * band / spectrum.radius) ** 2
    down, across = spectrum.down[:, 0], spectrum.across
    yy, xx, xy = power.sum(1) @ down**2, power.sum(0) @ across**2, down @ (power * across).sum(1)
    return float(np.hypot(yy - xx, 2 * xy) / (yy + xx + 1e-9))


def _stretched(
    heights: Plane, shape: tuple[int, ...], wrap: str, grain: Callable[[slice], Plane] | None = None
) -> Relief:
    """Heights in pixels, and any finer `grain` for some rows -> 16 bits that use their range."""
    low, high = float(heights.min()), float(heights.max())
    depth = max(1.05 * (high - low), 0.5)
    full: Shape = shape[0], shape[1]

    def band(rows: slice) -> Pixels:
        part = resized_rows(heights[..., None], full, rows, wrap) - np.float32((low + high) / 2)
        if grain:
            part += grain(rows)[..., None]
        return to_depth(part / np.float32(depth) + np.float32(0.5), 16)

    return Relief(in_bands((*full, 1), np.uint16, band), depth)


def _unterraced(height: Pixels, wrap: str) -> Pixels:
    """16 bits: as smooth as it can be within half a step of the 8 that it came with."""
    stepped = to_float(height)[..., 0]
    smooth = stepped
    for sigma in (16.0, 8.0, 4.0, 2.0, 1.0):
        spectrum = Spectrum(smooth, wrap)
        blurred = spectrum.filtered(spectrum.bell(sigma))
        near = np.abs(blurred - stepped) < 2 / 255  # real edges stay as they are
        smooth = np.where(near, blurred.clip(stepped - 0.5 / 255, stepped + 0.5 / 255), smooth)
    return to_depth(smooth[..., None], 16)
