"""Shading ramps: the runs of colours, dark to light, in which an artist shades one material.

Colours are grouped by average-linkage clustering on their hue in Oklab. Artists shift the hue along
a ramp, so it may differ more between colours of unlike lightness, and between those that touch.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .arrays import Floats, Image, Mask, Pixels, to_depth, to_float
from .colour import from_oklab, to_oklab
from .palettes import nearest_colours, pack_rgb, palette_of, unpack_rgb

Indices = NDArray[np.int64]

MAX_SHADES = 256  # art with more colours is grouped by this many of them
MAX_SAMPLES = 2**16  # pixels from which those are chosen
FULL_TINT = 0.075  # the chroma, at mid lightness, from which a colour counts as fully tinted
MAX_HUE_GAP = 0.30  # radians between two parts of a ramp; more merges materials, less splits them
CHROMA_WEIGHT = 2.5  # radians for each unit of chroma: tells a red cloak from the skin beside it
HUE_SHIFT = 2.5  # how much wider that gap may be for each unit of lightness between two colours
CONTACT_BONUS = 1.2  # and for colours that touch nothing but each other
BLACK = 0.2  # a lightness under which a colour is ink wherever it lies
DARK = 0.36  # and one under which a dull colour is ink if it favours the silhouette
LIGHTNESS_RANGE = 0.2, 0.98  # a moved ramp stays clear of black outlines and of white


@dataclass(frozen=True)
class Ramps:
    colours: Pixels  # (n, 3) uint8: those of the art, in the order of `pack_rgb`
    areas: Indices  # (n,) pixels of each
    contacts: Floats  # (n, n) pixel edges that two colours share
    is_outline: Mask  # (n,)
    ramps: tuple[Indices, ...]  # all other colours; each dark to light, the largest in area first


def find_ramps(pictures: Sequence[Pixels]) -> Ramps:
    """The ramps that (h, w, 4) uint8 pictures share. Pixels with no alpha do not count."""
    drawn = np.concatenate([picture[picture[..., 3] > 0, :3] for picture in pictures])
    colours = unpack_rgb(np.unique(pack_rgb(drawn)))
    if len(colours) > MAX_SHADES:
        colours = palette_of(drawn[:: len(drawn) // MAX_SAMPLES + 1], MAX_SHADES // 2)
    count = len(colours)
    edges = np.zeros((count + 1, count + 1))  # the last row and column are for no colour
    for picture in pictures:
        labels = np.pad(label_pixels(picture, colours), 1, constant_values=-1) % (count + 1)
        for one, other in ((labels[1:], labels[:-1]), (labels[:, 1:], labels[:, :-1])):
            pairs = (one * (count + 1) + other).ravel()
            edges += np.bincount(pairs, minlength=edges.size).reshape(edges.shape)
    edges += edges.T.copy()
    areas = (edges[:-1].sum(1) // 4).astype(np.int64)
    contacts = edges[:-1, :-1] * (1 - np.eye(count))
    lab = oklab_of(colours)
    has_silhouette = any((picture[..., 3] == 0).any() for picture in pictures)
    is_outline = outline_colours(lab, areas, edges[:-1, -1] * has_silhouette)
    paints = np.flatnonzero(~is_outline)
    groups = group_by_hue(lab[paints], areas[paints], contacts[np.ix_(paints, paints)])
    return Ramps(colours, areas, contacts, is_outline, tuple(paints[group] for group in groups))


def oklab_of(colours: Pixels) -> Image:
    return to_oklab(to_float(colours))


def label_pixels(picture: Pixels, colours: Pixels) -> Indices:
    """(h, w, 4) -> (h, w): the index of each pixel's nearest colour, or -1 for no alpha."""
    labels, is_drawn = np.full(picture.shape[:2], -1), picture[..., 3] > 0
    codes, inverse = np.unique(pack_rgb(picture[is_drawn, :3]), return_inverse=True)
    if len(codes):
        # In doubles: floats cannot tell neighbouring 8-bit colours apart by their dot products.
        lab, known = oklab_of(unpack_rgb(codes)).astype(float), oklab_of(colours).astype(float)
        parts = np.array_split(lab, len(lab) // 2**14 + 1)
        labels[is_drawn] = np.concatenate([nearest_colours(part, known) for part in parts])[inverse]
    return labels


def outline_colours(lab: Image, areas: Indices, silhouette: Floats) -> Mask:
    """Which of (n, 3) Oklab colours are ink, given each one's length of the silhouette.

    A ramp's darkest shade that also draws that material's edge is no ink: it goes with its ramp.
    """
    lightness, chroma = lab[:, 0], np.hypot(lab[:, 1], lab[:, 2])
    share = silhouette / max(silhouette.sum(), 1)
    favours_edge = share > 1.25 * areas / max(areas.sum(), 1)
    is_dull = chroma < 0.07
    draws_edge = (share > 0.5) & (is_dull | (lightness < DARK))
    return np.asarray(
        (lightness < BLACK) | favours_edge & (draws_edge | is_dull & (lightness < DARK - 0.08))
    )


def tints(lab: Image) -> Image:
    """(n, 3) Oklab -> (n, 2) hue directions, of length 1 for a clear hue and 0 for a grey."""
    chroma = np.hypot(lab[:, 1], lab[:, 2])
    full = FULL_TINT * np.interp(lab[:, 0], (0, 0.55, 0.8, 1), (0.4, 1, 1, 0.7))
    return np.asarray(lab[:, 1:] / np.maximum(chroma, full)[:, None], np.float32)


def group_by_hue(lab: Image, areas: Indices, contacts: Floats) -> list[Indices]:
    """(n, 3) Oklab colours -> ramps of their indices, each dark to light, the largest first."""
    tint = np.column_stack([tints(lab), CHROMA_WEIGHT * np.hypot(lab[:, 1], lab[:, 2])])
    borders = np.maximum(contacts.sum(1), 1)
    touching = contacts / np.minimum.outer(borders, borders)
    slack = 1 + HUE_SHIFT * abs(np.subtract.outer(lab[:, 0], lab[:, 0])) + CONTACT_BONUS * touching
    gaps = np.linalg.norm(tint[:, None] - tint, axis=2) / slack
    np.fill_diagonal(gaps, np.inf)
    weights, owners = np.sqrt(areas + 1.0), np.arange(len(lab))
    while gaps.size and gaps.min() < MAX_HUE_GAP:
        one, other = divmod(int(gaps.argmin()), len(gaps))
        merged = np.average(gaps[[one, other]], 0, weights[[one, other]])
        gaps[one], gaps[:, one] = merged, merged
        gaps[other], gaps[:, other] = np.inf, np.inf
        weights[one] += weights[other]
        owners[owners == other] = one
    by_lightness = np.argsort(lab[:, 0], kind="stable")
    groups = [by_lightness[owners[by_lightness] == owner] for owner in np.unique(owners)]
    return sorted(groups, key=lambda group: -int(areas[group].sum()))


def map_ramp(source: Pixels, target: Pixels) -> Pixels:
    """A new colour for each of a ramp's (n, 3), dark to light, in the manner of another's (m, 3).

    The shades keep their steps of lightness, and move to the target's middle as far as there is
    room. Each takes the target's hue and chroma at its new lightness.
    """
    own, other = oklab_of(source)[:, 0], oklab_of(target)
    lowest, highest = min(LIGHTNESS_RANGE[0], own[0]), max(LIGHTNESS_RANGE[1], own[-1])
    moved = own + np.clip(other[:, 0].mean() - own.mean(), lowest - own[0], highest - own[-1])
    channels = [moved, *(np.interp(moved, other[:, 0], other[:, axis]) for axis in (1, 2))]
    return to_depth(from_oklab(np.stack(channels, 1).astype(np.float32)), 8)
