import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pictures import (
    as_bytes,
    beds,
    blotch,
    clouds,
    grain,
    gravel,
    hardest_line,
    lit,
    same_when_slid,
    wall,
)
from PIL import Image
from scipy import ndimage
from skimage import data

from texgen import Material, TexgenError, UsageError
from texgen.textures.cropping import clear_part
from texgen.textures.photo_tiles import PhotoTiler, tile_shape
from texgen.textures.warping import rectify


def tile(pixels, size="native", seed=1, usable=None, **options):
    return PhotoTiler(Material({"color": pixels}, usable), size, **options).tile(seed).maps["color"]


def rgb(grey):
    return np.dstack([grey] * 3)


def dots(shape, radius=12):
    """Pale discs that never touch, on a grainy ground."""
    rng, marked = np.random.default_rng(0), np.ones(shape, bool)
    for y, x in np.ndindex(shape[0] // 50, shape[1] // 50):
        marked[y * 50 + rng.integers(14, 36), x * 50 + rng.integers(14, 36)] = False
    return rgb(
        as_bytes(
            clouds(shape, 1, 1) - 0.2 + 0.6 * (ndimage.distance_transform_edt(marked) < radius)
        )
    )


def disc_shape(pixels):
    """The usual height and width of the discs."""
    boxes = ndimage.find_objects(ndimage.label(ndimage.binary_opening(pixels[..., 0] > 170))[0])
    return np.median([[s.stop - s.start for s in box] for box in boxes], 0)


@pytest.mark.parametrize("size", ["native", 256, (300, 200), 700])
def test_an_unevenly_lit_photo_gives_an_even_tile_with_no_seam(size):
    photo = lit(gravel(400), lambda x, y: 0.8 + 0.25 * x - 0.15 * (x * x + y * y))
    made = tile(photo, size)
    assert hardest_line(made) < 1.5 < hardest_line(photo)
    assert blotch(made) < 0.4 * blotch(photo)


def test_native_keeps_most_of_the_photo_pixel_for_pixel_and_no_band_is_dull():
    photo = gravel(512)
    made = tile(photo, relight=False)
    assert made.size > 0.7 * photo.size
    runs = {row[x : x + 4].tobytes() for row in photo for x in range(509)}
    assert (
        np.mean([row[x : x + 4].tobytes() in runs for row in made for x in range(0, 400, 9)]) > 0.55
    )
    for axis in (0, 1):
        steps = np.abs(np.diff(made.mean(2), axis=axis)).mean(1 - axis)
        assert ndimage.uniform_filter1d(steps, 24).min() > 0.85 * np.median(steps)


@pytest.mark.parametrize("tilt", [0, 3, -6])
@pytest.mark.parametrize("size", ["native", 256, 1024])
def test_courses_meet_at_the_edges(tilt, size):
    spacing = beds(tile(wall(tilt=tilt), size))
    assert len(spacing) >= 6
    assert np.ptp(spacing) <= 3


def test_tilted_planks_of_uneven_width_are_levelled():
    y, x = np.indices((420, 420))
    gaps = np.isin(
        (y - 0.06 * x * (1 + y / 900) + 40) // 3, [20, 34, 51, 60, 79, 92, 111, 120, 139]
    )
    dark = (
        tile(rgb(as_bytes(clouds((420, 420), 2, 1) * np.where(gaps, 0.1, 1))))[..., 0] < 80
    ).mean(1)
    assert ndimage.label(dark > 0.9)[1] >= 5


def test_a_raw_photograph_in_perspective_gets_straight_courses():
    made = tile(rgb(data.brick()))[..., 0]
    assert ndimage.label((ndimage.maximum_filter1d(made, 5, 1) > 125).mean(0) > 0.9)[1] >= 8


@pytest.mark.parametrize(
    ("size", "scale"), [(256, None), ((400, 200), None), (256, 1), (900, None), (512, 0.6)]
)
def test_nothing_is_squashed_and_only_a_large_photo_is_shrunk(size, scale):
    height, width = disc_shape(tile(dots((500, 750)), size, scale=scale))
    assert height == pytest.approx(width, abs=1.1)
    if scale or size == 900:
        assert width == pytest.approx(23 * (scale or 1), abs=1.6)
    else:
        assert 11 < width < 17


@pytest.mark.parametrize(
    ("shape", "side"),
    [
        ((3000, 4000), 2048),
        ((512, 512), 512),
        ((1080, 1920), 1024),
        ((50, 4000), 32),
        ((800, 900), 512),
        ((9000, 9000), 4096),
    ],
)
def test_the_default_size_is_a_power_of_two_near_the_photos(shape, side):
    assert tile_shape(None, Material({"color": np.empty((*shape, 0))})) == (side, side)


@pytest.mark.parametrize("size", ["native", 200, 600])
def test_a_seed_repeats_and_another_gives_another_tile(size):
    one, again, other = (tile(gravel(384)[:300], size, seed) for seed in (1, 1, 2))
    assert np.array_equal(one, again)
    assert not np.array_equal(one, other)
    # One crop can be the best by far, and a seed then only slides it.
    assert size != 600 or same_when_slid(one, other) < 0.999


def test_a_grown_tile_is_not_the_photo_repeated():
    made = tile(gravel(), 1024, relight=False)
    assert same_when_slid(made[:512], made[512:]) < 0.15
    assert grain(made) == pytest.approx(grain(gravel()), rel=0.1)


@pytest.mark.parametrize("size", ["native", 200, 640])
@pytest.mark.parametrize("centre", [(190, 210), (400, 30)])
def test_what_is_not_usable_never_shows_and_changes_nothing(size, centre):
    usable = np.hypot(*(np.indices((400, 400)) - np.reshape(centre, (2, 1, 1)))) > 60
    green, blue = (
        tile(np.where(usable[..., None], gravel(400), np.uint8(hidden)), size, usable=usable)
        for hidden in ([0, 255, 0], [0, 0, 255])
    )
    assert np.array_equal(green, blue)
    steps = np.abs(np.diff(green.mean(2), axis=0))
    assert ndimage.uniform_filter(steps, 15).min() > 0.2 * steps.mean()  # no flat filling


@pytest.mark.parametrize(
    "shade", [lambda x, y: x + y / 2 < -0.4, lambda x, y: (abs(x) < 0.3) & (y > 0.2)]
)
@pytest.mark.parametrize("photo", [gravel(400), wall()], ids=["gravel", "wall"])
def test_a_cast_shadow_is_removed(photo, shade):
    shaded = lit(photo, lambda x, y: 1 - 0.65 * ndimage.gaussian_filter(shade(x, y) * 1.0, 3))
    assert blotch(tile(shaded, 400)) < 0.25 * blotch(shaded)


def test_a_picture_that_tiles_is_kept_whole():
    seamless = rgb(as_bytes(clouds((256, 256))))
    assert same_when_slid(tile(seamless, None), seamless) == pytest.approx(1)


@pytest.mark.parametrize(("wrap", "axis"), [("x", 1), ("y", 0)])
def test_one_way_wrapping_keeps_all_of_the_other_side(wrap, axis):
    made = tile(gravel(), wrap=wrap)
    assert made.shape[1 - axis] == 256
    steps = np.abs(made.mean(2) - np.roll(made.mean(2), 1, axis)).mean(1 - axis)
    assert (2 * steps / (np.roll(steps, 1) + np.roll(steps, -1))).max() < 1.5


@given(
    st.integers(40, 260),
    st.integers(40, 260),
    st.integers(1, 300),
    st.integers(1, 300),
    st.sampled_from(["xy", "x", "y"]),
)
def test_any_photo_gives_any_size(rows, columns, width, height, wrap):
    for photo in (gravel(260), wall(260, 17, 40)):
        assert tile(photo[:rows, :columns], (width, height), wrap=wrap).shape == (height, width, 3)


@pytest.mark.parametrize("size", ["native", None, 300])
def test_a_flat_colour_stays_that_colour(size):
    assert (tile(np.full((100, 150, 3), [200, 30, 90], np.uint8), size) == [200, 30, 90]).all()


def test_too_little_is_refused():
    with pytest.raises(TexgenError, match="5x5 pixels is too small"):
        tile(gravel(5))
    with pytest.raises(TexgenError, match="opaque"):
        tile(gravel(), usable=np.indices((256, 256)).sum(0) % 9 > 0)


@given(st.integers(0, 10**6))
def test_the_clear_part_is_clear_and_none_is_larger(seed):
    usable = np.random.default_rng(seed).random((7, 9)) > 0.2
    part = usable[clear_part(usable)]
    boxes = [usable[a : b + 1, c : d + 1] for a, b, c, d in np.ndindex(7, 7, 9, 9)]
    assert part.all()
    assert part.size == max(box.size for box in boxes if box.all())


@pytest.mark.parametrize("turn", [(0.6, 0), (0.5, 0.35)])
def test_corners_in_any_order_give_back_round_discs(turn):
    a, b = turn
    about_x = [[1, 0, 0], [0, np.cos(a), -np.sin(a)], [0, np.sin(a), np.cos(a)]]
    about_y = [[np.cos(b), 0, np.sin(b)], [0, 1, 0], [-np.sin(b), 0, np.cos(b)]]
    pose = np.column_stack([(np.array(about_y) @ about_x)[:, :2], [0, 0, 800]])
    seen = (
        np.array([[750, 0, 450], [0, 750, 350], [0, 0, 1]])
        @ pose
        @ [[1, 0, -300], [0, 1, -200], [0, 0, 1]]
    )
    back = np.linalg.inv(seen)
    photo = Image.fromarray(dots((400, 600))).transform(
        (900, 700), Image.PERSPECTIVE, (back / back[2, 2]).ravel()[:8], Image.BICUBIC
    )
    corners = np.array([(600, 400, 1), (0, 0, 1), (0, 400, 1), (600, 0, 1)]) @ seen.T
    flat = rectify(Material({"color": np.asarray(photo)}), corners[:, :2] / corners[:, 2:])
    assert flat.shape[1] / flat.shape[0] == pytest.approx(1.5, rel=0.02)
    back = np.asarray(Image.fromarray(flat.maps["color"]).resize((600, 400)))
    assert np.corrcoef(back.ravel(), dots((400, 600)).ravel())[0, 1] > 0.95


@pytest.mark.parametrize("last", [(300, 5), (60, 60), (0, 0)])
def test_corners_that_are_no_rectangles_are_refused(last):
    with pytest.raises(UsageError, match="`corners`"):
        rectify(Material({"color": gravel()}), [(0, 0), (200, 0), (0, 200), last])
