"""De-lighting: divide a photo by the light that a network sees in it (an intrinsic decomposition).

The network gives log illumination in each channel, glare, and what is beyond recovery. It sees the
whole photo small, then the corrected photo larger, for thin shadows. Only smooth gains reach the
full-size picture, so its detail stays its own.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from ..image.arrays import Image, Mask, Pixels, Plane, Shape, depth_of, to_depth, to_float
from ..image.colour import grey, to_linear, to_srgb
from ..image.resampling import enlarging, in_bands, resize, resize_mask, shape_within
from ..models.model import Model
from .inference import STRIDE, network_input, run_network
from .material import Material

GAMMA = 2.2  # near enough to sRGB's curve that a gain can be applied without undoing it
BLACK = 0.03  # sRGB that is added before a logarithm, so that noise in shadows is not magnified
PASSES = (128, 256)  # sides at which the network looks; a larger last one also flattens stains
GUIDE_SIDE = 640  # at which the light's edges are snapped to the photo's
GUIDE_NOISE = 0.03  # variance of log brightness that is taken for grain, and not for an edge
WELL_LIT = 0.7  # the quantile of the light whose colour the result has
BORNE_OUT = 0.8  # light that the photo follows by less than this share is scaled down
MOST_GAIN = 3.4  # in log light; past this a dark corner is noise
MOST_WASHOUT = 0.5  # restoring more contrast than this magnifies noise
EVEN = 0.35  # log light from the 5th to the 95th percentile, below which a tile is left as it is
LEAST_LOST = 0.002  # share of the photo; smaller unusable patches are left in
MOST_LOST = 0.5  # more, and the photo would be worse without those parts than with them
SHADING = (-1.0, 0.5)  # the most log shading of the relief that is undone, in hollows and on crests


@dataclass(frozen=True)
class Light:
    """A photo's light, small whatever the photo's size.

    log: (h, w, 3), 0 in the well-lit part. washout: (h, w, 1), the share of the contrast that glare
    took. mean: (h, w, 3), the local colour. lost: (h, w), where nothing can be recovered.
    """

    log: Image
    washout: Image
    mean: Image
    lost: Mask

    @property
    def spread(self) -> float:
        return float(np.ptp(np.quantile(self.log[::4, ::4, 1], [0.05, 0.95])))

    def correction(self, strength: float) -> tuple[Image, Image]:
        """gain, veil: the de-lit sRGB is gain * colour - veil."""
        exposure = np.exp(self.log * np.float32(-strength / GAMMA))
        gain = exposure / (1 - self.washout * np.float32(strength))
        return gain, gain * self.mean - exposure * (self.mean + BLACK) + BLACK


def estimate_light(photo: Material, model: Model, wraps: bool = False) -> Light:
    shape = shape_within(photo.shape, GUIDE_SIDE)
    known = resize_mask(photo.mask(), shape)
    color = _inpainted(network_input(photo.maps["color"], shape), known)
    first = run_network(model, network_input(color, _network_shape(shape, PASSES[0])))
    lost = _patches(resize(first[..., 4:], shape)[..., 0] > 0.5) & known
    washout = resize(first[..., 3:4], shape).clip(0, MOST_WASHOUT)
    is_matt = known & ~lost & (washout[..., 0] <= np.quantile(first[..., 3], 0.8) + 0.03)
    log = _anchored(resize(first[..., :3], shape), is_matt)
    light = Light(log, washout, _box(color, max(shape) // 24 + 1), lost)
    for side in PASSES[1:]:
        gain, veil = light.correction(1)
        rest = run_network(model, network_input(color * gain - veil, _network_shape(shape, side)))
        light = replace(light, log=_anchored(light.log + resize(rest[..., :3], shape), is_matt))
    seen = _evidence(light.log, color, is_matt)
    light = replace(light, log=light.log * seen, washout=washout * seen)
    log = _snapped(light.log, color, (shape[0] * shape[1]) ** 0.5 / PASSES[-1])
    if wraps:
        return Light(_anchored(_periodic(log), is_matt), 0 * washout, light.mean, lost)
    return replace(light, log=log)


def remove_light(photo: Material, light: Light, strength: float, wraps: bool = False) -> Material:
    color, usable = _graded(photo.maps["color"], *light.correction(strength), wraps), photo.mask()
    if light.lost.any() and light.lost.mean() < MOST_LOST:
        usable = usable & resize_mask(~light.lost, photo.shape)
    return Material.of(photo.maps | {"color": color}, usable, photo.lens)


def remove_shading(color: Pixels, shading: Plane, strength: float, wraps: bool) -> Pixels:
    """Without the (small h, small w) log shading of its own relief, and as bright as before."""
    gain = np.exp(-strength / GAMMA * shading.clip(*SHADING))
    return _graded(color, np.asarray(gain[..., None], np.float32), None, wraps)


def match_exposure(colors: Sequence[Pixels], usable: Sequence[Mask]) -> list[Pixels]:
    """Give photos of one material one exposure and white balance: their median."""
    if len(colors) == 1:
        return list(colors)
    linear = [to_linear(to_float(color)) for color in colors]
    means = [image[mask].mean(0, float) + 1e-4 for image, mask in zip(linear, usable, strict=True)]
    gains = (np.median(means, 0) / means).astype(np.float32)
    return [
        to_depth(to_srgb(image * gain), depth_of(color))
        for image, gain, color in zip(linear, gains, colors, strict=True)
    ]


def _network_shape(shape: Shape, side: int) -> Shape:
    zoom = side / (shape[0] * shape[1]) ** 0.5
    height, width = (STRIDE * max(2, round(n * zoom / STRIDE)) for n in shape)
    return height, width


def _inpainted(color: Image, known: Mask) -> Image:
    """Holes are filled by normalised convolution, or they would pass for light."""
    if known.all() or not known.any():
        return color
    weight, size = known[..., None].astype(np.float32), max(known.shape) // 8 + 1
    sums = np.dstack([color * weight, weight])
    sums = _box(_box(sums, size), size) + 1e-3 * sums.mean((0, 1))
    return np.where(known[..., None], color, sums[..., :3] / sums[..., 3:])


def _anchored(light: Image, known: Mask) -> Image:
    """With 0 in the well-lit part, which so keeps its exposure and white balance."""
    samples = light[::4, ::4][known[::4, ::4] if known[::4, ::4].any() else ...].reshape(-1, 3)
    order = np.argsort(samples[:, 1])
    middle, reach = int(WELL_LIT * len(order)), len(order) // 10 + 1
    anchor = samples[order[max(0, middle - reach) : middle + reach]].mean(0)
    return np.asarray((light - anchor).clip(-MOST_GAIN, MOST_GAIN))


def _evidence(light: Image, color: Image, known: Mask) -> np.float32:
    """From 0 to 1: how much of this light the photo's brightness bears out, by regression."""
    samples = known[::4, ::4]
    if not samples.any():
        return np.float32(1)
    level, tone = light[::4, ::4][samples], GAMMA * np.log(color[::4, ::4][samples] + BLACK)
    level, tone = level - level.mean(0), tone - tone.mean(0)
    return np.float32(np.clip((level * tone).mean() / (level.var() + 1e-8) / BORNE_OUT, 0, 1))


