from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pictures import as_bytes, beds, clouds, gravel, load, save, wall
from PIL import ExifTags, Image
from scipy import ndimage
from scipy.spatial import KDTree
from skimage import data

from texgen import Material, TexgenError
from texgen.image.lens import Lens
from texgen.jobs import run_job
from texgen.textures.rectification import analyse, auto_rectify, estimate_view
from texgen.textures.warping import SQUARE_ON, rectify

SHAPE = (360, 480)


def rotation(degrees):
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])


def pose(tilt, turn, roll=0, focal_length=0.625):
    """From the photo's points to the ground's."""
    tilt = np.radians(tilt)
    tilted = [[1, 0, 0], [0, 1 / np.cos(tilt), 0], [0, np.tan(tilt) / focal_length, 1]]
    return rotation(turn) @ tilted @ rotation(roll)


def photograph(ground, to_ground, zoom=600):
    """Of a ground that repeats, with sky above the horizon."""
    y, x = (np.indices(2 * np.array(SHAPE)) + 0.5 - np.reshape(SHAPE, (2, 1, 1))) / 1200
    u, v, nearness = np.tensordot(to_ground, [x, y, np.ones_like(x)], 1)
    rows, columns = (np.floor(zoom * each / nearness.clip(0.01)).astype(int) for each in (v, u))
    seen = ground[rows % ground.shape[0], columns % ground.shape[1]]
    seen[nearness < 0.01] = 220
    return np.asarray(Image.fromarray(seen).reduce(2))


def paving(points, side):
    """Voronoi stones around these points, on a torus."""
    places = np.indices(side).transpose(1, 2, 0)
    distances, cells = KDTree(np.mod(points, side), boxsize=side).query(places, 2)
    tones = np.random.default_rng(0).uniform(0.4, 0.7, len(points))[cells[..., 0]]
    grey = np.where(np.diff(distances)[..., 0] < 3.5, 0.15, tones)
    return as_bytes((grey + 0.2 * (clouds(side, 0, 0.8) - 0.5))[..., None].repeat(3, 2))


BRICKS = wall(420, 30, 70)
HEXAGONS = paving([(i * 39, (j + i % 2 / 2) * 45) for i, j in np.ndindex(6, 5)], (234, 225))
COBBLES = paving(
    30 * np.add([*np.ndindex(14, 14)], np.random.default_rng(1).uniform(0, 0.8, (196, 2))),
    (420, 420),
)


def errors(pixels, to_ground, lens=None):
    """What the estimate leaves: of the perspective, of the log aspect, and the degrees of turn."""
    view = estimate_view(analyse(Material({"color": pixels}, lens=lens)), lens)
    left = view.homography @ np.linalg.inv(to_ground)
    longer, shorter = np.linalg.svd(left[:2, :2])[1]
    turn = (np.degrees(np.arctan2(left[1, 0], left[0, 0])) + 90) % 180 - 90
    return np.linalg.norm(view.perspective - to_ground[2, :2]), np.log(longer / shorter), turn


@pytest.mark.parametrize(
    "angles", [(45, 30, 0), (25, 125, 5), (35, 100, -90), (6, 2, 40), (0, 1, 0), (0, 45, 0)]
)
def test_bricks_get_level_courses_and_true_proportions(angles):
    perspective, aspect, turn = errors(photograph(BRICKS, pose(*angles)), pose(*angles))
    assert perspective < 0.04
    assert aspect < 0.025
    assert abs(turn) < 0.2


def test_the_courses_are_equally_high_and_run_right_across():
    flat = auto_rectify(Material({"color": photograph(BRICKS, pose(38, 25))}))
    spacing = beds(flat.maps["color"])[:-1]
    assert flat.usable is None
    assert len(spacing) >= 6
    assert np.ptp(spacing) <= 2


@pytest.mark.parametrize("ground", [BRICKS, HEXAGONS], ids=["right angles", "hexagons"])
def test_known_angles_reveal_a_long_lens(ground):
    seen = pose(35, 40, focal_length=1.0)
    assert errors(photograph(ground, seen), seen)[1] < 0.04


def test_a_stated_focal_length_gives_the_proportions_where_no_angle_does():
    seen = pose(40, 0, focal_length=1.2)
    photo = photograph(BRICKS, seen)
    assert errors(photo, seen, Lens(1.2))[1] < 0.02
    assert errors(photo, seen)[1] > 0.1


@pytest.mark.parametrize("ground", [COBBLES, gravel(512)], ids=["cobbles", "gravel"])
def test_a_texture_with_no_lines_is_rectified_by_its_gradient(ground):
    seen = pose(35, 20)
    perspective, aspect, _ = errors(photograph(ground, seen), seen)
    assert perspective < 0.15
    assert aspect < 0.06


