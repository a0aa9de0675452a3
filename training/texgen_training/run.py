"""A training run: what a network must offer the loop, and what the loop remembers of it."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Protocol, runtime_checkable

import torch
from torch import Tensor

from texgen.image.arrays import Pixels
from texgen.plain import from_plain
from texgen.progress import Progress

from .checkpoint import Checkpoint, prefixed
from .hardware import Hardware


class Learner(Protocol):
    """One network in training. Its state never depends on the budget, so any run can go on."""

    kind: ClassVar[str]
    hardware: Hardware
    minutes: float  # the default budget

    def step(self, number: int) -> dict[str, float]:
        """Learn from one batch, drawn from torch's seeded generator, and name the losses."""

    def preview(self) -> Pixels:
        """(h, w, 3) uint8, always from the same noise."""

    def is_sound(self) -> bool:
        """False once it has diverged."""

    def state(self) -> tuple[dict[str, Any], dict[str, Tensor]]:
        """Plain data and tensors from which it is rebuilt whole."""

    def export(self, training: dict[str, Any]) -> bytes:
        """The checked model file."""


@runtime_checkable
class Judged(Protocol):
    """A learner that a pretrained network judges."""

    def prepare(self, features: Path, progress: Progress) -> None:
        """Load that network. Stepping needs it; exporting does not."""


@dataclass(frozen=True)
class Budget:
    """For the whole run, across resumes. It ends at whichever comes first."""

    minutes: float | None = None
    steps: int | None = None

    def spent(self, steps: int, seconds: float) -> float:
        by_time = seconds / (60 * self.minutes) if self.minutes else 0.0
        return min(1.0, max(by_time, steps / self.steps if self.steps else 0.0))


@dataclass
class Run:
    """inputs: a digest of the files learned from. frames: JPEG previews, by step."""

    seed: int
    inputs: str
    budget: Budget
    steps: int = 0
    seconds: float = 0.0
    device: str = "cpu"
    losses: dict[str, list[float]] = field(default_factory=dict)
    frames: dict[int, bytes] = field(default_factory=dict)

    def is_over(self) -> bool:
        return self.budget.spent(self.steps, self.seconds) >= 1

    def facts(self) -> dict[str, Any]:
        """What a model records of it."""
        seconds = round(self.seconds, 1)
        return {"steps": self.steps, "seconds": seconds, "seed": self.seed, "device": self.device}

    def checkpoint(self, learner: Learner) -> Checkpoint:
        facts, tensors = learner.state()
        own = {
            name: getattr(self, name) for name in ("seed", "inputs", "steps", "seconds", "device")
        }
        frames = {
            str(step): torch.frombuffer(bytearray(jpeg), dtype=torch.uint8)
            for step, jpeg in self.frames.items()
        }
        return Checkpoint(
            learner.kind,
            {"run": own | {"budget": asdict(self.budget)}, "learner": facts},
            prefixed("learner", tensors)
            | prefixed("losses", {name: torch.tensor(past) for name, past in self.losses.items()})
            | prefixed("frames", frames),
        )

    @classmethod
    def restore(cls, checkpoint: Checkpoint) -> "Run":
        run = from_plain(cls, checkpoint.facts["run"])
        run.losses = {name: past.tolist() for name, past in checkpoint.under("losses").items()}
        run.frames = {int(k): v.numpy().tobytes() for k, v in checkpoint.under("frames").items()}
        return run
