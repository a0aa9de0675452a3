"""Other colours for a character's hair, hat or clothes, after the ramps of its class."""

from collections import defaultdict
from itertools import compress

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from ...image.arrays import Pixels
from ...image.palettes import distinct_colours
from ...image.ramps import Indices, map_ramp, oklab_of, tints
from ..sets import Labels
from .anatomy import CLOTHES, HEAD, NONE, Figure, Zones, common_skin

KIN_TINT = 0.9  # the distance between two ramps' tints, below which they are dyed as one
MIN_MATERIAL_SHARE = 0.2  # of a part, for a ramp to be its main material
MIN_CONTRAST = 0.08  # in Oklab, between a dye and the skin, and the colours that it replaces
MAX_ERROR = 0.06  # in Oklab, from a shade to the palette: more gives more dyes, and worse ones
MAX_RAMPS = 64  # of a class, that dyes are made from
FEW_SHADES = 6  # up to which a ramp keeps every shade distinct


class Dyes:
    """Those of pixel art keep to the colours that its class has."""

    def __init__(self, figures: list[Figure], classes: Labels, is_pixel_art: bool) -> None:
        self._figures, self._classes, self._is_pixel_art = figures, classes, is_pixel_art
        self._usual_skin = common_skin(figures)[:1]  # clothes of this colour would look bare
        self._palettes = [
            distinct_colours(
                np.concatenate([f.colours[:-1] for f in compress(figures, classes == label)])
            )
            for label in range(classes.max() + 1)
        ]
        self._ramps: dict[int, list[Pixels]] = defaultdict(list)  # by class
        for figure, label in zip(figures, classes, strict=True):
            for zones in (HEAD, CLOTHES) if len(self._ramps[label]) < MAX_RAMPS else ():
                if len(ramp := main_material(figure, zones)):
                    self._ramps[label].append(figure.colours[ramp])
        self._known: dict[tuple[int, Zones], Pixels] = {}

    def of(self, donor: int, zones: Zones, face: int) -> Pixels:
        """(m, k, 3) colours for the donor's `main_material`, which stand out from that face."""
        if (donor, zones) not in self._known:
            figure, label = self._figures[donor], self._classes[donor]
            source = figure.colours[main_material(figure, zones)]
            found = [map_ramp(source, ramp) for ramp in self._ramps[label] if len(source)]
            if self._is_pixel_art:
                found = _in_palette(found, self._palettes[label])
            changes = (np.linalg.norm(oklab_of(each) - oklab_of(source), axis=1) for each in found)
            found = [*compress(found, (each.mean() > MIN_CONTRAST for each in changes))]
            distinct = {each.tobytes(): each for each in found}
            dyes = np.array(list(distinct.values()), np.uint8)
            self._known[donor, zones] = dyes.reshape(-1, max(1, len(source)), 3)
        dyes, figure = self._known[donor, zones], self._figures[face]
        skins = np.concatenate([figure.colours[figure.skin[:2]], self._usual_skin])
        gaps = cdist(oklab_of(dyes.reshape(-1, 3)), oklab_of(skins))
        stands_out = gaps.min(1, initial=np.inf).reshape(dyes.shape[:2]) > MIN_CONTRAST
        return np.asarray(dyes[stands_out.all(1)])


def _in_palette(ramps: list[Pixels], palette: Pixels) -> list[Pixels]:
    """Those ramps for which it has every shade, in its colours."""
    found, lab = [], oklab_of(palette)
    for ramp in ramps:
        errors = cdist(oklab_of(ramp), lab)
        is_short = len(ramp) <= min(FEW_SHADES, len(palette))
        chosen = linear_sum_assignment(errors**2)[1] if is_short else errors.argmin(1)
        if errors[range(len(ramp)), chosen].max() < MAX_ERROR:
            found.append(palette[chosen])
    return found


def main_material(figure: Figure, zones: Zones) -> Indices:
    """The colours, dark to light, that cover most of those parts. Empty if none covers much."""
    areas = figure.areas[list(zones)].sum(0)
    if not (ramps := [ramp for ramp in figure.ramps if areas[ramp].any()]):
        return NONE
    # A highlight of a shifted hue, such as cyan on blue, may have been found as its own ramp.
    lab = oklab_of(figure.colours)
    hues = np.array([np.average(tints(lab[ramp]), 0, areas[ramp]) for ramp in ramps])
    gaps = np.linalg.norm(hues - hues[np.argmax([areas[ramp].sum() for ramp in ramps])], axis=1)
    ramp = np.concatenate([ramp for ramp, gap in zip(ramps, gaps, strict=True) if gap < KIN_TINT])
    is_main = areas[ramp].sum() > MIN_MATERIAL_SHARE * areas[~figure.is_ink].sum()
    return ramp[lab[ramp, 0].argsort()] if is_main else NONE
