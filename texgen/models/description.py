"""The versioned metadata in a model file, common to all kinds. See docs/model-format.md."""

import json
from dataclasses import asdict, dataclass
from typing import Any, ClassVar

from ..errors import Message, Option, TexgenError
from ..lazy import LazyTable
from ..plain import from_plain

KEY = "texgen"  # of the entry in the file's metadata
FORMAT = 1
KINDS = LazyTable[type["Metadata"]]({})  # filled in by the package's `__init__`


@dataclass(frozen=True)
class Metadata:
    """The fields that every kind of model has. Each kind is a subclass in `KINDS`."""

    KIND: ClassVar[str]

    kind: str
    inputs: list[str]
    trained_on: list[str]
    credit: str
    training: dict[str, Any]  # a free-form record of the training run, for people to read

    @property
    def has_small_ops(self) -> bool:
        """As `open_session` means it."""
        return False

    def shortfall(self, name: str) -> Message | None:
        """What to tell of the model, if its training was ended before the steps that it needs."""
        steps, needed = self.training.get("steps"), self.training.get("needed_steps")
        if not (isinstance(steps, int) and isinstance(needed, int)):
            return None
        return Message(
            f"{name} stopped short, at step {steps} of the {needed} that it needs. "
            "Train it again with no ",
            Option("minutes"),
            "; ",
            Option("resume"),
            " goes on from where it stopped.",
        )

    def to_json(self) -> str:
        return json.dumps({"format": FORMAT, **asdict(self)})

    def check(self) -> None:
        """Raises ValueError if a field is invalid."""


def read_description(text: str, kind: str | None = None) -> Metadata:
    """Parse and validate metadata. `kind`, if given, is required. Errors do not name the file."""
    try:
        data = from_plain(dict[str, Any], json.loads(text))
        version = from_plain(int, data.pop("format", None))
        if version > FORMAT:
            known = f"this texgen reads up to {FORMAT}"
            raise TexgenError(f"a model of format {version}, but {known}; upgrade texgen")
        found = from_plain(str, data.get("kind"), "kind")
        if kind not in (None, found):
            raise TexgenError(wrong_kind(found, kind))
        if found not in KINDS:
            unknown = f"a {found:.40} model, which this texgen does not know"
            raise TexgenError(f"{unknown}; upgrade texgen")
        description = from_plain(KINDS[found], data)
        description.check()
    except (ValueError, RecursionError) as error:
        raise TexgenError(f"the model's description is damaged ({error})") from error
    return description


def wrong_kind(found: str, needed: str | None) -> str:
    return f"a {found:.40} model, but this needs the {needed} kind"
