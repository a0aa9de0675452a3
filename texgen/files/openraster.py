"""Write layers as one OpenRaster file, which Krita and GIMP open."""

import zipfile
from collections.abc import Sequence
from io import BytesIO
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np
from PIL import Image

from ..material import Pixels
from .png import write_png

THUMBNAIL = 256, 256
_OPERATORS = {"normal": "svg:src-over", "multiply": "svg:multiply"}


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
