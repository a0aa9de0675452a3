"""De-lighting: divide a photo by the light that a network sees in it (an intrinsic decomposition).

The network gives log illumination in each channel, glare, and what is beyond recovery. It sees the
photo at two sizes, which are merged as in Miangoleh et al. 2021. Only smooth gains reach the
full-size picture, so its detail stays its own.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from ..image.arrays import Image, Mask, Pixels, Plane, Shape, depth_of, to_depth, to_float
from ..image.bleeding import inpainted
from ..image.colour import grey, to_linear, to_srgb
from ..image.resampling import enlarging, in_bands, resize, resize_mask, shape_within
from ..models.model import Model
from .inference import STRIDE, cut_out_input, network_input, run_network
from .material import Material

GAMMA = 2.2  # near enough to sRGB's curve that a gain can be applied without undoing it
BLACK = 0.03  # sRGB that is added before a logarithm, so that noise in shadows is not magnified
SIDES = (128, 288)  # at which the network looks; a larger second one also flattens stains
CROSSOVER = 45  # pixels of the second view, above which the first is believed
GUIDE_SIDE = 640  # at which the light's edges are snapped to the photo's
GUIDE_NOISE = 0.03  # variance of log brightness that is taken for grain, and not for an edge
WELL_LIT = 0.7  # the quantile of the light whose colour the result has
# How far the photo may correct the network, as shares of the light: in strength, and in hue. More
# clears shadows better, and takes more of the material's variation that happens to follow them.
MOST_ADDED, MOST_TINT = 0.25, 0.3
FAINT, FAINT_GLARE = 0.02, 2e-4  # variances of log light and of glare that are too small to fit
MOST_GAIN = 3.4  # in log light; past this a dark corner is noise
CONTRAST = (0.5, 2.0)  # the least and the most gain in contrast; more magnifies noise
EVEN = 0.35  # log light from the 5th to the 95th percentile, below which a tile is left as it is
VIGNETTE = 0.08  # darkening of a tile's rim, on both axes, that is taken for the lens's doing
LOST = 0.35  # the probability past which a part is left out
# So is a part with both this log light and this sRGB: only noise is left of it, or nothing.
BLACK_LIGHT, DARKEST, CLIPPED_LIGHT, BRIGHTEST = 2.6, 0.08, 0.4, 0.96
LEAST_LOST = 0.002  # share of the photo; smaller unusable patches are left in
MOST_LOST = 0.5  # more, and the photo would be worse without those parts than with them
FAINT_SHADING = 0.2  # log shading that is left in: less also flattens a scan's own colour
SHADING = (-1.0, 0.5)  # the most log shading of the relief that is undone, in hollows and on crests


@dataclass(frozen=True)
class Light:
    """A photo's light, small whatever the photo's size.

    log: (h, w, 3), 0 in the well-lit part. lost: (h, w), where nothing can be recovered.
    contrast: (h, w, 3), the gain about the de-lit local `mean` that undoes glare and a tone curve.
    """

    log: Image
    contrast: Image
    mean: Image
    lost: Mask

    @property
    def is_even(self) -> bool:
        """Whether a tile with this light shows no grid: it is faint, and no vignette."""
        level = self.log[::4, ::4, 1]
        profiles = level.mean(0), level.mean(1)
        bends = (np.polyfit(np.linspace(-1, 1, len(p)), p, 2)[0] for p in profiles if len(p) > 4)
        is_vignetted = max(bends, default=0) < -VIGNETTE
        return bool(np.ptp(np.quantile(level, [0.05, 0.95])) < EVEN and not is_vignetted)

    def correction(self, strength: float) -> tuple[Image, Image]:
        """gain, veil: the de-lit sRGB is gain * colour - veil."""
        exposure = np.exp(self.log * np.float32(-strength / GAMMA))
        contrast = self.contrast ** np.float32(strength)
        mean = (self.mean + BLACK) * np.exp(self.log / np.float32(GAMMA)) * exposure
        return exposure * contrast, contrast * (mean - BLACK * exposure) - mean + BLACK


def estimate_light(photo: Material, model: Model, wraps: bool = False) -> Light:
    shape = shape_within(photo.shape, GUIDE_SIDE)
    known = resize_mask(photo.mask(), shape)
    color = network_input(photo.maps["color"], shape)
    if (opacity := photo.cut_out) is not None:
        color, solid = cut_out_input(photo.maps["color"], opacity, shape)
        known = known & solid
    color = inpainted(color, known)
    coarse, fine = (_symmetrised(model, color, _network_shape(shape, n)) for n in SIDES)
    lost = resize(coarse[..., 4:], shape)[..., 0] > LOST
    washout = resize(coarse[..., 3:4], shape).clip(0, 1 - 1 / CONTRAST[1])
    is_matt = known & ~lost & (washout[..., 0] <= np.quantile(coarse[..., 3], 0.8) + 0.03)
    # Broad light from the view that sees all of the photo, and edges from the one that sees them.
    broad = resize(coarse[..., :3], (fine.shape[0], fine.shape[1])) - fine[..., :3]
    log = resize(fine[..., :3] + _box(_box(broad, CROSSOVER), CROSSOVER), shape)
    # Few pixels cannot tell a shadow from a stone, and a finished tile's clouds are its own.
    if is_broad := wraps or min(shape) < SIDES[0]:
        log, lost = _broad(log), np.zeros_like(lost)
    log, share = _calibrated(log, color, is_matt)
    log = _without_glare_tint(log, washout, color, known & ~lost)
    log = _snapped(_anchored(log, is_matt), color, (shape[0] * shape[1]) ** 0.5 / SIDES[1])
    mean = _box(color, max(shape) // 24 + 1)
    is_black = (log.mean(2) < -BLACK_LIGHT) & (mean.max(2) < DARKEST)
    is_clipped = (log.mean(2) > CLIPPED_LIGHT) & (mean.min(2) > BRIGHTEST)
    lost = _patches(lost | is_black | is_clipped) & known & (not is_broad)
    if wraps:
        log = _anchored(_periodic(log), is_matt)
        return Light(log, np.ones_like(log), mean, lost)
    even = (color + BLACK) * np.exp(log / np.float32(-GAMMA)) - BLACK
    mean = _box(_box(even, size := max(shape) // 16 + 1), size)
    contrast = _contrast(even - mean, 1 - washout * share, log, known & ~lost)
    return Light(log, contrast, mean, lost)


def remove_light(photo: Material, light: Light, strength: float, wraps: bool = False) -> Material:
    color, usable = _graded(photo.maps["color"], *light.correction(strength), wraps), photo.mask()
    if light.lost.any() and light.lost.mean() < MOST_LOST:
        usable = usable & resize_mask(~light.lost, photo.shape)
    return Material.of(photo.maps | {"color": color}, usable, photo.lens)


def remove_shading(color: Pixels, shading: Plane, strength: float, wraps: bool) -> Pixels:
    """Without the (small h, small w) log shading of its own relief, and as bright as before."""
    sure = (shading - shading.clip(-FAINT_SHADING, FAINT_SHADING)).clip(*SHADING)
    gain = np.exp(-strength / GAMMA * sure)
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
    """Never enlarged, since all that is blurred would pass for light."""
    zoom = min(1.0, side / (shape[0] * shape[1]) ** 0.5)
    height, width = (STRIDE * max(2, round(n * zoom / STRIDE)) for n in shape)
    return height, width


def _anchored(light: Image, known: Mask) -> Image:
    """With 0 in the well-lit part, which so keeps its exposure and white balance."""
    samples = _samples(light, known)
    order = np.argsort(samples[:, 1])
    middle, reach = int(WELL_LIT * len(order)), len(order) // 10 + 1
    anchor = samples[order[max(0, middle - reach) : middle + reach]].mean(0)
    return np.asarray((light - anchor).clip(-MOST_GAIN, MOST_GAIN))


def _symmetrised(model: Model, color: Image, shape: Shape) -> Image:
    """The mean of the network's answers for the photo and for it upside down."""
    image = network_input(color, shape)
    return (run_network(model, image) + run_network(model, image[::-1, ::-1])[::-1, ::-1]) / 2


