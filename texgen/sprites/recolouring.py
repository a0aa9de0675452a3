"""Palette swaps: new colours for an artwork's shading ramps, as variations or from a palette.

A variation gives each material a new hue in Oklab, with the lightness and hue shift that artists
give that hue. Of several random ones, the most novel that keeps the art's contrasts is taken.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.random import Generator

from ..errors import TexgenError
from ..image.arrays import Floats, Image, Mask, Pixels, at_depth, depth_of, to_depth
from ..image.colour import from_oklab
from ..image.palettes import nearest_colours, pack_rgb, unpack_rgb
from ..image.ramps import Indices, Ramps, find_ramps, label_pixels, oklab_of, tints
from .palette_fitting import fit_palette

# Hue in degrees; the lightness and chroma at which artists use it; and how far, in degrees for each
# unit of lightness, its shading turns: shadows lean to violet, and highlights to yellow.
HUES = np.array(
    [
        (0, 0.60, 0.17, 50),
        (27, 0.56, 0.18, 55),
        (58, 0.70, 0.15, 85),
        (88, 0.78, 0.15, 95),
        (125, 0.68, 0.14, -70),
        (148, 0.60, 0.13, -70),
        (190, 0.64, 0.10, -70),
        (250, 0.57, 0.15, -70),
        (300, 0.53, 0.16, 25),
        (330, 0.57, 0.17, 45),
    ]
)
LIGHTNESS_FOLLOWS = 0.6  # share of the way to the new hue's lightness: more changes the art's tone
SHADES = 0.22, 0.97  # the lightness within which a ramp may move, clear of ink and of white
MAX_SQUEEZE = 0.15  # of its steps, that a ramp may lose against those ends
# The most chroma over lightness that skin has, at each hue. Wood and leather lie under it too.
SKIN_HUES, SKIN_SATURATIONS = (12, 27, 31, 50, 72, 80), (0.16, 0.29, 0.35, 0.25, 0.22, 0)
GREY_TINT = 0.5  # a ramp with less tint is grey
GREY_CHROMA = 0.6  # of its hue's, for a grey that is given one
ENOUGH = 0.3, 0.12  # of the paint, changed: below these, greys change too, and then skin
MIN_GREY_AREA = 0.08  # of the paint: smaller greys are eyes, teeth and blades
SCHEME = -45, 45, 150, 210  # degrees from the largest material: analogous, split complementary
ACCENT_AREA = 0.12  # of the paint: a smaller material may keep its colours
FAMILY_GAP, FAMILY_CONTACT = 50, 0.25  # degrees, and share of a border: ramps of one material
DETAIL_AREA = 0.25  # of the skin's, for a ramp to count as a detail of it
CANDIDATES = 12  # for each variation: more are more distinct, and less varied between seeds
CLEAR_CONTRAST = 0.12  # in Oklab, between touching colours: what they have above it may be lost
CONTRAST_WEIGHT = 1.5  # against novelty
SMOOTH_COLOURS = 64  # art with more has gradients, which must not break where two ramps meet
GRADIENT, SMOOTHING = 0.06, 6  # a gradient's step in Oklab; more smoothing mixes materials' hues
MIX_TOLERANCE, MIX_RARITY, MIX_PARENTS = 5, 8, 24  # of 255; area ratio; commonest colours tried


@dataclass(frozen=True)
class Recolouring:
    """What each of (n, 3) `old` colours becomes. palette: the only colours that it may give."""

    old: Pixels
    new: Pixels
    palette: Pixels | None = None

    def apply(self, picture: Pixels) -> Pixels:
        """(h, w, 4) at 8 or 16 bits. Alpha stays. Other colours move as those near them do."""
        is_drawn, result = picture[..., 3] > 0, picture.copy()
        rgb = picture[is_drawn, :3]
        codes = rgb.astype(np.int64) @ [2**32, 2**16, 1]
        first, inverse = np.unique(codes, return_index=True, return_inverse=True)[1:]
        parts = np.array_split(rgb[first], len(first) // 2**13 + 1)
        result[is_drawn, :3] = np.concatenate([self._moved(part) for part in parts])[inverse]
        return result

    def _moved(self, colours: Pixels) -> Pixels:
        depth = depth_of(colours)
        lab, old, new = (oklab_of(each).astype(float) for each in (colours, self.old, self.new))
        distances = abs((lab**2).sum(1)[:, None] + (old**2).sum(1) - 2 * lab @ old.T)
        weights = 1 / (distances + 1e-12) ** 2  # inverse distance weighting (Shepard 1968)
        moved = (lab + weights @ (new - old) / weights.sum(1, keepdims=True)).astype(np.float32)
        if self.palette is None:
            result = to_depth(from_oklab(moved), depth)
        else:
            result = at_depth(self.palette[nearest_colours(moved, oklab_of(self.palette))], depth)
        nearest = distances.argmin(1)
        is_known = (at_depth(self.old, depth)[nearest] == colours).all(1, keepdims=True)
        return np.where(is_known, at_depth(self.new, depth)[nearest], result)


class Recolourer:
    """Finds the ramps that (h, w, 4) pictures share. keep: (n, 3) colours whose ramps stay."""

    def __init__(self, pictures: Sequence[Pixels], keep: Pixels | None = None) -> None:
        self.ramps = found = find_ramps([at_depth(picture, 8) for picture in pictures])
        if not len(found.colours):
            raise TexgenError("all of it is transparent, so there is nothing to recolour")
        self._lab, self._is_kept = oklab_of(found.colours), np.zeros(len(found.colours), bool)
        if keep is not None:
            opaque = np.pad(keep[None], ((0, 0), (0, 0), (0, 1)), constant_values=255)
            self._is_kept[label_pixels(opaque, found.colours)] = True
            for ramp in found.ramps:
                self._is_kept[ramp] = self._is_kept[ramp].any()

    def to_palette(self, palette: Pixels) -> Recolouring:
        """Only the colours of an (n, 3) uint8 palette, and those that are kept."""
        old = self.ramps.colours
        new = np.where(self._is_kept[:, None], old, palette[fit_palette(self.ramps, palette)])
        return Recolouring(old, new, np.vstack([palette, old[self._is_kept]]))

    def variations(self, count: int, seed: int = 0, skin: bool = False) -> list[Recolouring]:
        """skin: whether skin, wood and leather change even where other materials can."""
        materials, random = self._materials(skin), np.random.default_rng(seed)
        old, shares = self.ramps.colours, self.ramps.areas / self.ramps.areas.sum()
        mixes, earlier, chosen = _mixes(self.ramps), [self._lab], []
        contrast = np.minimum(_distances(self._lab), CLEAR_CONTRAST)
        borders = self.ramps.contacts / max(self.ramps.contacts.sum(), 1)

        def score(colours: Pixels) -> float:
            lab = oklab_of(colours)
            novelty = (np.linalg.norm(np.array(earlier) - lab, axis=2) @ shares).min()
            lost = (borders * (contrast - _distances(lab)).clip(0)).sum()
            return float(novelty - CONTRAST_WEIGHT * lost)

        for _ in range(count):
            new = max((self._varied(materials, random) for _ in range(CANDIDATES)), key=score)
            earlier.append(oklab_of(new))
            if len(old) > SMOOTH_COLOURS:
                new = self._without_steps(new)
            for mixed, (one, other, share) in mixes.items():
                if not self._is_kept[mixed]:
                    new[mixed] = np.rint(new[one] * (1 - share) + new[other] * share)
            chosen.append(Recolouring(old, _distinct(old, new)))
        return chosen

    def _without_steps(self, new: Pixels) -> Pixels:
        """Let colours that run into each other move alike: Laplacian smoothing of their offsets."""
        links = SMOOTHING * self.ramps.contacts * np.exp(-((_distances(self._lab) / GRADIENT) ** 2))
        is_fixed = self._is_kept | self.ramps.is_outline
        weights = self.ramps.areas + 1 + 1e12 * is_fixed
        offsets = weights[:, None] * (oklab_of(new) - self._lab)
        offsets = np.linalg.solve(np.diag(weights + links.sum(1)) - links, offsets)
        moved = to_depth(from_oklab((self._lab + offsets).astype(np.float32)), 8)
        return np.where(is_fixed[:, None], self.ramps.colours, moved)

    def _materials(self, skin: bool) -> list[Indices]:
        """The colours of each material that is to change, the largest first."""
        areas = self.ramps.areas
        ramps = [ramp for ramp in self.ramps.ramps if not self._is_kept[ramp].any()]
        if not ramps:
            raise TexgenError("it has only outlines and kept colours, so nothing can vary")
        paint = sum(areas[ramp].sum() for ramp in ramps)
        coloured, greys, skins = [], [], []
        for ramp in ramps:
            lab, weights = self._lab[ramp], areas[ramp]
            if _is_grey(lab, weights):
                greys.append(ramp)
            elif not skin and _is_skin(lab, weights):
                skins.append(ramp)
            else:
                coloured.append(ramp)

        def share(ramps: list[Indices]) -> float:
            return float(sum(areas[ramp].sum() for ramp in ramps) / paint)

        # A small ramp that is a highlight or a shadow on the skin goes with it.
        small = [ramp for ramp in coloured if share([ramp]) < DETAIL_AREA * share(skins)]
        skins = [
            each for each in self._families(skins + small) if not any(each[0] in s for s in small)
        ]
        changed = self._families([r for r in coloured if not any(r[0] in each for each in skins)])
        if share(changed) < ENOUGH[0]:
            changed += [ramp for ramp in greys if share([ramp]) > MIN_GREY_AREA]
        if share(changed) < ENOUGH[1]:
            changed += skins
        return sorted(changed or greys, key=lambda ramp: -share([ramp]))

    def _families(self, ramps: list[Indices]) -> list[Indices]:
        """Join each ramp to a larger one of a near hue that it mostly borders, as its highlight."""
        families: list[Indices] = []
        contacts = self.ramps.contacts * ~self.ramps.is_outline

        def hue(ramp: Indices) -> float:
            return _mean_lch(self._lab[ramp], self.ramps.areas[ramp])[2]

        for ramp in ramps:
            border = contacts[ramp].sum() - contacts[np.ix_(ramp, ramp)].sum()
            for number, family in enumerate(families):
                is_near = abs(_turn(hue(ramp) - hue(family))) < FAMILY_GAP
                if is_near and contacts[np.ix_(ramp, family)].sum() > FAMILY_CONTACT * border:
                    families[number] = np.concatenate([family, ramp])
                    break
            else:
                families.append(ramp)
        return families

    def _varied(self, materials: list[Indices], random: Generator) -> Pixels:
        areas, lab, lead = self.ramps.areas, self._lab.copy(), random.uniform(0, 360)
        paint = areas[~self.ramps.is_outline].sum()
        is_scheme = len(materials) <= 1 + len(SCHEME)
        # More materials than a scheme has hues all turn alike, which keeps them apart.
        own = np.array([_mean_lch(lab[each], areas[each])[2] for each in materials])
        offsets = [0, *random.permutation(SCHEME)] if is_scheme else own - own[0]
        for material, offset in zip(materials, offsets, strict=False):
            is_accent = is_scheme and offset and areas[material].sum() < ACCENT_AREA * paint
            if is_accent and random.random() < 0.5:
                continue
            tone = random.uniform(-0.05, 0.05)
            lab[material] = _with_hue(lab[material], areas[material], lead + offset, tone)
        is_same = (lab == self._lab).all(1, keepdims=True)
        return np.where(is_same, self.ramps.colours, to_depth(from_oklab(lab), 8))


def _with_hue(lab: Image, areas: Indices, hue: float, tone: float) -> Image:
    """One material's (n, 3) Oklab colours, about a new hue. Their steps of lightness stay."""
    middle, chroma, own_hue = _mean_lch(lab, areas)
    (own_lightness, own_chroma, _), (lightness, usual_chroma, slope) = map(_usual, (own_hue, hue))
    shades, chromas = lab[:, 0], np.hypot(lab[:, 1], lab[:, 2])
    hues = hue + slope * (shades - middle)
    if _is_grey(lab, areas):
        shift = tone + (lightness - middle) * LIGHTNESS_FOLLOWS / 2
        midtones = np.sqrt(4 * shades * (1 - shades).clip(0))
        chromas = chromas / 2 + GREY_CHROMA * usual_chroma * midtones
    else:
        shift = tone + (lightness - own_lightness) * LIGHTNESS_FOLLOWS
        # Some of the old differences of hue stay, where lightness does not explain them.
        turns = _turn(np.degrees(np.arctan2(lab[:, 2], lab[:, 1])) - own_hue)
        weighted = areas * (shades - middle)
        trend = (weighted @ turns) / (weighted @ (shades - middle) + 1e-6)
        hues += (turns - trend * (shades - middle)).clip(-40, 40) / 2
        chromas = chromas * usual_chroma / max(own_chroma, 0.8 * chroma)
    ends = np.array([shades.min(), shades.max()])
    low, high = min(SHADES[0], ends[0]), max(SHADES[1], ends[1])
    give = MAX_SQUEEZE * np.ptp(ends)
    shift = np.clip(shift, low - ends[0] - give, high - ends[1] + give)
    moved, angles = np.interp(shades, ends, (ends + shift).clip(low, high)), np.radians(hues)
    return np.stack([moved, chromas * np.cos(angles), chromas * np.sin(angles)], 1, dtype="f")


