"""`texgen maps` on a tile whose maps texgen has made before, and other outputs in one folder."""

import json
import re
import shutil
from glob import glob
from pathlib import Path

import numpy as np
import pytest
from figures import blob, save_frames
from pictures import as_bytes, clouds, gravel, load, save, wall
from workshop import contents

from texgen.image.normals import flip_green, surface_normals
from texgen.image.writing import write_picture
from texgen.jobs import run_job

FOUR = ["normal", "height", "roughness", "ao"]
TUNED = "--roughness 0.1 --normal-strength 3 --invert-height --metallic 1"


@pytest.fixture
def run(cli):
    """A command that must succeed -> its facts."""

    def run(command):
        result = cli(*command.split(), "--json")
        assert result.status == 0, result.error
        return json.loads(result.out)

    return run


@pytest.fixture
def tile(run):
    save("photo.png", gravel(64))
    return lambda options: run(f"tile photo.png --size 48 --seed 1 {options}")


def maps(color):
    return {name: load(path) for name in FOUR for path in glob(f"{color}_{name}.???")}


def differing(before, after):
    return [name for name in FOUR if not np.array_equal(before[name], after[name])]


def repaint(path):
    pixels = np.atleast_3d(load(path)).copy()
    pixels[4:20, 4:20] //= 3
    write_picture(Path(path), pixels)


@pytest.mark.parametrize("suffix", ["png", "tga"])
def test_a_tiles_own_maps_are_reused_with_their_depth_and_a_look_does_not_compound(
    run, tile, suffix
):
    depth, before = tile(f"{TUNED} -o o/m.{suffix}")["depth"], maps("o/m")
    for options in ("-o o --format godot", f"-o o {TUNED}", f"-o u --format unity {TUNED}"):
        facts = run(f"maps o/m.{suffix} {options}")
        assert facts["depth"] == pytest.approx(depth)
        assert differing(before, maps(f"{options[3]}/m")) == []
        assert load(facts["maps"]["metallic"]).min() == 255
    assert f"heightmap_scale = {100 * depth:.4g}\n" in Path("o/m.tres").read_text()


def test_a_new_look_replaces_the_earlier_one(run, tile):
    depth, plain = tile("--maps -o a/m.png")["depth"], maps("a/m")
    tile("--roughness 0.1 --normal-strength 3 -o b/m.png")
    facts = run("maps b/m.png -o b --normal-strength 1 --roughness 0.3,0.7")
    assert facts["depth"] == pytest.approx(depth)
    assert differing(plain, maps("b/m")) in (["roughness"], ["normal", "roughness"])
    assert np.abs(load("b/m_normal.png").astype(int) - plain["normal"]).max() <= 1
    assert np.ptp(load("b/m_roughness.png")) == pytest.approx(0.4 * 255, abs=2)
    for _ in range(2):
        run("maps b/m.png -o b --invert-height")
        assert np.array_equal(load("b/m_height.png"), ~plain["height"])


def test_a_look_does_not_compound_on_copies_of_scans(run, tile):
    save("photo_normal.png", surface_normals(clouds((64, 64), 1, 4)[..., None], 5))
    tile(f"{TUNED} -o o/m.png")
    run(f"maps o/m.png -o u {TUNED}")
    assert differing(maps("o/m"), maps("u/m")) == []


def test_force_or_a_repainted_colour_gets_a_new_estimate(run, tile):
    tile(f"{TUNED} -o o/m.png")
    for change, options, kept_look in ((repaint, "", TUNED), (str, "--force", "")):
        change("o/m.png")
        shutil.copy("o/m.png", "alone.png")
        assert run(f"maps o/m.png -o o {options}")["reused"] == []
        run(f"maps alone.png -o new {kept_look}")
        assert differing(maps("o/m"), maps("new/alone")) == []


@pytest.mark.parametrize("first", ["tile", "maps"])
def test_edits_reach_the_maps_that_depend_on_them_and_the_material(run, tile, first):
    tile("-o G/w.png" + " --format godot" * (first == "tile"))
    depth = run("maps G/w.png -o G --format godot")["depth"]
    names = set(glob("G/*"))
    for edited, following in (("roughness", []), ("height", ["normal", "ao"])):
        repaint(f"G/w_{edited}.png")
        before = maps("G/w")
        assert run("maps G/w.png -o G")["depth"] == pytest.approx(depth)
        after = maps("G/w")
        assert (differing(before, after), set(glob("G/*"))) == (following, names)
        assert np.array_equal(
            load("G/w_orm.png")[..., :2], np.dstack([after["ao"], after["roughness"]])
        )
    assert np.array_equal(after["normal"][24:44], before["normal"][24:44])
    depth = run("maps G/w.png -o G --normal-strength 2")["depth"]
    assert f"heightmap_scale = {100 * depth:.4g}\n" in Path("G/w.tres").read_text()


@pytest.mark.parametrize("option", ["--format unreal", "--directx"])
def test_green_stays_down_until_another_engine_is_asked_for(run, tile, option):
    tile(f"{option} -o U/w.png")
    normal = load("U/w_normal.png")
    Path("U/w_normal.png").unlink()
    for _ in range(2):
        run("maps U/w.png -o U")
        assert np.abs(load("U/w_normal.png").astype(int) - normal).max() <= 1
    normal = load("U/w_normal.png")
    run("maps U/w.png -o U --format gltf")
    assert np.array_equal(load("U/w_normal.png"), flip_green(normal))
    assert not Path("U/w_orm.png").exists()


