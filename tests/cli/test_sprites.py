import json
import os
from pathlib import Path

import numpy as np
import pytest
from figures import ODD, armoury, rgba, robot, same, save_frames, sliced
from PIL import Image
from scipy import ndimage

import texgen
from texgen.engines import SHEET_ENGINES
from texgen.image.contact_sheets import numbered_sheet
from texgen.models.bundled import SPRITES


def drawn(cli, *options):
    result = cli("sprites", "--format", "frames", "-o", "out", "--json", *options)
    assert result.status == 0, result.error
    return json.loads(result.out), sliced("out")[0]


def test_with_no_options_it_writes_a_sheet_of_64_items_and_replaces_nothing(cli):
    Path("items.png").write_text("mine")
    facts = json.loads(cli("sprites", "--json").out)
    assert Path("items.png").read_text() == "mine"
    assert Image.open("items-2.png").info["seed"] == str(facts["seed"])
    cli("slice", "items-2.png", "-o", "cut")
    cut = sliced("cut")[0]
    assert list(cut) == facts["sprites"]
    assert len(cut) == 64
    assert same(cut.values(), drawn(cli, "--seed", facts["seed"])[1].values())


@pytest.mark.parametrize("name", texgen.bundled_sprites())
def test_a_bundled_model_is_credited_and_draws_finished_pixel_art(cli, name):
    assert "CC0" in cli("models", name).out
    for sprite in drawn(cli, "--model", name, "--seed", 0)[1].values():
        parts = ndimage.label(sprite[..., 3], np.ones((3, 3)))[0]
        assert set(np.unique(sprite[..., 3])) == {0, 255}
        assert 2 <= len(np.unique(sprite[parts > 0], axis=0)) <= 32
        assert np.bincount(parts.ravel()).min() > 2


def test_the_bundled_models_fit_in_10_megabytes_and_are_listed(cli):
    assert texgen.bundled_sprites() == ["items", "monsters", "townsfolk"]
    assert sum(path.stat().st_size for path in SPRITES.glob("*.onnx")) <= 10e6
    listed = json.loads(cli("models", "--json").out)["sprite_models"]
    assert [each["name"] for each in listed] == ["items", "monsters", "townsfolk"]


@pytest.mark.parametrize("engine", SHEET_ENGINES)
def test_every_engines_description_is_written_beside_the_sheet(cli, engine):
    result = cli("sprites", "--count", 4, "--format", engine, "-o", "game/loot.png", "--json")
    facts = json.loads(result.out)
    texts = "".join(Path(f).read_text("utf-8") for f in facts["files"] if f[-4:] != ".png")
    assert rgba("game/loot.png").shape == (64, 64, 4)
    assert all(name in texts for name in facts["sprites"])


def test_classes_are_shared_evenly_whatever_their_case(cli):
    names = drawn(cli, "--class", "Weapon", "--class", "potion", "--count", 6)[0]["sprites"]
    assert [name.split("_")[0] for name in names] == ["potion"] * 3 + ["weapon"] * 3


def test_a_single_sprite_may_be_of_any_class(cli):
    names = [drawn(cli, "--count", 1, "--seed", seed)[0]["sprites"][0] for seed in range(6)]
    assert len({name.split("_")[0] for name in names}) > 1


def test_like_and_pick_take_a_seed_or_a_whole_name(cli):
    name, pixels = next(iter(drawn(cli, "--class", "weapon", "--count", 1)[1].items()))
    seed = name.split("_")[1]
    assert np.array_equal(drawn(cli, "--pick", f"{name}.png")[1][name], pixels)
    alike = drawn(cli, "--like", seed, "--count", 5)[0]["sprites"]
    assert [each.rpartition("-")[0] for each in alike] == [name] * 5


def test_palette_outline_symmetry_and_scale_all_hold_together(cli):
    Path("p.hex").write_text("0f380f\n306230\n8bac0f\n9bbc0f\nffffff")
    options = "--palette", "p.hex", "--colours", 3, "--outline", "--symmetry", "--scale", 2
    for sprite in drawn(cli, "--model", "monsters", "--count", 8, *options)[1].values():
        used = {bytes(colour).hex() for colour in sprite[sprite[..., 3] > 0, :3]}
        assert "0f380f" in used
        assert len(used) <= 3
        assert used <= {*Path("p.hex").read_text().split()}
        assert sprite.shape == (64, 64, 4)
        assert np.array_equal(sprite, sprite[:, ::-1])


def test_eigen_shows_its_components_outside_the_folder_of_frames(cli):
    save_frames(armoury(10), "art")
    facts, frames = drawn(cli, "--from", "art", "--method", "eigen", "--count", 4)
    assert len(frames) == len(list(Path("out").glob("*.png"))) == 4
    assert sum(facts["explained"]) == pytest.approx(1, abs=0.01)
    assert rgba("out_components.png").shape[1] >= 1000


