import struct
import subprocess
import sys
import zlib
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import OpenImageIO as oiio
import pytest
import tifffile
from pictures import as_bytes, gravel, ramp, save
from PIL import Image, ImageCms, PngImagePlugin

from texgen import TexgenError
from texgen.image.arrays import to_depth, to_float
from texgen.image.colour import to_linear, to_srgb
from texgen.image.reading import passed_over, picture_area, pictures_in, read_picture
from texgen.image.writing import write_picture
from texgen.textures.set_reading import read_photo
from texgen.textures.texture_sets import find_set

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


def psd(planes, has_layers=False, has_merged_picture=True):
    """A Photoshop file of (h, w, channels), uncompressed. With layers, a fourth is transparency."""
    height, width, channels = planes.shape
    bits, stored = 8 * planes.itemsize, planes.astype(planes.dtype.newbyteorder(">"))
    version = struct.pack(">IB", 1, has_merged_picture) + bytes(13)
    resources = b"8BIM\x04\x21\0\0" + struct.pack(">I", len(version)) + version
    extra = bytes(12)  # no mask, no blending ranges, no name
    layer = bytes(18) + b"8BIMnorm\xff\0\0\0" + struct.pack(">I", len(extra)) + extra
    layers = struct.pack(">Ih", len(layer) + 2, -1) + layer + bytes(4) if has_layers else b""
    header = b"8BPS" + struct.pack(">H6xHIIHH", 1, channels, height, width, bits, 3)
    sections = b"".join(struct.pack(">I", len(each)) + each for each in (b"", resources, layers))
    return header + sections + bytes(2) + stored.transpose(2, 0, 1).tobytes()


@pytest.mark.parametrize(
    "suffix", ["avif", "dds", "jfif", "apng", "qoi", "pcx", "jp2", "ppm", "sgi"]
)
def test_whatever_pillow_reads_is_a_picture_in_a_folder_too(suffix):
    Image.fromarray(RAMP).save(f"a.{suffix}", quality=98)
    assert pictures_in(Path()) == [Path(f"a.{suffix}")]
    assert np.abs(to_float(read(f"a.{suffix}").rgb) - ramp()).mean() < 0.01


@pytest.mark.parametrize("suffix", ["ppm", "sgi", "jp2", "psd", "rla"])
def test_16_bits_are_kept_in_the_types_that_pillow_cuts_or_lacks(suffix):
    pixels, path = to_depth(ramp(), 16), Path(f"a.{suffix}")
    path.write_bytes(psd(pixels)) if suffix == "psd" else write_deep(path.name, pixels)
    assert pictures_in(Path()) == [path]
    assert np.array_equal(read(path).rgb, pixels)


def test_a_psd_gives_its_merged_picture_without_the_white_matte():
    matted = np.full((4, 4, 4), (255, 127, 127, 128), np.uint8)  # half-transparent red
    Path("a.psd").write_bytes(psd(matted, has_layers=True))
    assert np.abs(read("a.psd").rgb.astype(int) - (255, 0, 0)).max() <= 2
    assert (read("a.psd").alpha == 128).all()


@pytest.mark.parametrize("name", ["a.psd", "a.tif"])
def test_a_spare_fourth_channel_is_used_when_asked_for_and_else_named(name):
    pixels, notes = np.dstack([RAMP, (RAMP[..., 0] > 99) * np.uint8(255)]), []
    Path("a.psd").write_bytes(psd(pixels))
    Image.frombytes("RGBX", RAMP.shape[1::-1], pixels.tobytes()).save("a.tif")
    save("b.png", RAMP)

    def maps(name, alpha):
        return read_photo(find_set(Path(name), alpha), SimpleNamespace(note=notes.append)).maps

    assert np.array_equal(maps(name, "opacity")["opacity"], pixels[..., 3:])
    assert "opacity" not in maps(name, None) | maps("b.png", "opacity")
    assert ["fourth channel" in str(notes[0]), "no alpha channel" in str(notes[1])] == [True] * 2


def test_a_psd_without_a_merged_picture_is_refused_rather_than_read_as_white():
    Path("a.psd").write_bytes(psd(np.full((4, 4, 3), 255, np.uint8), has_merged_picture=False))
    with pytest.raises(TexgenError, match="Maximize Compatibility"):
        read("a.psd")


@pytest.mark.parametrize("name", ["a.tif", "a.hdr", "a.pfm", "a.exr"])
def test_floats_are_linear_light_unless_they_are_data(name):
    write_deep(name, to_linear(ramp()))
    assert np.abs(read(name).rgb - ramp()).mean() < 0.004
    assert np.abs(read_picture(Path(name), is_data=True).rgb - to_linear(ramp())).max() < 0.01


def test_a_float_tiff_is_written_as_linear_light():
    write_picture(Path("a.tif"), ramp())
    assert np.allclose(oiio.ImageBuf("a.tif").get_pixels(), to_linear(ramp()), atol=1e-6)


