import json
from dataclasses import replace

import numpy as np
import pytest
import torch
from pictures import as_bytes, clouds, gravel, load, save

import texgen
from texgen.image.normals import surface_normals
from texgen.jobs import run_job
from texgen.progress import SILENT
from texgen.textures.scan_library import find_scans, read_scans
from texgen_training.hardware import choose_hardware
from texgen_training.pix2pix_maps.config import DelightConfig, MapsConfig
from texgen_training.pix2pix_maps.data import Examples
from texgen_training.pix2pix_maps.learner import DelightLearner, MapsLearner
from texgen_training.pix2pix_maps.losses import delight_losses, maps_losses
from texgen_training.pix2pix_maps.procedural import procedural_surface
from texgen_training.pix2pix_maps.surface import HEIGHT, SLOPES, Surface

TASKS = [(MapsLearner, MapsConfig), (DelightLearner, DelightConfig)]


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    """Rocks whose hollows are dark, each in its own folder. The last has no normals."""
    folder = tmp_path_factory.mktemp("scans")
    for number in range(4):
        height, at = clouds((160, 160), number, 3)[..., None], folder / f"rock{number}"
        at.mkdir()
        save(at / "color.png", as_bytes(height * [1.0, 0.9, 0.8]))
        if number < 3:
            save(at / "normal.png", surface_normals(height, 12))
        else:
            save(at / "height.png", as_bytes(height[..., 0]))
    save(folder / "holiday.png", gravel())
    return folder


@pytest.fixture(scope="module")
def scans(library):
    return read_scans(find_scans(library, SILENT), SILENT)


@pytest.fixture(scope="module")
def surfaces(scans):
    return [Surface.scanned(name, scan) for name, scan in scans.items()]


def started(learner_type, config_type, scans, **preset):
    learner = learner_type.start(config_type(), scans, choose_hardware("cpu"), 1, SILENT)
    preset = replace(learner.settings.preset, batch=2, crop=64, **preset)
    learner.settings = replace(learner.settings, preset=preset)
    return learner


def stepped(learner, numbers):
    for number in numbers:
        torch.manual_seed(number)
        losses = learner.step(number)
    return losses


def test_a_studio_trains_on_its_scans_and_uses_the_model(cli, library, small_networks):
    trained = cli("train", "pix2pix", library, "--task", "maps", "--steps", 2, "-o", "own.onnx")
    assert trained.status == 0
    assert any("holiday.png" in line for line in trained.error)
    assert "--maps-onnx own.onnx" in trained.out
    assert texgen.describe_model("own.onnx").training["scans"] == 4
    with open("own.onnx", "rb") as file:
        assert b"pix2pix_maps" not in file.read()  # the exporter notes the source's paths
    save("photo.png", gravel(128))
    made = cli("tile", "photo.png", "--maps-onnx", "own.onnx", "--seed", 1, "-o", "a.png", "--json")
    assert json.loads(made.out)["depth"] > 0
    run_job("tile", {"photo": "photo.png", "maps": True, "seed": 1, "output": "b.png"})
    assert np.abs(load("a_normal.png").astype(int) - load("b_normal.png")).mean() > 3
    assert cli("maps", "b.png", "--maps-onnx", "own.onnx", "-o", "again").status == 0
    wrong = cli("tile", "photo.png", "--delight-onnx", "own.onnx")
    assert (wrong.status, "a maps model" in wrong.error[-1]) == (1, True)


def test_a_folder_with_too_few_scans_is_refused(cli, tmp_path):
    save(tmp_path / "photo.png", gravel())
    refused = cli("train", "pix2pix", tmp_path, "--task", "delight")
    assert (refused.status, "0 sets" in refused.error[-1]) == (1, True)


@pytest.mark.parametrize(("learner_type", "config_type"), TASKS)
def test_the_discriminator_changes_the_generators_update(scans, learner_type, config_type):
    heads = []
    for start in (0, 0, 99):
        learner = started(learner_type, config_type, scans, adversarial_start=start)
        assert ("discriminator" in stepped(learner, range(2))) == (start == 0)
        heads.append(learner.generator.head.weight)
    assert torch.equal(heads[0], heads[1])
    assert not torch.equal(heads[0], heads[2])


@pytest.mark.parametrize(("learner_type", "config_type"), TASKS)
def test_a_restored_run_takes_the_same_next_step(scans, learner_type, config_type):
    learner = started(learner_type, config_type, scans, adversarial_start=0)
    stepped(learner, [0])
    facts, tensors = learner.state()
    tensors = {name: tensor.clone() for name, tensor in tensors.items()}
    again = learner_type.restore(json.loads(json.dumps(facts)), tensors, learner.hardware)
    assert stepped(again, [1, 2]) == pytest.approx(stepped(learner, [1, 2]), rel=1e-4)


def test_training_learns_that_hollows_are_dark(scans):
    learner = started(MapsLearner, MapsConfig, scans)
    srgb, target = learner._batch(5, 0, 8)
    before = maps_losses(learner.generator(srgb), target)["slope_cosine"]
    stepped(learner, range(40))
    assert maps_losses(learner.generator(srgb), target)["slope_cosine"] < 0.85 * before


@pytest.mark.parametrize("seed", range(8))
def test_a_procedural_surfaces_slopes_are_those_of_its_height(surfaces, seed):
    planes = procedural_surface(np.random.default_rng(seed), surfaces).planes.astype(float)
    assert np.isfinite(planes).all()
    steps = np.stack(np.gradient(planes[HEIGHT])[::-1])
    assert (steps * planes[SLOPES]).sum() >= 0.3 * np.sqrt(
        (steps**2).sum() * (planes[SLOPES] ** 2).sum()
    )


def test_the_light_is_judged_whatever_the_exposure_and_white_balance(surfaces):
    examples, random = Examples(surfaces, 64), np.random.default_rng(0)
    target = torch.from_numpy(np.stack([examples.delight(random, 0)[1] for _ in range(6)]))
    shifted = target + torch.tensor([0.5, 0.2, -0.3, 0, 0]).view(5, 1, 1)
    assert delight_losses(shifted, target)["light_l1"] < 1e-3
    assert delight_losses(0 * target, target)["light_l1"] > 0.05
