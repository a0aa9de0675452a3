"""Holes are kept, what is cut away is left out, and data is neither."""

import json
from pathlib import Path

import numpy as np
import pytest
from pictures import as_bytes, clouds, fence, gravel, load, pixel_bricks, save
from scipy import ndimage

from texgen import read_material
from texgen.image.reading import read_picture
from texgen.textures.alpha import guess_use

SIDE = 200
Y, X = np.indices((SIDE, SIDE)) / SIDE
DATA = as_bytes(clouds((SIDE, SIDE), 1, 4))
ERASED = [(0.2, 0.3), (0.7, 0.2), (0.5, 0.6), (0.85, 0.8), (0.15, 0.85)]


@pytest.mark.parametrize(
    ("use", "alpha"),
    [
        ("opacity", fence() / 255),
        ("opacity", ndimage.gaussian_filter(fence(SIDE, 10, 3) / 255, 0.5)),
        ("opacity", clouds((SIDE, SIDE), 1, 3) > 0.33),
        ("opacity", np.hypot(X % 0.5 - 0.25, Y % 0.5 - 0.25) > 0.1),
        ("opacity", X % 0.25 < 0.2),
        ("opacity", 0.5 + 0.3 * np.sin(X * 120) * np.sin(X * 23) < Y),
        ("mask", np.hypot(X - 0.5, Y - 0.5) < 0.48),
        ("mask", (np.hypot(X - 0.3, Y - 0.3) * 8 - 1).clip(0, 1)),
        ("mask", np.all([np.hypot(X - x, Y - y) > 0.06 for x, y in ERASED], 0)),
        ("mask", np.hypot(X - 0.5, Y - 0.5) < 0.3 + 0.2 * clouds((SIDE, SIDE), 1, 1)),
        ("mask", ndimage.rotate(np.ones((SIDE, SIDE)), 20, order=0)),
        ("mask", Y > 0.3),
        ("none", DATA / 255),
        ("none", DATA / 2550),
        ("none", np.full((SIDE, SIDE), 0.8)),
    ],
)
def test_alpha_is_known_by_its_look(use, alpha):
    assert guess_use(as_bytes(alpha * 1.0)[..., None]) == use


def tile(cli, *arguments):
    result = cli("tile", *arguments, "--seed", 1, "--json")
    assert result.status == 0, result.error
    return json.loads(result.out)


