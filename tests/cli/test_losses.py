"""No command loses a user's work, or leaves its own stale files to be taken for new ones."""

import json
import shutil
from glob import glob
from pathlib import Path

import numpy as np
import pytest
from figures import blob, grid, rgba, save_frames
from pictures import gravel, load, save, wall
from PIL import Image, PngImagePlugin
from workshop import COMMANDS, contents, furnish

from texgen import TexgenError
from texgen.jobs import run_job, sprites, tile

CASE = Path(__file__).parents[3] / "shared" / "cases" / "scan-overwritten"
MINE = '{"mine": 1}'
WRITERS = [name for name in COMMANDS if name not in ("train", "export")]


@pytest.fixture
def run(cli):
    return lambda command: cli(*command.split())


def retouch(path, keep_text=True):
    """As an editor does that keeps, or drops, a PNG's text."""
    with Image.open(path) as image:
        text = PngImagePlugin.PngInfo()
        for key, value in image.text.items() if keep_text else []:
            text.add_text(key, value)
        image.transpose(Image.Transpose.FLIP_TOP_BOTTOM).save(path, pnginfo=text)
    return Path(path).read_bytes()


def scanned(name, suffix="jpg"):
    save(f"{name}.{suffix}", gravel(100))
    return [save(f"{name}_{role}.png", gravel(100)[..., 0]) for role in ("height", "roughness")]


def refused(run, command, *names):
    """It must fail in one line that has these words, and change nothing."""
    before, result = contents("."), run(command)
    assert (result.status, contents(".") == before) == (1, True)
    assert all(name in result.error[-1] for name in names), result.error


@pytest.mark.parametrize("has_tile", ["no", "ours", "the user's"])
def test_scans_beside_a_photo_are_never_replaced(run, has_tile):
    scanned("wall")
    if has_tile == "ours":
        assert run("tile wall.jpg --size 64 -o wall.png").status == 0
    elif has_tile != "no":
        save("wall.png", gravel(64))
    for force in ("", "--force"):
        refused(run, f"tile wall.jpg --maps -o wall.png {force}", "wall_height.png", "input")
        refused(run, f"tile wall.jpg -o wall_height.png {force}", "input")
        refused(run, f"check wall.jpg --preview wall_height.png {force}", "scanned map")


@pytest.mark.skipif(not CASE.exists(), reason="needs ../shared/cases")
def test_the_manuals_command_spares_a_real_scan(run):
    shutil.copytree(CASE, ".", dirs_exist_ok=True, copy_function=shutil.copyfile)
    Path().chmod(0o755)  # the copy takes the mode of a source that may be read-only
    refused(run, "tile wall.jpg --maps -o wall.png", "input", "would be lost")


def test_a_photos_scans_stay_its_own_when_its_tile_takes_their_name(run):
    scanned("wall")
    run("tile wall.jpg --size 64 -o wall.png")
    assert json.loads(run("maps wall.jpg -o photo --json").out)["derived"] == ["normal", "ao"]
    of_tile = run("maps wall.png -o tile --json")
    assert len(json.loads(of_tile.out)["derived"]) == 4
    assert "wall_height.png" in of_tile.error[0]
    refused(run, "maps wall.png -o . --force", "scanned map")


@pytest.mark.parametrize(
    ("command", "mine"),
    [
        ("pack robots -o hero.png", "hero.json"),
        ("pack robots -o hero.json", "hero.png"),
        ("pack robots --format godot -o hero.png", "hero.tres"),
        ("tile --size 32 --variants 1 --format godot -o a.png", "a_1.png a_normal.png a.tres"),
        ("maps sgan.png --format godot -o .", "sgan.tres"),
        ("sprites --onnx dcgan.onnx --count 2 -o a.png", "a.json"),
        ("slice strip.png -o .", "strip_1.png frames.json"),
        ("slice strip.png --preview a.png", "a.png"),
        ("check sgan.png --preview a.png", "a.png"),
    ],
)
def test_a_users_file_in_the_way_stops_the_command_until_it_is_forced(run, command, mine):
    furnish()
    for name in mine.split():
        Path(name).write_text(MINE)
    refused(run, command, *mine.split(), "--force")
    run(f"{command} --force")
    assert all(Path(name).read_bytes() != MINE.encode() for name in mine.split())


