from pathlib import Path

import numpy as np
import pytest
from pictures import as_bytes, clouds, gravel, save

from texgen import TexgenError
from texgen.textures.set_reading import read_photo
from texgen.textures.texture_sets import find_photos


def found(names, given="."):
    for name in names:
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).touch()
    return [{k: v.name for k, v in photo.maps.items()} for photo in find_photos([Path(given)])]


def test_a_folder_gives_its_pictures_in_natural_order():
    clutter = [".DS_Store", "Thumbs.db", "._a2.png", "notes.txt", "old.png/a1.png"]
    photos = found([*clutter, "a10.png", "A2.JPG", "a1.heic"])
    assert [photo["color"] for photo in photos] == ["a1.heic", "A2.JPG", "a10.png"]


@pytest.mark.parametrize(
    "names",
    [
        ["wall.jpg", "wall_normal.png", "wall_roughness.jpg"],
        ["color.jpg", "normal_gl.jpg", "roughness.jpg"],
        ["old_wall_diff_2k.jpg", "old_wall_nor_gl_2k.exr", "old_wall_rough_2k.jpg"],
        [f"Bark001_1K-JPG_{n}.jpg" for n in ("Color", "NormalGL", "Roughness", "NormalDX")]
        + ["Bark001.png"],
    ],
)
def test_maps_belong_to_their_photo_and_are_not_photos(names):
    expected = [dict(zip(["color", "normal", "roughness"], names, strict=False))]
    assert found(names) == expected
    assert found(names, names[0]) == expected


def test_a_tiles_maps_are_not_taken_for_the_photos():
    assert found(["wall.jpg", "wall.png", "wall_normal.png"], "wall.jpg") == [{"color": "wall.jpg"}]


def test_a_photo_may_have_a_maps_word_in_its_name():
    names = ["cacao.jpg", "stone_rough.jpg", "stone.jpg", "wall_height.jpg"]
    assert sorted(photo["color"] for photo in found(names)) == sorted(names)


@pytest.mark.parametrize("green", [1, -1])
def test_a_normal_map_of_either_convention_is_read_as_opengl(green):
    down, across = np.gradient(clouds((256, 256), sigma=6) * 10)
    save("a.png", gravel())
    # In OpenGL a slope that rises down the picture faces up, which is more green.
    save("a_normal.png", as_bytes(np.dstack([-across, down * green, np.ones_like(down)]) / 2 + 0.5))
    normal = read_photo(find_photos([Path("a.png")])[0]).maps["normal"]
    assert np.corrcoef(normal[..., 1].ravel(), down.ravel())[0, 1] > 0.99


def test_a_map_of_another_shape_is_refused():
    save("a.png", gravel())
    save("a_ao.png", gravel()[:100, :, 0])
    with pytest.raises(TexgenError, match=r"a_ao\.png: not the shape"):
        read_photo(find_photos([Path("a.png")])[0])
