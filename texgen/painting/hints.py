"""Correct a model's paint from the artist's dabs. No network sees them, so any model takes them.

A dab of another material fills its area, and the model's tones carry over to the new ramp. Other
dabs move a border or add a detail, which no line bounds: they overturn the model's odds against
their paint at the dab, and less and less further off.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from ..errors import TexgenError
from ..image.arrays import Image, Mask, Pixels, Plane, to_depth
from ..image.colour import from_oklab, to_oklab
from ..image.palettes import nearest_colours, to_perceptual
from ..image.ramps import oklab_of
from .areas import PAGE, Geodesics, Labels, find_areas
from .character import BARE, LINE, MAX_PAINTS, Character, codes, laid_over
from .dabs import Dab, Hints
from .figures import fill_from_nearest
from .paints import tones
from .postprocessing import HINTED
from .recognition import Familiarity

GAP = 1 / 25  # of a figure's side: the widest gap in a line that holds paint; more splits areas
MIN_GAP = 4  # pixels
BORDER_TOLL = 8  # pixels; between two dabs, a border that the model sees counts as this far

MIN_PATCH = 3  # pixels; with fewer, a ramp is not yet in an area
BORDER_REACH = 2.5  # pixels from its own ramp, within which a dab only moves that ramp's border
DISPUTED_SHARE = 0.25  # of the dabbed ramp's pixels; where the dab's own has fewer, it is a detail
SURE = 0.8  # a ramp with this probability stays when the area around it is filled
OWN_TONES = 0.05  # probability from which the model's own choice of tone in the new ramp counts

EPSILON = 0.01  # probabilities below it are all the same to the odds
FALLOFF, FALLOFF_GAIN, MAX_FALLOFF = 1.0, 0.5, 4.0  # pixels for a dab's evidence to fade by e
OTHER_PAINT_COST = 0.5  # log odds against spreading onto a paint that the dab does not lie on

TONE_CHROMA = 0.5  # share of a ramp's shifts in chroma that a new colour's ramp takes from it
MAX_SHADE = np.array([0.2, 0.025, 0.025], np.float32)  # in Oklab: of smooth paint from its dab


@dataclass(frozen=True)
class Palette:
    """A character's paints, and a ramp more for each new colour of some hints."""

    character: Character
    of_hint: Pixels  # the paint for each of `Hints.colours`
    ramps: Pixels  # each paint's
    tones: Pixels  # each paint's steps up its ramp from the flat colour

    @classmethod
    def of(cls, character: Character, hints: Hints) -> "Palette":
        tables = {name: character.colours(name) for name in character.paints}
        of_hint = [*pickable(character)[1], BARE]
        for index in range(len(of_hint), len(hints.colours)):
            of_hint.append(len(tables[character.product]))
            if index in hints.used:
                ramp = _new_ramp(character, hints.colours[index])
                tables = {name: np.vstack([table, ramp[name]]) for name, table in tables.items()}
        if len(tables[character.product]) > MAX_PAINTS:
            raise TexgenError("the hints have more new colours than the palette has room for")
        paints = {name: [bytes(each).hex() for each in table] for name, table in tables.items()}
        character = replace(character, paints=paints)
        return cls(character, np.array(of_hint) % character.planes, *_ramps_and_tones(character))


def pickable(character: Character) -> tuple[Pixels, Pixels]:
    """The (n, 3) colours that a dab may have been picked from, and the paint that each means."""
    if not character.paints:
        return np.zeros((0, 3), np.uint8), np.zeros(0, int)
    layers = [character.product, *({"regions"} & set(character.paints))]
    colours = np.vstack([character.colours(name) for name in layers])
    first = np.sort(np.unique(codes(colours), return_index=True)[1])
    first = first[colours[first, 3] > 0]
    return colours[first, :3], first % character.planes


def _ramps_and_tones(character: Character) -> tuple[Pixels, Pixels]:
    painted = character.colours(character.product)
    regions = character.colours("regions") if "regions" in character.paints else painted
    ramps = np.unique(codes(regions), return_inverse=True)[1]
    ramps[LINE] = ramps.max() + 1
    # A ramp's most used paint is its flat one, even where the shading layer darkens them all.
    flats = np.unique(ramps, return_index=True)[1][ramps]
    steps = tones(painted, regions)
    return ramps, steps - steps[flats]


