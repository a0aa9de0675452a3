"""Other colours for a character's hair, hat or clothes, after the ramps of the rest of its cast."""

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from ...image.arrays import Pixels
from ...image.ramps import Indices, map_ramp, oklab_of, tints
from .anatomy import CLOTHES, HEAD, NONE, Figure, Zones, common_skin

KIN_TINT = 0.9  # the distance between two ramps' tints, below which they are dyed as one
MIN_MATERIAL_SHARE = 0.2  # of a part, for a ramp to be its main material
MIN_CONTRAST = 0.08  # in Oklab, between any shade of a dye and the skin
MAX_ERROR = 0.06  # in Oklab, from a shade to the palette: more gives more dyes, and worse ones
MAX_RAMPS = 64  # that dyes are made from
FEW_SHADES = 6


class Dyes:
    """palette: the (m, 3) colours that pixel art keeps to. It is empty for smooth art."""

    def __init__(self, figures: list[Figure], palette: Pixels) -> None:
        self._figures, self._palette = figures, palette
        self._usual_skin = common_skin(figures)[:1]  # clothes of this colour would look bare
        ramps = [f.colours[main_material(f, zones)] for f in figures for zones in (HEAD, CLOTHES)]
        ramps = [ramp for ramp in ramps if len(ramp) > 1]
        self._ramps = ramps[:: len(ramps) // MAX_RAMPS + 1]
        self._known: dict[tuple[int, Zones], Pixels] = {}

    def of(self, donor: int, zones: Zones, face: int) -> Pixels:
        """(m, k, 3) colours for the donor's `main_material`, which stand out from that face."""
        if (donor, zones) not in self._known:
            figure = self._figures[donor]
            source = figure.colours[main_material(figure, zones)]
            found = [self._dyed(source, ramp) for ramp in self._ramps if len(source)]
            distinct = {each.tobytes(): each for each in found if each is not None}
            dyes = np.array(list(distinct.values()), np.uint8)
            self._known[donor, zones] = dyes.reshape(-1, max(1, len(source)), 3)
        dyes, figure = self._known[donor, zones], self._figures[face]
        skins = np.concatenate([figure.colours[figure.skin[:2]], self._usual_skin])
        gaps = cdist(oklab_of(dyes.reshape(-1, 3)), oklab_of(skins))
        return dyes[(gaps.min(1, initial=np.inf).reshape(dyes.shape[:2]) > MIN_CONTRAST).all(1)]

    def _dyed(self, source: Pixels, target: Pixels) -> Pixels | None:
        """One ramp in the manner of another, or None if the palette lacks a shade for it."""
        wanted = map_ramp(source, target)
        if not len(self._palette):
            return wanted
        errors = cdist(oklab_of(wanted), oklab_of(self._palette))
        # Shades stay distinct, unless there are so many that some were hardly distinct before.
        chosen = (
            linear_sum_assignment(errors**2)[1] if len(source) <= FEW_SHADES else errors.argmin(1)
        )
        fits = len(chosen) == len(source) and errors[range(len(source)), chosen].max() < MAX_ERROR
        return self._palette[chosen] if fits else None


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
