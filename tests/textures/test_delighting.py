import numpy as np
import pytest
from pictures import as_bytes, clouds, gravel, lit, wall
from scipy import ndimage

from texgen import Material, Networks, UsageError
from texgen.image.resampling import resize
from texgen.textures.delighting import estimate_light, remove_light
from texgen.textures.inference import bundled_network
from texgen.textures.preprocessing import preprocess

SIDE = 400
LIGHTS = {
    "vignette": lambda x, y: 1 - 0.33 * (x * x + y * y),
    "flash": lambda x, y: 1.5 / (1 + 1.2 * (x * x + y * y)) ** 1.5,
    "shadow": lambda x, y: 1 - 0.65 * ndimage.gaussian_filter((x + y / 2 < -0.4) * 1.0, 3),
    "dapple": lambda x, y: 0.68 + 0.32 * np.tanh(25 * (clouds(x.shape, 4, 14) - 0.5)),
}


def delit(color, strength=1.0, usable=None):
    photo = Material({"color": color}, usable)
    return remove_light(photo, estimate_light(photo, bundled_network("delight")), strength)


def light_left(color, truth):
    """The spread of the broad log ratio between a picture and what it should be."""
    a, b = (ndimage.gaussian_filter(each.mean(2), 6) for each in (color, truth))
    return np.log(a / b).std()


@pytest.mark.parametrize("light", LIGHTS)
@pytest.mark.parametrize("truth", [gravel(SIDE), wall(SIDE)], ids=["gravel", "wall"])
def test_most_of_the_light_goes_and_none_of_the_photo(truth, light):
    photo = lit(truth, LIGHTS[light])
    even = delit(photo)
    most = 0.6 if light == "dapple" else 0.4  # small grey shadows could as well be stains
    assert light_left(even.maps["color"], truth) < most * light_left(photo, truth)
    assert even.usable is None


def test_a_shadow_takes_the_colour_of_the_well_lit_part():
    truth = gravel(SIDE)
    shade = ndimage.gaussian_filter((np.indices((SIDE, SIDE))[1] < 150) * 1.0, 3)[..., None]
    even = delit(as_bytes(truth / 255 * (1 - shade * [0.45, 0.39, 0.28]))).maps["color"]
    for part in (np.s_[:, :130], np.s_[:, 170:]):
        assert even[part].mean((0, 1)) == pytest.approx(truth[part].mean((0, 1)), rel=0.09)


def test_the_strength_goes_from_none_through_half_to_all():
    truth = gravel(SIDE)
    photo = lit(truth, LIGHTS["shadow"])
    none, half = (delit(photo, strength).maps["color"] for strength in (0, 0.5))
    assert np.array_equal(none, photo)
    assert light_left(half, truth) == pytest.approx(light_left(photo, truth) / 2, rel=0.25)
    with pytest.raises(UsageError, match="from 0 to 1"):
        Networks(1.5)


def test_moss_is_no_shadow():
    photo, is_moss = gravel(SIDE), clouds((SIDE, SIDE), 1, 16) + clouds((SIDE, SIDE), 2, 3) > 1.12
    photo[is_moss] = photo[is_moss] * [0.55, 0.8, 0.35]
    red, green, _ = np.moveaxis(delit(photo).maps["color"].astype(float), 2, 0)
    assert red[is_moss].mean() < 0.8 * red[~is_moss].mean()
    assert green[is_moss].mean() > red[is_moss].mean()


def test_planks_keep_their_own_tones():
    tones = np.random.default_rng(0).uniform(0.6, 1.1, 10)
    x = np.indices((SIDE, SIDE))[1]
    grain = ndimage.uniform_filter1d(clouds((SIDE, SIDE), 3, 0.7), 30, 0) * 2 - 0.1
    planks = as_bytes((grain * tones[x // 40] * (x % 40 > 1))[..., None] * [0.75, 0.5, 0.3])
    before, after = (
        np.diff(np.log(each.reshape(SIDE, 10, -1).mean((0, 2))))
        for each in (planks, delit(planks).maps["color"])
    )
    assert np.polyfit(before, after, 1)[0] > 0.6


def test_only_black_corners_are_left_out():
    even = delit(lit(gravel(SIDE), lambda x, y: np.exp(-2.6 * (x * x + y * y) ** 2.2)))
    assert not even.mask()[:: SIDE - 1, :: SIDE - 1].any()
    assert even.mask()[100:300, 100:300].all()


def test_a_hole_casts_no_light_on_what_is_around_it():
    photo, usable = gravel(SIDE), np.ones((SIDE, SIDE), bool)
    usable[120:260, 120:260] = False
    holed = delit(photo * usable[..., None], usable=usable).maps["color"]
    assert np.abs(holed.astype(int) - delit(photo).maps["color"])[usable].mean() < 3


@pytest.mark.parametrize("dtype", [np.uint16, np.float32])
def test_a_deep_photo_keeps_its_depth_and_gets_the_same_result(dtype):
    photo, white = lit(gravel(200), LIGHTS["vignette"]), 65535 if dtype == np.uint16 else 1
    deep = delit((photo / 255 * white).astype(dtype)).maps["color"]
    assert deep.dtype == dtype
    assert np.abs(deep / white * 255 - delit(photo).maps["color"]).mean() < 1


def test_a_scanned_set_that_tiles_is_not_touched():
    color = as_bytes(np.dstack([clouds((256, 256)) * clouds((256, 256), 1, 30) * 2] * 3))
    scan = Material({"color": color, "height": color[..., :1]})
    assert np.array_equal(preprocess([scan]).photos[0].maps["color"], color)


@pytest.mark.parametrize("side", [48, 64, 96, 112, 160])
def test_a_small_evenly_lit_picture_keeps_its_contrast(side):
    small = resize(wall(), (side, side))
    assert delit(small).maps["color"].mean(2).std() > 0.9 * small.mean(2).std()
