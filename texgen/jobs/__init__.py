"""One job a command. Every front end hands `run_job` a name and options as plain data."""

from collections.abc import Mapping

from ..errors import UsageError
from ..plain import from_plain
from ..progress import SILENT, Progress
from . import (
    check,
    export,
    maps,
    material,
    models,
    pack,
    paint,
    photo,
    renders,
    slice,
    sprites,
    tile,
    train,
)
from .options import Job, Result

JOBS = {
    "tile": Job(tile.TileOptions, tile.run, tile.inputs, tile.sources, lambda _: True),
    "maps": Job(maps.MapsOptions, maps.run, maps.inputs, tile.sources),
    "check": Job(check.CheckOptions, check.run),
    "sprites": Job(
        sprites.SpritesOptions, sprites.run, sprites.inputs, writes_file=pack.writes_file
    ),
    "paint": Job(paint.PaintOptions, paint.run, paint.inputs),
    "slice": Job(slice.SliceOptions, slice.run, slice.inputs, is_per_file=True),
    "pack": Job(pack.PackOptions, pack.run, pack.inputs, writes_file=pack.writes_file),
    "models": Job(models.ModelsOptions, models.run),
    "train sgan": Job(train.SganOptions, train.run_sgan),
    "train dcgan": Job(train.DcganOptions, train.run_dcgan),
    "train pix2pix": Job(train.Pix2PixOptions, train.run_pix2pix),
    "export": Job(export.ExportOptions, export.run),
}
# Jobs with no command: they serve the add-on, or their options are too nested to type.
_FOR_PROGRAMS = {
    "material": Job(material.MaterialOptions, material.run),
    "photo view": Job(photo.ViewOptions, photo.run_view),
    "photo preview": Job(tile.TileOptions, photo.run_preview),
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
