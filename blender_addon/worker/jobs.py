"""Run one of the runtime's jobs, and spell its options as the panels label them."""

import sys
from typing import Any

from .reporting import Reporter, UserError

LABELS = {
    "class": "Only",
    "colours": "Colors",
    "corners": "Corners in Edit Photo",
    "delight": "Remove Light",
    "features": "Offline Weights in texgen's preferences",
    "force": "Replace",
    "format": "Engine",
    "lines": "Line Art",
    "mask": "Mask",
    "minutes": "Time Limit",
    "onnx": "Model",
    "output": "Folder",
    "pixel": "Pixel Art",
    "roughness": "Set Roughness",
    "trim": "Pack Tightly",
    "wrap": "Wrap",
} | {
    name: name.replace("_", " ").title()
    for name in (
        *("count", "invert_height", "keep_lighting", "layers", "material", "model"),
        *("normal_strength", "outline", "palette", "photo", "replace", "seed", "size", "symmetry"),
    )
}


def label(option: str) -> str:
    return LABELS.get(option, f"{option.replace('_', ' ')} (a command-line option)")


def run(
    name: str, options: dict[str, object], remedy: str, reuses: bool, reporter: Reporter
) -> dict[str, Any]:
    """`remedy` says what to do about a missing package. `reuses`: more jobs may follow."""
    try:
        from texgen.errors import REPORTED, one_line, spelled
        from texgen.progress import Countdown, Progress
    except ImportError as error:
        lack = f"{sys.executable} lacks texgen, or has an older one."
        raise UserError(f"{lack} {remedy}") from error

    countdown = Countdown()

    class Events(Progress):
        def advance(self, label: str, share: float) -> None:
            reporter.advance(countdown.titled(label, share), share)

        def note(self, text: str) -> None:
            reporter.send("note", spelled(text, label))

    try:
        from texgen.jobs import run_job

        if reuses:
            from texgen import reuse

            reuse.enable()
        result = run_job(name, options, Events())
    except REPORTED as error:
        raise UserError(spelled(one_line(error, remedy), label)) from error
    if result.failed:
        raise UserError(" ".join(spelled(line, label) for line in result.lines))
    return result.facts
