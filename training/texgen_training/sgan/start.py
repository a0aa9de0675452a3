"""From the user's options and photos to an SGAN that is ready to step."""

import math
from collections.abc import Sequence

from texgen import limits
from texgen.errors import TexgenError
from texgen.image.reading import picture_area
from texgen.jobs.train import SganOptions
from texgen.progress import Progress
from texgen.textures.exemplar import prepare, shrink
from texgen.textures.material import Material
from texgen.textures.texture_sets import PhotoFiles, read_photo

from ..hardware import Hardware
from .learner import Settings, Sgan
from .presets import choose_preset


def start(
    options: SganOptions,
    files: Sequence[PhotoFiles],
    progress: Progress,
    hardware: Hardware,
    seed: int,
) -> Sgan:
    preset = choose_preset(not options.no_detail, hardware.is_gpu)
    area = sum(picture_area(photo.color) for photo in files)
    scale = options.scale or min(1.0, math.sqrt(preset.pixels / area))
    if area * scale**2 > limits.KEPT_PIXELS:
        most = math.floor(100 * math.sqrt(limits.KEPT_PIXELS / area)) / 100
        raise TexgenError(
            f"--scale {scale:g} keeps more than {limits.KEPT_PIXELS // 10**6} megapixels; "
            f"use {most:g} at most"
        )
    if scale < 1 and not options.scale:
        progress.note(
            f"Shrunk to {scale:.0%} to fit the budget, so features come out that much smaller; "
            "--scale chooses otherwise."
        )
    photos = []
    for done, photo in enumerate(files):
        progress.advance("Preparing", done / (len(files) + 1))
        photos.append(_read(photo, scale))
    exemplar = prepare(photos, not options.keep_lighting, progress)
    progress.advance("Preparing", 1.0)
    found = {name for photo in files for name in photo.maps}
    if len(exemplar.depths) > 1:
        progress.note(f"Maps found beside the photo: {', '.join(list(exemplar.depths)[1:])}.")
    if lost := sorted(found - exemplar.depths.keys()):
        progress.note(f"Left out, since not every photo has one: {', '.join(lost)}.")
    names = [photo.color.name for photo in files]
    settings = Settings(
        preset, not options.no_detail, scale, not options.keep_lighting, names, options.credit
    )
    return Sgan(exemplar, settings, hardware, seed)


def clashes(options: SganOptions, settings: Settings) -> dict[str, bool]:
    """For each option, whether the saved run cannot follow it."""
    return {
        "--no-detail": options.no_detail and settings.detail,
        "--keep-lighting": options.keep_lighting and settings.relight,
        "--scale": options.scale not in (None, settings.scale),
        "--credit": options.credit not in ("", settings.credit),
    }


def _read(files: PhotoFiles, scale: float) -> Material:
    photo = read_photo(files)
    try:
        return shrink(photo, scale)
    except TexgenError as error:
        raise TexgenError(f"{files.color}: {error}") from error
