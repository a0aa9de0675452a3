"""`train(config, data)`, and what holds for every learner."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
import torch
from workshop import FIXTURES

from texgen.progress import SILENT
from texgen_training import train as training
from texgen_training.checkpoint import digest
from texgen_training.hardware import choose_hardware
from texgen_training.learner import Learner, TrainConfig

VARIANTS = FIXTURES.with_name("format_1_variants")
GANS = [
    FIXTURES / "sgan.safetensors",
    VARIANTS / "dcgan_adversarial.safetensors",
    VARIANTS / "pix2pix_smooth.safetensors",
]


@dataclass(frozen=True, kw_only=True)
class MeanConfig(TrainConfig):
    pass


class Mean(Learner):
    """The smallest network: it goes half way to a number at each step."""

    kind, config_type, minutes, credit = "mean", MeanConfig, 1.0, ""

    def __init__(self, target, value, hardware):
        self.target, self.value, self.hardware = target, value, hardware

    @classmethod
    def start(cls, config, data, hardware, seed, progress):
        return cls(data, torch.zeros(1), hardware)

    @classmethod
    def restore(cls, facts, tensors, hardware):
        return cls(facts["target"], tensors["value"], hardware)

    def state(self):
        return {"target": self.target}, {"value": self.value}

    @staticmethod
    def data_digest(data):
        return digest([bytes(data)])

    def step(self, number):
        self.value = (self.value + self.target) / 2
        return {"l1": self.target - self.value.item()}

    def preview(self):
        return np.zeros((32, 32, 3), np.uint8)

    def has_diverged(self):
        return False

    def export(self, training):
        return f"{self.value.item()} after {training['steps']}".encode()


def test_a_new_network_needs_only_a_learner_and_a_table_line(monkeypatch):
    monkeypatch.setitem(training.LEARNERS, "mean", Mean)
    assert training.train(MeanConfig(steps=1), 8).model.read_text() == "4.0 after 1"
    trained = training.train(MeanConfig(steps=3, resume=True), 8)
    assert trained.model.read_text() == "7.0 after 3"
    assert training.export(trained.folder, Path("b.onnx")).read_text() == "7.0 after 3"


def test_training_knows_no_job_and_spells_no_flag():
    files = [p for p in Path(training.__file__).parent.rglob("*.py") if p.name != "__main__.py"]
    front_ends = re.compile(r"texgen(\.| import )(jobs|cli|batch)|[\s\"`](--[a-z]|-o\b)")
    assert len(files) > 10
    assert [p.name for p in files if front_ends.search(p.read_text("utf-8"))] == []


def stepped(path, change=lambda discriminator: None):
    """How one more step changes the generator's and the discriminator's weights."""
    learner, run = training.load_run(path, choose_hardware("cpu"))
    learner.prepare(None, SILENT)
    with torch.no_grad():
        change(learner.discriminator)

    def weights():
        networks = learner.generator, learner.discriminator
        return [torch.cat([p.detach().flatten() for p in each.parameters()]) for each in networks]

    before = weights()
    torch.manual_seed(0)
    learner.step(run.steps)
    return [after - start for after, start in zip(weights(), before, strict=True)]


@pytest.mark.parametrize("path", GANS, ids=lambda path: path.stem)
def test_each_discriminator_learns_and_changes_its_generators_update(path):
    def negate_first_kernel(discriminator):
        next(each for each in discriminator.parameters() if each.ndim == 4).neg_()

    (update, own_update), again = stepped(path), stepped(path)[0]
    other = stepped(path, negate_first_kernel)[0]
    assert own_update.any()
    assert torch.equal(update, again)  # so any difference comes from the discriminator
    assert (other - update).norm() > 1e-4 * update.norm()
