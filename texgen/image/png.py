"""A multithreaded PNG encoder. Pillow's takes as long to save a tile as we take to generate it."""

import os
import struct
import zlib
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import BinaryIO

import numpy as np

from .arrays import Pixels, depth_of

BAND_ROWS = 128  # deflated independently, then joined into one zlib stream, as pigz does
_SUB_FILTER = 1  # PNG's row filter that subtracts the pixel to the left
_COLOR_TYPES = {1: 0, 3: 2, 4: 6}


def write_png(file: BinaryIO, pixels: Pixels, notes: Mapping[str, str]) -> None:
    """Write (h, w, 1, 3 or 4) uint8 or uint16. `notes` become Latin-1 tEXt chunks."""
    height, width, channels = pixels.shape
    # On photos, run-length coding is twice as fast and as small. Sprites (RGBA) gain from LZ77.
    strategy = zlib.Z_DEFAULT_STRATEGY if channels == 4 else zlib.Z_RLE
    bpp = channels * pixels.itemsize  # bytes per pixel

    def band(top: int) -> tuple[bytes, bytes]:
        part = np.ascontiguousarray(pixels[top : top + BAND_ROWS], pixels.dtype.newbyteorder(">"))
        raw = part.view(np.uint8).reshape(len(part), -1)
        filter_type = np.full((len(raw), 1), _SUB_FILTER, np.uint8)
        rows = np.hstack([filter_type, raw[:, :bpp], raw[:, bpp:] - raw[:, :-bpp]]).tobytes()
        deflate = zlib.compressobj(1, wbits=-zlib.MAX_WBITS, strategy=strategy)
        ending = zlib.Z_SYNC_FLUSH if top + BAND_ROWS < height else zlib.Z_FINISH
        return rows, deflate.compress(rows) + deflate.flush(ending)

    with ThreadPoolExecutor(os.cpu_count()) as pool:

        def chunk(name: bytes, body: bytes) -> None:
            crc = zlib.crc32(body, zlib.crc32(name))
            file.writelines([struct.pack(">I", len(body)), name, body, struct.pack(">I", crc)])

        file.write(b"\x89PNG\r\n\x1a\n")
        chunk(
            b"IHDR", struct.pack(">IIBB3x", width, height, depth_of(pixels), _COLOR_TYPES[channels])
        )
        for key, value in notes.items():
            chunk(b"tEXt", f"{key}\0{value}".encode("latin-1"))
        chunk(b"IDAT", b"\x78\x01")  # zlib's header
        checksum = zlib.adler32(b"")
        for rows, packed in (pool.map if height > BAND_ROWS else map)(
            band, range(0, height, BAND_ROWS)
        ):
            checksum = zlib.adler32(rows, checksum)
            chunk(b"IDAT", packed)
        chunk(b"IDAT", struct.pack(">I", checksum))
        chunk(b"IEND", b"")
