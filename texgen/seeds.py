"""The seed of a command."""

import secrets

from . import limits
from .errors import UsageError


def check_seed(seed: int | None) -> None:
    if seed is not None and not 0 <= seed <= limits.SEED:
        raise UsageError(f"the seed must be from 0 to {limits.SEED}")


def seed_or_new(seed: int | None) -> int:
    """A drawn seed is short, so that it is easy to type again."""
    return secrets.randbelow(1_000_000) if seed is None else seed
