"""The evidence for and against a grid, as named features. `grid_weights` gives their worth."""

import numpy as np
from scipy import ndimage

from ..image.arrays import Floats, Mask
from .connected_components import Components
from .grid_candidates import Candidates, Integers, between

Features = dict[str, Floats | Mask]

CLEAN_CUT = 0.03  # of the mean line's cut: a line below it passes between sprites
SLIVER = 0.25  # of the typical mass of a column of cells
SOLID_SIDE = 0.45  # of the mean column's mass, at the side of a cell that tiles fill
HARMONICS = 6  # multiples of the pitch at which the autocorrelation is read


def axis_features(found: Candidates) -> Features:
    """(n,) features of the ways to divide one axis.

    Evidence counts differently where frames touch, so each piece has a second weight for that.
    """
    touches, lines = _lines(found)
    evidence = _contents(found) | _repeats(found) | {"cells": np.log(found.used)}
    touching = {f"touching_{name}": touches * value for name, value in evidence.items()}
    return _size(found) | _gutters(found) | lines | evidence | touching


def pair_features(
    across: Candidates, i: Integers | int, down: Candidates, j: Integers | int
) -> Features:
    """Features of the grids that candidates `i` and `j` make, broadcast together."""
    aspect = np.abs(np.log2(across.cell[i] / down.cell[j]))
    is_strip = (across.used[i] == 1) | (down.used[j] == 1)
    return {
        "square": aspect == 0,
        "oblong": aspect,
        "very_oblong": np.maximum(aspect - 1, 0),
        "unequal_gutters": (across.margin[i] != down.margin[j])
        | (across.extrusion[i] != down.extrusion[j])
        | ((across.spacing[i] != down.spacing[j]) & ~is_strip),
        "both_divide": _divides(across)[i] & _divides(down)[j],
        "both_divide_cleanly": (_divides(across) & _is_clean(across))[i]
        & (_divides(down) & _is_clean(down))[j],
        "square_and_round": (aspect == 0) & (across.cell[i] % 8 == 0),
        "both_fill_cell": np.minimum(_fill(across)[i], _fill(down)[j]) * (aspect == 0),
    }


def no_grid_features(parts: Components) -> dict[str, float]:
    """Features of the hypothesis that the sprites lie anywhere."""
    weights = parts.areas / parts.areas.sum()
    sides = np.log(parts.boxes[:, 2:] - parts.boxes[:, :2])
    spread = np.sqrt(weights @ (sides - weights @ sides) ** 2).mean()
    largest = weights.argmax()
    return {
        "no_grid": 1.0,
        "no_grid_sprites": -np.log(weights @ weights),
        "no_grid_unequal_sizes": np.log(spread + 0.05),
        "no_grid_one_sprite": weights[largest],
        "no_grid_one_slab": weights[largest] * (parts.areas / np.exp(sides.sum(1)))[largest] ** 4,
    }


def _divides(found: Candidates) -> Mask:
    is_plain = (found.margin == 0) & (found.spacing == 0) & (found.pitch == found.cell)
    return np.asarray(is_plain & (found.profile.length % found.cell == 0))


def _is_clean(found: Candidates) -> Mask:
    return np.asarray(found.worst_cut == 0)


def _fill(found: Candidates) -> Floats:
    """How fully the art reaches both sides of cells that have a gutter, from 0 to 1."""
    has_gutter = (found.spacing + found.margin > 0) & (found.extrusion == 0)
    return np.asarray(has_gutter * (found.side_mass / SOLID_SIDE).clip(0, 1))


