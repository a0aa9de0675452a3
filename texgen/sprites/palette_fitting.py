"""Fit an artwork's colours to a palette, so that its ramps keep their order and their steps.

The nearest colour alone merges shades. So pairs of colours that touch, or follow each other in a
ramp, also pay for what their difference loses. That Markov random field is minimised a ramp at a
time, by the Viterbi algorithm.
"""

from itertools import pairwise

import numpy as np

from ..image.arrays import Floats, Pixels
from ..image.ramps import Indices, Ramps, oklab_of

CANDIDATES = 24  # nearest palette colours tried for each: more is slower
CHROMA_WEIGHT = 1.3  # against lightness: more keeps hues, and shades less truly
STEP_WEIGHT = 0.6  # of an error in the difference between two colours, against one in a colour
MERGE_COST = 0.1  # in squared Oklab distance: more keeps shades apart, in less fitting colours
VISIBLE_STEP = 0.07  # in Oklab; closer colours merge at less cost
USUAL_SHADES, MAX_STRICTNESS = 4, 3  # a ramp with more holds to its hue, up to this much more
SWEEPS = 3


def fit_palette(found: Ramps, palette: Pixels) -> Indices:
    """For each of the art's colours, an index into the (m, 3) palette."""
    stretch = [1, CHROMA_WEIGHT, CHROMA_WEIGHT]
    art, offered = oklab_of(found.colours) * stretch, oklab_of(palette) * stretch
    art[:, 1:] = art[:, 1:].clip(offered[:, 1:].min(0), offered[:, 1:].max(0))
    # Where the palette spans less lightness than the art, the art's is compressed into it.
    span = art[:, 0].min(), art[:, 0].max()
    art[:, 0] = np.interp(art[:, 0], span, np.clip(span, offered[:, 0].min(), offered[:, 0].max()))
    strictness = np.ones_like(art)
    for ramp in found.ramps:  # a long one cannot have a colour for each shade, and must not stray
        strictness[ramp, 1:] = np.clip(len(ramp) / USUAL_SHADES, 1, MAX_STRICTNESS) ** 2
    errors = ((art[:, None] - offered) ** 2 * strictness[:, None]).sum(2)
    candidates = np.argsort(errors, 1)[:, :CANDIDATES]
    chosen = candidates[:, 0].copy()
    weights = np.sqrt(found.areas + 1.0)
    links = np.minimum(np.sqrt(found.contacts), np.minimum.outer(weights, weights))
    links /= np.maximum(1, links.sum(1, keepdims=True) / weights[:, None] / 2)

    def pair_costs(wanted: Floats, steps: Floats) -> Floats:
        """Of (..., 3) differences between two palette colours, where the art has `wanted`."""
        visibility = np.minimum(np.linalg.norm(wanted, axis=-1) / VISIBLE_STEP, 1) ** 2
        is_inverted = wanted[..., 0] * steps[..., 0] < 0
        is_inverted &= abs(wanted[..., 0]) > VISIBLE_STEP / 2
        lost = ~steps.any(-1) + 1.5 * is_inverted
        error = ((steps - wanted) ** 2).sum(-1)
        return np.asarray(visibility * (STEP_WEIGHT * error + MERGE_COST * lost))

    def own_costs(colour: int, ramp: Indices) -> Floats:
        others = np.setdiff1d(np.flatnonzero(links[colour]), ramp)
        steps = offered[candidates[colour], None] - offered[chosen[others]]
        beside = pair_costs(art[colour] - art[others], steps) @ links[colour, others]
        return np.asarray(weights[colour] * errors[colour, candidates[colour]] + beside / 2)

    for ramp in found.ramps * SWEEPS:
        totals, backpointers = own_costs(ramp[0], ramp), []
        for darker, lighter in pairwise(ramp):
            steps = offered[candidates[lighter]] - offered[candidates[darker], None]
            costs = min(weights[[darker, lighter]]) * pair_costs(art[lighter] - art[darker], steps)
            options = totals[:, None] + costs + 1e6 * (steps[..., 0] < 0)
            backpointers.append(options.argmin(0))
            totals = options.min(0) + own_costs(lighter, ramp)
        picks = [totals.argmin()]
        for previous in reversed(backpointers):
            picks.append(previous[picks[-1]])
        chosen[ramp] = candidates[ramp, picks[::-1]]
    return chosen
