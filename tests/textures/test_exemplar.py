import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pictures import as_bytes, clouds, courses, gravel, wall

from texgen import Material, TexgenError
from texgen.image.arrays import to_float
from texgen.image.colour import to_linear, to_srgb
from texgen.image.resampling import resize
from texgen.models.bundled import QUILTING_GRAPH
from texgen.models.session import open_session
from texgen.textures.exemplar import prepare, shrink
from texgen.textures.quilting import quilt, stage_inputs
from texgen.textures.seams import wraps

SEAMLESS = as_bytes(np.dstack([clouds((256, 256))] * 3))


def ready(*photos, scale=1.0):
    materials = [p if isinstance(p, Material) else Material({"color": p}) for p in photos]
    return prepare([shrink(material, scale) for material in materials])


def tile(exemplar, shape=(300, 300)):
    layout = np.dstack([clouds((80, 80), 1)] * 3)
    return quilt(open_session(QUILTING_GRAPH.read_bytes(), "detail"), exemplar, layout, shape).maps


def lit(pixels, tilt, vignette):
    y, x = np.indices(pixels.shape[:2]) / len(pixels) * 2 - 1
    light = 1 + tilt * (x + 0.5 * y) - vignette * (x * x + y * y)
    return to_srgb(to_linear(to_float(pixels)) * (light / light.mean())[..., None])


def test_a_photo_that_tiles_is_kept_as_it_is_unless_vignetted():
    assert np.array_equal(ready(SEAMLESS).pixels, SEAMLESS)
    mended = ready(as_bytes(lit(SEAMLESS, 0, 0.2))).pixels
    before = as_bytes(lit(SEAMLESS, 0, 0.2))
    assert (mended.astype(int) - SEAMLESS).std() < 0.7 * (before.astype(int) - SEAMLESS).std()


def test_only_a_picture_that_tiles_is_taken_to_wrap():
    noise = np.random.default_rng(0).integers(256, size=(64, 64, 3), dtype=np.uint8)
    assert wraps(SEAMLESS)
    assert not any(map(wraps, [gravel(), SEAMLESS[:200], SEAMLESS[:, :200], noise]))


def test_several_photos_get_one_exposure_and_no_window_spans_two():
    exemplar = ready(gravel(), as_bytes(to_float(gravel(512)[300:, 300:]) * [0.6, 0.6, 0.8]))
    first, second = exemplar.pixels[:, :256], exemplar.pixels[:212, 257:]
    assert first.mean((0, 1)) == pytest.approx(second.mean((0, 1)), abs=3)
    allowed = 1 - exemplar.guide()[2]
    columns = np.flatnonzero(allowed.any(0)) * exemplar.pixels.shape[1] / allowed.shape[1]
    assert np.abs(columns - 256).min() > exemplar.cell
    assert columns.min() < 256 < columns.max()


@pytest.mark.parametrize("scale", [1.0, 0.6])
def test_colour_under_transparency_changes_nothing_and_the_hole_is_never_copied(scale):
    usable = np.hypot(*(np.indices((400, 400)) - 170)) > 70
    green, magenta = (
        ready(
            Material({"color": np.where(usable[..., None], gravel(400), np.uint8(hidden))}, usable),
            scale=scale,
        )
        for hidden in ([0, 255, 0], [255, 0, 255])
    )
    assert np.array_equal(green.pixels, magenta.pixels)
    green.pixels[~green.usable] = [0, 255, 0]
    color = tile(green, (600, 600))["color"].astype(int)
    assert (color[..., 1] - color[..., 0]).max() < 60


def test_no_window_takes_over_even_where_the_layout_is_the_same_everywhere():
    exemplar = ready(gravel())
    inputs = {"size": (2048, 2048), "window": (0, 0, 1, 1), "channels": [0], "known_plan": []}
    plan = open_session(QUILTING_GRAPH.read_bytes(), "detail").run(
        layout=np.full((3, 8, 8), 0.4, np.float32),
        **stage_inputs(exemplar),
        **{name: np.array(value, np.int64) for name, value in inputs.items()},
    )[1]
    uses = np.unique(plan.reshape(-1, 2), axis=0, return_counts=True)[1]
    assert uses.max() < 0.1 * uses.sum()
    assert len(uses) > 100


def test_a_smooth_material_shows_no_grid():
    exemplar = ready(as_bytes(np.dstack([clouds((256, 256), sigma=8)] * 3)))
    grey = tile(exemplar, (16 * exemplar.cell,) * 2)["color"].mean(2)
    for axis in (0, 1):
        steps = np.abs(grey - np.roll(grey, 1, axis)).mean(1 - axis).reshape(16, -1).mean(0)
        assert steps[0] < 1.15 * steps[[2, -2]].mean()


def test_all_maps_move_together():
    photo = gravel()
    height = photo[..., :1].astype(np.uint16) * 256
    maps = tile(prepare([Material({"color": photo, "height": height})], relight=False))
    assert (maps["color"].dtype, maps["height"].dtype) == (np.uint8, np.uint16)
    assert np.abs(maps["height"][..., 0] / 256 - maps["color"][..., 0]).max() < 1.1


@pytest.mark.parametrize("tilt", [0, -4, 3])
def test_a_bond_is_found_and_levelled(tilt):
    exemplar = ready(wall(tilt=tilt))
    assert np.abs(exemplar.waves[0]) == pytest.approx([1 / 31, 0], abs=2e-4)
    assert np.abs(exemplar.waves[1]) == pytest.approx([1 / 62, 1 / 74], abs=3e-4)
    assert (courses(exemplar.pixels[40:-40, 40:-40]) > 0.97).sum() >= 20


def test_planks_of_uneven_width_run_the_whole_length():
    gaps = np.isin(np.arange(400) // 3, [5, 14, 31, 38, 57, 66, 88, 97, 108, 127])
    photo = as_bytes(np.dstack([clouds((400, 400), 2, 1) * np.where(gaps, 0.2, 1)] * 3))[:380]
    exemplar = prepare([Material({"color": photo})], relight=False)
    dark = (tile(exemplar, (500, round(2 / exemplar.waves[0, 1])))["color"][..., 0] < 60).mean(0)
    assert (dark > 0.99).sum() >= 15
    assert ((dark > 0.1) & (dark < 0.9)).sum() <= 3


def test_gravel_has_no_pattern():
    assert not ready(gravel(512)).waves.any()


@pytest.mark.parametrize("shape", [(64, 64), (64, 1500), (900, 70)])
def test_a_flat_colour_of_any_shape_stays_that_colour(shape):
    color = tile(ready(np.full((*shape, 3), [200, 30, 90], np.uint8)))["color"]
    assert (color == [200, 30, 90]).all()


def test_too_little_picture_is_refused():
    with pytest.raises(TexgenError, match="too small"):
        ready(gravel(5))
    with pytest.raises(TexgenError, match="opaque"):
        ready(Material({"color": gravel()}, np.zeros((256, 256), bool)))


@given(st.integers(2, 700), st.integers(2, 200))
def test_resizing_on_the_torus_commutes_with_repeating(height, width):
    once = resize(SEAMLESS, (height, width), wrap=True)
    twice = resize(np.tile(SEAMLESS, (2, 2, 1)), (2 * height, 2 * width), wrap=True)
    assert np.abs(twice.astype(int) - np.tile(once, (2, 2, 1))).max() <= 1
