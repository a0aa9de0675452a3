"""What a network offers the training loop: subclass both classes, and add to `train.LEARNERS`."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Generic, Self, TypeVar

from torch import Tensor

from texgen.image.arrays import Pixels
from texgen.progress import Progress

from .hardware import Hardware


@dataclass(frozen=True, kw_only=True)
class TrainConfig:
    """What every network's training takes."""

    output: Path | None = None  # the model; by default named for its kind
    steps: int | None = None  # of the whole run; by default, the learner's `default_steps`
    minutes: float | None = None  # a cap on the whole run
    seed: int | None = None
    device: str = "auto"
    resume: bool = False
    force: bool = False  # move an earlier run aside
    features: Path | None = None  # a folder with the pretrained feature network's weights
    credit: str = ""
    trained_on: list[str] = field(default_factory=list)  # names for the model's metadata
    inputs: list[Path] = field(default_factory=list)  # the data's files, which no output replaces


Config = TypeVar("Config", bound=TrainConfig)
Data = TypeVar("Data")


class Learner(ABC, Generic[Config, Data]):
    """One network in training. Its state never depends on the budget, so any run can resume."""

    kind: ClassVar[str]  # names it in checkpoints
    config_type: ClassVar[type[TrainConfig]]
    hardware: Hardware
    default_steps: int  # what its quality needs, on any hardware
    credit: str

    @classmethod
    @abstractmethod
    def start(
        cls, config: Config, data: Data, hardware: Hardware, seed: int, progress: Progress
    ) -> Self:
        """A new run, ready for its first step."""

    @classmethod
    @abstractmethod
    def restore(cls, facts: dict[str, Any], tensors: dict[str, Tensor], hardware: Hardware) -> Self:
        """The inverse of `state`."""

    @abstractmethod
    def state(self) -> tuple[dict[str, Any], dict[str, Tensor]]:
        """Plain data and tensors, from which a step or an export needs no other file."""

    @staticmethod
    @abstractmethod
    def data_digest(data: Data) -> str:
        """A `checkpoint.digest`: a run resumes only on data with the digest that it began with."""

    def conflicts(self, config: Config) -> dict[str, bool]:
        """For each of its own options, by name: whether this saved run cannot follow it."""
        return {}

    def prepare(self, features: Path | None, progress: Progress) -> None:
        """Load what stepping needs and exporting does not, such as a pretrained network."""

    def data_summary(self) -> tuple[Pixels, str] | None:
        """A picture of the training data as it was understood, and a line about it."""
        return None

    @abstractmethod
    def step(self, number: int) -> dict[str, float]:
        """Learn from one batch, drawn from torch's seeded generator. Returns the losses by name."""

    @abstractmethod
    def preview(self) -> Pixels:
        """(h, w, 3) uint8, always from the same input."""

    @abstractmethod
    def has_diverged(self) -> bool:
        """Such a state is neither saved nor exported."""

    @abstractmethod
    def export(self, training: dict[str, Any]) -> bytes:
        """The checked model file. training: facts of the run, for its metadata."""


AnyLearner = Learner[Any, Any]
