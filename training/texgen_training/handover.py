"""Rank 0 hands its run to the other ranks, which need no copy of the art or the checkpoint."""

import json
from dataclasses import dataclass
from pathlib import Path

from safetensors.torch import load, save

from . import team
from .checkpoint import Checkpoint
from .run import Learner, Run


@dataclass(frozen=True)
class Handover:
    """features: the folder that the user named for a feature network, if any."""

    checkpoint: Checkpoint
    device: str
    bfloat16: bool
    features: Path | None


def send(learner: Learner, run: Run, features: Path | None) -> None:
    if team.size() == 1:
        return
    saved, hardware = run.checkpoint(learner), learner.hardware
    about = [saved.kind, saved.facts, hardware.device.type, hardware.bfloat16, str(features or "")]
    team.leaders_bytes(json.dumps(about).encode())
    team.leaders_bytes(save({k: v.detach().cpu().contiguous() for k, v in saved.tensors.items()}))


def dismiss() -> None:
    """There is no run, or no further one."""
    team.leaders_bytes()


def receive() -> Handover | None:
    if not (about := team.leaders_bytes()):
        return None
    kind, facts, device, bfloat16, features = json.loads(about)
    saved = Checkpoint(kind, facts, load(team.leaders_bytes()))
    return Handover(saved, device, bfloat16, Path(features) if features else None)
