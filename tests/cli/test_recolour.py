import json
from pathlib import Path

import aseprite_files
import numpy as np
import pytest
from figures import blob, grid, rgba, robot, save_frames, sliced
from PIL import Image, ImageSequence
from PIL.PngImagePlugin import PngInfo


def recolour(cli, *arguments):
    result = cli("recolour", *arguments, "--json")
    assert result.status == 0, result.error
    return json.loads(result.out) | {"notes": " ".join(result.error)}


def swapped(pixels, table):
    """By the table that the command reports."""
    new = pixels.copy()
    for old, colour in table.items():
        is_old = (pixels[..., :3] == list(bytes.fromhex(old))).all(2) & (pixels[..., 3] > 0)
        new[is_old, :3] = list(bytes.fromhex(colour))
    assert not np.array_equal(new, pixels) or not pixels.any()
    return new


def names(folder):
    return sorted(p.relative_to(folder).as_posix() for p in Path(folder).rglob("[!.]*.*"))


def test_a_sprite_gets_numbered_variations_and_fewer_remove_the_rest(cli):
    save_frames({"bot": robot(1)})
    facts = recolour(cli, "bot.png", "--seed", 1)
    assert names("bot_recoloured") == [f"bot_{n}.png" for n in range(1, 9)]
    third = rgba("bot_recoloured/bot_3.png")
    assert np.array_equal(third, swapped(robot(1), facts["colours"][2]))
    assert recolour(cli, "bot.png", "--count", 1)["output"] == "bot_recoloured-2"
    recolour(cli, "bot.png", "--count", 3, "--seed", 1, "-o", "bot_recoloured")
    assert len(names("bot_recoloured")) == 3
    assert np.array_equal(rgba("bot_recoloured/bot_3.png"), third)


def test_all_files_of_a_folder_agree_and_an_output_inside_it_is_not_read(cli):
    frames = save_frames({"a": robot(1), "walk/b": robot(1)[::-1], "walk/c": robot(2)}, "art")
    Path("art/notes.txt").touch()
    for _ in range(2):
        facts = recolour(cli, "art", "--count", 2, "-o", "art/new")
    assert "notes.txt" in facts["notes"]
    assert names("art/new") == [f"{n}/{name}.png" for n in (1, 2) for name in frames]
    for name, pixels in frames.items():
        assert np.array_equal(rgba(f"art/new/2/{name}.png"), swapped(pixels, facts["colours"][1]))


def test_a_sheets_pages_atlases_and_normal_maps_go_with_it(cli):
    frames = save_frames({name: robot(len(name)) for name in ("up", "still")}, "hero")
    cli(
        "pack",
        "hero",
        "--format",
        "pixi",
        "--max-size",
        40,
        "--normals",
        "-o",
        "in/hero.png",
    )
    (table,) = recolour(cli, "in/hero.png", "--count", 1, "-o", "out")["colours"]
    assert "hero_page2.png" in names("in")
    assert names("out/1") == names("in")
    assert Path("out/1/hero_normal.png").read_bytes() == Path("in/hero_normal.png").read_bytes()
    assert cli("slice", "out/1/hero.png", "-o", "cut").status == 0
    assert np.array_equal(sliced("cut")[0]["still"], swapped(frames["still"], table))


@pytest.mark.parametrize("art", ["in", "in/new.png"])
def test_a_contact_sheet_is_not_art(cli, art):
    cli("sprites", "--pick", 1, "--format", "godot", "-o", "in/new.png")
    assert "new_contact.png" in names("in")
    recolour(cli, art, "--count", 1, "-o", "out")
    assert names("out/1") == ["new.png", "new.tres"]


def test_a_godot_resource_is_copied_unless_it_would_point_at_the_old_sheet(cli):
    save_frames({"hero": robot(1)})
    Path("beside.tres").write_text('[ext_resource path="hero.png"]')
    Path("rooted.tres").write_text('[ext_resource path="res://hero.png"]')
    recolour(cli, "hero.png", "--count", 1, "-o", "out")
    assert names("out") == ["1/beside.tres", "1/hero.png"]


