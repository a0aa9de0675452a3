"""A tile that wraps one way, such as a fence or a trim, and keeps the photo's layout the other way.

It is image quilting (Efros and Freeman 2001) in one dimension: each patch spans the whole strip.
"""

import numpy as np
from numpy.random import Generator

from ..image.arrays import Shape, to_float
from ..image.resampling import resize, thumbnail
from .cropping import MAX_OVERLAP, MOST_STRETCH, close_near, close_seam
from .lattice import find_lattice
from .material import Material, resize_material

THINNEST = 16  # pixels across a tile; a thinner one shows no layout
LEAST_WORK = 64  # pixels across the strip as it is cut
MOST_ZOOM = 1.5  # by which a photo with no layout is enlarged; beyond it, growing looks better
MIN_LAYOUT = 0.1  # share of the variance that lies between its lines: less takes gravel for a trim
MOST_SLACK = 0.3  # stretch that makes whole repeats fit
OVERLAP = 0.15  # of the photo's length, between two patches
TOLERANCE = 0.25  # over the least error, for a patch to be a candidate: more varies, and misaligns
SEARCH_LINES = 48  # across the strip, in the patch search


def suits_strip(photo: Material, shape: Shape, wrap: str, is_scaled: bool) -> bool:
    """Whether a tile of `shape` is to span the photo. is_scaled: the user has set its scale."""
    across = int(wrap == "y")
    if wrap == "xy" or shape[across] < THINNEST:
        return False
    zoom = shape[across] / photo.shape[across]
    if is_scaled:
        return abs(zoom - 1) <= MOST_STRETCH
    small = thumbnail(photo.guide, 256)
    between = small.mean(1 - across).var(0).sum()
    return zoom <= MOST_ZOOM or bool(between > MIN_LAYOUT * small.var((0, 1)).sum())


def strip_tile(photo: Material, shape: Shape, wrap: str, random: Generator) -> Material:
    """All of the photo across `wrap` ("x" or "y"), and cropped or grown along it."""
    if wrap == "y":
        return _transposed(strip_tile(_transposed(photo), shape[::-1], "x", random))
    height = min(photo.shape[0], max(shape[0], LEAST_WORK))
    width = max(THINNEST, round(photo.shape[1] * height / photo.shape[0]))
    photo = resize_material(photo, (height, width))
    side = max(THINNEST, round(shape[1] * height / shape[0]))
    waves = np.abs(find_lattice([photo.guide], [False]).waves[:, 1])
    pitch = 1 / min(waves[waves * width > 1.5], default=np.inf)
    slack = float(np.clip(0.55 * pitch / side, MOST_STRETCH, MOST_SLACK))
    length = round(side * (1 + slack + MAX_OVERLAP))
    if width < length:
        photo = _lengthened(photo, length, random)
    else:
        start = int(random.integers(width - length + 1))
        photo = _columns(photo, start, start + length)
    return resize_material(close_near(photo, 1, side, slack, False), shape, wrap)


def _lengthened(photo: Material, length: int, random: Generator) -> Material:
    width = photo.shape[1]
    overlap = round(OVERLAP * width)
    lines = to_float(resize(photo.guide, (SEARCH_LINES, width)))
    lines = lines.transpose(1, 0, 2).reshape(width, -1)
    end = int(random.integers(3 * width // 4, width + 1))
    patches, total = [_columns(photo, 0, end)], end
    while total < length:
        tail = lines[end - overlap : end]
        starts = range(end - 3 * overlap)
        errors = np.array([np.square(lines[x : x + overlap] - tail).mean() for x in starts])
        start = int(random.choice(np.flatnonzero(errors <= (1 + TOLERANCE) * errors.min())))
        end = int(random.integers(max(start + 3 * overlap, 3 * width // 4), width + 1))
        # Closing a loop cuts the end of the last patch into the start of the new one.
        pair = _in_a_row([_columns(photo, start, end), patches.pop()])
        loop = close_seam(pair, 1, pair.shape[1] - overlap, False)
        patches += [_columns(loop, end - start, None), _columns(loop, 0, end - start)]
        total += end - start - overlap
    return _columns(_in_a_row(patches), 0, length)


def _columns(picture: Material, start: int, stop: int | None) -> Material:
    return Material({name: pixels[:, start:stop] for name, pixels in picture.maps.items()})


def _in_a_row(parts: list[Material]) -> Material:
    return Material({n: np.hstack([part.maps[n] for part in parts]) for n in parts[0].maps})


def _transposed(picture: Material) -> Material:
    return Material({name: pixels.swapaxes(0, 1) for name, pixels in picture.maps.items()})
