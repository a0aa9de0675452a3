"""Terrain sets, materials as pixel art, and palette swaps, each beside the plain way to do it."""

from itertools import product

import numpy as np
from PIL import Image
from scipy import ndimage

import texgen
from texgen.image.clusters import SIDES, lone_pixels
from texgen.image.palettes import nearest_colours, pack_rgb, palette_of
from texgen.image.ramps import oklab_of
from texgen.textures.pixelation import sample_of

from .harness import SHARED, publish
from .terrain_pictures import PICO_8, model

SIDE, SEEDS = 32, range(100, 105)
MATERIALS = ("bark", "bricks", "cliff", "leaves", "planks", "sand", "stone_wall")


def _flat(level: int) -> list[texgen.Material]:
    return [texgen.Material({"color": np.full((SIDE, SIDE, 3), level, np.uint8)})]


def _noisy_mask(marks: np.ndarray, seed: int, variants: int, is_shared: bool) -> np.ndarray:
    """Bilinear corners plus a noise tile, which is one for all or differs between variants."""
    random = np.random.default_rng(seed)
    noise = ndimage.gaussian_filter(
        random.normal(size=(variants, SIDE, SIDE)), (0, 2, 2), mode="wrap"
    )
    picks = random.integers(1 if is_shared else variants, size=np.subtract(marks.shape, 1))
    field = np.block([[noise[n] for n in row] for row in picks]) * 0.25 / noise.std()
    places = (np.indices(field.shape) + 0.5) / SIDE
    return ndimage.map_coordinates(marks * 2.0 - 1, places, order=1) + field > 0


def borders() -> None:
    sets = {seed: texgen.make_terrain(_flat(0), _flat(255), seed, pixel=True) for seed in SEEDS}
    methods = {
        "texgen": lambda marks, seed: sets[seed].paint(marks, seed)[..., 0] > 0,
        "One noise tile": lambda marks, seed: _noisy_mask(marks, seed, 4, True),
        "A noise tile for each variant": lambda marks, seed: _noisy_mask(marks, seed, 4, False),
    }
    rows = [["Border", "steps at a seam", "steps elsewhere", "lone pixels", "wander", "repeat"]]
    for name, paint in methods.items():
        scores = []
        for seed in SEEDS:
            cover = paint(np.random.default_rng(seed).random((25, 25)) < 0.5, seed)
            steps = (cover[1:] != cover[:-1]).mean(1)
            depths = paint(np.arange(2)[:, None].repeat(65, 1), seed).sum(0).reshape(-1, SIDE)
            at_seams = steps[SIDE - 1 :: SIDE].mean()
            lone = lone_pixels(cover, SIDES)[1:-1, 1:-1].sum()
            repeat = depths.mean(0).var() / depths.var()
            scores.append([at_seams, steps[SIDE - 2 :: SIDE].mean(), lone, depths.std(), repeat])
        forms = ".2%", ".2%", ".0f", ".1f", ".0%"
        rows.append([name, *map(format, np.mean(scores, 0), forms)])
    publish("terrain", rows)


def pixel_tiles() -> None:
    scores = {"texgen": [], "Shrunk, in 8 colours": []}
    for name in MATERIALS:
        ours = texgen.Pixelator(sample_of(model(name)), SIDE).tile(SEEDS[0]).maps["color"]
        small = texgen.generate_tile(model(name), SIDE, SEEDS[0], zoom=8).maps["color"]
        palette = palette_of(small.reshape(-1, 3), 8)
        shrunk = palette[nearest_colours(oklab_of(small.reshape(-1, 3)), oklab_of(palette))]
        for found, tile in zip(scores.values(), (ours, shrunk.reshape(small.shape)), strict=True):
            codes = pack_rgb(tile)
            found.append([len(np.unique(codes)), lone_pixels(codes).mean()])
    rows = [
        [name, *map(format, np.mean(found, 0), (".1f", ".1%"))] for name, found in scores.items()
    ]
    publish("pixelation", [["Pixel tile", "colours", "lone pixels"], *rows])


def _hue_turned(colours: np.ndarray, seed: int) -> np.ndarray:
    hsv = np.array(Image.fromarray(colours[None]).convert("HSV"))
    hsv[..., 0] += np.random.default_rng(seed).integers(32, 224, dtype=np.uint8)
    return np.asarray(Image.frombytes("HSV", (len(colours), 1), hsv.tobytes()).convert("RGB"))[0]


def recolourings() -> None:
    palette = np.array([list(bytes.fromhex(word)) for word in PICO_8.split()], np.uint8)
    methods = {
        "texgen, to PICO-8": lambda art, _: art.to_palette(palette).new,
        "The nearest colour": lambda art, _: palette[
            nearest_colours(oklab_of(art.ramps.colours), oklab_of(palette))
        ],
        "texgen, a variation": lambda art, seed: art.variations(1, seed)[0].new,
        "The hue turned in HSV": lambda art, seed: _hue_turned(art.ramps.colours, seed),
    }
    data = SHARED / "data"
    crawl = [
        file for each in ("monsters", "items") for file in sorted((data / each).rglob("*.png"))
    ]
    sets = {"sheets": sorted(data.glob("cast/*.png")), "sprites": crawl[7::20]}
    read = {
        f"{len(files)} {title}": [
            texgen.Recolourer([np.array(Image.open(f).convert("RGBA"))]) for f in files
        ]
        for title, files in sets.items()
    }
    rows = [["Art", "Swap", "edges lost", "edges reversed", "change"]]
    for (title, arts), (name, swap) in product(read.items(), methods.items()):
        scores = []
        for seed, art in enumerate(arts):
            old, new = oklab_of(art.ramps.colours), oklab_of(swap(art, seed))
            before, after = (np.subtract.outer(lab[:, 0], lab[:, 0]) for lab in (old, new))
            edges = art.ramps.contacts * (abs(before) > 0.05)
            is_lost = np.linalg.norm(new[:, None] - new, axis=2) < 0.02
            shares = [(edges * bad).sum() / edges.sum() for bad in (is_lost, before * after < 0)]
            change = np.average(np.linalg.norm(new - old, axis=1), weights=art.ramps.areas)
            scores.append([*shares, change])
        rows.append([title, name, *map(format, np.mean(scores, 0), (".1%", ".1%", ".3f"))])
    publish("recolour", rows)


def main() -> None:
    borders()
    pixel_tiles()
    recolourings()