def _size(found: Candidates) -> Features:
    """What artists and packers tend to choose, and how the cells fill the canvas."""
    cell, length = found.cell, found.profile.length
    is_fractional = found.pitch % 1 > 0
    beyond = (length - 2 * found.margin + found.spacing) % found.pitch
    fits = (beyond == 0) | is_fractional
    reach = found.margin + found.used * found.pitch - found.spacing
    return {
        "divides": _divides(found),
        "fits_with_gutters": fits & ~_divides(found) & ~is_fractional,
        "fractional": is_fractional,
        "spare_in_power_of_two": ~fits & (length & length - 1 == 0),
        "overhangs": reach > length + 0.5,
        "ends_flush": ~fits & (reach == found.profile.end - found.extrusion),
        "spare_strip": ~fits & (length - reach < found.cell / 4),
        "multiple_of_8": cell % 8 == 0,
        "power_of_two": cell & cell - 1 == 0,
        "round_size": (cell % 10 == 0) | (cell % 4 == 0),
        "tiny": np.maximum(np.log2(14 / cell), 0),
        "one_cell": found.used == 1,
        "two_cells": found.used == 2,
    }


def _gutters(found: Candidates) -> Features:
    profile, (first, last) = found.profile, found.bounds
    is_drawn = between(profile.mass, first, last) > 0
    is_spaced = (found.spacing > 0) & (found.extrusion == 0)
    is_ruled = found.total(between(profile.is_ruled, first, last)) < profile.is_ruled.sum()
    # A border of two pixels is a copy too, but it is plain.
    telling = profile.texture[first].clip(0, 1) * ~profile.is_copy[first + 1]
    return {
        "spacing": is_spaced,
        "margin": (found.margin > 0) & (found.extrusion == 0),
        "odd_margin": (found.margin != 0)
        & (found.margin != found.spacing)
        & (found.extrusion == 0),
        "gutter_width": np.log1p(np.maximum(found.spacing, found.margin)),
        "fills_cell": _fill(found),
        "loose_gutter": (found.spacing + found.margin > 0) & (found.side_mass == 0),
        "loses_pixels": found.lost > 0,
        "drops_border": is_ruled & (profile.length % found.pitch == 0),
        "extruded": found.extrusion > 0,
        "extruded_texture": (found.extrusion > 0) * found.mean(telling, is_drawn),
    }


