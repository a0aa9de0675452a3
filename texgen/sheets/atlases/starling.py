"""XML atlases: Starling's SubTexture, as Animate and Kenney write it, and TexturePacker's own."""

from xml.etree import ElementTree

from ...names import unique_names
from ..frames import Box
from .regions import Atlas, Region, triangle_mesh

_NAMES = {"width": "w", "height": "h", "frameWidth": "oW", "frameHeight": "oH", "r": "rotated"}


def parse(atlas: Atlas, data: bytes) -> None:
    root = ElementTree.fromstring(data.lstrip())
    page = atlas.add_page(root.get("imagePath", ""))
    elements = [
        each for each in root.iter() if each.tag.rpartition("}")[2] in ("SubTexture", "sprite")
    ]
    keys = unique_names(
        each.get("name") or each.get("n") or str(i) for i, each in enumerate(elements)
    )
    for key, element in zip(keys, elements, strict=True):
        attributes = {_NAMES.get(name, name): value for name, value in element.attrib.items()}
        box = Box(*(round(float(attributes[side])) for side in "xywh"))
        turns = int(attributes.get("rotated") in ("true", "y"))
        upright = (box.h, box.w) if turns else (box.w, box.h)
        left, top = [
            round(float(attributes.get(f"o{a}", 0)) - float(attributes.get(f"frame{a}", 0)))
            for a in "XY"
        ]
        w, h = (
            round(float(attributes.get(name, n))) or n
            for name, n in zip(("oW", "oH"), upright, strict=True)
        )
        x, y = (
            float(attributes[f"pivot{a}"]) / n
            if f"pivot{a}" in attributes
            else float(attributes.get(f"p{a}", 0.5))
            for a, n in zip("XY", (w, h), strict=True)
        )
        mesh = triangle_mesh(
            *(element.findtext(n, "").split() for n in ("verticesUV", "triangles"))
        )
        atlas.regions.append(Region(key, page, box, turns, (left, top), (w, h), (x, y), mesh))
