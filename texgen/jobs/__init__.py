"""One job a command. Every front end hands `run_job` a name and options as plain data."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from ..errors import UsageError
from ..plain import from_plain
from ..progress import SILENT, Progress
from . import check, export, maps, models, tile, train
from .options import Result
from .tile_options import TileOptions


@dataclass(frozen=True)
class Job:
    options: type
    run: Callable[[Any, Progress], Result]


JOBS = {
    "tile": Job(TileOptions, tile.run),
    "maps": Job(maps.MapsOptions, maps.run),
    "check": Job(check.CheckOptions, check.run),
    "models": Job(models.ModelsOptions, models.run),
    "train sgan": Job(train.SganOptions, train.run),
    "export": Job(export.ExportOptions, export.run),
}


def run_job(name: str, options: Mapping[str, object], progress: Progress = SILENT) -> Result:
    if name not in JOBS:
        raise UsageError(f"no job is called {name!r}; try {', '.join(JOBS)}")
    try:
        checked: object = from_plain(JOBS[name].options, dict(options))
    except ValueError as error:
        raise UsageError(f"{name}: {error}") from error
    return JOBS[name].run(checked, progress)
