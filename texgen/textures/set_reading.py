"""Read a texture set's files into a material, in texgen's own conventions."""

from functools import lru_cache, partial
from pathlib import Path

import numpy as np

from ..errors import Message, Option, TexgenError
from ..image.arrays import Mask, Pixels, depth_of, is_same, to_depth, to_float, white
from ..image.bleeding import bleed_colour
from ..image.normals import as_opengl, is_dxt5nm, is_normal_map
from ..image.reading import Picture, read_picture, spare_channel
from ..image.resampling import resize, resize_mask, shape_within
from ..progress import SILENT, Progress
from .alpha import ALPHA_MAPS, CLEAR, OPAQUE, guess_use
from .map_matching import FLAT, correlation, has_aspect
from .map_names import INVERSES, Reading, readings
from .material import COLOUR_MAPS, MAPS, Material
from .texture_sets import PhotoFiles, find_set

MARKED = 0.25  # more than this in a mask leaves a pixel out
SAME_RELIEF = 0.5  # correlation of a height's slopes with a normal map's: lower admits other data
SIGN_EVIDENCE = 0.25  # of that correlation, to settle which way up a map is


def read_material(path: Path | str) -> Material:
    """A picture with any scanned maps beside it, or a folder that holds one such set."""
    return read_photo(find_set(Path(path)))


def read_photo(files: PhotoFiles, progress: Progress = SILENT, is_tile: bool = False) -> Material:
    """`is_tile`: it is finished, so nothing in it is cut away, and transparency is opacity."""
    picture, read = read_picture(files.color), lru_cache(1)(read_picture)
    maps, shape = {"color": picture.rgb}, (picture.rgb.shape[0], picture.rgb.shape[1])
    for name, path in list(files.maps.items())[1:]:
        pixels = _as_map(name, read(path, name not in COLOUR_MAPS), files.reading(path))
        # A constant is often saved as a small square.
        if pixels.shape[:2] != shape and np.ptp(pixels, axis=(0, 1)).any():
            _check_shape(path, pixels, shape, f"{files.color.name}, so not its {name} map")
        maps[name] = np.ascontiguousarray(resize(pixels, shape))  # a view would keep all channels
    read.cache_clear()
    usable = _use_alpha(maps, picture, files, is_tile, progress)
    _orient(maps, files)
    if "opacity" in maps and to_float(maps["opacity"].min((0, 1))) >= OPAQUE:
        del maps["opacity"]  # Substance writes one for every material
        progress.note(f"Not used: the opacity of {files.color.name}, since all of it is opaque.")
    return Material({name: maps[name] for name in MAPS if name in maps}, usable, lens=picture.lens)


def lone_map(files: PhotoFiles, pixels: Pixels) -> tuple[str | None, Pixels]:
    """Which map a picture with no colour beside it is, if any, and its pixels as that map."""
    if len(files.maps) > 1:
        return None, pixels
    named = (r for r in readings(files.color.stem) if r.is_sure or r.word == "bump")
    by_map = {INVERSES.get(r.layout.rgb[0], r.layout.rgb[0]): r for r in named}
    as_data = partial(read_picture, files.color, is_data=True)
    if is_normal_map(pixels):
        reading = by_map.get("normal") or readings("normal")[0]
        return "normal", as_opengl(_as_map("normal", as_data(), reading), reading.green or None)
    if (pixels[::7, ::7, 0] == pixels[::7, ::7, 2]).all():
        for name, reading in by_map.items():
            if MAPS.get(name) == 1 and name != "opacity" and len(reading.layout.rgb) == 1:
                return name, _as_map(name, as_data(), reading)
    return None, pixels


def masked(photo: Material, path: Path) -> Material:
    """Without what is white in the mask, or painted on its transparent layer."""
    mask = read_picture(path)
    _check_shape(path, mask.rgb, photo.shape, "the photo, so not its mask")
    is_layer = mask.alpha is not None and mask.alpha.min() == 0
    marks = mask.alpha if is_layer and mask.alpha is not None else mask.rgb.max(2, keepdims=True)
    usable = photo.mask() & resize_mask(to_float(marks[..., 0]) < MARKED, photo.shape)
    if not usable.any():
        raise TexgenError(f"{path}: it covers all of the photo; white is what is left out")
    return Material.of(photo.maps, usable, photo.lens)


def _as_map(name: str, picture: Picture, reading: Reading) -> Pixels:
    channel, held = reading.layout.channels[name]
    if channel == 3 and picture.alpha is not None:
        pixels = picture.alpha
    else:
        pixels = picture.rgb[..., channel : channel + MAPS[name]]
    if name == "normal" and picture.alpha is not None and is_dxt5nm(pixels, picture.alpha):
        return _with_z(np.dstack([picture.alpha, pixels[..., 1]]))
    if name == "normal" and to_float(pixels[..., 2].max()) < FLAT:
        return _with_z(pixels)
    return _inverted(pixels) if held in INVERSES else pixels


