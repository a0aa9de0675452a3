"""Lanczos resizing at any bit depth, in bands of rows so that floats take little memory."""

from collections.abc import Callable, Iterable
from functools import partial

import numpy as np
from numpy.typing import DTypeLike, NDArray
from PIL import Image

from ..threads import in_threads
from .arrays import Mask, Pixels, Shape, depth_of, to_depth, to_float

Rows = slice | NDArray[np.int64]

BAND_PIXELS = 2**16  # processed at once: more overflows the cache, and fewer takes more calls
RESIZED_ROWS = 128  # at once, at least, since each band also reads a margin
MIN_THREADED_PIXELS = 40_000  # below this, threads cost more than they save
MAX_COPIED_BYTES = 2**26  # of a picture that Pillow gets whole: quicker, but it takes a copy
LANCZOS_RADIUS = 3
REDUCING_GAP = 2.0  # a box filter shrinks to this many times the size first; more is slower


def in_bands(
    shape: tuple[int, ...], dtype: DTypeLike, band: Callable[[slice], Pixels], least: int = 16
) -> Pixels:
    """Build a picture of `shape` on several threads. `band(rows)` computes `least` or more rows."""
    if shape[0] * shape[1] < MIN_THREADED_PIXELS:
        return np.asarray(band(slice(0, shape[0])), dtype)
    result, tall = np.empty(shape, dtype), max(least, BAND_PIXELS // shape[1])

    def fill(top: int) -> None:
        rows = slice(top, min(top + tall, shape[0]))
        result[rows] = band(rows)

    list(in_threads(fill, range(0, shape[0], tall)))
    return result


def resize(pixels: Pixels, shape: Shape, wrap: bool | str = False, smooth: bool = False) -> Pixels:
    """(h, w, c) -> (*shape, c). Sampling is periodic on the axes that `wrap`, so tiles stay so.

    smooth: bilinear, which is quicker, for a map with no fine detail.
    """
    if pixels.shape[:2] == shape:
        return pixels
    band = partial(resized_rows, pixels, shape, wrap=wrap, smooth=smooth)
    return in_bands((*shape, pixels.shape[2]), pixels.dtype, band, RESIZED_ROWS)


def resized_rows(
    pixels: Pixels, shape: Shape, rows: slice, wrap: bool | str = False, smooth: bool = False
) -> Pixels:
    """Compute only `resize(pixels, shape, wrap, smooth)[rows]`."""
    if pixels.shape[:2] == shape:
        return pixels[rows]
    h, w, channels = pixels.shape
    down = h / shape[0]
    margin_y, margin_x = (int(LANCZOS_RADIUS * max(1, zoom)) + 2 for zoom in (down, w / shape[1]))
    margin_x *= wrapping(wrap)[1]  # Pillow minds an edge itself, and padding would copy the band
    first, last = int(rows.start * down) - margin_y, int(rows.stop * down) + margin_y + 1
    band = padded_rows(pixels, slice(first, last), margin_x, wrap)
    box = (margin_x, rows.start * down - first, margin_x + w, rows.stop * down - first)

    gap = None if wrap else REDUCING_GAP  # boxes would not repeat with the tile

    def scaled(plane: Pixels) -> Pixels:
        size = shape[1], rows.stop - rows.start
        kernel = Image.Resampling.BILINEAR if smooth else Image.Resampling.LANCZOS
        return np.asarray(Image.fromarray(plane).resize(size, kernel, box, gap))

    if band.dtype == np.uint8 and channels == 3:
        return scaled(band)
    if band.dtype == np.uint8 and channels == 1:
        return scaled(band[..., 0])[..., None]
    planes = [scaled(to_float(band[..., c])) for c in range(channels)]
    return to_depth(np.stack(planes, 2), depth_of(pixels))


def padded_rows(pixels: Pixels, rows: slice, margin: int, wrap: bool | str) -> Pixels:
    """`pixels[rows]` plus `margin` columns a side. Out-of-range samples wrap or clamp."""
    down, across = wrapping(wrap)
    if rows.start >= 0 and rows.stop <= len(pixels):
        band = pixels[rows]
    else:
        band = pixels[wrapped_lines(rows, len(pixels), down)]
    if not margin:
        return band
    margins = [(0, 0), (margin, margin), (0, 0)][: pixels.ndim]
    return np.pad(band, margins, "wrap") if across else np.pad(band, margins, "edge")


def wrapped_lines(span: slice, length: int, wraps: bool) -> NDArray[np.int64]:
    """The indices of a span that may run past either end, where they wrap or clamp."""
    lines = np.arange(span.start, span.stop)
    return lines % length if wraps else lines.clip(0, length - 1)


def wrapping(wrap: bool | str) -> tuple[bool, bool]:
    """True, False, "xy", "x" or "y" -> whether it wraps down, and across."""
    return (wrap, wrap) if isinstance(wrap, bool) else ("y" in wrap, "x" in wrap)


def shape_within(shape: tuple[int, ...], side: float) -> Shape:
    """`shape`, shrunk if need be to the area of a square of that side."""
    zoom = max(1.0, (shape[0] * shape[1]) ** 0.5 / side)
    return max(1, round(shape[0] / zoom)), max(1, round(shape[1] / zoom))


def thumbnail(pixels: Pixels, side: float, wrap: bool | str = False) -> Pixels:
    """The picture as floats, shrunk to at most the area of a square of that side."""
    shape = shape_within(pixels.shape, side)
    is_plain = pixels.dtype == np.uint8 and pixels.shape[2] == 3 and not wrap
    if is_plain and pixels.size <= MAX_COPIED_BYTES:
        image = Image.fromarray(pixels).resize(shape[::-1], Image.Resampling.BICUBIC, None, 1.5)
        return to_float(np.asarray(image))
    return to_float(resize(pixels, shape, wrap))


def box_shrunk(pixels: Pixels, factor: int) -> Pixels:
    """(h, w, 1) -> floats that many times smaller, by area averaging, which is quickest."""
    shape = max(1, round(len(pixels) / factor)), max(1, round(pixels.shape[1] / factor))

    def band(rows: slice) -> Pixels:
        top, bottom = (row * len(pixels) / shape[0] for row in (rows.start, rows.stop))
        part = Image.fromarray(to_float(pixels[int(top) : int(np.ceil(bottom)), :, 0]))
        box = 0, top - int(top), part.width, bottom - int(top)
        size = shape[1], rows.stop - rows.start
        return np.asarray(part.resize(size, Image.Resampling.BOX, box))[..., None]

    return in_bands((*shape, 1), np.float32, band)


def resize_mask(usable: Mask, shape: Shape) -> Mask:
    """Resize a mask by way of its Lanczos-filtered complement; true where that stays near 0."""
    if usable.shape == shape:
        return usable
    if usable.all():
        return np.ones(shape, bool)
    hidden = Image.fromarray(~usable).convert("L").convert("F")
    return np.asarray(
        np.abs(np.asarray(hidden.resize(shape[::-1], Image.Resampling.LANCZOS))) < 0.5
    )


def pixel_size(pictures: Iterable[Pixels]) -> int:
    """The integer factor by which all these (h, w, c) pictures were upscaled as pixel art."""
    edges: list[int] = []
    for pixels in pictures:
        for lines in (pixels, pixels.swapaxes(0, 1)):
            edges += [*np.flatnonzero((lines[1:] != lines[:-1]).any((1, 2))) + 1, len(lines)]
    return int(np.gcd.reduce(edges))


def enlarged(pixels: Pixels, zoom: int) -> Pixels:
    """Nearest-neighbour upscaling by an integer factor."""
    return pixels if zoom == 1 else pixels.repeat(zoom, 0).repeat(zoom, 1)


def enlarging(small: Pixels, shape: Shape, wrap: bool | str) -> Callable[[Rows], Pixels]:
    """Smooth (h, w, c) floats -> what gives any rows of them at `shape`, interpolated linearly."""
    down, across = wrapping(wrap)
    left, right, share = _neighbours(small.shape[1], shape[1], across)
    wide, across_steps = small.take(left, 1), small.take(right, 1)
    across_steps -= wide
    across_steps *= share.repeat(small.shape[2]).reshape(wide.shape[1:])
    wide += across_steps
    above, below, shares = _neighbours(len(small), shape[0], down)

    def band(rows: Rows) -> Pixels:
        top, steps = wide[above[rows]], wide[below[rows]]
        steps -= top
        steps *= shares[rows, None, None]
        steps += top
        return steps

    return band


def _neighbours(old: int, new: int, wraps: bool) -> tuple[Pixels, Pixels, Pixels]:
    """For each new sample, the old ones on either side of it, and the second one's weight."""
    places = (np.arange(new) + 0.5) * old / new - 0.5
    first = np.floor(places).astype(int)
    before, after = (n % old if wraps else n.clip(0, old - 1) for n in (first, first + 1))
    return before, after, (places - first).astype(np.float32)
