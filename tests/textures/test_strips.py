"""A tile that wraps one way keeps the photo's layout the other way."""

import numpy as np
import pytest
from pictures import gravel, load, save
from scipy import ndimage

from texgen import Material
from texgen.textures.strips import suits_strip

Y, X = np.indices((120, 126))
SOLID = (abs(X % 20 - 10) < ((Y - 10) / 2).clip(0, 6)) | (abs(Y - 45) < 4) | (abs(Y - 95) < 4)
PICKETS = np.dstack([gravel(126)[:120], SOLID * np.uint8(255)])


@pytest.mark.parametrize(("wrap", "size"), [("x", "128"), ("x", "500x100"), ("y", "60x60")])
def test_a_picket_fence_keeps_its_points_and_rails_in_tiles_and_variants(cli, wrap, size):
    turn = (0, 1) if wrap == "y" else (0, 0)
    save("a.png", PICKETS.swapaxes(*turn))
    options = "--wrap", wrap, "--size", size, "--variants", 1, "--seed", 1, "--keep-lighting"
    assert cli("tile", "a.png", *options, "-o", "t.png").status == 0
    for name in ("t.png", "t_1.png"):
        alpha = load(name).swapaxes(*turn)[..., 3] / 255
        zoom = len(alpha) / len(SOLID)
        wanted = ndimage.zoom(SOLID.mean(1), zoom, order=1, grid_mode=True, mode="nearest")
        assert np.abs(alpha.mean(1) - wanted).mean() < 0.03
        row = alpha[round(70 * zoom)] > 0.5
        starts = np.flatnonzero(row & ~np.roll(row, 1))
        assert np.ptp(np.diff(starts, append=starts[0] + len(row))) <= 2


@pytest.mark.parametrize("pixel", [[], ["--pixel"]])
@pytest.mark.parametrize(
    ("wrap", "shape", "made"),
    [("x", (70, 330), (64, 256)), ("y", (330, 70), (256, 64)), ("x", (330, 70), (256, 64))],
)
def test_a_thin_strip_gives_a_long_tile_by_default(cli, wrap, shape, made, pixel):
    save("a.png", gravel(330)[: shape[0], : shape[1]])
    options = "--wrap", wrap, "--keep-lighting", *pixel
    assert cli("tile", "a.png", *options, "-o", "t.png").status == 0
    assert load("t.png").shape[:2] == made


def test_gravel_has_no_layout_so_it_is_grown_and_not_enlarged():
    assert not suits_strip(Material({"color": gravel()}), (1024, 1024), "x", False)
    fence = Material({"color": PICKETS[..., :3], "opacity": PICKETS[..., 3:]})
    assert suits_strip(fence, (1024, 1024), "x", False)
