"""Which file types are pictures. Pillow and OpenImageIO are asked, so there is no list of ours."""

from functools import cache

from PIL import Image

HEIF_SUFFIXES = (".heic", ".heif", ".hif")
ASEPRITE_SUFFIXES = (".ase", ".aseprite")
# An editor's own files, which usually lie beside the pictures that were exported from them.
WORKING_SUFFIXES = (*ASEPRITE_SUFFIXES, ".psd", ".psb")
RAW_SUFFIXES = (
    *(".3fr", ".arw", ".cr2", ".cr3", ".crw", ".dcr", ".dng", ".erf", ".gpr", ".iiq", ".kdc"),
    *(".mef", ".mos", ".mrw", ".nef", ".nrw", ".orf", ".pef", ".raf", ".rw2", ".rwl", ".sr2"),
    *(".srf", ".srw", ".x3f"),
)

# Pillow runs Ghostscript for EPS, and recognises the others without being able to decode them.
_NOT_BY_PILLOW = {"EPS", "BUFR", "GRIB", "HDF5", "MPEG", "WMF"}
# Test patterns; and, in some builds, films, volumes and camera raw.
NOT_BY_OIIO = {"null", "term", "ffmpeg", "openvdb", "ptex", "raw"}

_HEIF_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1")
# Fujifilm, Olympus, Panasonic, Sigma and Minolta. The others' are TIFF files, or Canon's CR3.
_RAW_MAGIC = (b"FUJIFILMCCD-RAW", b"IIRO", b"IIRS", b"MMOR", b"IIU\0", b"FOVb", b"\0MRM")
_SUBFILE_TYPE, _MAKE, _SUB_IFDS, _DNG_VERSION = 254, 271, 330, 50706  # TIFF tags


@cache
def pillow_formats() -> tuple[str, ...]:
    Image.preinit()  # so that the common formats are tried first
    Image.init()
    return tuple(name for name in Image.ID if name not in _NOT_BY_PILLOW)


@cache
def is_picture_suffix(suffix: str) -> bool:
    """For a suffix in lower case."""
    if suffix in (".png", *HEIF_SUFFIXES, *ASEPRITE_SUFFIXES):
        return True
    if suffix in (*RAW_SUFFIXES, ".onnx"):  # a model is a common input, and asking takes 50 ms
        return False
    if Image.registered_extensions().get(suffix) in pillow_formats():
        return True
    import OpenImageIO as oiio

    formats = (
        each.partition(":") for each in oiio.get_string_attribute("extension_list").split(";")
    )
    return any(suffix[1:] in own.split(",") for name, _, own in formats if name not in NOT_BY_OIIO)


def is_heif(head: bytes) -> bool:
    """AVIF has the same container, and Pillow reads that by itself."""
    return head[4:8] == b"ftyp" and head[8:12] in _HEIF_BRANDS and b"avif" not in head


def is_camera_raw(head: bytes, image: Image.Image | None) -> bool:
    """By content. Most raw files are TIFFs, of which Pillow opens the thumbnail as `image`."""
    tags = getattr(image, "tag_v2", {})
    starts_with_thumbnail = tags.get(_SUBFILE_TYPE) == 1 and _MAKE in tags and _SUB_IFDS in tags
    is_canon = head[4:12] == b"ftypcrx " or (head[:4], head[8:11]) == (b"II*\0", b"CR\2")
    return head.startswith(_RAW_MAGIC) or is_canon or starts_with_thumbnail or _DNG_VERSION in tags
