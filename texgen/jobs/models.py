"""`texgen models`: list the bundled models, or describe one."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from ..models.bundled import DEFAULT_MATERIAL, bundled_materials, bundled_path
from ..models.description import FORMAT, Description
from ..models.model import describe_model
from ..progress import Progress
from .options import Result, argument


@dataclass(frozen=True)
class ModelsOptions:
    """List the bundled materials, or say what one model is."""

    file: Path | None = argument("A model file, or the name of a bundled material.", None)


def run(options: ModelsOptions, progress: Progress) -> Result:
    if options.file:
        is_name = not options.file.is_file() and str(options.file) in bundled_materials()
        path = bundled_path(str(options.file)) if is_name else options.file
        return account(path, str(options.file))
    models = {name: describe_model(bundled_path(name)) for name in bundled_materials()}
    lines = [
        f"{name + '*' * (name == DEFAULT_MATERIAL):<12}"
        f"{', '.join(layout.name for layout in model.maps):<26}"
        f"{'holds the photo by' if model.holds_photo else 'learned from'} {model.credit}"
        for name, model in models.items()
    ]
    lines.append("* is the default. Choose another with `texgen tile --material NAME`.")
    return Result({"models": [{"name": name, **_facts(m)} for name, m in models.items()]}, lines)


def account(path: Path, name: str) -> Result:
    """All that a user should know of one model."""
    model = describe_model(path)
    maps = ", ".join(f"{layout.name} ({layout.depth}-bit)" for layout in model.maps)
    how = ", ".join(f"{k} {v}" for k, v in model.training.items() if not isinstance(v, dict))
    lines = [
        f"{name}: {model.kind} model, {path.stat().st_size / 1e6:.1f} MB. Maps: {maps}.",
        provenance(model),
        f"Training: {how}.",
        "This model holds the photo: whoever has the file can take the photo out of it. "
        "`texgen train sgan --no-detail` makes one that does not."
        if model.holds_photo
        else "This model is network weights only, with no copy of the photo.",
    ]
    return Result({"file": name, **_facts(model)}, lines)


def provenance(model: Description) -> str:
    shown, more = model.trained_on[:4], len(model.trained_on) - 4
    photos = ", ".join(shown) + (f" and {more} more" if more > 0 else "")
    return f"Trained on {photos}" + (f" by {model.credit}." if model.credit else ".")


def _facts(model: Description) -> dict[str, Any]:
    return {"format": FORMAT, **asdict(model)}
