import numpy as np

from texgen.image.arrays import to_depth, to_float
from texgen.image.colour import from_oklab, to_oklab
from texgen.image.ramps import find_ramps, label_pixels, map_ramp, oklab_of

INK = [20, 16, 24]
GREEN = [[24, 84, 52], [60, 132, 48], [140, 190, 60]]  # shifts from blue-green to yellow-green
BLUE = [[40, 50, 130], [70, 100, 200], [140, 175, 240]]
GREY = [[90, 90, 90], [200, 200, 200]]


def figure():
    """Bands of shades inside an outline."""
    bands = np.array(GREEN * 2 + BLUE + GREY, np.uint8)[:, None].repeat(10, 1)
    outlined = np.full((len(bands) + 2, 12, 4), [*INK, 255], np.uint8)
    outlined[1:-1, 1:-1, :3] = bands
    return np.pad(outlined, ((2, 2), (2, 2), (0, 0)))


def test_oklab_gives_the_published_red_and_comes_back():
    assert np.allclose(to_oklab(np.float32([1, 0, 0])), [0.62796, 0.22486, 0.12585], atol=1e-4)
    colours = np.random.default_rng(0).integers(0, 256, (2000, 3), np.uint8)
    assert np.array_equal(to_depth(from_oklab(to_oklab(to_float(colours))), 8), colours)


def test_a_colour_outside_srgb_keeps_its_lightness_and_hue():
    lab = to_oklab(from_oklab(np.float32([0.9, -0.05, -0.3])))
    assert np.allclose([lab[0], lab[1] / lab[2]], [0.9, 1 / 6], atol=0.005)


def test_shades_group_into_ramps_and_the_outline_is_in_none():
    found = find_ramps([figure()])
    assert [found.colours[ramp].tolist() for ramp in found.ramps] == [GREEN, BLUE, GREY]
    assert found.colours[found.is_outline].tolist() == [INK]
    assert found.areas[found.ramps[0]].tolist() == [20, 20, 20]


def test_an_empty_picture_has_no_ramps():
    assert find_ramps([np.zeros((4, 4, 4), np.uint8)]).ramps == ()


def test_a_mapped_ramp_keeps_its_steps_of_lightness_and_takes_the_other_hue():
    source = np.array(GREEN, np.uint8)
    for target in (BLUE, BLUE[-1:], GREY, [[255, 255, 255]]):
        mapped = oklab_of(map_ramp(source, np.array(target, np.uint8)))
        assert np.allclose(np.diff(mapped[:, 0]), np.diff(oklab_of(source)[:, 0]), atol=0.01)
        assert (mapped[:, 1] > -0.04).all()
    assert (oklab_of(map_ramp(source, np.array(BLUE, np.uint8)))[:, 2] < -0.05).all()


def test_labels_tell_neighbouring_colours_apart_and_skip_what_has_no_alpha():
    old = np.array([[250, 250, 250], [250, 250, 251]], np.uint8)
    picture = np.array([[[*old[0], 9], [*old[1], 255], [*old[1], 0]]], np.uint8)
    assert label_pixels(picture, old).tolist() == [[0, 1, -1]]
