"""Procedural surfaces, filled with real scans: what scan libraries have too few of.

Pavings and walls give exact joints and large clean forms, heaps give round stones and leaves, and
paint and prints teach that a change of colour need not be one of height.
"""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import ndimage
from scipy.spatial import KDTree

from texgen.image.arrays import Plane

from .surface import (
    ALBEDO,
    HEIGHT,
    ROUGHNESS,
    SLOPES,
    Planes,
    Surface,
    log_uniform,
    noise,
    ramp,
)

SIDE = 288
SHAPE = (SIDE, SIDE)
CELLS = 4096  # labels are taken modulo this
Labels = NDArray[np.int64]
# Linear albedos: brick reds, sandstones, greys, timber, slate, moss, whitewash.
TONES = np.array(
    [
        *[(0.42, 0.11, 0.05), (0.5, 0.2, 0.07), (0.25, 0.08, 0.05), (0.5, 0.38, 0.22)],
        *[(0.3, 0.3, 0.3), (0.2, 0.21, 0.23), (0.4, 0.38, 0.34), (0.3, 0.15, 0.06)],
        *[(0.1, 0.11, 0.13), (0.13, 0.18, 0.04), (0.7, 0.68, 0.62)],
    ],
    np.float32,
)


def procedural_surface(random: Generator, fills: Sequence[Surface]) -> Surface:
    kinds = (_paving, _heap, _weave, _studs, _printed)
    return kinds[random.choice(len(kinds), p=(0.6, 0.17, 0.05, 0.04, 0.14))](random, fills)


def _paving(random: Generator, fills: Sequence[Surface]) -> Surface:
    size = log_uniform(random, 11, 130)
    layout = (_courses, _voronoi, _herringbone)[random.choice(3, p=(0.58, 0.33, 0.09))]
    is_rough = random.random() < (0.7 if layout is _voronoi else 0.4)
    labels = layout(random, *_warped(random, size, 0.09 if is_rough else 0.008)) % CELLS
    is_inner = ndimage.maximum_filter(labels, 2) == ndimage.minimum_filter(labels, 2)
    inside = ndimage.distance_transform_edt(is_inner).astype(np.float32)
    half = max(0.6, min(size * log_uniform(random, 0.012, 0.13), 9))
    if is_rough:  # round the corners, and chip the edges
        inside = ndimage.gaussian_filter(inside, min(6, size * random.uniform(0.02, 0.09)))
        inside += (noise(random, SHAPE, size / 3, 3) * half * 0.3).clip(None, half / 2)
        half += 0.7 * float(np.median(inside[~is_inner]).clip(0))
    inside += noise(random, SHAPE, 3) * random.uniform(0, 0.25) * min(half, 2) - np.float32(half)
    stone = ramp(inside)

    bevel = max(1.2, size * log_uniform(random, 0.04, 0.4) * (1 if is_rough else 0.25))
    depth = min(half * random.uniform(0.5, 2) + bevel * random.uniform(0.2, 0.6), 0.3 * size)
    rise = 1 - (1 - ((inside + 0.5) / bevel).clip(0, 1)) ** 2
    lift = 1 + random.normal(0, random.uniform(0.02, 0.22), CELLS).astype(np.float32)[labels]
    lumps = noise(random, SHAPE, max(4, size / 2), 3) * size * (0.025 if is_rough else 0.003)
    height = ndimage.gaussian_filter(rise * (depth * lift + lumps * random.random()), 0.6)

    face, mortar = _fill(random, fills, labels, 0.7), _fill(random, fills, None, 0.7)
    face[ALBEDO] *= _tints(random)[:, labels]
    tone, choice = face[ALBEDO].mean((1, 2)), random.random()
    if choice < 0.36:  # a dark gap
        tone = (tone + tone.mean()) / 2 * log_uniform(random, 0.08, 0.6)
    elif choice < 0.68:  # cement
        tone = np.float32(random.uniform(0.2, 0.65)) * (
            1 + np.array([1, 0, -2]) * random.uniform(0, 0.15)
        )
    elif choice < 0.76:  # coloured grout
        tone = random.uniform(0.2, 0.9, 3) ** 2
    elif choice < 0.86:  # soil or moss
        tone = TONES[random.choice([3, 7, 9])] * random.uniform(0.3, 1)
    else:
        tone = tone * random.uniform(0.6, 1.3)
    _recolour(mortar, tone)
    mortar[ROUGHNESS] = random.uniform(0.7, 0.95)
    planes = mortar + (face - mortar) * stone
    if random.random() < 0.06:  # painted over
        planes[ALBEDO] **= 0.12
        _recolour(planes, TONES[-1] * random.uniform(0.5, 1.1, 3))
    if random.random() < 0.3:
        _stain(random, planes, fills)
    return _surface(planes, height, 1 - stone)