def uneven_planks():
    gaps = np.isin(np.arange(400) // 3, [5, 14, 26, 42, 64, 94, 130])[:, None]
    return as_bytes((clouds((400, 500), 2, 1) * np.where(gaps, 0.1, 1))[..., None].repeat(3, 2))


def twill():
    y, x = np.indices(SHAPE)
    threads = 0.2 * np.sin((0.87 * y + 0.5 * x) * 2 * np.pi / 4)
    return as_bytes((threads + clouds(SHAPE, 3, 0.7))[..., None].repeat(3, 2))


SQUARE_ON_PHOTOS = {
    "bricks": wall(),
    "upright bricks": wall().swapaxes(0, 1),
    "diagonal tiles": photograph(wall(420, 60, 60)[20:80], pose(0, 45)),
    "hexagons": np.tile(HEXAGONS, (2, 2, 1))[:400, :430],
    "cobbles": COBBLES[:370],
    "gravel": gravel(512),
    "grass": np.dstack([data.grass()] * 3),
    "uneven planks": uneven_planks(),
    "twill": twill(),
    "flat": np.full((300, 300, 3), 90, np.uint8),
}


@pytest.mark.parametrize("name", SQUARE_ON_PHOTOS)
def test_a_square_on_photo_is_not_touched(name):
    photo = Material({"color": SQUARE_ON_PHOTOS[name]})
    assert auto_rectify(photo) is photo


def test_the_far_part_is_left_out_and_more_of_it_if_it_is_out_of_focus():
    sharp = photograph(BRICKS, pose(30, 0))
    far = np.linspace(1.6, -1.4, SHAPE[0]).clip(0, 1)[:, None, None]
    soft = (sharp * (1 - far) + ndimage.gaussian_filter(sharp, (2, 2, 0)) * far).astype(np.uint8)
    rows = np.broadcast_to(np.linspace(0, 1, SHAPE[0], dtype="f")[:, None, None], (*SHAPE, 1))
    kept = [
        auto_rectify(Material({"color": color, "height": rows.copy()})).maps["height"]
        for color in (sharp, soft, photograph(BRICKS, pose(45, 0)))
    ]
    assert min(each.max() for each in kept) > 0.85
    assert kept[0].min() + 0.1 < min(kept[1].min(), kept[2].min())


def test_a_mask_moves_with_the_photo_and_hides_what_it_covers_from_the_estimate():
    color, usable = photograph(BRICKS, pose(30, 20)).copy(), np.ones(SHAPE, bool)
    color[150:260, 180:300], usable[147:263, 177:303] = (0, 255, 0), False
    flat = auto_rectify(Material({"color": color}, usable))
    assert 0.5 < flat.usable.mean() < 0.95
    assert (flat.maps["color"][..., 0] > 0).all()


def folded():
    half = photograph(BRICKS, pose(40, 20))
    return np.asarray(Image.fromarray(np.vstack([half, half[::-1]])).resize(SHAPE[::-1]))


@pytest.mark.parametrize("photo", [photograph(BRICKS, pose(70, 30), 400), folded()])
def test_a_surface_that_recedes_as_no_view_explains_asks_for_corners(photo):
    with pytest.raises(TexgenError, match=r"recedes.*`corners`"):
        auto_rectify(Material({"color": photo}))
    marked = Material({"color": photo}, lens=SQUARE_ON)
    assert auto_rectify(marked) is marked


def test_a_rectangle_from_corners_is_only_touched_up():
    slightly, much = (Material({"color": wall(tilt=t)}, lens=SQUARE_ON) for t in (1.5, 30))
    assert len(beds(auto_rectify(slightly).maps["color"])) >= 11
    assert auto_rectify(much) is much


@settings(max_examples=12)
@given(st.integers(1, 360), st.integers(1, 480), st.sampled_from([1, 257, 4 / 255]))
def test_any_shape_and_depth_is_rectified_or_left(rows, columns, gain):
    dtype = {1: np.uint8, 257: np.uint16}.get(gain, np.float32)
    whole = Material({"color": (OBLIQUE.astype(float) * gain).astype(dtype)}, lens=Lens(0.625))
    part = whole.cropped(slice(-rows, None), slice(columns))
    for photo in (part, replace(part, lens=None)):
        flat = auto_rectify(photo).maps["color"]
        assert flat.dtype == dtype
        assert flat.size > 0.1 * photo.maps["color"].size
        assert flat.max(2).min() > 0  # no pixel comes from outside the photo


OBLIQUE = photograph(BRICKS, pose(30, 20))


def view(path):
    return run_job("photo view", {"photo": path, "output": "."}).facts


def test_the_guessed_corners_give_the_view_that_is_found_by_itself():
    photo = Material({"color": OBLIQUE})
    marked = rectify(photo, view(save("a.png", OBLIQUE))["corners"]).maps["color"]
    found = auto_rectify(photo).maps["color"]
    assert len(beds(marked)) == len(beds(found)) > 4
    assert marked.shape[1] / len(marked) == pytest.approx(found.shape[1] / len(found), rel=0.05)


def test_the_view_is_upright_and_has_no_corners_where_no_plane_fits():
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    facts = view(save("a.jpg", np.rot90(wall()[:200]), exif=exif))
    assert facts["size"] == [400, 200]
    assert facts["corners"] == [(0, 0), (400, 0), (400, 200), (0, 200)]
    assert np.abs(load(facts["picture"]).astype(int) - wall()[:200]).mean() < 8
    assert view(save("b.png", folded()))["corners"] is None


def test_the_command_says_what_it_did_and_keeps_the_exif_to_itself(cli):
    exif = Image.Exif()
    exif[ExifTags.Base.Artist] = "A. Private"
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.FocalLengthIn35mmFilm] = 52
    save("a.png", photograph(BRICKS, pose(40, 0, focal_length=1.2)), exif=exif)
    result = cli("tile", "a.png", "--keep-lighting", "-o", "b.png")
    assert "tilted 40°" in " ".join([result.out, *result.error])
    with Image.open("b.png") as tile:
        assert not tile.getexif()
        assert "Private" not in str(tile.info)


def test_the_command_names_the_photo_and_the_option(cli):
    result = cli("tile", save("a.png", folded()), "--keep-lighting", "-o", "b.png")
    assert result.status == 1
    assert "a.png: the surface recedes" in result.error[-1]
    assert "--corners" in result.error[-1]


@pytest.mark.parametrize("side", [64, 96, 100, 128, 160])
def test_a_small_square_on_photo_is_neither_warped_nor_refused(side):
    photo = Material({"color": gravel(side)})
    assert auto_rectify(photo) is photo
