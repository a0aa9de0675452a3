"""From what people have in a folder to one aligned set."""

from pathlib import Path

import numpy as np
import pytest
from figures import armoury, blob, grid, robot, save_frames, smooth, sword
from hypothesis import given
from hypothesis import strategies as st
from pictures import save

from texgen import Frame, Progress, SpriteSet, TexgenError, limits, read_set
from texgen.image.resampling import enlarged
from texgen.sprites.similarity import faces_one_way

ROBOTS = [robot(i) for i in range(24)]


def contents(sprites):
    return sorted(Frame("", each).content().of(each).tobytes() for each in sprites)


def numbered(sprites, folder="art"):
    save_frames({f"s{i}x": pixels for i, pixels in enumerate(sprites)}, folder)
    return [Path(folder)]


def test_sub_folders_are_classes_and_clutter_is_passed_over():
    save_frames(armoury(6) | {"sword/rare/a": sword(99)}, "art")
    for name in (".DS_Store", "robot/Thumbs.db", "robot/._0x.png", "notes.txt"):
        Path("art", name).write_text("x")
    save_frames({"dcgan.run/preview": robot(50)}, "art")
    sprites, files = read_set(["art"])
    assert dict(zip(sprites.classes, sprites.counts, strict=True)) == {"robot": 6, "sword": 7}
    assert len(files) == 13


@pytest.mark.parametrize("background", [None, (255, 0, 255)])
@pytest.mark.parametrize("shape", ["loose", "one sheet", "strips", "enlarged sheet", "both"])
def test_sheets_and_loose_files_give_the_same_sprites(shape, background):
    def sheet(frames, columns):
        return grid(frames, columns, background=background)

    pictures = {
        "loose": lambda: [sheet([each], 1) for each in ROBOTS],
        "one sheet": lambda: [sheet(ROBOTS, 6)],
        "strips": lambda: [sheet(ROBOTS[i : i + 4], 4) for i in range(0, 24, 4)],
        "enlarged sheet": lambda: [enlarged(sheet(ROBOTS, 6), 3)],
        "both": lambda: [sheet(ROBOTS[:6], 3), *(sheet([each], 1) for each in ROBOTS[6:])],
    }[shape]()
    assert contents(read_set(numbered(pictures))[0].pixels) == contents(ROBOTS)


def test_a_sprite_of_loose_parts_is_not_taken_for_a_sheet():
    coins = grid([np.full((10, 10, 4), 255, np.uint8)] * 4, 2, margin=4, spacing=4)
    assert contents(read_set(numbered([*ROBOTS, coins]))[0].pixels) == contents([*ROBOTS, coins])


def test_cell_cuts_a_sheet_whose_frames_fill_it():
    tiles = np.random.default_rng(0).integers(255, size=(12, 16, 16, 4), dtype=np.uint8)
    tiles[..., 3] = 255
    found = read_set([save("a.png", grid(list(tiles), 4))], cell=(16, 16))[0]
    assert np.array_equal(found.pixels, tiles)


@given(st.lists(st.tuples(*[st.integers(0, 20)] * 4), min_size=8, max_size=8, unique=True))
def test_figures_of_mixed_sizes_stand_on_one_floor_unchanged(margins):
    padded = [np.pad(r, (m[:2], m[2:], (0, 0))) for r, m in zip(ROBOTS, margins, strict=False)]
    pixels = SpriteSet.of(padded).pixels
    boxes = [Frame("", each).content() for each in pixels]
    assert contents(pixels) == contents(ROBOTS[:8])
    assert {box.y + box.h for box in boxes} == {pixels.shape[1]}
    assert all(abs(2 * box.x + box.w - pixels.shape[2]) <= 1 for box in boxes)


def test_sprites_that_their_artist_placed_keep_their_canvas():
    placed = [np.pad(each, ((3, 5), (0, 8), (0, 0))) for each in ROBOTS]
    sprites = SpriteSet.of(placed)
    assert np.array_equal(sprites.pixels, placed)
    assert sprites.art.pivot == [0.5, 35 / 40]


