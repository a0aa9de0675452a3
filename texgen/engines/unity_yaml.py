"""Edit Unity's YAML files, and keep everything else in them as Unity wrote it.

A YAML library's round trip will not do: it takes the id 0e12 for a number, fails on Unity's
document headers, and writes styles that Unity's own parser lacks.
"""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..errors import TexgenError
from ..names import as_unicode

HEADER = "%YAML 1.1\n%TAG !u! tag:unity3d.com,2011:\n"
_BOM = "\ufeff"


class Scalar(str):
    """A value as text, with its `source`: quotes, escapes and folds included."""

    source: str

    def __new__(cls, value: str, source: str) -> "Scalar":
        scalar = super().__new__(cls, value)
        scalar.source = source
        return scalar


class Flow(dict[str, Any]):
    """A mapping in braces, as vectors and references are."""


class UnityFile:
    """`documents` are dicts, lists and text, to change in place. `text()` has the changes."""

    def __init__(self, name: object, text: str) -> None:
        self.name, self._text = name, text
        plain = text.removeprefix(_BOM).replace("\r\n", "\n")
        parts = re.split(r"(?m)^((?:%.*\n)*--- !u!.*\n)", plain)
        self._headers, self._bodies = ["", *parts[1::2]], parts[::2]
        with self.editing():
            self.documents = [load(body) for body in self._bodies]
        self._as_loaded = [*map(dump, self.documents)]

    @contextmanager
    def editing(self) -> Iterator[None]:
        """A part that is missing, or of the wrong type, means that the file is damaged."""
        try:
            yield
        except (LookupError, TypeError, ValueError, AttributeError, RecursionError) as error:
            raise _damaged(self.name) from error

    def text(self) -> str:
        dumps = [*map(dump, self.documents)]
        if dumps == self._as_loaded:
            return self._text
        parts = zip(self._headers, self._bodies, self._as_loaded, dumps, strict=True)
        text = "".join(header + (body if new == old else new) for header, body, old, new in parts)
        if "\r\n" in self._text:
            text = text.replace("\n", "\r\n")
        return _BOM + text if self._text.startswith(_BOM) else text


def earlier_text(path: Path) -> str:
    """With its byte order mark and line ends; "" if there is no such file."""
    try:
        return path.read_bytes().decode() if os.path.isfile(path) else ""
    except UnicodeDecodeError as error:
        raise _damaged(path) from error


def quoted(text: str) -> Scalar:
    """In ASCII, as Unity writes it."""

    def escaped(match: re.Match[str]) -> str:
        code = ord(match[0])
        return f"\\u{code:04X}" if code < 0x10000 else f"\\U{code:08X}"

    text = as_unicode(text)
    return Scalar(text, '"' + re.sub(r'[^ -~]|["\\]', escaped, text) + '"')


def load(text: str) -> dict[str, Any]:
    """One document, with no header. Raises ValueError."""
    import yaml

    def plain(node: Any) -> Any:
        if isinstance(node, yaml.ScalarNode):
            return Scalar(node.value, text[node.start_mark.index : node.end_mark.index])
        if isinstance(node, yaml.SequenceNode):
            return [*map(plain, node.value)]
        mapping = {plain(key): plain(value) for key, value in node.value}
        if len(mapping) < len(node.value):
            raise ValueError("a key comes twice")
        return Flow(mapping) if node.flow_style and mapping else mapping

    try:
        if any(isinstance(e, yaml.AliasEvent) for e in yaml.parse(text, yaml.CBaseLoader)):
            raise ValueError("Unity has no aliases")
        root = yaml.compose(text, yaml.CBaseLoader)
    except yaml.YAMLError as error:
        raise ValueError("not YAML") from error
    if root and not isinstance(root, yaml.MappingNode):
        raise ValueError("not a mapping")
    return dict(plain(root)) if root else {}


def dump(document: dict[str, Any]) -> str:
    return "".join(f"{line}\n" for line in _lines(document, ""))


def _lines(block: Any, indent: str) -> Iterator[str]:
    if isinstance(block, list):
        for item in block:
            first, *rest = _lines(item, indent + "  ") if _is_block(item) else [inline(item)]
            yield from (f"{indent}- {first.lstrip(' ')}", *rest)
        return
    for key, value in block.items():
        if _is_block(value):
            yield f"{indent}{inline(key)}:"
            yield from _lines(value, indent if isinstance(value, list) else indent + "  ")
        else:
            yield f"{indent}{inline(key)}: {inline(value)}"


def _is_block(value: object) -> bool:
    return type(value) in (dict, list) and bool(value)


def inline(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{inline(k)}: {inline(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(inline, value))}]"
    return value.source if isinstance(value, Scalar) else str(value)


def _damaged(name: object) -> TexgenError:
    return TexgenError(
        f"{name}: damaged, or not in Unity's text format, so its settings and Unity's references "
        "to it would be lost; mend it, or remove it"
    )
