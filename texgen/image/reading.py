"""Read any picture as a viewer shows it: upright, in sRGB, at its own bit depth."""

import math
import os
import re
import struct
import warnings
from collections.abc import Container, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, cast

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError
from PIL.PngImagePlugin import PngImageFile

from .. import limits
from ..errors import TexgenError
from ..names import listed, natural_key
from ..progress import Progress
from .arrays import DEPTHS, Pixels, Shape, at_depth, depth_of, to_float, unpremultiplied, white
from .aseprite import AsepriteImage
from .aseprite.document import is_aseprite
from .file_types import (
    ASEPRITE_SUFFIXES,
    NOT_BY_OIIO,
    RAW_SUFFIXES,
    WORKING_SUFFIXES,
    is_camera_raw,
    is_heif,
    is_picture_suffix,
    pillow_formats,
)
from .icc import LINEAR, deep_to_srgb, gamma_to_srgb, image_to_srgb
from .lens import Lens, equivalent_lens, pillow_lens

# The comment that marks our own sheets and previews, so that they are not read back as frames.
MADE = "texgen made this from frames"
MAX_LISTED = 20  # unused files, before the rest are only counted

# Pillow's rarer decoders do not always turn damage into an OSError.
_DECODING_ERRORS = (
    OSError,
    ValueError,
    SyntaxError,
    EOFError,
    RuntimeError,
    LookupError,
    struct.error,
)
_PSD = b"8BPS"
_DEEP_FORMATS = ("TIFF", "PPM", "SGI", "JPEG2000", "DDS")  # which Pillow may cut to 8 bits
_WHITE_IS_ZERO = 0
_EXTRA_SAMPLES = 338  # TIFF's tag; its 0 is a channel of unspecified meaning
# Photoshop's version resource, with its flag for a real merged picture off.
_NO_MERGED_PICTURE = re.compile(rb"8BIM\x04\x21\0\0.{4}\0\0\0\x01\0", re.DOTALL)
_PSD_RESOURCE_BYTES = 16_000_000  # that are searched for it
STRAIGHT_SHARE = 0.01  # of translucent pixels; if more outshine their alpha, it is straight

# What file managers and engines leave in a folder.
_BOOKKEEPING = re.compile(r"^\.|\.(db|ini|meta|import|uid)$", re.IGNORECASE)
# What Aseprite's exports add to their source's name: `hero1`, `hero_walk_01`, `hero-Sheet`.
_EXPORT_ENDING = re.compile(r"([-_ .].*|(?<!\d))\d+|[-_ ](sprite)?sheet", re.IGNORECASE)
SHARED_COLOURS = 0.8  # of a frame's pixels, in its sheet: more takes a touched-up export for none
STALE_SECONDS = 60  # by which a source is newer than its export; a checkout takes some


@dataclass(frozen=True)
class Picture:
    """rgb: (h, w, 3) uint8, uint16 or float32. alpha: (h, w, 1) likewise, or None if opaque."""

    rgb: Pixels
    alpha: Pixels | None
    lens: Lens | None = None


def read_picture(path: Path, is_data: bool = False) -> Picture:
    """`is_data` marks non-colour data, such as normals, which gets no colour conversion."""
    with opened(path, is_data) as file:
        return picture_from(file, path, is_data)


def picture_from(file: Any, path: Path, is_data: bool = False) -> Picture:
    """Decode what `opened` yielded. Call it inside that `with` block."""
    if isinstance(file, Image.Image):
        return replace(_read_with_pillow(file, path, is_data), lens=pillow_lens(file))
    lens = equivalent_lens(file.spec().get_int_attribute("Exif:FocalLengthIn35mmFilm"))
    return replace(_read_with_oiio(file, path, is_data), lens=lens)


