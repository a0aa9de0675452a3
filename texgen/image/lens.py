"""The camera's intrinsics, from EXIF. They rectify and size a photo, and are never written."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import Any

from PIL import ExifTags, Image

FULL_FRAME_DIAGONAL = 43.27  # millimetres
PLAUSIBLE = (0.2, 30.0)  # focal lengths over the diagonal; others are taken for broken tags
FOCUS = (0.05, 20.0)  # metres; a lens focused beyond tells no distance

_MILLIMETRES = {2: 25.4, 3: 10.0, 4: 1.0}  # in each FocalPlaneResolutionUnit


@dataclass(frozen=True)
class Lens:
    """A pinhole camera, in terms that do not change when the picture is resized.

    focal_length: over the picture's diagonal. centre: the principal point (y, x), in 0..1.
    distance: metres to what was in focus, if the camera said.
    """

    focal_length: float
    centre: tuple[float, float] = (0.5, 0.5)
    distance: float | None = None

    def cropped(self, shape: tuple[int, int], rows: slice, columns: slice) -> "Lens":
        """For that part of a picture of this shape."""
        (top, bottom, _), (left, right, _) = rows.indices(shape[0]), columns.indices(shape[1])
        height, width = max(1, bottom - top), max(1, right - left)
        y, x = self.centre[0] * shape[0] - top, self.centre[1] * shape[1] - left
        zoom = math.hypot(*shape) / math.hypot(height, width)
        return Lens(self.focal_length * zoom, (y / height, x / width), self.distance)


def pillow_lens(image: Image.Image) -> Lens | None:
    try:
        tags = image.getexif().get_ifd(ExifTags.IFD.Exif)
    except (OSError, ValueError, OverflowError):  # a viewer shows the picture all the same
        return None
    tag = ExifTags.Base
    equivalent, actual, density, width, height = (
        _positive(tags.get(name))
        for name in (
            tag.FocalLengthIn35mmFilm,
            tag.FocalLength,
            tag.FocalPlaneXResolution,
            tag.ExifImageWidth,
            tag.ExifImageHeight,
        )
    )
    unit = _MILLIMETRES.get(int(_positive(tags.get(tag.FocalPlaneResolutionUnit, 2))))
    if not equivalent and unit and density and width and height:  # as Canon's cameras state it
        equivalent = actual * FULL_FRAME_DIAGONAL * density / (unit * math.hypot(width, height))
    return equivalent_lens(equivalent, _positive(tags.get(tag.SubjectDistance)))


def equivalent_lens(millimetres: float, distance: float = 0) -> Lens | None:
    """From a 35 mm equivalent focal length. EXIF's 0 means that it is unknown."""
    focal_length = millimetres / FULL_FRAME_DIAGONAL
    if not PLAUSIBLE[0] < focal_length < PLAUSIBLE[1]:
        return None
    return Lens(focal_length, distance=distance if FOCUS[0] < distance < FOCUS[1] else None)


def _positive(value: Any) -> float:
    """A tag's number, or 0 if it holds anything else."""
    return float(value) if isinstance(value, Real) and 0 < float(value) < math.inf else 0.0
