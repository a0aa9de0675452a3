"""Parse Aseprite's file format (docs/ase-file-specs.md in its sources). Pixels stay compressed.

The readers on PyPI need Python 3.12, and lack the blend modes.
"""

import struct
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Pixels
from ..blending import BLEND_MODES

HEADER_BYTES = 128
MAX_NESTING = 32  # of groups; each level takes a canvas while it is drawn
DIRECTIONS = ("forward", "reverse", "pingpong", "pingpong_reverse")

_FILE_MAGIC, _FRAME_MAGIC = b"\xe0\xa5", 0xF1FA
_HAS_LAYER_OPACITY, _COMPOSES_GROUPS = 1, 2  # the header's flags
_VISIBLE, _BACKGROUND, _REFERENCE = 1, 8, 64  # a layer's flags
_GROUP, _TILEMAP = 1, 2  # layer types
_RAW_CEL, _LINKED_CEL, _IMAGE_CEL, _TILEMAP_CEL = range(4)
_NINE_PATCH, _HAS_PIVOT = 1, 2  # a slice's flags
_EXTERNAL, _EMBEDDED = 1, 2  # a tileset's flags
_ICC, _FIXED_GAMMA = 2, 1  # the colour profile's type and flag


class Header(NamedTuple):
    """depth: 8 is indexed, 16 grey, 32 RGBA. speed: milliseconds, of frames that state none."""

    frames: int
    width: int
    height: int
    depth: int
    flags: int
    speed: int
    transparent_index: int


@dataclass(frozen=True)
class Layer:
    """parent: its group's index. is_shown: it and all its groups are visible."""

    name: str
    parent: int | None
    is_group: bool
    is_shown: bool
    is_background: bool
    blend: str
    opacity: int
    tileset: int


@dataclass(frozen=True)
class Cel:
    """One layer's picture in one frame.

    tile_masks: for a tilemap, whose size is in tiles: the bits of a tile's index, and of its
    horizontal, vertical and diagonal flips.
    """

    x: int
    y: int
    opacity: int
    z_index: int
    width: int
    height: int
    item_bytes: int
    data: memoryview
    is_compressed: bool
    tile_masks: tuple[int, ...] = ()


class Tileset(NamedTuple):
    tiles: int
    width: int
    height: int
    data: memoryview


class Tag(NamedTuple):
    """first, last: frame numbers, from 0. repeat: passes, of which a ping-pong's cycle has two."""

    name: str
    first: int
    last: int
    direction: str
    repeat: int


class SliceKey(NamedTuple):
    """A slice from `frame` onwards. bounds: x, y, w, h. pivot: in pixels from their corner."""

    frame: int
    bounds: tuple[int, int, int, int]
    pivot: tuple[float, float] | None


class Slice(NamedTuple):
    name: str
    keys: list[SliceKey]


@dataclass
class Document:
    """cels: by frame, then layer. palettes: (256, 4), by frame. gamma: as in a PNG's gAMA."""

    header: Header
    layers: list[Layer] = field(default_factory=list)
    cels: list[dict[int, Cel]] = field(default_factory=list)
    durations: list[int] = field(default_factory=list)
    palettes: list[Pixels] = field(default_factory=list)
    tilesets: dict[int, Tileset] = field(default_factory=dict)
    tags: list[Tag] = field(default_factory=list)
    slices: list[Slice] = field(default_factory=list)
    profile: bytes | None = None
    gamma: float | None = None

    @property
    def composes_groups(self) -> bool:
        """Whether a group is drawn by itself first. Otherwise its opacity and mode are unused."""
        return bool(self.header.flags & _COMPOSES_GROUPS)


class _Stream:
    def __init__(self, data: bytes | memoryview) -> None:
        self.rest = memoryview(data)

    def take(self, count: int) -> memoryview:
        if not 0 <= count <= len(self.rest):
            raise ValueError("it is cut short")
        taken, self.rest = self.rest[:count], self.rest[count:]
        return taken

    def read(self, layout: str) -> tuple[Any, ...]:
        return struct.unpack(f"<{layout}", self.take(struct.calcsize(f"<{layout}")))

    def text(self) -> str:
        return str(self.take(*self.read("H")), "utf-8", "replace")


def is_aseprite(head: bytes) -> bool:
    return head[4:6] == _FILE_MAGIC


def parse_header(data: bytes) -> Header:
    header = Header(*_Stream(data).read("6x4HIH8xB99x"))
    if header.depth not in (8, 16, 32) or not (header.frames and header.width and header.height):
        raise ValueError("its header is invalid")
    return header


def parse(data: bytes) -> Document:
    """Raises ValueError where it is damaged."""
    document, file = Document(parse_header(data)), _Stream(memoryview(data)[HEADER_BYTES:])
    palette, has_new_palette = np.zeros((256, 4), np.uint8), False
    for _ in range(document.header.frames):
        size, magic, old_count, duration, count = file.read("IHHH2xI")
        if magic != _FRAME_MAGIC:
            raise ValueError("a frame's header is invalid")
        document.durations.append(duration or document.header.speed)
        document.cels.append({})
        for kind, chunk in _chunks(_Stream(file.take(size - 16)), count or old_count):
            if kind == 0x2019:
                palette, has_new_palette = _palette(palette, chunk), True
            elif kind in (0x0004, 0x0011) and not has_new_palette:
                palette = _old_palette(palette, chunk, 255 if kind == 0x0004 else 63)
            elif kind in _CHUNKS:
                _CHUNKS[kind](document, chunk)
        document.palettes.append(palette)
    return document