def assert_is_a_fence(alpha):
    """No wire is broken, also where the tile repeats, and no hole is fogged."""
    solid = np.roll(alpha, np.array(alpha.shape) // 2, (0, 1)) > 127
    labels = ndimage.label(~solid)[0]
    inner = np.setdiff1d(labels, [0, *labels[[0, -1]].ravel(), *labels[:, [0, -1]].ravel()])
    areas = np.bincount(labels.ravel())[inner]
    assert len(areas) > 10
    assert areas.max() < 1.35 * areas.min()
    assert solid.mean() == pytest.approx(fence().mean() / 255, abs=0.04)
    assert alpha[ndimage.maximum_filter(alpha, 7, mode="wrap") < 128].max() <= 3


@pytest.mark.parametrize("size", [128, 320])
def test_a_fence_of_one_colour_keeps_its_wires_whole_when_cropped_grown_or_varied(cli, size):
    save("fence.png", np.dstack([np.full((SIDE, SIDE, 3), 20, np.uint8), fence()]))
    facts = tile(cli, "fence.png", "--size", size, "--variants", 1)
    first, other = (load(each["color"]) for each in (facts["maps"], *facts["variants"]))
    assert facts["maps"].keys() == {"color"}
    for pixels in (first, other):
        assert_is_a_fence(pixels[..., 3])
        assert np.abs(pixels[..., :3].astype(int) - 20).max() <= 6
    assert np.array_equal(first[0], other[0])


def test_a_trained_model_has_opacity_and_emission(cli):
    save("fence.png", np.dstack([gravel(SIDE), fence()]))
    save("fence_emission.png", fence()[..., None] // 255 * np.uint8([200, 80, 0]))
    assert cli("train", "sgan", "fence.png", "--steps", 2, "-o", "f.onnx").status == 0
    maps = tile(cli, "--onnx", "f.onnx", "--size", 256, "--maps")["maps"]
    opacity, emission = load(maps["opacity"]), load(maps["emission"])
    assert np.array_equal(
        load(tile(cli, "--onnx", "f.onnx", "--size", 256)["output"])[..., 3], opacity
    )
    assert np.corrcoef(opacity.ravel(), emission[..., 0].ravel())[0, 1] > 0.9
    assert_is_a_fence(opacity)


def test_pixel_art_keeps_its_holes_and_its_palette(cli):
    art = pixel_bricks((30, 40))
    art = np.dstack([art, (art[..., 0] != 210) * np.uint8(255)])
    pixels = load(tile(cli, save("art.png", art), "--pixel", "--size", 60)["output"])
    assert {*np.unique(pixels[..., 3])} == {0, 255}
    assert {*map(tuple, pixels[pixels[..., 3] > 0])} <= {*map(tuple, art.reshape(-1, 4))}
    assert pixels[..., 3].mean() == pytest.approx(art[..., 3].mean(), rel=0.1)


def test_the_colour_under_holes_changes_nothing():
    for name, hidden in (("a", 0), ("b", 255)):
        colour = np.where(fence()[..., None], gravel(SIDE), np.uint8(hidden))
        save(f"{name}.png", np.dstack([colour, fence()]))
    assert np.array_equal(
        read_material("a.png").maps["color"], read_material("b.png").maps["color"]
    )


@pytest.mark.parametrize("suffix", [".tga", ".tif", ".webp", ".exr", ".jpg"])
def test_every_file_type_keeps_the_holes(cli, suffix):
    save("a.png", np.dstack([np.full((64, 64, 3), 90, np.uint8), fence(64, 16, 5)]))
    tile(cli, "a.png", "-o", f"out{suffix}")
    assert Path(f"out_opacity{suffix}").exists() == (suffix == ".jpg")
    opacity = read_material(f"out{suffix}").maps["opacity"]
    assert (opacity > opacity.max() / 2).mean() == fence(64, 16, 5).mean() / 255


def test_data_in_alpha_gives_an_opaque_tile_and_is_named_or_used_as_the_user_says(cli):
    colour, data = (
        as_bytes(clouds((64, 64))[..., None] * [1, 0.8, 0.6]),
        as_bytes(clouds((64, 64), 1)),
    )
    save("a.png", np.dstack([colour, data]))
    result = cli("tile", "a.png", "--keep-lighting", "-o", "b.png")
    assert (result.status, read_picture(Path("b.png")).alpha) == (0, None)
    assert "Not used: the alpha of a.png" in result.error[0]
    assert load("b.png").mean() == pytest.approx(colour.mean(), abs=1)
    save("a_roughness.png", data)
    maps = tile(cli, "a.png", "--maps", "--alpha", "smoothness")["maps"]
    assert load(maps["roughness"]).mean() == pytest.approx(255 - data.mean(), abs=0.01)
    assert load(tile(cli, "a.png", "--alpha", "opacity")["output"])[..., 3].mean() == data.mean()


def test_holes_are_left_out_when_the_user_calls_them_a_mask(cli):
    holes = np.hypot(X % 0.5 - 0.25, Y % 0.5 - 0.25) > 0.04
    save("a.png", np.dstack([gravel(SIDE), holes * np.uint8(255)]))
    assert load(tile(cli, "a.png", "--size", 64, "--alpha", "mask")["output"]).shape[2] == 3
    assert "opacity" in read_material("a.png").maps


@pytest.mark.parametrize("command", [("tile", "--maps", "--size", "native"), ("maps",)])
def test_relief_follows_the_wires_and_no_network_sees_the_colour_under_holes(cli, command):
    wires, made = fence(112)[..., None], []
    for name, under in (("a", 0), ("b", as_bytes(clouds((112, 112), 3, 6))[..., None])):
        save(f"{name}.png", np.where(wires, gravel(112), under).astype(np.uint8))
        save(f"{name}_opacity.png", wires[..., 0])
        Path("out").mkdir(exist_ok=True)
        result = cli(command[0], f"{name}.png", *command[1:], "-o", "out", "--json")
        files = json.loads(result.out)["maps"]
        height, solid = load(files["height"]) / 65535, load(files["opacity"]) > 127
        assert np.corrcoef(height.ravel(), solid.ravel())[0, 1] > 0.85
        assert height[~ndimage.maximum_filter(solid, 9, mode="wrap")].max() < 0.01
        made.append((np.sort(height[solid]), load(files["color"])[..., :3][solid].mean()))
    assert made[0][0] == pytest.approx(made[1][0], abs=0.01)
    assert made[0][1] == pytest.approx(made[1][1], abs=0.5)
