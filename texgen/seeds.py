"""Check the user's random seed, or pick one."""

import secrets

from . import limits
from .errors import Option, UsageError


def check_seed(seed: int | None) -> None:
    if seed is not None and not 0 <= seed <= limits.SEED:
        raise UsageError(Option("seed"), f" must be from 0 to {limits.SEED}")


def seed_or_new(seed: int | None) -> int:
    """`seed`, or a random one that is short enough to type again."""
    return secrets.randbelow(1_000_000) if seed is None else seed