def read_preview(path: Path, side: int) -> tuple[Picture, Shape]:
    """As data, and its full shape. A JPEG is decoded only down to about `side`, which is faster."""
    with opened(path, True) as file:
        width, height = _size(file)
        if getattr(file, "format", "") == "JPEG":
            file.draft(None, (side, side))
        picture = picture_from(file, path, True)
    is_turned = (picture.rgb.shape[0] > picture.rgb.shape[1]) != (height > width)
    return picture, (width, height) if is_turned else (height, width)


def spare_channel(path: Path) -> Pixels | None:
    """(h, w, 1): a PSD's or TIFF's fourth channel, which viewers hide unless marked as alpha."""
    with opened(path, True) as file:
        if not isinstance(file, Image.Image) and file.format_name() == "psd":
            # OpenImageIO leaves it out. Pillow reads it, but only in 8 bits.
            with suppress(UnidentifiedImageError), Image.open(path, "r", ["PSD"]) as flat:
                return np.asarray(flat)[..., 3:] if flat.mode == "RGBA" else None
        if isinstance(file, Image.Image) or file.spec().nchannels != 4:
            return None
        return picture_from(file, path, True).alpha


def _size(file: Any) -> tuple[int, int]:
    header = file if isinstance(file, Image.Image) else file.spec()
    return int(header.width), int(header.height)


def picture_area(path: Path) -> int:
    """Width times height, from the header alone."""
    with opened(path) as file:
        return math.prod(_size(file))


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
def opened(path: Path, is_data: bool = False) -> Iterator[Any]:
    """A Pillow image; or an OpenImageIO reader, for what Pillow cannot read or would truncate."""
    try:
        with path.open("rb") as file:
            head = file.read(64)
    except OSError as error:
        raise TexgenError(f"{path}: {error.strerror}") from error
    try:
        # Pillow warns of large sizes, which are checked here, and of odd EXIF, which is dropped.
        with warnings.catch_warnings(action="ignore"), ExitStack() as stack:
            is_named_raw = path.suffix.lower() in RAW_SUFFIXES
            if image := None if is_named_raw else _open_with_pillow(path, head):
                stack.enter_context(image)
            if is_named_raw or is_camera_raw(head, image):
                raise TexgenError(f"{path}: a camera's raw file; develop it to TIFF or JPEG first")
            if image:
                _check_size(path, *image.size)
            if head.startswith(_PSD):
                _check_psd(path, head)
            yield _best_reader(path, head, image, is_data, stack)
    except UnidentifiedImageError as error:
        raise TexgenError(f"{path}: not a picture that texgen reads, or damaged") from error
    except Image.DecompressionBombError as error:
        raise _too_large(path) from error
    except _DECODING_ERRORS as error:
        cause = " ".join(str(error).split())
        raise TexgenError(f"{path}: the picture is damaged ({cause})") from error


def _open_with_pillow(path: Path, head: bytes) -> Image.Image | None:
    if is_aseprite(head):
        return AsepriteImage(path)
    if is_heif(head):
        from pi_heif import HeifImageFile

        return cast(Image.Image, HeifImageFile(path))
    # Pillow leaves a PSD's white matte in, and takes a saved selection for transparency.
    if head.startswith(_PSD):
        return None
    with suppress(UnidentifiedImageError, NotImplementedError):
        # Naming the usual format spares loading all of Pillow's plugins.
        return Image.open(path, "r", ["PNG"] if head.startswith(b"\x89PNG") else pillow_formats())
    return None


def _best_reader(
    path: Path, head: bytes, image: Image.Image | None, is_data: bool, stack: ExitStack
) -> Any:
    is_deep_png = head.startswith(b"\x89PNG") and head[24:25] == b"\x10"
    if is_deep_png:  # checked first, since libpng prints its own complaints
        with PngImageFile(path) as png:
            png.verify()
    is_deep = is_deep_png or (image is not None and image.mode.startswith(("I", "F")))
    if image and not is_deep and image.format not in _DEEP_FORMATS:
        return image
    # Pillow drops a channel that is not marked as alpha, where a packed map may hold data.
    is_packed = is_data and getattr(image, "tag_v2", {}).get(_EXTRA_SAMPLES) == (0,)
    if file := _open_with_oiio(path, head):
        stack.callback(file.geterror)  # left unread, it is printed
        spec = stack.enter_context(closing(file)).spec()
        _check_size(path, spec.width, spec.height * spec.depth)
        if not image or is_packed or spec.format.size() > 1:
            return file
    if not image or is_deep:
        raise UnidentifiedImageError
    return image


