"""Eigen-sprites: PCA of a sprite set, as eigenfaces are of faces (Turk and Pentland 1991).

A new sprite is a random convex blend of the PCA weights of a few nearest neighbours. PCA runs on
alpha-bled colour and a signed distance field (SDF), whose blends have one clean silhouette and no
dark fringe, unlike blends of RGBA.
"""

import numpy as np
from scipy import ndimage
from scipy.sparse.linalg import svds

from ..errors import UsageError
from ..image.arrays import Image, Mask, Pixels, to_depth
from ..image.contact_sheets import TARGET_WIDTH, captioned, contact_sheet
from ..image.reading import without_hidden_colour
from .kinds import Kin
from .postprocessing import clean_alpha
from .sampler import Learned
from .sets import Labels, SpriteSet
from .similarity import OUTLINE_BRIGHTNESS, bodies

MAX_COMPONENTS = 256  # more keep finer detail, and take longer
NEIGHBOURS = 4  # of similar shape, in one blend: more is more novel, and blurrier
INVERSE_TEMPERATURE = 1.6  # of the blend's softmax: more is crisper, and less novel
SDF_RANGE = 3.0  # pixels, at which the distance is clamped
MAX_CONTRAST_GAIN = 1.6  # on a blend's contrast and saturation: more also raises noise
MIN_OUTLINE_SHARE = 0.7  # of the set's edge pixels that are dark, if it is outlined
SHOWN_COMPONENTS = 10


class Eigen:
    """A `SpriteSampler` by PCA. The four channels are RGB and the SDF."""

    noise, device = 1 + NEIGHBOURS, "cpu"

    def __init__(self, sprites: SpriteSet) -> None:
        if sprites.layout:
            raise UsageError("these are whole sheets; draw them with `CastEigen`")
        self.learned, self.kin = Learned.of(sprites), Kin.of(sprites, NEIGHBOURS)
        solid = sprites.pixels[..., 3] > 127
        edges = sprites.pixels[_edge_pixels(solid), :3]
        is_dark = edges.max(1) < 3 * 255 * OUTLINE_BRIGHTNESS
        is_outlined = len(edges) and is_dark.mean() > MIN_OUTLINE_SHARE
        self._outline_colour = np.median(edges, 0) / 255 if is_outlined else None
        fields = np.stack([_colour_and_sdf(sprite, bool(is_outlined)) for sprite in sprites.pixels])
        self._contrast_and_saturation = _contrast_and_saturation(sprites.pixels)
        self.mean: Image = fields.mean(0)  # (h, w, 4)
        rows = (fields - self.mean).reshape(len(fields), -1)
        self.weights, axes = principal_components(rows, MAX_COMPONENTS)  # (n, k), a row a sprite
        self.components = axes.reshape(-1, *self.mean.shape)  # (k, h, w, 4), each of unit length
        self.explained: Image = (self.weights**2).sum(0) / ((rows**2).sum() + 1e-9)  # (k,) ratios

    def sample(self, noise: Image, classes: Labels) -> tuple[Pixels, Image]:
        """Blend within a neighbourhood, since one Gaussian over the whole set gives blobs."""
        nearest = self.kin.nearest[self.kin.sample(noise[:, 0], classes)]
        blend = np.exp(INVERSE_TEMPERATURE * noise[:, 1:, None])
        blend /= blend.sum(1, keepdims=True)
        sprites = self.rebuilt((blend * self.weights[nearest]).sum(1))
        # Blending loses contrast and saturation. Restore them, and score by the contrast kept.
        expected = (blend * self._contrast_and_saturation[nearest]).sum(1)
        kept = _contrast_and_saturation(sprites) / expected
        contrast, saturation = 1 / kept.clip(1 / MAX_CONTRAST_GAIN, 1).T[..., None, None, None]
        mean, shading, colour, _ = _split_luma_chroma(sprites)
        sprites[..., :3] = (mean + contrast * shading + saturation * colour).clip(0, 255).round()
        return sprites, kept[:, 0].clip(0, 1)

    def rebuilt(self, weights: Image) -> Pixels:
        """(n, k) weights of the leading components -> (n, h, w, 4) uint8."""
        fields = self.mean + np.tensordot(weights, self.components[: weights.shape[1]], 1)
        rgb, alpha = fields[..., :3], 0.5 + SDF_RANGE * fields[..., 3:]
        if self._outline_colour is not None:
            rgb[_edge_pixels(alpha[..., 0] > 0.5)] = self._outline_colour
        return without_hidden_colour(to_depth(np.concatenate([rgb, alpha], 3), 8))


