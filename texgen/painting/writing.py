"""The files of a painted frame."""

import zipfile
from collections.abc import Sequence
from functools import partial
from io import BytesIO
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
from PIL import Image

from ..image.arrays import Pixels
from ..image.png import write_png
from ..image.writing import write_picture
from ..output.atomic import Writers
from ..sheets.animated_pictures import MADE, write_gif
from ..sheets.frames import Animation
from .character import Blend, Painting, codes, laid_over

_WITH_ALPHA = (".png", ".webp", ".tga", ".tif", ".tiff", ".gif", ".exr")
THUMBNAIL = 256, 256
_OPERATORS = {"normal": "svg:src-over", "multiply": "svg:multiply"}


def painted_name(path: Path) -> Path:
    """Its own, unless that type of file holds no transparency."""
    return path if path.suffix.lower() in _WITH_ALPHA else path.with_suffix(".png")


def write_frames(path: Path, frames: Sequence[Pixels], played: Animation | None) -> None:
    """One still, or an animation with the timing that its lines had."""
    durations, repeat = (played.durations, played.repeat) if played else ([0], 1)
    if path.suffix.lower() == ".gif":
        write_gif(path, frames, durations, repeat, is_preview=False)
    elif played:
        first, *rest = map(Image.fromarray, frames)
        timing = {"duration": durations, "loop": repeat}
        first.save(path, None, save_all=True, append_images=rest, lossless=True, **timing)
    else:
        write_picture(path, frames[0])


def layer_writers(painting: Painting, stem: Path) -> Writers:
    """`STEM_regions.png` and so on, which `texgen pack` passes over, and `STEM.ora`."""
    writers: Writers = {}
    for name, pixels in (painting.layers | {"unsure": painting.unsure}).items():
        path = stem.with_name(f"{stem.name}_{name}.png")
        writers[path] = partial(write_picture, pixels=pixels, notes={"comment": MADE})
    return writers | {stem.with_name(f"{stem.name}.ora"): partial(_write_layered, painting)}


def _write_layered(painting: Painting, path: Path) -> None:
    """OpenRaster: a zip of the layers as PNGs, their stack as XML, and what they show together."""
    character, (height, width) = painting.character, painting.frame.shape[:2]
    image = ElementTree.Element("image", version="0.0.5", w=str(width), h=str(height))
    stack, pictures = ElementTree.SubElement(image, "stack"), {}
    merged = 0 * painting.frame

    def add(name: str, pixels: Pixels, blend: Blend = "normal", is_visible: bool = True) -> Pixels:
        """Put a layer on top. -> what the stack now shows."""
        pictures[source := f"data/{name}.png"] = pixels
        shown = "visible" if is_visible else "hidden"
        about = {"name": name, "src": source, "x": "0", "y": "0", "visibility": shown}
        stack.insert(0, ElementTree.Element("layer", about | {"composite-op": _OPERATORS[blend]}))
        return laid_over(pixels, merged, blend) if is_visible else merged

    if "regions" in painting.layers:
        merged = add("regions", painting.layers["regions"])
    if "shading" in painting.layers:
        merged = add("shading", painting.layers["shading"], character.blend)
    if painting.is_finished:
        # Whatever the artist adds on top of regions and shading.
        differs = codes(laid_over(painting.lines, merged)) != codes(painting.frame)
        if (rest := painting.frame * differs[..., None]).any():
            merged = add("painted", rest)
    merged = add("lines", painting.lines, is_visible=character.shows_lines)
    add("unsure", painting.unsure, is_visible=False)
    (small := Image.fromarray(merged)).thumbnail(THUMBNAIL)
    previews = {"mergedimage.png": merged, "Thumbnails/thumbnail.png": np.asarray(small)}
    # The type comes first and uncompressed. Members have no date, so equal layers give equal files.
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(zipfile.ZipInfo("mimetype"), "image/openraster")
        archive.writestr(zipfile.ZipInfo("stack.xml"), ElementTree.tostring(image, "utf-8"))
        for name, pixels in [*reversed(pictures.items()), *previews.items()]:
            write_png(png := BytesIO(), pixels, {})
            archive.writestr(zipfile.ZipInfo(name), png.getvalue())
