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
from texgen_training.checkpoint import digest, read_checkpoint, write_checkpoint
from texgen_training.hardware import choose_hardware
from texgen_training.learner import Learner, TrainConfig
from texgen_training.loop import Budget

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

    kind, config_type, default_steps, credit = "mean", MeanConfig, 4, ""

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
        short = f" of {training['needed_steps']}" if "needed_steps" in training else ""
        return f"{self.value.item()} after {training['steps']}{short}".encode()


@pytest.fixture
def mean(monkeypatch):
    """Train it towards 8 with these options -> its model's text."""
    monkeypatch.setitem(training.LEARNERS, "mean", Mean)
    return lambda **options: training.train(MeanConfig(**options), 8).model.read_text()


def test_a_new_network_needs_only_a_learner_and_a_table_line(mean):
    assert mean(steps=1) == "4.0 after 1"
    trained = training.train(MeanConfig(steps=3, resume=True), 8)
    assert trained.model.read_text() == "7.0 after 3"
    assert training.export(trained.folder, Path("b.onnx")).read_text() == "7.0 after 3"


def test_minutes_only_cap_the_steps_that_a_network_needs(mean):
    assert mean(minutes=1e-9) == "4.0 after 1 of 4"
    assert mean(resume=True, minutes=1e-9) == "4.0 after 1 of 4"
    assert mean(resume=True) == mean(force=True, minutes=60) == "7.5 after 4"
    assert mean(resume=True, steps=9, minutes=1e-9) == "7.5 after 4"


def test_a_run_of_texgen_0_2_goes_on_to_the_default_steps_and_keeps_only_a_cap_that_was_chosen():
    old = read_checkpoint(FIXTURES / "sgan.safetensors")
    default = old.facts["learner"]["settings"]["preset"]["minutes"]
    for minutes, cap in ((default, None), (7.0, 7.0)):
        old.facts["run"]["budget"] = {"minutes": minutes, "steps": None}
        write_checkpoint(Path("old"), old)
        learner, run = training.load_run(Path("old"), choose_hardware("cpu"))
        assert run.budget == Budget(cap, 600)
        assert run.facts(learner)["needed_steps"] == 600


def test_files_that_a_viewer_holds_open_do_not_end_a_run(mean, monkeypatch):
    def as_on_windows(draft, target, honest=Path.replace):
        if target.parent.name == "mean.run" and target.exists():
            raise PermissionError(13, "Access is denied")
        return honest(draft, target)

    mean(steps=1)
    monkeypatch.setattr(Path, "replace", as_on_windows)
    with pytest.warns(UserWarning, match="close any program") as notes:
        assert mean(resume=True, steps=5) == "7.75 after 5"
    named = {Path(str(note.message).split()[0]).name for note in notes}
    assert named == {path.name for path in Path("mean.run").iterdir()}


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
