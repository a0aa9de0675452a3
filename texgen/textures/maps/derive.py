"""Complete a material: keep the maps that it has, and derive the rest."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from ...errors import UsageError
from ...image.arrays import Pixels, depth_of, to_depth, to_float
from ...image.normals import scale_slopes, surface_normals
from ...image.resampling import in_bands, thumbnail
from ...progress import SILENT, Progress
from ..material import MAPS, Material

DERIVED = ("normal", "height", "roughness", "ao")
ROUGHNESS = (0.55, 0.95)  # stone, brick, bark and earth are all dull
MOST_STRENGTH = 20


@dataclass(frozen=True)
class Look:
    """What the artist can set. It applies to scanned maps too.

    roughness: its least and most; None leaves a scanned map alone.
    """

    invert_height: bool = False
    normal_strength: float = 1.0
    roughness: tuple[float, float] | None = None

    def __post_init__(self) -> None:
        if not 0 <= self.normal_strength <= MOST_STRENGTH:
            raise UsageError(f"the normal strength must be from 0 to {MOST_STRENGTH}")
        if self.roughness and not 0 <= self.roughness[0] <= self.roughness[1] <= 1:
            raise UsageError("roughness must lie between 0 and 1, with the smaller number first")


def derive_maps(
    tile: Material,
    look: Look = Look(),
    wrap: str = "xy",
    progress: Progress = SILENT,
) -> Material:
    """With normal (OpenGL), height, roughness and ao. It needs a colour, a height or a normal."""
    from . import relief, shading
    from .joints import find_joints

    maps = dict(tile.maps)
    progress.advance("Deriving maps", 0.0)
    work = joints = None
    if "color" in maps and not ("roughness" in maps and maps.keys() & {"height", "normal"}):
        work = thumbnail(maps["color"], relief.WORK_SIDE, wrap)
        joints = find_joints(maps["color"], work, wrap)
    if "height" in maps:
        ground = relief.given(maps["height"], maps.get("normal"), wrap)
    elif "normal" in maps:
        ground = relief.integrate(maps["normal"], wrap)
    elif work is not None:
        ground = relief.estimate(maps["color"], work, joints, wrap)
    else:
        raise UsageError("maps come from a colour, a height or a normal map, and this has none")
    progress.advance("Deriving maps", 0.4)
    upright, ends = ground, look.roughness or ROUGHNESS
    if look.invert_height:
        ground = relief.Relief(_turned_over(ground.height), ground.depth)
        maps.pop("ao", None)
    with ThreadPoolExecutor(1) as beside:
        occlusion = None if "ao" in maps else beside.submit(shading.occlusion, ground, wrap)
        if "roughness" not in maps:
            maps["roughness"] = shading.roughness(upright, work, joints, ends, wrap)
        elif look.roughness:
            maps["roughness"] = _between(maps["roughness"], ends)
        maps["ao"] = occlusion.result() if occlusion else maps["ao"]
    progress.advance("Deriving maps", 0.8)
    maps["height"] = ground.height
    if "normal" in maps:
        gain = -look.normal_strength if look.invert_height else look.normal_strength
        maps["normal"] = scale_slopes(maps["normal"], gain)
    else:
        maps["normal"] = surface_normals(ground.height, ground.depth * look.normal_strength, wrap)
    progress.advance("Deriving maps", 1.0)
    return Material({name: maps[name] for name in MAPS if name in maps})


def _turned_over(height: Pixels) -> Pixels:
    return np.asarray(height.max() + height.min() - height if depth_of(height) == 32 else ~height)


def _between(pixels: Pixels, ends: tuple[float, float]) -> Pixels:
    """Stretched so that all but its outliers span the two `ends`."""
    low, high = np.quantile(thumbnail(pixels, 1024), [0.005, 0.995])

    def band(rows: slice) -> Pixels:
        share = ((to_float(pixels[rows]) - low + 1e-4) / (high - low + 2e-4)).clip(0, 1)
        return to_depth(ends[0] + (ends[1] - ends[0]) * share, depth_of(pixels))

    return in_bands(pixels.shape, pixels.dtype, band)
