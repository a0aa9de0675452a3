"""Write Aseprite files, chunk by chunk as its specification lays them out."""

import struct
import zlib
from pathlib import Path

import numpy as np

X_FLIP, Y_FLIP, DIAGONAL_FLIP = 1 << 31, 1 << 30, 1 << 29


def _text(text):
    return struct.pack("<H", len(text.encode())) + text.encode()


def _chunk(kind, body):
    return struct.pack("<IH", len(body) + 6, kind) + body


def layer(name="art", flags=1, level=0, blend=0, opacity=255, is_group=False, tileset=None):
    kind = 1 if is_group else 0 if tileset is None else 2
    body = struct.pack("<6HB3x", flags, kind, level, 0, 0, blend, opacity) + _text(name)
    return _chunk(0x2004, body + (b"" if tileset is None else struct.pack("<I", tileset)))


def cel(index, pixels=None, x=0, y=0, opacity=255, z=0, link=None, tiles=None, is_raw=False):
    if link is not None:
        kind, body = 1, struct.pack("<H", link)
    elif tiles is not None:
        codes, masks = np.array(tiles, "<u4"), (DIAGONAL_FLIP - 1, X_FLIP, Y_FLIP, DIAGONAL_FLIP)
        kind, body = 3, struct.pack("<3H4I10x", *codes.shape[::-1], 32, *masks)
        body += zlib.compress(codes.tobytes())
    else:
        pixels = np.array(pixels, np.uint8)
        kind, body = 0 if is_raw else 2, struct.pack("<HH", pixels.shape[1], len(pixels))
        body += pixels.tobytes() if is_raw else zlib.compress(pixels.tobytes())
    return _chunk(0x2005, struct.pack("<HhhBHh5x", index, x, y, opacity, kind, z) + body)


def palette(colours, first=0):
    entries = b"".join(struct.pack("<H4B", 1, *each) + _text("ink") for each in colours)
    end = first + len(colours)
    return _chunk(0x2019, struct.pack("<3I8x", end, first, max(0, end - 1)) + entries)


def old_palette(colours):
    return _chunk(0x0004, struct.pack("<HBB", 1, 0, len(colours)) + np.uint8(colours).tobytes())


def tags(*each):
    """Each is (name, from, to, direction, repeat)."""
    body = b"".join(struct.pack("<HHBH10x", *numbers) + _text(name) for name, *numbers in each)
    return _chunk(0x2018, struct.pack("<H8x", len(each)) + body)


def slice_(name, *keys, is_nine_patch=False):
    """Each key is (frame, x, y, w, h), and then the pivot's x and y if the slice has one."""
    body = struct.pack("<3I", len(keys), is_nine_patch + 2 * (len(keys[0]) > 5), 0) + _text(name)
    for key in keys:
        numbers = [*key[:5], *[1, 1, 2, 2] * is_nine_patch, *key[5:]]
        body += struct.pack(f"<{len(numbers)}i", *numbers)
    return _chunk(0x2022, body)


def tileset(number, tiles):
    data = zlib.compress(np.uint8(tiles).tobytes())
    count, height, width = np.shape(tiles)[:3]
    body = struct.pack("<3IHHh14x", number, 2 | 4, count, width, height, 1) + _text("tiles")
    return _chunk(0x2023, body + struct.pack("<I", len(data)) + data)


def write(name, size, *frames, depth=32, flags=1, durations=None, transparent=0):
    """Each frame is a list of chunks."""
    body = b""
    for chunks, ms in zip(frames, durations or [100] * len(frames), strict=True):
        data = b"".join(chunks)
        body += struct.pack("<I3H2xI", len(data) + 16, 0xF1FA, len(chunks), ms, len(chunks)) + data
    numbers = len(body) + 128, 0xA5E0, len(frames), *size, depth, flags, 100, transparent
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_bytes(struct.pack("<I5HIH8xB99x", *numbers) + body)
    return Path(name)


def write_animation(name, pictures, *chunks, **options):
    """One layer, with a frame for each (h, w, 4) picture."""
    first, *rest = ([cel(0, each)] for each in pictures)
    return write(name, pictures[0].shape[1::-1], [layer(), *chunks, *first], *rest, **options)
