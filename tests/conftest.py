import os
import signal
from dataclasses import replace
from types import SimpleNamespace
from unittest.mock import patch

import pytest
from figures import armoury, save_frames
from hypothesis import Phase, settings
from pictures import gravel, save, wall
from puppet import save_poses

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import texgen
from texgen.cli import main
from texgen.jobs import run_job

# A job in the background inherits a deaf ear for Ctrl-C, and would hand it on to what it starts.
signal.signal(signal.SIGINT, signal.default_int_handler)

# Shrinking a failure would run a whole pipeline hundreds of times.
_QUICK = {"max_examples": 15, "phases": [Phase.explicit, Phase.generate]}
settings.register_profile("quick", derandomize=True, deadline=None, database=None, **_QUICK)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def cli(capfd):
    """Run the command in this process. `error` is stderr without the lines of progress."""

    def run(*arguments):
        capfd.readouterr()
        status = main([str(argument) for argument in arguments])
        out, err = capfd.readouterr()
        error = [line for line in err.splitlines() if not line.endswith("%")]
        return SimpleNamespace(status=status, out=out, error=error)

    return run


@pytest.fixture
def small_networks(monkeypatch):
    from small_networks import shrink  # only now: it loads torch

    shrink(monkeypatch)


def _train(folders, name, pixels, **options):
    folder = folders.mktemp(name)
    target, photo = folder / f"{name}.onnx", save(folder / f"{name}.png", pixels)
    options |= {"data": [photo], "output": target, "seed": 1, "device": "cpu"}
    with patch("texgen_training.sgan.learner.PREVIEW_SIDE", 128):
        run_job("train sgan", options)
    return SimpleNamespace(
        path=target,
        photo=photo,
        pixels=pixels,
        run=target.with_suffix(".run"),
        model=texgen.load_model(target, "cpu"),
    )


@pytest.fixture(scope="session")
def gravel_model(tmp_path_factory):
    return _train(tmp_path_factory, "gravel", gravel(), steps=40)


@pytest.fixture(scope="session")
def wall_model(tmp_path_factory):
    return _train(tmp_path_factory, "wall", wall(tilt=2.5), steps=20)


@pytest.fixture(scope="session")
def network_model(tmp_path_factory):
    from texgen_training.sgan import learner

    preset = replace(learner.choose_preset(False, False), crop=64)
    with patch.object(learner, "choose_preset", return_value=preset):
        return _train(tmp_path_factory, "network", wall(), steps=20, no_detail=True, width=3.75)


@pytest.fixture(params=["gravel_model", "wall_model", "network_model"])
def any_model(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def sprite_model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("armoury")
    sprites, target = save_frames(armoury(), folder / "art"), folder / "armoury.onnx"
    options = {"data": [folder / "art"], "output": target, "seed": 1, "device": "cpu", "steps": 110}
    run_job("train dcgan", options)
    return SimpleNamespace(
        path=target,
        art=folder / "art",
        sprites=sprites,
        run=target.with_suffix(".run"),
        model=texgen.load_model(target, "cpu"),
    )


def _train_painter(folders, name, steps, **style):
    art = save_poses(folders.mktemp(name), range(12), **style)
    target = art.with_suffix(".onnx")
    options = {"data": art, "output": target, "seed": 1, "device": "cpu", "steps": steps}
    result = run_job("train pix2pix", options)
    return SimpleNamespace(
        path=target,
        art=art,
        result=result,
        run=target.with_suffix(".run"),
        painter=texgen.Painter(texgen.load_model(target, "cpu")),
    )


@pytest.fixture(scope="session")
def paint_model(tmp_path_factory):
    return _train_painter(tmp_path_factory, "puppet", 80)


@pytest.fixture(scope="session")
def smooth_paint_model(tmp_path_factory):
    from texgen_training.pix2pix import config, learner

    # The puppet fits in a smaller crop, which halves the work.
    preset = replace(config.choose_preset(True, False), crop=64)
    with patch.object(learner, "choose_preset", return_value=preset):
        return _train_painter(tmp_path_factory, "smooth", 120, is_smooth=True)
