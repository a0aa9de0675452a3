"""A plain DCGAN on the monsters, scored as the bundled model is."""

import numpy as np

from texgen import generate_sprites, read_set
from texgen.image.contact_sheets import contact_sheet
from texgen.image.reading import without_hidden_colour

from .harness import SHARED, publish
from .plain_dcgan import PlainDcgan
from .sprites import JUDGED, SEEDS, save, scores

MINUTES, SHOWN = 15, 32
FIGURES = {"distance": ".3f", "traced": ".0%", "twins": ".0%", "colours": ".0f", "specks": ".2f"}


def _as_drawn(plain: PlainDcgan, seed: int) -> np.ndarray:
    noise = np.random.default_rng(seed).standard_normal((JUDGED, plain.noise), "f")
    pixels = plain.sample(noise)[0]
    pixels[..., 3] = 255 * (pixels[..., 3] > 127)
    return without_hidden_colour(pixels)


def main() -> None:
    real = SHARED / "data" / "monsters"
    plain = PlainDcgan(read_set([real])[0], MINUTES)
    raw = [_as_drawn(plain, seed) for seed in SEEDS]
    finished = [
        np.stack([f.pixels for f in generate_sprites(plain, JUDGED, seed).frames]) for seed in SEEDS
    ]
    draws = {"plain DCGAN": raw, "plain DCGAN, with our choosing and finishing": finished}
    rows = [[name, f"{plain.steps:,}", *scores(real, d, FIGURES)] for name, d in draws.items()]
    publish("sprite rivals", [["Method", "Steps", *FIGURES], *rows])
    save("rivals.png", contact_sheet(raw[0][:SHOWN], 16, 2))