def _check_psd(path: Path, head: bytes) -> None:
    """Before OpenImageIO opens it, which unpacks its layers."""
    height, width = struct.unpack_from(">II", head, 14)
    _check_size(path, width, height)
    with path.open("rb") as file:
        if _NO_MERGED_PICTURE.search(file.read(_PSD_RESOURCE_BYTES)):
            raise TexgenError(
                f"{path}: it holds layers but no merged picture; "
                "save it with Maximize Compatibility, or export it"
            )


def _too_large(path: Path) -> TexgenError:
    return TexgenError(
        f"{path}: too large; the limit is {limits.PHOTO_PIXELS // 10**6} megapixels "
        f"and {limits.PHOTO_SIDE} pixels a side"
    )


def _check_size(path: Path, width: int, height: int) -> None:
    if width * height > limits.PHOTO_PIXELS or max(width, height) > limits.PHOTO_SIDE:
        raise _too_large(path)


def _read_with_pillow(image: Image.Image, path: Path, is_data: bool) -> Picture:
    if image.format == "HEIF" and image.info["bit_depth"] > 8:
        import pi_heif

        heif = pi_heif.open_heif(path, convert_hdr_to_8bit=False)
        deep = np.atleast_3d(np.asarray(heif).copy())  # a view would dangle once `heif` is freed
        profile = None if is_data else image.info.get("icc_profile")
        return _picture(deep, profile, None, image.has_transparency_data)
    ImageOps.exif_transpose(image, in_place=True)
    profile = None if is_data else image.info.get("icc_profile")
    rgb = np.asarray(image_to_srgb(image, profile))
    if not (is_data or profile):
        rgb = gamma_to_srgb(rgb, _stated_gamma(image.info))
    if not image.has_transparency_data:
        return Picture(rgb, None)
    return Picture(rgb, np.asarray(image.convert("RGBA").getchannel("A"))[..., None])


def _stated_gamma(info: dict[Any, Any]) -> float | None:
    """A PNG's gAMA, which its sRGB chunk overrides."""
    return None if "srgb" in info else info.get("gamma")


def _open_with_oiio(path: Path, head: bytes) -> Any:
    """None if it cannot read the file."""
    import OpenImageIO as oiio

    hints = oiio.ImageSpec()
    hints.attribute("oiio:UnassociatedAlpha", 1)
    hints.attribute("oiio:RawColor", int(not head.startswith(_PSD)))  # a TIFF's inks, for its ICC
    file = oiio.ImageInput.open(str(path), hints)
    (file or oiio).geterror()  # left unread, it is printed at exit
    return file if file and file.format_name() not in NOT_BY_OIIO else None


