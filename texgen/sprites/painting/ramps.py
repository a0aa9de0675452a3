"""Sort a finished character's colours into regions, each a ramp of tones."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from ...material import Floats, Pixels
from ..palettes import seen
from .character import BARE, LINE

HUE_SPREAD = 0.3  # how far two tones of one ramp usually differ in hue and strength
KINSHIP = 0.08  # the least for one ramp: lower joins neighbouring regions, higher splits off tones
MOST_APART = 0.5  # in hue and strength, of any two tones of a ramp
MOST_LIGHTER = 120  # of 255, likewise


def base_paints(frames: Sequence[Pixels], colours: Pixels) -> Pixels:
    """(h, w) paints and their (n, 4) colours -> for each paint, the commonest of its ramp.

    Tones of one region touch with no line between them, and are near in hue.
    """
    count = len(colours)
    areas = sum(np.bincount(frame.ravel(), minlength=count) for frame in frames)
    contact = _contact(frames, count)
    hues = (seen(colours[:, :3])[:, 1:] - 128) / (0.5 * colours[:, :3].max(1, keepdims=True) + 24)
    apart = np.linalg.norm(hues[:, None] - hues, axis=2)
    edges = contact.sum(1) + 1
    kinship = contact / np.sqrt(np.outer(edges, edges)) * np.exp(-((apart / HUE_SPREAD) ** 2))
    ramps, light = np.arange(count), seen(colours[:, :3])[:, 0]
    for a, b in sorted(combinations(range(LINE + 1, count), 2), key=lambda pair: -kinship[pair]):
        if kinship[a, b] < KINSHIP:
            break
        both = np.isin(ramps, ramps[[a, b]])
        if apart[np.ix_(both, both)].max() <= MOST_APART and np.ptp(light[both]) <= MOST_LIGHTER:
            ramps[both] = ramps[a]
    return np.array([np.where(ramps == ramp, areas, -1).argmax() for ramp in ramps])


def tones(painted: Pixels, regions: Pixels) -> Pixels:
    """Of (n, 4) paints: how many steps lighter than its region's flat colour each one is."""
    light, flat = seen(painted[:, :3])[:, 0], seen(regions[:, :3])[:, 0]
    is_kin = (regions[:, None] == regions).all(2) & (np.arange(len(painted)) > LINE)
    darker, below_flat = (((light < own[:, None]) & is_kin).sum(1) for own in (light, flat))
    return np.asarray(darker - below_flat)


def _contact(frames: Sequence[Pixels], count: int) -> Floats:
    contact = np.zeros(count * count)
    for frame in frames:
        for rows in (frame.astype(int), frame.T.astype(int)):
            contact += np.bincount((rows[1:] * count + rows[:-1]).ravel(), minlength=count * count)
    both = contact.reshape(count, count) * (1 - np.eye(count))
    both[[BARE, LINE]] = both[:, [BARE, LINE]] = 0
    return np.asarray(both + both.T)
