"""Take out of photos what is not the material: uneven light, cast shadows, tilt."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from ..progress import SILENT, Progress
from .lattice import Lattice, find_lattice
from .lighting import even_lighting, match_exposure
from .material import Material
from .rectification import straighten
from .seams import wraps
from .shadows import without_shadow


class Preprocessed(NamedTuple):
    """tiling: for each photo, whether it tiles already."""

    photos: list[Material]
    tiling: list[bool]
    pattern: Lattice


def preprocess(
    photos: Sequence[Material], relight: bool = True, progress: Progress = SILENT
) -> Preprocessed:
    """Photos of one material, whose hidden colour has been `filled`."""
    photos = list(photos)
    tiling = [photo.usable is None and wraps(photo.maps["color"]) for photo in photos]
    if relight:
        photos = _relit(photos, tiling, progress)
    pattern = find_lattice([photo.maps["color"] for photo in photos], tiling)
    straightened = False
    for i, photo in enumerate(photos):
        if tiling[i] or "normal" in photo.maps:  # a scan is level, and its normals would turn
            continue
        if straight := straighten(
            photo, replace(pattern, drifts=pattern.drifts[i:], features=pattern.features[i:])
        ):
            photos[i], straightened = straight, True
    if straightened:
        progress.note("Straightened the courses.")
        pattern = find_lattice([photo.maps["color"] for photo in photos], tiling)
    return Preprocessed(photos, tiling, pattern)


def _relit(photos: list[Material], tiling: list[bool], progress: Progress) -> list[Material]:
    for i, photo in enumerate(photos):
        if not tiling[i] and (clear := without_shadow(photo)):
            lost = 1 - clear.mask().sum() / photo.mask().sum()
            progress.note(f"Left out a cast shadow: {lost:.0%} of the photo.")
            photos[i] = clear
    masks = [photo.mask() for photo in photos]
    colors = map(even_lighting, (photo.maps["color"] for photo in photos), masks, tiling)
    return [
        Material(photo.maps | {"color": color}, photo.usable).filled()
        for photo, color in zip(photos, match_exposure(list(colors), masks), strict=True)
    ]