def _warped(random: Generator, size: float, wobble: float) -> tuple[Plane, Plane]:
    """Each pixel's place in units of `size`: turned, in slight perspective, and wobbling."""
    y, x = np.mgrid[:SIDE, :SIDE].astype(np.float32) - SIDE / 2
    angle = random.uniform(0, np.pi) if random.random() < 0.3 else random.normal(0, 0.01)
    depth = size * (1 + y * float(random.normal(0, 3e-4)))
    cos, sin = float(np.cos(angle)), float(np.sin(angle))
    u, v = (
        plane / depth
        + noise(random, SHAPE, size, 2) * wobble * random.random()
        + random.uniform(40, 44)
        for plane in (y * cos + x * sin, x * cos - y * sin)
    )
    return u, v


def _courses(random: Generator, y: Plane, x: Plane) -> Labels:
    """Square tiles, bricks, ashlar or boards."""
    length = (1, random.uniform(1, 2), random.uniform(2, 4), random.uniform(5, 14))[
        random.choice(4, p=(0.14, 0.26, 0.4, 0.2))
    ]
    tall, long = (random.uniform(0.1, 0.55) if random.random() < p else 0 for p in (0.3, 0.5))
    row = np.searchsorted(np.cumsum(random.uniform(1 - tall, 1 + tall, 128)), y)
    shifts = random.random(129) if long else np.arange(129) * random.choice([0, 0.5, 0.5, 1 / 3])
    ends = np.cumsum(random.uniform(1 - long, 1 + long, 129 * 128))
    return np.searchsorted(ends, x / length + row * 101 + shifts[row])


def _voronoi(random: Generator, y: Plane, x: Plane) -> Labels:
    """Hexagons, flagstones or rubble."""
    rows, columns = np.mgrid[
        int(y.min()) - 2 : int(y.max()) + 3, int(x.min() / 2) - 2 : int(x.max()) + 3
    ]
    sites = np.stack([rows, 1.155 * (columns + rows % 2 / 2)], 2).reshape(-1, 2)
    if random.random() < 0.85:
        sites += random.normal(0, random.uniform(0.12, 0.4), sites.shape)
    stretch = random.uniform(1, 1.9) if random.random() < 0.4 else 1
    return np.asarray(KDTree(sites).query(np.stack([y, x / stretch], 2))[1])


