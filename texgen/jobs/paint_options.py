"""The options of `texgen paint`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from ..errors import UsageError
from ..files.writing import is_picture_name
from ..sheets.engines import SheetFormat
from ..sheets.packing import Packing
from .options import argument, option, parse_cell
from .pack import check_sheet_options
from .train_dcgan import CELL_HELP


@dataclass(frozen=True)
class PaintOptions:
    """Paint line art with a model from `texgen train pix2pix`."""

    lines: list[Path] = argument("Frames, sheets or animations of line art, or folders of them.")
    onnx: Path | None = option(None, "The character's model.", shown="FILE")
    layers: bool = option(False, "Also regions, shading and where it is unsure, and all as .ora.")
    format: SheetFormat = option("frames", "Loose frames, or a sheet for this engine.")
    cell: str | None = option(None, f"With an engine. {CELL_HELP}", shown="32x32")
    force: bool = option(False, "Replace outputs that were edited since they were painted.")
    device: Literal["auto", "cpu", "cuda"] = option("auto", "Where to run the model.")
    output: Path | None = option(
        None, "Default: a new folder, named for the lines.", "-o", "FOLDER"
    )

    def check(self) -> None:
        if not self.lines:
            raise UsageError("name some line art to paint")
        if not self.onnx:
            raise UsageError("name a model with --onnx; `texgen train pix2pix FOLDER` makes one")
        if parse_cell(self.cell) and self.format == "frames":
            raise UsageError("--cell goes with a --format that packs a sheet")
        if self.output and is_picture_name(self.output) and self.format == "frames":
            raise UsageError(f"{self.output}: -o names a folder, where each frame keeps its name")
        check_sheet_options(self.output, self.format, Packing(), 1)