def fit_quadratic(light: Image) -> tuple[Image, Image]:
    """(h, w, c) -> the fit, and its (5, c) coefficients of 1, y, x, y² and x², over -1 to 1."""
    y, x = np.meshgrid(*(np.linspace(-1, 1, n, dtype="f") for n in light.shape[:2]), indexing="ij")
    terms = np.dstack([np.ones_like(x), y, x, y * y, x * x])
    some, wanted = (each[::3, ::3].reshape(-1, each.shape[2]) for each in (terms, light))
    coefficients = np.linalg.lstsq(some, wanted, rcond=None)[0].astype(np.float32)
    return terms @ coefficients, coefficients


def _broad(light: Image) -> Image:
    """Its gradient and vignette, and a blur of the rest."""
    fit, size = fit_quadratic(light)[0], max(light.shape[:2]) // 4 + 1
    return fit + _box(_box(light - fit, size), size)


def _regression(cause: Image, effect: Image, known: Mask, faint: float) -> tuple[Image, float]:
    """The least-squares slopes of (n, c) `_samples` on an (h, w, 1) picture, and a shrinkage.

    Their product is the ridge regression, with `faint` as its penalty on the variance.
    """
    along = _samples(cause, known)[:, 0]
    along = along - along.mean()
    return along @ effect / (along @ along + 1e-6), float(along.var() / (along.var() + faint))


