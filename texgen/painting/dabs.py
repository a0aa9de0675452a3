"""Read a picture of hints as dabs: their colours, and the pixels that each is meant for."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from ..errors import TexgenError
from ..image.arrays import Image, Mask, Pixels, Plane
from ..image.palettes import nearest_colours, pack_rgb, to_perceptual, unpack_rgb
from .areas import PAGE, Labels
from .figures import Window
from .scale import Scale

ERASER = np.array([255, 0, 255], np.uint8)  # a dab of it means no paint, unless a paint is near it
SAME_COLOUR = 24  # of 255, in luma and chroma: less keeps near colours, more forgives a bad pick
MAX_COLOURS = 48  # of dabs, besides the palette's
MIN_ALPHA = 16  # of 255: anything fainter is what an eraser left
MIN_SHARE = 1 / 3  # of a dab's largest part, for its part beyond a line to count
MIN_AREA_SHARE = 0.75  # of an area; a part that covers this much counts anyway
NEIGHBOURS = np.ones((3, 3), bool)


@dataclass(frozen=True)
class Dab:
    colour: int  # an index into `Hints.colours`
    pixels: Mask  # (h, w), all in one area and none on a line
    area: int
    is_moved: bool  # off a line, so that its very pixel means nothing


@dataclass(frozen=True)
class Hints:
    indices: Labels  # (h, w) into `colours`, and -1 where there is no dab
    colours: Pixels  # (n, 3) uint8: those that were known, then the eraser, then new ones

    @classmethod
    def of(cls, pixels: Pixels, lines: Pixels, known: Pixels) -> "Hints":
        """From (h, w, 4) uint8 hints and lines. A colour near one of (n, 3) `known` becomes it."""
        if pixels.shape != lines.shape:
            sizes = ["x".join(map(str, each.shape[1::-1])) for each in (pixels, lines)]
            raise TexgenError(f"the hints are {sizes[0]}, but their lines are {sizes[1]}")
        if pixels[..., 3].min() == 255:
            raise TexgenError("hints need a transparent background, and these have none")
        alpha = np.where(pixels[..., 3] < MIN_ALPHA, 0, pixels[..., 3])
        # The lines may have been exported along with the dabs.
        both = (alpha > 0) & (lines[..., 3] > 0)
        apart = _distances(pixels[both, :3], lines[both, :3])
        alpha[both] *= apart > SAME_COLOUR
        shown = _cores(alpha)
        colours = _clustered(pixels[shown, :3], np.vstack([known, ERASER]))
        indices = np.full(alpha.shape, -1, np.int32)
        indices[shown] = nearest_colours(to_perceptual(pixels[shown, :3]), to_perceptual(colours))
        return cls(_without_blends(indices, len(known) + 1), colours)

    @property
    def used(self) -> list[int]:
        return [int(each) for each in np.unique(self.indices[self.indices >= 0])]

    def reduced(self, scale: Scale) -> "Hints":
        """At the smaller size, where even the least dab keeps a pixel."""
        if scale.factor == 1:
            return self
        indices = np.full(scale.reduced_shape(self.indices.shape), -1, np.int32)
        for colour in self.used:
            indices[_cores(scale.averaged(self.indices == colour))] = colour
        return replace(self, indices=indices)

    def padded(self, margin: int) -> "Hints":
        return replace(self, indices=np.pad(self.indices, margin, constant_values=-1))

    def within(self, box: Window, mask: Mask | bool = True) -> "Hints":
        return replace(self, indices=np.where(mask, self.indices[box], -1))

    def dabs(self, areas: Labels, likelihoods: Image | None = None) -> list[Dab]:
        """Each patch of one colour, split between the areas that it is meant for.

        likelihoods: (colours, h, w), which choose the side for a dab that lies wholly on a line.
        """
        found, sizes, free = [], np.bincount(areas.ravel()), areas * (self.indices < 0)
        if likelihoods is None:
            likelihoods = np.broadcast_to(np.float32(0), (len(self.colours), *areas.shape))
        for colour in self.used:
            patches, count = ndimage.label(self.indices == colour, NEIGHBOURS)
            for patch in (patches == number for number in range(1, count + 1)):
                if is_moved := not areas[patch].any():
                    patch = _beside_line(patch, free, likelihoods[colour])
                    free[patch] = 0
                shares = np.bincount(areas[patch & (areas > 0)], minlength=len(sizes))
                least = np.minimum(MIN_SHARE * shares.max(), MIN_AREA_SHARE * sizes)
                for area in np.flatnonzero(shares > least):
                    found.append(Dab(colour, patch & (areas == area), int(area), is_moved))
        return found


def _distances(a: Pixels, b: Pixels) -> Plane:
    return np.asarray(np.linalg.norm(to_perceptual(a) - to_perceptual(b), axis=-1))


def _cores(strength: Pixels) -> Mask:
    """Where each soft patch has more than half of its own greatest strength."""
    patches, count = ndimage.label(shown := strength > 0, NEIGHBOURS)
    peaks = np.zeros(count + 1)
    np.maximum.at(peaks, patches[shown], strength[shown])
    shown[shown] = strength[shown] > peaks[patches[shown]] / 2
    return np.asarray(shown)


def _clustered(rgb: Pixels, known: Pixels) -> Pixels:
    """`known`, and then the commonest of (n, 3) colours that is like none so far, until none is."""
    packed, counts = np.unique(pack_rgb(rgb), return_counts=True)
    found, rest = known, unpack_rgb(packed[np.argsort(-counts, kind="stable")])
    nearest = known[nearest_colours(to_perceptual(rest), to_perceptual(known))]
    rest = rest[_distances(rest, nearest) > SAME_COLOUR]
    while len(rest):
        if len(found) == len(known) + MAX_COLOURS:
            raise TexgenError(f"the hints have over {MAX_COLOURS} new colours; give dabs of a few")
        found, rest = np.vstack([found, rest[0]]), rest[_distances(rest, rest[0]) > SAME_COLOUR]
    return found


def _without_blends(indices: Labels, first_new: int) -> Labels:
    """Remove slivers of new colours that touch other dabs, as where two soft ones overlap."""
    kept = indices.copy()
    for colour in np.unique(indices[indices >= first_new]):
        own = indices == colour
        patches = ndimage.label(own, NEIGHBOURS)[0]
        touching = patches[ndimage.binary_dilation((indices >= 0) & ~own)]
        slivers = np.setdiff1d(touching, patches[ndimage.binary_erosion(own, NEIGHBOURS)])
        kept[own & np.isin(patches, slivers)] = -1
    return kept


def _beside_line(patch: Mask, areas: Labels, likelihood: Plane) -> Mask:
    """The likeliest of the pixels nearest to a patch, inside the figure if any is about as near."""
    distances = np.where(areas > 0, ndimage.distance_transform_edt(~patch), np.inf)
    near = distances <= distances.min() + 1
    score = np.where(near, likelihood - (areas == PAGE) - 1e-3 * distances, -np.inf)
    return np.asarray(np.arange(score.size).reshape(score.shape) == score.argmax())