@pytest.mark.parametrize(
    ("job", "work", "command"),
    [
        (tile, "open_photo", "tile wall.png --format godot -o a.png"),
        (sprites, "_from_folder", "sprites --from robots --format godot -o a.png"),
    ],
)
def test_it_stops_before_the_work(run, monkeypatch, job, work, command):
    furnish()
    Path("a.tres").write_text("mine")
    monkeypatch.setattr(job, work, lambda *_: pytest.fail("the work began"))
    refused(run, command, "a.tres")


@pytest.mark.parametrize("name", WRITERS)
def test_every_command_that_writes_can_be_run_again_and_forced(run, name):
    furnish()
    results = [run(COMMANDS[name] + force) for force in ("", "", " --force")]
    assert [line for each in results for line in each.error if line.startswith("texgen:")] == []
    assert glob("out/*.png")


@pytest.mark.parametrize("edited", ["out/a_1.png", "out/frames.json"])
def test_slicing_again_spares_a_repainted_frame_and_edited_durations(run, edited):
    save("a.png", grid([blob(i) for i in range(4)], 4))
    run("slice a.png -o out")
    if edited.endswith(".png"):
        retouch(edited)
    else:
        document = json.loads(Path(edited).read_text())
        document["texgen"]["animations"][0]["durations"][0] = 777
        Path(edited).write_text(json.dumps(document))
    refused(run, "slice a.png -o out", f"{edited}: edited")


@pytest.mark.parametrize("keep_text", [True, False])
def test_maps_keeps_and_uses_an_edited_map_whatever_the_editor_did_with_its_text(run, keep_text):
    save("a.png", gravel(64))
    run("maps a.png")
    normal, height = load("a_normal.png"), retouch("a_height.png", keep_text)
    assert "not estimated again: a_height.png" in run("maps a.png -o .").out
    assert Path("a_height.png").read_bytes() == height
    assert not np.array_equal(load("a_normal.png"), normal)
    refused(run, "maps a.png -o . --invert-height", "a_height.png")


def test_force_estimates_an_edited_estimate_again(run):
    save("a.png", gravel(64))
    run("maps a.png")
    height = Path("a_height.png").read_bytes()
    retouch("a_height.png")
    run("maps a.png -o . --force")
    assert Path("a_height.png").read_bytes() == height


def test_an_estimate_is_known_in_a_type_that_holds_no_text(run):
    run("tile --size 32 --material sand --maps -o a.tga")
    first = json.loads(run("maps a.tga -o out --json").out)["derived"]
    run("tile --size 32 --material sand --maps -o b.png")
    assert first == json.loads(run("maps b.png -o out --json").out)["derived"] != []


@pytest.mark.parametrize("how", ["derived", "scanned", "added", "edited", "unrecorded"])
def test_a_new_tile_never_gets_the_maps_of_the_one_that_it_replaced(run, how):
    save("bricks.png", wall()[:100, :100])
    save("grass.png", gravel(100))
    if how in ("scanned", "unrecorded"):
        scanned("bricks")
    run(f"tile bricks.png --size 64 {'' if how == 'added' else '--maps'} -o w.png")
    if how == "added":
        run("maps w.png --format godot")
    if how == "edited":
        retouch("w_height.png", keep_text=False)
    if how == "unrecorded":
        Path(".texgen-files.json").unlink()
    old = glob("w[_-]*")
    assert run("tile grass.png --size 64 -o w.png").status == 0
    staying = {"edited": ["w_height.png"], "unrecorded": old}.get(how, [])
    assert (len(old) >= 4, sorted(glob("w[_-]*"))) == (True, sorted(staying))
    Path("alone").mkdir()
    shutil.copy("w.png", "alone")
    run("maps alone/w.png")
    normal = json.loads(run("maps w.png --json").out)["maps"]["normal"]
    assert np.array_equal(load(normal), load("alone/w_normal.png"))


