"""The options of `texgen sprites`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from .. import limits
from ..errors import UsageError
from ..models.bundled import DEFAULT_SPRITES, sprites_path
from ..seeds import check_seed
from ..sheets.engines import SheetFormat
from ..sheets.packing import Packing
from ..sprites.seeds import parse_seed
from .options import option, parse_cell
from .pack import check_sheet_options
from .train_dcgan import CELL_HELP


@dataclass(frozen=True)
class SpritesOptions:
    """Draw a sheet of new sprites: from a bundled model, your own, or straight from a folder."""

    from_: list[Path] | None = option(
        None, "Sprites or sheets to learn from, with no training. May repeat.", shown="FOLDER"
    )
    method: Literal["eigen", "markov"] | None = option(None, "With --from. Default: markov.")
    cell: str | None = option(None, f"With --from. {CELL_HELP}", shown="32x32")
    onnx: Path | None = option(None, "A model from `texgen train dcgan`.", shown="FILE")
    model: str | None = option(None, f"A bundled model. Default: {DEFAULT_SPRITES}.", shown="NAME")
    count: int = option(64, "How many.", shown="N")
    seed: int | None = option(None, "Default: a new one.", shown="N")
    class_: list[str] | None = option(None, "Only this class. May repeat.", shown="NAME")
    like: str | None = option(None, "More like the sprite whose name ends in this.", shown="N")
    pick: list[str] | None = option(None, "Draw just this sprite again. May repeat.", shown="N")
    palette: Path | None = option(None, "A .gpl, .hex or picture with the colours.", shown="FILE")
    colours: int | None = option(None, "The most in one sprite. Default: as in the set.", shown="N")
    outline: bool = option(False, "Close a dark line around each sprite.")
    symmetry: bool = option(False, "Mirror the left half of each sprite.")
    format: SheetFormat = option("phaser", "The engine, or loose frames in a folder.")
    columns: int | None = option(None, "Of the sheet. Default: nearly square.", shown="N")
    scale: int = option(1, "Enlarge this many times, with no blur.", shown="N")
    device: Literal["auto", "cpu", "cuda"] = option("auto", "Where to run the model.")
    output: Path | None = option(
        None, "The sheet, or a folder for it. Default: a new name.", "-o", "OUT.png"
    )

    def check(self) -> None:
        _at_most_one({"--from": self.from_, "--onnx": self.onnx, "--model": self.model})
        _at_most_one({"--class": self.class_, "--like": self.like, "--pick": self.pick})
        if (self.method or self.cell) and not self.from_:
            raise UsageError("--method and --cell go with --from, which names your sprites")
        if self.from_ and self.device == "cuda":
            raise UsageError("--from runs no network, so it cannot use --device cuda")
        if not 1 <= self.count <= limits.SPRITES:
            raise UsageError(f"--count must be from 1 to {limits.SPRITES:,}")
        if self.colours is not None and not 2 <= self.colours <= 256:
            raise UsageError("--colours must be from 2 to 256")
        for name in filter(None, [self.like, *(self.pick or [])]):
            parse_seed(name)
        if self.model:
            sprites_path(self.model)
        check_seed(self.seed)
        parse_cell(self.cell)
        check_sheet_options(self.output, self.format, Packing(columns=self.columns), self.scale)


def _at_most_one(options: dict[str, object]) -> None:
    given = [flag for flag, value in options.items() if value]
    if len(given) > 1:
        raise UsageError(f"{given[0]} and {given[1]} do not go together")
