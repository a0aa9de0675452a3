"""From a cast as people have one, to sheets of one layout with named animations."""

import json
from pathlib import Path

import aseprite_files
import numpy as np
import pytest
from figures import armoury, grid, save_frames
from villagers import SIDES, frame, frames, save_cast

from texgen import Progress, SheetLayout, TexgenError, read_cast, read_set
from texgen.image.resampling import enlarged
from texgen.plain import from_plain

FRAMES = np.array([frames(number) for number in range(8)])
SHEETS = [grid(list(each), 3) for each in FRAMES]


def read(reader=read_cast, cell=None):
    notes, progress = [], Progress()
    progress.note = notes.append
    return reader(["cast"], cell, progress)[0], " ".join(notes)


def saved(sheets):
    save_frames({f"v{number}": sheet for number, sheet in enumerate(sheets)}, "cast")


def clips(cast):
    return {clip.name: clip.cells for clip in cast.layout.animations}


@pytest.mark.parametrize(
    "change",
    [
        lambda n: SHEETS[n],
        lambda n: enlarged(SHEETS[n], 3),
        lambda n: enlarged(SHEETS[n], 2 if n == 4 else 1),
        lambda n: enlarged(SHEETS[n], 1 if n == 4 else 2),
        lambda n: grid(list(FRAMES[n]), 3, background=(255, 0, 255) if n % 2 else (0, 128, 128)),
    ],
)
def test_scale_and_background_change_nothing(change):
    saved(map(change, range(8)))
    cast = read()[0]
    assert np.array_equal(cast.pixels, SHEETS)
    assert clips(cast)["walk_left"] == [4, 3, 4, 5]
    assert cast.art.pivot == [0.5, 23 / 24]


def test_gutters_are_taken_out_and_can_be_put_back():
    sources = save_cast(margin=9, spacing=2)
    cast = read()[0]
    assert len(cast.layout.drawn) == 12
    assert np.array_equal([cast.layout.with_gutters(sheet) for sheet in cast.pixels], sources)


@pytest.mark.parametrize("order", [(0, 3, 1, 2), (2, 0, 1, 3), (3, 2, 0, 1)])
def test_directions_and_walks_are_told_by_the_art_in_any_order_down_the_columns(order):
    sides = [SIDES[i] for i in order]
    saved(grid([frame(n, s, step) for step in (1, 0, 1, 2) for s in sides], 4) for n in range(4))
    found = clips(read(cell=(16, 24))[0])
    for column, side in enumerate(sides):
        assert found[f"walk_{side}"] == [*range(column, 16, 4)]
        assert found[f"idle_{side}"] == [column]


def test_rows_that_are_no_directions_are_only_numbered_and_the_user_is_told():
    saved(grid([frame(n, s, i) for s in ("left", "up") for i in range(3)], 3) for n in range(4))
    cast, notes = read(cell=(16, 24))
    assert clips(cast) == {"action1": [0, 1, 2], "action2": [3, 4, 5]}
    assert "`row_names`" in notes


def test_every_file_that_is_not_used_is_named_with_the_reason():
    odd = {"short": SHEETS[5][:48], "copy": SHEETS[0], "blank": SHEETS[0] * 0}
    odd |= {"logo": SHEETS[6][:50, :41], "long": np.vstack([SHEETS[7], SHEETS[7][:24]])}
    saved(SHEETS[:5])
    save_frames({f"z_{name}": pixels for name, pixels in odd.items()}, "cast")
    cast, notes = read()
    assert np.array_equal(cast.pixels, [*SHEETS[:5], SHEETS[7]])
    reasons = {"short": "rest have", "copy": "duplicates", "blank": "empty", "logo": "the rest"}
    for name, reason in (reasons | {"long": "left out of"}).items():
        assert f"{reason}: {Path('cast', f'z_{name}.png')}" in notes


def test_too_few_characters_are_refused():
    saved(SHEETS[:3])
    with pytest.raises(TexgenError, match=r"^cast: 3 different characters"):
        read()