def _new_ramp(character: Character, colour: Pixels) -> dict[str, Pixels]:
    """Each layer's colours, the flat one first, shaded like the nearest of the longer ramps."""
    tables = {name: character.colours(name) for name in character.paints}
    ramps, steps = _ramps_and_tones(character)
    painted, lengths = tables[character.product], np.bincount(ramps)[ramps].clip(0, 3)
    flats = np.flatnonzero((steps == 0) & (painted[:, 3] > 0))
    flats = flats[lengths[flats] == lengths[flats].max()]
    flat = flats[nearest_colours(to_perceptual(colour[None]), to_perceptual(painted[flats, :3]))[0]]
    old = {name: table[ramps == ramps[flat]] for name, table in tables.items()}
    shades = _oklab(old[character.product]) - _oklab(old[character.product][0])
    rgb = to_depth(from_oklab(_oklab(colour) + shades * [1, TONE_CHROMA, TONE_CHROMA]), 8)
    rgb[0] = colour
    new = {name: table.copy() for name, table in old.items()}
    new[character.product][:, :3] = rgb
    if "regions" in new:
        new["regions"][:, :3] = colour
    if {"shading", "painted"} <= set(new):
        is_overlay = (old["shading"] == old["painted"]).all(1)
        new["shading"][is_overlay] = new["painted"][is_overlay]
        if "shading" in character.layers:
            new["painted"] = laid_over(new["shading"], new["regions"], character.blend)
    return new


def _oklab(colours: Pixels) -> Image:
    return oklab_of(colours[..., :3])


def _areas(ink: Mask, is_painted: Mask, character: Character) -> tuple[Labels, Mask]:
    """The areas, and where those are paint on the page: a flame, or a limb with an open outline."""
    areas = find_areas(ink, max(MIN_GAP, GAP * character.side / character.shrink) / 2)
    spilled = ndimage.label((areas == PAGE) & is_painted)[0]
    return np.where(spilled > 0, spilled + areas.max(), areas), spilled > 0


def _shares(dabs: list[Dab], areas: Labels, regions: Pixels | None = None) -> list[Mask]:
    """The part of its area that is nearer to each dab than to any other there."""
    seeds = np.zeros(areas.shape, np.int32)
    for number, dab in enumerate(dabs, 1):
        seeds[dab.pixels] = number
    owners = np.zeros_like(seeds)
    for area in {dab.area for dab in dabs}:
        inside = areas == area
        (box,) = ndimage.find_objects(inside.view(np.uint8))
        paths = Geodesics(~inside[box], None if regions is None else regions[box], BORDER_TOLL)
        owners[box] += paths.nearest((seeds * inside)[box])
    return [owners == number for number in range(1, len(dabs) + 1)]


def corrected_paints(
    paints: Pixels,
    confidence: Plane,
    chances: Image,
    hints: Hints,
    palette: Palette,
    known: Familiarity,
) -> tuple[Pixels, Plane]:
    """(h, w) paints, and their confidence, which is `HINTED` where a dab decided them.

    chances: the model's (paints, h, w) probabilities. For a foreign figure they mean nothing, and
    each dab fills its area flat.
    """
    is_known = known != "foreign"
    chances = np.pad(chances, ((0, palette.character.planes - len(chances)), (0, 0), (0, 0)))
    areas, is_spilled = _areas(paints == LINE, paints != BARE, palette.character)
    found = hints.dabs(areas, chances[palette.of_hint])
    dabs = [replace(dab, colour=int(palette.of_hint[dab.colour])) for dab in found]
    paths, regions = Geodesics(paints == LINE), palette.ramps[paints]
    fillers, keepers = [], []
    for dab in (each for each in dabs if each.area != PAGE):
        old, new = _mode(regions[dab.pixels]), palette.ramps[dab.colour]
        is_near = np.isfinite(paths.distances(regions == new, BORDER_REACH)[dab.pixels]).all()
        wrong, right = ((areas == dab.area) & (regions == ramp) for ramp in (old, new))
        is_sure = chances[palette.ramps == old][:, wrong].sum(0).mean() >= SURE
        is_disputed = right.sum() > DISPUTED_SHARE * wrong.sum() or not is_sure
        # An effect mixes its ramps freely, so one that is in it already is only a detail.
        is_detail = right.sum() >= MIN_PATCH and (is_spilled[dab.pixels].any() or not is_disputed)
        if not (is_known and (is_near or is_detail)):
            fillers.append(dab)
        elif old == new:
            keepers.append(dab)
    filled, is_filled = paints.copy(), np.zeros(paints.shape, bool)
    shares = _shares([*fillers, *keepers], areas, regions if is_known else None) if fillers else []
    for dab, share in zip(fillers, shares, strict=False):
        if is_known:
            changed, filled[share] = _recoloured(dab, share, paints, chances, palette, known)
        else:
            changed, filled[share] = share, dab.colour
        is_filled |= changed
    # A dab that filled its area has done its work, and leaves no blot in the shading.
    done = {id(dab) for dab in fillers if dab.is_moved or dab.colour in filled[dab.pixels]}
    chances = np.where(is_filled, np.arange(len(chances))[:, None, None] == filled, chances)
    rest = [dab for dab in dabs if id(dab) not in done]
    result, is_touched = _retouched(filled, chances, rest, paths)
    return result, np.where(is_filled | is_touched, np.float32(HINTED), confidence)


