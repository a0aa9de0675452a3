"""`texgen train dcgan`: learn to draw sprites like those in a folder."""

from dataclasses import dataclass
from pathlib import Path

from ..errors import UsageError
from ..progress import Progress
from .options import Result, argument, option, parse_cell
from .train import JudgedOptions, trained
from .training_extra import training_commands

CELL_HELP = "The size of a frame in the sheets, where it is not found."


@dataclass(frozen=True)
class DcganOptions(JudgedOptions):
    """Learn from a folder of sprites, and write a model for `texgen sprites --onnx`."""

    data: list[Path] = argument("Sprites, sheets, or folders of them. Sub-folders are classes.")
    cell: str | None = option(None, CELL_HELP, shown="32x32")


def run(options: DcganOptions, progress: Progress) -> Result:
    from ..files.sprite_sets import read_set

    if not options.data:
        raise UsageError("name a folder of sprites to learn from")
    target, cell = options.target("dcgan"), parse_cell(options.cell)
    commands = training_commands()
    sprites, files = read_set(options.data, cell, progress)
    interrupted = commands.train_dcgan(options, sprites, files, target, progress)
    return trained(target, interrupted, "sprites")
