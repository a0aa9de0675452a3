"""Pictures for a front end in which a photo is marked by eye: the Blender add-on's Edit Photo."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ..image.arrays import Pixels, at_depth
from ..image.resampling import resize, shape_within, wrapping
from ..image.writing import write_picture
from ..progress import Progress
from ..seeds import seed_or_new
from ..textures.material import Material, resize_material
from ..textures.set_reading import read_photo
from ..textures.texture_sets import find_photos
from .options import Job, Result
from .tile import TileOptions, marked_photos, open_photo

SHOWN_SIDE = 2048  # a picture has at most this square's area: more is sharper, and swells a .blend
CHECKS = 48  # along the longer side of the checkerboard that stands for what is left out


@dataclass(frozen=True)
class ViewOptions:
    """output: a scratch folder."""

    photo: Path
    output: Path


def run_view(options: ViewOptions, progress: Progress) -> Result:
    """The photo as a viewer shows it. `corners` are those that `tile` would find by itself."""
    from ..textures.rectification import UnknownViewError, find_corners

    progress.advance("Reading", 0.0)
    files = find_photos([options.photo])[0]
    photo = read_photo(files.only(["color"]))
    height, width = photo.shape
    try:
        # A scan is square on, and is never rectified.
        corners = None if "normal" in files.maps else find_corners(photo.filled())
        corners = corners or [(0, 0), (width, 0), (width, height), (0, height)]
    except UnknownViewError:
        corners = None
    picture = _write(options.output / "photo.jpg", _shown(photo))
    return Result({"picture": picture, "size": [width, height], "corners": corners}, [])


def run_preview(options: TileOptions, progress: Progress) -> Result:
    """The rectified, de-lit photo, and the tile twice along each axis that wraps."""
    from ..textures.photo_tiles import PhotoTiler
    from ..textures.pixel_art import PixelTiler

    options.check()
    tiler = open_photo(marked_photos(options)[0], options, options.maps, progress).tiler
    assert isinstance(tiler, PhotoTiler | PixelTiler)
    tile = tiler.tile(seed_or_new(options.seed))
    small = resize(tile.guide, shape_within(tile.shape, SHOWN_SIDE / 2), options.wrap)
    down, across = (1 + wraps for wraps in wrapping(options.wrap))
    folder = options.output or Path()
    facts = {
        "delit": _write(folder / "delit.jpg", _shown(tiler.prepared)),
        "tiles": _write(folder / "tiles.jpg", np.tile(small, (down, across, 1))),
        "size": list(tile.shape[::-1]),
    }
    return Result(facts, [])


def _shown(photo: Material) -> Pixels:
    color = replace(photo, maps={"color": photo.guide})
    small = resize_material(color, shape_within(photo.shape, SHOWN_SIDE))
    y, x = np.indices(small.shape, sparse=True)
    side = max(small.shape) // CHECKS + 1
    checks = np.array([60, 90], np.uint8)[(y // side + x // side) % 2]
    return np.where(small.mask()[..., None], at_depth(small.maps["color"], 8), checks[..., None])


def _write(path: Path, pixels: Pixels) -> str:
    write_picture(path, pixels)
    return str(path)


VIEW_JOB = Job(ViewOptions, run_view)
PREVIEW_JOB = Job(TileOptions, run_preview)