def _calibrated(light: Image, color: Image, known: Mask) -> tuple[Image, np.float32]:
    """Rescaled and tinted by regression, so that what it leaves of the photo does not follow it.

    Also returns its new strength, which is 0 for light that the photo does not bear out at all.
    """
    level = grey(light)[..., None]
    slopes, trust = _regression(level, _log_albedo(light, color, known), known, FAINT)
    share = np.float32(1 + slopes.mean().clip(-1, MOST_ADDED * trust))
    tint = ((slopes - slopes.mean()) * trust).clip(-MOST_TINT, MOST_TINT).astype(np.float32)
    return light * share + level * tint, share


def _without_glare_tint(light: Image, washout: Image, color: Image, known: Mask) -> Image:
    """The same regression on the shape of the glare, which would leave a grey spot."""
    glare = washout**2
    slopes, trust = _regression(glare, _log_albedo(light, color, known), known, FAINT_GLARE)
    return np.asarray(light + glare * (slopes * trust), np.float32)


def _contrast(detail: Image, kept: Image, light: Image, known: Mask) -> Image:
    """Restores what glare has not `kept`, and evens out what still varies with the light.

    A camera's tone curve gives shadows more contrast than highlights, and a gain leaves that in.
    """
    level, spread = grey(light)[..., None], np.abs(_samples(detail / kept, known))
    slopes, trust = _regression(level, spread / (spread.mean(0) + 1e-3), known, FAINT)
    return np.asarray((np.exp(level * (slopes * -trust)) / kept).clip(*CONTRAST), np.float32)


def _log_albedo(light: Image, color: Image, known: Mask) -> Image:
    """(n, 3): what this light leaves of the photo, at its `_samples`."""
    return np.asarray(GAMMA * np.log(_samples(color, known) + BLACK) - _samples(light, known))


def _samples(image: Image, known: Mask) -> Image:
    """(n, c): some of its known pixels, or of all if none is known."""
    chosen = known[::4, ::4]
    return image[::4, ::4][chosen if chosen.any() else ~chosen]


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
