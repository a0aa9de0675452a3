"""A material's size in metres and its pattern, from a photo or a model to an engine's tiling."""

import json
import re
import shutil
import struct
from pathlib import Path

import numpy as np
import pytest
from pictures import as_bytes, clouds, gravel, load, save, wall
from PIL import ExifTags, Image
from PIL.PngImagePlugin import PngInfo
from scipy import ndimage

from texgen.errors import UsageError
from texgen.image.reading import png_notes
from texgen.jobs import run_job
from texgen.textures.anisotropy import has_grain
from texgen.textures.real_size import guessed_texel

PLAIN = "--keep-lighting --seed 1"


@pytest.fixture
def run(cli):
    save("photo.png", gravel(64))

    def run(command):
        result = cli(*command.split(), "--json")
        assert result.status == 0, result.error
        return json.loads(result.out)

    return run


def period(line):
    """Of the strongest wave along a line that wraps, as a share of its length."""
    return 1 / (3 + np.abs(np.fft.rfft(line))[3:].argmax())


@pytest.mark.parametrize("options", ["--size 128", "--size 300x180 --scale 0.8"])
def test_courses_keep_their_true_height_however_the_tile_is_made(run, options):
    save("wall.png", wall(200, course=20, brick=48))
    facts = run(f"tile wall.png --width 0.75 {options} {PLAIN} -o w.png")
    rows = ndimage.gaussian_filter1d(load("w.png").mean((1, 2)), 2, mode="wrap")
    assert period(rows) * facts["metres"][1] == pytest.approx(0.075, rel=0.09)
    assert (facts["metres_guessed"], facts["pattern"]) == (False, "structured")


def test_the_width_is_that_of_the_corners(run):
    facts = run(f"tile photo.png --corners 8,8,56,8,56,56,8,56 --width 3 --size native {PLAIN}")
    assert facts["metres"][0] == pytest.approx(3 * facts["width"] / 48)


def test_with_no_width_bricks_or_the_camera_give_a_guess_that_is_said(cli, run):
    save("wall.png", wall(200, course=20, brick=56))
    said = cli(*f"tile wall.png --size 128 {PLAIN} -o w.png".split()).out
    assert "as guessed from bricks 7.5 cm across; --width sets it" in said
    rows = ndimage.gaussian_filter1d(load("w.png").mean((1, 2)), 2, mode="wrap")
    height = float(png_notes(Path("w.png"))["guessed_metres"].split()[1])
    assert period(rows) * height == pytest.approx(0.075, rel=0.12)

    exif, tag = Image.Exif(), ExifTags.Base
    exif.get_ifd(ExifTags.IFD.Exif).update({tag.FocalLengthIn35mmFilm: 50, tag.SubjectDistance: 4})
    save("far.jpg", gravel(64), exif=exif)
    facts = run(f"tile far.jpg --size native {PLAIN}")
    side = 4 * 43.27 / 50 / 2**0.5
    assert facts["metres"][0] == pytest.approx(side * facts["width"] / 64)
    assert facts["metres_guessed"]


@pytest.mark.parametrize(
    ("sides", "breadth"), [((30, 90), 0.075), ((400, 40), 0.14), ((50, 60), 0.18)]
)
def test_bricks_planks_and_stones_are_told_by_their_shape(sides, breadth):
    assert guessed_texel(sides, 1).metres * min(sides) == pytest.approx(breadth)


def test_a_grain_or_a_weave_may_not_be_turned(run):
    noise = np.random.default_rng(0).normal(size=(256, 256))
    streaks = ndimage.gaussian_filter(noise, (1, 4), mode="wrap")
    for tone in (streaks, streaks + streaks.T, ndimage.rotate(streaks, 40, reshape=False)):
        assert has_grain(as_bytes(0.5 + tone[..., None] * [1, 1, 1]))
    assert not has_grain(gravel(512))
    for name, tone in (("stochastic", clouds((256, 256), 0, 1.5)), ("directional", 0.5 + streaks)):
        save("a.png", as_bytes(tone))
        assert run(f"tile a.png --size 128 {PLAIN}")["pattern"] == name


def test_maps_and_tile_keep_a_tiles_size_until_it_is_cropped(run):
    made = run(f"tile photo.png --width 3 --size 48 {PLAIN} -o w.png")
    for command in ("maps w.png -o out", f"tile w.png --size native {PLAIN} -o again.png"):
        assert run(command)["metres"] == pytest.approx(made["metres"], rel=1e-3)
    assert not Path("out/w.png").exists()
    facts = run("maps w.png -o . --width 5")
    assert facts["depth_metres"] == pytest.approx(5 * facts["depth"])
    assert run("maps w.png -o .")["metres"] == [5, 5]
    run(f"tile photo.png --size 48 {PLAIN} -o guess.png")
    for _ in range(2):  # from the PNG's text, and then from the record
        assert run("maps guess.png -o .")["metres_guessed"]
    for text in (png_notes(Path("w.png"))["metres"], "nan 1", "-2 -1", "1e999 1", "wide"):
        (notes := PngInfo()).add_text("metres", text)
        save("half.png", load("w.png")[:24], pnginfo=notes)
        save("half_height.png", load("w.png")[:24, :, 0])
        save("half_roughness.png", load("w.png")[:24, :, 0])
        facts = run("maps half.png -o out")
        assert (facts["metres"], facts["metres_guessed"]) == ([1, 0.5], True)