def eigen_report(eigen: Eigen, sprites: Pixels) -> Pixels:
    """The mean, the leading components with their variance, and the first sprite rebuilt."""
    count, leading = len(eigen.components), eigen.components[:SHOWN_COMPONENTS]
    # Show the mean ± 2 standard deviations along each: a component alone is not a picture.
    offsets = np.diag(2 * eigen.weights.std(0)[: len(leading)])
    mean, columns = eigen.rebuilt(np.zeros((1, 0), np.float32)), len(leading) + 1
    extremes = np.concatenate([mean, eigen.rebuilt(offsets), mean, eigen.rebuilt(-offsets)])
    steps = np.unique(np.geomspace(1, count, len(leading)).round().astype(int))
    rebuilt = np.concatenate([eigen.rebuilt(eigen.weights[:1, :k]) for k in steps])
    row = np.concatenate([sprites[:1], clean_alpha(rebuilt, not eigen.learned.art.palette, False)])
    shares = ", ".join(f"{share:.0%}" for share in eigen.explained[: len(leading)])
    sums = ", ".join(f"{k} ({eigen.explained[:k].sum():.0%})" for k in steps)
    zoom = max(1, -(-TARGET_WIDTH // (columns * (sprites.shape[2] + 2))))
    first = f"The mean, then each component added and taken away. Variance: {shares}"
    second = f"A sprite, then rebuilt from this many components: {sums}"
    top, bottom = (contact_sheet(each, columns, zoom) for each in (extremes, row))
    return captioned([(first, top), (second, bottom)])


def principal_components(rows: Image, max_components: int) -> tuple[Image, Image]:
    """PCA of (n, m) centred rows -> (n, k) weights and (k, m) unit axes, largest first."""
    if min(rows.shape) > 8 * max_components:
        u, s, axes = svds(rows, max_components, v0=np.ones(min(rows.shape), np.float32))
        return (u * s)[:, ::-1].copy(), axes[::-1].copy()
    if len(rows) > rows.shape[1]:
        axes = np.linalg.eigh(rows.T @ rows)[1].T[: -max_components - 1 : -1]
    else:
        axes = np.linalg.eigh(rows @ rows.T)[1].T[: -min(max_components + 1, len(rows)) : -1] @ rows
        axes /= np.linalg.norm(axes, axis=1, keepdims=True) + 1e-6
    return rows @ axes.T, axes


def _split_luma_chroma(sprites: Pixels) -> tuple[Image, Image, Image, Image]:
    """(n, h, w, 4) -> mean grey, grey less that mean, RGB less grey, and pixel weights."""
    rgb, inside = sprites[..., :3].astype(np.float32), bodies(sprites)[..., None]
    inside /= inside.sum((1, 2), keepdims=True).clip(1)
    grey = rgb.mean(3, keepdims=True)
    mean = (grey * inside).sum((1, 2), keepdims=True)
    return mean, grey - mean, rgb - grey, inside


def _contrast_and_saturation(sprites: Pixels) -> Image:
    """(n, 2) mean absolute deviations of luma and of chroma."""
    _, shading, colour, inside = _split_luma_chroma(sprites)
    return np.stack([(np.abs(each) * inside).sum((1, 2, 3)) + 1 for each in (shading, colour)], 1)


def _edge_pixels(solid: Mask) -> Mask:
    """(n, h, w): the opaque pixels that lie beside a transparent one."""
    cross = ndimage.generate_binary_structure(2, 1)[None]
    return np.asarray(solid & ~ndimage.binary_erosion(solid, cross, border_value=1))


def _colour_and_sdf(sprite: Pixels, is_outlined: bool) -> Image:
    """(h, w, 4) RGBA -> the nearest interior colour, and the clamped SDF in -1..1."""
    solid = sprite[..., 3] > 127
    inner = solid & ~_edge_pixels(solid[None])[0] if is_outlined else solid
    nearest = ndimage.distance_transform_edt(~(inner if inner.any() else solid), None, False, True)
    inside = ndimage.distance_transform_edt(solid) if not solid.all() else solid * SDF_RANGE
    outside = ndimage.distance_transform_edt(~solid)
    # A pixel on the edge keeps its own alpha, so soft edges stay soft.
    sdf = (inside - 1).clip(0) - (outside - 1).clip(0) + sprite[..., 3] / 255 - 0.5
    rgb = sprite[nearest[0], nearest[1], :3] / 255
    return np.dstack([rgb, sdf.clip(-SDF_RANGE, SDF_RANGE) / SDF_RANGE]).astype(np.float32)
