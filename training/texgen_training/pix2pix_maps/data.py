"""Training pairs: a crop of a surface under random light, and what the network should say of it."""

from collections.abc import Sequence
from functools import cache, lru_cache, partial

import numpy as np
import torch
from numpy.random import Generator
from torch.nn import functional

from texgen.textures.delighting import BLACK, GAMMA

from .lighting import MARGIN, illumination, relief_shading
from .procedural import procedural_surface
from .surface import (
    ALBEDO,
    HEIGHT,
    JOINTS,
    ROUGHNESS,
    SLOPES,
    Planes,
    Surface,
    log_uniform,
    noise,
    ramp,
)

POOL = 96  # procedural surfaces in use at one time
STEPS_A_SURFACE = 5  # until the pool's oldest is replaced; fewer is more varied, and slower
PROCEDURAL_SHARE = 0.42
DARKEST = 0.1  # sRGB below which a dark corner is only noise
PATINAS = np.array([(0.8, 1, 0.25), (1.1, 1.1, 0.4), (1.4, 0.6, 0.25), (1.1, 0.8, 0.5)], np.float32)


class Examples:
    """Examples depend only on the generator and the step that are given, so a run can resume."""

    def __init__(self, scans: Sequence[Surface], side: int) -> None:
        self._scans, self._side = scans, side
        fills = [scan for scan in scans if scan.is_plain and _is_quiet(scan)] or scans
        self._procedural = lru_cache(POOL + 8)(
            lambda number: procedural_surface(np.random.default_rng(number), fills)
        )
        self._shrunk = cache(_shrunk)
        # Featureless scans teach little, so they are drawn less often.
        relief = np.array([np.abs(scan.planes[SLOPES]).mean(dtype=float) for scan in scans])
        odds = 0.45 + (relief / 0.06).clip(0, 1)
        self._odds = odds / odds.sum()

    def maps(self, random: Generator, step: int) -> tuple[Planes, Planes]:
        """-> sRGB, and its two slopes, roughness, joints and log shading."""
        surface, is_scan = self._surface(random, step)
        zoom = (1, 0.5, log_uniform(random, 0.75, 1.7))[random.choice(3, p=(0.62, 0.16, 0.22))]
        planes = _crop(random, surface, self._side + 2 * MARGIN, zoom, is_scan)
        inner = planes[:, MARGIN:-MARGIN, MARGIN:-MARGIN]
        linear, light = _jittered(random, inner[ALBEDO]), np.ones_like(inner[HEIGHT])
        if random.random() < (0.55 if is_scan else 0.8):
            light, highlights = relief_shading(random, planes)
            linear = linear * light + highlights
        if random.random() < 0.1:
            uneven = illumination(random, (self._side, self._side))[0] * 0.3
            linear = linear * np.exp(uneven - uneven.mean())
        target = np.stack([*inner[SLOPES], inner[ROUGHNESS], inner[JOINTS], np.log(light)])
        return _photographed(random, linear), target

    def delight(self, random: Generator, step: int) -> tuple[Planes, Planes]:
        """-> sRGB, and its log light in three channels, washed-out contrast, and what is lost."""
        surface, is_scan = self._surface(random, step)
        odds = (0.2, 0.4, 0.4) if is_scan else (0.35, 0.65, 0)
        zoom, shape = 1 / random.choice((1, 2, 3), p=odds), (self._side, self._side)
        if is_scan:
            surface, zoom = self._shrunk(surface, round(1 / zoom)), 1
        planes = _crop(random, surface, self._side + 2 * MARGIN, zoom, is_scan)
        albedo = _jittered(random, planes[ALBEDO, MARGIN:-MARGIN, MARGIN:-MARGIN])
        if random.random() < 0.12:  # paint, more saturated than most scans
            albedo = albedo * (paint := random.uniform(0.15, 1, (3, 1, 1)) ** 3) / paint.max()
            albedo = albedo.astype(np.float32)
        if is_scan and random.random() < 0.25:
            albedo = _weathered(random, albedo)
        if random.random() < 0.6:  # the shading of the relief is the maps model's to remove
            albedo = albedo * relief_shading(random, planes)[0]
        light, glare = np.zeros_like(albedo), np.zeros_like(albedo)
        if random.random() < 0.88:
            light, glare = illumination(random, shape)
            if random.random() < 0.15:  # as a first pass leaves it
                light, glare = light * 0.3, glare * 0.2
        light = np.exp(light)
        light *= log_uniform(random, 0.8, 1.6) / float(np.quantile(light[1, ::4, ::4], 0.75))
        mean, grey, gloss = albedo.mean((1, 2), keepdims=True), albedo.mean(0), random.random()
        veil, sheen = glare * max(float(grey.mean()), 0.06), (grey / grey.mean()) ** gloss
        linear, crush = albedo * light + veil * sheen, max(0, random.uniform(-0.08, 0.06))
        toned = partial(_toned, curve=max(0, random.uniform(-0.4, 1)), crush=crush)
        # The targets are what light, glare and tone curve together do to the mean colour.
        level = mean * light + veil * float(sheen.mean())
        usual, seen = (np.log(toned(each) + BLACK) for each in (mean, level))
        brighter = mean * 1.2, level + 0.2 * (mean * light + veil * gloss)
        wanted, left = (
            (toned(a) - toned(b)).mean(0) / (toned(b).mean(0) + BLACK)
            for a, b in zip(brighter, (mean, level), strict=True)
        )
        washout = (1 - left / (wanted + 1e-6)).clip(-0.5, 1)
        is_black = (np.exp(seen).max(0) < DARKEST) & (light[1] < 0.15)
        is_lost = is_black | (level.min(0) > 0.95) & (light[1] + glare[1] > 1.3)
        if random.random() < 0.07:
            beyond = self._beyond_edge(random)
            other = _crop(random, self._surface(random, step)[0], self._side, 1, False)[ALBEDO]
            other *= 0.03 if random.random() < 0.4 else random.uniform(0.3, 1.5)
            linear, is_lost = linear + (other - linear) * beyond, is_lost | (beyond > 0.1)
        photo = toned(linear) + (random.random(shape, np.float32) - 0.5) / 128
        target = np.stack([*(GAMMA * (seen - usual)), washout, is_lost], dtype=np.float32)
        return photo.clip(0, 1).astype(np.float32), target

    def _surface(self, random: Generator, step: int) -> tuple[Surface, bool]:
        if random.random() < PROCEDURAL_SHARE:
            newest = step // STEPS_A_SURFACE
            return self._procedural(int(random.integers(max(0, newest - POOL), newest + 2))), False
        return self._scans[random.choice(len(self._scans), p=self._odds)], True

    def _beyond_edge(self, random: Generator) -> Planes:
        """1 in a strip along one side, as past a table's edge."""
        y, x = np.mgrid[: self._side, : self._side].astype(np.float32)
        edge = self._side * random.uniform(0.02, 0.14) + (x - self._side / 2) * random.normal(
            0, 0.05
        )
        return np.rot90(ramp(edge - y), int(random.integers(4)))


