import numpy as np
import pytest
from PIL import ExifTags, Image
from PIL.TiffImagePlugin import IFDRational

from texgen.image.lens import Lens
from texgen.textures.material import resize_material
from texgen.textures.set_reading import read_material

CANON = {
    "FocalLength": IFDRational(18),
    "FocalPlaneXResolution": IFDRational(6000_000, 878),
    "FocalPlaneResolutionUnit": 2,
    "ExifImageWidth": 6000,
    "ExifImageHeight": 4000,
}


def photo(path, **tags):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    exif.get_ifd(ExifTags.IFD.Exif).update({ExifTags.Base[k]: v for k, v in tags.items()})
    Image.fromarray(np.zeros((40, 30, 3), np.uint8)).save(path, exif=exif)
    return read_material(path)


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp"])
@pytest.mark.parametrize(("tags", "equivalent"), [({"FocalLengthIn35mmFilm": 26}, 26), (CANON, 29)])
def test_the_focal_length_is_read(tmp_path, suffix, tags, equivalent):
    lens = photo(tmp_path / f"a.{suffix}", **tags).lens
    assert lens.focal_length * 43.27 == pytest.approx(equivalent, abs=0.1)


@pytest.mark.parametrize(
    "tags",
    [
        {},
        {"FocalLengthIn35mmFilm": 0},
        {"FocalLengthIn35mmFilm": 65535},
        {"FocalLengthIn35mmFilm": "wide"},
        CANON | {"FocalLength": IFDRational(0, 0)},
    ],
)
def test_a_missing_or_broken_focal_length_is_unknown(tmp_path, tags):
    assert photo(tmp_path / "a.jpg", **tags).lens is None


def test_the_lens_follows_a_crop_and_a_resize(tmp_path):
    whole = photo(tmp_path / "a.jpg", FocalLengthIn35mmFilm=26)
    part = resize_material(whole.cropped(slice(15), slice(20, None)), (30, 40))
    assert part.lens == Lens(2 * whole.lens.focal_length, (1, 0))
