"""Photograph a scanned tile through a pinhole camera whose pose is known."""

import io
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image, ImageFilter

SIZE = (800, 600)


@dataclass(frozen=True)
class Shot:
    """to_ground: (3, 3) from the photo's (x, y, 1), centred and in diagonals, to the tile's."""

    pixels: np.ndarray
    to_ground: np.ndarray
    focal_length: float
    tilt: float


def rotation(angle: float) -> np.ndarray:
    return np.array(
        [[np.cos(angle), -np.sin(angle), 0], [np.sin(angle), np.cos(angle), 0], [0, 0, 1]]
    )


def sunlit(path: Path, rng: np.random.Generator) -> np.ndarray:
    """A scan's colour, shaded by its normals where it has them."""
    color = np.asarray(Image.open(path).convert("RGB"), np.float32)
    normals = [*path.parent.glob("normal*.jpg")] if path.stem == "color" else []
    if normals:
        normal = np.asarray(Image.open(normals[0]).convert("RGB"), np.float32) / 127.5 - 1
        azimuth = rng.uniform(0, 2 * np.pi)
        sun = np.float32([0.6 * np.cos(azimuth), 0.6 * np.sin(azimuth), 0.8])
        color *= ((0.45 + 0.7 * (normal @ sun).clip(0)) ** (1 / 2.2))[..., None]
    return color.clip(0, 255).astype(np.uint8)


def developed(photo: Image.Image, rng: np.random.Generator, nearness=None) -> np.ndarray:
    """With uneven light, noise and JPEG. A third of the photos also lose focus with depth."""
    pixels = np.asarray(photo, np.float32)
    y, x = np.meshgrid(*(np.linspace(-1, 1, n, dtype="f") for n in photo.size[::-1]), indexing="ij")
    if rng.random() < 1 / 3:
        defocus = (x * x + y * y) / 2 if nearness is None else 2.5 * np.abs(nearness - 1.1)
        soft = np.asarray(photo.filter(ImageFilter.GaussianBlur(1.2)), np.float32)
        pixels += (soft - pixels) * defocus.clip(0, 1).astype("f")[..., None]
    across, down, rim = rng.uniform([-0.12, -0.12, 0], [0.12, 0.12, 0.15]).tolist()
    pixels *= (1 + across * x + down * y - rim * (x * x + y * y))[..., None]
    pixels += rng.standard_normal(x.shape, np.float32)[..., None]
    file = io.BytesIO()
    Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(file, "JPEG", quality=92)
    return np.asarray(Image.open(file))


def oblique(path: Path, seed: int, tilts: tuple[float, float] = (15, 45)) -> Shot:
    """Tilted and turned any way, mostly through a phone's lens, with 1.2 to 2 tiles across."""
    rng = np.random.default_rng([seed, *str(path.parent.name + path.stem).encode()])
    tilt, turn = np.radians(rng.uniform(*tilts)), rng.uniform(0, 2 * np.pi)
    roll = rng.normal(0, 0.1) + rng.choice([0, 0, np.pi / 2, rng.uniform(0, 2 * np.pi)])
    focal_length = (rng.uniform(24, 28) if rng.random() < 0.75 else rng.uniform(28, 50)) / 43.27
    tilted = [[1, 0, 0], [0, 1 / np.cos(tilt), 0], [0, np.tan(tilt) / focal_length, 1]]
    to_ground = rotation(turn) @ tilted @ rotation(roll)
    tile = sunlit(path, rng)
    zoom, diagonal = rng.uniform(1.2, 2) * tile.shape[1] * 1.25, np.hypot(*SIZE)
    y, x = np.indices((2 * SIZE[1], 2 * SIZE[0]), np.float32) / 2 + 0.25
    x, y = (x - SIZE[0] / 2) / np.float32(diagonal), (y - SIZE[1] / 2) / np.float32(diagonal)
    u, v, nearness = (a * x + b * y + c for a, b, c in to_ground.tolist())
    start = rng.uniform(0, tile.shape[1], 2).tolist()
    rows, columns = (
        (each * float(zoom) / nearness.clip(0.02) + offset + 1e5).astype(np.int32) % side
        for each, offset, side in zip((v, u), start, tile.shape, strict=False)
    )
    photo = Image.fromarray(tile.reshape(-1, 3).take(rows * tile.shape[1] + columns, 0)).reduce(2)
    return Shot(developed(photo, rng, nearness[::2, ::2]), to_ground, focal_length, tilt)


def square_on(path: Path, seed: int) -> np.ndarray:
    """A level crop, which so does not tile."""
    rng = np.random.default_rng([seed, *str(path.parent.name + path.stem).encode()])
    tile = sunlit(path, rng)
    tile = np.roll(tile, rng.integers(tile.shape[:2]), (0, 1))
    height, width = (tile.shape[:2] * rng.uniform(0.7, 0.95, 2)).astype(int)
    return developed(Image.fromarray(tile[:height, :width]), rng)