def test_a_meta_file_lasts_as_long_as_its_asset(run, tile):
    save_frames({f"walk_{i}": blob(i) for i in range(2)}, "art")
    for make, other in ((tile, "--maps"), (lambda words: run(f"pack art {words}"), "")):
        make("--format unity -o A/w.png")
        before = contents("A")
        make(f"{other} -o A/w.png")
        assert sorted(glob("A/*.meta")) == sorted(f"{name}.meta" for name in glob("A/*.png"))
        lasting = [Path(name).name for name in glob("A/*.meta")]
        make("--format unity -o A/w.png")
        assert all(contents("A")[name] == before[name] for name in lasting)
        shutil.rmtree("A")


@pytest.mark.parametrize(
    ("engine", "material", "packed"),
    [("godot", "w.tres", "w_orm.png"), ("unity", "w.mat", "w_metallic_smoothness.png")],
)
def test_an_edited_material_keeps_its_textures(run, tile, engine, material, packed):
    tile(f"--format {engine} -o w.png")
    Path(material).write_text(Path(material).read_text() + "\n")
    tile("--seed 2 -o w.png")
    assert {material, packed, "w_normal.png"} <= set(glob("*"))
    assert "w_roughness.png" not in glob("*")
    assert run("maps w.png -o out")["reused"] == []
    Path(material).unlink()
    tile("--seed 2 -o w.png")
    assert glob("w_*") == []


def test_unitys_height_scale_follows_the_depth_until_the_user_sets_it(tile):
    def parallax(strength):
        depth = tile(f"--format unity --normal-strength {strength} -o w.png")["depth"]
        return float(re.search(r"_Parallax: (.*)", Path("w.mat").read_text())[1]), depth

    first, _ = parallax(0)
    second, depth = parallax(1)
    assert first != second == pytest.approx(min(depth, 0.08), abs=1e-4)
    Path("w.mat").write_text(
        re.sub("_Parallax: .*", "_Parallax: 0.0123", Path("w.mat").read_text())
    )
    assert parallax(0)[0] == 0.0123


@pytest.mark.parametrize("edited", ["w.png", "w_height.png"])
def test_a_kept_picture_holds_back_its_whole_tile(tile, edited):
    tile("--format godot -o build/w.png")
    repaint(f"build/{edited}")
    before, options = contents("build"), {"size": "48", "format": "godot", "keep_edits": True}
    options |= {"photo": save("other.png", wall()[:64, :64]), "output": "build/w.png"}
    facts = run_job("tile", options).facts
    assert (facts["files"], facts["kept"]) == ([], [str(Path("build", edited))])
    assert contents("build") == before


def test_a_batch_job_that_another_tiles_files_hold_back_is_never_up_to_date(run, tile):
    tile("--maps -o build/w.tga")
    Path("a.toml").write_text('[tile.w]\nphoto = "photo.png"\nsize = 32\nmaps = true')
    assert [run("batch a.toml")["kept"] for _ in range(2)] == [1, 1]


def test_another_tiles_files_are_in_the_way_until_that_tile_is_gone(cli, run, tile):
    tile("--format godot --variants 1 -o w.png")
    before = contents(".")
    result = cli("tile", "photo.png", "--format", "godot", "-o", "w.jpg")
    assert (result.status, contents(".") == before) == (1, True)
    assert all(word in result.error[-1] for word in ("w_height.png", "w.tres", "for w.png"))
    run("maps w_1.png -o . --invert-height")  # a variant is no other tile
    tile("--format godot --variants 1 -o w.png")
    Path("w.png").unlink()
    tile("--format godot -o w.jpg")


@pytest.mark.parametrize("has_orm", [True, False])
def test_no_two_names_differ_only_in_case_and_a_copy_is_no_second_material(run, has_orm):
    Path("sp").mkdir()
    height, rough = clouds((64, 64), 1, 4), as_bytes(clouds((64, 64), 2))
    save("sp/Rock_BaseColor.png", gravel(64))
    save("sp/Rock_Normal.png", surface_normals(height[..., None], 5))
    save("sp/Rock_Roughness.png", rough)
    if has_orm:
        save("sp/Rock_ORM.png", np.dstack([as_bytes(height), rough, 0 * rough]))
    for options in ("--format godot", "", ""):
        run(f"maps sp {options}")
        assert len({name.lower() for name in glob("sp/*")}) == len(glob("sp/*"))
    linked = re.findall(r'path="(.*?)"', Path(glob("sp/*.tres")[0]).read_text())
    assert len(linked) == 4
    assert set(linked) <= set(glob("*", root_dir="sp"))


def test_a_preview_in_the_way_is_answered_with_its_own_option(cli):
    save("a.png", gravel(32))
    Path("mine.png").write_text("mine")
    assert "another --preview" in cli("check", "a.png", "--preview", "mine.png").error[-1]
    assert "change --preview" in cli("check", "a.png", "--preview", "a.png").error[-1]


@pytest.mark.parametrize("command", ["", "train", "maps", "train sgan"])
def test_help_shows_no_value_for_a_switch(cli, command):
    result = cli(*command.split(), "-h")
    assert (result.status, "--help" in result.out, "<bool>" in result.out) == (0, True, False)
