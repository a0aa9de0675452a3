"""A character's palette and its ramps. A paint has one colour in each layer, so layers agree."""

from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np

from ..image.arrays import Floats, Mask, Pixels
from ..image.palettes import nearest_colours, to_perceptual
from .character import BARE, LINE, MAX_PAINTS, Blend, codes, laid_over

GRADIENT_STEP = 8  # of 255: neighbours that differ by no more are on a gradient
MAX_GRADIENT_SHARE = 0.12  # share of neighbours on gradients, past which art is smooth
MIN_PALETTE_COVERAGE = 0.75  # of flat art by its commonest colours; the rest is antialiasing
MIN_COLOUR_SHARE = 5e-4  # of the flat areas; a rarer colour of antialiased art is a blend

CHROMA_SIGMA = 0.3  # how far two tones of one ramp usually differ in chroma
MIN_AFFINITY = 0.08  # to join a ramp: lower merges neighbouring regions, higher splits off tones
MAX_RAMP_CHROMA = 0.5  # the greatest distance between two tones of a ramp
MAX_RAMP_LUMA = 120  # of 255, likewise


def is_smooth(layers: Sequence[Pixels]) -> bool:
    """Whether these (h, w, 4) uint8 have gradients or grain, and so no palette."""
    graded = pairs = 0
    for layer in layers:
        step = np.abs(layer[:, 1:].astype(np.int16) - layer[:, :-1]).max(2)
        inside = (layer[:, 1:, 3] > 0) & (codes(layer)[:, 1:] != codes(layer)[0, 0])
        graded += int((inside & (step > 0) & (step <= GRADIENT_STEP)).sum())
        pairs += int(inside.sum())
    shown = np.concatenate([codes(each)[each[..., 3] > 0] for each in layers])
    counts = np.sort(np.unique(shown, return_counts=True)[1])[::-1]
    is_varied = counts[: MAX_PAINTS - 2].sum() < MIN_PALETTE_COVERAGE * counts.sum()
    return bool(is_varied or (len(counts) > 32 and graded > MAX_GRADIENT_SHARE * pairs))


class LayeredPalette:
    """The palette of some frames. is_whole: it holds every colour of theirs, as for pixel art."""

    def __init__(self, frames: Sequence[Mapping[str, Pixels]], inks: Sequence[Mask]) -> None:
        self._layers = list(frames[0])
        rows, flats = [], []
        for layers, ink in zip(frames, inks, strict=True):
            stack = self._stacked(layers)
            keys, wanted = _hash_colours(stack), ~ink & stack.any(2)
            wide = np.pad(keys, 1, "edge")
            is_flat = (keys == wide[2:, 1:-1]) & (keys == wide[1:-1, 2:]) & (keys == wide[2:, 2:])
            rows.append(stack[wanted])
            flats.append(is_flat[wanted])
        every, is_level = np.concatenate(rows), np.concatenate(flats)
        _, first, inverse = np.unique(_hash_colours(every), return_index=True, return_inverse=True)
        areas = np.bincount(inverse, is_level, len(first))
        order, capacity = np.argsort(-areas, kind="stable"), MAX_PAINTS - LINE - 1
        # Soft edges give many colours that never fill an area.
        filling = int((areas > 0).sum())
        self.is_whole = len(first) <= min(capacity, 16 + 3 * filling)
        if not self.is_whole:
            common = int((areas > MIN_COLOUR_SHARE * areas.sum()).sum())
            order = order[: max(1, min(capacity, common))]
        self._colours = np.pad(every[first[order]], ((LINE + 1, 0), (0, 0)))

    def paints(self, layers: Mapping[str, Pixels], ink: Mask) -> Pixels:
        """(h, w) uint8: the index of each pixel's nearest paint."""
        stack = self._stacked(layers).reshape(ink.size, -1)
        _, first, inverse = np.unique(_hash_colours(stack), return_index=True, return_inverse=True)
        nearest = nearest_colours(stack[first].astype(float), self._colours.astype(float))
        return np.where(ink, LINE, nearest[inverse].reshape(ink.shape)).astype(np.uint8)

    def tables(self, frames: Sequence[Pixels], blend: Blend) -> dict[str, list[str]]:
        """Each paint's colour in each layer, with the layers that can be derived."""
        tables = dict(zip(self._layers, np.hsplit(self._colours, len(self._layers)), strict=True))
        if "painted" in tables:
            painted = tables["painted"]
            if "regions" not in tables:
                tables["regions"] = painted[ramp_bases(frames, painted)]
            is_shaded = (painted != tables["regions"]).any(1, keepdims=True)
            tables.setdefault("shading", painted * is_shaded)
        elif len(tables) == 2:
            shaded = laid_over(tables["shading"], tables["regions"], blend)
            tables["painted"] = shaded * (tables["regions"][:, 3:] > 0)
        return {name: [bytes(colour).hex() for colour in table] for name, table in tables.items()}

    def _stacked(self, layers: Mapping[str, Pixels]) -> Pixels:
        """(h, w, 4 × layers), with alpha thresholded in all layers but shading."""
        stack = np.dstack([layers[name] for name in self._layers])
        for at, name in enumerate(self._layers):
            layer = stack[..., 4 * at : 4 * at + 4]
            if name != "shading":
                layer[..., 3] = 255 * (layer[..., 3] > 127)
            layer *= layer[..., 3:] > 0
        return stack


