import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pictures import as_bytes, clouds, edge_jump, wall
from scipy import ndimage

from texgen import Look, Material, derive_maps
from texgen.image.normals import handedness, surface_normals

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


@given(st.integers(0, 127), st.integers(0, 159))
def test_maps_wrap_since_sliding_the_tile_only_slides_them(down, across):
    still, slid = maps(color=ROCK), maps(color=np.roll(ROCK, (down, across), (0, 1)))
    for name, pixels in still.items():
        assert np.abs(np.roll(pixels, (down, across), (0, 1)).astype(int) - slid[name]).max() <= 2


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
    edge = [
        abs(slopes(maps(wrap=wrap, color=fading)["normal"])[0][0].mean()) for wrap in ("x", "xy")
    ]
    assert edge[0] < 0.1 * edge[1]


@pytest.mark.parametrize("shape", [(1, 1), (5, 5), (50, 4000), (300, 300)])
def test_a_flat_colour_is_flat(shape):
    made = maps(color=np.full((*shape, 3), 90, np.uint8))
    assert np.abs(made["normal"] - [127.5, 127.5, 255]).max() <= 0.5
    assert (made["ao"] == 255).all()
    assert np.ptp(made["roughness"]) <= 1