def test_old_variants_and_engine_files_go_but_not_when_maps_are_added(run):
    run("tile --size 32 --variants 2 --format unity -o a.png")
    before = set(glob("*"))
    assert run("maps a.png -o .").status == 0
    assert set(glob("*")) == before
    run("tile --size 32 --variants 1 -o a.png")
    assert sorted(glob("*")) == ["a.png", "a.png.meta", "a_1.png", "a_1.png.meta"]


def test_a_unity_material_is_merged_if_it_was_ours_and_in_the_way_if_not(run):
    command = "tile --size 32 --format unity -o a.png"
    run(command)
    tiled = Path("a.mat").read_text().replace("{x: 1, y: 1}", "{x: 4, y: 4}")
    for name in ("a.mat", "b.mat"):
        Path(name).write_text(tiled)
    assert (run(command).status, Path("a.mat").read_text()) == (0, tiled)
    refused(run, command.replace("a.png", "b.png"), "b.mat")
    run("tile --size 32 -o a.png")
    assert Path("a.mat").read_text() == tiled


def test_old_pages_previews_and_descriptions_go(run):
    save_frames({f"{name}_{i}": blob(i) for name in ("walk", "run") for i in range(2)}, "art")
    run("pack art --max-size 50 --gif --normals -o out/a.png")
    assert {"a_page2.png", "a_walk.gif", "a.json"} <= set(glob("*", root_dir="out"))
    result = run("pack art --format godot -o out/a.png")
    assert sorted(glob("*", root_dir="out")) == ["a.png", "a.tres"]
    assert "Removed" in result.error[0]


def test_painting_clears_its_own_old_frames_and_not_those_of_other_lines(run):
    furnish()
    paint = "paint --onnx pix2pix.onnx -o out"
    shutil.copy("puppet/lines/run_0.png", "jump.png")
    run(f"{paint} puppet/lines --layers")
    run(f"{paint} jump.png")
    Path("puppet/lines/run_2.png").unlink()
    run(f"{paint} puppet/lines")
    assert sorted(glob("*", root_dir="out")) == ["jump.png", "run_0.png", "run_1.png"]


def test_a_batch_updates_the_other_frames_around_an_edited_one(run):
    Path("a.toml").write_text('[slice.cut]\nsheet = "a.png"\ncell = "24x32"')

    def build():
        return json.loads(run("batch a.toml --json").out)["jobs"][0]["state"]

    save("a.png", grid([blob(i) for i in range(4)], 4))
    build()
    original, edit = Path("build/cut/a_1.png").read_bytes(), retouch("build/cut/a_1.png")
    save("a.png", grid([blob(i) for i in range(4, 7)], 3))
    assert run("batch a.toml").out.endswith("1 kept (1 partly built), 0 failed.\n")
    assert build() == "kept"
    assert Path("build/cut/a_1.png").read_bytes() == edit
    assert np.array_equal(rgba("build/cut/a_2.png"), blob(6))
    assert not Path("build/cut/a_3.png").exists()
    Path("build/cut/a_1.png").write_bytes(original)  # the edit is undone
    assert [build(), build()] == ["built", "up to date"]
    assert np.array_equal(rgba("build/cut/a_1.png"), blob(5))


def test_replace_in_the_addon_writes_over_a_users_file_but_never_an_input():
    Path("a_ao.png").write_text("mine")
    options = {"maps": {"color": save("in.png", gravel(32))}, "output": ".", "replace": True}
    run_job("material", options | {"name": "a"})
    assert load("a_ao.png").shape[:2] == (32, 32)
    with pytest.raises(TexgenError, match="is an input"):
        run_job("material", options | {"name": "in"})