def _hash_colours(stack: Pixels) -> Pixels:
    """(..., 4 × layers) uint8 -> (...), a hash."""
    words = np.ascontiguousarray(stack).view(np.uint32).astype(np.uint64)
    odd = np.array([1, 0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F], np.uint64)
    return np.asarray(words @ odd[: words.shape[-1]])


def ramp_bases(frames: Sequence[Pixels], colours: Pixels) -> Pixels:
    """(h, w) index maps and their (n, 4) colours -> for each paint, its ramp's most used one.

    Ramps come from agglomerative clustering: the tones of one region touch with no line between
    them, and are close in chroma.
    """
    count = len(colours)
    areas = sum(np.bincount(frame.ravel(), minlength=count) for frame in frames)
    adjacency = _adjacency(frames, count)
    brightness = 0.5 * colours[:, :3].max(1, keepdims=True) + 24
    chroma = (to_perceptual(colours[:, :3])[:, 1:] - 128) / brightness
    distances = np.linalg.norm(chroma[:, None] - chroma, axis=2)
    edges = adjacency.sum(1) + 1
    affinity = adjacency / np.sqrt(np.outer(edges, edges))
    affinity *= np.exp(-((distances / CHROMA_SIGMA) ** 2))
    ramps, luma = np.arange(count), to_perceptual(colours[:, :3])[:, 0]
    for a, b in sorted(combinations(range(LINE + 1, count), 2), key=lambda pair: -affinity[pair]):
        if affinity[a, b] < MIN_AFFINITY:
            break
        both = np.isin(ramps, ramps[[a, b]])
        is_one_hue = distances[np.ix_(both, both)].max() <= MAX_RAMP_CHROMA
        if is_one_hue and np.ptp(luma[both]) <= MAX_RAMP_LUMA:
            ramps[both] = ramps[a]
    return np.array([np.where(ramps == ramp, areas, -1).argmax() for ramp in ramps])


def tones(painted: Pixels, regions: Pixels) -> Pixels:
    """For (n, 4) paints, how many steps up its ramp each lies from its region's flat colour."""
    luma, flat = to_perceptual(painted[:, :3])[:, 0], to_perceptual(regions[:, :3])[:, 0]
    same_ramp = (regions[:, None] == regions).all(2) & (np.arange(len(painted)) > LINE)
    darker, below_flat = (((luma < own[:, None]) & same_ramp).sum(1) for own in (luma, flat))
    return np.asarray(darker - below_flat)


def _adjacency(frames: Sequence[Pixels], count: int) -> Floats:
    """(count, count): how often two different paints are 4-neighbours."""
    adjacency = np.zeros(count * count)
    for frame in frames:
        for rows in (frame.astype(int), frame.T.astype(int)):
            adjacency += np.bincount((rows[1:] * count + rows[:-1]).ravel(), minlength=count**2)
    both = adjacency.reshape(count, count) * (1 - np.eye(count))
    both[[BARE, LINE]] = both[:, [BARE, LINE]] = 0
    return np.asarray(both + both.T)
