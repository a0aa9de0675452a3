"""One job a command. Every front end hands `run_job` a name and options as plain data."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from ..errors import UsageError
from ..lazy import LazyTable
from ..plain import from_plain
from ..progress import SILENT, Progress, noting_warnings

if TYPE_CHECKING:
    from .options import Job, Result

JOBS: "LazyTable[Job]" = LazyTable(
    {
        "tile": "jobs.tile.JOB",
        "maps": "jobs.maps.JOB",
        "check": "jobs.check.JOB",
        "terrain": "jobs.terrain.JOB",
        "sprites": "jobs.sprites.JOB",
        "recolour": "jobs.recolour.JOB",
        "paint": "jobs.paint.JOB",
        "slice": "jobs.slice.JOB",
        "pack": "jobs.pack.JOB",
        "models": "jobs.models.JOB",
        "train sgan": "jobs.train.SGAN_JOB",
        "train dcgan": "jobs.train.DCGAN_JOB",
        "train pix2pix": "jobs.train.PIX2PIX_JOB",
        "export": "jobs.export.JOB",
    }
)
# Jobs with no command: they serve the add-on, or their options are too nested to type.
_FOR_PROGRAMS: "LazyTable[Job]" = LazyTable(
    {
        "material": "jobs.material.JOB",
        "photo view": "jobs.photo.VIEW_JOB",
        "photo preview": "jobs.photo.PREVIEW_JOB",
        "renders": "jobs.renders.JOB",
    }
)


def run_job(name: str, options: Mapping[str, object], progress: Progress = SILENT) -> "Result":
    if not (job := JOBS.get(name) or _FOR_PROGRAMS.get(name)):
        raise UsageError(f"no job is called {name!r}; try {', '.join(JOBS)}")
    try:
        checked: object = from_plain(job.options, dict(options))
    except ValueError as error:
        raise UsageError(f"{name}: {error}") from error
    with noting_warnings(progress):
        return job.run(checked, progress)
