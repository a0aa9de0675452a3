import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pictures import as_bytes, clouds, edge_jump, gravel, wall
from scipy import ndimage

from texgen import Look, Material, Networks, PhotoTiler, derive_maps
from texgen.image.arrays import to_depth
from texgen.image.normals import handedness, surface_normals
from texgen.textures.inference import STRIDE
from texgen.textures.maps.derive import with_depth
from texgen.textures.maps.relief import from_estimate, from_height
from texgen.textures.preprocessing import preprocess

ROCK = as_bytes(np.dstack([clouds((128, 160))] * 3))


def maps(look=None, wrap="xy", **given):
    return derive_maps(Material(given), look or Look(), wrap).maps


def slopes(normal):
    """How the ground rises down the picture, and across."""
    x, y, z = np.moveaxis(normal / 127.5 - 1, 2, 0)
    return y / z, -x / z


def likeness(a, b):
    return np.corrcoef(np.ravel(a), np.ravel(b))[0, 1]


def test_there_are_four_maps_and_height_has_16_bits():
    made = maps(color=ROCK)
    kinds = {name: (pixels.shape[2], pixels.dtype.itemsize) for name, pixels in made.items()}
    assert kinds == {
        "color": (3, 1),
        "normal": (3, 1),
        "height": (1, 2),
        "roughness": (1, 1),
        "ao": (1, 1),
    }
    assert len(np.unique(made["height"])) > 5000


@given(st.integers(0, 3), st.integers(0, 4))
def test_maps_wrap_since_sliding_the_tile_only_slides_them(down, across):
    shift = STRIDE * down, STRIDE * across
    still, slid = maps(color=ROCK), maps(color=np.roll(ROCK, shift, (0, 1)))
    for name in ("normal", "height", "ao"):
        assert likeness(np.roll(still[name], shift, (0, 1))[..., 0], slid[name][..., 0]) > 0.9


@pytest.mark.parametrize("size", [(97, 61), (300, 700), (900, 1100)])
def test_no_map_has_a_seam_at_any_size(size):
    color = as_bytes(np.dstack([clouds(size, 2, 3)] * 3))
    for pixels in maps(color=color).values():
        for axis in (0, 1):
            steps = np.abs(pixels - np.roll(pixels, 1, axis).astype(float)).mean((1 - axis, 2))
            assert steps[0] < 1.1 * steps[1:].max()


@pytest.mark.parametrize("zoom", [1, 3])
def test_joints_line_up_with_the_colour_at_any_size(zoom):
    color, mortar = (np.kron(each, np.ones((zoom, zoom, 1), each.dtype)) for each in flagstones())
    height = maps(color=color)["height"][..., 0].astype(float)
    match = np.fft.irfft2(np.fft.rfft2(height) * np.fft.rfft2(mortar[..., 0]).conj())
    offset = (np.array(np.unravel_index(match.argmin(), match.shape)) + 9) % len(match) - 9
    assert np.abs(offset).max() <= 1


