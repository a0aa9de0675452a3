"""Redraw the pictures of the pages on photos and maps, from art that may be shipped."""

import numpy as np
from PIL import Image, ImageOps
from skimage import data

from texgen import Material, bundled_path, generate_tile, load_model
from texgen.jobs import run_job
from texgen.textures.rectification import auto_rectify

from .harness import SHARED, WORK, texgen, yardstick
from .oblique_views import oblique
from .pictures import across_corners, sheet


def _made(photo: np.ndarray, **options: object) -> dict:
    Image.fromarray(photo).save(WORK / "shown.png")
    where = {"photo": WORK / "shown.png", "output": WORK / "shown_out.png", "seed": 1}
    return run_job("tile", where | options).facts


def _load(path: str) -> np.ndarray:
    pixels = np.asarray(Image.open(path))
    return (pixels >> 8).astype(np.uint8) if pixels.dtype == np.uint16 else pixels


def _repeated(pixels: np.ndarray, times: int) -> np.ndarray:
    return np.tile(np.atleast_3d(pixels), (times, times, 1))


def _snapshot(name: str, shadow: bool = False) -> np.ndarray:
    """A bundled material as a hand-held shot: tilted, unevenly lit, and not tiling."""
    wall = Image.fromarray(generate_tile(load_model(bundled_path(name)), 1024, 2).maps["color"])
    view = wall.transform(
        (760, 760), Image.PERSPECTIVE, (1, -0.05, 90, 0.05, 1, 40, 3e-5, 4e-5), Image.BICUBIC
    )
    y, x = np.indices((760, 760)) / 380 - 1
    light = 0.85 + 0.22 * x - 0.15 * (x * x + y * y)
    light *= 1 - 0.6 * shadow * np.clip((-0.55 - x + 0.4 * y) * 30, 0, 1)
    return (np.asarray(view) * light[..., None] ** (1 / 2.2)).clip(0, 255).astype(np.uint8)


def _bundled(name: str) -> np.ndarray:
    return np.asarray(Image.open(SHARED / "bundle" / f"{name}.jpg").convert("RGB"))


def grazing_light(made: dict) -> np.ndarray:
    """A tile's maps in plain grey, under a sun 22 degrees up from the top left, with shadows."""
    normal, ao = (_load(made["maps"][name]) / 255 for name in ("normal", "ao"))
    height = np.asarray(Image.open(made["maps"]["height"])) / 65535 * made["depth"] * len(ao[0])
    rises = [(np.roll(height, (n, n), (0, 1)) - height) / (1.41 * n) for n in (1, 2, 4, 7, 11, 16)]
    sun = ((2 * normal - 1) @ [-0.655, 0.655, 0.375]).clip(0) * (2.5 - 5 * np.max(rises, 0)).clip(
        0, 1
    )
    return (255 * (0.75 * sun + 0.08 * ao).clip(0, 1) ** (1 / 2.2)).astype(np.uint8)


def _pixel_wall() -> np.ndarray:
    y, x = np.indices((27, 26))
    x, random = x + y // 5 % 2 * 5, np.random.default_rng(1)
    reds = np.array([(158, 66, 52), (182, 92, 62), (126, 54, 50)], np.uint8)
    art = reds[random.integers(3, size=(9, 9))[y // 5, x // 10]]
    art[(y % 5 == 4) | (random.random(y.shape) < 0.06)] = (104, 44, 44)
    art[(y % 5 == 0) | (x % 10 == 0)] = (196, 184, 168)
    return art


def networks() -> None:
    panels = []
    for photo in (_bundled("stone_wall"), _bundled("flagstones"), data.gravel()):
        made = _made(photo, size="512", maps=True)
        maps = {name: _load(path) for name, path in made["maps"].items()}
        panels += [*maps.items(), ("under a low sun", grazing_light(made))]
    sheet("maps.jpg", panels, 6, 256)

    lights = zip(("grass", "stone_wall", "gravel"), ("dapple", "shadow", "flash"), strict=True)
    photos = [yardstick().badly_lit(_bundled(name), light) for name, light in lights]
    tiles = [_repeated(_load(_made(p, size="native")["output"]), 2) for p in photos]
    panels = [*(("the photo", p) for p in photos), *(("its tile, 2 x 2", t) for t in tiles)]
    sheet("delighting.jpg", panels, 3, 400)


def rectification() -> None:
    def square(pixels: np.ndarray) -> np.ndarray:
        return np.asarray(ImageOps.fit(Image.fromarray(pixels), (400, 400)))

    names = ("bricks", "stone_wall", "gravel")
    photos = [oblique(SHARED / "bundle" / f"{name}.jpg", 2, (35, 45)).pixels for name in names]
    flat = [auto_rectify(Material({"color": photo})).maps["color"] for photo in photos]
    panels = [("the photo", square(p)) for p in photos] + [
        ("straightened", square(p)) for p in flat
    ]
    sheet("rectification.jpg", panels, 3, 400)


def main() -> None:
    WORK.mkdir(parents=True, exist_ok=True)
    photos = [_snapshot("bricks"), _snapshot("leaves", shadow=True), data.brick(), data.grass()]
    before = [("the photo, 2 x 2", _repeated(photo, 2)) for photo in photos]
    after = [
        ("its tile, 2 x 2", _repeated(_load(_made(p, size="512")["output"]), 2)) for p in photos
    ]
    sheet("photo_to_tile.jpg", before + after, 4, 380)

    made = _made(_snapshot("leaves"), size="256", variants=8)
    tiles = [_load(made["output"]), *(_load(each["color"]) for each in made["variants"])]
    floor = np.vstack([np.hstack(tiles[row : row + 3]) for row in (0, 3, 6)])
    sheet(
        "variants.jpg", [("one tile", _repeated(tiles[0], 3)), ("with 8 variants", floor)], 2, 560
    )

    networks()
    rectification()

    art = _pixel_wall()
    tiles = [_load(_made(art, pixel=True, size=size)["output"]) for size in ("native", "90")]
    shown = [_repeated(each, 5)[:90, :90].repeat(4, 0).repeat(4, 1) for each in (art, *tiles)]
    labels = ("the picture, repeated", "its tile, repeated", "grown to 90")
    sheet("pixel.jpg", list(zip(labels, shown, strict=True)), 3, 360)

    photo, painted = WORK / "style_photo.png", WORK / "style_shown.png"
    Image.fromarray(data.gravel()).save(photo)
    texgen(
        "tile", photo, "--method", "style", "--size", 384, "--scale", 1, "--seed", 1, "-o", painted
    )
    panels = [("the photo", data.gravel()[:384, :384]), ("painted", across_corners(_load(painted)))]
    sheet("style.jpg", panels, 2, 384)
