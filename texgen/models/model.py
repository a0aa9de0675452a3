"""Open a texgen model file."""

from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from .. import limits
from ..errors import TexgenError
from .description import KEY, Metadata, read_description, wrong_kind
from .session import Session, open_session

Kind = TypeVar("Kind", bound=Metadata)


@dataclass(frozen=True)
class Model:
    description: Metadata
    session: Session

    def described(self, kind: type[Kind]) -> Kind:
        """Its description, or a refusal if it is another kind of model."""
        if not isinstance(self.description, kind):
            raise TexgenError(
                f"{self.session.name}: {wrong_kind(self.description.kind, kind.KIND)}"
            )
        return self.description


def load_model(path: Path | str, device: str = "auto", kind: str | None = None) -> Model:
    """`device` is "auto", "cpu" or "cuda". `kind`, if given, refuses a model of any other."""
    session = open_session(_read(Path(path)), str(path), device)
    return Model(_description(session, kind), session)


def describe_model(path: Path | str) -> Metadata:
    """Quicker than loading it."""
    return _description(open_session(_read(Path(path)), str(path), "cpu", optimise=False), None)


def _read(path: Path) -> bytes:
    try:
        if path.stat().st_size > limits.MODEL_BYTES:
            raise TexgenError(f"{path}: too large to be a model; the limit is 2 GB")
        return path.read_bytes()
    except OSError as error:
        raise TexgenError(f"{path}: {error.strerror}") from error


def _description(session: Session, kind: str | None) -> Metadata:
    try:
        if KEY not in session.metadata:
            raise TexgenError("an ONNX model, but not one that texgen made")
        return read_description(session.metadata[KEY], kind)
    except (TexgenError, UnicodeDecodeError) as error:
        raise TexgenError(f"{session.name}: {error}") from error
