"""What the maps model sees in a picture: its slopes, roughness, joints and shading."""

from dataclasses import dataclass

import numpy as np

from ...image.arrays import Image, Pixels, Plane, Shape, to_depth
from ...image.normals import normals_of_slopes
from ...image.resampling import enlarged_smoothly, shape_within
from ...models.model import Model
from ..inference import network_input, run_in_windows

TRAINED_SIDE = 512  # of the scans that the network learned from
LARGEST_SIDE = 1024


@dataclass(frozen=True)
class Estimate:
    """At the network's size. slopes: (h, w, 2), rising to the right and downwards.

    joints: the probability of mortar, or of a gap between stones. shading: in log light.
    """

    slopes: Image
    roughness: Plane
    joints: Plane
    shading: Plane

    def normal_map(self, shape: Shape, wrap: bool | str) -> Pixels:
        return enlarged_smoothly(normals_of_slopes(self.slopes), shape, wrap)

    def roughness_map(self, shape: Shape, wrap: bool | str) -> Pixels:
        return enlarged_smoothly(to_depth(self.roughness[..., None], 8), shape, wrap)


def network_shape(shape: tuple[int, ...]) -> Shape:
    """A large picture seldom shows more of a material than a small one, only more finely."""
    side = (shape[0] * shape[1]) ** 0.5
    return shape_within(shape, min(LARGEST_SIDE, (TRAINED_SIDE**3 * side) ** 0.25))


def estimate_maps(
    color: Pixels, model: Model, wrap: bool | str, shape: Shape | None = None
) -> Estimate:
    """From (h, w, 3) sRGB, which the network sees at `shape`."""
    image = network_input(color, shape or network_shape(color.shape), wrap)
    output = run_in_windows(model, image, wrap)
    return Estimate(output[..., :2], *np.moveaxis(output[..., 2:], 2, 0))