@pytest.mark.parametrize("depth", [8, 16])
@pytest.mark.parametrize(("gamma", "is_applied"), [(1, True), (1 / 1.8, True), (1 / 2.2, False)])
def test_a_pngs_gamma_is_applied_to_colour_but_not_to_data(depth, gamma, is_applied):
    stored = to_depth(ramp(), depth)
    write_picture(Path("a.png"), stored)
    chunk, whole = b"gAMA" + struct.pack(">I", round(gamma * 1e5)), Path("a.png").read_bytes()
    chunk = struct.pack(">I", 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
    Path("a.png").write_bytes(whole[:33] + chunk + whole[33:])
    shown = to_depth(to_srgb(to_float(stored) ** (1 / gamma)), depth) if is_applied else stored
    assert np.abs(read("a.png").rgb.astype(int) - shown).max() <= is_applied
    assert np.array_equal(read_picture(Path("a.png"), is_data=True).rgb, stored)


def test_a_pngs_srgb_chunk_overrides_its_gamma():
    chunks = PngImagePlugin.PngInfo()
    chunks.add(b"gAMA", struct.pack(">I", 100_000))
    chunks.add(b"sRGB", b"\0")
    Image.fromarray(RAMP).save("a.png", pnginfo=chunks)
    assert np.array_equal(read("a.png").rgb, RAMP)


@pytest.mark.parametrize("depth", [16, 32])
def test_a_linear_profile_keeps_the_shadows_and_is_applied_once(depth):
    profile = bytearray(swapped_profile())
    at = profile.index(b"para")
    profile[at + 8 : at + 16] = struct.pack(">HHI", 0, 0, 65536)  # the curve y = x ** 1
    light = to_depth(to_linear(ramp() / 4), depth)
    tifffile.imwrite("a.tif", light, photometric="rgb", iccprofile=bytes(profile))
    assert np.abs(to_float(read("a.tif").rgb) - ramp()[..., ::-1] / 4).max() < 0.002


@pytest.mark.parametrize("name", ["a.png", "a.tga", "a.tif", "a.webp", "deep.png", "deep.tif"])
@pytest.mark.parametrize("is_data", [False, True])
def test_colour_and_alpha_are_intact_even_where_alpha_is_zero(name, is_data):
    pixels = np.random.default_rng(0).integers(256, size=(8, 9, 4), dtype=np.uint8)
    pixels[:2, :, 3] = 0
    pixels = to_depth(to_float(pixels), 16) if "deep" in name else pixels
    write_picture(Path(name), pixels)
    picture = read_picture(Path(name), is_data)
    assert np.array_equal(np.dstack([picture.rgb, picture.alpha]), pixels)


@pytest.mark.parametrize("is_premultiplied", [False, True])
def test_an_exrs_alpha_is_divided_out_only_if_it_was_multiplied_in(is_premultiplied):
    alpha = np.random.default_rng(0).uniform(0.05, 1, (64, 96, 1)).astype(np.float32)
    write_deep("a.exr", np.dstack([to_linear(ramp()) * (alpha if is_premultiplied else 1), alpha]))
    assert np.abs(read("a.exr").rgb - ramp()).max() < 0.001
    assert np.array_equal(read("a.exr").alpha, alpha)


def test_a_tiffs_unmarked_fourth_channel_is_data_but_not_transparency():
    pixels = np.dstack([RAMP, RAMP[..., 0]])
    tifffile.imwrite("a.tif", pixels, photometric="rgb", extrasamples=["unspecified"])
    assert read("a.tif").alpha is None
    data = read_picture(Path("a.tif"), is_data=True)
    assert np.array_equal(np.dstack([data.rgb, data.alpha]), pixels)


@pytest.mark.parametrize("name", ["photo.dng", "renamed.tif", "photo.CR3"])
def test_camera_raw_is_refused_as_that_and_its_thumbnail_is_not_read(name):
    tifffile.imwrite(name, RAMP, photometric="rgb", extratags=[(50706, "B", 4, (1, 4, 0, 0))])
    with pytest.raises(TexgenError, match=f"^{name}: a camera's raw file"):
        read(name)


def test_a_folders_other_files_are_named_but_not_an_engines_bookkeeping():
    used = ["a.png", "hero1.png", "item1.aseprite", "item10.png", "logo.psd", "logo2.png", "b.hdr"]
    quiet = ["a.png.meta", "a.png.import", ".DS_Store", "Thumbs.db"]
    for name in [*used, *quiet, "a.psd", "a.NEF", "hero.aseprite", "art.kra", "plan.eps"]:
        Path(name).touch()
    Path("swatches.ase").write_bytes(b"ASEF")
    assert {path.name for path in pictures_in(Path())} == set(used)
    assert passed_over(Path()) == [
        "a.NEF (camera raw)",
        "a.psd (its export is read)",
        "art.kra",
        "hero.aseprite (its export is read)",
        "plan.eps",
        "swatches.ase",
    ]


@pytest.mark.parametrize("suffix", ["avif", "dds", "qoi", "jp2", "sgi", "psd", "hdr", "heic"])
@pytest.mark.parametrize("kept", [0.01, 0.6, 0.9])
def test_the_rarer_types_cut_short_are_named_as_damaged(suffix, kept, capfd):
    path = Path(f"a.{suffix}")
    if suffix in ("psd", "heic"):
        heic = (FIXTURES / "ramp_10bit.heic").read_bytes()
        path.write_bytes(psd(RAMP) if suffix == "psd" else heic)
    else:
        write_deep(path.name, ramp()) if suffix == "hdr" else Image.fromarray(RAMP).save(path)
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * kept)])
    with pytest.raises(TexgenError, match=rf"^{path}: .*damaged[^\n]*$"):
        read(path)
    assert capfd.readouterr().err == ""


def test_a_huge_psd_is_refused_from_its_header():
    whole = psd(RAMP)
    Path("a.psd").write_bytes(whole[:14] + struct.pack(">II", 25_000, 25_000) + whole[22:])
    with pytest.raises(TexgenError, match="too large"):
        read("a.psd")


def test_the_heif_library_is_loaded_only_for_heif():
    save("a.jpg", RAMP)
    code = f"""import pathlib, sys
from texgen.image.reading import read_picture
for name in ("a.jpg", {str(FIXTURES / "ramp_10bit.heic")!r}):
    read_picture(pathlib.Path(name))
    print("pi_heif" in sys.modules)"""
    assert subprocess.check_output([sys.executable, "-c", code]).split() == [b"False", b"True"]
