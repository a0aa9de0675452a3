"""How well one character's part fits on another's.

A seam's cost is the Jaccard distance between the rows that meet at the cut, in the key frames: the
mismatch of contexts, as in texture synthesis. The other costs are on the same scale.
"""

import numpy as np
from scipy.spatial.distance import cdist

from ...image.arrays import Floats, Mask
from ...image.ramps import Indices, oklab_of
from ..sets import Labels
from .anatomy import BODY, CROWN, FACE, Figure

BUILD_COST = 0.8  # of a body that shares no pixel with the head's own
HIDING_COST = 1.0  # of hiding a whole body under a head that must sink to stay in its cell
CLASH_COST, CLASH = 0.3, 0.13  # of a bald crown, or hair or clothes this near the skin in Oklab
BARE_COST = 2.0  # of joining a wholly bare figure to one with no skin, such as a skeleton
HANDS = 0.15  # of a body: a head can do without this much of its skin
MIN_FACE, MIN_FACE_UNDER_CROWN = 0.7, 0.3  # of the usual height, to lend a face or the crown on it


class Joints:
    """A cost is infinite where two parts cannot join, as those of two classes cannot."""

    def __init__(self, figures: list[Figure], classes: Labels) -> None:
        self._necks = np.array([each.necks for each in figures])
        self._face_heights = np.array([each.face_height for each in figures])
        rows = np.array([(each.labels < each.clear).any(2) for each in figures])
        self._tops, bottoms = rows.argmax(2), rows.shape[2] - rows[..., ::-1].argmax(2)
        self._body_heights = (bottoms - self._necks)[:, figures[0].keys[0]].clip(1)

        apart = np.where(classes != classes[:, None], np.inf, 0)
        self._neck_costs = _neck_costs(figures) + apart
        self._brow_costs = _brow_costs(figures) + apart

    def crown_costs(self, face: int) -> Floats:
        """(n,) of each crown over that face."""
        heads = self._necks - self._tops + self._face_heights[face] - self._face_heights[:, None]
        hidden = (heads - np.median(self._necks, 0)).clip(0).mean(1) / np.median(self._body_heights)
        return np.asarray(self._brow_costs[:, face] + HIDING_COST * hidden)

    def body_costs(self, crown: int, face: int) -> Floats:
        """(n,) of each body under that head."""
        hidden = self.overflow(crown, face).mean(1) / self._body_heights
        return np.asarray(self._neck_costs[face] + HIDING_COST * hidden)

    def overflow(self, crown: int, face: int) -> Indices:
        """(n, f) the rows by which that head would leave its cell, on each body."""
        taller = self._face_heights[face] - self._face_heights[crown]
        return np.asarray((self._necks[crown] - self._tops[crown] + taller - self._necks).clip(0))


def _neck_costs(figures: list[Figure]) -> Floats:
    """(n, n) by the face and the body."""
    costs = _jaccard([_seam(each, 0)[0] for each in figures])
    fills = [~f.is_ink[f.labels[f.keys]] & (f.labels[f.keys] < f.clear) for f in figures]
    builds = [fill & (f.depths[f.keys] >= 0) for fill, f in zip(fills, figures, strict=True)]
    costs += BUILD_COST * _jaccard(builds) + CLASH_COST * _clashes(figures, BODY).T
    bare = np.array([f.areas[BODY, f.skin].sum() / max(1, f.areas[BODY].sum()) for f in figures])
    has_no_skin = [not len(each.skin) for each in figures]
    costs[has_no_skin] += BARE_COST * bare
    costs[:, has_no_skin] += BARE_COST * (bare[:, None] - HANDS).clip(0)
    return costs


def _brow_costs(figures: list[Figure]) -> Floats:
    """(n, n) by the crown and the face."""
    costs = _jaccard([_seam(each, each.face_height) for each in figures])
    heights = np.array([each.face_height for each in figures])
    usual = np.median(heights[heights > 0]) if heights.any() else 1
    costs[heights < MIN_FACE_UNDER_CROWN * usual] = np.inf
    costs[:, heights < MIN_FACE * usual] = np.inf
    np.fill_diagonal(costs, 0)
    clashes = _clashes(figures, FACE)
    is_bald = [f.areas[CROWN, f.is_paint].sum() < f.areas[CROWN, f.skin].sum() for f in figures]
    clashes[is_bald] = True
    return costs + CLASH_COST * clashes


def _clashes(figures: list[Figure], zone: int) -> Mask:
    """(n, n) whether one's commonest paint in that zone is the colour of another's skin."""
    paints = [f.colours[(f.areas[zone] * f.is_paint).argmax()] for f in figures]
    skins = [f.colours[f.skin[0] if len(f.skin) else f.clear] for f in figures]
    is_near = cdist(oklab_of(np.array(paints)), oklab_of(np.array(skins))) < CLASH
    return np.asarray(is_near & [len(each.skin) > 0 for each in figures])


def _jaccard(masks: list[Mask]) -> Floats:
    rows = np.reshape(masks, (len(masks), -1))
    return np.asarray(cdist(rows, rows, "jaccard"))


def _seam(figure: Figure, above_neck: int) -> Mask:
    """(2, keys, 2, w): where the two rows at a cut are drawn, and where they are skin."""
    rows = figure.necks[figure.keys, None] - above_neck + [-1, 0]
    labels = figure.labels[np.c_[figure.keys], rows.clip(0, figure.labels.shape[1] - 1)]
    return np.stack([labels < figure.clear, np.isin(labels, figure.skin)])
