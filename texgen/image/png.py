"""A multithreaded PNG encoder on ISA-L's deflate, which is several times as fast as zlib's."""

import struct
from collections.abc import Mapping
from typing import BinaryIO

import numpy as np
from isal import isal_zlib as zlib

from ..threads import in_threads
from .arrays import Pixels, depth_of

BAND_BYTES = 2**20  # deflated independently, then joined into one zlib stream, as pigz does
LEVEL = 3  # at 1 and 2, one stream in 10,000 differs with the compressor's address in memory
_SUB_FILTER = 1  # PNG's row filter that subtracts the pixel to the left
_COLOR_TYPES = {1: 0, 3: 2, 4: 6}


def write_png(file: BinaryIO, pixels: Pixels, notes: Mapping[str, str]) -> None:
    """Write (h, w, 1, 3 or 4) uint8 or uint16. `notes` become Latin-1 tEXt chunks."""
    height, width, channels = pixels.shape
    bpp = channels * pixels.itemsize  # bytes per pixel
    tall = BAND_BYTES // (width * bpp) + 1

    def band(top: int) -> tuple[memoryview, bytes]:
        part = np.ascontiguousarray(pixels[top : top + tall], pixels.dtype.newbyteorder(">"))
        raw = part.view(np.uint8).reshape(len(part), -1)
        filter_type = np.full((len(raw), 1), _SUB_FILTER, np.uint8)
        rows = np.hstack([filter_type, raw[:, :bpp], raw[:, bpp:] - raw[:, :-bpp]]).ravel().data
        deflate = zlib.compressobj(LEVEL, wbits=-zlib.MAX_WBITS)
        ending = zlib.Z_SYNC_FLUSH if top + tall < height else zlib.Z_FINISH
        return rows, deflate.compress(rows) + deflate.flush(ending)

    def chunk(name: bytes, body: bytes) -> None:
        crc = zlib.crc32(body, zlib.crc32(name))
        file.writelines([struct.pack(">I", len(body)), name, body, struct.pack(">I", crc)])

    file.write(b"\x89PNG\r\n\x1a\n")
    chunk(b"IHDR", struct.pack(">IIBB3x", width, height, depth_of(pixels), _COLOR_TYPES[channels]))
    for key, value in notes.items():
        chunk(b"tEXt", f"{key}\0{value}".encode("latin-1"))
    chunk(b"IDAT", b"\x78\x01")  # zlib's header
    checksum = zlib.adler32(b"")
    for rows, packed in in_threads(band, range(0, height, tall)):
        checksum = zlib.adler32(rows, checksum)
        chunk(b"IDAT", packed)
    chunk(b"IDAT", struct.pack(">I", checksum))
    chunk(b"IEND", b"")
