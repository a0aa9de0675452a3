"""Run one of the runtime's jobs."""

import sys
from typing import Any

from .reporting import Refusal, Reporter

# The runtime's messages name its command line's options. These are the panels' words for them.
_WORDS = {
    ", which --scale can give": "",
    "; --scale chooses otherwise": "",
    "--size or --scale": "Size",
    "--pixel": "Pixel Art",
    "--force": "Replace",
    "--layers": "Layers",
    "change -o": "choose another folder",
    "go online once": "allow online access in Blender's preferences once",
    "with --features": "as Offline Weights in texgen's preferences",
}


class _InPanelWords:
    def __init__(self, reporter: Reporter) -> None:
        self.advance, self._reporter = reporter.advance, reporter

    def note(self, text: str) -> None:
        self._reporter.note(_reworded(text))


def run(name: str, options: dict[str, object], cure: str, reporter: Reporter) -> dict[str, Any]:
    """`cure` says what to do about a missing package."""
    progress: Any = _InPanelWords(reporter)
    try:
        from texgen.errors import TexgenError, one_line
        from texgen.jobs import run_job

        try:
            result = run_job(name, options, progress)
        except (TexgenError, OSError, MemoryError) as error:
            raise Refusal(_reworded(one_line(error))) from error
    except ModuleNotFoundError as error:
        raise Refusal(f"{sys.executable} lacks {error.name}. {cure}") from error
    if result.failed:
        raise Refusal(_reworded(" ".join(result.lines)))
    return result.facts


def _reworded(text: str) -> str:
    for flag, words in _WORDS.items():
        text = text.replace(flag, words)
    return text
