"""The models that ship inside the package."""

from pathlib import Path

from ..errors import UsageError

MATERIALS = Path(__file__).with_name("materials")
DETAIL_GRAPH = Path(__file__).with_name("detail.onnx")
DEFAULT_MATERIAL = "bricks"


def bundled_materials() -> list[str]:
    return sorted(path.stem for path in MATERIALS.glob("[!.]*.onnx"))


def bundled_path(name: str = DEFAULT_MATERIAL) -> Path:
    spelled = name.lower().replace("-", "_").replace(" ", "_")
    if spelled not in bundled_materials():
        raise UsageError(f"no material is called {name!r}; try {', '.join(bundled_materials())}")
    return MATERIALS / f"{spelled}.onnx"
