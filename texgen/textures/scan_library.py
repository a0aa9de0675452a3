"""Read a library of scanned sets, to train a maps or a de-lighting model on."""

import os
from pathlib import Path

from .. import limits
from ..errors import TexgenError
from ..image.reading import pictures_in
from ..image.resampling import shape_within
from ..names import counted, listed, natural_key, unique_names
from ..progress import Progress
from .maps.derive import derive_maps, has_relief
from .maps.estimation import TRAINED_SIDE
from .material import Material, resize_material
from .set_reading import read_photo
from .texture_sets import PhotoFiles, find_photos

USED = ("color", "normal", "roughness")


def find_scans(folder: Path, progress: Progress) -> list[PhotoFiles]:
    """The sets with a normal or a height map, in the folder and all below it."""
    if not folder.is_dir():
        raise TexgenError(f"{folder}: not a folder; name one that holds scanned sets")
    sets = []
    for parent, children, _ in os.walk(folder):
        children[:] = sorted(
            (c for c in children if c[0] != "." and c[-4:] != ".run"), key=natural_key
        )
        if pictures_in(Path(parent)):
            sets += find_photos([Path(parent)])
    scans = [each for each in sets if has_relief(each.maps)]
    if not limits.MIN_SCANS <= len(scans) <= limits.SCANS:
        raise TexgenError(
            f"{folder}: {counted(len(scans), 'set')} with a colour and a normal or height map; "
            f"training takes {limits.MIN_SCANS} to {limits.SCANS:,}"
        )
    if others := [str(each.color.relative_to(folder)) for each in sets if each not in scans]:
        progress.note(f"Left out, with no normal or height map: {listed(others, len(others))}.")
    return scans


def read_scans(sets: list[PhotoFiles], progress: Progress) -> dict[str, Material]:
    """By name, at the size that the networks learn at, with the maps that they use."""
    scans: dict[str, Material] = {}
    for name, files in zip(unique_names(each.name for each in sets), sets, strict=True):
        progress.advance("Reading", len(scans) / len(sets))
        scan = read_photo(files).filled()
        if min(scan.shape) < limits.SMALLEST_PHOTO_SIDE:
            raise TexgenError(
                f"{files.color}: too small; each side needs {limits.SMALLEST_PHOTO_SIDE}"
            )
        scan = resize_material(scan, shape_within(scan.shape, TRAINED_SIDE), True)
        maps = dict(scan.maps)
        if "normal" not in maps:
            maps["normal"] = derive_maps(Material({"height": maps["height"]})).maps["normal"]
        scans[name] = Material({role: maps[role] for role in USED if role in maps})
    return scans