def test_a_model_keeps_its_photos_width_and_draws_as_much_as_is_asked(cli, run, network_model):
    shutil.copy(network_model.path, "m.onnx")
    assert "1024 pixels covers 9.6 by 9.6 m." in cli("models", "m.onnx").out
    assert run("tile --onnx m.onnx --size 64x32")["metres"] == pytest.approx([0.6, 0.3])
    run("tile --onnx m.onnx --size 128 --seed 1 -o large.png")
    assert run("tile --onnx m.onnx --size 64 --seed 1 --width 1.2 -o a.png")["metres"][0] == 1.2
    assert np.abs(np.asarray(Image.open("large.png").reduce(2), int) - load("a.png")).mean() < 4
    assert "154 m at most" in cli("tile", "--onnx", "m.onnx", "--width", 200).error[0]


def test_a_guessed_size_stays_a_guess_in_a_model(run, small_networks):
    save("photo.png", gravel(96))
    run(f"tile photo.png --size 96 {PLAIN} -o tile.png")
    run("train sgan tile.png --steps 1 --keep-lighting -o m.onnx")
    assert run("tile --onnx m.onnx --size 64")["metres_guessed"]


def test_a_model_with_no_size_gets_a_guess_or_the_width_that_is_given(run):
    old = Path(__file__).parents[1] / "fixtures" / "format_1" / "sgan.onnx"
    shutil.copy(old, "old.onnx")
    assert run("tile --onnx old.onnx --size 96 --seed 1 -o a.png")["metres_guessed"]
    facts = run("tile --onnx old.onnx --size 96 --seed 1 --width 3 -o b.png")
    assert (facts["metres"], facts["metres_guessed"]) == ([3, 3], False)
    assert np.array_equal(load("a.png"), load("b.png"))


@pytest.mark.parametrize("command", ["tile", "maps", "train sgan"])
@pytest.mark.parametrize("width", ["0", "-1", "nan", "inf"])
def test_a_width_must_be_a_length(cli, run, command, width):
    result = cli(*command.split(), "photo.png", f"--width={width}")
    assert result.status == 2
    assert "--width must be from" in result.error[0]


def export(engine, **options):
    maps = {name: save(f"in_{name}.png", gravel(16)) for name in ("color", "height", "roughness")}
    return run_job(
        "material", {"maps": maps, "name": "w", "output": "o", "format": engine} | options
    )


def test_godot_and_gltf_show_the_real_size_where_a_uv_unit_is_a_metre():
    export("godot", metres=[4, 0.5], depth_metres=0.2)
    text = Path("o/w.tres").read_text()
    assert "uv1_scale = Vector3(0.25, 2, 0.25)" in text
    assert "heightmap_scale = 5\n" in text
    assert png_notes(Path("o/w_height.png"))["depth_metres"] == "0.2"
    export("gltf", metres=[4, 0.5], replace=True)
    data = Path("o/w.glb").read_bytes()
    document = json.loads(data[20 : 20 + struct.unpack_from("<I", data, 12)[0]])
    positions, _, _, uvs, _ = document["accessors"]
    assert (positions["max"], uvs["max"]) == ([2, 0, 0.25], [4, 0.5])
    normal = document["materials"][0]["normalTexture"]
    assert normal["extensions"] == {"KHR_texture_transform": {"scale": [0.25, 2]}}


def test_unitys_tiling_follows_the_size_until_the_user_sets_it():
    def tiling(metres):
        export("unity", metres=metres, replace=True)
        return re.search(r"_BaseMap:.*?m_Scale: (\{.*?\})", Path("o/w.mat").read_text(), re.S)[1]

    assert tiling([2, 2]) == "{x: 0.5, y: 0.5}"
    assert tiling([4, 1]) == "{x: 0.25, y: 1}"
    Path("o/w.mat").write_text(Path("o/w.mat").read_text().replace("x: 0.25,", "x: 3,"))
    assert tiling([2, 2]) == "{x: 3, y: 1}"
    Path("o/w.mat").unlink()
    assert tiling(None) == tiling([2, 2]) == "{x: 1, y: 1}"  # as 0.2 wrote it: scenes rely on that


@pytest.mark.parametrize(
    "options",
    [
        {"metres": [1]},
        {"metres": [1, 0]},
        {"depth_metres": 1},
        {"metres": [1, 1], "depth_metres": -1},
    ],
)
def test_a_materials_size_is_checked(options):
    with pytest.raises(UsageError, match="metres"):
        export("godot", **options)