def _usual(hue: float) -> list[float]:
    return [float(np.interp(hue, HUES[:, 0], column, period=360)) for column in HUES.T[1:]]


def _mean_lch(lab: Image, areas: Indices) -> tuple[float, float, float]:
    """Lightness, chroma, and hue in degrees."""
    lightness, a, b = np.average(lab, 0, areas + 1)
    return float(lightness), float(np.hypot(a, b)), float(np.degrees(np.arctan2(b, a)) % 360)


def _is_grey(lab: Image, areas: Indices) -> bool:
    return bool(np.linalg.norm(np.average(tints(lab), 0, areas + 1)) < GREY_TINT)


def _is_skin(lab: Image, areas: Indices) -> bool:
    lightness, chroma, hue = _mean_lch(lab, areas)
    return bool(chroma < lightness * np.interp(hue, SKIN_HUES, SKIN_SATURATIONS, left=0))


def _turn(degrees: Floats | float) -> Floats:
    """Into -180..180."""
    return np.asarray((degrees + 180) % 360 - 180)


def _distances(lab: Image) -> Floats:
    return np.asarray(np.linalg.norm(lab[:, None] - lab, axis=2))


def _mixes(found: Ramps) -> dict[int, tuple[int, int, float]]:
    """Each colour that antialiasing made -> the two that it blends, and the second one's share."""
    rgb, areas, mixes = found.colours.astype(float), found.areas, {}
    best: Floats = np.full(len(rgb), float(MIX_TOLERANCE))
    for one, other in combinations(np.argsort(-areas)[:MIX_PARENTS], 2):
        step = rgb[other] - rgb[one]
        shares = ((rgb - rgb[one]) @ step / (step @ step)).clip(0, 1)
        errors = np.linalg.norm(rgb[one] + shares[:, None] * step - rgb, axis=1)
        is_between: Mask = (found.contacts[one] > 0) & (found.contacts[other] > 0)
        is_mix = is_between & (errors < best) & (MIX_RARITY * areas < areas[other])
        for mixed in np.flatnonzero(is_mix & ~found.is_outline):
            best[mixed], mixes[int(mixed)] = errors[mixed], (one, other, shares[mixed])
    return mixes


def _distinct(old: Pixels, new: Pixels) -> Pixels:
    """Nudge changed colours that came out equal to another, so that a swap can be undone."""
    codes, is_changed = pack_rgb(new), (old != new).any(1)
    taken = set(codes[~is_changed].tolist())
    for index in np.flatnonzero(is_changed):
        step = 1 if new[index, 2] < 128 else -1
        while codes[index] in taken:
            codes[index] += step
        taken.add(codes[index])
    return unpack_rgb(codes)
