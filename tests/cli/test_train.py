import json
import os
import shutil
from dataclasses import replace
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest
from pictures import as_bytes, clouds, gravel, load, save
from PIL import Image
from workshop import contents, furnish

from texgen import Progress, load_model
from texgen.image.arrays import to_depth, to_float
from texgen.image.reading import read_picture
from texgen.image.writing import write_picture
from texgen.output.atomic import exclusive_lock
from texgen_training import pretrained
from texgen_training.sgan import learner

TRAIN = ["train", "sgan", "--steps", 2]

pytestmark = pytest.mark.usefixtures("small_networks")


def test_a_default_name_never_replaces_a_model(cli):
    Path("sgan.onnx").write_text("older")
    result = cli(*TRAIN, save("a.png", gravel()))
    assert result.status == 1
    assert "-o" in result.error[0]
    assert "--force" in result.error[0]
    assert sorted(os.listdir()) == ["a.png", "sgan.onnx"]
    assert cli(*TRAIN, "a.png", "--force").status == 0
    assert Path("sgan-old.onnx").read_text() == "older"


@pytest.mark.parametrize(
    ("kind", "data"), [("sgan", "wall.png"), ("dcgan", "robots"), ("pix2pix", "puppet")]
)
def test_no_run_replaces_anothers_checkpoint(cli, kind, data):
    furnish()
    for folder in ("rock.run", "rock-old.run"):
        Path(folder).mkdir()
        shutil.copy("sgan.safetensors", f"{folder}/checkpoint.safetensors")
    train, before = ["train", kind, "--steps", 1, "-o", "rock.onnx"], contents(".")
    refused = cli(*train, data)
    assert (refused.status, len(refused.error)) == (1, 1)
    assert all(word in refused.error[0] for word in ("rock.run", "--resume", " -o", "--force"))
    assert cli(*train, "assets.toml", "--force").status == 1  # bad input moves nothing
    assert contents(".") == before
    forced = cli(*train, data, "--force")
    assert forced.status == 0
    assert "Moved the earlier rock.run to rock-old-2.run." in forced.error
    kept = {"checkpoint.safetensors": before["sgan.safetensors"]}
    assert contents("rock-old-2.run") == contents("rock-old.run") == kept


@pytest.mark.parametrize("name", ["preview.png", "data.png", "losses.png", "training.gif"])
def test_a_users_own_file_in_the_run_folder_is_not_replaced(cli, name):
    Path("m.run").mkdir()
    Path("m.run", name).write_text("mine")
    result = cli(*TRAIN, save("a.png", gravel(128)), "-o", "m.onnx")
    assert (result.status, contents("m.run")) == (1, {name: b"mine"})
    assert f"m.run holds a {name}" in result.error[0]


def test_force_does_not_take_the_folder_of_a_run_in_progress(cli):
    Path("m.run").mkdir()
    Path("m.run/checkpoint.safetensors").write_text("theirs")
    with exclusive_lock(Path("m.run").absolute(), ""):
        result = cli(*TRAIN, save("a.png", gravel(128)), "-o", "m.onnx", "--force")
    assert "another texgen is training" in result.error[0]
    assert contents("m.run") == {"checkpoint.safetensors": b"theirs"}


def test_a_run_that_crashed_early_can_be_resumed(cli, monkeypatch):
    with monkeypatch.context() as patched:
        patched.setattr(learner.Sgan, "preview", Mock(side_effect=MemoryError))
        assert cli("train", "sgan", save("a.png", gravel(128)), "--steps", 5).status == 1
    assert "Resuming after 1 step " in cli(*TRAIN, "a.png", "--resume").error[0]


def test_a_model_that_stopped_short_says_so_wherever_it_is_met_until_it_is_finished(
    cli, monkeypatch
):
    monkeypatch.setattr(learner, "LAYOUT_STEPS", 3)
    train = ["train", "sgan", save("a.png", gravel(64))]
    capped = cli(*train, "--minutes", 1e-9)
    short = "sgan.onnx stopped short, at step 1 of the 3 that it needs"
    assert (capped.status, short in capped.out, "--resume" in capped.out) == (0, True, True)
    assert short in cli("models", "sgan.onnx").out
    assert short in cli("tile", "--onnx", "sgan.onnx", "--size", 64).error[0]
    with pytest.warns(UserWarning, match=short):
        load_model("sgan.onnx")
    finished = json.loads(cli(*train, "--resume", "--json").out)
    assert (finished["training"]["steps"], finished["stopped_short"]) == (3, False)
    assert cli("tile", "--onnx", "sgan.onnx", "--size", 64).error == []


def test_a_runs_pictures_never_replace_the_photo(cli):
    Path("m.run").mkdir()
    result = cli(*TRAIN, save("m.run/preview.png", gravel()), "-o", "m.onnx")
    assert "is an input" in result.error[0]
    assert np.array_equal(load("m.run/preview.png"), gravel())


def test_names_stay_text_and_private_metadata_stays_behind(cli):
    exif = Image.Exif()
    exif[315] = "a private note"
    name = 'Öl & "Şa" [b]木.JPG'
    Path("secret folder").mkdir()
    Image.fromarray(gravel()).save(Path("secret folder", name), "jpeg", exif=exif)
    trained = cli(*TRAIN, Path("secret folder", name).resolve(), "-o", "木 & co.onnx")
    assert "holds the photo" in trained.out
    assert f"Trained on {name}." in cli("tile", "--onnx", "木 & co.onnx", "--size", 128).out
    for path in [Path("木 & co.onnx"), Path("木 & co.png"), *Path("木 & co.run").iterdir()]:
        assert b"private note" not in path.read_bytes()
        assert b"secret folder" not in path.read_bytes()


