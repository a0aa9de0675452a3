"""The models that ship inside the package."""

from functools import cache
from pathlib import Path

from ..errors import UsageError

MATERIALS = Path(__file__).with_name("materials")
SPRITES = Path(__file__).with_name("sprites")
QUILTING_GRAPH = Path(__file__).with_name("detail.onnx")
STONE_GRAPHS = Path(__file__).with_name("stones")
NETWORKS = ("delight", "maps")
DEFAULT_MATERIAL = "bricks"
DEFAULT_SPRITES = "items"


def bundled_materials() -> list[str]:
    return [*_names(MATERIALS)]


def bundled_sprites() -> list[str]:
    return [*_names(SPRITES)]


def bundled_path(name: str = DEFAULT_MATERIAL) -> Path:
    """The file of a bundled material or sprite model."""
    return _path(SPRITES if name in bundled_sprites() else MATERIALS, name, "material")


def material_path(name: str) -> Path:
    return _path(MATERIALS, name, "material")


def sprites_path(name: str) -> Path:
    return _path(SPRITES, name, "sprite model")


@cache
def _names(folder: Path) -> tuple[str, ...]:
    return tuple(sorted(path.stem for path in folder.glob("[!.]*.onnx")))


def _path(folder: Path, name: str, what: str) -> Path:
    stem = name.lower().replace("-", "_").replace(" ", "_")
    if stem not in _names(folder):
        raise UsageError(f"no {what} is called {name!r}; try {', '.join(_names(folder))}")
    return folder / f"{stem}.onnx"


def network_path(kind: str) -> Path:
    """Of one of `NETWORKS`."""
    return Path(__file__).with_name(f"{kind}.onnx")
