"""`texgen models`: list the bundled models, or describe one."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..errors import Message, Option
from ..models import bundled
from ..models.description import FORMAT, Metadata
from ..models.model import describe_model, stated_description
from ..names import counted, listed
from ..painting.character import PaintDescription
from ..progress import Progress
from ..sprites.dcgan import SpriteDescription
from ..textures.description import Description
from ..textures.real_size import MODEL_SIDE, model_texel, size_line
from .options import Job, Result, argument


@dataclass(frozen=True)
class ModelsOptions:
    """List the bundled models, or say what one model is."""

    file: Path | None = argument("A model file, or the name of a bundled one.", None)


def run(options: ModelsOptions, progress: Progress) -> Result:
    groups = bundled.bundled_materials(), bundled.bundled_sprites()
    if options.file:
        name = str(options.file)
        if name in bundled.NETWORKS and not options.file.is_file():
            return account(bundled.network_path(name), name)
        is_name = not options.file.is_file() and any(name in group for group in groups)
        return account(bundled.bundled_path(name) if is_name else options.file, name)
    materials, sprites = (
        {name: stated_description(bundled.bundled_path(name)) for name in group} for group in groups
    )
    lines = [_row(name, model) for name, model in (materials | sprites).items()]
    choices = (
        Option("material"),
        " for `texgen tile`, or ",
        Option("model"),
        " for `texgen sprites`.",
    )
    lines.append(Message("* is the default. Choose another with ", *choices))
    facts = {
        key: [{"name": name, **_facts(model)} for name, model in models.items()]
        for key, models in (("models", materials), ("sprite_models", sprites))
    }
    return Result(facts, lines)


def _row(name: str, model: Metadata) -> str:
    title = f"{name}*" if name in (bundled.DEFAULT_MATERIAL, bundled.DEFAULT_SPRITES) else name
    holds = isinstance(model, Description) and model.holds_photo
    makes = "sprites"
    if isinstance(model, Description):
        makes = f"{MODEL_SIDE * model_texel(model).metres:.1f} m, {model.pattern}"
    source = "holds photos by" if holds else "learned from"
    return f"{title:<18}{makes:<20}{source} {model.credit}"


def account(path: Path, name: str) -> Result:
    """All that a user should know of one model."""
    model = describe_model(path)
    if isinstance(model, SpriteDescription):
        learned = model.learned
        makes = f"Sprites of {learned.width}x{learned.height}: "
        if layout := learned.layout:
            size = f"{layout.cell_width}x{layout.cell_height}"
            makes = f"Characters with {len(layout.drawn)} frames of {size}: "
        makes += listed([each.name for each in learned.classes], 30)
        holds = "This model holds no sprite's pixels, but it can draw close likenesses of them."
    elif isinstance(model, PaintDescription):
        character = model.character
        style = (
            f"with {counted(character.planes - 2, 'colour')}"
            if character.paints
            else "as smooth art"
        )
        makes = f"Learned {listed(character.layers)} {style}"
        holds = (
            "This model holds your painted frames: whoever has the file can take them out of it."
            if character.paints
            else "This model holds no frame's pixels, but it can paint close likenesses of them."
        )
    elif not isinstance(model, Description):
        makes = "Estimates a picture's maps" if model.kind == "maps" else "Removes a photo's light"
        holds = "This model is network weights only, with no copy of the scans."
    else:
        makes = "Maps: " + ", ".join(f"{m.name} ({m.depth}-bit)" for m in model.maps)
        holds = (
            Message(
                "This model holds the photo: whoever has the file can take the photo out of it. "
                "Training with ",
                Option("no_detail"),
                " makes one that does not.",
            )
            if model.holds_photo
            else "This model is network weights only, with no copy of the photo."
        )
    how = ", ".join(f"{k} {v}" for k, v in model.training.items() if not isinstance(v, dict))
    lines = [
        f"{name}: {model.kind} model, {path.stat().st_size / 1e6:.1f} MB. {makes}.",
        provenance(model),
        *([_scale_line(model)] if isinstance(model, Description) else []),
        f"Training: {how}.",
        holds,
        *filter(None, [model.shortfall(name)]),
    ]
    return Result({"file": name, **_facts(model)}, lines)


def _scale_line(model: Description) -> str:
    texel = model_texel(model)
    side = MODEL_SIDE * texel.metres
    return size_line(f"A tile of {MODEL_SIDE} pixels", (side, side), texel.guess)


def provenance(model: Metadata) -> str:
    photos = listed(model.trained_on, 4)
    return f"Trained on {photos}" + (f" by {model.credit}." if model.credit else ".")


def _facts(model: Metadata) -> dict[str, Any]:
    # As `asdict`, which would copy each number by itself.
    facts: dict[str, Any] = {"format": FORMAT, **json.loads(json.dumps(model, default=vars))}
    facts.get("learned", {}).pop("prints", None)  # long, and of no use outside texgen
    return facts


JOB = Job(ModelsOptions, run)
