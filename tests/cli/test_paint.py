import json
import os
import zipfile
from io import BytesIO
from pathlib import Path
from xml.etree import ElementTree

import aseprite_files as ase
import numpy as np
import pytest
from figures import grid, rgba, save_frames
from PIL import Image, ImageChops
from puppet import GREYS, RAMPS, colours, dabs, inside, on_paper, pose, right, save_poses, stranger

NAME = "é 'run' & jump"


@pytest.fixture
def paint(cli, paint_model):
    save_poses(Path("new"), range(100, 103), ["lines"])
    return lambda *arguments: cli("paint", *arguments, "--onnx", paint_model.path)


def shown(folder):
    files = (p for p in Path(folder).rglob("[!.]*") if p.is_file())
    return sorted(path.relative_to(folder).as_posix() for path in files)


def flattened(path):
    """An OpenRaster file's layers from the top, and what the visible ones show."""
    with zipfile.ZipFile(path) as archive:
        first = archive.infolist()[0]
        assert (first.filename, first.compress_type) == ("mimetype", zipfile.ZIP_STORED)
        assert archive.read(first) == b"image/openraster"
        layers = ElementTree.fromstring(archive.read("stack.xml")).findall("stack/layer")
        merged = Image.open(BytesIO(archive.read("mergedimage.png")))
        page = Image.new("RGBA", merged.size)
        for layer in (each for each in layers[::-1] if each.get("visibility") == "visible"):
            pixels = Image.open(BytesIO(archive.read(layer.get("src"))))
            if layer.get("composite-op") == "svg:multiply":
                pixels = ImageChops.multiply(pixels, page)
            page.alpha_composite(pixels)
    assert abs(np.array(page, int) - np.array(merged)).max() <= 1
    return [layer.get("name") for layer in layers], np.array(merged)


def test_an_aseprite_file_is_painted_as_its_frames_are_and_keeps_its_tags(paint):
    lines = [pose(seed)["lines"] for seed in range(100, 103)]
    ase.write_animation("art/run.ase", lines, ase.tags(("start", 0, 0, 0, 1), ("go", 1, 2, 0, 0)))
    save_frames({"one": lines[1]}, "art")
    assert paint("art", "-o", "out").status == 0
    assert shown("out") == ["one.png", "run/frames.json", *(f"run/run_{i}.png" for i in range(3))]
    assert np.array_equal(rgba("out/run/run_1.png"), rgba("out/one.png"))
    tags = json.loads(Path("out/run/frames.json").read_bytes())["texgen"]["animations"]
    assert [(each["name"], len(each["frames"])) for each in tags] == [("start", 1), ("go", 2)]


def test_naming_an_atlas_paints_its_picture(paint):
    save_frames({"a": pose(100)["lines"]})
    Path("a.atlas").write_text("a.png\nrun\nbounds:0,0,9,9\n")
    assert paint("a.atlas", "-o", "out").status == 0
    assert shown("out") == ["a.png"]


def test_frames_keep_their_names_and_folders(paint, paint_model):
    drawn = pose(100)
    save_frames({NAME: drawn["lines"], "jump/1": drawn["lines"]}, "art")
    Image.fromarray(on_paper(drawn["lines"])).convert("RGB").save("art/scan.JPG", quality=95)
    facts = json.loads(paint("art", "--json").out)
    assert shown(facts["output"]) == ["jump/1.png", "scan.png", f"{NAME}.png"]
    for file in facts["files"]:
        assert np.array_equal(rgba(file), paint_model.painter.paint(drawn["lines"]).frame)
    assert (facts["output"], json.loads(paint("art", "--json").out)["output"]) == (
        "art_painted",
        "art_painted-2",
    )


def test_layers_add_up_to_the_frame_and_are_not_packed(paint, cli):
    assert paint("new/lines/run_100.png", "--layers", "-o", "out").status == 0
    ends = [".ora", ".png", "_regions.png", "_shading.png", "_unsure.png"]
    assert shown("out") == [f"run_100{end}" for end in ends]
    names, merged = flattened("out/run_100.ora")
    assert names == ["unsure", "lines", "shading", "regions"]
    assert np.array_equal(merged, rgba("out/run_100.png"))
    assert len(colours(rgba("out/run_100_regions.png"))) <= 10
    assert json.loads(cli("pack", "out", "--json").out)["frames"] == 1


def test_the_artists_own_layers_are_learned_and_multiplied(cli):
    art, drawn = save_poses(Path("art"), range(8), ["lines", "regions", "shading"]), pose(100)
    save_frames({"new": drawn["lines"]})
    assert cli("train", "pix2pix", art, "--steps", 2).status == 0
    assert cli("paint", "new.png", "--onnx", "pix2pix.onnx", "--layers", "-o", "out").status == 0
    assert right(rgba("out/new_regions.png"), drawn["regions"], drawn["lines"]) > 0.8
    assert colours(rgba("out/new_shading.png")) == {(g, g, g, 255) for g in GREYS} | {(0,) * 4}
    assert np.array_equal(flattened("out/new.ora")[1], rgba("out/new.png"))