def _read_with_oiio(file: Any, path: Path, is_data: bool) -> Picture:
    spec, kind = file.spec(), file.format_name()
    depth = {"uint8": 8, "uint16": 16}.get(str(spec.format), 32)
    is_cmyk = spec.get_string_attribute("tiff:ColorSpace") == "CMYK"
    colours = 4 if is_cmyk else 1 if spec.nchannels < 3 else 3
    is_marked = spec.alpha_channel == colours
    has_alpha = is_marked or spec.nchannels == 2 or (is_data and spec.nchannels == colours + 1)
    pixels = file.read_image(
        0, 0, 0, colours + has_alpha, f"uint{depth}" if depth < 32 else "float"
    )
    # Blender's OpenImageIO is older than our floor, and returns pixels for a truncated TIFF.
    if pixels is None or file.has_error:
        raise ValueError("its pixels are cut short or corrupt")
    pixels = np.nan_to_num(pixels, copy=False, posinf=1, neginf=0)
    pixels = _undo_orientation(pixels, spec.get_int_attribute("Orientation"))
    if spec.get_int_attribute("tiff:PhotometricInterpretation", 1) == _WHITE_IS_ZERO:
        pixels[..., 0] = white(depth) - pixels[..., 0]
    is_associated = kind in ("openexr", "tiff") and not spec.getattribute("oiio:UnassociatedAlpha")
    if is_marked and is_associated and not is_data and _is_premultiplied(pixels):
        pixels = unpremultiplied(pixels)
    if is_data:
        return _picture(pixels, None, None, has_alpha)
    if (profile := spec.getattribute("ICCProfile")) is not None and kind != "openexr":
        return _picture(pixels, bytes(profile), None, has_alpha)
    is_float = str(spec.format) in ("half", "float", "double")
    return _picture(pixels, None, LINEAR if is_float else _stated_gamma(png_notes(path)), has_alpha)


def _is_premultiplied(pixels: Pixels) -> bool:
    """Programs mark alpha so by default, even if it holds data. Colour then outshines it."""
    translucent = to_float(pixels[pixels[..., -1] < white(depth_of(pixels))])
    if not len(translucent):
        return False
    brightest = max(1.0, float(pixels[..., :-1].max()) / white(depth_of(pixels)))
    outshines = translucent[:, :-1].max(1) > translucent[:, -1] * brightest + 0.01
    return bool(outshines.mean() <= STRAIGHT_SHARE)


def _picture(
    pixels: Pixels, profile: bytes | None, gamma: float | None, has_alpha: bool
) -> Picture:
    colour, alpha = (pixels[..., :-1], pixels[..., -1:]) if has_alpha else (pixels, None)
    rgb = deep_to_srgb(gamma_to_srgb(colour, gamma), profile)
    return Picture(rgb.astype(DEPTHS[depth_of(pixels)], copy=False), alpha)


def _undo_orientation(pixels: Pixels, orientation: int) -> Pixels:
    """Undo an EXIF orientation, 1 to 8."""
    if orientation in (5, 6, 7, 8):
        pixels = pixels.transpose(1, 0, 2)
    down, across = orientation in (3, 4, 7, 8), orientation in (2, 3, 6, 7)
    return pixels[:: -1 if down else 1, :: -1 if across else 1]


def pictures_in(folder: Path) -> list[Path]:
    """A folder's pictures in natural order, less the working files whose exports are there."""
    found = [path for path in files_in(folder) if _is_named_as_picture(path)]
    exported = _exports(found)
    return [path for path in found if path not in exported]


def _exports(pictures: list[Path]) -> dict[Path, list[Path]]:
    """Each working file that has been exported whole -> the pictures that stand in for it."""
    working = {path for path in pictures if path.suffix.lower() in WORKING_SUFFIXES}
    by_stem, named = {path.stem: path for path in sorted(working)}, dict[str | None, list[Path]]()
    for path in pictures:
        if working and path not in working:
            named.setdefault(_source_of(path, by_stem), []).append(path)
    found = {}
    for source in working:
        files = [source, *named.get(source.stem, [])]
        if files[1:] and _is_exported(*((p.absolute(), p.stat().st_mtime_ns) for p in files)):
            found[source] = files[1:]
    return found


@lru_cache(1024)
def _is_exported(*versions: tuple[Path, int]) -> bool:
    """Whether the other files hold all frames of the first. Each is a path and its time."""
    source, *others = (path for path, _ in versions)
    try:
        with opened(source) as file:
            count = getattr(file, "n_frames", 1)
            return sum(_frames_held(path, source, file) for path in others) >= count
    except TexgenError:
        return True  # a source that cannot be read is no better


