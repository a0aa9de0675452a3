"""The files of a painted frame."""

import zipfile
from collections.abc import Sequence
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np
from PIL import Image

from ..image.arrays import Pixels
from ..image.png import write_png
from ..image.writing import write_picture
from ..output.atomic import Writers
from ..sheets.animated_pictures import MADE, write_gif
from ..sheets.frames import Animation
from .character import codes, laid_over
from .layers import Painting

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
        first.save(
            path, save_all=True, append_images=rest, duration=durations, loop=repeat, lossless=True
        )
    else:
        write_picture(path, frames[0])


def layer_writers(painting: Painting, stem: Path) -> Writers:
    """`STEM_regions.png` and so on, which `texgen pack` passes over, and `STEM.ora`."""
    writers: Writers = {
        stem.with_name(f"{stem.name}_{name}.png"): partial(
            write_picture, pixels=pixels, notes={"comment": MADE}
        )
        for name, pixels in (painting.layers | {"unsure": painting.unsure}).items()
    }
    return writers | {stem.with_name(f"{stem.name}.ora"): partial(_write_layered, painting)}


def _write_layered(painting: Painting, path: Path) -> None:
    layers, shown = [], 0 * painting.frame
    for name in (name for name in ("regions", "shading") if name in painting.layers):
        blend = painting.blend if name == "shading" else "normal"
        layers.append(Layer(name, painting.layers[name], blend))
        shown = laid_over(painting.layers[name], shown, blend)
    if painting.is_finished:
        # Whatever the artist adds on top of regions and shading.
        differs = codes(laid_over(painting.lines, shown)) != codes(painting.frame)
        if (rest := painting.frame * differs[..., None]).any():
            layers.append(Layer("painted", rest))
            shown = laid_over(rest, shown)
    layers.append(Layer("lines", painting.lines, is_visible=painting.shows_lines))
    layers.append(Layer("unsure", painting.unsure, is_visible=False))
    merged = laid_over(painting.lines, shown) if painting.shows_lines else shown
    write_openraster(path, layers[::-1], merged)


class Layer(NamedTuple):
    name: str
    pixels: Pixels
    blend: str = "normal"
    is_visible: bool = True


def write_openraster(path: Path, layers: Sequence[Layer], merged: Pixels) -> None:
    """(h, w, 4) uint8 layers, the top one first, and what they show together."""
    height, width = merged.shape[:2]
    image = ElementTree.Element("image", version="0.0.5", w=str(width), h=str(height))
    stack, pictures = ElementTree.SubElement(image, "stack"), {}
    for layer in layers:
        pictures[source := f"data/{layer.name}.png"] = layer.pixels
        shown = "visible" if layer.is_visible else "hidden"
        about = {"name": layer.name, "src": source, "x": "0", "y": "0", "visibility": shown}
        ElementTree.SubElement(stack, "layer", about | {"composite-op": _OPERATORS[layer.blend]})
    (small := Image.fromarray(merged)).thumbnail(THUMBNAIL)
    pictures |= {"mergedimage.png": merged, "Thumbnails/thumbnail.png": np.asarray(small)}
    # The type comes first and uncompressed. Members have no date, so equal layers give equal files.
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(zipfile.ZipInfo("mimetype"), "image/openraster")
        archive.writestr(zipfile.ZipInfo("stack.xml"), ElementTree.tostring(image, "utf-8"))
        for name, pixels in pictures.items():
            write_png(png := BytesIO(), pixels, {})
            archive.writestr(zipfile.ZipInfo(name), png.getvalue())
