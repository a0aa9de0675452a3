"""The files that a pattern such as `art/*.png` names."""

import glob
from pathlib import Path

from ..errors import TexgenError
from ..image.reading import pictures_in
from ..names import natural_key


def matches(pattern: str, root: Path) -> list[str]:
    """In natural order, from `root`. Brackets are a set of letters only if no name has them."""
    if not glob.has_magic(pattern) or (root / pattern).exists():
        return [pattern]
    found = glob.glob(pattern.replace("[", "[[]"), root_dir=root, recursive=True)
    found = found or glob.glob(pattern, root_dir=root, recursive=True)
    suffix = Path(pattern).suffix
    if not suffix or glob.has_magic(suffix):  # it names no type, so take pictures and folders
        pictures = {p for folder in {(root / m).parent for m in found} for p in pictures_in(folder)}
        is_flat = "**" not in pattern
        found = [m for m in found if root / m in pictures or (is_flat and (root / m).is_dir())]
    if not found:
        raise TexgenError(f"{root / pattern}: nothing matches")
    return sorted(found, key=natural_key)
