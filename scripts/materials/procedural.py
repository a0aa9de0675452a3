"""Procedural surfaces with true heights, whose faces and joints are filled with photos.

Lengths are in millimetres. The sizes here agree with these materials' rows in library.toml.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from texgen.image.arrays import Image, Plane, Shape

from .planes import LUMINANCE, Surface, blurred, linear, mixed, noise, smoothstep, standardised


@dataclass(frozen=True)
class Bond:
    """For each pixel: its unit's number, its place from the unit's middle, and its length."""

    labels: NDArray[np.int64]
    x: Plane
    y: Plane
    length: Plane

    def each(self, values: NDArray[np.floating]) -> Plane:
        """One value for each unit -> a picture."""
        return np.asarray(values[self.labels], np.float32)

    def normal(self, random: Generator, spread: float = 1.0) -> Plane:
        return self.each(random.normal(0, spread, self.labels.max() + 1))

    def colours(self, random: Generator, palette: Image) -> Image:
        """Each unit lies somewhere along the palette, and they cover it evenly."""
        count = self.labels.max() + 1
        at = random.permutation(count) / (count - 1) * (len(palette) - 1)
        return self.each(np.stack([np.interp(at, range(len(palette)), c) for c in palette.T], 1))

    def fill(self, random: Generator, *planes: Plane) -> list[Plane]:
        """Planes of one size that tile, seen from another place in each unit."""
        rows, columns = np.indices(self.labels.shape)
        down, across = random.integers(4096, size=(2, self.labels.max() + 1))[:, self.labels]
        at = (rows + down) % planes[0].shape[0], (columns + across) % planes[0].shape[1]
        return [plane[at] for plane in planes]

    def inside(self, height: float, joint: Plane | float, radius: Plane | float) -> Plane:
        """The signed distance into a rounded box that leaves a joint around it."""
        x = np.abs(self.x) - (self.length - joint) / 2 + radius
        y = np.abs(self.y) - (height - joint) / 2 + radius
        return np.asarray(radius - np.hypot(x.clip(0), y.clip(0)) - np.maximum(x, y).clip(None, 0))


def courses(shape: Shape, texel: float, ends: list[NDArray[np.floating]]) -> Bond:
    """Equal courses. ends: for each, the rising shares of the width at which its units start."""
    width, height = shape[1] * texel, shape[0] * texel / len(ends)
    y = (np.arange(shape[0]) + 0.5) * texel
    labels, x, length, first = [], [], [], 0
    for starts in (each * width for each in ends):
        along = ((np.arange(shape[1]) + 0.5) * texel - starts[0]) % width + starts[0]
        unit = np.searchsorted(starts, along, "right") - 1
        lengths = np.diff(starts, append=starts[0] + width)[unit]
        labels.append(first + unit)
        x.append(along - starts[unit] - lengths / 2)
        length.append(lengths)
        first += len(starts)
    row = (y // height).astype(int)
    down = np.broadcast_to((y % height - height / 2)[:, None], shape)
    return Bond(
        np.array(labels)[row], np.array(x, "f")[row], down.astype("f"), np.array(length, "f")[row]
    )


def _detail(photo: Surface, sigma: float) -> tuple[Plane, Plane]:
    """Its log tone and its height, finer than a blur of `sigma` pixels, at unit variance."""
    planes = np.log(photo.albedo @ LUMINANCE + 0.01), photo.height
    tone, height = (standardised(plane - blurred(plane, sigma)) for plane in planes)
    return tone, height


def _repeated(plane: Plane, shape: Shape) -> Plane:
    """Stretched a little, so that it tiles at this shape."""
    rows, columns = (np.arange(n) * m // n for n, m in zip(shape, plane.shape, strict=False))
    return plane[rows][:, columns]


def _dome(inside: Plane, radius: Plane | float) -> Plane:
    """0 at an edge, to 1 at `radius` inside it."""
    return np.asarray(1 - (1 - (inside / radius).clip(0, 1)) ** 2)


def red_bricks(random: Generator, rock: Surface, soil: Surface, concrete: Surface) -> Surface:
    """Stock bricks of 215 by 65 mm in stretcher bond, with 10 mm joints of lime mortar."""
    shape, texel = (532, 570), 75 / 38
    ends = [(np.arange(5) + row % 2 / 2 + random.normal(0, 0.012, 5)) / 5 for row in range(14)]
    bond = courses(shape, texel, ends)
    inside = bond.inside(75, 10 + bond.normal(random, 0.8), 3 + bond.normal(random).clip(-1) * 1.5)
    chips = (noise(random, shape, 16, 2) - 0.9).clip(0) * 3.0
    inside += noise(random, shape, 30, 1.8) * 0.7 - chips * (1 - smoothstep(inside, 3, 9))
    brick = smoothstep(inside, -1, 1)

    mottle, lumps = bond.fill(random, *_detail(rock, 24))
    grit, pores = bond.fill(random, *_detail(soil, 3))
    (clouds,) = bond.fill(random, noise(random, shape, 60, 2.2))
    clay = linear("6b3c33", "8a4533", "964a35", "9c5038", "a3573d", "a86244", "ad7355")
    face = bond.colours(random, clay) * np.exp(bond.normal(random, 0.07))[..., None]
    face = face * np.exp(0.15 * mottle + 0.11 * grit)[..., None]
    # The kiln burns some ends dark, and lime blooms on other faces.
    burnt = clouds * 0.5 + bond.normal(random, 0.7) + bond.x / 110 * bond.normal(random, 0.6)
    face = mixed(face, face * np.array([0.42, 0.62, 0.8], "f"), 0.85 * smoothstep(burnt, 0.3, 2))
    bloom = 0.5 * mottle - 0.6 * clouds + 0.4 * grit + bond.normal(random, 0.5)
    face = mixed(face, linear("c2ab98"), 0.3 * smoothstep(bloom, 0.6, 2.8))
    pits = smoothstep(-pores - 0.3 * lumps, 1.7, 3)
    face *= (1 - 0.4 * pits)[..., None]

    stains, sand = _repeated(_detail(concrete, 40)[0], shape), _repeated(_detail(soil, 2)[0], shape)
    mortar = linear("a59c8c") * np.exp(0.1 * stains + 0.13 * sand)[..., None]
    mortar *= (1 - 0.3 * smoothstep(inside, -2.5, 0))[..., None]
    smear = smoothstep(noise(random, shape, 24) + 0.5 * grit - inside / 3, 0, 2)
    face = mixed(face, mortar, 0.5 * smear)

    top = 5.5 + bond.normal(random, 0.6) + bond.x * bond.normal(random, 0.005)
    top += 0.38 * lumps + 0.13 * pores - 0.9 * pits
    bed = 0.22 * sand + 0.45 * noise(random, shape, 20, 2) + 0.8 * smoothstep(inside, -5, 0)
    height = blurred(bed + (top - bed) * _dome(inside + 1, 6), 0.5)
    return Surface(
        mixed(mortar, face, brick), height, 1 - brick * (0.6 + 0.2 * burnt + 0.1 * mottle)
    )


def cobblestones(random: Generator, granite: Surface, rock: Surface, soil: Surface) -> Surface:
    """Worn granite setts in courses of 130 mm, with sandy soil between them."""
    shape, texel = (520, 540), 2.5
    ends = []
    for _ in range(10):
        lengths = random.uniform(0.7, 1.35, random.integers(7, 9))
        ends.append((np.cumsum(lengths) / lengths.sum() + random.random()) - 1)
    bond = courses(shape, texel, ends)
    turn = bond.normal(random, 0.022)
    bond = Bond(
        bond.labels,
        bond.x + bond.y * bond.normal(random, 0.04),
        bond.y - turn * bond.x,
        bond.length,
    )
    corner = 20 + 6 * noise(random, shape, 60, 3).clip(-2, 2.5)
    inside = bond.inside(130, 14 + bond.normal(random, 1.5), corner)
    (outline,) = bond.fill(random, noise(random, shape, 40, 2.3))
    inside += 2.0 * outline.clip(-3, 1.3)
    stone = smoothstep(inside, -1.5, 1.5)

    speckle, _ = bond.fill(random, *_detail(granite, 5))
    veins, lumps = bond.fill(random, *_detail(rock, 20))
    (swell,) = bond.fill(random, noise(random, shape, 45, 3))
    greys = linear("68696b", "767779", "7f7e7c", "88847e", "8c8278", "93847b", "9a948a")
    face = bond.colours(random, greys) * np.exp(bond.normal(random, 0.08))[..., None]
    face = face * np.exp(0.17 * speckle + 0.11 * veins)[..., None]
    face *= np.exp(0.035 * swell[..., None] * np.array([1, 0, -1.3], "f"))

    grit, crumbs = (_repeated(plane, shape) for plane in _detail(soil, 4))
    earth = linear("564d41") * np.exp(0.3 * grit)[..., None]
    earth = mixed(
        earth, earth * np.array([0.75, 1, 0.5], "f"), smoothstep(noise(random, shape, 40), 0.3, 1.6)
    )
    dust = smoothstep(0.4 * grit - 0.4 * lumps - inside / 9, -1.6, 0.8)
    face = mixed(face, earth * 1.3, 0.65 * dust)

    top = (
        9
        + bond.normal(random, 1.4)
        + 7 * _dome(inside, 55)
        + 0.9 * swell
        + 0.75 * lumps
        + 0.1 * speckle
    )
    top += bond.x * bond.normal(random, 0.022) + bond.y * bond.normal(random, 0.028)
    bed = 0.5 * crumbs + 0.7 * noise(random, shape, 30, 2)
    height = blurred(bed + (top - bed) * _dome(inside + 2, 17), 0.5)
    return Surface(mixed(earth, face, stone), height, dust + 1 - stone - 0.1 * veins)


def roof_tiles(random: Generator, rock: Surface, soil: Surface, lichen: Surface) -> Surface:
    """Clay pantiles that show 210 by 300 mm each. The eaves are below."""
    shape, texel, wide, long = (600, 560), 3.0, 210, 300
    grid = courses(shape, texel, [np.arange(8) / 8] * 6)
    across = grid.x / wide + 0.5
    # Across a tile: a shallow pan, then a roll that laps over the next one's edge.
    roll = np.sqrt((1 - ((across - 0.76) / 0.26) ** 2).clip(0))
    profile = blurred(np.maximum(9 * ((across - 0.27) / 0.27).clip(-1, 1) ** 2, 4 + 32 * roll), 1.6)
    # Seen square on, a tile's lower edge follows its profile, since the tile is tilted.
    sag = (0.55 * profile + np.roll(grid.normal(random, 3.0), 50, 0)) / texel
    rows = (np.arange(shape[0])[:, None] - np.round(sag).astype(int)) % shape[0]
    labels = np.take_along_axis(grid.labels, rows, 0)
    down = ((np.arange(shape[0])[:, None] + 0.5 - sag) * texel % long).astype("f")
    bond = Bond(labels, grid.x, down - long / 2, grid.length)

    mottle, lumps = bond.fill(random, *_detail(rock, 24))
    grit, pores = bond.fill(random, *_detail(soil, 3))
    spots, _ = bond.fill(random, *_detail(lichen, 12))
    clouds, streaks = bond.fill(
        random, noise(random, shape, 70, 2), _repeated(noise(random, (40, shape[1]), 5), shape)
    )
    clay = linear("8c5038", "a25838", "ad613e", "b46a45", "b9754f", "bf8560")
    face = bond.colours(random, clay) * np.exp(bond.normal(random, 0.05))[..., None]
    face = face * np.exp(0.13 * mottle + 0.09 * grit + 0.08 * clouds)[..., None]
    in_pan = 1 - smoothstep(profile, 2, 20)
    grime = (
        0.7 * in_pan
        + 0.25 * blurred(streaks, 1)
        + 0.35 * clouds
        + 0.25 * mottle
        + bond.normal(random, 0.3)
    )
    face = mixed(face, linear("54463c"), 0.7 * smoothstep(grime, -0.1, 1.9))
    growth = blurred(spots, 0.8) * 1.3 - 0.6 * clouds + down / long + bond.normal(random, 0.4)
    face = mixed(face, linear("b3ad96"), 0.45 * smoothstep(growth + 0.4 * grit, 2, 3.6))
    # The gaps under each lap are holes that a height field cannot hold, so they are painted.
    gap = np.maximum(1 - smoothstep(down, 5, 22), 0.8 * (1 - smoothstep(across * wide, 2, 12)))
    face *= (1 - 0.85 * blurred(gap, 0.6) + 0.25 * smoothstep(down, long - 14, long - 4))[..., None]

    height = profile + (15 + bond.normal(random, 1.2)) * down / long + 0.25 * lumps + 0.1 * pores
    height += blurred(bond.x * bond.normal(random, 0.012), 1)
    return Surface(face, 0.3 * height + 0.7 * blurred(height, 1.4), grime + 0.3 * grit)


def plaster(random: Generator, concrete: Surface, soil: Surface) -> Surface:
    """Lime render, 1.2 m of it: overlapping sweeps of a trowel, which leave the hollows sandy."""
    shape = soil.height.shape
    y, x = np.indices(shape, np.float32)
    ragged, coat = noise(random, shape, 26, 1.7), np.zeros(shape, np.float32)
    for _ in range(170):
        v, u = (
            ((along - random.uniform(0, n)) + n / 2) % n - n / 2
            for along, n in zip((y, x), shape, strict=True)
        )
        place = (u + 1j * v) * np.exp(1j * random.uniform(0, 2 * np.pi)) / random.uniform(32, 62)
        along, side = place.real / 1.7, place.imag + random.normal(0, 0.13) * place.real**2
        reach = np.hypot(along, side) + 0.09 * ragged
        # The blade is tilted: one edge leaves a ridge, and the other feathers out.
        cover = smoothstep(1 - reach, 0, 0.07) * smoothstep(side, -0.8, 0.6)
        coat += (random.normal(0.3, 0.12) + 0.55 * side - coat) * cover
    sandy = smoothstep(blurred(coat, 12) - coat + 0.12 * noise(random, shape, 40), -0.05, 0.25)
    grit, pores = _detail(soil, 2.5)
    stains = _detail(concrete, 30)[0]
    stains = standardised(stains + stains.T)  # its streaks would give it a direction
    height = 1.5 * coat + 0.3 * noise(random, shape, 90, 3) + (0.045 + 0.13 * sandy) * pores
    tone = 0.034 * stains + (0.02 + 0.04 * sandy) * grit - 0.05 * sandy + 0.06 * coat
    albedo = linear("d6cdbb") * np.exp(tone[..., None] * np.array([0.9, 1, 1.2], "f"))
    return Surface(albedo, height, sandy + 0.1 * grit)


def brown_planks(random: Generator, photo: Surface) -> Surface:
    """The photo's eleven boards, before it repeats, each cupped and with a gap beside it."""
    shape = len(photo.height), round(0.756 * photo.height.shape[1])
    albedo, height = photo.albedo[:, : shape[1]], photo.height[:, : shape[1]]
    board, across = np.divmod((np.arange(shape[1]) + 0.5) * 11 / shape[1], 1)
    inside = (0.5 - np.abs(across - 0.5)) * 110 + 0.35 * noise(random, shape, 40, 2)
    albedo = albedo / albedo.mean(0, keepdims=True) ** 0.4
    tone = np.log(albedo @ LUMINANCE)
    grain = standardised(tone - blurred(tone, 2))
    cup = random.normal(0, 2, 11)[board.astype(int)] * (across - 0.5) ** 2
    height = (5 + cup + 0.2 * standardised(height) + 0.2 * grain) * _dome(inside - 0.5, 6)
    gap = 1 - smoothstep(inside, 0.5, 5)
    return Surface(albedo * (1 - 0.8 * gap[..., None]), height, gap - 0.2 * standardised(tone))


