"""Build dataclasses from plain data (JSON, TOML), checking every field's type."""

from dataclasses import MISSING, fields, is_dataclass
from functools import cache
from keyword import iskeyword
from pathlib import Path
from types import UnionType
from typing import Any, Literal, TypeVar, Union, cast, get_args, get_origin, get_type_hints

T = TypeVar("T")
MAX_INTEGER = 2**53  # JSON and TOML integers are unbounded; arrays and floats are not


def from_plain(kind: type[T], data: object, name: str = "the data") -> T:
    """Raises ValueError, naming the field, where the data does not fit."""
    return cast(T, _convert(kind, data, name))


def _convert(kind: Any, data: object, name: str) -> object:
    if kind is Any or (type(data) is kind and kind is not int):
        return data
    origin, parts = get_origin(kind), get_args(kind)
    if origin in (UnionType, Union):  # only ever `X | None`
        return None if data is None else _convert(parts[0], data, name)
    if origin is Literal and data in parts:
        return data
    if origin is list and isinstance(data, list | tuple):
        return [_convert(parts[0], item, name) for item in data]
    if origin is list and parts[0] is Path and isinstance(data, str | Path):
        return [Path(data)]
    if origin is dict and isinstance(data, dict):
        return {str(key): _convert(parts[1], value, key) for key, value in data.items()}
    if isinstance(kind, type) and is_dataclass(kind) and isinstance(data, dict):
        return _convert_dataclass(kind, data)
    if kind is Path and isinstance(data, str | Path):
        return Path(data)
    if kind in (int, float) and type(data) is int and abs(data) > MAX_INTEGER:
        raise ValueError(f"{name} is too large")
    if kind is float and type(data) is int:
        return float(data)
    if type(data) is kind:
        return data
    choices = f"; try {', '.join(map(str, parts))}" if origin is Literal else ""
    raise ValueError(f"{name} cannot be {data!r:.40}{choices}")


@cache
def _field_types(kind: Any) -> dict[str, Any]:
    hints = get_type_hints(kind)
    return {field.name: hints[field.name] for field in fields(kind)}


def _convert_dataclass(kind: Any, data: dict[str, object]) -> object:
    types = _field_types(kind)
    data = {f"{key}_" if iskeyword(key) else key: value for key, value in data.items()}  # `from_`
    if unknown := [key for key in data if key not in types]:
        raise ValueError(f"{unknown[0]!r:.40} is not known")
    for field in fields(kind):
        if field.name not in data and field.default is field.default_factory is MISSING:
            raise ValueError(f"{field.name} is missing")
    return kind(**{key: _convert(types[key], value, key) for key, value in data.items()})