def test_a_model_of_one_layer_writes_that_layer(cli):
    art, drawn = save_poses(Path("art"), range(8), ["lines", "regions"]), pose(100)
    save_frames({"new": drawn["lines"]})
    assert cli("train", "pix2pix", art, "--steps", 2).status == 0
    assert cli("paint", "new.png", "--onnx", "pix2pix.onnx", "-o", "out").status == 0
    assert colours(rgba("out/new.png")) <= colours(drawn["regions"])
    assert right(rgba("out/new.png"), drawn["regions"], 0 * drawn["lines"]) > 0.7


def test_an_edited_frame_and_a_stranger_are_kept_and_named_until_forced(paint):
    save_frames({"run_102": pose(1)["painted"]}, "out")
    paint("new", "-o", "out")
    save_frames({"run_100": pose(2)["painted"]}, "out")
    save_frames({"run_101": pose(100)["lines"]}, "new/lines")
    for _ in range(2):
        result = paint("new", "-o", "out")
        assert ["run_100" in result.out, "run_101" in result.out, "run_102" in result.out] == [
            1,
            0,
            1,
        ]
    assert np.array_equal(rgba("out/run_100.png"), pose(2)["painted"])
    assert np.array_equal(rgba("out/run_102.png"), pose(1)["painted"])
    assert "Kept" not in paint("new", "-o", "out", "--force").out
    assert np.array_equal(rgba("out/run_100.png"), rgba("out/run_101.png"))


def test_the_lines_are_never_replaced(paint):
    result = paint("new/lines", "-o", "new/lines", "--force")
    assert (result.status, "this is an input" in result.error[0]) == (1, True)
    assert np.array_equal(rgba("new/lines/run_100.png"), pose(100)["lines"])


def test_what_it_painted_before_is_not_taken_for_lines(paint):
    for _ in range(2):
        assert json.loads(paint("new/lines", "-o", "new/lines/out", "--json").out)["frames"] == 3


@pytest.mark.parametrize("as_sheet", [False, True])
def test_frames_or_a_sheet_are_packed_with_their_animation(paint, cli, paint_model, as_sheet):
    frames = [pose(seed)["lines"] for seed in range(100, 103)]
    save_frames({"new": grid(frames, 3)})
    assert paint("new.png" if as_sheet else "new", "--format", "aseprite", "-o", "out").status == 0
    assert shown("out") == ["new.json", "new.png"]
    facts = json.loads(cli("slice", "out/new.png", "--json").out)
    assert len(facts["animations"]) == 1
    for file, lines in zip(facts["files"][:3], frames, strict=True):
        assert np.array_equal(rgba(file), paint_model.painter.paint(lines).frame)


def test_numbered_lines_play_under_the_name_of_their_folder(paint):
    save_frames({f"{seed}": pose(seed)["lines"] for seed in (1, 2)}, "walk/lines")
    assert paint("walk/lines", "--format", "phaser").status == 0
    played = json.loads(Path("walk_painted/walk_anims.json").read_text())
    assert [each["key"] for each in played["anims"]] == ["walk"]


def test_an_edited_sheet_holds_back_its_description(paint):
    paint("new", "--format", "phaser", "-o", "out/hero.png")
    before = Path("out/hero.json").read_text()
    save_frames({"hero": pose(1)["painted"]}, "out")
    os.remove("new/lines/run_101.png")
    assert "hero.png" in paint("new", "--format", "phaser", "-o", "out/hero.png").out
    assert Path("out/hero.json").read_text() == before


@pytest.mark.parametrize("name", ["run.gif", "run.png", "run.webp"])
def test_an_animation_stays_one(paint, paint_model, name):
    frames = [pose(seed)["lines"] for seed in (100, 101)]
    first, second = (Image.fromarray(on_paper(each)) for each in frames)
    first.save(name, save_all=True, append_images=[second], duration=[80, 200], lossless=True)
    assert paint(name, "-o", "out").status == 0
    with Image.open(Path("out", name)) as played:
        played.seek(1)
        pixels = np.array(played.convert("RGBA"))
        assert played.info["duration"] == 200
    assert np.array_equal(
        pixels * (pixels[..., 3:] > 0), paint_model.painter.paint(frames[1]).frame
    )


def test_a_batch_paints_new_lines_around_an_edited_frame(cli, paint, paint_model):
    Path("a.toml").write_text(f"[paint.hero]\nlines = 'new'\nonnx = '{paint_model.path}'\n")

    def state(*options):
        return json.loads(cli("batch", "a.toml", "--json", *options).out)["jobs"][0]["state"]

    assert [state(), state()] == ["built", "up to date"]
    save_frames({"run_100": pose(1)["painted"]}, "build/hero")
    save_poses(Path("new"), [103], ["lines"])
    assert [state(), state()] == ["kept", "kept"]
    assert np.array_equal(rgba("build/hero/run_100.png"), pose(1)["painted"])
    assert "run_103.png" in shown("build/hero")
    assert [state("--force"), state()] == ["built", "up to date"]
    assert not np.array_equal(rgba("build/hero/run_100.png"), pose(1)["painted"])


