from functools import cache

import numpy as np
import pytest
from pavings import SHAPE, paving, stones_in, whole_share
from pictures import clouds, gravel, load, save
from scipy import ndimage

from texgen import Material
from texgen.image.normals import slopes_of_normals
from texgen.models.bundled import QUILTING_GRAPH
from texgen.models.session import open_session
from texgen.textures.photo_tiles import PhotoTiler
from texgen.textures.stones import laying
from texgen.textures.stones.atlas import with_only_picks
from texgen.textures.stones.bond import Courses, Irregular, Repeat
from texgen.textures.stones.cells import PICK
from texgen.textures.stones.segmentation import segment
from texgen.textures.stones.tiles import StoneTiler

KINDS = {"courses": Courses, "basket": Repeat, "rubble": Irregular}


@cache
def quilting():
    return open_session(QUILTING_GRAPH.read_bytes(), "quilting", "cpu")


def tiler(kind, usable=None, **maps):
    color, joints = paving(kind)
    photo = Material({"color": color} | maps, usable)
    return StoneTiler(photo, segment(photo, joints), quilting, "cpu")


def seeded(seed=1):
    return np.random.default_rng(seed)


@pytest.mark.parametrize("kind", KINDS)
def test_a_grown_tile_has_whole_stones_of_the_photos_size_in_its_bond(kind):
    stones = tiler(kind)
    assert isinstance(stones.paving.bond, KINDS[kind])
    tile = stones.grown((448, 560), seeded()).tile.maps["color"]
    assert whole_share(tile, kind) > 0.97
    sizes = [np.median(stones_in(*each)[0]) for each in ((tile, "xy"), (paving(kind)[0], ""))]
    assert sizes[0] == pytest.approx(sizes[1], rel=0.15)


@pytest.mark.parametrize(
    ("kind", "wrap"), [("courses", "xy"), ("basket", "xy"), ("rubble", "xy"), ("courses", "x")]
)
def test_a_crop_keeps_the_photos_own_pixels_and_has_whole_stones_across_the_wrap(kind, wrap):
    tile = tiler(kind).cropped(None, wrap, True, seeded()).tile.maps["color"]
    assert whole_share(tile, kind, wrap) > 0.97
    runs = {row[x : x + 5].tobytes() for row in paving(kind)[0] for x in range(SHAPE[1] - 5)}
    assert (
        np.mean([row[x : x + 5].tobytes() in runs for row in tile for x in range(0, 200, 9)]) > 0.1
    )
    assert (len(tile) == SHAPE[0]) == (wrap == "x")


def test_a_few_stones_are_drawn_alike_from_their_atlas_and_in_any_chunks(monkeypatch):
    stones = tiler("rubble")
    mason, plan = stones.mason, stones.grown((448, 560), seeded()).plan[:3]
    assert with_only_picks(mason.paving, plan).pixels.size < mason.paving.pixels.size
    monkeypatch.setattr(laying, "CHUNK", 100)
    packed, near = mason.draw(plan, (448, 560))
    monkeypatch.setattr(laying, "CHUNK", 560)
    monkeypatch.setattr(laying, "with_only_picks", lambda paving, plan: paving)
    whole, distance = mason.draw(plan, (448, 560))
    shown = distance < 2
    assert 0.002 < shown.mean() < 0.2
    assert np.allclose(near[shown], distance[shown], atol=1e-3)
    assert np.abs(packed.maps["color"].astype(int) - whole.maps["color"])[shown].max() <= 1


def test_stones_that_are_moved_by_half_a_pixel_keep_their_grain():
    stones = tiler("courses")
    plan = stones.unchanged(None).plan
    plan[:, :2] += 0.5
    plan[:, PICK + 1] = 1  # the gain of its colour
    drawn, distance = stones.mason.draw(plan, SHAPE)
    tones = drawn.maps["color"].mean(2), ndimage.shift(paving("courses")[0].mean(2), 0.5)
    found, cubic = ((x - ndimage.gaussian_filter(x, 2))[distance < -6].std() for x in tones)
    assert found == pytest.approx(cubic, rel=0.06)