@pytest.mark.parametrize("extra", [[], ["--no-detail"]])
def test_16_bit_colour_and_maps_reach_the_tile(cli, extra):
    fine = np.random.default_rng(0).uniform(0, 1 / 255, (160, 160, 3))
    write_picture(Path("a.png"), to_depth(to_float(gravel(160)) + fine, 16))
    write_picture(Path("a_height.png"), to_depth(clouds((160, 160))[..., None], 16))
    save("a_roughness.png", as_bytes(clouds((80, 80))))
    assert cli(*TRAIN, "a.png", *extra).status == 0
    assert cli("tile", "--onnx", "sgan.onnx", "--size", 128, "--maps", "-o", "t.png").status == 0
    for name in ("t.png", "t_height.png"):
        assert len(np.unique(read_picture(Path(name)).rgb)) > 2000
    assert Image.open("t_roughness.png").mode == "L"


def test_a_float_photo_gives_a_float_tile(cli):
    write_picture(Path("a.exr"), to_float(gravel(128)) * 2)
    assert cli(*TRAIN, "a.exr").status == 0
    assert cli("tile", "--onnx", "sgan.onnx", "--size", 128).status == 0
    assert read_picture(Path("sgan.exr")).rgb.max() > 1.3


@pytest.mark.parametrize("shape", [(64, 64), (64, 900)])
def test_a_small_flat_photo_trains(cli, shape):
    assert cli(*TRAIN, save("a.png", np.full((*shape, 3), 90, np.uint8))).status == 0
    assert cli("tile", "--onnx", "sgan.onnx", "--size", 100).status == 0
    assert (load("sgan.png") == 90).all()


def test_a_folder_of_photos_with_holes_trains(cli):
    Path("in").mkdir()
    alpha = np.where(np.hypot(*(np.indices((256, 256)) - 60)) > 40, 255, 0).astype(np.uint8)
    save("in/10.png", np.dstack([gravel(), alpha]))
    save("in/2.jpg", gravel(512)[300:, 280:, 0])
    Path("in/.DS_Store").write_text("x")
    assert json.loads(cli(*TRAIN, "in", "--json").out)["trained_on"] == ["2.jpg", "10.png"]


def test_a_photo_past_the_budget_is_shrunk_with_a_message_unless_scale_says_otherwise(
    cli, monkeypatch
):
    preset = replace(learner.choose_preset(True, False), pixels=128**2)
    monkeypatch.setattr(learner, "choose_preset", lambda *_: preset)
    shrunk = cli(*TRAIN, save("a.png", gravel()), "--json")
    kept = cli(*TRAIN, "a.png", "--json", "--scale", 1, "-o", "kept.onnx")
    assert [json.loads(r.out)["training"]["scale"] for r in (shrunk, kept)] == [0.5, 1]
    assert ["Shrunk to 50%" in r.error[0] for r in (shrunk, kept)] == [True, False]


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["absent.png"], 1, "absent.png: no such file"),
        (["empty"], 1, "empty: no pictures"),
        (["notes.png"], 1, "notes.png: not a picture"),
        (["tiny.png"], 1, "tiny.png: 5x5 pixels is too small"),
        (["clear.png"], 1, "clear.png: too little"),
        (["a.png", "--scale", 100], 1, "25 megapixels"),
        (["a.png", "--resume"], 1, "no such checkpoint"),
        (["a.png", "-o", "a.png/m.onnx"], 1, "cannot be written"),
        (["a.png", "--features", "empty"], 1, "not the weights"),
        (["a.png", "-o", "a.png"], 2, "must end in .onnx"),
        (["a.png", "--minutes", "nan"], 2, "--minutes"),
        (["a.png", "--scale", 0], 2, "--scale"),
        ([], 2, "Missing argument"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_nothing(cli, arguments, status, cause):
    save("a.png", gravel())
    save("tiny.png", gravel(5))
    save("clear.png", np.zeros((99, 99, 4), np.uint8))
    Path("notes.png").write_text("hello")
    Path("empty").mkdir()
    before = sorted(os.listdir())
    result = cli(*TRAIN, *arguments)
    assert (result.status, len(result.error)) == (status, 1)
    assert cause in result.error[0]
    assert sorted(os.listdir()) == before


@pytest.mark.parametrize(
    "change", [["other.png"], ["a.png", "--no-detail"], ["a.png", "--seed", 9]]
)
def test_resume_refuses_other_photos_and_settings(cli, gravel_model, change):
    shutil.copytree(gravel_model.run, "sgan.run")
    shutil.copy(gravel_model.photo, "a.png")
    save("other.png", gravel(200))
    result = cli(*TRAIN, "--resume", *change)
    assert result.status != 0
    assert "drop --resume" in result.error[0]


def test_with_no_network_the_first_download_says_what_to_do(cli, monkeypatch, tmp_path):
    weights = pretrained.RESNET.find(None, Progress())
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "cache"))
    result = cli(*TRAIN, save("a.png", gravel(128)))
    assert result.status == 1
    assert "--features" in result.error[-1]
    assert cli(*TRAIN, "a.png", "--features", weights.parent).status == 0
