"""Whether a model knows some lines' character, judged by their fit with its key frames.

A new pose can fit as badly as another character does. But another character fits as well upside
down, and a set of frames is rarely all new poses.
"""

from collections.abc import Callable, Sequence
from typing import Literal

Familiarity = Literal["known", "doubtful", "foreign"]

KNOWN_FIT = 0.5  # no other character's figure reached it
UPRIGHT_GAIN = 0.045  # over the same figure upside down, which no other character's reached
FOREIGN_FIT = 0.415  # a new pose that gains less than that stayed above it
MIN_KEY_FRAMES = 12  # with fewer, a new pose may fit as badly as anything
MIN_SET = 5  # figures, from which it counts that hardly any is known
SHARE = 0.25  # of a set's figures: this many foreign ones, or fewer known ones, and it is refused


def familiarity(fit: float, upside_down: Callable[[], float], key_frames: int) -> Familiarity:
    """upside_down: works out the fit of the flipped figure."""
    if fit >= KNOWN_FIT or fit >= upside_down() + UPRIGHT_GAIN:
        return "known"
    return "foreign" if fit < FOREIGN_FIT and key_frames >= MIN_KEY_FRAMES else "doubtful"


def is_another_character(figures: Sequence[Familiarity]) -> bool:
    known, foreign = (figures.count(each) / max(1, len(figures)) for each in ("known", "foreign"))
    return foreign >= SHARE or (len(figures) >= MIN_SET and known < SHARE)
