"""A row of library.toml, and the texture set that a model is trained on for it."""

import tomllib
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from texgen.image.arrays import Image, Pixels, Plane, to_depth
from texgen.image.colour import to_srgb
from texgen.plain import from_plain
from texgen.textures.material import Material, Pattern
from texgen.textures.seams import wraps

from .photos import BLACK, healed, read_surface, unshaded
from .planes import LUMINANCE, blurred, linear
from .procedural import SURFACES

OUTLIERS = 0.0005  # share of the heights that is clipped at each end, so that 8 bits suffice
ALBEDO_RANGE = (0.012, 0.88)  # linear: charcoal and fresh snow
EVEN_BEYOND = 0.09  # of the width: the blur that `even` takes for blotches


@dataclass(frozen=True)
class Row:
    """The head of library.toml describes the fields."""

    photos: list[str]
    width: float
    depth: float
    pattern: Pattern
    roughness: list[float]
    side: int = 512
    steps: int = 150
    metallic: bool = False
    colour: str | None = None
    saturation: float = 1.0
    contrast: float = 1.0
    even: float = 0.0
    level: float = 0.0
    shadows: float | None = None
    scan: bool = True
    smooth: float = 0.0
    grain: float = 0.0
    heal: list[list[float]] = field(default_factory=list)


def read_table() -> dict[str, Row]:
    text = Path(__file__).with_name("library.toml").read_text(encoding="utf-8")
    return from_plain(dict[str, Row], tomllib.loads(text))


def exemplar(name: str, row: Row, folder: Path) -> Material:
    """Its colour, height and roughness, and any metalness, in 8 bits. It tiles."""
    photos = [read_surface(folder / photo, row.side, row.scan) for photo in row.photos]
    surface = SURFACES[name](np.random.default_rng(0), *photos) if name in SURFACES else photos[0]
    if row.shadows is not None:
        surface = unshaded(surface, row.shadows)
    for spot in row.heal:
        surface = healed(surface, spot)
    albedo = _graded(surface.albedo, row)
    tone = np.log(albedo @ LUMINANCE)
    fine = tone - blurred(tone, 1.5)
    form = surface.height + row.smooth * (blurred(surface.height, 3) - surface.height)
    height = _spanning(form) + row.grain * np.tanh(fine / (2 * fine.std()))
    low, high = row.roughness
    planes = {
        "height": _spanning(height),
        "roughness": low + (high - low) * _spanning(blurred(surface.roughness, 0.8), 0.01),
    }
    if row.metallic:  # its dark parts are grime and holes
        planes["metallic"] = _spanning(tone.clip(None, np.median(tone) - 0.3), 0.02)
    maps = {"color": to_srgb(albedo)} | {key: plane[..., None] for key, plane in planes.items()}
    maps = {key: to_depth(pixels, 8) for key, pixels in maps.items()}
    material = Material(_rolled(maps), depth=row.depth / row.width, pattern=row.pattern)
    return material.at_width(row.width)


def _rolled(maps: dict[str, Pixels]) -> dict[str, Pixels]:
    """So that training sees that it tiles, and leaves its view alone. A joint is like a seam."""
    for shift in range(0, 100, 17):
        if wraps(np.roll(maps["color"], shift, (0, 1))):
            return {name: np.roll(pixels, shift, (0, 1)) for name, pixels in maps.items()}
    raise ValueError("it does not tile")


def _graded(albedo: Image, row: Row) -> Image:
    log = np.log(albedo + BLACK)
    log -= (mean := log.mean((0, 1)))
    log -= row.even * blurred(log, EVEN_BEYOND * log.shape[1])
    log -= row.level * blurred(log, 4).mean(0)
    tone = log.mean(2, keepdims=True)
    graded = np.exp(mean + row.contrast * tone + row.saturation * (log - tone))
    wanted = linear(row.colour)[0] if row.colour else albedo.mean((0, 1))
    return np.asarray((graded * wanted / graded.mean((0, 1))).clip(*ALBEDO_RANGE), np.float32)


def _spanning(plane: Plane, outliers: float = OUTLIERS) -> Plane:
    """From 0 to 1."""
    low, high = np.quantile(plane, [outliers, 1 - outliers])
    return np.asarray(((plane - low) / (high - low)).clip(0, 1), np.float32)
