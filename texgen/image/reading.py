"""Read any picture as a viewer shows it: upright, in sRGB, at its own bit depth."""

import re
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError
from PIL.PngImagePlugin import PngImageFile

from .. import limits
from ..errors import TexgenError
from ..names import natural_key
from .arrays import DEPTHS, Pixels, at_depth, depth_of, to_depth, to_float, white
from .colour import to_srgb
from .icc import deep_to_srgb, image_to_srgb
from .lens import Lens, equivalent_lens, pillow_lens

# Pillow opens more formats, but runs external programs for some of them.
_PILLOW_FORMATS = ("PNG", "JPEG", "HEIF", "WEBP", "TIFF", "BMP", "GIF", "TGA")
_EXR = b"v/1\x01"
_WHITE_IS_ZERO = 0
_TIFF = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")

_SUFFIX = re.compile(r"\.(png|jpe?g|hei[cf]|webp|tiff?|tga|bmp|gif|exr)", re.IGNORECASE)


@dataclass(frozen=True)
class Picture:
    """rgb: (h, w, 3) uint8, uint16 or float32. alpha: (h, w, 1) likewise, or None if opaque."""

    rgb: Pixels
    alpha: Pixels | None
    lens: Lens | None = None


def read_picture(path: Path, is_data: bool = False) -> Picture:
    """`is_data` marks non-colour data, such as normals, which gets no colour conversion."""
    with opened(path) as file:
        return picture_from(file, path, is_data)


def picture_from(file: Any, path: Path, is_data: bool = False) -> Picture:
    """Decode what `opened` yielded. Call it inside that `with` block."""
    if isinstance(file, Image.Image):
        return replace(_read_with_pillow(file, path, is_data), lens=pillow_lens(file))
    lens = equivalent_lens(file.spec().get_int_attribute("Exif:FocalLengthIn35mmFilm"))
    return replace(_read_with_oiio(file, is_data), lens=lens)


def picture_area(path: Path) -> int:
    """Width times height, from the header alone."""
    with opened(path) as file:
        header = file if isinstance(file, Image.Image) else file.spec()
        return int(header.width * header.height)


def is_grey(path: Path) -> bool:
    """Whether the file holds one channel, apart from any alpha."""
    with opened(path) as file:
        if isinstance(file, Image.Image):
            return file.mode in ("1", "L", "LA")
        return bool(file.spec().nchannels < 3)


def png_notes(path: Path) -> dict[Any, Any]:
    """A PNG's text chunks and other header fields. Empty for any other file."""
    with suppress(OSError, ValueError, SyntaxError), PngImageFile(path) as image:
        return dict(image.info)
    return {}


@contextmanager
def opened(path: Path) -> Iterator[Any]:
    """A Pillow image, or an OpenImageIO reader above 8 bits, which Pillow would truncate."""
    try:
        with path.open("rb") as file:
            head = file.read(32)
    except OSError as error:
        raise TexgenError(f"{path}: {error.strerror}") from error
    deep_png = head.startswith(b"\x89PNG") and head[24:25] == b"\x10"
    try:
        # Pillow warns of large sizes, which are checked here, and of odd EXIF, which is dropped.
        with warnings.catch_warnings(action="ignore"):
            if deep_png:  # checked first, since libpng prints its own complaints
                with Image.open(path) as image:
                    _check_size(path, *image.size)
                    image.verify()
            if deep_png or head.startswith((_EXR, *_TIFF)):
                with closing(_open_with_oiio(path)) as deep:
                    _check_size(path, deep.spec().width, deep.spec().height)
                    if deep.spec().format.size() > 1:
                        yield deep
                        return
            import pi_heif

            pi_heif.register_heif_opener()
            with Image.open(path, "r", _PILLOW_FORMATS) as image:
                _check_size(path, *image.size)
                yield image
    except UnidentifiedImageError as error:
        raise TexgenError(f"{path}: not a picture that texgen reads, or damaged") from error
    except Image.DecompressionBombError as error:
        raise _too_large(path) from error
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        raise TexgenError(f"{path}: the picture is damaged ({error})") from error


def _too_large(path: Path) -> TexgenError:
    return TexgenError(
        f"{path}: too large; the limit is {limits.PHOTO_PIXELS // 10**6} megapixels "
        f"and {limits.PHOTO_SIDE} pixels a side"
    )


def _check_size(path: Path, width: int, height: int) -> None:
    if width * height > limits.PHOTO_PIXELS or max(width, height) > limits.PHOTO_SIDE:
        raise _too_large(path)