def flagstones(random: Generator, rock: Surface, granite: Surface, soil: Surface) -> Surface:
    """Crazy paving of riven sandstone slabs, some 35 cm across: a Voronoi diagram on a torus."""
    shape, texel = (576, 576), 4.2
    sites = np.empty((0, 2))
    while len(sites) < 46:  # dart throwing
        site = random.uniform(0, shape[0], 2)
        gaps = (sites - site + shape[0] / 2) % shape[0] - shape[0] / 2
        if (np.hypot(*gaps.T) > random.uniform(42, 75)).all():
            sites = np.vstack([sites, site])
    y, x = (along + 1.8 * noise(random, shape, 70, 2.1) for along in np.indices(shape))
    v, u = ((a[..., None] - sites[:, i] + 288) % 576 - 288 for i, a in enumerate((y, x)))
    labels = (v**2 + u**2).argmin(2)
    own_v, own_u = (np.take_along_axis(a, labels[..., None], 2) for a in (v, u))
    to_bisectors = (v**2 + u**2 - own_v**2 - own_u**2) / (2 * np.hypot(v - own_v, u - own_u) + 1e-9)
    np.put_along_axis(to_bisectors, labels[..., None], 100, 2)
    rounded = -2.2 * np.log(np.exp(-to_bisectors.clip(0, 100) / 2.2).sum(2))  # a soft minimum
    bond = Bond(labels, own_u[..., 0] * texel, own_v[..., 0] * texel, np.zeros(shape, "f"))
    (chips,) = bond.fill(random, noise(random, shape, 22, 1.9))
    inside = (rounded * texel - 12 + bond.normal(random, 1.5) + 3.4 * chips.clip(-3, 1.2)).astype(
        "f"
    )
    stone = smoothstep(inside, -2.2, 2.2)

    veins, lumps = bond.fill(random, *_detail(rock, 30))
    speckle, _ = bond.fill(random, *_detail(granite, 3))
    (bed,) = bond.fill(random, noise(random, shape, 110, 2.0))
    bed = 1.1 * bed + 0.15 * veins + bond.x * bond.normal(random, 0.003)
    layers = np.floor(bed) + smoothstep(bed % 1, 0.35, 0.65)  # where it has split along its beds
    sands = linear("787a78", "84837d", "8b877d", "948c7d", "9a907f", "a0947e")
    face = bond.colours(random, sands) * np.exp(bond.normal(random, 0.07))[..., None]
    (clouds,) = bond.fill(random, noise(random, shape, 45, 1.5))
    face = face * np.exp(0.17 * veins + 0.07 * speckle + 0.1 * clouds)[..., None]
    face = mixed(
        face, linear("b0ae9c"), 0.4 * smoothstep(clouds + 0.4 * speckle, 1.7, 2.6)
    )  # lichen
    face *= np.exp(0.04 * layers[..., None] * np.array([1.3, 0.6, -0.4], "f"))

    grit, crumbs = (_repeated(plane, shape) for plane in _detail(soil, 4))
    earth = linear("585043") * np.exp(0.25 * grit)[..., None]
    moss = smoothstep(noise(random, shape, 40), 0.2, 1.5)
    earth = mixed(earth, earth * np.array([0.75, 0.95, 0.55], "f"), moss)
    dust = smoothstep(0.4 * grit - 0.3 * lumps - inside / 16, -1.5, 0.9)
    face = mixed(face, earth * 1.3, 0.55 * dust)

    top = 12 + bond.normal(random, 0.9) + 1.9 * layers + 0.9 * lumps + 0.1 * speckle
    height = 0.6 * crumbs + (top - 0.6 * crumbs) * _dome(inside + 3, 16)
    return Surface(mixed(earth, face, stone), height, dust + 1 - stone - 0.1 * veins)


SURFACES: dict[str, Callable[..., Surface]] = {
    each.__name__: each
    for each in (red_bricks, cobblestones, roof_tiles, plaster, brown_planks, flagstones)
}
