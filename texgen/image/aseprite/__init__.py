"""Aseprite's .ase and .aseprite files, as Pillow images with a frame for each of theirs."""

from functools import cached_property
from pathlib import Path
from typing import Any

from PIL import Image

from ...errors import TexgenError, naming
from .document import HEADER_BYTES, Document, parse, parse_header
from .rendering import Renderer

MAX_FILE_BYTES = 1_000_000_000


class AsepriteImage(Image.Image):
    """Only the header is read, until pixels or the `document` are asked for."""

    format = "ASEPRITE"

    def __init__(self, path: Path) -> None:
        super().__init__()
        with path.open("rb") as file:
            header = parse_header(file.read(HEADER_BYTES))
        self._mode, self._size = "RGBA", (header.width, header.height)
        self.n_frames = header.frames
        self._path, self._frame, self._drawn = path, 0, -1

    def __enter__(self) -> "AsepriteImage":
        return self

    def __exit__(self, *_: object) -> None:
        """It keeps no file open."""

    @cached_property
    def document(self) -> Document:
        if self._path.stat().st_size > MAX_FILE_BYTES:
            raise TexgenError(f"{self._path}: too large; the limit is {MAX_FILE_BYTES // 10**6} MB")
        return parse(self._path.read_bytes())

    @cached_property
    def _renderer(self) -> Renderer:
        document = self.document
        with naming(self._path):
            return Renderer(document)

    def seek(self, frame: int) -> None:
        self._frame = frame

    def load(self) -> Any:
        if self._drawn != self._frame:
            self.im = Image.fromarray(self._renderer.draw(self._frame)).im
            self.info |= {"icc_profile": self.document.profile, "gamma": self.document.gamma}
            self._drawn, self.readonly = self._frame, 1
        return super().load()
