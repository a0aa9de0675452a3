"""A run on disk: tensors and JSON in one safetensors file. Nothing is unpickled."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from texgen.errors import TexgenError
from texgen.output.atomic import atomic_write

FORMAT = 2  # keys are attribute names, so a rename needs a new format and a step in migration.py
NAME = "checkpoint.safetensors"

Part = torch.nn.Module | torch.optim.Optimizer


@dataclass(frozen=True)
class Checkpoint:
    kind: str
    facts: dict[str, Any]
    tensors: dict[str, Tensor]
    format: int = FORMAT

    def under(self, prefix: str) -> dict[str, Tensor]:
        return under(self.tensors, prefix)

    def cpu_tensors(self) -> dict[str, Tensor]:
        return {name: each.detach().cpu().contiguous() for name, each in self.tensors.items()}


def under(tensors: Mapping[str, Tensor], prefix: str) -> dict[str, Tensor]:
    head = f"{prefix}/"
    return {k.removeprefix(head): v for k, v in tensors.items() if k.startswith(head)}


def prefixed(prefix: str, tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {f"{prefix}/{name}": tensor for name, tensor in tensors.items()}


def write_checkpoint(path: Path, checkpoint: Checkpoint) -> None:
    tensors = checkpoint.cpu_tensors()
    header = {"format": checkpoint.format, "kind": checkpoint.kind, "facts": checkpoint.facts}
    metadata = {"texgen": json.dumps(header | {"sha256": _checksum(tensors)})}
    with atomic_write(path) as draft:
        draft.write_bytes(save(tensors, metadata))


def read_checkpoint(path: Path) -> Checkpoint:
    """As it is stored: `migration.migrate` brings it up to date."""
    if not path.is_file():
        raise TexgenError(f"{path}: no such checkpoint")
    with as_damage(path), safe_open(path, "pt") as file:
        header = json.loads((file.metadata() or {})["texgen"])
        if header["format"] > FORMAT:
            raise TexgenError(f"{path}: a checkpoint from a newer texgen; upgrade texgen")
        # Copied, since the file is mapped and will be replaced.
        tensors = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
        if _checksum(tensors) != header["sha256"]:
            raise ValueError
        return Checkpoint(header["kind"], header["facts"], tensors, header["format"])


@contextmanager
def as_damage(path: Path) -> Iterator[None]:
    """Report any error of the block as damage to this checkpoint."""
    try:
        yield
    except (OSError, SafetensorError, LookupError, ValueError, TypeError, RuntimeError) as error:
        raise TexgenError(f"{path}: not a texgen checkpoint, or damaged") from error


def state_of(parts: Mapping[str, Part]) -> dict[str, Tensor]:
    """The state dicts of networks and optimisers, as one flat dict."""
    tensors: dict[str, Tensor] = {}
    for name, part in parts.items():
        if isinstance(part, torch.nn.Module):
            tensors |= prefixed(name, part.state_dict())
        else:
            for index, moments in part.state_dict()["state"].items():
                tensors |= prefixed(f"{name}/{index}", moments)
    return tensors


def load_state(parts: Mapping[str, Part], tensors: Mapping[str, Tensor]) -> None:
    for name, part in parts.items():
        own = under(tensors, name)
        if isinstance(part, torch.nn.Module):
            part.load_state_dict(own)
        else:
            state = {int(i): under(own, i) for i in {key.split("/")[0] for key in own}}
            part.load_state_dict(part.state_dict() | {"state": state})
            # Fused optimisers walk memory in order, so each moment needs its weight's own layout.
            for weight, moments in part.state.items():
                for key, moment in moments.items():
                    if moment.shape == weight.shape:
                        moments[key] = torch.empty_like(weight).copy_(moment)


def digest(contents: Iterable[bytes]) -> str:
    """SHA-256 of a set of items, whatever their order."""
    each = sorted(hashlib.sha256(content).digest() for content in contents)
    return hashlib.sha256(b"".join(each)).hexdigest()


def _checksum(tensors: Mapping[str, Tensor]) -> str:
    checksum = hashlib.sha256()
    for name in sorted(tensors):
        checksum.update(tensors[name].numpy().tobytes())
    return checksum.hexdigest()