def _frames_held(path: Path, source: Path, original: Any) -> int:
    (across, down), count = _size(original), getattr(original, "n_frames", 1)
    is_numbered = path.stem != source.stem and path.stem[-1].isdigit()
    with suppress(TexgenError), opened(path) as file:
        (width, height), frames = _size(file), int(getattr(file, "n_frames", 1))
        is_whole_canvas = abs(width * down - height * across) <= max(across, down)
        if is_numbered:
            return frames if is_whole_canvas and count > 1 else 0
        if is_whole_canvas and frames >= count:
            return frames
        has_room = (width // across) * (height // down) >= count
        if isinstance(original, AsepriteImage) and (has_room or path.with_suffix(".json").exists()):
            frame, sheet = (
                _opaque_colours(picture_from(*each)) for each in ((original, source), (file, path))
            )
            return count if np.isin(frame, sheet).sum() >= SHARED_COLOURS * len(frame) else 0
    return 0


def _opaque_colours(picture: Picture) -> Pixels:
    pixels = at_depth(rgba(picture), 8)
    return np.ravel(pixels[pixels[..., 3] == 255].view(np.uint32))


def _source_of(path: Path, working: dict[str, Path]) -> str | None:
    """The longest of these stems that it is named after, unless it is one of texgen's sheets."""
    for end in range(len(path.stem), 0, -1):
        if source := working.get(path.stem[:end]):
            is_aseprites = source.suffix.lower() in ASEPRITE_SUFFIXES
            if source.stem == path.stem or (
                is_aseprites and _EXPORT_ENDING.fullmatch(path.stem, end)
            ):
                return None if png_notes(path).get("comment") == MADE else source.stem
    return None


def is_picture(path: Path) -> bool:
    return _is_named_as_picture(path) and path.is_file()


def _is_named_as_picture(path: Path) -> bool:
    suffix = path.suffix.lower()
    if _BOOKKEEPING.search(path.name) or not is_picture_suffix(suffix):
        return False
    if suffix == ".ase":  # which is also Adobe's suffix for a palette
        with suppress(OSError), path.open("rb") as file:
            return file.read(4) != b"ASEF"
    return True


def passed_over(folder: Path, used: Container[Path] = ()) -> list[str]:
    """The names of the files that `pictures_in` leaves out, with the cause where it is unclear."""
    pictures = {path for path in files_in(folder) if _is_named_as_picture(path)}
    exports, names = _exports(sorted(pictures)), []
    pictures -= exports.keys()
    for path in files_in(folder):
        if path in pictures or path in used or _BOOKKEEPING.search(path.name):
            continue
        if path.suffix.lower() in RAW_SUFFIXES:
            names.append(f"{path.name} (camera raw)")
        elif path in exports:
            exported = max(each.stat().st_mtime for each in exports[path])
            is_stale = path.stat().st_mtime > exported + STALE_SECONDS
            advice = ", but is older: export it again, or name this file" if is_stale else ""
            names.append(f"{path.name} (its export is read{advice})")
        else:
            names.append(path.name)
    return names


def note_passed_over(paths: Iterable[Path], progress: Progress, used: Container[Path] = ()) -> None:
    """For those of the paths that are folders."""
    for folder in filter(Path.is_dir, paths):
        if names := passed_over(folder, used):
            progress.note(f"Not used in {folder}: {listed(names, MAX_LISTED)}.")


def no_pictures(folder: Path) -> TexgenError:
    others = f", only {listed(names)}" if (names := passed_over(folder)) else ""
    return TexgenError(f"{folder}: no pictures in this folder{others}")


def files_in(folder: Path) -> list[Path]:
    try:
        with os.scandir(folder) as entries:
            names = [entry.name for entry in entries if entry.is_file()]
    except OSError as error:
        raise TexgenError(f"{folder}: {error.strerror}") from error
    return [folder / name for name in sorted(names, key=natural_key)]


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
