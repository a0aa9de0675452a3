"""Write a PNG on all cores. Pillow uses one, and takes as long to save a tile as we to draw it."""

import os
import struct
import zlib
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import BinaryIO

import numpy as np

from .arrays import Pixels, depth_of

BAND = 128  # rows compressed together; bands are independent, and join into one stream
_SUB = 1  # the row filter that stores each byte less the one a pixel to its left
_COLOR_TYPES = {1: 0, 3: 2, 4: 6}


def write_png(file: BinaryIO, pixels: Pixels, notes: Mapping[str, str]) -> None:
    """(h, w, 1, 3 or 4) uint8 or uint16. The notes are Latin-1."""
    height, width, channels = pixels.shape
    # Runs alone are twice as quick, and as small, on grain. Sprites repeat themselves.
    strategy = zlib.Z_DEFAULT_STRATEGY if channels == 4 else zlib.Z_RLE
    step = channels * pixels.itemsize

    def band(top: int) -> tuple[bytes, bytes]:
        part = np.ascontiguousarray(pixels[top : top + BAND], pixels.dtype.newbyteorder(">"))
        raw = part.view(np.uint8).reshape(len(part), -1)
        kind = np.full((len(raw), 1), _SUB, np.uint8)
        rows = np.hstack([kind, raw[:, :step], raw[:, step:] - raw[:, :-step]]).tobytes()
        deflate = zlib.compressobj(1, wbits=-zlib.MAX_WBITS, strategy=strategy)
        ending = zlib.Z_SYNC_FLUSH if top + BAND < height else zlib.Z_FINISH
        return rows, deflate.compress(rows) + deflate.flush(ending)

    with ThreadPoolExecutor(os.cpu_count()) as pool:

        def chunk(name: bytes, body: bytes) -> None:
            check = zlib.crc32(body, zlib.crc32(name))
            file.writelines([struct.pack(">I", len(body)), name, body, struct.pack(">I", check)])

        file.write(b"\x89PNG\r\n\x1a\n")
        chunk(
            b"IHDR", struct.pack(">IIBB3x", width, height, depth_of(pixels), _COLOR_TYPES[channels])
        )
        for key, value in notes.items():
            chunk(b"tEXt", f"{key}\0{value}".encode("latin-1"))
        chunk(b"IDAT", b"\x78\x01")  # zlib's header
        checksum = zlib.adler32(b"")
        for rows, packed in (pool.map if height > BAND else map)(band, range(0, height, BAND)):
            checksum = zlib.adler32(rows, checksum)
            chunk(b"IDAT", packed)
        chunk(b"IDAT", struct.pack(">I", checksum))
        chunk(b"IEND", b"")