def test_normals_turn_with_their_stone():
    # Each stone is a dome, so in any pose its slopes must point to its middle.
    def domes(color):
        is_stone = np.pad(color[..., 2] > color[..., 0], 60, "wrap")
        height = ndimage.gaussian_filter(ndimage.distance_transform_edt(is_stone), 2)
        return np.dstack(np.gradient(height / 2)[::-1])[60:-60, 60:-60]

    slopes = domes(paving("rubble")[0])
    normal = np.dstack([slopes * [-1, 1], np.ones(SHAPE)])
    normal = (normal / np.linalg.norm(normal, axis=2, keepdims=True) + 1) * 127.5
    stones = tiler("rubble", normal=normal.round().astype(np.uint8))
    laid = stones.grown((300, 300), seeded())
    assert len(np.unique(laid.plan[:, PICK] % len(stones.paving.poses))) > 8
    found, expected = slopes_of_normals(laid.tile.maps["normal"]), domes(laid.tile.maps["color"])
    assert np.corrcoef(found.ravel(), expected.ravel())[0, 1] > 0.9


def test_grain_and_shadows_forbid_the_poses_that_would_turn_them():
    color, joints = paving("basket")
    streaks = np.random.default_rng(0).normal(0, 10, (SHAPE[0], 1, 1))
    grained = tiler("basket", color=(color + streaks).clip(0, 255).astype(np.uint8)).paving.poses
    assert len(grained) == 4
    assert (grained[:, 0, 1] == 0).all()
    shadow = 1 - 0.6 * np.roll(joints, -4, 0)[..., None]
    shaded = tiler("basket", color=(color * shadow).astype(np.uint8)).paving.poses
    assert (shaded[:, 0, 0] == 1).all()


def test_an_odd_stone_is_laid_less_often_than_its_share_and_the_others_evenly():
    color, joints = paving("basket")
    color = color.copy()
    color[112:168, 112:140][joints[112:168, 112:140] == 0] = 40, 190, 220
    stones = tiler("basket", color=color)
    plan = stones.mason.plan((1120, 1120), seeded(), None)
    uses = np.bincount((plan[:, PICK] // len(stones.paving.poses)).astype(int))
    odd = stones.paving.colours[:, 2].argmax()
    assert uses[odd] < 0.5 * uses.mean()
    assert uses.max() < 2 * uses.mean()


def test_masked_stones_never_show():
    usable = np.hypot(*(np.indices(SHAPE) - 170.0)) > 22
    stones = tiler(
        "courses",
        usable,
        color=np.where(usable[..., None], paving("courses")[0], np.uint8([0, 255, 0])),
    )
    for laid in (stones.cropped(None, "xy", True, seeded()), stones.grown((400, 400), seeded())):
        pixels = laid.tile.maps["color"].astype(int)
        assert (pixels[..., 1] - pixels[..., 0]).max() < 100


def test_a_variant_has_the_same_border_and_other_whole_stones_within():
    stones = tiler("rubble")
    laid = stones.grown((400, 400), seeded())
    first, other = (
        laid.tile.maps["color"],
        stones.varied(laid, laid.tile, (0, 0), seeded(2)).maps["color"],
    )
    changed = np.abs(first.astype(int) - other).max(2) > 2
    assert changed.mean() > 0.25
    assert not np.roll(changed, 15, 0)[:30].any()
    assert not np.roll(changed, 15, 1)[:, :30].any()
    assert whole_share(other, "rubble") > 0.97


def test_joints_that_close_no_stones_are_not_trusted():
    color, joints = paving("rubble")
    broken = joints * (clouds(SHAPE, 0, 14) > 0.5)
    assert segment(Material({"color": np.full_like(color, 128)}), broken) is None


def test_the_command_chooses_by_itself_and_says_what_it_did(cli):
    save("wall.png", paving("rubble")[0])
    grown = cli(
        "tile",
        "wall.png",
        "--size",
        500,
        "--seed",
        1,
        "--variants",
        1,
        "--keep-lighting",
        "-o",
        "t.png",
    )
    assert "stones irregularly" in grown.out
    assert min(whole_share(load(name), "rubble") for name in ("t.png", "t_1.png")) > 0.9
    assert "stones" in cli("tile", "wall.png", "--size", "600x300", "--wrap", "x").out
    save("gravel.png", gravel(128))
    assert "quilting" in cli("tile", "gravel.png", "--size", 200).out


@pytest.mark.parametrize("shape", [(250, 256), (200, 256), (140, 256)])
def test_the_default_size_is_cropped_from_the_photo(shape):
    photo = PhotoTiler(Material({"color": gravel()[: shape[0], : shape[1]]}), relight=False)
    photo.tile()
    assert photo.synthesis == "crop"
