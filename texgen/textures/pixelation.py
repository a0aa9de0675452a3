"""Redraw a material as pixel art, with features a few pixels wide and colours in short ramps.

Stones and planks are laid again (pixel_stones.py). Anything else is band-pass filtered at the scale
of its strongest features, wrapped by variance-preserving blending (Heitz and Neyret 2018), and
posterised. What is too fine to show becomes tufts or pebbles.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy import fft, ndimage

from ..errors import Option, TexgenError
from ..image.arrays import Floats, Image, Pixels, Plane, to_depth, to_float
from ..image.clusters import AROUND, SIDES, inner, neighbours, without_lone_pixels
from ..image.colour import from_oklab, to_oklab
from ..image.normals import surface_normals
from ..image.ramps import Indices
from ..image.resampling import resize
from ..models.model import Model
from ..progress import SILENT, Progress
from ..seeds import check_seed
from .anisotropy import anisotropy
from .description import Description, MapsDescription
from .inference import bundled_network
from .maps.estimation import estimate_maps
from .material import Material, resize_material
from .pixel_stones import PLANK_ASPECT, Masonry, StoneLayout, course_count, measure_masonry
from .tiling import generate_tile

SIDES_ALLOWED = 8, 128
DEFAULT_SIDE = 32
SAMPLE_SIDE = 768  # of the material, to draw from

SHADES, BASE = 5, 2  # in a ramp, and its middle one. A tile has two ramps, and a colour for joints
JOINT = 2 * SHADES
LIFT = (0, 0.35, 0.7, 1), (0.22, 0.46, 0.72, 0.92)  # albedo to paint: art is drawn as if in light
VIVID = (0, 0.05, 0.1, 0.4), (0, 0.075, 0.115, 0.4)  # and likewise its chroma
STEP = 0.05, 0.085  # of lightness between shades, for the flattest and the boldest material
HUE_SHIFT = 0.001, 0.009  # Oklab's a and b, for each shade: warm light and cool shadow
MIN_SECOND_HUE = 0.011  # deviation of the chroma, from which a material gets a second ramp

SCALES = (1.5, 2.5, 4, 6, 9)  # deviations of the difference-of-Gaussians filters that are tried
CONTRAST = 0.008, 0.035  # of such a band: a flat material, and a bold one
BOLD = 0.7  # of the way between them: a bolder material may have diagonal lines of pixels
MAX_FINE = 0.25, 0.3  # boldness and anisotropy, past which even the finest features are drawn
MARKED = 0.12, 0.3  # the share of the tile that each has in darker shades, and again in lighter
LIGHT = -0.2, 0.3  # from the left and from above: lightness for each unit of a normal
EMBOSS = 0.5  # of light from above, against the material's own tone
MIN_REPEAT = 0.45  # autocorrelation, from which the tile holds a whole number of repeats
GROUND_RELIEF = 0.12  # height for each shade, where a stone stands 1 above its joints
WINDOWS = 16  # of the sample, tried for a tile: more gives a calmer rim, and less variety
BLEND = 3  # pixels over which two windows blend
GREEN, GREY = (105, 165), 0.04  # hues in degrees; and the chroma under which a hue means nothing
STAMP_AREA, STAMP_GAP = 60, 2  # pixels of ground for each tuft or pebble, and between two
# Shades, with a space for what is left as it is.
TUFTS = (["3  ", "3 3", " 3 "], ["1 1", " 1 "], ["  1", "1 1", " 1 "], [" 3", "3 ", "3 "])
PEBBLES = (["33", "11"], ["11"], ["33"], [" 33", "333", " 11"], ["111"])


@dataclass(frozen=True)
class Surface:
    """What is measured of a material.

    layers: (h, w, 4) its Oklab colour and opacity. shrunk: the sample's pixels in one of those.
    scale: of its strongest features. boldness: their contrast, from 0 to 1.
    periods: down and across, where it repeats. is_fine: its features are too small to draw.
    """

    layers: Image
    shrunk: float
    masonry: Masonry | None
    scale: float
    boldness: float
    periods: list[float | None]
    is_fine: bool
    is_green: bool


def measure_surface(sample: Material) -> Surface:
    sample, network = sample.filled(), bundled_network(MapsDescription.KIND)
    joints = estimate_maps(sample.maps["color"], network, False).joints
    small = resize_material(sample, (joints.shape[0], joints.shape[1]))
    lab, holes = to_oklab(to_float(small.maps["color"]).clip(0, 1)), small.cut_out
    normal = small.maps.get("normal")
    if normal is None and "height" in small.maps and sample.depth:
        normal = surface_normals(small.maps["height"], sample.depth * small.shape[1])
    if normal is not None:  # a base colour shows no relief, which pixel art has painted in
        facing = (2 * to_float(normal[..., :2]) - 1) @ np.array(LIGHT, np.float32)
        lab[..., 0] *= 1 + facing - facing.mean()
    layers = np.dstack([lab, np.ones_like(joints) if holes is None else to_float(holes)])
    tone = lab[..., 0] * layers[..., 3]
    periods = [_period(tone, axis) for axis in (0, 1)]
    masonry = measure_masonry(small, tone, joints) if holes is None else None
    if masonry and masonry.aspect == PLANK_ASPECT and all(periods):
        masonry = None  # the lines of a grille or a weave
    bands = [_band(tone, scale).std() for scale in SCALES]
    strongest = int(np.argmax(bands))
    boldness = float(np.interp(max(bands[1:]), CONTRAST, (0, 1)))
    _, a, b = lab.mean((0, 1))
    is_green = bool(np.hypot(a, b) > GREY and GREEN[0] < np.degrees(np.arctan2(b, a)) < GREEN[1])
    is_fine = not (strongest or masonry or any(periods))
    is_fine = is_fine and boldness < (BOLD if is_green else MAX_FINE[0])
    is_fine = is_fine and anisotropy(small.guide) < MAX_FINE[1]
    shrunk = sample.shape[1] / small.shape[1]
    periods = [None, None] if masonry else periods
    return Surface(layers, shrunk, masonry, SCALES[strongest], boldness, periods, is_fine, is_green)


class Pixelator:
    """Tiles with a colour and a height, from a sample of a material that need not tile.

    The attribute `zoom` is the sample's pixels in one of a tile's, and `maps` names a tile's maps.
    """

    device = "cpu"

    def __init__(self, sample: Material, size: int | tuple[int, int] = DEFAULT_SIDE) -> None:
        width, height = (size, size) if isinstance(size, int) else size
        check_size(width, height)
        self._surface = surface = measure_surface(sample)
        self._masonry = masonry = surface.masonry
        self._is_turned = bool(masonry and masonry.is_upright)
        self._shape = (width, height) if self._is_turned else (height, width)
        layers = surface.layers.swapaxes(0, 1) if self._is_turned else surface.layers
        zoom = surface.scale * (DEFAULT_SIDE / min(self._shape)) ** 0.3
        if masonry:
            zoom = masonry.breadth * course_count(masonry, self._shape) / self._shape[0]
        self._periods, shape = [], []
        for own, side, period in zip(layers.shape, self._shape, surface.periods, strict=False):
            repeats = _repeats(side, side * zoom / period) if period else 0
            self._periods.append(side / repeats if period else 1)
            fitted = own / period * side / repeats if period else max(own / zoom, side + BLEND)
            shape.append(round(fitted))
        self.zoom = surface.shrunk * (zoom if masonry else layers.shape[1] / shape[1])
        small = resize(np.ascontiguousarray(layers), (shape[0], shape[1]))
        self._solid = float((layers[..., 3] > 0.5).mean())
        self.maps = ["color", "height", *(["opacity"] if self._solid < 1 else [])]
        hue, self._second_share, colours = _two_hues(small[..., :3], surface)
        self._palette, self._has_light_joints = _palette(colours, surface)
        tone = _band(small[..., 0], 0.6, 3.0)
        tone += EMBOSS * (np.roll(tone, -1, 0) - np.roll(tone, 1, 0)) / 2
        fields = np.dstack([tone, hue, small[..., 3]])
        self._fields = (fields - fields.mean((0, 1))) / (fields.std((0, 1)) + 1e-6)

    def tile(self, seed: int = 0) -> Material:
        check_seed(seed)
        return self._material(self._shades(seed, 0))

    def other(self, first: Material, seed: int, number: int) -> Material:
        """A variant of `tile(seed)`, with the same outermost pixels."""
        free = inner(self._shape)
        shades = np.where(free, self._shades(seed, number), self._shades(seed, 0))
        return self._material(without_lone_pixels(shades, free & (shades != JOINT)))

    def _window(self, random: Generator) -> Image:
        """(h, w, 3) of the fields, which wraps."""
        window = self._fields
        for period, side in zip(self._periods, self._shape, strict=True):
            starts = int(max(0, len(window) - side - BLEND) / period) + 1
            lines = round(random.integers(starts) * period) + np.arange(side + BLEND)
            window = window[lines % len(window)]
            share = np.linspace(0, 1, BLEND + 2)[1:-1, None, None]
            window[:BLEND] = _blend(window[side:], window[:BLEND], share)
            window = window[:side].swapaxes(0, 1)
        return np.asarray(window)

    def _shades(self, seed: int, number: int) -> Indices:
        """(h, w) indices into the palette, or -1 for a hole."""
        shared, own = (np.random.default_rng([seed, stream]) for stream in (1, 2 + number))
        rim = ~inner(self._shape)  # it repeats in every variant, so it should hold nothing striking
        windows = (self._window(shared) for _ in range(WINDOWS))
        fields = min(windows, key=lambda window: float((window[rim, :2] ** 4).sum()))
        if number:
            depth = ndimage.distance_transform_cdt(inner(self._shape))[..., None]
            fields = _blend(fields, self._window(own), np.minimum(depth / BLEND, 1))
        tone, hue, opacity = np.moveaxis(fields, 2, 0)
        if self._masonry:
            return self._stones(self._masonry, tone, seed, own if number else None)
        is_fine, boldness = self._surface.is_fine, self._surface.boldness
        marked = 0 if is_fine else np.interp(boldness, (0, 1), MARKED)
        extreme = marked * boldness / 3
        lows, highs = np.quantile(tone, [[extreme, marked], [1 - marked, 1 - extreme / 1.5]])
        shades = BASE + (tone[..., None] > highs).sum(2) - (tone[..., None] < lows).sum(2)
        shades += SHADES * (hue > np.quantile(hue, 1 - self._second_share))
        shades[opacity < np.quantile(opacity, 1 - self._solid)] = -1
        shades = without_lone_pixels(shades, steps=SIDES if boldness < BOLD else AROUND)
        return (
            _stamped(shades, TUFTS if self._surface.is_green else PEBBLES, own)
            if is_fine
            else shades
        )

    def _stones(self, masonry: Masonry, tone: Plane, seed: int, own: Generator | None) -> Indices:
        random = np.random.default_rng([seed, 0])
        layout = StoneLayout(masonry, self._shape, random)
        labels, joints = layout.stones(own)
        count, faces = labels.max() + 1, np.where(joints, -1, labels)
        is_plank = masonry.aspect > PLANK_ASPECT / 2
        draws = ((own if own and not is_plank else random).permutation(count) + 0.5) / count
        shades = BASE + np.select([draws < 0.22, draws > 0.82], [-1, 1])[labels]
        second = SHADES * (7.3 * draws % 1 < self._second_share)[labels]
        if not is_plank:  # a tone on the rim would repeat in every variant, and show as a grid
            cut = [*np.intersect1d(faces[0], faces[-1]), *np.intersect1d(faces[:, 0], faces[:, -1])]
            is_plain = np.isin(labels, cut) | ~inner(self._shape)
            shades[is_plain], second[is_plain] = BASE, 0
        above, left, right, below = neighbours(joints, SIDES)
        if layout.breadth >= 7:
            shades -= below | right | (tone < -1.5) & ~above
        elif is_plank:
            shades -= (tone < -0.9) & ~above
        if not self._has_light_joints:
            shades += above | left & (layout.breadth >= 5) & ~below
        shades = np.where(joints, JOINT, shades.clip(0, SHADES - 1) + second)
        return without_lone_pixels(shades, ~joints)

    def _material(self, shades: Indices) -> Material:
        shades = shades.T if self._is_turned else shades
        height = 0.5 + GROUND_RELIEF * (shades % SHADES - BASE)
        if self._masonry:
            is_stone = shades != JOINT
            height = is_stone * (1 + neighbours(is_stone, SIDES).mean(0)) / 2
        maps = {"color": self._palette[np.where(shades < 0, BASE, shades)]}
        maps["height"] = to_depth(height[..., None].astype(np.float32), 16)
        if self._solid < 1:
            maps["opacity"] = (shades[..., None] >= 0) * np.uint8(255)
        return Material(maps)


def sample_of(model: Model, progress: Progress = SILENT) -> Material:
    """What a `Pixelator` draws a model from. No seed changes it, so none changes the colours."""
    about = model.described(Description)
    names = [
        each.name for each in about.maps if each.name in ("color", "opacity", "normal", "height")
    ]
    side = max(SAMPLE_SIDE, 3 * max(about.least_tile or [0]))
    return generate_tile(model, SAMPLE_SIDE, 0, "xy", names, progress, zoom=side / SAMPLE_SIDE)


def check_size(width: int, height: int) -> None:
    least, most = SIDES_ALLOWED
    if not least <= min(width, height) <= max(width, height) <= most:
        limit = f" draws a material at {least} to {most} pixels a side, not {width}x{height}"
        raise TexgenError(Option("pixel"), limit)


def _band(plane: Plane, fine: float, coarse: float | None = None) -> Plane:
    sharp, broad = (ndimage.gaussian_filter(plane, s) for s in (fine, coarse or 2 * fine))
    return np.asarray(sharp - broad)


def _period(lightness: Plane, axis: int) -> float | None:
    """In pixels, if the picture repeats along that axis."""
    detail = _band(lightness, 1, 12).swapaxes(0, axis)
    detail, side = detail - detail.mean(0), len(detail)
    power = (abs(fft.rfft(detail, 2 * side, 0)) ** 2).sum(1)
    correlation = fft.irfft(power)[: side // 2] / (side - np.arange(side // 2))
    correlation /= correlation[0] + 1e-12
    is_peak = correlation == ndimage.maximum_filter1d(correlation, 5)
    is_peak &= np.minimum.accumulate(correlation) < 0
    is_peak &= correlation > max(MIN_REPEAT, 0.8 * correlation[is_peak].max(initial=0))
    if not is_peak[: side // 5].any():
        return None
    first = int(is_peak.argmax())
    # A later peak measures it to a fraction of a pixel.
    repeats = max(1, min(first // 2, len(correlation) // first - 1, 6))
    start = first * repeats - first // 2
    return float(start + correlation[start : start + first].argmax()) / repeats


def _repeats(side: int, wanted: float) -> int:
    """The nearest count that gives each repeat the same pixels, and at least four."""
    counts = (count for count in range(1, side // 4 + 1) if side % count == 0)
    return min(counts, key=lambda count: abs(np.log(count / wanted)))


def _blend(one: Image, other: Image, share: Floats) -> Image:
    return np.asarray((one * (1 - share) + other * share) / np.hypot(1 - share, share), np.float32)


def _two_hues(lab: Image, surface: Surface) -> tuple[Plane, float, tuple[Image, Image]]:
    """How much each pixel has the second hue; the share that has it; and the two Oklab colours."""
    chroma = ndimage.gaussian_filter(lab[..., 1:], (0.9, 0.9, 0)) - lab[..., 1:].mean((0, 1))
    variances, axes = np.linalg.eigh(np.cov(chroma.reshape(-1, 2).T))
    hue = chroma @ axes[:, 1]
    hue *= 1 if (hue**3).mean() > 0 else -1  # the rarer end is the second
    is_second, is_solid = hue > 0.6 * hue.std(), surface.layers[..., 3] > 0.5
    base = np.median(surface.layers[is_solid | ~is_solid.any(), :3], 0)
    if variances[1] < MIN_SECOND_HUE**2 or (surface.is_fine and np.hypot(*base[1:]) > GREY):
        return hue, 0.0, (base, base)
    base[1:] = np.median(lab[~is_second, 1:], 0)
    return hue, float(is_second.mean()), (base, np.median(lab[is_second], 0))


def _palette(colours: tuple[Image, Image], surface: Surface) -> tuple[Pixels, bool]:
    """Two ramps and the joints' colour; and whether that is the light one of a mortar."""

    def painted(albedo: Image) -> Floats:
        chroma = max(np.hypot(*albedo[1:]), 1e-6)
        gain = np.interp(chroma, *VIVID) / chroma
        return np.array([np.interp(albedo[0], *LIFT), *albedo[1:] * gain])

    boldness = 0.6 if surface.masonry or surface.is_fine else surface.boldness
    step = np.array([np.interp(boldness, (0, 1), STEP), *HUE_SHIFT])
    ramps = [painted(colour) + step * shade for colour in colours for shade in range(-2, 3)]
    mortar = colours[0]
    if surface.masonry:
        mortar = np.median(surface.layers[surface.masonry.joints, :3], 0)
    is_light = bool(mortar[0] > colours[0][0] + 0.09)
    joint = (ramps[4] + step / 2) * [1, 0.35, 0.35] if is_light else ramps[0] - step
    return to_depth(from_oklab(np.array([*ramps, joint], np.float32)), 8), is_light


def _stamped(shades: Indices, stamps: Sequence[list[str]], random: Generator) -> Indices:
    """Scatter them by dart throwing. None is on the rim, where it would repeat in every variant."""
    shades, is_taken = shades.copy(), shades != BASE
    wanted = max(1, round(shades.size / STAMP_AREA))
    for _ in range(20 * wanted):
        rows = stamps[int(random.integers(len(stamps)))]
        stamp = np.array([[BASE if mark == " " else int(mark) for mark in row] for row in rows])
        (y, x), (h, w) = random.integers(1, np.subtract(shades.shape, stamp.shape)), stamp.shape
        around = np.roll(is_taken, (STAMP_GAP - y, STAMP_GAP - x), (0, 1))
        if wanted and not around[: h + 2 * STAMP_GAP, : w + 2 * STAMP_GAP].any():
            shades[y : y + h, x : x + w], is_taken[y : y + h, x : x + w] = stamp, True
            wanted -= 1
    return shades