def _snapped(light: Image, color: Image, blur: float) -> Image:
    """Shadows' edges as sharp as the photo has them: a guided filter (He et al. 2010)."""
    guide, size = GAMMA * np.log(grey(color) + np.float32(0.02))[..., None], 2 * round(blur) + 1
    level = grey(light)[..., None]
    mean_guide, mean_level = _box(guide, size), _box(level, size)
    variance = _box(guide * guide, size) - mean_guide**2
    slope = ((_box(guide * level, size) - mean_guide * mean_level) / (variance + GUIDE_NOISE)).clip(
        0, 1
    )
    return np.asarray(light + _box(slope, size) * (guide - mean_guide))


def _periodic(light: Image) -> Image:
    """With the step between opposite edges spread over the whole."""
    for axis in (0, 1):
        ramp = np.expand_dims(
            np.linspace(-0.5, 0.5, light.shape[axis], dtype=np.float32), (1 - axis, 2)
        )
        light = light - ramp * (light.take([-1], axis) - light.take([0], axis))
    return light


def _patches(lost: Mask) -> Mask:
    """Its larger parts, with a margin."""
    if not lost.any():
        return lost
    size = max(lost.shape) // 50 + 1
    labels, _ = ndimage.label(ndimage.uniform_filter(lost.astype(np.float32), size) > 0.3)
    is_large = np.bincount(labels.ravel()) > LEAST_LOST * lost.size
    return np.asarray(ndimage.maximum_filter(is_large[labels] & (labels > 0), size))


def _box(image: Image, size: int) -> Image:
    return np.asarray(ndimage.uniform_filter(image, (size, size, 1)))


def _graded(color: Pixels, gain: Image, veil: Image | None, wraps: bool) -> Pixels:
    shape = color.shape[0], color.shape[1]
    gains, veils = enlarging(gain, shape, wraps), veil is not None and enlarging(veil, shape, wraps)

    def band(rows: slice) -> Pixels:
        graded = to_float(color[rows])
        graded *= gains(rows)
        return to_depth((graded - veils(rows)).clip(0) if veils else graded, depth_of(color))

    return in_bands(color.shape, color.dtype, band)
