import json
from pathlib import Path

import numpy as np
import pytest
from pictures import as_bytes, clouds, fence, load, wall

from texgen import Material, Pixelator
from texgen.image.clusters import inner, lone_pixels
from texgen.image.palettes import pack_rgb


def drawn(color, size, **maps):
    drawer = Pixelator(Material({"color": color, **maps}), size)
    first = drawer.tile(1)
    other = drawer.other(first, 1, 1)
    for name, pixels in first.maps.items():
        if name != "height":
            assert np.array_equal(
                pixels[~inner(first.shape)], other.maps[name][~inner(first.shape)]
            )
    for tile in (first, other):
        codes = pack_rgb(tile.maps["color"])
        assert len(np.unique(codes)) <= 11
        assert lone_pixels(codes).mean() < 0.02
    return first, other


def test_a_wall_gets_straight_courses_of_one_thickness():
    first, other = drawn(wall(320), 32)
    beds = np.flatnonzero((first.maps["height"] == 0).all((1, 2)))
    assert beds.tolist() == [7, 15, 23, 31]
    assert not np.array_equal(first.maps["color"], other.maps["color"])


def test_upright_planks_stay_upright_on_an_oblong_tile():
    wood = (0.8 + 0.1 * clouds((192, 192), 1, (12, 1))) * np.where(np.arange(192) % 32 < 2, 0.4, 1)
    first, _ = drawn(as_bytes(wood[..., None] * [0.7, 0.5, 0.3]), (16, 32))
    assert first.shape == (32, 16)
    assert (first.maps["height"] == 0).all((0, 2)).sum() == 4


def test_fine_grass_becomes_tufts_on_a_flat_green():
    grass = as_bytes((0.8 + 0.3 * clouds((128, 128), 1, 0.6))[..., None] * [0.25, 0.42, 0.15])
    color = drawn(grass, 32)[0].maps["color"]
    assert 0.8 < (color == color[0, 0]).all(2).mean() < 0.97
    assert (color.argmax(2) == 1).all()


def test_a_grille_keeps_its_holes_and_their_rhythm():
    holes = fence(200)[..., None]
    opacity = drawn(np.full((200, 200, 3), 150, np.uint8), 32, opacity=holes)[0].maps["opacity"]
    assert opacity.mean() == pytest.approx(holes.mean(), rel=0.2)
    assert max((opacity == np.roll(opacity, step, 1)).mean() for step in (4, 8, 16)) > 0.9


def test_a_bundled_material_becomes_a_pixel_tileset_for_godot(cli):
    result = cli(
        "tile", "--material", "sand", "--pixel", "--variants", 1, "--format", "godot", "--json"
    )
    assert json.loads(result.out)["files"] == ["sand.png", "sand_1.png", "sand.tres"]
    assert 'type="TileSet"' in Path("sand.tres").read_text()
    assert load("sand_1.png").shape == (32, 32, 3)
    assert len(np.unique(pack_rgb(load("sand_1.png")))) <= 11
