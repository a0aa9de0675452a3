"""Write a bundled wall as a careless photo: at an angle, half in shadow, and with leaves on it.

python scripts/example_photo.py PHOTO.jpg [bare]
"""

import sys

import numpy as np
from PIL import Image

from texgen import bundled_path, generate_tile, load_model

VIEW = 0.62, 0, 30, -0.16, 0.72, 230, -4.5e-4, 0  # from the photo's pixels to the wall's


def tile(name: str, size: int) -> Image.Image:
    return Image.fromarray(generate_tile(load_model(bundled_path(name)), size, 2).maps["color"])


def main(path: str, leaves: str = "leaves") -> None:
    wall = tile("bricks", 1280).transform(
        (1000, 750), Image.Transform.PERSPECTIVE, VIEW, Image.Resampling.BICUBIC
    )
    y, x = np.indices((750, 1000))
    light = (1.15 - 0.3 * x / 1000) * (1 - 0.6 * np.clip((530 - x - 0.7 * y) / 25, 0, 1))
    photo = (np.asarray(wall) * light[..., None] ** (1 / 2.2)).clip(0, 255).astype(np.uint8)
    if leaves != "bare":
        litter = np.asarray(tile("leaves", 512).resize((160, 160)))
        is_leaf = np.hypot(*(np.indices((160, 160)) - 80)) < 35 + litter[..., 0] / 5
        photo[420:580, 480:640][is_leaf] = litter[is_leaf]
    Image.fromarray(photo).save(path, quality=92)


if __name__ == "__main__":
    main(*sys.argv[1:])