def _is_quiet(scan: Surface) -> bool:
    """Whether it could pass for stone or wood, as tartan and circuit boards do not."""
    logs = np.log(scan.planes[ALBEDO, ::4, ::4].astype(np.float32) + 0.01)
    return bool(logs[1].std() < 0.5 and (logs[0] - logs[2]).std() < 0.25)


def _crop(random: Generator, surface: Surface, side: int, zoom: float, wraps: bool) -> Planes:
    """(9, side, side), enlarged by `zoom`, and flipped and turned by quarters at random."""
    source, span = surface.planes, round(side / zoom)
    for axis in (1, 2):
        length = source.shape[axis]
        start = random.integers(length if wraps else max(1, length - span + 1))
        if start + span <= length:
            source = (
                source[:, start : start + span] if axis == 1 else source[..., start : start + span]
            )
        else:
            source = source.take(start + np.arange(span), axis, mode="wrap")
    full = torch.from_numpy(source).float()[None]
    if span > side and span % side == 0:
        full = functional.avg_pool2d(full, span // side)
    elif span != side:
        full = functional.interpolate(full, side, mode="bilinear")
    planes: Planes = full[0].numpy()
    planes[HEIGHT] *= zoom
    if random.random() < 0.5:
        planes = planes.swapaxes(1, 2)
        planes[SLOPES] = planes[SLOPES][::-1].copy()
    for slope, axis in ((SLOPES.start, 2), (SLOPES.start + 1, 1)):
        if random.random() < 0.5:
            planes = np.flip(planes, axis)
            planes[slope] *= -1
    return np.ascontiguousarray(planes)


def _shrunk(surface: Surface, factor: int) -> Surface:
    planes = functional.avg_pool2d(torch.from_numpy(surface.planes).float(), factor)
    planes[HEIGHT] /= factor
    return Surface(planes.half().numpy()) if factor > 1 else surface


def _weathered(random: Generator, albedo: Planes) -> Planes:
    """With ragged patches of moss, rust or lichen, which are not to be taken for shadows."""
    shape = albedo.shape[1], albedo.shape[2]
    field = noise(random, shape, log_uniform(random, 12, 70), 5) + noise(random, shape, 2) * 0.3
    grey = albedo.mean(0)
    field += (grey - grey.mean()) / (grey.std() + 1e-6) * random.normal(0, 0.4)
    cover = ramp((field + random.uniform(-0.8, 0.3)) * log_uniform(random, 0.5, 5))
    tint = PATINAS[random.integers(len(PATINAS))] * log_uniform(random, 0.55, 1.5)
    cover *= random.uniform(0.5, 1)
    return np.asarray(albedo + (grey * tint[:, None, None] - albedo) * cover)


def _jittered(random: Generator, albedo: Planes) -> Planes:
    """With another contrast, saturation, white balance and exposure."""
    logs = np.log(albedo.clip(1e-3))
    mean, grey = logs.mean((1, 2), keepdims=True), logs.mean()
    tone = grey + (mean - grey) * random.uniform(0.5, 1.4) + random.normal(0, 0.06, (3, 1, 1))
    tone += min(random.normal(0.15, 0.35), -0.25 - float(tone.max()))
    return np.asarray(np.exp((logs - mean) * log_uniform(random, 0.75, 1.6) + tone), np.float32)


def _toned(linear: Planes, curve: float, crush: float) -> Planes:
    """Gamma, and a camera's S-curve of that strength, which takes `crush` for black."""
    srgb = linear.clip(1e-5, 1) ** (1 / GAMMA)
    return np.asarray(
        (srgb + curve * srgb * (1 - srgb) * (2 * srgb - 0.9) - crush).clip(0) / (1 - crush)
    )


def _photographed(random: Generator, linear: Planes) -> Planes:
    """As sRGB from a camera, whose lens blurs and whose sensor adds noise."""
    photo = linear.clip(1e-5, 1) ** (1 / GAMMA)
    if random.random() < 0.3:
        padded = np.pad(photo, ((0, 0), (1, 1), (1, 1)), "edge")
        around = (
            padded[:, 2:, 1:-1] + padded[:, :-2, 1:-1] + padded[:, 1:-1, 2:] + padded[:, 1:-1, :-2]
        )
        photo += (around / 4 - photo) * random.uniform(-0.8, 0.8)
    if random.random() < 0.25:
        grain = noise(random, (photo.shape[1], photo.shape[2]), random.uniform(1, 1.6))
        photo += grain * random.uniform(0, 0.012)
    return np.asarray((photo.clip(0, 1) * 255).round() / 255, np.float32)
