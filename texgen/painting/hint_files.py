"""Find each frame's hints in a folder, by the frame's name."""

from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from ..errors import TexgenError
from ..image.arrays import Pixels, at_depth
from ..names import listed, normalised_name
from ..progress import Progress
from ..sheets.animated_pictures import read_frames
from ..sheets.frames import Frame, check_amount
from ..sheets.reading import Folder, check_ahead, files_of
from .reading import MAX_LISTED, without_layer_suffix


def match_hints(
    frames: Sequence[Frame], root: Path, folders: Sequence[Folder], progress: Progress
) -> list[Pixels | None]:
    """(h, w, 4) uint8 for each frame that has dabs. Its name is a path from the folder `root`.

    Hints may also lie under the names of the folders above that, as when part of a set is painted.
    """
    hints, above = _read(folders, progress), root.resolve().parts[1:]
    matched: list[Pixels | None] = []
    used, faults, empty = set(), [], []
    for frame in frames:
        keys = (_key("/".join([*above[start:], frame.name])) for start in range(len(above) + 1))
        used.add(key := next((each for each in keys if each in hints), ""))
        source, pixels = hints.get(key, ("", None))
        if pixels is not None and pixels.shape[:2] != frame.pixels.shape[:2]:
            own, wanted = ("x".join(map(str, p.shape[1::-1])) for p in (pixels, frame.pixels))
            faults.append(f"{source} is {own}, but its lines are {wanted}")
        elif pixels is not None and pixels[..., 3].min() == 255:
            faults.append(f"{source} needs a transparent background")
        elif pixels is not None and not pixels[..., 3].any():
            empty.append(source)
            pixels = None
        matched.append(pixels)
    if faults:
        raise TexgenError(listed(faults, MAX_LISTED, "; "))
    if spare := [source for key, (source, _) in hints.items() if key not in used]:
        progress.note(f"Not used, since no frame has their name: {listed(spare, MAX_LISTED)}.")
    if empty:
        progress.note(f"Not used, since they have no dabs: {listed(empty, MAX_LISTED)}.")
    return matched


def _key(name: str) -> str:
    return without_layer_suffix(normalised_name(name))


def _read(folders: Sequence[Folder], progress: Progress) -> dict[str, tuple[str, Pixels]]:
    """By key: what to call each frame of hints in a message, and its pixels."""
    check_ahead(files_of(folders))
    hints: dict[str, tuple[str, Pixels]] = {}
    area = 0
    for folder in folders:
        for file in folder.files:
            stem = without_layer_suffix(file.stem)
            frames = read_frames(file, stem, stem, progress)[0].frames
            check_amount(file, len(hints), area := area + sum(f.pixels.size // 4 for f in frames))
            for frame in frames:
                source = str(file) if len(frames) == 1 else f"{frame.name} of {file}"
                key = _key(PurePosixPath(folder.label, frame.name).as_posix())
                if key in hints:
                    both = f"{hints[key][0]} and {source}"
                    raise TexgenError(f"{both} are the same frame's hints; remove or rename one")
                hints[key] = source, at_depth(frame.pixels, 8)
    return hints