@pytest.mark.parametrize("suffix", ["gif", "png", "webp"])
def test_an_animation_keeps_its_timing_and_its_frames_agree(cli, suffix):
    frames = [np.roll(blob(1), step, 1) for step in range(3)]
    first, *rest = map(Image.fromarray, frames)
    timing = {"duration": [50, 120, 200], "loop": 0, "lossless": True}
    timing |= {"disposal": 2} if suffix == "gif" else {}
    first.save(f"walk.{suffix}", save_all=True, append_images=rest, **timing)
    (table,) = recolour(cli, f"walk.{suffix}", "--count", 1, "-o", "out")["colours"]
    with Image.open(f"out/walk_1.{suffix}") as file:
        read = [
            (np.array(f.convert("RGBA")), f.info["duration"]) for f in ImageSequence.Iterator(file)
        ]
    assert [ms for _, ms in read] == timing["duration"]
    for (pixels, _), frame in zip(read, frames, strict=True):
        assert np.array_equal(pixels * (pixels[..., 3:] > 0), swapped(frame, table))


def test_an_aseprite_file_becomes_frames_and_says_so(cli):
    aseprite_files.write_animation("walk.aseprite", [blob(1), blob(2)])
    facts = recolour(cli, "walk.aseprite", "--count", 1, "-o", "out")
    assert "Written as PNG" in facts["notes"]
    frames, record = sliced("out/walk_1")
    assert np.array_equal(frames["walk_1"], swapped(blob(2), facts["colours"][0]))
    assert len(record["animations"]) == 1


def test_a_palette_is_obeyed_but_for_a_key_colour(cli):
    save_frames({"sheet": (sheet := grid([blob(i) for i in range(4)], 2, 1, 1, (255, 0, 255)))})
    Path("four.hex").write_text("0f380f\n306230\n8bac0f\ncadc9f\n")
    assert "ff00ff" in recolour(cli, "sheet.png", "--palette", "four.hex", "-o", "out")["notes"]
    new, is_key = rgba("out/sheet.png")[..., :3], (sheet == (255, 0, 255)).all(2)
    assert np.array_equal(new[is_key], sheet[is_key])
    assert {bytes(c).hex() for c in new[~is_key]} <= {*Path("four.hex").read_text().split()}


def test_the_art_is_never_replaced(cli):
    save_frames({"bot": robot(1)}, "art")
    Path("one.hex").write_text("ffffff")
    result = cli("recolour", "art", "--palette", "one.hex", "-o", "art", "--force")
    assert (result.status, "an input" in result.error[0]) == (1, True)
    assert np.array_equal(rgba("art/bot.png"), robot(1))


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["gone.png"], 1, "no such file"),
        (["bot.png", "--count", 0], 2, "--count must be"),
        (["bot.png", "--count", 2, "--palette", "bot.png"], 2, "not both"),
        (["bot.png", "--keep", "red"], 2, "ff8000"),
        (["bot.png", "-o", "new.png"], 2, "names a folder"),
        (["empty.png"], 1, "empty.png: all of it is transparent"),
    ],
)
def test_a_wrong_call_gets_one_line(cli, arguments, status, words):
    save_frames({"bot": robot(1), "empty": 0 * robot(1)})
    result = cli("recolour", *arguments)
    assert (result.status, len(result.error), words in result.error[0]) == (status, 1, True)


def test_the_artists_own_comment_is_not_copied(cli):
    notes = PngInfo()
    notes.add_itxt("comment", "勇者")
    Image.fromarray(robot(1)).save("bot.png", pnginfo=notes)
    recolour(cli, "bot.png", "--count", 1, "-o", "out")
    with Image.open("out/bot_1.png") as picture:
        assert "comment" not in picture.info