def test_odd_class_names_stay_text(cli):
    save_frames({f"{ODD}/{i}x": robot(i) for i in range(8)}, "art")
    assert cli("sprites", "--from", "art", "--class", ODD, "--count", 2, "-o", "a.png").status == 0
    cli("slice", "a.png", "-o", "cut")
    assert [name.rpartition("_")[0] for name in sliced("cut")[0]] == [ODD] * 2


def test_a_sheet_among_its_sources_is_not_learned_and_no_source_is_replaced(cli):
    save_frames({f"{i}x": robot(i) for i in range(8)}, "art")
    command = "sprites", "--from", "art", "--method", "eigen", "--count", 4, "--seed", 1, "-o"
    assert cli(*command, "art/new.png").status == 0
    first = rgba("art/new.png")
    assert cli(*command, "art/new.png").status == 0
    assert np.array_equal(rgba("art/new.png"), first)
    assert "is an input" in cli(*command, "art/3x.png").error[-1]
    assert np.array_equal(rgba("art/3x.png"), robot(3))


@pytest.mark.parametrize(
    ("options", "status", "cause"),
    [
        (["--class", "wepon"], 2, "did you mean 'weapon'"),
        (["--model", "bricks"], 2, "try items, monsters"),
        (["--onnx", texgen.bundled_path("bricks")], 1, "a sgan model, but this needs the dcgan"),
        (["--method", "eigen"], 2, "--from"),
        (["--from", "nowhere"], 1, "no such file"),
        (["--from", ".", "--model", "items"], 2, "do not go together"),
        (["--count", 0], 2, "--count"),
        (["--count", 10**6], 2, "10,000"),
        (["--like", "sword"], 2, "not a sprite's seed"),
        (["--palette", "none.gpl"], 1, "none.gpl"),
        (["-o", "a.jpg"], 2, ".png"),
    ],
)
def test_a_wrong_call_gets_one_line_and_writes_nothing(cli, options, status, cause):
    result = cli("sprites", *options)
    assert (result.status, len(result.error)) == (status, 1)
    assert cause in result.error[0]
    assert os.listdir() == []


def test_a_sprite_model_makes_no_tile(cli):
    assert "a dcgan model" in cli("tile", "--onnx", texgen.bundled_path("items")).error[0]
    with pytest.raises(texgen.TexgenError, match="a dcgan model"):
        texgen.generate_tile(texgen.load_model(texgen.bundled_path("items")))


def test_a_batch_draws_sprites_and_draws_again_when_their_art_changes(cli):
    save_frames(armoury(6), "game/art")
    Path("game/a.toml").write_text(
        '[sprites.loot]\nclass = "weapon"\ncount = 4\nformat = "godot"\n'
        '[sprites.crew]\nfrom = "art"\nclass = ["robot"]\ncount = 4\n'
    )
    assert cli("batch", "game/a.toml").status == 0
    assert Path("game/build/loot.tres").read_text().count('&"weapon_') == 4
    times = {name: Path(f"game/build/{name}.png").stat().st_mtime_ns for name in ("loot", "crew")}
    save_frames({"robot/new": robot(99)}, "game/art")
    assert cli("batch", "game/a.toml").status == 0
    changed = [n for n, t in times.items() if Path(f"game/build/{n}.png").stat().st_mtime_ns != t]
    assert changed == ["crew"]


def test_the_last_line_says_what_a_pick_must_repeat(cli):
    shown = cli("sprites", "--model", "monsters", "--pick", 1).out
    assert shown.strip().endswith("--like with the same --model.")
    assert "seed" not in shown


def test_the_contact_sheet_shows_each_sprite_above_the_number_that_picks_it(cli):
    save_frames({f"{i}x": robot(i) for i in range(8)}, "art")
    facts, frames = drawn(cli, "--from", "art", "--count", 3)
    numbers, sprites = (
        [name.split("_")[1] for name in facts["sprites"]],
        np.stack([*frames.values()]),
    )
    contact = rgba("out_contact.png")[..., :3]
    assert np.array_equal(contact, numbered_sheet(sprites, numbers))
    assert not np.array_equal(contact, numbered_sheet(sprites, numbers[::-1]))
    assert same(drawn(cli, "--from", "art", "--pick", numbers[1])[1].values(), sprites[1:2])


def test_a_sheet_and_a_folder_of_one_name_each_keep_a_contact_sheet(cli):
    for _ in range(2):
        assert cli("sprites", "--pick", 1, "-o", "hero.png").status == 0
        contact = Path("hero_contact.png").read_bytes()
        assert cli("sprites", "--pick", 2, "--format", "frames", "-o", "hero").status == 0
        assert Path("hero_contact.png").read_bytes() == contact
        assert Path("hero_frames_contact.png").read_bytes() != contact
