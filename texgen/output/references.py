"""Which files an engine's text file refers to: by name, or in Unity by their GUID."""

import html
import json
import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from ..image.writing import is_picture_name
from .record import asset_of


def referred_to(candidates: Collection[Path], referrers: Iterable[Path]) -> set[Path]:
    """The candidates that one of the `referrers` needs. They are read as the user left them."""
    described = (p for p in referrers if candidates and not (is_picture_name(p) or asset_of(p)))
    text = "\n".join(map(_text, described))
    return {path for path in candidates if text and any(word in text for word in _mentions(path))}


def _mentions(path: Path) -> list[str]:
    guids = re.findall(r"(?m)^guid: (\w{32})", _text(path.with_name(f"{path.name}.meta")))
    return [path.name, json.dumps(path.name)[1:-1], html.escape(path.name, False), *guids]


def _text(path: Path) -> str:
    with suppress(OSError):
        return path.read_bytes().decode(errors="replace") if path.is_file() else ""
    return ""
