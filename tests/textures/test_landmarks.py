import numpy as np
from pictures import as_bytes, clouds

from texgen import Material
from texgen.textures.landmarks import landmark_map
from texgen.textures.photo_tiles import PhotoTiler


def ground(with_leaf):
    pixels = as_bytes(clouds((260, 260), 0, 1.5))[..., None].repeat(3, 2)
    if with_leaf:
        pixels[np.hypot(*(np.indices((260, 260)) - 120)) < 8] = 190, 110, 90
    return pixels


def test_a_leaf_is_a_landmark_and_plain_ground_has_few():
    marks = landmark_map(ground(True), np.ones((260, 260), bool), 48, False)
    assert marks[60, 60] == 1
    assert landmark_map(ground(False), np.ones((260, 260), bool), 48, False).mean() < 0.15


def test_a_grown_tile_shows_a_leaf_less_than_half_as_often_as_the_photo_does():
    tile = PhotoTiler(Material({"color": ground(True)}), 900, relight=False).tile(1).maps["color"]
    photo_share, tile_share = (
        (x[..., 0] - x[..., 2].astype(int) > 50).mean() for x in (ground(True), tile)
    )
    assert tile_share < 0.5 * photo_share