def test_fine_grain_comes_from_the_full_size_picture_and_speckle_is_no_needle():
    broad = clouds((1024, 1024), 1, 5) + clouds((1024, 1024), 2, 1.2) - 0.5
    fine = np.where(np.indices(broad.shape)[1] // 2 % 2, 0.03, -0.03)  # too fine for the network
    slopes_seen = np.dstack(np.gradient(20 * broad.reshape(256, 4, 256, 4).mean((1, 3)))[::-1])
    color = as_bytes(np.dstack([broad * 0.8 + fine] * 3))
    color[500, 500] = 255
    ground = from_estimate(slopes_seen.astype(np.float32), color, "xy")
    heights = ground.height[..., 0] / 65535 * ground.depth
    detail = heights - ndimage.gaussian_filter(heights, 1.5)
    assert likeness(detail, fine) > 0.2
    assert abs(detail[500, 500]) < 4 * detail.std()


def test_depth_turns_the_height_into_the_normals_own_surface():
    made = derive_maps(Material({"color": ROCK}), Look(normal_strength=1.5))
    heights = made.maps["height"][..., 0] / 65535 * made.depth * ROCK.shape[1]
    gain = np.polyfit(np.ravel(np.gradient(heights)), np.ravel(slopes(made.maps["normal"])), 1)[0]
    assert gain == pytest.approx(1, abs=0.03)


def test_a_height_map_is_rescaled_to_another_depth():
    made = derive_maps(Material({"color": ROCK}))
    deeper = with_depth(made, 2 * made.depth)
    assert deeper.maps["height"].std() == pytest.approx(made.maps["height"].std() / 2, rel=0.01)


def test_metalness_is_set_and_replaces_a_scans():
    assert "metallic" not in maps(color=ROCK)
    scanned = as_bytes(clouds((128, 160))[..., None])
    assert (maps(Look(metallic=1), color=ROCK, metallic=scanned)["metallic"] == 255).all()


def test_the_maps_of_a_photo_are_read_before_its_shading_goes_and_change_no_colour():
    photo = Material({"color": gravel(300)})
    plain = PhotoTiler(photo, 256).tile(1)
    lit, delit = (PhotoTiler(photo, 256, relight=Networks(n, True)).tile(1) for n in (0, 1))
    assert np.array_equal(plain.maps["color"], delit.maps["color"])
    # On the photo, since a tile's contrast also depends on which patches it happens to get.
    before, after = (preprocess([photo], Networks(n, True)).photos[0] for n in (0, 1))
    assert after.maps["color"].std((0, 1))[1] < 0.95 * before.maps["color"].std((0, 1))[1]
    assert np.std(slopes(delit.maps["normal"])) > 0.85 * np.std(slopes(lit.maps["normal"]))


def test_normals_are_the_slopes_of_the_height():
    made = maps(color=ROCK)
    for rise, step in zip(
        slopes(made["normal"]), np.gradient(made["height"][..., 0] * 1.0), strict=True
    ):
        assert likeness(rise, step) > 0.98
    assert handedness(made["normal"]) > 0.5


def cobbles():
    rng = np.random.default_rng(0)
    far = np.linalg.norm(
        np.indices((300, 300)).T[:, :, None] - rng.uniform(0, 300, (60, 2)), axis=3
    )
    mortar = ndimage.morphological_gradient(far.argmin(2), 5, mode="wrap") > 0
    return as_bytes(np.dstack([clouds((300, 300), 1, 1) * 0.6 + 0.45 * mortar] * 3)), mortar


def flagstones():
    mortar = cobbles()[1]
    stone = clouds((300, 300), 1, 1) * 0.5 + 0.3
    return as_bytes(np.dstack([stone * np.where(mortar, 0.25, 1)] * 3)), mortar[..., None]


def masonry(kind):
    if kind == "cobbles":
        return cobbles()
    bricks = wall(444)[:434]
    mortar = bricks[..., 2] > 140
    if kind == "dark":
        bricks = 255 - bricks
    if kind == "as bright":
        bricks[mortar] = bricks[mortar] * 0.38
    return bricks, mortar


@pytest.mark.parametrize("kind", ["pale", "dark", "as bright", "cobbles"])
def test_mortar_lies_below_the_bricks_whatever_its_colour(kind):
    color, mortar = masonry(kind)
    made, faces = maps(color=color), ~ndimage.binary_dilation(mortar, iterations=2)
    assert np.quantile(made["height"][mortar], 0.9) < np.quantile(made["height"][faces], 0.1)
    assert made["ao"][mortar].mean() < made["ao"][faces].mean() - 20


def test_the_look_inverts_steepens_and_sets_roughness_for_derived_and_scanned_maps():
    plain = maps(color=ROCK)
    for source in ({"color": ROCK}, plain):
        changed = maps(Look(True, 2.0, (0.1, 0.3)), **source)
        assert likeness(changed["height"], plain["height"]) < -0.999
        assert likeness(changed["ao"], plain["ao"]) < 0
        gain = np.polyfit(
            np.ravel(slopes(plain["normal"])), np.ravel(slopes(changed["normal"])), 1
        )[0]
        assert gain == pytest.approx(-2, abs=0.05)
        assert 25 <= changed["roughness"].min() < 40 < 62 < changed["roughness"].max() <= 77


def test_scanned_maps_are_kept_and_only_the_missing_are_derived():
    scan = {
        name: as_bytes(clouds((128, 160), i)[..., None])
        for i, name in enumerate(["ao", "roughness"], 1)
    }
    height = (clouds((128, 160), 5, 4)[..., None] * 65535).astype(np.uint16)
    made = maps(color=ROCK, height=height, **scan)
    assert all(
        np.array_equal(made[name], pixels) for name, pixels in (scan | {"height": height}).items()
    )
    assert likeness(slopes(made["normal"])[0], np.gradient(height[..., 0] * 1.0)[0]) > 0.98


@pytest.mark.parametrize("wrap", ["xy", "x"])
def test_height_from_normals_is_not_slanted_though_they_lean(wrap):
    truth = clouds((128, 160), 3, 5)[..., None]
    normal = surface_normals(truth, 15, wrap) + np.uint8([6, 4, 0])
    height = maps(wrap=wrap, normal=normal)["height"]
    assert likeness(height, truth) > 0.98
    assert edge_jump(height, 1) < 1.3


def test_a_gentle_8_bit_slope_gives_no_bands():
    hill = 0.5 + 0.06 * np.sin(np.arange(512) / 512 * 2 * np.pi) * np.ones((64, 1))
    for source in (
        {"height": as_bytes(hill[..., None])},
        {"color": as_bytes(np.dstack([hill] * 3))},
    ):
        red = maps(Look(normal_strength=3), **source)["normal"][0, :, 0].astype(int)
        assert np.abs(np.diff(red)).max() <= 2


def test_an_axis_that_does_not_wrap_gets_no_ridge():
    fading = as_bytes(np.dstack([clouds((128, 160)) * np.linspace(0.3, 1.3, 128)[:, None]] * 3))
    sources = ("x", "color", fading), *((w, "height", fading[..., :1]) for w in ("x", "xy"))
    estimated, given, ridge = (
        abs(slopes(maps(wrap=wrap, **{name: pixels})["normal"])[0][0].mean())
        for wrap, name, pixels in sources
    )
    assert max(estimated, given) < 0.15 * ridge


@pytest.mark.parametrize("shape", [(1, 1), (5, 5), (50, 4000), (300, 300)])
def test_a_flat_colour_is_flat(shape):
    made = maps(color=np.full((*shape, 3), 90, np.uint8))
    assert np.abs(made["normal"] - [127.5, 127.5, 255]).max() <= 0.5
    assert (made["ao"] == 255).all()
    assert np.ptp(made["roughness"]) <= 1


@pytest.mark.parametrize("depth", [8, 30])
def test_a_scans_depth_comes_from_its_normals_however_steep(depth):
    height = to_depth(clouds((128, 128), 1, 6)[..., None], 16)
    found = from_height(height, surface_normals(height, depth), "xy")
    assert found.depth == pytest.approx(depth, rel=0.03)
