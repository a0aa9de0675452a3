"""`texgen tile`: a seamless texture from a model."""

import re
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from ..errors import UsageError
from ..files.outputs import free_name, protect, whole
from ..files.writing import check_type, write_picture
from ..material import MAPS
from ..models.bundled import DEFAULT_MATERIAL, bundled_path
from ..models.model import load_model
from ..progress import Progress
from ..textures.tiling import Wrap, check_request, generate_tile, seed_or_new
from ..version import __version__
from .models import provenance
from .options import Result, option


@dataclass(frozen=True)
class TileOptions:
    """Make a seamless texture from a bundled material, or from a model that you trained."""

    onnx: Path | None = option(None, "A model from `texgen train sgan`.", shown="FILE")
    material: str | None = option(
        None,
        f"A bundled material; `texgen models` lists them. Default: {DEFAULT_MATERIAL}.",
        shown="NAME",
    )
    size: str = option("1024", "Pixels: 2048, or 2048x1024 for width and height.", shown="SIZE")
    seed: int | None = option(
        None, "The same seed gives the same tile. Default: a new one.", shown="N"
    )
    maps: bool = option(False, "Also write the model's normal, roughness and other maps.")
    wrap: Wrap = option("xy", "Tile both ways, only across (x) or only down (y).")
    device: Literal["auto", "cpu", "cuda"] = option("auto", "Where the model runs.")
    output: Path | None = option(
        None,
        "The picture to write, or a folder for it. Default: the model's name.",
        "-o",
        "OUT.png",
    )


def run(options: TileOptions, progress: Progress) -> Result:
    if options.onnx and options.material:
        raise UsageError("give --onnx or --material, not both")
    width, height = parse_size(options.size)
    check_request(width, height, options.seed)
    named = options.output if options.output and not options.output.is_dir() else None
    if named:
        check_type(named, max(width, height))
    source = options.onnx or bundled_path(options.material or DEFAULT_MATERIAL)
    model = load_model(source, options.device, kind="sgan")
    description, device = model.description, model.session.device
    names = [layout.name for layout in description.maps][: None if options.maps else 1]
    if options.maps and len(names) == 1:
        progress.note("This model has colour only: no maps lay beside the photo that it learned.")
    seed = seed_or_new(options.seed)

    with ExitStack() as stack:
        suffix = ".exr" if description.maps[0].depth == 32 else ".png"
        default = (options.output or Path()) / f"{source.stem}{suffix}"
        # A name is taken if any map has it, or an old map would pass for this tile's.
        first = named or stack.enter_context(
            free_name(default, lambda name: [_beside(name, other) for other in MAPS])
        )
        targets = {name: _beside(first, name) for name in names}
        protect([source], targets.values())
        drafts = {name: stack.enter_context(whole(target)) for name, target in targets.items()}
        tile = generate_tile(model, (width, height), seed, options.wrap, names, progress)
        del model  # its memory is wanted for writing
        notes = {"Software": f"texgen {__version__}", "seed": str(seed)}
        for done, (name, draft) in enumerate(drafts.items()):
            progress.advance("Writing", done / len(drafts))
            write_picture(draft, tile.maps.pop(name), notes, is_data=name != "color")
        progress.advance("Writing", 1.0)

    facts = {
        "output": str(first),
        "maps": {name: str(target) for name, target in targets.items()},
        "width": width,
        "height": height,
        "seed": seed,
        "device": device,
        "trained_on": description.trained_on,
    }
    wrote = ", ".join(map(str, targets.values()))
    lines = [provenance(description), f"Wrote {wrote}: {width}x{height}, seed {seed}, on {device}."]
    return Result(facts, lines)


def parse_size(text: str) -> tuple[int, int]:
    """ "2048" or "2048x1024" -> (width, height)."""
    match = re.fullmatch(r"\s*([0-9]{1,9})\s*(?:[xX×]\s*([0-9]{1,9})\s*)?", text)
    if not match:
        raise UsageError(f"--size must look like 2048 or 2048x1024, not {text!r}")
    return int(match[1]), int(match[2] or match[1])


def _beside(color: Path, name: str) -> Path:
    return color if name == "color" else color.with_stem(f"{color.stem}_{name}")
