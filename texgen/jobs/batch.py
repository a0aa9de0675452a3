"""`texgen batch`: build a game's textures and sheets from one file."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from ..progress import Progress
from .options import Job, Result, argument, option


@dataclass(frozen=True)
class BatchOptions:
    """Build all the textures and sheets that a TOML file lists, skipping what is up to date."""

    file: Path = argument("The batch file. Paths in it start from its folder.")
    only: list[str] | None = option(None, "Just the job of this name. May repeat.", shown="NAME")
    force: bool = option(False, "Build everything again, and replace outputs that were edited.")
    jobs: int | None = option(None, "How many at once. Default: one a core.", shown="N")


def run(kinds: Mapping[str, Job], options: BatchOptions, progress: Progress) -> Result:
    from ..batch.running import run_batch  # which itself needs the jobs

    return run_batch(kinds, options, progress)
