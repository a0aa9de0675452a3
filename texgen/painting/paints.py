"""A character's paints. A paint is one colour in each layer, so that the layers always agree."""

from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np

from ..image.arrays import Floats, Mask, Pixels
from ..image.palettes import nearest_colours, to_perceptual
from .character import BARE, LINE, MOST_PAINTS, Blend, codes, laid_over

GENTLE = 8  # of 255: neighbours that differ by no more are on a gradient
GRADED = 0.12  # share of neighbours on gradients, past which art is smooth
COVERED = 0.75  # share of flat art that its commonest colours make up; the rest is soft edges
RARE = 5e-4  # share of the flat areas, below which a colour of soft-edged art is a blend

HUE_SPREAD = 0.3  # how far two tones of one ramp usually differ in hue and strength
KINSHIP = 0.08  # the least for one ramp: lower joins neighbouring regions, higher splits off tones
MOST_APART = 0.5  # in hue and strength, of any two tones of a ramp
MOST_LIGHTER = 120  # of 255, likewise


def is_smooth(layers: Sequence[Pixels]) -> bool:
    """Whether these (h, w, 4) uint8 have gradients or grain, and so no palette."""
    graded = pairs = 0
    for layer in layers:
        step = np.abs(layer[:, 1:].astype(np.int16) - layer[:, :-1]).max(2)
        inside = (layer[:, 1:, 3] > 0) & (codes(layer)[:, 1:] != codes(layer)[0, 0])
        graded += int((inside & (step > 0) & (step <= GENTLE)).sum())
        pairs += int(inside.sum())
    shown = np.concatenate([codes(each)[each[..., 3] > 0] for each in layers])
    counts = np.sort(np.unique(shown, return_counts=True)[1])[::-1]
    is_varied = counts[: MOST_PAINTS - 2].sum() < COVERED * counts.sum()
    return bool(is_varied or (len(counts) > 32 and graded > GRADED * pairs))


class PaintBox:
    """is_whole: every colour of the frames is a paint, as in pixel art."""

    def __init__(self, frames: Sequence[Mapping[str, Pixels]], inks: Sequence[Mask]) -> None:
        self._layers = list(frames[0])
        rows, flats = [], []
        for layers, ink in zip(frames, inks, strict=True):
            stack = self._stacked(layers)
            keys, wanted = _keys(stack), ~ink & stack.any(2)
            wide = np.pad(keys, 1, "edge")
            level = (keys == wide[2:, 1:-1]) & (keys == wide[1:-1, 2:]) & (keys == wide[2:, 2:])
            rows.append(stack[wanted])
            flats.append(level[wanted])
        every, is_level = np.concatenate(rows), np.concatenate(flats)
        _, first, inverse = np.unique(_keys(every), return_index=True, return_inverse=True)
        areas = np.bincount(inverse, is_level, len(first))
        order, room = np.argsort(-areas, kind="stable"), MOST_PAINTS - LINE - 1
        # Soft edges give many colours that never fill an area.
        filling = int((areas > 0).sum())
        self.is_whole = len(first) <= min(room, 16 + 3 * filling)
        if not self.is_whole:
            order = order[: max(1, min(room, int((areas > RARE * areas.sum()).sum())))]
        self._colours = np.pad(every[first[order]], ((LINE + 1, 0), (0, 0)))

    def paints(self, layers: Mapping[str, Pixels], ink: Mask) -> Pixels:
        """(h, w) uint8: each pixel's paint, or the nearest."""
        stack = self._stacked(layers).reshape(ink.size, -1)
        _, first, inverse = np.unique(_keys(stack), return_index=True, return_inverse=True)
        nearest = nearest_colours(stack[first].astype(float), self._colours.astype(float))
        return np.where(ink, LINE, nearest[inverse].reshape(ink.shape)).astype(np.uint8)

    def tables(self, frames: Sequence[Pixels], blend: Blend) -> dict[str, list[str]]:
        """Each paint's colour in each layer, with the layers that can be derived."""
        own = dict(zip(self._layers, np.hsplit(self._colours, len(self._layers)), strict=True))
        if "painted" in own:
            painted = own["painted"]
            if "regions" not in own:
                own["regions"] = painted[base_paints(frames, painted)]
            own.setdefault("shading", painted * (painted != own["regions"]).any(1, keepdims=True))
        elif len(own) == 2:
            shaded = laid_over(own["shading"], own["regions"], blend)
            own["painted"] = shaded * (own["regions"][:, 3:] > 0)
        return {name: [bytes(colour).hex() for colour in table] for name, table in own.items()}

    def _stacked(self, layers: Mapping[str, Pixels]) -> Pixels:
        """Only shading may be translucent."""
        stack = np.dstack([layers[name] for name in self._layers])
        for at, name in enumerate(self._layers):
            layer = stack[..., 4 * at : 4 * at + 4]
            if name != "shading":
                layer[..., 3] = 255 * (layer[..., 3] > 127)
            layer *= layer[..., 3:] > 0
        return stack


def _keys(stack: Pixels) -> Pixels:
    """(..., 4 × layers) uint8 -> (...), a hash."""
    words = np.ascontiguousarray(stack).view(np.uint32).astype(np.uint64)
    odd = np.array([1, 0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F], np.uint64)
    return np.asarray(words @ odd[: words.shape[-1]])


def base_paints(frames: Sequence[Pixels], colours: Pixels) -> Pixels:
    """(h, w) paints and their (n, 4) colours -> for each paint, the commonest of its ramp.

    Tones of one region touch with no line between them, and are near in hue.
    """
    count = len(colours)
    areas = sum(np.bincount(frame.ravel(), minlength=count) for frame in frames)
    contact = _contact(frames, count)
    hues = (to_perceptual(colours[:, :3])[:, 1:] - 128) / (
        0.5 * colours[:, :3].max(1, keepdims=True) + 24
    )
    apart = np.linalg.norm(hues[:, None] - hues, axis=2)
    edges = contact.sum(1) + 1
    kinship = contact / np.sqrt(np.outer(edges, edges)) * np.exp(-((apart / HUE_SPREAD) ** 2))
    ramps, light = np.arange(count), to_perceptual(colours[:, :3])[:, 0]
    for a, b in sorted(combinations(range(LINE + 1, count), 2), key=lambda pair: -kinship[pair]):
        if kinship[a, b] < KINSHIP:
            break
        both = np.isin(ramps, ramps[[a, b]])
        if apart[np.ix_(both, both)].max() <= MOST_APART and np.ptp(light[both]) <= MOST_LIGHTER:
            ramps[both] = ramps[a]
    return np.array([np.where(ramps == ramp, areas, -1).argmax() for ramp in ramps])


def tones(painted: Pixels, regions: Pixels) -> Pixels:
    """Of (n, 4) paints: how many steps lighter than its region's flat colour each one is."""
    light, flat = to_perceptual(painted[:, :3])[:, 0], to_perceptual(regions[:, :3])[:, 0]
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
