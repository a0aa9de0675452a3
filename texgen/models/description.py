"""What a model file says of itself. docs/model-format.md is the full account."""

import json
from dataclasses import asdict, dataclass
from typing import Any, ClassVar

from ..errors import TexgenError
from ..plain import from_plain

KEY = "texgen"  # of the entry in the file's metadata
FORMAT = 1
KINDS: dict[str, type["Metadata"]] = {}


@dataclass(frozen=True)
class Metadata:
    """What every kind of model says. training: how it was trained; for people, not programs.

    A feature adds its kind to `KINDS` by subclassing this.
    """

    KIND: ClassVar[str]

    kind: str
    inputs: list[str]
    trained_on: list[str]
    credit: str
    training: dict[str, Any]

    def __init_subclass__(cls) -> None:
        KINDS[cls.KIND] = cls

    def to_json(self) -> str:
        return json.dumps({"format": FORMAT, **asdict(self)})

    def check(self) -> None:
        """Raises ValueError where it makes no sense."""
        raise NotImplementedError


def read_description(text: str, kind: str | None = None) -> Metadata:
    """`kind`, if given, is what the caller needs. Errors do not name the file."""
    try:
        data = from_plain(dict[str, Any], json.loads(text))
        version = from_plain(int, data.pop("format", None))
        if version > FORMAT:
            raise TexgenError(
                f"a model of format {version}, but this texgen reads up to {FORMAT}; upgrade texgen"
            )
        own = from_plain(str, data.get("kind"), "kind")
        if kind not in (None, own):
            raise TexgenError(wrong_kind(own, kind))
        if own not in KINDS:
            raise TexgenError(f"a {own:.40} model, which this texgen does not know; upgrade texgen")
        description = from_plain(KINDS[own], data)
        description.check()
    except (ValueError, RecursionError) as error:
        raise TexgenError(f"the model's description is damaged ({error})") from error
    return description


def wrong_kind(own: str, needed: str | None) -> str:
    return f"a {own:.40} model, but this needs the {needed} kind"