def _lines(found: Candidates) -> tuple[Mask, Features]:
    """Whether the frames touch, and whether the lines pass between sprites or along seams."""
    profile, (first, _) = found.profile, found.bounds
    is_line = found.is_line
    count = found.total(is_line)
    at = first - found.extrusion[found.owner]
    cuts, reach = profile.cuts[at], found.cell[found.owner] // 2
    nearby = between(profile.cuts, at - reach, at + reach + 1) / (2 * reach + 1)
    relative = np.minimum((cuts + 0.01) / (nearby + 0.01), 1.5)
    touches = found.worst_cut > CLEAN_CUT
    narrowest = ndimage.minimum_filter1d(profile.cuts, 3)
    pinches, middles = narrowest[at], narrowest.take(first + reach, mode="clip")
    inside = found.mean(np.minimum(middles / (nearby + 0.01), 1), nearby > 0)
    halves = profile.repeats["mass"].take(found.cell // 2, mode="clip").clip(0)
    features: Features = {
        "touches": touches,
        "grazes": ~_is_clean(found),
        "cut": found.mean(relative, is_line),
        "worst_cut_of_harmonic": _worst_class(found, relative, is_line),
        "clean_lines": ~touches * np.log1p(count),
        "pinch": touches * found.mean(np.minimum(pinches / (nearby + 0.01), 1), is_line),
        "touching_holds_two": touches * halves * (1 - inside),
        "holds_two": halves * (1 - inside),
        "touching_multiple_of_8": touches & (found.cell % 8 == 0),
    }
    for name, seams in profile.seams.items():
        spread = seams[profile.start : profile.end].std() + 0.02
        scores = ((seams[at] - seams[profile.start : profile.end].mean()) / spread).clip(-3, 4)
        features[f"{name}_z"] = touches * np.arcsinh(found.mean(scores, is_line) * np.sqrt(count))
        features[f"{name}_of_harmonic"] = touches * -_worst_class(found, -scores, is_line)
        # Seams in the middle of the cells suggest that each holds two tiles.
        middle = (seams.take(first + reach, mode="clip") / spread).clip(-3, 4)
        inner = found.mean(middle, first + reach < profile.end) * np.sqrt(found.used)
        features[f"{name}_inside"] = touches * np.arcsinh(inner.clip(0))
    return touches, features


def _worst_class(found: Candidates, values: Floats, is_line: Mask) -> Floats:
    """The greater mean of the lines that a grid of twice or thrice the pitch would not have."""
    return np.asarray(
        np.maximum(*(found.mean(values, is_line & (found.index % n > 0)) for n in (2, 3)))
    )


def _contents(found: Candidates) -> Features:
    """Whether each column of cells holds one column of sprites, in about the same place."""
    profile, (first, last) = found.profile, found.bounds
    masses = between(profile.mass, first, last)
    is_drawn = masses > 0
    typical = found.mean(masses, masses)[found.owner]
    has_more = found.index + 1 < found.used[found.owner]
    moments = between(profile.mass * (np.arange(profile.length) + 0.5), first, last)
    centres = (moments / np.maximum(masses, 1) - first) / found.cell[found.owner] - 0.5
    drift = np.abs(centres - found.mean(centres, masses)[found.owner])
    is_many = found.total(is_drawn) > 1

    def same_cell(pairs: Floats | Integers) -> Floats:
        unique, counts = np.unique(pairs, axis=0, return_counts=True)
        cells = np.floor((unique.T[:, None] - found.margin[:, None]) / found.pitch[:, None])
        return np.asarray((cells[0] == cells[1]) @ counts / len(pairs))

    # Short rows empty only the last columns, while slivers leave light ones in between.
    rise = np.maximum(np.roll(masses, -1) - masses, 0) / np.maximum(typical, 1)
    whole = same_cell(profile.spans)
    columns = np.flatnonzero(profile.mass)
    before = columns.take(np.searchsorted(columns, first), mode="clip") - first
    after = last - 1 - columns.take(np.searchsorted(columns, last) - 1, mode="clip")
    least = [
        np.minimum.reduceat(np.where(is_drawn, x, 1e9), found.offsets) for x in (before, after)
    ]
    return {
        "cropped_to_art": (least[0] == 0) & (least[1] == 0),
        "lopsided": np.log(np.abs(least[0] - least[1]) / found.cell + 0.02).clip(None, 0),
        "empty_columns": found.mean(~is_drawn, first >= profile.start),
        "slivers": found.mean(masses < SLIVER * typical, is_drawn),
        "uneven": found.mean(rise.clip(0, 1), has_more),
        "off_centre": np.log(found.mean(np.abs(centres), masses) + 0.02),
        "drift": is_many * np.log(found.mean(drift, masses) / 0.1 + 0.1),
        "split_sprites": 1 - whole,
        "crowded": same_cell(profile.neighbours),
    }


def _repeats(found: Candidates) -> Features:
    """How well the sheet correlates with itself at the pitch, and at fractions of it."""
    profile, features = found.profile, Features()
    extent = profile.end - profile.start
    multiples = np.arange(1, HARMONICS + 1)
    lags = found.pitch[:, None] * multiples
    weights = np.maximum(1 - lags / extent, 0) * (multiples < found.used[:, None])
    weights /= np.maximum(weights.sum(1, keepdims=True), 1e-9)
    for name, curve in profile.repeats.items():

        def at(lags: Floats, curve: Floats = curve) -> Floats:
            return curve.take(np.rint(lags).astype(int), mode="clip")

        comb = (at(lags) * weights).sum(1)
        finer = np.max([at(found.pitch / n) * (found.pitch >= 6 * n) for n in (2, 3, 4, 5)], 0)
        features[f"{name}_repeats"] = comb
        features[f"{name}_repeats_sooner"] = finer.clip(0)
        if name != "mass":
            noise = np.abs(curve[3 : max(4, extent * 2 // 3)]).mean() + 0.003 if extent > 4 else 1
            count = np.minimum(found.used - 1, HARMONICS)
            features[f"{name}_repeats_z"] = np.arcsinh(comb.clip(0) * np.sqrt(count) / noise / 2)
            features[f"{name}_first_repeat_z"] = np.arcsinh(at(found.pitch).clip(0) / noise / 2) * (
                count > 0
            )
    return features
