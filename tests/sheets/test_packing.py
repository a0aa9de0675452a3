from itertools import combinations

import numpy as np
import pytest
from figures import ball, blob
from hypothesis import given, settings
from hypothesis import strategies as st

from texgen import Animation, Frame, Packing, Sprites, TexgenError, pack_sheet
from texgen.names import file_stems, unique_names
from texgen.sheets.skyline import pack_rectangles

SIZES = st.lists(st.tuples(st.integers(1, 40), st.integers(1, 40)), min_size=1, max_size=40)


def sheet_of(pictures, **options):
    return pack_sheet(
        Sprites([Frame(str(i), each) for i, each in enumerate(pictures)]), Packing(**options)
    )


@settings(max_examples=40)
@given(SIZES, st.integers(0, 3), st.booleans())
def test_no_two_rectangles_overlap_or_leave_the_page(sizes, gap, power_of_two):
    (width, height), corners = pack_rectangles(sizes, 1024, gap, power_of_two)
    boxes = [(x, y, x + w, y + h) for (x, y), (w, h) in zip(corners, sizes, strict=True)]
    assert all(
        x >= 0 and y >= 0 and right <= width and bottom <= height for x, y, right, bottom in boxes
    )
    for a, b in combinations(boxes, 2):
        assert max(a[0] - b[2], b[0] - a[2], a[1] - b[3], b[1] - a[3]) >= gap
    assert not power_of_two or width.bit_count() == height.bit_count() == 1


def test_mixed_rectangles_fill_their_page_and_equal_ones_fill_it_exactly():
    sizes = np.random.default_rng(0).integers(8, 70, (300, 2)).tolist()
    assert np.prod(sizes, 1).sum() > 0.96 * np.prod(pack_rectangles(sizes, 4096).size)
    assert pack_rectangles([(32, 32)] * 64, 256).size == (256, 256)


@given(st.lists(st.integers(1, 6), min_size=1, max_size=12), st.booleans())
def test_each_animation_stays_on_one_page_and_no_page_is_too_large(lengths, tight):
    runs = [[f"{a}_{i}" for i in range(n)] for a, n in enumerate(lengths)]
    frames = [Frame(name, blob(len(name))) for run in runs for name in run]
    animations = [Animation(run[0], run, [100] * len(run)) for run in runs]
    sheet = pack_sheet(Sprites(frames, animations), Packing(tight=tight, max_size=100))
    assert all(len(sheet.pages_of(each)) == 1 for each in animations)
    assert max(max(page.size) for page in sheet.pages) <= 100
    assert len(sheet.pages) <= 1 + sum(lengths) // 6


def test_a_trimmed_ball_is_stored_once_and_still_moves():
    sheet = sheet_of([ball(i) for i in range(4)], trim=True, dedupe=True)
    assert sheet.pages[0].size == (6, 6)
    assert [each.part.y for each in sheet.placed] == [2, 7, 12, 17]


def test_extrusion_repeats_a_tiles_edge_but_gives_a_trimmed_frame_no_halo():
    tile = blob(1) | np.uint8([0, 0, 0, 255])
    sheet = sheet_of([tile, ball(1)], trim=True, extrude=2)
    around = [
        sheet.pages[0].pixels[y - 2 : y + h + 2, x - 2 : x + w + 2]
        for x, y, w, h in (p.box for p in sheet.placed)
    ]
    assert np.array_equal(around[0], np.pad(tile, ((2, 2), (2, 2), (0, 0)), "edge"))
    assert around[1][..., 3].sum() == ball(1)[..., 3].sum()


def test_bleeding_leaves_no_black_beside_a_sprite_and_changes_nothing_that_shows():
    plain, bled = (
        sheet_of([blob(1), blob(2)], trim=True, bleed=on).pages[0].pixels for on in (False, True)
    )
    shown = plain[..., 3] > 0
    assert np.array_equal(bled * shown[..., None], plain)
    assert np.array_equal(bled[..., 3], plain[..., 3])
    for beside in (bled[1:][shown[:-1]], bled[:, 1:][shown[:, :-1]], bled[:, :-1][shown[:, 1:]]):
        assert beside[:, :3].any(1).all()


def test_frames_with_equal_colours_but_other_normals_are_both_stored():
    frames = [Frame(str(i), blob(0), normal=np.full((32, 24, 3), i, np.uint8)) for i in (1, 2)]
    sheet = pack_sheet(Sprites(frames), Packing(dedupe=True))
    assert [each.box.of(sheet.pages[0].normal).max() for each in sheet.placed] == [1, 2]


def test_a_frame_that_no_page_holds_is_named():
    with pytest.raises(TexgenError, match="1 needs a page of 32 pixels"):
        sheet_of([ball(0)[:9, :9], blob(0)], max_size=30)


@given(st.lists(st.sampled_from(["a", "A", "a-2", "a/b", "a_b", "..", "con", "é", "e\u0301", ""])))
def test_names_stay_apart_and_files_stay_in_their_folder(names):
    assert len({name.lower() for name in unique_names(names)}) == len(names)
    stems = file_stems(names)
    assert len({stem.lower() for stem in stems}) == len(names)
    assert not any("/" in stem or stem.startswith(".") or stem in ("", "con") for stem in stems)