def _read_with_pillow(image: Image.Image, path: Path, is_data: bool) -> Picture:
    profile = None if is_data else image.info.get("icc_profile")
    if image.format == "HEIF" and image.info["bit_depth"] > 8:
        import pi_heif

        deep = np.asarray(pi_heif.open_heif(path, convert_hdr_to_8bit=False))
        return _picture(np.atleast_3d(deep), profile, image.has_transparency_data)
    ImageOps.exif_transpose(image, in_place=True)
    if not image.has_transparency_data:
        return Picture(np.asarray(image_to_srgb(image, profile)), None)
    alpha = np.asarray(image.convert("RGBA").getchannel("A"))[..., None]
    return Picture(np.asarray(image_to_srgb(image, profile)), alpha)


def _open_with_oiio(path: Path) -> Any:
    import OpenImageIO as oiio

    hints = oiio.ImageSpec()
    hints.attribute("oiio:UnassociatedAlpha", 1)
    hints.attribute("oiio:RawColor", 1)
    file = oiio.ImageInput.open(str(path), hints)
    if not file:
        oiio.geterror()  # left unread, it is printed at exit
        raise ValueError("its header cannot be read")
    return file


def _read_with_oiio(file: Any, is_data: bool) -> Picture:
    spec, is_exr = file.spec(), file.format_name() == "openexr"
    depth = 16 if str(spec.format) == "uint16" else 32
    is_cmyk = spec.get_string_attribute("tiff:ColorSpace") == "CMYK"
    colours = 4 if is_cmyk else 1 if spec.nchannels < 3 else 3
    has_alpha = spec.alpha_channel == colours or spec.nchannels == 2
    pixels = file.read_image(0, 0, 0, colours + has_alpha, "uint16" if depth == 16 else "float")
    if pixels is None:
        file.geterror()
        raise ValueError("its pixels are cut short or corrupt")
    pixels = np.nan_to_num(pixels, posinf=1, neginf=0)
    pixels = _undo_orientation(pixels, spec.get_int_attribute("Orientation"))
    if spec.get_int_attribute("tiff:PhotometricInterpretation", 1) == _WHITE_IS_ZERO:
        pixels[..., 0] = white(depth) - pixels[..., 0]
    if has_alpha and not spec.get_int_attribute("oiio:UnassociatedAlpha"):
        alpha = to_float(pixels[..., -1:])
        pixels[..., :-1] = to_depth(to_float(pixels[..., :-1]) / alpha.clip(1e-4), depth)
    if is_exr and not is_data:
        pixels[..., :colours] = to_srgb(pixels[..., :colours])
    profile = None if is_data else spec.getattribute("ICCProfile")
    return _picture(pixels, None if profile is None else bytes(profile), has_alpha)


def _picture(pixels: Pixels, profile: bytes | None, has_alpha: bool) -> Picture:
    colour, alpha = (pixels[..., :-1], pixels[..., -1:]) if has_alpha else (pixels, None)
    return Picture(deep_to_srgb(colour, profile).astype(DEPTHS[depth_of(pixels)]), alpha)


def _undo_orientation(pixels: Pixels, orientation: int) -> Pixels:
    """Undo an EXIF orientation, 1 to 8."""
    if orientation in (5, 6, 7, 8):
        pixels = pixels.transpose(1, 0, 2)
    down, across = orientation in (3, 4, 7, 8), orientation in (2, 3, 6, 7)
    return pixels[:: -1 if down else 1, :: -1 if across else 1]


def pictures_in(folder: Path) -> list[Path]:
    """A folder's pictures in natural order. Hidden files and sub-folders are skipped."""
    try:
        found = [p for p in folder.iterdir() if is_picture(p)]
    except OSError as error:
        raise TexgenError(f"{folder}: {error.strerror}") from error

    return sorted(found, key=lambda path: natural_key(path.name))


def is_picture(path: Path) -> bool:
    return bool(_SUFFIX.fullmatch(path.suffix)) and not path.name.startswith(".") and path.is_file()


def rgba(picture: Picture) -> Pixels:
    """(h, w, 4) uint8 or uint16, with straight alpha."""
    depth = min(16, depth_of(picture.rgb))
    rgb = at_depth(picture.rgb, depth)
    if picture.alpha is None:
        return np.dstack([rgb, np.full(rgb.shape[:2], white(depth), rgb.dtype)])
    return without_hidden_colour(np.dstack([rgb, at_depth(picture.alpha, depth)]))


def without_hidden_colour(pixels: Pixels) -> Pixels:
    """Zero the RGB of fully transparent pixels, so that equal sprites compare equal."""
    return np.asarray(pixels * (pixels[..., 3:] > 0))
