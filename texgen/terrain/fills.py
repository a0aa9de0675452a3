"""The plain tiles of one terrain, with their variants: from pixel art, a photo or a model."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from ..image.arrays import at_depth, depth_of, to_depth, to_float
from ..image.clusters import inner
from ..image.palettes import distinct_colours
from ..image.resampling import pixel_size, shape_within
from ..models.model import Model
from ..progress import Progress
from ..textures.description import Description
from ..textures.maps.derive import derive_maps
from ..textures.material import Material, resize_material
from ..textures.photo_tiles import PhotoTiler
from ..textures.pixel_art import MAX_SIDE, MIN_SIDE, PixelTiler
from ..textures.pixelation import SAMPLE_SIDE, Pixelator, sample_of
from ..textures.real_size import PHOTO_WIDTH, guessed_texel, model_texel
from ..textures.seams import Lines, wraps
from ..textures.tiling import ModelTiler
from ..textures.variants import fit_inside, set_inside

# A picture is pixel art if it has at most this side at 1:1, and at most so many colours.
PIXEL_ART = {39: 2**24, 64: 256, MAX_SIDE: 64}
MAX_DECLARED_SIDE = 128  # of a picture that is taken for pixel art on the user's word
# In a tile this small, a seam must be this many times as hard as its hardest inner line.
SMALL_SIDE, MAX_EDGE = 32, 2
WORKING_SIDES = 192, 384  # a small tile's heights are estimated, and its variants cut, this large
WIDTH, MIN_STONES = 1.0, 4  # metres across a tile, or so many stones: fewer repeat visibly
MAX_DRAWN_SIDE = 2048  # of a model, for one tile: more is slow, and shows nothing more
# A high-pass filter's deviation, in tiles, and its strength. Broader blotches repeat as a grid.
HIGH_PASS_SIGMA, HIGH_PASS_STRENGTH = 1 / 7, 0.75


@dataclass(frozen=True)
class Art:
    """Pixel art at 1:1. zoom: by how much its file was enlarged."""

    pixels: Material
    zoom: int

    @property
    def is_flat(self) -> bool:
        return not any(np.ptp(each, (0, 1)).any() for each in self.pixels.maps.values())


Source = Art | Material | Model


def as_art(picture: Material, is_declared: bool) -> Art | None:
    """is_declared: the user asks for pixel art, so a small picture may have any colours."""
    zoom = pixel_size([picture.guide])
    zoom = max(
        n
        for n in range(1, zoom + 1)
        if zoom % n == 0 and (n == 1 or min(picture.shape) >= 2 * MIN_SIDE * n)
    )
    every = slice(None, None, zoom)
    if (side := max(picture.shape) // zoom) > MAX_SIDE:
        return None
    art = picture.cropped(every, every)
    maps = {name: at_depth(x, 8) for name, x in art.maps.items() if name in ("color", "opacity")}
    count = len(distinct_colours(maps["color"].reshape(-1, 3)))
    is_art = any(side <= most and count <= colours for most, colours in PIXEL_ART.items())
    is_art |= is_declared and side <= MAX_DECLARED_SIDE
    return Art(Material(maps), zoom) if is_art else None


def tile_side(source: Source) -> int:
    """Of a picture that is square and seamless already. 0 for anything else."""
    if not isinstance(source, Material) or source.usable is not None:
        return 0
    height, width = source.shape
    return height if height == width and wraps(source.guide) else 0


def pixel_fills(
    source: Source, side: int, count: int, seed: int, progress: Progress
) -> list[Material]:
    """Art that tiles is the first of them, pixel for pixel. Anything else is redrawn as art."""
    if not isinstance(source, Art):
        sample = sample_of(source, progress) if isinstance(source, Model) else _shrunk(source)
        drawer = Pixelator(sample, side)
        first = drawer.tile(seed)
        return [first, *(drawer.other(first, seed, number) for number in range(1, count))]
    art, (height, width) = source.pixels, source.pixels.shape
    if source.is_flat:
        return [
            Material({name: np.tile(x[:1, :1], (side, side, 1)) for name, x in art.maps.items()})
        ]
    has_seam = min(art.shape) >= MIN_SIDE and any(_has_seam(art, axis) for axis in (0, 1))
    if has_seam or side % height or side % width:
        first = PixelTiler(art, side).tile(seed)
        cause = "does not tile" if has_seam else f"is {width}x{height}"
        progress.note(f"It {cause}, so its pixels are rearranged into a {side}x{side} tile.")
    else:
        times = side // height, side // width, 1
        first = art = Material({name: np.tile(x, times) for name, x in art.maps.items()})
    tiler = PixelTiler(art, side)
    others = (tiler.other(first, seed, number) for number in range(1, count))
    return [first, *(set_inside(first, other, hard=True) for other in others)]


def smooth_fills(
    source: Material | Model,
    side: int,
    metres: float | None,
    count: int,
    seed: int,
    progress: Progress,
) -> list[Material]:
    """With heights. A picture that tiles is used whole; otherwise a tile shows about `metres`."""
    working = int(np.clip(4 * side, WORKING_SIDES[0], max(side, WORKING_SIDES[1])))
    is_whole = tile_side(source) > 0
    tiler: ModelTiler | PhotoTiler
    if isinstance(source, Model):
        about = source.described(Description)
        names = [each.name for each in about.maps if each.name in ("color", "opacity", "height")]
        stone = [length / 2 for length in about.least_tile or [0]]
        zoom = min(_span(metres, model_texel(about).metres, stone), MAX_DRAWN_SIDE) / working
        tiler = ModelTiler(source, working, "xy", names, progress, zoom)
        first = tiler.tile(seed)
    elif is_whole:
        first = resize_material(source, (working, working), True)
        tiler = PhotoTiler(first, working, relight=False, progress=progress)
    else:
        tiler = _photo_tiler(source, working, metres, seed, progress)
        first = tiler.tile(seed)
    # Another crop of a photo repeats less than a rearrangement of this one, if no joints must meet.
    crops = isinstance(tiler, PhotoTiler) and not (is_whole or tiler.stone or tiler.has_lattice)
    others = [
        fit_inside(first, tiler.tile(seed ^ number) if crops else tiler.other(first, seed, number))
        for number in range(1, count)
    ]
    first, *others = (_with_height(t if is_whole else _high_passed(t)) for t in (first, *others))
    joined = (first, *(set_inside(first, other) for other in others))
    first, *others = (resize_material(tile, (side, side), True) for tile in joined)
    inside = inner(first.shape)[..., None]  # resampling has mixed their insides into their rims
    return [
        Material({name: np.where(inside, x, first.maps[name]) for name, x in tile.maps.items()})
        for tile in (first, *others)
    ]


def _has_seam(art: Material, axis: int) -> bool:
    """In a small tile, one hard line is usually drawn on purpose, as a slab's bevel is."""
    lines = Lines.of(art.guide, axis)
    is_small = len(lines.steps) <= SMALL_SIDE
    return lines.is_seam() and not (is_small and lines.steps[0] < MAX_EDGE * lines.steps[1:].max())


