"""Run one of the runtime's jobs, and spell its options as the panels label them."""

import sys
from types import SimpleNamespace
from typing import Any

from .reporting import Reporter, UserError

LABELS = {
    "class": "Only",
    "colours": "Colors",
    "features": "Offline Weights in texgen's preferences",
    "force": "Replace",
    "format": "Engine",
    "lines": "Line Art",
    "onnx": "Model",
    "output": "Folder",
    "pixel": "Pixel Art",
    "roughness": "Set Roughness",
    "trim": "Pack Tightly",
} | {
    name: name.replace("_", " ").title()
    for name in (
        *("count", "invert_height", "keep_lighting", "layers", "material", "minutes", "model"),
        *("normal_strength", "outline", "palette", "photo", "replace", "seed", "size", "symmetry"),
    )
}


def label(option: str) -> str:
    return LABELS.get(option, f"{option.replace('_', ' ')} (a command-line option)")


def run(name: str, options: dict[str, object], remedy: str, reporter: Reporter) -> dict[str, Any]:
    """`remedy` says what to do about a missing package."""
    try:
        from texgen.errors import TexgenError, one_line, spelled
    except ImportError as error:
        raise UserError(f"{sys.executable} lacks texgen, or has an older one. {remedy}") from error
    progress: Any = SimpleNamespace(
        advance=reporter.advance, note=lambda text: reporter.send("note", spelled(text, label))
    )
    try:
        from texgen.jobs import run_job

        result = run_job(name, options, progress)
    except (TexgenError, OSError, MemoryError) as error:
        raise UserError(spelled(one_line(error), label)) from error
    except ModuleNotFoundError as error:
        raise UserError(f"{sys.executable} lacks {error.name}. {remedy}") from error
    if result.failed:
        raise UserError(" ".join(spelled(line, label) for line in result.lines))
    return result.facts
