"""Height from slopes, by least squares in the Fourier domain (Frankot and Chellappa 1988)."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ...image.arrays import Image, Pixels, Plane, Shape, depth_of, to_depth, to_float
from ...image.colour import grey
from ...image.filters import binomial_blur, gaussian_blur
from ...image.normals import slopes_of_normals
from ...image.resampling import (
    box_shrunk,
    enlarging,
    in_bands,
    padded_rows,
    resize,
    resized_rows,
    shape_within,
    thumbnail,
    wrapped_lines,
    wrapping,
)
from .spectrum import Spectrum

WORK_SIDE = 2048  # at most, at which a scanned normal map is integrated
SMOOTHNESS = 0.05  # damps the checkerboard that central differences cannot see; more blurs
LONGEST_WAVE = 400  # network pixels; longer swells in an estimate are drift, and not relief
GRAIN_CLIP = 2.0  # standard deviations of the fine tone; beyond it, speckle would become needles
GIVEN_SLOPE = 0.25  # the usual slope of a height map that comes with no normals
WIDEST_RIM = 0.01  # of the tile, over which a cut-out is rounded; more makes pillows of leaves
RIM_DEPTH = 0.7  # of its width: 1 is a round wire, whose edges glint
TERRACE_SHRINK, TERRACE_SIGMAS = 4, (2.0, 2.0, 1.0, 1.0)  # wider blurs leave kinks on a hill
LEAST_DEPTH = 0.5  # pixels, so that a flat surface's noise is not stretched to the full range


@dataclass(frozen=True)
class Relief:
    """height: (h, w, 1), with white highest. depth: the pixels from its black to its white."""

    height: Pixels
    depth: float


def from_estimate(slopes: Image, color: Pixels, wrap: str) -> Relief:
    """A network's (h, w, 2) slopes -> heights at the size of the (H, W, 3) tile, with its grain.

    Finer tone than the network saw becomes height, with the gain that regresses its finest heights
    on tone: high on gravel, and none on marble.
    """
    heights, zoom = integrate(slopes, wrap, LONGEST_WAVE), len(color) / len(slopes)
    shape = color.shape[0], color.shape[1]
    if heights.shape == shape:
        return _normalised(heights, shape, wrap)
    coarse = _tone(to_float(resize(color, (slopes.shape[0], slopes.shape[1]), wrap)))
    fine_tone, fine_height = (_finest(plane, wrap) for plane in (coarse, heights))
    gain = float((fine_tone * fine_height).mean() / (fine_tone.var() + 1e-6))
    limit = np.float32(GRAIN_CLIP * fine_tone.std() + 1e-6)

    def grain(rows: slice) -> Plane:
        seen = resized_rows(coarse[..., None], shape, rows, wrap)[..., 0]
        detail = np.tanh((_tone(to_float(color[rows])) - seen) / limit)
        # Detail half as wide is half as deep, for the same slope.
        return np.asarray(detail * (limit * np.float32(max(0, gain) * zoom**0.5 / 2)))

    return _normalised(heights * np.float32(zoom), shape, wrap, grain)


def with_holes(ground: Relief, cut_out: Pixels | None, wrap: str) -> Relief:
    """An estimated relief that falls away, along a circular arc, to a level floor in the holes."""
    if cut_out is None:
        return ground
    from scipy.ndimage import distance_transform_edt

    shape, cover = (len(cut_out), cut_out.shape[1]), thumbnail(cut_out, WORK_SIDE, wrap)[..., 0]
    solid, zoom = cover > cover.max() / 2, len(cut_out) / len(cover)
    if solid.all() or not solid.any():
        return ground
    reach = int(WIDEST_RIM * cover.size**0.5) + 2
    margins = [(reach * wraps,) * 2 for wraps in wrapping(wrap)]
    inner = tuple(slice(m, m + n) for (m, _), n in zip(margins, solid.shape, strict=True))
    distance = distance_transform_edt(np.pad(solid, margins, "wrap"))[inner].astype("f")
    radius = min(reach, float(np.quantile(distance[solid], 0.95)))
    spectrum = Spectrum(np.sqrt(1 - (1 - distance / radius).clip(0) ** 2), wrap)
    rim = spectrum.filtered(spectrum.gaussian(max(0.8, radius / 8))).clip(0, 1)[..., None]
    lowest = np.quantile(thumbnail(ground.height, WORK_SIDE, wrap)[solid], 0.01)
    edge = RIM_DEPTH * radius * zoom
    depth = float(edge + (1 - lowest) * ground.depth)

    def band(rows: slice) -> Pixels:
        heights = (to_float(ground.height[rows]) - lowest).clip(0) * ground.depth + edge
        return to_depth(heights * resized_rows(rim, shape, rows, wrap) / depth, 16)

    return Relief(in_bands((*shape, 1), np.uint16, band), depth)


def from_normals(normal: Pixels, wrap: str) -> Relief:
    slopes = slopes_of_normals(resize(normal, shape_within(normal.shape, WORK_SIDE), wrap))
    heights = integrate(slopes, wrap) * np.float32(len(normal) / len(slopes))
    return _normalised(heights, (normal.shape[0], normal.shape[1]), wrap)


def from_height(
    height: Pixels, normal: Pixels | None, wrap: str, depth: float | None = None
) -> Relief:
    """A height map, without the terraces of 8 bits. With no `depth`, its normals say that."""
    if depth_of(height) == 8:
        height = _dequantised(height, wrap)
    if depth:
        return Relief(height, depth)
    small = thumbnail(height, 1024, wrap)[..., 0]
    steps = np.sqrt(sum(np.mean(np.diff(small, 1, a, small.take([0], a)) ** 2) for a in (0, 1)))
    slope = GIVEN_SLOPE
    if normal is not None:
        slope = float(np.sqrt(slopes_of_normals(thumbnail(normal, 1024, wrap)).var((0, 1)).sum()))
    return Relief(height, min(slope / (steps + 1e-9), len(small) / 4) * len(height) / len(small))


def integrate(slopes: Image, wrap: str, longest: float = np.inf) -> Plane:
    """(h, w, 2) -> the (h, w) heights, in pixels, whose central differences are nearest to them.

    The transform is periodic, so the height tiles. Waves beyond `longest` pixels are damped.
    """
    x, y = (Spectrum(s - s.mean(), wrap, 1 - i) for i, s in enumerate(np.moveaxis(slopes, 2, 0)))
    across, down = np.sin(x.across), np.sin(x.down)
    damping = np.float32(SMOOTHNESS) * x.radius**4 + np.float32((2 * np.pi / longest) ** 2 + 1e-12)
    terms = (x.terms * across + y.terms * down) * np.complex64(-1j)
    return x.plane(terms / (across**2 + down**2 + damping))


def _tone(color: Image) -> Plane:
    return np.asarray(np.log(grey(color).clip(0) + np.float32(0.05)))


def _finest(plane: Plane, wrap: str) -> Plane:
    spectrum = Spectrum(plane, wrap)
    return spectrum.filtered(1 - spectrum.gaussian(1.0))


def _normalised(
    heights: Plane, shape: Shape, wrap: str, grain: Callable[[slice], Plane] | None = None
) -> Relief:
    """Heights in pixels, and any finer `grain` for some rows -> 16 bits that use their range."""
    low, high = float(heights.min()), float(heights.max())
    depth = max(1.05 * (high - low), LEAST_DEPTH)

    def band(rows: slice) -> Pixels:
        part = resized_rows(heights[..., None], shape, rows, wrap) - np.float32((low + high) / 2)
        if grain:
            part += grain(rows)[..., None]
        return to_depth(part / np.float32(depth) + np.float32(0.5), 16)

    return Relief(in_bands((*shape, 1), np.uint16, band), depth)


def _dequantised(height: Pixels, wrap: str) -> Pixels:
    """16 bits: as smooth as it can be within half a step of the 8 that it came with.

    Blurs alternate with projections on that bound. The wide ones run on a smaller copy.
    """
    smooth = stepped = box_shrunk(height, TERRACE_SHRINK)
    for sigma in TERRACE_SIGMAS:
        smooth = _within_half_a_step(gaussian_blur(smooth, sigma, wrap), stepped)
    broad = enlarging(smooth, (len(height), height.shape[1]), wrap)

    def band(rows: slice) -> Pixels:
        with_halo = slice(rows.start - 2, rows.stop + 2)
        given = to_float(padded_rows(height, with_halo, 0, wrap))
        lines = wrapped_lines(with_halo, len(height), wrapping(wrap)[0])
        fine = binomial_blur(binomial_blur(_within_half_a_step(broad(lines), given), wrap), wrap)
        return to_depth(_within_half_a_step(fine[2:-2], given[2:-2]), 16)

    return in_bands(height.shape, np.uint16, band)


def _within_half_a_step(smooth: Image, stepped: Image) -> Image:
    change = smooth - stepped
    change *= np.abs(change) < 2 / 255  # real edges stay as they are
    return np.asarray(stepped + change.clip(-0.5 / 255, 0.5 / 255))