def _span(metres: float | None, texel: float, stone: list[float] | None) -> float:
    """The source's pixels across a tile. stone: the sides of its usual one, in those pixels."""
    return metres / texel if metres else max(WIDTH / texel, MIN_STONES * min(stone or [0]))


def _shrunk(photo: Material) -> Material:
    return resize_material(photo, shape_within(photo.shape, SAMPLE_SIDE))


def _photo_tiler(
    photo: Material, side: int, metres: float | None, seed: int, progress: Progress
) -> PhotoTiler:
    """All of the photo becomes a tile first, which straightens it and measures its stones."""
    photo = _shrunk(photo)
    tiler = PhotoTiler(photo, progress=progress)
    whole = tiler.tile(seed)
    texel = guessed_texel(tiler.stone, PHOTO_WIDTH / max(photo.shape)).metres
    scale = side / min(_span(metres, texel, tiler.stone) * tiler.scale, *whole.shape)
    return PhotoTiler(whole, side, scale=scale, relight=False, progress=progress)


def _high_passed(tile: Material) -> Material:
    color = to_float(tile.maps["color"])
    blur = HIGH_PASS_SIGMA * len(color)
    spectrum = ndimage.fourier_gaussian(np.fft.fft2(color, axes=(0, 1)), (blur, blur, 0))
    blotches = np.fft.ifft2(spectrum, axes=(0, 1)).real - color.mean((0, 1))
    even = color - np.float32(HIGH_PASS_STRENGTH) * blotches.astype(np.float32)
    return replace(tile, maps=tile.maps | {"color": to_depth(even, depth_of(tile.maps["color"]))})


def _with_height(tile: Material) -> Material:
    tile = tile if "height" in tile.maps else derive_maps(tile)
    maps = {name: x for name, x in tile.maps.items() if name in ("color", "opacity", "height")}
    return Material(maps, depth=tile.depth)