def _inverted(pixels: Pixels) -> Pixels:
    return np.asarray(pixels.dtype.type(white(depth_of(pixels))) - pixels)


def _with_z(normal: Pixels) -> Pixels:
    """Rebuild the third channel of a two-channel normal map."""
    xy = to_float(normal[..., :2]) * 2 - 1
    z = np.sqrt((1 - (xy**2).sum(2)).clip(0))
    return np.dstack([normal[..., :2], to_depth(z / 2 + 0.5, depth_of(normal))])


def _use_alpha(
    maps: dict[str, Pixels], picture: Picture, files: PhotoFiles, is_tile: bool, progress: Progress
) -> Mask | None:
    """Put the colour's alpha among the maps if it is one. -> the usable pixels, if it is a mask."""
    alpha, file = picture.alpha, files.color.name
    use: str = files.alpha or files.reading(files.color).layout.alpha
    if alpha is None and use != "none":
        alpha = spare_channel(files.color)
        if alpha is not None and not use:
            spare = f"Not used: the fourth channel of {file}, which is not marked as transparency; "
            progress.note(Message(spare, Option("alpha"), " says what it holds."))
            return None
    if alpha is None or to_float(alpha.min((0, 1))) >= OPAQUE:
        if files.alpha not in (None, "none"):
            found = "no alpha channel was found" if alpha is None else "its alpha is all opaque"
            progress.note(Message(f"{file}: {found}, so ", Option("alpha"), " does nothing."))
        return None
    if "opacity" in maps and is_same(maps["opacity"], alpha):
        return None
    if not use:
        is_empty = not alpha.any() and not np.ptp(maps["color"], (0, 1)).any()
        use = "mask" if is_empty else guess_use(alpha)
        if use == "mask" and is_tile:
            use = "opacity"
        elif "normal" in maps and use == "none" and _slope_match(maps, alpha)[0] > SAME_RELIEF:
            use = "height"
        elif use == "none":
            progress.note(
                Message(
                    f"Not used: the alpha of {file}, which is no cut-out but data; ",
                    Option("alpha"),
                    " says whether it is height, smoothness, roughness or opacity.",
                )
            )
        elif use == "opacity" and not is_tile and use not in maps:
            kept = f"The transparent parts of {file} are kept as holes; "
            progress.note(Message(kept, Option("alpha"), " mask leaves them out instead."))
    name = ALPHA_MAPS.get(use)
    if use == "mask":
        return np.asarray(to_float(alpha[..., 0]) >= OPAQUE)
    if name and name in maps:
        progress.note(f"Not used: the alpha of {file}, since {files.maps[name].name} is.")
    elif name:
        maps[name] = alpha if name == use else _inverted(alpha)
        if name == "opacity":
            maps["color"] = bleed_colour(maps["color"], to_float(alpha[..., 0]) < CLEAR)
    return None


def _orient(maps: dict[str, Pixels], files: PhotoFiles) -> None:
    """Make the normals OpenGL's, and a depth or parallax map white where it is high."""
    if "normal" not in maps:
        return
    across, down = _slope_match(maps, maps["height"]) if "height" in maps else (0.0, 0.0)
    is_depth = "height" in files.maps and "depth" in files.reading(files.maps["height"]).layout.rgb
    if is_depth and across < -SIGN_EVIDENCE:  # tools differ on which end of one is white
        maps["height"] = _inverted(maps["height"])
    green = files.reading(files.maps["normal"]).green if "normal" in files.maps else ""
    if not green and min(abs(across), abs(down)) > SIGN_EVIDENCE:
        green = "gl" if across * down > 0 else "dx"
    maps["normal"] = as_opengl(maps["normal"], green or None)


def _slope_match(maps: dict[str, Pixels], height: Pixels) -> tuple[float, float]:
    """The correlations of the normal map's red and green with OpenGL's for this height."""
    shape = shape_within(height.shape, 256)
    if min(shape) < 2:
        return 0.0, 0.0
    normal, small = (to_float(resize(pixels, shape)) for pixels in (maps["normal"], height))
    down, across = np.asarray(np.gradient(small[..., 0]))
    return correlation(normal[..., 0], -across), correlation(normal[..., 1], down)


def _check_shape(path: Path, pixels: Pixels, shape: tuple[int, int], what: str) -> None:
    if not has_aspect(pixels.shape, shape):
        raise TexgenError(f"{path}: not the shape of {what}")