def _mode(values: Pixels) -> int:
    return int(np.bincount(values).argmax())


def _recoloured(
    dab: Dab, share: Mask, paints: Pixels, chances: Image, palette: Palette, known: Familiarity
) -> tuple[Mask, Pixels]:
    """The pixels of a dab's share that change, and the paints of the whole share."""
    ramps, steps, before = palette.ramps, palette.tones, paints[share]
    under, own = _mode(paints[dab.pixels]), chances[:, share]
    is_dabbed = ramps[before] == ramps[under]
    is_sure = ((own * (ramps[:, None] == ramps[before])).sum(0) >= SURE) & (known == "known")
    changes = is_dabbed | ~is_sure & (ramps[before] != ramps[dab.colour]) | (dab.colour == BARE)
    # A flat colour names the material, wherever it lands. Any other is the tone at the dab.
    anchor = _mode(before[is_dabbed]) if steps[dab.colour] == 0 else under
    wanted = steps[before] + np.where(is_dabbed, steps[dab.colour] - steps[anchor], 0)
    ramp = np.flatnonzero(ramps == ramps[dab.colour])
    carried = abs(steps[ramp, None] - wanted).argmin(0)
    scores = own[ramp] + OWN_TONES * (np.arange(len(ramp))[:, None] == carried)
    changed = share.copy()
    changed[share] = changes
    return changed, np.where(changes, ramp[scores.argmax(0)], before)


def _retouched(
    paints: Pixels, chances: Image, dabs: list[Dab], paths: Geodesics
) -> tuple[Pixels, Mask]:
    """Each dab's pixels take its paint, as do those nearby where it is about as probable."""
    result, best = paints.copy(), np.zeros(paints.shape)
    chosen = np.log(np.take_along_axis(chances, paints[None], 0)[0] + EPSILON)
    for dab in dabs:
        distances = paths.distances(dab.pixels, 8 * MAX_FALLOFF)
        odds, under = chosen - np.log(chances[dab.colour] + EPSILON), _mode(paints[dab.pixels])
        # The further the dab is from paint like its own, the larger is the mistake that it lies in.
        depth = distances[paints == dab.colour].min(initial=np.inf)
        falloff = min(FALLOFF + FALLOFF_GAIN * depth, MAX_FALLOFF)
        # A stroke has the shape that the artist wants, where a point has none.
        falloff = max(falloff + 1 - dab.pixels.sum() ** 0.5, FALLOFF / 2)
        score = 1 + np.median(odds[dab.pixels]) - odds - distances / falloff
        score -= OTHER_PAINT_COST * (paints != under)
        score[(paints == BARE) & (chances[dab.colour] < EPSILON)] = 0
        score[dab.pixels] = np.inf
        result[score > best], best = dab.colour, np.maximum(best, score)
    return result, best > 0


def corrected_planes(planes: Image, ink: Mask, hints: Hints, character: Character) -> Image:
    """For smooth art: the graph's (4 × layers + 1, h, w) premultiplied RGBA and predicted error.

    Each dab moves its share of an area to its own colour, which keeps the light and shade there.
    """
    starts = [4 * at for at, name in enumerate(character.layers) if name != "shading"] or [0]
    areas = _areas(ink, planes[starts[0] + 3] > 0.5, character)[0]
    dabs, planes = hints.dabs(areas), planes.copy()
    inside, outside = ([d for d in dabs if (d.area == PAGE) == side] for side in (False, True))
    shares = [*_shares(inside, areas), *(dab.pixels for dab in outside)]
    for dab, share in zip([*inside, *outside], shares, strict=True):
        # Paint goes on under the lines, as far as their middle.
        share = fill_from_nearest(share, ~ink)
        planes[-1, share] = 0
        if dab.colour == 0:  # the eraser
            planes[:, share] = 0
            continue
        for start in starts:
            rgb, alpha = planes[start : start + 3, share].T, planes[start + 3, share, None]
            lab = to_oklab((rgb / np.maximum(alpha, 1e-3)).clip(0, 1))
            shade = (lab - np.median(lab[dab.pixels[share]], 0)).clip(-MAX_SHADE, MAX_SHADE)
            colour = _oklab(hints.colours[dab.colour]) + shade * alpha
            planes[start : start + 3, share], planes[start + 3, share] = from_oklab(colour).T, 1
    return planes
