"""One job a command. Every front end hands `run_job` a name and options as plain data."""

from collections.abc import Mapping
from functools import partial

from ..errors import UsageError
from ..plain import from_plain
from ..progress import SILENT, Progress
from . import (
    batch,
    check,
    export,
    maps,
    material,
    models,
    pack,
    paint,
    renders,
    slice,
    sprites,
    tile,
    train_dcgan,
    train_pix2pix,
    train_sgan,
)
from .options import Job, Result
from .paint_options import PaintOptions
from .slice_options import SliceOptions
from .sprites_options import SpritesOptions
from .tile_options import TileOptions

JOBS = {
    "tile": Job(TileOptions, tile.run, tile.inputs, tile.sources, lambda _: True),
    "maps": Job(maps.MapsOptions, maps.run, maps.inputs, tile.sources),
    "check": Job(check.CheckOptions, check.run),
    "sprites": Job(SpritesOptions, sprites.run, sprites.inputs, writes_file=pack.writes_file),
    "paint": Job(PaintOptions, paint.run, paint.inputs),
    "slice": Job(SliceOptions, slice.run, slice.inputs),
    "pack": Job(pack.PackOptions, pack.run, pack.inputs, writes_file=pack.writes_file),
    "models": Job(models.ModelsOptions, models.run),
    "train sgan": Job(train_sgan.SganOptions, train_sgan.run),
    "train dcgan": Job(train_dcgan.DcganOptions, train_dcgan.run),
    "train pix2pix": Job(train_pix2pix.Pix2PixOptions, train_pix2pix.run),
    "export": Job(export.ExportOptions, export.run),
}
JOBS["batch"] = Job(
    batch.BatchOptions, partial(batch.run, {name: job for name, job in JOBS.items() if job.inputs})
)
# Jobs with no command: their options are too nested to type.
_FOR_PROGRAMS = {
    "material": Job(material.MaterialOptions, material.run),
    "renders": Job(renders.RendersOptions, renders.run),
}


def run_job(name: str, options: Mapping[str, object], progress: Progress = SILENT) -> Result:
    if not (job := JOBS.get(name) or _FOR_PROGRAMS.get(name)):
        raise UsageError(f"no job is called {name!r}; try {', '.join(JOBS)}")
    try:
        checked: object = from_plain(job.options, dict(options))
    except ValueError as error:
        raise UsageError(f"{name}: {error}") from error
    return job.run(checked, progress)
