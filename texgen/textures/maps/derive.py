"""Complete a material: keep the maps that it has, and estimate or derive the rest."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from ...errors import Option, UsageError
from ...image.arrays import Pixels, Shape, depth_of, to_depth, to_float
from ...image.normals import scale_slopes, slopes_of_normals, surface_normals
from ...image.resampling import in_bands, resize, thumbnail
from ...models.model import Model
from ...progress import SILENT, Progress
from ..description import MapsDescription
from ..inference import bundled_network
from ..material import MAPS, Material
from . import relief
from .estimation import estimate_maps
from .occlusion import ambient_occlusion

DERIVED = ("normal", "height", "roughness", "ao")
USUAL_ROUGHNESS = 0.6  # where there is no colour to judge by
MOST_STRENGTH = 20


@dataclass(frozen=True)
class Look:
    """What the artist can set. It applies to scanned maps too.

    roughness: its least and most; None leaves the map as it is. metallic: None adds no such map.
    """

    invert_height: bool = False
    normal_strength: float = 1.0
    roughness: tuple[float, float] | None = None
    metallic: float | None = None

    def __post_init__(self) -> None:
        if not 0 <= self.normal_strength <= MOST_STRENGTH:
            raise UsageError(Option("normal_strength"), f" must be from 0 to {MOST_STRENGTH}")
        if self.roughness and not 0 <= self.roughness[0] <= self.roughness[1] <= 1:
            raise UsageError(Option("roughness"), " must be from 0 to 1, the smaller number first")
        if self.metallic is not None and not 0 <= self.metallic <= 1:
            raise UsageError(Option("metallic"), " must be from 0 to 1")


def derive_maps(
    tile: Material,
    look: Look = Look(),
    wrap: str = "xy",
    progress: Progress = SILENT,
    model: Model | None = None,
) -> Material:
    """With normal (OpenGL), height, roughness, ao, and a `depth`. `model` replaces the bundled one.

    It needs a colour, a height or a normal map.
    """
    maps, estimate = dict(tile.maps), None
    progress.advance("Estimating maps", 0.0)
    if "color" in maps and not (has_relief(maps) and "roughness" in maps):
        model = model or bundled_network(MapsDescription.KIND)
        model.described(MapsDescription)
        estimate = estimate_maps(maps["color"][..., :3], model, wrap, tile.cut_out)
        maps.setdefault("roughness", estimate.roughness_map(tile.shape, wrap))
    progress.advance("Estimating maps", 0.4)
    if "height" in maps:
        known = tile.depth and tile.depth * tile.shape[1]
        ground = relief.from_height(maps["height"], maps.get("normal"), wrap, known)
    elif "normal" in maps:
        ground = relief.from_normals(maps["normal"], wrap)
    elif estimate:
        ground = relief.from_estimate(estimate.slopes, maps["color"][..., :3], wrap)
        ground = relief.with_holes(ground, tile.cut_out, wrap)
    else:
        raise UsageError("maps come from a colour, a height or a normal map, and this has none")
    if look.invert_height:
        ground = relief.Relief(_inverted(ground.height), ground.depth)
        maps.pop("ao", None)
    maps["height"], depth = ground.height, ground.depth * look.normal_strength
    progress.advance("Estimating maps", 0.7)
    if "ao" not in maps:
        maps["ao"] = ambient_occlusion(ground, wrap)
    if "normal" in maps:
        gain = -look.normal_strength if look.invert_height else look.normal_strength
        maps["normal"] = scale_slopes(maps["normal"], gain)
    else:
        maps["normal"] = surface_normals(ground.height, depth, wrap)
    if "roughness" not in maps:
        maps["roughness"] = _constant(USUAL_ROUGHNESS, tile.shape)
    if look.roughness:
        maps["roughness"] = _remapped(maps["roughness"], look.roughness)
    if look.metallic is not None:
        maps["metallic"] = _constant(look.metallic, tile.shape)
    progress.advance("Estimating maps", 1.0)
    maps = {name: maps[name] for name in MAPS if name in maps}
    return replace(tile, maps=maps, usable=None, depth=float(depth / tile.shape[1]))


def without_look(maps: dict[str, Pixels], look: Look, names: Collection[str]) -> dict[str, Pixels]:
    """Undo a look in the named maps. Those that can only be derived again are left out."""
    plain = dict(maps)
    if look.invert_height and "height" in names:
        plain["height"] = _inverted(maps["height"])
    if look.invert_height and "ao" in names:
        del plain["ao"]
    if "normal" in names:
        gain = -look.normal_strength if look.invert_height else look.normal_strength
        normal = plain.pop("normal")
        if gain:
            plain["normal"] = scale_slopes(normal, 1 / gain)
    return plain


def has_relief(maps: Collection[str]) -> bool:
    return "height" in maps or "normal" in maps


def with_height(tile: Material, seen: Shape, wrap: str) -> Material:
    """A tile whose normals were estimated on a photo, and then cut and joined with its colour.

    Integrating them hides those cuts, as in gradient-domain compositing. They are replaced by a
    height and that height's own normals. seen: the tile's size in the network's pixels.
    """
    slopes = slopes_of_normals(resize(tile.maps["normal"], seen, wrap))
    ground = relief.from_estimate(slopes, tile.maps["color"], wrap)
    ground = relief.with_holes(ground, tile.cut_out, wrap)
    maps = {"normal": surface_normals(ground.height, ground.depth, wrap), "height": ground.height}
    return Material(tile.maps | maps, None, ground.depth / tile.shape[1])


def with_depth(tile: Material, depth: float | None) -> Material:
    """The same relief, in a height map that spans that depth. Unknown depths change nothing."""
    if not depth or not tile.depth or depth == tile.depth:
        return tile
    height = to_float(tile.maps["height"])
    height += (height - 0.5) * (tile.depth / depth - 1)
    maps = {"height": to_depth(height, depth_of(tile.maps["height"]))}
    return Material(tile.maps | maps, tile.usable, depth)


def _constant(value: float, shape: Shape) -> Pixels:
    return np.full((*shape, 1), round(255 * value), np.uint8)


def _inverted(height: Pixels) -> Pixels:
    return np.asarray(height.max() + height.min() - height if depth_of(height) == 32 else ~height)


def _remapped(pixels: Pixels, ends: tuple[float, float]) -> Pixels:
    """Stretched so that all but its outliers span the two `ends`."""
    low, high = np.quantile(thumbnail(pixels, 1024), [0.005, 0.995])

    def band(rows: slice) -> Pixels:
        share = ((to_float(pixels[rows]) - low + 1e-4) / (high - low + 2e-4)).clip(0, 1)
        return to_depth(ends[0] + (ends[1] - ends[0]) * share, depth_of(pixels))

    return in_bands(pixels.shape, pixels.dtype, band)
