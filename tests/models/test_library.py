"""The bundled materials. Those that are drawn are one of each kind, and small."""

import csv
import tomllib
from pathlib import Path

import numpy as np
import pytest
from pictures import edge_jump, load

import texgen
from texgen.image.arrays import to_float
from texgen.image.normals import slopes_of_normals
from texgen.jobs import run_job
from texgen.models.bundled import MATERIALS

TABLE = Path(__file__).parents[2] / "scripts" / "materials" / "library.toml"
EARLIER = "bark bricks cliff dark_rock leaves mossy_rock planks sand stone_wall"


def test_the_library_has_25_materials_and_the_earlier_names_in_58_megabytes():
    names = texgen.bundled_materials()
    assert len(names) >= 25
    assert set(EARLIER.split()) <= set(names)
    assert sum(path.stat().st_size for path in MATERIALS.iterdir()) <= 58e6


def test_each_model_is_as_its_row_says_and_its_photos_are_credited():
    table = tomllib.loads(TABLE.read_text("utf-8"))
    with (MATERIALS / "CREDITS.tsv").open(encoding="utf-8") as file:
        sources = {each["file"]: each for each in csv.DictReader(file, delimiter="\t")}
    models = {each["name"]: each for each in run_job("models", {}).facts["models"]}
    assert models.keys() == table.keys()
    for name, row in table.items():
        model, maps = models[name], ["color", "height", "roughness"]
        assert [each["name"] for each in model["maps"]] == maps + ["metallic"] * ("metal" in name)
        assert model["pattern"] == row["pattern"]
        assert model["depth_metres"] == pytest.approx(row["depth"], rel=1e-3)
        assert 300 < row["width"] / model["texel_metres"] < 600
        for photo in row["photos"]:
            assert name in sources[photo]["materials"].split()
            assert sources[photo]["author"] in model["credit"]
            assert sources[photo]["licence"] in ("CC0", "public domain")


@pytest.mark.parametrize("name", ["bricks", "cliff", "riveted_metal"])
def test_a_tile_wraps_and_its_normals_are_its_heights_slopes_at_its_real_size(name):
    tile = run_job("tile", {"material": name, "size": "400", "seed": 0, "maps": True}).facts
    color, height, normal = (load(tile["maps"][key]) for key in ("color", "height", "normal"))
    for axis in (0, 1):
        jumps = [edge_jump(np.roll(color, shift, axis), axis) for shift in (-2, 0, 2)]
        assert jumps[1] < 1.4 * max(jumps[0], jumps[2])
    down, across = np.gradient(to_float(height) * tile["depth_metres"], tile["metres"][0] / 400)
    errors = slopes_of_normals(normal) - np.dstack([across, down])
    assert np.abs(errors[1:-1, 1:-1]).mean() < 0.01
    assert (normal[..., 2] < 191).mean() < 0.01  # tilted past 60 degrees, which renders black
    assert ("metallic" in tile["maps"]) == ("metal" in name)
    assert "metal" not in name or np.median(load(tile["maps"]["metallic"])) > 230


@pytest.mark.parametrize(("size", "width"), [("512", None), ("200x150", 1.2)])
def test_red_bricks_have_courses_of_75_millimetres_and_variants_that_join(size, width):
    options = {"size": size, "width": width, "seed": 0, "variants": 1, "output": "a.png"}
    tile = run_job("tile", {"material": "red_bricks"} | options).facts
    first, second = load("a.png").astype(int), load("a_1.png")
    courses = 3 + np.abs(np.fft.rfft(first[..., 2].mean(1)))[3:20].argmax()
    assert tile["metres"][1] / courses == pytest.approx(0.075, rel=0.06)
    assert tile["metres"][0] == pytest.approx(width or 1.01, rel=0.01)
    differs = np.abs(first - second).max(2) > 8
    assert not differs[[0, -1]].any()
    assert not differs[:, [0, -1]].any()
    assert differs.mean() > 0.15


def test_planks_are_the_colour_of_wood():
    model = texgen.load_model(texgen.bundled_path("planks"))
    red, green, blue = texgen.generate_tile(model, 128).maps["color"].mean((0, 1))
    assert red > 1.15 * green > 1.3 * blue
