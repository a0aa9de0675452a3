"""What the maps model sees in a picture: its slopes, roughness, joints and shading."""

from dataclasses import dataclass

import numpy as np

from ...image.arrays import Image, Pixels, Plane, Shape, to_depth
from ...image.bleeding import inpainted
from ...image.colour import grey
from ...image.filters import binomial_blur, box_blur
from ...image.normals import normals_of_slopes
from ...image.resampling import enlarging, resize, shape_within
from ...models.model import Model
from ..inference import cut_out_input, network_input, run_in_windows

TRAINED_SIDE = 512  # of the scans that the network learned from
LARGEST_SIDE = 1024
COARSE_WEIGHT = 0.4  # of the view at half size: more gives larger forms, and softer ones
SMALLEST_SECOND_VIEW = 128
# Where the picture has no more detail than 8 bits' steps, the network would invent relief.
LEAST_DETAIL, EVIDENCE_SIDE = 0.15 / 255, 41  # in sRGB, and the pixels that it is averaged over


@dataclass(frozen=True)
class Estimate:
    """At the network's size. slopes: (h, w, 2), rising to the right and downwards.

    joints: the probability of mortar, or of a gap between stones. shading: log light about 0.
    """

    slopes: Image
    roughness: Plane
    joints: Plane
    shading: Plane

    def normal_map(self, shape: Shape, wrap: bool | str) -> Pixels:
        return resize(normals_of_slopes(self.slopes), shape, wrap, smooth=True)

    def roughness_map(self, shape: Shape, wrap: bool | str) -> Pixels:
        return resize(to_depth(self.roughness[..., None], 8), shape, wrap, smooth=True)


def network_shape(shape: tuple[int, ...]) -> Shape:
    """A large picture seldom shows more of a material than a small one, only more finely."""
    side = (shape[0] * shape[1]) ** 0.5
    return shape_within(shape, min(LARGEST_SIDE, (TRAINED_SIDE**3 * side) ** 0.25))


def estimate_maps(
    color: Pixels, model: Model, wrap: bool | str, cut_out: Pixels | None = None
) -> Estimate:
    """From (h, w, 3) sRGB. The network sees nothing in the holes of a `Material.cut_out`."""
    shape = network_shape(color.shape)
    if cut_out is None:
        image, solid = network_input(color, shape, wrap), np.ones(shape, bool)
    else:
        image, solid = cut_out_input(color, cut_out, shape, wrap)
        image = inpainted(image, solid, bool(wrap))
    output = run_in_windows(model, image, wrap)
    if min(image.shape[:2]) >= SMALLEST_SECOND_VIEW:
        output[..., :3] += COARSE_WEIGHT * _second_opinion(model, image, output[..., :3], wrap)
    # The binomial kernel cancels the faint checkerboard of a pixel shuffle.
    roughness, joints, shading = (binomial_blur(output[..., i], wrap) for i in (2, 3, 4))
    detail = np.abs((tone := grey(image)) - binomial_blur(tone, wrap))
    detail = box_blur(detail, EVIDENCE_SIDE, wrap, "edge")
    evidence = (detail / np.float32(LEAST_DETAIL) - 1).clip(0, 1)
    if not evidence.any():
        roughness[:] = roughness.mean()
    counted = solid[::3, ::3]
    shading = (shading - np.median(shading[::3, ::3][counted | ~counted.any()])) * evidence
    slopes = output[..., :2] - output[::3, ::3, :2].mean((0, 1))
    return Estimate(slopes * evidence[..., None], roughness, joints * evidence, shading)


def _second_opinion(model: Model, image: Image, first: Image, wrap: bool | str) -> Image:
    """How the slopes and roughness differ from `first`, seen at half the size and upside down."""
    shape, half = (len(image), image.shape[1]), (len(image) // 2, image.shape[1] // 2)
    turned = run_in_windows(model, resize(image, half, wrap).clip(0, 1)[::-1, ::-1], wrap)
    second = turned[::-1, ::-1, :3] * np.array([-1, -1, 1], np.float32)
    difference = second - enlarging(first, half, wrap)(slice(None))
    return enlarging(difference, shape, wrap)(slice(None))
