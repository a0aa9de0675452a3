"""A sprite's seed, which ends its name, and the noise vector that it determines."""

import re

import numpy as np

from ..errors import UsageError
from ..image.arrays import Image

# The first number draws a sprite. Each further one varies it.
Seed = tuple[int, ...]

SEED_RANGE = 10**7  # of the seeds that texgen draws, so that they are short
VARIATION_CORRELATION = 0.8  # of its noise with its parent's: more stays closer


def parse_seed(text: str) -> Seed:
    """From `4821`, `4821-77`, or a whole name such as `weapon_4821.png`."""
    match = re.fullmatch(r"(?:.*_)?([0-9]{1,10}(?:-[0-9]{1,10}){0,15})(?:\.png)?", text.strip())
    if not match:
        raise UsageError(f"{text!r} is not a sprite's seed, which ends its name, as in weapon_4821")
    return tuple(int(part) for part in match[1].split("-"))


def format_seed(seed: Seed) -> str:
    return "-".join(map(str, seed))


def class_positions(seeds: list[Seed]) -> Image:
    """A number in 0..1 that picks each seed's class. The golden ratio spreads seeds evenly."""
    return np.array([seed[0] * 0.6180339887498949 % 1 for seed in seeds])


def noise_of(seed: Seed, length: int) -> Image:
    """Standard normal noise. Its first value picks a neighbourhood, and variations keep it."""
    noise = np.random.default_rng(seed[0]).standard_normal(length, np.float32)
    for depth in range(2, len(seed) + 1):
        # The length goes in too, since numpy seeds alike with and without a last 0.
        fresh = np.random.default_rng([depth, *seed[:depth]]).standard_normal(length - 1)
        noise[1:] *= VARIATION_CORRELATION
        noise[1:] = noise[1:] + (1 - VARIATION_CORRELATION**2) ** 0.5 * fresh
    return noise
