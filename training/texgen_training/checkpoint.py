"""A run on disk: tensors and JSON in one safetensors file. Nothing is unpickled."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from texgen.errors import TexgenError
from texgen.jobs.train import checkpoint_in
from texgen.output.atomic import atomic_write

FORMAT = 1
NAME = checkpoint_in(Path()).name

Part = torch.nn.Module | torch.optim.Optimizer


@dataclass(frozen=True)
class Checkpoint:
    kind: str
    facts: dict[str, Any]
    tensors: dict[str, Tensor]

    def under(self, prefix: str) -> dict[str, Tensor]:
        return under(self.tensors, prefix)


def under(tensors: Mapping[str, Tensor], prefix: str) -> dict[str, Tensor]:
    head = f"{prefix}/"
    return {k.removeprefix(head): v for k, v in tensors.items() if k.startswith(head)}


def prefixed(prefix: str, tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {f"{prefix}/{name}": tensor for name, tensor in tensors.items()}


def write_checkpoint(path: Path, checkpoint: Checkpoint) -> None:
    tensors = {
        name: tensor.detach().cpu().contiguous() for name, tensor in checkpoint.tensors.items()
    }
    header = {"format": FORMAT, "kind": checkpoint.kind, "facts": checkpoint.facts}
    with atomic_write(path) as draft:
        draft.write_bytes(
            save(tensors, {"texgen": json.dumps(header | {"sha256": _digest(tensors)})})
        )


def read_checkpoint(path: Path) -> Checkpoint:
    if not path.is_file():
        raise TexgenError(f"{path}: no such checkpoint")
    with blaming(path), safe_open(path, "pt") as file:
        header = json.loads((file.metadata() or {})["texgen"])
        if header["format"] > FORMAT:
            raise TexgenError(f"{path}: a checkpoint from a newer texgen; upgrade texgen")
        # Copied, since the file is mapped and will be replaced.
        tensors = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
        if _digest(tensors) != header["sha256"]:
            raise ValueError
        return Checkpoint(header["kind"], header["facts"], tensors)


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    """Whatever goes wrong while a checkpoint is unpacked is the file's fault."""
    try:
        yield
    except (OSError, SafetensorError, LookupError, ValueError, TypeError, RuntimeError) as error:
        raise TexgenError(f"{path}: not a texgen checkpoint, or damaged") from error


def state_of(parts: Mapping[str, Part]) -> dict[str, Tensor]:
    """Networks and optimisers, flat."""
    tensors: dict[str, Tensor] = {}
    for name, part in parts.items():
        if isinstance(part, torch.nn.Module):
            tensors |= prefixed(name, part.state_dict())
        else:
            for index, moments in part.state_dict()["state"].items():
                tensors |= prefixed(f"{name}/{index}", moments)
    return tensors


def restore(parts: Mapping[str, Part], tensors: Mapping[str, Tensor]) -> None:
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


def _digest(tensors: Mapping[str, Tensor]) -> str:
    digest = hashlib.sha256()
    for name in sorted(tensors):
        digest.update(tensors[name].numpy().tobytes())
    return digest.hexdigest()