def _herringbone(random: Generator, y: Plane, x: Plane) -> Labels:
    """Or basket weave."""
    row, column, length = y.astype(int), x.astype(int), int(random.integers(2, 5))
    if random.random() < 0.7:
        phase = (column - row) % (2 * length)
        is_level = phase < length
        row, column = (
            np.where(is_level, row, row + phase - length),
            np.where(is_level, column - phase, column),
        )
    else:
        is_level = (row // length + column // length) % 2 == 0
        row, column = (
            np.where(keep, n, n // length * length)
            for keep, n in ((is_level, row), (~is_level, column))
        )
    return np.asarray(row * 131 + column)


def _heap(random: Generator, fills: Sequence[Surface]) -> Surface:
    """Pebbles, chippings, leaves or blades, stacked in a depth buffer."""
    size, is_foliage = log_uniform(random, 4, 42), random.random() < 0.25
    slender = log_uniform(random, 1.5, 9) if is_foliage else random.uniform(1.1, 1.8)
    plump = random.uniform(0.1, 0.3) if is_foliage else random.uniform(0.4, 0.9)
    cover = log_uniform(random, 0.15, 1) if random.random() < 0.3 else random.uniform(1.5, 3)
    count, facets = min(1500, int(cover * SIDE**2 / (3 * size**2)) + 3), random.random() < 0.45
    height, labels = np.zeros(SHAPE, np.float32), np.zeros(SHAPE, np.int64)
    for number in range(1, count + 1):
        radius = size * log_uniform(random, 0.55, 1.4)
        centre, stretch = random.uniform(0, SIDE, 2), random.uniform(1, slender) ** 0.5
        box = tuple(
            slice(
                int(max(0, c - 1.3 * radius * stretch)),
                int(min(SIDE, c + 1.3 * radius * stretch + 1)),
            )
            for c in centre
        )
        y, x = (along - c for along, c in zip(np.ogrid[box], centre, strict=True))
        z = (x + 1j * y) * np.exp(1j * random.uniform(0, 6.3)) / radius
        u, v = z.real / stretch, z.imag * stretch
        reach = np.hypot(u + 0.15 * random.normal() * v * v, v)
        if facets:
            for angle in random.uniform(0, 6.3, 4):
                reach = np.maximum(reach, 1.45 * (u * np.cos(angle) + v * np.sin(angle)))
        top = radius * plump * (np.sqrt((1 - reach**2).clip(0)) + 0.2 * random.normal() * u)
        top += size * 0.7 * number / count * min(1, cover / 2)
        shows = (reach < 1) & (top > height[box])
        height[box][shows], labels[box][shows] = top[shows], number
    face, ground = _fill(random, fills, labels, 0.4), _fill(random, fills, None, 0.8)
    if is_foliage:
        _recolour(face, TONES[random.choice([1, 7, 9, 9, 9])] * random.uniform(0.6, 1.6))
    face[ALBEDO] *= _tints(random)[:, labels]
    _recolour(
        ground,
        (ground[ALBEDO].mean((1, 2)) + face[ALBEDO].mean((1, 2))) * random.uniform(0.15, 0.6),
    )
    face[ROUGHNESS] = random.uniform(0.55, 0.85)
    planes = ndimage.gaussian_filter(np.where(labels > 0, face, ground), (0, 0.45, 0.45))
    joints = np.zeros(SHAPE, np.float32) if is_foliage or size < 9 or cover < 1 else None
    if joints is None:
        is_edge = ndimage.maximum_filter(labels, 3) != ndimage.minimum_filter(labels, 3)
        joints = (is_edge | (labels == 0)).astype(np.float32)
    return _surface(planes, ndimage.gaussian_filter(height, 0.8), joints)


def _weave(random: Generator, fills: Sequence[Surface]) -> Surface:
    """Cloth or wicker: two sets of strands that pass over and under each other."""
    size = log_uniform(random, 4, 45)
    y, x = _warped(random, size, 0.08)
    tops = []
    for along, across, sign in ((x, y, 1), (y, x, -1)):
        profile = 1 - ((across % 1 - 0.5) / random.uniform(0.33, 0.55)) ** 2
        wave = sign * np.sin(np.pi * (along + np.floor(across)))
        tops.append(np.where(profile > 0, 1 + 0.5 * wave + 0.6 * np.sqrt(profile.clip(0)), 0))
    labels = np.where(tops[0] > tops[1], y.astype(int), 200 + x.astype(int))
    planes, top = _fill(random, fills, labels, 0.3), np.maximum(*tops)
    planes[ALBEDO] *= _tints(random)[:, labels] ** 0.5 * np.where(top > 0, 1, 0.15)
    planes[ROUGHNESS] = random.uniform(0.55, 0.9)
    height = ndimage.gaussian_filter(top, 0.7) * size * random.uniform(0.1, 0.22)
    return _surface(planes, height, np.zeros(SHAPE, np.float32))


def _studs(random: Generator, fills: Sequence[Surface]) -> Surface:
    """Tread plate and rivets."""
    size = log_uniform(random, 14, 70)
    y, x = _warped(random, size, 0)
    u, v, sign = y % 1 - 0.5, x % 1 - 0.5, 1 - 2 * ((np.floor(y) + np.floor(x)) % 2)
    wide = random.uniform(0.1, 0.25)
    long = wide if random.random() < 0.3 else random.uniform(0.5, 0.7)
    dome = (1 - ((u + sign * v) / long) ** 2 - ((u - sign * v) / wide) ** 2).clip(0) ** 0.6
    planes = _fill(random, fills, None, 0.3)
    planes[ALBEDO] *= 1 + dome * random.uniform(-0.1, 0.6)
    height = ndimage.gaussian_filter(dome, 0.6) * size * wide * random.uniform(0.3, 0.7)
    return _surface(planes, height, np.zeros(SHAPE, np.float32))


def _printed(random: Generator, fills: Sequence[Surface]) -> Surface:
    """Stripes, checks, speckle, veins or peeling paint, none of which has any height."""
    planes, choice = _fill(random, fills, None, 1), random.random()
    if choice < 0.3:
        size = log_uniform(random, 12, 90)
        ink, duty = (
            random.uniform(0.05, 0.7, (3, 1, 1)) ** random.uniform(0.5, 1.5),
            random.uniform(0.1, 0.3),
        )
        for along in _warped(random, size, 0.04)[: random.integers(1, 3)]:
            planes[ALBEDO] *= 1 + (ink - 1) * ramp((duty - abs(along % 1 - 0.5)) * size)
    elif choice < 0.6:  # polished granite, terrazzo or marble
        _recolour(planes, TONES[random.integers(len(TONES))] * 0.5 + random.uniform(0, 0.3))
        is_veined = random.random() < 0.5
        for _ in range(3):
            size = log_uniform(random, 40, 160) if is_veined else log_uniform(random, 2.5, 12)
            field = noise(random, SHAPE, size, 5 if is_veined else 2)
            mark = (
                np.exp(-abs(field) * log_uniform(random, 5, 25))
                if is_veined
                else ramp((field - 0.9) * 4)
            )
            planes[ALBEDO] *= log_uniform(random, 0.15, 2.5) ** mark
        planes[SLOPES] = planes[HEIGHT] = 0
        planes[ROUGHNESS] = random.uniform(0.08, 0.25)
    else:
        _stain(random, planes, fills)
    return _surface(planes, np.zeros(SHAPE, np.float32), np.zeros(SHAPE, np.float32))


def _stain(random: Generator, planes: Planes, fills: Sequence[Surface]) -> None:
    """Cover part of it with paint, rust, lichen or dirt."""
    field = noise(random, SHAPE, log_uniform(random, 10, 110), 5, log_uniform(random, 1, 4))
    cover = ramp((field + random.uniform(-1, 1.5)) * log_uniform(random, 1, 25))
    coat = _fill(random, fills, None, 0)
    if random.random() < 0.45:
        coat[ALBEDO] **= 0.3
        _recolour(coat, TONES[-1] * random.uniform(0.8, 1.1, 3))
    planes[ALBEDO] += (coat[ALBEDO] - planes[ALBEDO]) * cover


def _fill(
    random: Generator, fills: Sequence[Surface], labels: Labels | None, relief: float
) -> Planes:
    """A scan's planes, from another place for each label, with up to this share of its relief."""
    source = fills[int(random.integers(len(fills)))].planes
    y, x = np.ogrid[:SIDE, :SIDE]
    offsets = random.integers(0, 4096, (2, CELLS))[
        :, np.zeros((1, 1), int) if labels is None else labels
    ]
    places = (y + offsets[0]) % source.shape[1] * source.shape[2] + (x + offsets[1]) % source.shape[
        2
    ]
    planes: Planes = source.reshape(len(source), -1).take(places, 1).astype(np.float32)
    steepness = float(np.abs(planes[SLOPES]).mean())
    planes[SLOPES.start : HEIGHT + 1] *= relief * min(1, 0.15 / (steepness + 1e-6))
    planes[ALBEDO] = (planes[ALBEDO] + 1e-3) ** random.uniform(0.7, 1.8)
    tone = TONES[random.integers(len(TONES))] * random.uniform(0.85, 1.15, 3)
    if random.random() < 0.35:
        tone = source[ALBEDO, ::16, ::16].mean((1, 2), np.float32).clip(0.03, 0.7)
    _recolour(planes, tone)
    return planes


def _recolour(planes: Planes, tone: NDArray[np.floating]) -> None:
    planes[ALBEDO] *= (tone / planes[ALBEDO].mean((1, 2)))[:, None, None]


def _tints(random: Generator) -> Planes:
    """(3, CELLS): each stone's own tone and hue, with now and then an odd one."""
    tone = random.normal(0, log_uniform(random, 0.05, 0.5), CELLS)
    warmth = random.normal(0, log_uniform(random, 0.01, 0.15), CELLS)
    warmth += (random.random(CELLS) < 0.06) * random.normal(0, 0.3)
    return np.asarray(np.exp(tone + np.array([[1], [0], [-1]]) * warmth), np.float32)


def _surface(planes: Planes, form: Plane, joints: Plane) -> Surface:
    """form: heights to add to the fill's own fine relief."""
    slopes = planes[SLOPES] + np.array(np.gradient(form))[::-1].clip(-2.5, 2.5)
    height = form + (planes[HEIGHT] - ndimage.uniform_filter(planes[HEIGHT], 5)).clip(-1, 1)
    return Surface.of(planes[ALBEDO].clip(0, 0.95), slopes, height, planes[ROUGHNESS], joints)
