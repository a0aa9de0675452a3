"""`texgen recolour`: palette swaps of a sprite, a sheet, an animation or a folder."""

import re
import shutil
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from .. import limits
from ..errors import Option, TexgenError, UsageError, naming
from ..image.arrays import Pixels
from ..image.palettes import read_palette
from ..image.writing import is_picture_name
from ..names import counted, listed, numbered
from ..output.atomic import Writers
from ..progress import SILENT, Progress
from ..seeds import check_seed, seed_or_new
from ..sprites.artwork import ArtFiles, Piece, find_art, piece_writers, read_art
from ..sprites.recolouring import Recolourer, Recolouring
from .options import Job, Result, argument, option
from .writing import WriteOptions, file_facts, open_output

COUNT = 8


@dataclass(frozen=True)
class RecolourOptions(WriteOptions):
    """Swap the colours of a sprite, a sheet or a folder: to a palette, or as new variations."""

    art: Path = argument("A sprite, a sheet, an animated picture, or a folder of them.")
    palette: Path | None = option(
        None, "Use only these colours: a .gpl or .hex file, or a picture.", shown="FILE"
    )
    count: int | None = option(None, f"How many variations. Default: {COUNT}.", shown="N")
    keep: list[str] | None = option(
        None, "Leave this colour and its shades as they are. May repeat.", shown="RRGGBB"
    )
    skin: bool = option(False, "Also vary the colours of skin, wood and leather.")
    seed: int | None = option(
        None, "The same seed gives the same variations. Default: a new one.", shown="N"
    )
    output: Path | None = option(None, "The folder to write. Default: a new one.", "-o", "FOLDER")

    def check(self) -> None:
        """Refuse what is wrong whatever the files hold."""
        for name in ("count", "skin"):
            if self.palette and getattr(self, name) is not getattr(RecolourOptions, name):
                raise UsageError("give ", Option("palette"), " or ", Option(name), ", not both")
        if self.count is not None and not 1 <= self.count <= limits.RECOLOURINGS:
            raise UsageError(Option("count"), f" must be from 1 to {limits.RECOLOURINGS}")
        if self.output and is_picture_name(self.output) and not self.output.is_dir():
            raise UsageError(Option("output"), f" names a folder, and {self.output} is a picture")
        check_seed(self.seed)
        self.kept_colours()

    def kept_colours(self) -> Pixels | None:
        colours = []
        for word in (word for text in self.keep or [] for word in text.split(",")):
            if not (match := re.fullmatch(r"\s*#?([0-9a-fA-F]{6})\s*", word)):
                raise UsageError(Option("keep"), f" must look like ff8000, not {word!r}")
            colours.append(list(bytes.fromhex(match[1])))
        return np.array(colours, np.uint8) if colours else None


def _find(options: RecolourOptions, progress: Progress = SILENT) -> ArtFiles:
    """An output folder inside the art's holds no art."""
    folder = options.output and options.output.resolve()
    is_inside = folder and options.art.resolve() in folder.parents
    files = find_art(options.art, folder if is_inside else None, progress)
    if not files.pictures:
        raise TexgenError(f"{options.art}: no pictures in this folder but those of the output")
    return files


def inputs(options: RecolourOptions) -> list[Path]:
    return [*_find(options).paths, *filter(None, [options.palette])]


def run(options: RecolourOptions, progress: Progress) -> Result:
    options.check()
    files, seed = _find(options, progress), seed_or_new(options.seed)
    palette = read_palette(options.palette) if options.palette else None
    with open_output(options, [*files.paths, options.palette], progress) as output:
        name = options.art.resolve().name if options.art.is_dir() else options.art.stem
        folder = options.output or output.free_name(Path(f"{name}_recoloured"), lambda p: [p])
        pieces = read_art(files, progress)
        progress.advance("Choosing colours", 0.0)
        with naming(options.art):
            art = Recolourer([p for each in pieces for p in each.pictures], options.kept_colours())
            if palette is None:
                swaps = art.variations(options.count or COUNT, seed, options.skin)
            else:
                swaps = [art.to_palette(palette)]
        labels = numbered(len(swaps) + 1)[1:] if palette is None else [""]
        writers: Writers = {}
        for label, swap in zip(labels, swaps, strict=True):
            writers |= _writers(files, pieces, swap, folder, label)
        output.add(folder, "recolour", writers)

    if converted := [p.name for p in files.pictures if p.suffix not in {w.suffix for w in writers}]:
        progress.note(f"Written as PNG, with any layers merged: {listed(converted)}.")
    what = f"{len(pieces)} pictures" if pieces[1:] else pieces[0].path.name
    how = f"in the colours of {options.palette}"
    if palette is None:
        how = f"in {counted(len(swaps), 'variation')}, seed {seed}"
    facts = {"output": str(folder), "count": len(swaps), "seed": seed, **file_facts(output)}
    facts["colours"] = [_colour_table(swap) for swap in swaps]
    return Result(facts, [f"Wrote {folder}: {what} {how}."])


def _writers(
    files: ArtFiles, pieces: list[Piece], swap: Recolouring, folder: Path, label: str
) -> Writers:
    """A lone picture gets the label in its name. Others refer to theirs, so they get a folder."""

    def target(source: Path) -> Path:
        if label and not files.paths[1:]:
            return folder / f"{source.stem}_{label}{source.suffix}"
        return folder / label / source.relative_to(files.root)

    writers: Writers = {target(path): partial(shutil.copyfile, path) for path in files.companions}
    for piece in pieces:
        own = piece_writers(piece, target(piece.path), swap.apply)
        for path in own.keys() & writers.keys():
            raise TexgenError(f"{piece.path} and another file would both be {path}; rename one")
        writers |= own
    return writers


def _colour_table(swap: Recolouring) -> dict[str, str]:
    return {bytes(old).hex(): bytes(new).hex() for old, new in zip(swap.old, swap.new, strict=True)}


JOB = Job(RecolourOptions, run, inputs)