def test_hidden_colour_depth_and_duplicates_change_nothing():
    dirty = [np.where(each[..., 3:], each, np.uint8([9, 200, 9, 0])) for each in ROBOTS]
    found = SpriteSet.of([each.astype(np.uint16) * 257 for each in dirty] + ROBOTS)
    assert np.array_equal(found.pixels, ROBOTS)
    assert "09c809" not in found.art.palette


def test_one_giant_is_left_out_and_a_set_of_giants_is_shrunk():
    assert SpriteSet.of([*ROBOTS, robot(99, 100)]).pixels.shape == (24, 32, 32, 4)
    assert max(SpriteSet.of([smooth(r, 300) for r in ROBOTS]).pixels.shape[1:3]) == 128
    assert (
        SpriteSet.of([robot(i, 150) for i in range(24)]).art.palette
        == SpriteSet.of(ROBOTS).art.palette
    )


def test_pixel_art_keeps_its_own_palette_and_smooth_art_has_none():
    colours = {bytes(c).hex() for each in ROBOTS for c in each[each[..., 3] > 0, :3]}
    assert set(SpriteSet.of(ROBOTS).art.palette) == colours
    assert SpriteSet.of([smooth(each, 48) for each in ROBOTS]).art.palette == []


def test_too_few_or_too_many_are_refused(monkeypatch):
    with pytest.raises(TexgenError, match=r"^art: 3 different sprites"):
        read_set(numbered([*ROBOTS[:3], ROBOTS[0], ROBOTS[0] * 0]))
    monkeypatch.setattr(limits, "SPRITE_PIXELS", 20 * 32 * 32)
    with pytest.raises(TexgenError, match="the limit is 20"):
        SpriteSet.of(ROBOTS)


def test_only_a_set_with_no_direction_may_be_mirrored():
    swords = np.stack([sword(i) for i in range(30)])
    assert faces_one_way(swords)
    assert faces_one_way(np.concatenate([swords, ROBOTS, ROBOTS]))
    swords[::2] = swords[::2, :, ::-1]
    assert not faces_one_way(swords)
    assert not faces_one_way(np.stack(ROBOTS))


@pytest.mark.parametrize(("soft_colour", "is_pixel_art"), [(0, True), (200, False)])
def test_a_soft_shadow_leaves_pixel_art_pixel_art(soft_colour, is_pixel_art):
    sprites = np.stack([blob(seed, (32, 32)) for seed in range(8)])
    sprites[:, 28, 8:24] = soft_colour
    sprites[:, 28, 8:24, 3] = np.arange(16) * 8
    assert bool(SpriteSet.of(list(sprites)).art.palette) == is_pixel_art


def notes_of(folder):
    notes, progress = [], Progress()
    progress.note = notes.append
    return read_set(folder, None, progress)[0], " ".join(notes)


@pytest.mark.parametrize(("count", "side", "giant"), [(5, 32, 300), (12, 110, 150), (24, 32, 200)])
def test_one_oversized_sprite_is_named_and_resamples_no_other(count, side, giant):
    sprites = [robot(i, side) for i in range(count)]
    large = np.kron(robot(99, giant // 2), np.ones((2, 2, 1), np.uint8))
    large = Frame("", large).content().of(large)
    large = np.pad(large, ((0, giant - len(large)), (1, 0), (0, 0)), "edge")
    found, notes = notes_of(numbered([*sprites, large]))
    assert contents(found.pixels) == contents(sprites)
    assert notes == f"Left out as too large: {Path('art', f's{count}x.png')}."


def test_one_sprite_at_another_scale_does_not_keep_the_rest_enlarged():
    found = SpriteSet.of([*(enlarged(each, 5) for each in ROBOTS[:8]), ROBOTS[8]])
    assert contents(found.pixels) == contents(ROBOTS[:9])


def test_duplicate_and_empty_files_are_named():
    notes = notes_of(numbered([*ROBOTS[:5], ROBOTS[0], ROBOTS[0] * 0]))[1]
    assert f"duplicates: {Path('art/s5x.png')}" in notes
    assert f"empty: {Path('art/s6x.png')}" in notes
