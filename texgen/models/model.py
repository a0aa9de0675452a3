"""Open a texgen model file."""

from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from .. import limits
from ..errors import TexgenError, naming
from ..reuse import reused
from .description import KEY, Metadata, read_description, wrong_kind
from .protobuf import metadata_props
from .session import Session, open_session

Kind = TypeVar("Kind", bound=Metadata)


@dataclass(frozen=True)
class Model:
    description: Metadata
    session: Session

    def described(self, kind: type[Kind]) -> Kind:
        """The metadata as a `kind`. Raises TexgenError if this is another kind of model."""
        if isinstance(found := self.description, kind):
            return found
        raise TexgenError(f"{self.session.name}: {wrong_kind(found.kind, kind.KIND)}")


def load_model(path: Path | str, device: str = "auto", kind: str | None = None) -> Model:
    """`device` is "auto", "cpu" or "cuda". `kind`, if given, refuses a model of any other."""
    session = reused(f"{kind} model", open_session, _read(Path(path)), str(path), device)
    return Model(stated_description(Path(path), kind), session)


def describe_model(path: Path | str) -> Metadata:
    """The metadata of a model that would load. This is quicker than `load_model`."""
    open_session(_read(Path(path)), str(path), "cpu", optimise=False)
    return stated_description(Path(path))


def stated_description(path: Path, kind: str | None = None) -> Metadata:
    """The metadata alone, in under a millisecond, of a file whose graph is known to be sound."""
    with naming(path), path.open("rb") as file:
        try:
            metadata = metadata_props(file)
        except ValueError as error:
            raise TexgenError(f"the model's description is damaged ({error})") from error
        if KEY not in metadata:
            raise TexgenError("an ONNX model, but not one that texgen made")
        return read_description(metadata[KEY], kind)


def _read(path: Path) -> bytes:
    try:
        if path.stat().st_size > limits.MODEL_BYTES:
            raise TexgenError(f"{path}: too large to be a model; the limit is 2 GB")
        return path.read_bytes()
    except OSError as error:
        raise TexgenError(f"{path}: {error.strerror}") from error
