import struct
import tracemalloc
from contextlib import suppress
from pathlib import Path

import aseprite_files as ase
import numpy as np
import pytest
from aseprite_files import cel, layer
from PIL import Image

from texgen import TexgenError
from texgen.image.blending import BLEND_MODES, composite
from texgen.image.reading import picture_area, read_picture, rgba
from texgen.sheets.animated_pictures import read_frames

RED, GREEN, BLUE, NONE = [255, 0, 0, 255], [0, 255, 0, 255], [0, 0, 255, 255], [0, 0, 0, 0]


def drawn(size, *frames, **options):
    sprites = read_frames(ase.write("a.aseprite", size, *frames, **options), "a", "a")[0]
    return [frame.pixels.tolist() for frame in sprites.frames]


def luma(c):
    return 0.3 * c[0] + 0.59 * c[1] + 0.11 * c[2]


def set_luma(c, wanted):
    c = c + wanted - luma(c)
    c = wanted + (c - wanted) * wanted / (wanted - c.min()) if c.min() < 0 else c
    return wanted + (c - wanted) * (1 - wanted) / (c.max() - wanted) if c.max() > 1 else c


def set_saturation(c, like):
    return (c - c.min()) * np.ptp(like) / np.ptp(c) if np.ptp(c) else 0 * c


def hard_light(b, s):
    return np.where(s <= 0.5, 2 * b * s, 1 - 2 * (1 - b) * (1 - s))


def soft_light(b, s):
    d = np.where(b <= 0.25, ((16 * b - 12) * b + 4) * b, np.sqrt(b))
    return np.where(s <= 0.5, b - (1 - 2 * s) * b * (1 - b), b + (2 * s - 1) * (d - b))


# The W3C's formulas, in the order of Aseprite's numbers.
FORMULAS = [
    lambda b, s: s,
    lambda b, s: b * s,
    lambda b, s: b + s - b * s,
    lambda b, s: hard_light(s, b),
    np.minimum,
    np.maximum,
    lambda b, s: b / np.maximum(1 - s, 1e-9),
    lambda b, s: 1 - (1 - b) / np.maximum(s, 1e-9),
    hard_light,
    soft_light,
    lambda b, s: abs(b - s),
    lambda b, s: b + s - 2 * b * s,
    lambda b, s: set_luma(set_saturation(s, b), luma(b)),
    lambda b, s: set_luma(set_saturation(b, s), luma(b)),
    lambda b, s: set_luma(s, luma(b)),
    lambda b, s: set_luma(b, luma(s)),
    lambda b, s: b + s,
    lambda b, s: b - s,
    lambda b, s: b / np.maximum(s, 1e-9),
]


@pytest.mark.parametrize("number", range(19), ids=list(BLEND_MODES))
@pytest.mark.parametrize("opacity", [255, 100])
def test_every_blend_mode_follows_its_formula(number, opacity):
    under, over = np.random.default_rng(0).integers(-40, 296, (2, 1, 200, 4)).clip(0, 255)
    under[..., 3] = over[..., 3] = 255
    layers = [layer(), layer(blend=number, opacity=opacity)]
    (shown,) = drawn((200, 1), [*layers, cel(0, under), cel(1, over)])
    b, s = under[0, :, :3] / 255, over[0, :, :3] / 255
    mixed = np.array([FORMULAS[number](*pair) for pair in zip(b, s, strict=True)]).clip(0, 1)
    expected = 255 * (b + (mixed - b) * opacity / 255)
    assert np.abs(np.array(shown)[0, :, :3] - expected).max() <= 1.5


@pytest.mark.parametrize("mode", BLEND_MODES)
def test_a_blend_mode_over_nothing_leaves_the_layer_as_it_is(mode):
    over = np.random.default_rng(0).integers(1, 256, (9, 9, 4), np.uint8)
    composite(canvas := np.zeros_like(over), over, mode)
    assert np.array_equal(canvas, over)


def test_translucent_layers_composite_as_in_pillow():
    under, over = np.random.default_rng(0).integers(20, 256, (2, 30, 30, 4), np.uint8)
    expected = np.asarray(Image.alpha_composite(*map(Image.fromarray, (under, over))), int)
    assert (
        np.abs(drawn((30, 30), [layer(), layer(), cel(0, under), cel(1, over)]) - expected).max()
        <= 2
    )


def test_hidden_layers_reference_layers_and_hidden_groups_are_not_drawn():
    layers = [layer(), layer(flags=0), layer(flags=65), layer(flags=0, is_group=True)]
    layers += [layer(level=1, is_group=True), layer(level=2), layer()]
    cels = [cel(0, [[RED, RED]]), *(cel(i, [[GREEN]]) for i in (1, 2, 5)), cel(6, [[BLUE]], x=1)]
    assert drawn((2, 1), layers + cels) == [[[RED, BLUE]]]


@pytest.mark.parametrize(("flags", "alpha"), [(0, 128), (1, 64)])
def test_a_layers_opacity_counts_if_the_header_says_so(flags, alpha):
    frame = [layer(opacity=128), cel(0, [[RED]], opacity=128)]
    assert drawn((1, 1), frame, flags=flags) == [[[[255, 0, 0, alpha]]]]


@pytest.mark.parametrize(("flags", "shown"), [(1, BLUE), (3, [0, 0, 255, 128])])
def test_a_group_is_drawn_by_itself_first_if_the_header_says_so(flags, shown):
    layers = [layer(is_group=True, opacity=128), layer(level=1), layer(level=1)]
    assert drawn((1, 1), [*layers, cel(1, [[RED]]), cel(2, [[BLUE]])], flags=flags) == [[[shown]]]


