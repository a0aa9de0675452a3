"""Take out of photos what is not the material: their light, and the camera's tilt."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import NamedTuple

from ..errors import Option, UsageError
from ..image.arrays import Plane
from ..models.model import Model
from ..progress import SILENT, Progress
from .delighting import estimate_light, match_exposure, remove_light, remove_shading
from .description import DelightDescription, MapsDescription
from .inference import bundled_network
from .lattice import Lattice, find_lattice
from .maps.derive import has_relief
from .maps.estimation import Estimate, estimate_maps
from .material import Material
from .rectification import UnknownViewError, auto_rectify
from .seams import wraps


@dataclass(frozen=True)
class Networks:
    """What the networks do to a photo. A model that is None is the bundled one.

    delight: 0 keeps its light, and 1 removes all of it.
    with_maps: add the normals and the roughness that it lacks, read from its shading.
    """

    delight: float = 1.0
    with_maps: bool = False
    maps_model: Model | None = None
    delight_model: Model | None = None
    device: str = "auto"

    @classmethod
    def of(cls, relight: "bool | Networks", device: str = "auto") -> "Networks":
        return relight if isinstance(relight, Networks) else cls(float(relight), device=device)

    def __post_init__(self) -> None:
        if not 0 <= self.delight <= 1:
            raise UsageError(Option("delight"), " must be from 0 to 1")
        if self.maps_model:
            self.maps_model.described(MapsDescription)
        if self.delight_model:
            self.delight_model.described(DelightDescription)


class Preprocessed(NamedTuple):
    """tiling: for each photo, whether it tiles already. joints: gives its `Estimate.joints`."""

    photos: list[Material]
    tiling: list[bool]
    pattern: Lattice
    joints: list[Callable[[], Plane]]


def preprocess(
    photos: Sequence[Material], networks: Networks = Networks(), progress: Progress = SILENT
) -> Preprocessed:
    """Photos of one material, whose hidden colour has been `filled`."""
    photos, strengths = list(photos), []
    tiling = [photo.usable is None and wraps(photo.guide) for photo in photos]
    for i, photo in enumerate(photos):
        photos[i], strength = _delit(photo, tiling[i], networks, progress)
        tiling[i] &= photos[i].usable is None
        strengths.append(strength)
    if networks.delight:
        colors = match_exposure([p.maps["color"] for p in photos], [p.mask() for p in photos])
        photos = [
            replace(p, maps=p.maps | {"color": c}) for p, c in zip(photos, colors, strict=True)
        ]
    for i, photo in enumerate(photos):
        if not tiling[i] and "normal" not in photo.maps:  # a scan is level; its normals would turn
            try:
                photos[i] = auto_rectify(photo, progress)
            except UnknownViewError as error:
                error.photo = i
                raise
    with ThreadPoolExecutor(1) as pool:
        pattern = pool.submit(find_lattice, [photo.guide for photo in photos], tiling)
        ready = [_unshaded(*each, networks) for each in zip(photos, tiling, strengths, strict=True)]
    return Preprocessed([p for p, _ in ready], tiling, pattern.result(), [j for _, j in ready])


def _delit(
    photo: Material, tiles: bool, networks: Networks, progress: Progress
) -> tuple[Material, float]:
    """And the strength that was used: 0 for a finished texture, which has no light to remove."""
    if not networks.delight or (tiles and has_relief(photo.maps)):
        return photo, 0.0
    progress.advance("Removing the light", 0.0)
    model = networks.delight_model or bundled_network(DelightDescription.KIND, networks.device)
    light = estimate_light(photo, model, tiles)
    if tiles and light.is_even:
        return photo, 0.0
    even = remove_light(photo, light, networks.delight, tiles)
    if (lost := 1 - even.mask().sum() / photo.mask().sum()) >= 0.005:
        progress.note(
            f"Left out {lost:.0%} of the photo: too bright, too dark, or not the material."
        )
    return even.filled(), networks.delight


def _unshaded(
    photo: Material, tiles: bool, strength: float, networks: Networks
) -> tuple[Material, Callable[[], Plane]]:
    """The maps model reads the shading of the relief, and only then is that removed."""

    def estimated() -> Estimate:
        model = networks.maps_model or bundled_network(MapsDescription.KIND, networks.device)
        return estimate_maps(photo.maps["color"], model, tiles, photo.cut_out)

    if has_relief(photo.maps) or not (strength or networks.with_maps):
        return photo, lambda: estimated().joints
    maps, estimate = dict(photo.maps), estimated()
    if strength:
        maps["color"] = remove_shading(maps["color"], estimate.shading, strength, tiles)
    if networks.with_maps:
        maps["normal"] = estimate.normal_map(photo.shape, tiles)
        maps.setdefault("roughness", estimate.roughness_map(photo.shape, tiles))
    return Material(maps, photo.usable), lambda: estimate.joints
