"""Checks on scanned materials that are not part of the repository."""

from pathlib import Path

import pytest

from texgen import Material
from texgen.image.reading import read_picture
from texgen.textures.check import check_tile
from texgen.textures.exemplar import prepare
from texgen.textures.photo_tiles import PhotoTiler
from texgen.textures.set_reading import read_photo
from texgen.textures.texture_sets import find_photos

DATA = Path(__file__).parents[3] / "shared" / "data"
MATERIALS = sorted(DATA.glob("materials/*.jpg"))
pytestmark = pytest.mark.skipif(not DATA.exists(), reason="needs ../shared/data")


@pytest.mark.parametrize(
    ("name", "waves"),
    [("gravel", 0), ("rock_cliff", 0), ("planks_043", 1), ("bricks_066", 2), ("fabric_plaid", 2)],
)
def test_patterns_are_found_only_where_there_are_some(name, waves):
    exemplar = prepare([read_photo(find_photos([DATA / "materials" / f"{name}.jpg"])[0])])
    assert exemplar.waves.any(1).sum() == waves


def test_a_scanned_folder_is_one_photo_with_its_maps():
    (photo,) = find_photos([DATA / "pbr" / "bark"])
    assert list(prepare([read_photo(photo)]).depths) == [
        "color",
        "normal",
        "height",
        "roughness",
        "ao",
    ]


@pytest.mark.parametrize("path", MATERIALS, ids=lambda path: path.stem)
def test_an_artists_tile_passes_the_check(path):
    assert check_tile(read_picture(path).rgb).faults == []


@pytest.mark.parametrize("path", MATERIALS[::3], ids=lambda path: path.stem)
def test_a_crop_fails_the_check_until_it_is_tiled(path):
    color = read_picture(path).rgb
    crop = Material({"color": color[40 : len(color) * 3 // 5, 70:600]})
    assert not check_tile(crop.maps["color"]).tiles
    assert check_tile(PhotoTiler(crop, "native").tile().maps["color"]).faults == []