def test_linked_and_raw_cels_are_placed_and_clipped():
    first = [layer(), cel(0, [[RED, GREEN, BLUE]] * 3, x=-1, y=-2, is_raw=True)]
    frames = first, [], [cel(0, link=0, x=-1, y=-2)], [cel(0, [[RED]], x=5)]
    assert drawn((3, 1), *frames) == [[[GREEN, BLUE, NONE]], [[NONE] * 3]] * 2


@pytest.mark.parametrize(("z", "top"), [(0, BLUE), (1, BLUE), (2, RED), (9, RED)])
def test_a_z_index_moves_a_cel_by_layers_that_count_even_if_hidden(z, top):
    layers = [layer(), layer(flags=0), layer()]
    assert drawn((1, 1), [*layers, cel(0, [[RED]], z=z), cel(2, [[BLUE]])]) == [[[top]]]


def test_indexed_files_follow_each_frames_palette_and_the_transparent_index():
    first = [ase.palette([RED, GREEN]), ase.old_palette([[9, 9, 9]]), layer(), cel(0, [[0, 1]])]
    second = [ase.palette([BLUE]), cel(0, link=0)]
    assert drawn((2, 1), first, second, depth=8, transparent=1) == [[[RED, NONE]], [[BLUE, NONE]]]
    background = [ase.old_palette([RED[:3], GREEN[:3]]), layer(flags=9), cel(0, [[0, 1]])]
    assert drawn((2, 1), background, depth=8) == [[[RED, GREEN]]]


def test_a_grey_file_is_a_picture_like_any_other():
    path = ase.write(
        "a.ase", (2, 1), [ase.palette([]), layer(), cel(0, [[[7, 255], [200, 50]]])], depth=16
    )
    assert rgba(read_picture(path)).tolist() == [[[7, 7, 7, 255], [200, 200, 200, 50]]]
    assert picture_area(path) == 2


def test_a_tilemap_draws_its_tiles_with_their_flips():
    tile = np.array([[RED, GREEN], [BLUE, NONE]])
    flips = [0, ase.X_FLIP, ase.Y_FLIP, ase.DIAGONAL_FLIP, ase.DIAGONAL_FLIP | ase.X_FLIP]
    codes = [[1 | flip for flip in flips] + [0, 77]]
    frame = [ase.tileset(3, [0 * tile, tile]), layer(tileset=3), cel(0, tiles=codes)]
    turned = [tile, tile[:, ::-1], tile[::-1], tile.swapaxes(0, 1), np.rot90(tile, -1)]
    assert drawn((14, 2), frame) == [np.hstack([*turned, 0 * tile, 0 * tile]).tolist()]


def test_a_tileset_in_another_file_is_named_as_missing():
    with pytest.raises(TexgenError, match=r"^a\.aseprite: the tileset of layer 'map' is not in"):
        drawn((2, 2), [layer("map", tileset=0), cel(0, tiles=[[1]])])


@pytest.mark.parametrize("huge", ["canvas", "frames", "cel", "tilemap", "layers"])
def test_a_huge_file_is_refused_before_memory_is_taken(huge):
    def stating(side, index=0):
        return cel(index, [[RED]]).replace(
            struct.pack("<HHB", 1, 1, 0x78), struct.pack("<HHB", side, side, 0x78)
        )

    tiles = [ase.tileset(0, np.zeros((1, 200, 200, 4))), layer(tileset=0)]
    size, *frames = {
        "canvas": [(60_000, 60_000), [layer()]],
        "frames": [(9_000, 9_000), *[[]] * 9],
        "cel": [(8, 8), [layer(), stating(60_000)]],
        "tilemap": [(8, 8), [*tiles, cel(0, tiles=np.zeros((99, 99)))]],
        "layers": [(8, 8), [layer()] * 30 + [stating(10_000, i) for i in range(30)]],
    }[huge]
    tracemalloc.start()
    with pytest.raises(TexgenError, match=r"^a\.aseprite: too (large|much); the limit"):
        drawn(size, *frames)
    assert tracemalloc.get_traced_memory()[1] < 5_000_000
    tracemalloc.stop()


def test_a_damaged_file_is_read_or_gets_one_line():
    art, rng = np.full((2, 2, 2, 4), 200), np.random.default_rng(0)
    first = [ase.palette([RED]), ase.tileset(0, art), layer(is_group=True), layer(level=1)]
    first += [layer(tileset=0, blend=12), cel(1, art[0]), cel(2, tiles=[[1]])]
    first += [ase.tags(("go", 0, 1, 2, 3)), ase.slice_("s", (0, 0, 0, 2, 2, 1, 1))]
    whole = ase.write("a.ase", (4, 4), first, [cel(1, link=0)], flags=3).read_bytes()
    for length in range(0, len(whole), 7):
        Path("a.ase").write_bytes(whole[:length])
        with pytest.raises(TexgenError, match=r"^a\.ase: [^\n]*damaged[^\n]*$"):
            read_frames(Path("a.ase"), "a", "a")
    for at in [*range(12, 30), *range(128, len(whole))]:
        Path("a.ase").write_bytes(whole[:at] + rng.bytes(1) + whole[at + 1 :])
        with suppress(TexgenError):
            assert read_frames(Path("a.ase"), "a", "a")[0].frames[0].size == (4, 4)