def hint(seed, ramp="hair"):
    """A dab on the cape."""
    drawn = pose(seed)
    return dabs(drawn["lines"], (inside(drawn, "cape")[1], RAMPS[ramp][0]))


def has_cape(pixels):
    """In its own colour, in pose 100."""
    return tuple(pixels[inside(pose(100), "cape")[1]][:3]) in RAMPS["cape"]


def test_hints_go_to_the_frames_of_their_names_and_the_others_are_named(paint):
    save_frames({"jump/run_100": pose(100)["lines"]}, "new/lines")
    hints = {"jump/RUN_100_hints": hint(100), "run_101": 0 * hint(101), "gone": hint(101)}
    save_frames(hints, "new/lines/dabs")
    result = paint("new", "--hints", "new/lines/dabs", "-o", "out", "--json")
    assert [json.loads(result.out)[key] for key in ("frames", "hinted")] == [4, 1]
    assert [has_cape(rgba(f"out/{name}.png")) for name in ("run_100", "jump/run_100")] == [1, 0]
    notes = [line for line in result.error if "Not used" in line]
    assert ["gone.png" in notes[0], "run_101.png" in notes[1]] == [True, True]
    assert paint("new/lines/jump", "--hints", "new/lines/dabs", "-o", "part").status == 0
    assert not has_cape(rgba("part/run_100.png"))


@pytest.mark.parametrize("engine", ["frames", "phaser"])
def test_an_animation_takes_hints_for_one_of_its_frames(paint, engine):
    first, second = (Image.fromarray(pose(seed)["lines"]) for seed in (100, 101))
    first.save("run.png", save_all=True, append_images=[second])
    save_frames({"run_1": hint(101)}, "hints")
    result = paint("run.png", "--hints", "hints", "--format", engine, "-o", "out", "--json")
    assert json.loads(result.out)["hinted"] == 1


def test_a_batch_repaints_the_frame_whose_hint_changed(cli, paint, paint_model):
    job = f"[paint.hero]\nlines = 'new'\nhints = 'hints'\nonnx = '{paint_model.path}'\n"
    Path("a.toml").write_text(job)
    Path("hints").mkdir()

    def built():
        state = json.loads(cli("batch", "a.toml", "--json").out)["jobs"][0]["state"]
        return state, has_cape(rgba("build/hero/run_100.png"))

    assert built() == ("built", True)
    save_frames({"run_100": hint(100)}, "hints")
    assert [built(), built()] == [("built", False), ("up to date", False)]


def test_another_character_is_refused_unless_it_has_hints(paint):
    save_frames({"a": stranger(0)}, "new/lines/wall")
    result = paint("new", "-o", "out")
    assert (result.status, Path("out").exists()) == (1, False)
    assert "a.png: the model does not know this character" in result.error[-1]
    assert "--hints" in result.error[-1]
    save_frames({"wall/a": dabs(stranger(0), ((12, 12), (0, 0, 255)))}, "hints")
    result = paint("new", "--hints", "hints", "-o", "out")
    assert (result.status, any("#0000ff" in line for line in result.error)) == (0, True)


def test_frames_that_are_painted_side_by_side_are_as_if_alone(paint, paint_model, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    save_poses(Path("new"), range(103, 108), ["lines"])
    assert paint("new", "-o", "out").status == 0
    for seed in range(100, 108):
        alone = paint_model.painter.paint(pose(seed)["lines"]).frame
        assert np.array_equal(rgba(f"out/run_{seed}.png"), alone)


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["done.png"], 1, "done.png: this is painted already"),
        (["twin.png", "twin.bmp"], 1, "would both write"),
        (["twin.png", "-o", "a.png"], 2, "-o names a folder"),
        (["nowhere"], 1, "no such file"),
        (["new", "--hints", "nowhere"], 1, "nowhere: no such file"),
        (["new", "--hints", "new"], 2, "--hints needs a folder of its own"),
        (["new", "--hints", "bad"], 1, "run_100.png is 80x9, but its lines are 80x80; bad"),
        (["new", "--hints", "bad"], 1, "run_101.png needs a transparent background"),
    ],
)
def test_a_wrong_call_gets_one_line_and_writes_nothing(paint, arguments, status, words):
    save_frames({"done": pose(1)["painted"], "twin": pose(1)["lines"]})
    save_frames({"run_100": hint(100)[:9], "run_101": on_paper(hint(101))}, "bad")
    Image.fromarray(on_paper(pose(1)["lines"])).save("twin.bmp")
    before, result = shown("."), paint(*arguments)
    assert (result.status, len(result.error), shown(".")) == (status, 1, before)
    assert words in result.error[0]


def test_it_needs_a_painting_model(cli):
    save_frames({"a": pose(1)["lines"]})
    assert "--onnx" in cli("paint", "a.png").error[0]
    sand = Path(__file__).parents[2] / "texgen/models/materials/sand.onnx"
    assert "needs the pix2pix kind" in cli("paint", "a.png", "--onnx", sand).error[0]