def _chunks(frame: _Stream, count: int) -> Iterator[tuple[int, _Stream]]:
    for _ in range(count):
        size, kind = frame.read("IH")
        yield kind, _Stream(frame.take(size - 6))


def _palette(earlier: Pixels, chunk: _Stream) -> Pixels:
    palette, (size, first, last) = earlier.copy(), chunk.read("III8x")
    for index in range(first, min(last + 1, size, 256)):
        has_name, *palette[index] = chunk.read("H4B")
        if has_name & 1:
            chunk.text()
    return palette


def _old_palette(earlier: Pixels, chunk: _Stream, white: int) -> Pixels:
    palette, index = earlier.copy(), 0
    for _ in range(*chunk.read("H")):
        skipped, count = chunk.read("BB")
        colours = np.reshape(chunk.read(f"{3 * (count or 256)}B"), (-1, 3))
        entries = palette[index + skipped :][: len(colours)]
        entries[:, :3], entries[:, 3] = np.rint(colours[: len(entries)] * 255 / white), 255
        index += skipped + len(colours)
    return palette


def _add_layer(document: Document, chunk: _Stream) -> None:
    flags, kind, level, blend, opacity = chunk.read("HHH4xHB3x")
    name, layers = chunk.text(), document.layers
    if kind > _TILEMAP or blend >= len(BLEND_MODES):
        raise ValueError(f"layer {name!r:.40} has an unknown type or blend mode")
    if level > MAX_NESTING:
        raise ValueError(f"its groups are nested more than {MAX_NESTING} deep")
    # The level picks the group from among the previous layer and that layer's own groups.
    lineage, above = list[int](), len(layers) - 1 if layers else None
    while above is not None:
        lineage, above = [above, *lineage], layers[above].parent
    if level > len(lineage) or (level and not layers[lineage[level - 1]].is_group):
        raise ValueError(f"layer {name!r:.40} lies in a group that is missing")
    parent = lineage[level - 1] if level else None
    is_visible = flags & (_VISIBLE | _REFERENCE) == _VISIBLE
    has_opacity = document.header.flags & _HAS_LAYER_OPACITY and not flags & _BACKGROUND
    layers.append(
        Layer(
            name,
            parent,
            is_group=kind == _GROUP,
            is_shown=is_visible and (parent is None or layers[parent].is_shown),
            is_background=bool(flags & _BACKGROUND),
            blend="normal" if flags & _BACKGROUND else list(BLEND_MODES)[blend],
            opacity=opacity if has_opacity else 255,
            tileset=chunk.read("I")[0] if kind == _TILEMAP else -1,
        )
    )


def _add_cel(document: Document, chunk: _Stream) -> None:
    layer, x, y, opacity, kind, z_index = chunk.read("HhhBHh5x")
    if layer >= len(document.layers) or document.layers[layer].is_group:
        raise ValueError("a cel's layer is missing")
    if kind == _LINKED_CEL:
        (frame,) = chunk.read("H")
        if frame >= len(document.cels) or layer not in document.cels[frame]:
            raise ValueError("a cel is linked to one that is missing")
        cel = replace(document.cels[frame][layer], x=x, y=y, opacity=opacity, z_index=z_index)
    elif kind == _TILEMAP_CEL:
        width, height, bits, *masks = chunk.read("HHH4I10x")
        if bits not in (8, 16, 32):
            raise ValueError(f"a tilemap has {bits} bits a tile")
        cel = Cel(x, y, opacity, z_index, width, height, bits // 8, chunk.rest, True, tuple(masks))
    elif kind in (_RAW_CEL, _IMAGE_CEL):
        (width, height), item_bytes = chunk.read("HH"), document.header.depth // 8
        cel = Cel(x, y, opacity, z_index, width, height, item_bytes, chunk.rest, kind == _IMAGE_CEL)
    else:
        raise ValueError("a cel has an unknown type")
    document.cels[-1][layer] = cel


def _add_profile(document: Document, chunk: _Stream) -> None:
    kind, flags, gamma = chunk.read("HHI8x")
    if kind == _ICC:
        document.profile = bytes(chunk.take(*chunk.read("I")))
    elif flags & _FIXED_GAMMA and gamma:
        document.gamma = 65536 / gamma


def _add_tags(document: Document, chunk: _Stream) -> None:
    for _ in range(*chunk.read("H8x")):
        first, last, direction, repeat = chunk.read("HHBH10x")
        if direction >= len(DIRECTIONS):
            raise ValueError("a tag has an unknown direction")
        document.tags.append(Tag(chunk.text(), first, last, DIRECTIONS[direction], repeat))


def _add_slice(document: Document, chunk: _Stream) -> None:
    count, flags = chunk.read("II4x")
    name, keys = chunk.text(), []
    for _ in range(count):
        frame, x, y, w, h = chunk.read("IiiII16x" if flags & _NINE_PATCH else "IiiII")
        keys.append(SliceKey(frame, (x, y, w, h), chunk.read("ii") if flags & _HAS_PIVOT else None))
    document.slices.append(Slice(name, keys))


def _add_tileset(document: Document, chunk: _Stream) -> None:
    number, flags, count, width, height = chunk.read("IIIHH16x")
    chunk.text()
    chunk.take(8 if flags & _EXTERNAL else 0)
    if flags & _EMBEDDED and count and width and height:
        document.tilesets[number] = Tileset(count, width, height, chunk.take(*chunk.read("I")))


_CHUNKS = {
    0x2004: _add_layer,
    0x2005: _add_cel,
    0x2007: _add_profile,
    0x2018: _add_tags,
    0x2022: _add_slice,
    0x2023: _add_tileset,
}
