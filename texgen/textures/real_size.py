"""A material's size in metres: as a model states it, or guessed from its stones."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..errors import Message, Option, UsageError
from .description import METRES, Description

PHOTO_WIDTH = 2.0  # metres that a phone sees from 1.4 m away
TILE_WIDTH = 1.0  # metres of a finished picture, so that its tiling in an engine stays 1
MODEL_SIDE = 1024  # pixels of a model's default tile
MODEL_TEXEL = PHOTO_WIDTH / MODEL_SIDE
# By its length over its breadth, at least: what a stone is, and its breadth with a joint in metres.
STONES = {7.0: ("planks", 0.14), 2.4: ("bricks", 0.075), 1.0: ("stones", 0.18)}


@dataclass(frozen=True)
class Texel:
    """metres: the side of one pixel. guess: what that rests on, if nobody has stated it."""

    metres: float
    guess: str = ""


def check_metres(name: str, metres: float | None) -> None:
    if metres is not None and not METRES[0] <= metres <= METRES[1]:
        raise UsageError(Option(name), f" must be from {METRES[0]:g} to {METRES[1]:g} metres")


def guessed_texel(stone: Sequence[float] | None, usual: float) -> Texel:
    """stone: the two sides of the median stone in pixels, if there are stones."""
    if stone is None:
        return Texel(usual, "a usual size")
    name, breadth = next(kind for least, kind in STONES.items() if max(stone) >= least * min(stone))
    return Texel(breadth / min(stone), f"{name} {100 * breadth:g} cm across")


def model_texel(model: Description) -> Texel:
    if model.texel_metres:
        return Texel(model.texel_metres)
    if model.least_tile:
        return guessed_texel([side / 2 for side in model.least_tile], MODEL_TEXEL)
    return guessed_texel(None, MODEL_TEXEL)


def size_line(subject: str, metres: tuple[float, float], guess: str) -> str:
    covers = f"{subject} covers {metres[0]:.3g} by {metres[1]:.3g} m"
    if not guess:
        return f"{covers}."
    return Message(f"{covers}, as guessed from {guess}; ", Option("width"), " sets it.")