def test_an_rpg_maker_sheet_of_eight_is_eight_characters():
    saved([grid(SHEETS, 4)])
    assert np.array_equal(read(cell=(16, 24))[0].pixels, SHEETS)


def test_an_lpc_sheet_keeps_its_empty_cells_and_gets_its_animations():
    lengths = [*np.repeat([7, 8, 9, 6, 13], 4), 6]
    is_drawn = (np.arange(13) < np.c_[lengths]).ravel()
    saved(grid([FRAMES[n, 1] * drawn for drawn in is_drawn], 13) for n in range(4))
    cast = read(cell=(16, 24))[0]
    assert cast.layout.drawn == np.flatnonzero(is_drawn).tolist()
    assert clips(cast)["walk_down"] == [*range(131, 139)]
    assert {c.name for c in cast.layout.animations if not c.repeat} == {
        f"{action}_{side}" for action in ("walk", "idle") for side in SIDES
    }


def test_aseprite_tags_give_a_row_each_with_their_timing_in_any_order():
    for n in range(4):
        ranges = [("front", 0, 2, 2, 0), ("side", 3, 5, 0, 1)]
        own, ms = [*FRAMES[n, :6]], [50] * 3 + [200] * 3
        if n == 3:
            ranges, own = [("side", 0, 2, 0, 1), ("front", 3, 5, 2, 0)], own[3:] + own[:3]
        tags = aseprite_files.tags(*ranges)
        aseprite_files.write_animation(f"cast/v{n}.aseprite", own, tags, durations=ms)
    cast = read()[0]
    assert np.array_equal(cast.pixels, [sheet[:48] for sheet in SHEETS[:4]])
    found = [(c.name, c.durations[0], c.direction, c.repeat) for c in cast.layout.animations]
    assert found == [("front", 50, "pingpong", 0), ("side", 200, "forward", 1)]


def test_one_atlas_names_the_animations_of_the_whole_cast():
    saved(SHEETS[:5])
    boxes = [{"x": i % 3 * 16, "y": i // 3 * 24, "w": 16, "h": 24} for i in range(12)]
    entries = [
        {"filename": f"v2_go_{SIDES[i // 3]}_{i % 3}", "frame": box} for i, box in enumerate(boxes)
    ]
    atlas = {"frames": entries[::-1], "meta": {"image": "v2.png"}}
    Path("cast/v2.json").write_text(json.dumps(atlas))
    cast = read()[0]
    assert sorted(map(bytes, cast.pixels)) == sorted(map(bytes, SHEETS[:5]))
    assert clips(cast)["go_right"] == [6, 7, 8]


def test_only_a_cast_gets_a_pointer_to_sheets():
    saved(SHEETS)
    assert "`sheets`" in read(read_set)[1]
    saved(grid([frame(0, SIDES[n % 4], step) for step in range(3)] * 2, 3) for n in range(8))
    assert "`sheets`" not in read(read_set, (16, 24))[1]
    items = list(armoury(16).values())
    saved(grid(items[n::8], 2) for n in range(8))
    assert "`sheets`" not in read(read_set, (32, 32))[1]


@pytest.mark.parametrize(
    "damage",
    [
        {"drawn": [0, 4]},
        {"drawn": []},
        {"cell_width": 0},
        {"rows": 10**6},
        {"animations": [{"name": "a", "cells": [2], "durations": [100]}]},
        {"animations": [{"name": "a", "cells": [0], "durations": []}]},
    ],
)
def test_a_damaged_layout_in_a_model_is_refused(damage):
    plain = {"cell_width": 8, "cell_height": 8, "columns": 2, "rows": 2, "drawn": [0, 1]}
    plain["animations"] = []
    assert from_plain(SheetLayout, plain).size == (16, 16)
    with pytest.raises(ValueError, match="must"):
        from_plain(SheetLayout, plain | damage)
