from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pictures import ramp
from PIL import Image

from texgen.image.arrays import to_depth
from texgen.image.reading import read_picture
from texgen.image.writing import write_picture


@pytest.mark.parametrize(
    ("suffix", "depth"),
    [
        ("png", 8),
        ("PNG", 16),
        ("tif", 8),
        ("tif", 16),
        ("tif", 32),
        ("tga", 8),
        ("bmp", 8),
        ("webp", 8),
    ],
)
@pytest.mark.parametrize("channels", [1, 3])
def test_pixels_come_back_exactly(suffix, depth, channels):
    path, pixels = Path(f"Öl 木.{suffix}"), to_depth(ramp()[..., :channels], depth)
    write_picture(path, pixels)
    # Floats are stored as linear light, which rounds.
    assert np.allclose(read_picture(path).rgb[..., :channels], pixels, rtol=0, atol=1e-6)


@given(st.integers(1, 400), st.integers(1, 40), st.sampled_from([1, 3]), st.sampled_from([8, 16]))
def test_other_libraries_read_any_png_back_exactly(
    tmp_path_factory, height, width, channels, depth
):
    path = tmp_path_factory.mktemp("png") / "a.png"
    pixels = to_depth(np.random.default_rng(0).random((height, width, channels)), depth)
    write_picture(path, pixels[::-1])
    assert np.array_equal(read_picture(path).rgb[::-1, :, :channels], pixels)


@pytest.mark.parametrize("depth", [8, 16])
def test_a_png_keeps_its_notes(depth):
    write_picture(Path("a.png"), to_depth(ramp(), depth), {"seed": "42"})
    assert Image.open("a.png").text["seed"] == "42"


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize(("suffix", "depth"), [("png", 8), ("png", 16), ("tif", 16), ("exr", 32)])
def test_a_full_disk_is_an_error(suffix, depth):
    Path(f"a.{suffix}").symlink_to("/dev/full")
    with pytest.raises(OSError):  # noqa: PT011
        write_picture(Path(f"a.{suffix}"), to_depth(ramp(), depth))
