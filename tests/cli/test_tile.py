import json
import os
import shutil
from glob import glob
from pathlib import Path

import numpy as np
import pytest
from pictures import load
from PIL import Image

import texgen
from texgen.engines import writers
from texgen.jobs import run_job
from texgen.textures import tiling


def test_with_no_options_a_bundled_material_is_drawn_and_credited(cli):
    result = cli("tile")
    assert result.status == 0
    assert "Trained on bricks.png by Ron Kapaun" in result.out
    assert load("bricks.png").shape == (1024, 1024, 3)


def test_a_drawn_seed_is_printed_stored_and_repeats(cli):
    first = json.loads(cli("tile", "--size", "96x64", "--json").out)
    assert Image.open(first["output"]).text["seed"] == str(first["seed"])
    assert f"seed {first['seed']}" in cli("tile", "--size", "96X64", "--seed", first["seed"]).out
    assert np.array_equal(load("bricks.png"), load("bricks-2.png"))
    assert load("bricks.png").shape == (64, 96, 3)


def test_maps_lie_beside_the_output_and_o_replaces(cli):
    Path("out").mkdir()
    Path("out/wall.png").write_text("old")
    assert (
        cli("tile", "--material", "bark", "--size", 64, "--maps", "-o", "out/wall.png").status == 0
    )
    names = ["", "_ao", "_height", "_normal", "_roughness"]
    assert sorted(glob("*", root_dir="out")) == [f"wall{name}.png" for name in names]
    assert load("out/wall.png").shape == (64, 64, 3)


def test_a_default_name_keeps_clear_of_an_older_tiles_maps(cli):
    Path("bark_normal.png").write_text("old")
    cli("tile", "--material", "bark", "--size", 64)
    assert sorted(glob("*")) == ["bark-2.png", "bark_normal.png"]


def test_a_map_never_replaces_the_model(cli):
    shutil.copy(texgen.bundled_path("bark"), "a_normal.png")
    assert "is an input" in cli("tile", "--onnx", "a_normal.png", "--maps", "-o", "a.png").error[0]
    assert os.listdir() == ["a_normal.png"]


def test_ctrl_c_leaves_nothing(cli, monkeypatch):
    honest = writers.write_picture

    def write(path, pixels, notes, is_data):
        honest(path, pixels, notes, is_data)
        if is_data:
            raise KeyboardInterrupt

    monkeypatch.setattr(writers, "write_picture", write)
    assert cli("tile", "--size", 64, "--maps").status == 130
    assert os.listdir() == []


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["--size", 32768], 1, "too large"),
        (["--onnx", "absent.onnx"], 1, "absent.onnx"),
        (["--onnx", "two\nlines.onnx"], 1, "two\\nlines"),
        (["-o", "file/a.png"], 1, "cannot be written"),
        (["--size", "big"], 2, "--size"),
        (["--size", 0], 2, "0x0"),
        (["--seed", -1], 2, "seed"),
        (["--wrap", "z"], 2, "--wrap"),
        (["--material", "cheese"], 2, "bricks"),
        (["--material", "bark", "--onnx", "file"], 2, "not both"),
        (["-o", "a.txt"], 2, ".png"),
        (["absent.jpg"], 1, "absent.jpg"),
        (["file"], 1, "not a picture"),
        (["file", "--material", "bark"], 2, "not both"),
        (["--size", "native"], 2, "needs a photo"),
        (["--pixel", "--size", 512], 1, "8 to 128"),
        (["file", "--pixel", "--scale", 2], 2, "blend"),
        (["file", "--scale", "nan"], 2, "more than 0"),
        (["file", "--steps", 3], 2, "--method style"),
        (["file", "--corners", "1,2,3"], 2, "--corners"),
        (["--variants", 1000], 2, "--variants"),
        (["--roughness", "0.9,0.2"], 2, "smaller number first"),
        (["--normal-strength", -1], 2, "strength"),
        (["--format", "godot", "--directx"], 2, "OpenGL"),
        (["--format", "unity", "-o", "a.webp"], 2, ".png"),
        (["--colour"], 2, "--colour"),
    ],
)
def test_a_fault_is_one_line_before_any_work(cli, monkeypatch, arguments, status, cause):
    monkeypatch.setattr(tiling, "generate_tile", lambda *_: pytest.fail("the work began"))
    Path("file").touch()
    result = cli("tile", *arguments)
    assert (result.status, len(result.error), result.out) == (status, 1, "")
    assert cause in result.error[0]
    assert os.listdir() == ["file"]


def test_json_is_one_object_for_a_fault_too(cli):
    assert "too large" in json.loads(cli("tile", "--size", 99999, "--json").out)["error"]


def test_models_lists_the_bundle_and_says_who_holds_a_photo(cli, gravel_model, network_model):
    listed = json.loads(cli("models", "--json").out)["models"]
    assert [model["name"] for model in listed] == texgen.bundled_materials()
    assert "holds the photo" in cli("models", gravel_model.path).out
    assert "no copy of the photo" in cli("models", network_model.path).out


def test_a_job_takes_plain_data_and_checks_it():
    assert run_job("tile", {"size": "48", "output": "a.png"}).facts["width"] == 48
    for wrong in ({"sise": "48"}, {"seed": "one"}, {"wrap": "z"}):
        with pytest.raises(texgen.UsageError, match=next(iter(wrong))):
            run_job("tile", wrong)
