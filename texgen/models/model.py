"""Open a texgen model file."""

from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from .. import limits
from ..errors import TexgenError, naming
from ..progress import warn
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


def load_model(
    path: Path | str, device: str = "auto", kind: str | None = None, threads: int = 0
) -> Model:
    """`device` is "auto", "cpu" or "cuda". `kind`, if given, refuses a model of any other.

    threads: for a run of its graph; by default, every core.
    """
    model = _open(path, device, kind, threads)
    if shortfall := model.description.shortfall(Path(path).name):
        warn(shortfall)
    return model


def _open(path: Path | str, device: str, kind: str | None = None, threads: int = 0) -> Model:
    description = stated_description(Path(path), kind)
    settings = str(path), device, description.has_small_ops, threads
    session = reused(f"{kind} model", open_session, Path(path).read_bytes(), *settings)
    return Model(description, session)


def describe_model(path: Path | str) -> Metadata:
    """The metadata of a model that loads."""
    return _open(path, "cpu").description


def stated_description(path: Path, kind: str | None = None) -> Metadata:
    """The metadata alone, in under a millisecond. The graph is neither read nor checked."""
    with naming(path):
        try:
            if path.stat().st_size > limits.MODEL_BYTES:
                raise TexgenError("too large to be a model; the limit is 2 GB")
            with path.open("rb") as file:
                metadata = metadata_props(file)
        except OSError as error:
            raise TexgenError(f"{error.strerror}") from error
        except ValueError as error:
            raise TexgenError(f"not an ONNX model, or damaged ({error})") from error
        if KEY not in metadata:
            raise TexgenError("an ONNX model, but not one that texgen made")
        return read_description(metadata[KEY], kind)
