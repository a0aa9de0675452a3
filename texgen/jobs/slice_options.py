"""The options of `texgen slice`."""

import re
from dataclasses import dataclass
from pathlib import Path

from ..errors import UsageError
from ..files.writing import check_type
from ..sheets.aligning import Anchor
from .options import argument, option, parse_cell

ALIGN_HELP = "Put the sprites on one canvas, by their feet (if no word follows) or their centre."


@dataclass(frozen=True)
class SliceOptions:
    """Cut a sprite sheet or an animated picture into frames. It finds them by itself."""

    sheet: Path = argument("A sheet, its JSON or XML atlas, or a GIF or APNG.")
    cell: str | None = option(None, "The size of a frame, where it is not found.", shown="32x32")
    margin: int = option(0, "With --cell: pixels before the first frame.", shown="N")
    spacing: int = option(0, "With --cell: pixels between frames.", shown="N")
    background: str | None = option(
        None, "The colour to clear, as ff00ff, or none. Default: found.", shown="COLOUR"
    )
    rows: str | None = option(None, "Each row is an animation, with these names.", shown="A,B,C")
    keep_empty: bool = option(False, "Keep a grid's empty cells as frames.")
    align: Anchor | None = option(None, ALIGN_HELP, bare="feet")
    unscale: bool = option(False, "Bring enlarged pixel art back to 1:1.")
    preview: Path | None = option(None, "Draw what was found.", shown="OUT.png", is_output=True)
    output: Path | None = option(None, "Default: a new folder, named for it.", "-o", "FOLDER")

    def check(self) -> None:
        parse_cell(self.cell)
        if min(self.margin, self.spacing) < 0 or (max(self.margin, self.spacing) and not self.cell):
            raise UsageError("--margin and --spacing go with --cell, and cannot be less than 0")
        if not re.fullmatch(r"none|#?[0-9a-f]{6}", self.background or "none", re.IGNORECASE):
            raise UsageError(f"--background must look like ff00ff or none, not {self.background!r}")
        if self.preview:
            check_type(self.preview, 1)
            if self.output and self.preview.resolve().parent == self.output.resolve():
                raise UsageError("--preview would lie among the frames; put it in another folder")
