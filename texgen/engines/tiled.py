"""Tiled: a tileset for each page, for a texture's variants, or for a terrain."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ..errors import Message, Option, TexgenError, UsageError
from ..sheets.grid import Axis
from ..sheets.sheet import Sheet
from .interface import Target, check_unsplit

if TYPE_CHECKING:
    from ..terrain.autotiles import Terrain

NEEDS_GRID = Message("Tiled needs a grid; leave out ", Option("tight"), " and ", Option("trim"))


def sheet_files(sheet: Sheet, target: Target) -> dict[str, str]:
    check_unsplit(sheet, "Tiled")
    return {
        f"{target.page_stem(n)}.tsx": _xml(_tileset(sheet, target, n))
        for n in range(len(sheet.pages))
    }


def collection(name: str, tiles: Sequence[Mapping[str, Path]], width: int, height: int) -> str:
    """A tileset of the image collection kind: a file for each tile, given by its maps."""
    images = [maps["color"].name for maps in tiles]
    root = _root(name, tilewidth=width, tileheight=height, tilecount=len(images), columns=0)
    for number, image in enumerate(images):
        _add(_add(root, "tile", id=number), "image", source=image, width=width, height=height)
    return _xml(root)


def terrain_set(terrain: "Terrain", image: str, names: Sequence[str]) -> str:
    """names: of the ground and the cover. Tiled knows no centre, so islands are plain tiles."""
    (height, width), side = terrain.atlas.shape[:2], terrain.side
    columns, title = width // side, Path(image).stem
    count = height // side * columns
    root = _root(title, tilewidth=side, tileheight=side, tilecount=count, columns=columns)
    _add(root, "image", source=image, width=width, height=height)
    kind = "mixed" if terrain.is_blob else "corner"
    wang = _add(_add(root, "wangsets"), "wangset", name=title, type=kind, tile=-1)
    tile_ids = {cell: cell.row * columns + cell.column for cell in terrain.cells}
    for name, colour, cell in zip(names, terrain.colours, terrain.plain, strict=True):
        own = tile_ids[cell]
        _add(wang, "wangcolor", name=name, color=f"#{bytes(colour).hex()}", tile=own, probability=1)
    for cell in (each for each in terrain.cells if not each.is_island):
        # Clockwise from the top, as the bits are. 0 is a side that is not matched.
        ids = (1 + (cell.bits >> n & 1) if terrain.is_blob or n % 2 else 0 for n in range(8))
        _add(wang, "wangtile", tileid=tile_ids[cell], wangid=",".join(map(str, ids)))
    return _xml(root)


def _tileset(sheet: Sheet, target: Target, number: int) -> Element:
    page = sheet.pages[number]
    if not page.grid:
        raise UsageError(NEEDS_GRID)
    across, down = page.grid.across, page.grid.down
    # As Tiled counts them, which is by the picture's size.
    columns, rows = (
        Axis.fitting(n, a.cell, a.margin, a.spacing).count
        for n, a in zip(page.size, (across, down), strict=True)
    )
    root = _root(
        target.page_stem(number),
        tilewidth=across.cell,
        tileheight=down.cell,
        spacing=across.spacing,
        margin=across.margin,
        tilecount=columns * rows,
        columns=columns,
    )
    _add(root, "image", source=target.image(number), width=page.size[0], height=page.size[1])
    ids, tiles = {}, {}
    for each in sheet.on_page(number):
        column, row = (
            (at - a.margin) // int(a.pitch) for at, a in zip(each.box, (across, down), strict=False)
        )
        ids[each.frame.name] = own = row * columns + column
        if own not in tiles:
            tiles[own] = _add(root, "tile", id=own)
            _add(_add(tiles[own], "properties"), "property", name="name", value=each.frame.name)
    for animation in (each for each in sheet.animations if each.frames[0] in ids):
        # A tile has one animation at most, so each goes on the first of its tiles that is free.
        free = (tiles[ids[name]] for name in animation.frames)
        if (tile := next((t for t in free if t.find("animation") is None), None)) is None:
            raise TexgenError(
                f"Tiled stores one animation a tile, and other animations use every tile of "
                f"{animation.name}; give it a frame of its own"
            )
        _add(tile[0], "property", name="animation", value=animation.name)
        steps = _add(tile, "animation")
        for name, ms in animation.played():
            _add(steps, "frame", tileid=ids[name], duration=ms)
    return root


def _root(name: str, **sizes: int) -> Element:
    return _add(Element("top"), "tileset", version="1.8", name=name, **sizes)


def _add(parent: Element, tag: str, **attributes: object) -> Element:
    # XML has no way to spell these control characters.
    plain = {k: re.sub(r"[\x00-\x08\x0b\x0c\x0e-\x1f]", "_", str(v)) for k, v in attributes.items()}
    return SubElement(parent, tag, plain)


def _xml(root: Element) -> str:
    indent(root, " ")
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, "unicode")}\n'
