import struct
import zlib
from pathlib import Path

import numpy as np
import OpenImageIO as oiio
import pytest
import tifffile
from pictures import as_bytes, gravel, ramp, save
from PIL import Image, ImageCms

from texgen import TexgenError
from texgen.image.arrays import to_depth, to_float
from texgen.image.colour import to_linear
from texgen.image.reading import picture_area, read_picture
from texgen.image.writing import write_picture

FIXTURES = Path(__file__).parents[1] / "fixtures"
RAMP = as_bytes(ramp())


def read(name):
    return read_picture(Path(name))


def write_deep(name, pixels, **attributes):
    spec = oiio.ImageSpec(
        pixels.shape[1],
        pixels.shape[0],
        pixels.shape[2],
        pixels.dtype.name.replace("float32", "float"),
    )
    for key, value in attributes.items():
        spec.attribute(key, value)
    file = oiio.ImageOutput.create(name)
    assert file.open(name, spec)
    assert file.write_image(np.ascontiguousarray(pixels))
    file.close()


def swapped_profile():
    """sRGB with its red and blue primaries exchanged."""
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    return srgb.replace(b"rXYZ", b"?XYZ").replace(b"bXYZ", b"rXYZ").replace(b"?XYZ", b"bXYZ")


@pytest.mark.parametrize("kind", ["png", "jpeg", "webp", "tiff", "tga", "bmp"])
@pytest.mark.parametrize("name", ["photo.JPG", "Öl & 'Şa' 木.png", "no extension"])
def test_a_picture_is_read_whatever_it_is_called(kind, name):
    Image.fromarray(RAMP).save(
        name, kind, **{"jpeg": {"quality": 98}, "webp": {"lossless": True}}.get(kind, {})
    )
    assert np.abs(to_float(read(name).rgb) - ramp()).max() < 0.03
    assert picture_area(Path(name)) == 64 * 96


@pytest.mark.parametrize(
    ("mode", "suffix"),
    [
        ("L", "png"),
        ("1", "png"),
        ("1", "tif"),
        ("P", "gif"),
        ("P", "tif"),
        ("CMYK", "tif"),
        ("LA", "png"),
    ],
)
def test_every_mode_gives_what_a_viewer_shows(mode, suffix):
    image = Image.fromarray(RAMP).convert(mode)
    image.save(f"a.{suffix}")
    assert np.array_equal(read(f"a.{suffix}").rgb, image.convert("RGB"))


def test_a_cmyk_jpeg_is_not_inverted():
    Image.fromarray(RAMP).convert("CMYK").save("a.jpg", quality=98)
    assert np.abs(to_float(read("a.jpg").rgb) - ramp()).max() < 0.03


def test_a_transparent_palette_entry_becomes_alpha():
    image = Image.fromarray(RAMP).quantize(8)
    image.save("a.png", transparency=3)
    assert np.array_equal(read("a.png").alpha[..., 0] == 0, np.asarray(image) == 3)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_rotation_is_undone_alike_at_8_and_16_bits(orientation):
    exif = Image.Exif()
    exif[274] = orientation
    save("shallow.png", RAMP, exif=exif)
    save("shallow.tif", RAMP, exif=exif)
    write_deep("deep.tif", RAMP.astype(np.uint16) * 257, Orientation=orientation)
    upright = read("shallow.png").rgb
    assert np.array_equal(read("deep.tif").rgb // 257, upright)
    assert np.array_equal(read("shallow.tif").rgb, upright)
    if orientation == 6:
        assert np.array_equal(upright, np.rot90(RAMP, -1))


def test_heic_is_upright_and_keeps_ten_bits():
    rotated, deep = (read(FIXTURES / f"ramp_{name}.heic").rgb for name in ("rotated", "10bit"))
    assert (rotated.dtype, deep.dtype) == (np.uint8, np.uint16)
    assert np.abs(to_float(rotated) - ramp()).mean() < 0.01
    assert np.abs(to_float(deep) - ramp()).mean() < 0.01


def test_a_colour_profile_is_applied_to_colour_but_not_to_data():
    save("a.jpg", RAMP, icc_profile=swapped_profile(), quality=100, subsampling=0)
    tifffile.imwrite("a.tif", to_depth(ramp(), 16), photometric="rgb", iccprofile=swapped_profile())
    for name in ("a.jpg", "a.tif"):
        assert np.abs(to_float(read(name).rgb) - ramp()[..., ::-1]).max() < 0.02
        assert np.abs(to_float(read_picture(Path(name), is_data=True).rgb) - ramp()).max() < 0.02
    assert read("a.tif").rgb.dtype == np.uint16


@pytest.mark.parametrize("suffix", ["png", "tif"])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_16_bits_are_kept_exactly(suffix, channels):
    pixels = np.random.default_rng(0).integers(65536, size=(8, 9, channels), dtype=np.uint16)
    if suffix == "png":
        write_deep("a.png", pixels, **{"oiio:UnassociatedAlpha": 1})
    else:
        kind, extra = "rgb" if channels > 2 else "minisblack", ["unassalpha"] * (1 - channels % 2)
        tifffile.imwrite("a.tif", pixels.squeeze(), photometric=kind, extrasamples=extra or None)
    picture = read(Path(f"a.{suffix}").rename("wrong.jpg"))
    colour = pixels[..., : 3 if channels > 2 else 1]
    assert np.array_equal(picture.rgb, np.broadcast_to(colour, (8, 9, 3)))
    assert (
        picture.alpha is None if channels % 2 else np.array_equal(picture.alpha, pixels[..., -1:])
    )


def test_16_bit_cmyk_and_white_is_zero_are_shown_right():
    inks = np.dstack([1 - ramp(), np.zeros((64, 96))])
    tifffile.imwrite("inks.tif", to_depth(inks, 16), photometric="separated")
    tifffile.imwrite("negative.tif", to_depth(1 - ramp()[..., 0], 16), photometric="miniswhite")
    assert np.abs(to_float(read("inks.tif").rgb) - ramp()).max() < 0.01
    assert np.abs(to_float(read("negative.tif").rgb)[..., 0] - ramp()[..., 0]).max() < 0.01


def test_exr_is_linear_light_and_keeps_its_range():
    light = to_linear(ramp()) * 4
    write_deep("in.exr", light)
    write_picture(Path("out.exr"), read("in.exr").rgb)
    assert read("in.exr").rgb.max() > 1.5
    assert np.allclose(oiio.ImageBuf("out.exr").get_pixels(), light, rtol=1e-4, atol=1e-6)


@pytest.mark.parametrize(
    "name", ["a.png", "a.jpg", "a.webp", "a.tif", "deep.png", "deep.tif", "deep.exr"]
)
@pytest.mark.parametrize("kept", [0, 0.002, 0.6])
def test_a_file_cut_short_is_named_as_damaged(name, kept, capfd):
    write_picture(Path(name), to_depth(to_float(gravel()), 16 if "deep" in name else 8))
    whole = Path(name).read_bytes()
    Path(name).write_bytes(whole[: int(len(whole) * kept)])
    with pytest.raises(TexgenError, match=f"^{name}: .*damaged"):
        read(name)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("size", [(15_000, 10_000), (32_768, 10), (60_000, 60_000)])
@pytest.mark.parametrize("bits", [8, 16])
def test_a_huge_picture_is_refused_from_its_header(size, bits):
    def chunk(kind, body):
        return (
            struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))
        )

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", *size, bits, 2, 0, 0, 0))
    Path("a.png").write_bytes(b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", b"x"))
    with pytest.raises(TexgenError, match="too large"):
        read("a.png")
