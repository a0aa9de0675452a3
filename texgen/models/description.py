"""What a model file says of itself. docs/model-format.md is the full account."""

import json
import math
from dataclasses import asdict, dataclass
from typing import Any, ClassVar

from .. import limits
from ..errors import TexgenError
from ..material import DEPTHS, MAPS
from ..plain import from_plain
from ..sprites.drawer import Learned
from ..sprites.painting.character import Character

KEY = "texgen"  # of the entry in the file's metadata
FORMAT = 1


@dataclass(frozen=True)
class About:
    """What every kind of model says. training: how it was trained; for people, not programs."""

    KIND: ClassVar[str]

    kind: str
    inputs: list[str]
    trained_on: list[str]
    credit: str
    training: dict[str, Any]

    def to_json(self) -> str:
        return json.dumps({"format": FORMAT, **asdict(self)})

    def check(self) -> None:
        """Raises ValueError where it makes no sense."""
        raise NotImplementedError


@dataclass(frozen=True)
class MapLayout:
    """One named map: which of the graph's channels it is, and the bits to keep it at."""

    name: str
    channels: list[int]
    depth: int


@dataclass(frozen=True)
class Description(About):
    """Of a texture model. stride: `size` must be a multiple of it. halo: pixels around a window
    that the graph works out too. chunk: a side of `window` that keeps memory low. waves: the
    photo's pattern, (2, 2) cycles a pixel.
    """

    KIND = "sgan"

    maps: list[MapLayout]
    stride: int
    halo: int
    chunk: int
    waves: list[list[float]]
    holds_photo: bool

    def check(self) -> None:
        names = [layout.name for layout in self.maps]
        if names[:1] != ["color"] or len(set(names)) < len(names):
            raise ValueError("its maps must differ, and start with color")
        for layout in self.maps:
            if len(layout.channels) != MAPS.get(layout.name) or layout.depth not in DEPTHS:
                raise ValueError(f"the map {layout.name!r:.40} is not one that texgen knows")
        if not (1 <= self.stride <= 256 and 32 <= self.chunk <= 4096):
            raise ValueError("its stride or chunk is out of range")
        if not 0 <= self.halo <= limits.PHOTO_SIDE:
            raise ValueError("its halo is out of range")
        if [len(wave) for wave in self.waves] != [2, 2] or not all(
            math.hypot(*wave) <= 1 for wave in self.waves
        ):
            raise ValueError("its waves are out of range")


@dataclass(frozen=True)
class SpriteDescription(About):
    """Of a sprite model. noise: how many numbers one sprite takes."""

    KIND = "dcgan"

    noise: int
    learned: Learned

    def check(self) -> None:
        learned, art = self.learned, self.learned.art
        sides, counts = (learned.width, learned.height), [each.count for each in learned.classes]
        if not (1 <= self.noise <= 4096 and 1 <= min(sides) <= max(sides) <= limits.SPRITE_SIDE):
            raise ValueError("its noise or size is out of range")
        if not (counts and min(counts) > 0 and sum(counts) <= limits.SPRITES):
            raise ValueError("its classes are out of range")
        if not all(abs(each.likeness) <= 10 for each in learned.classes):
            raise ValueError("its likenesses are out of range")
        if len(art.rgb()) != len(art.palette) or not 1 <= art.colours <= 256:
            raise ValueError("its colours are out of range")
        if len(art.pivot) != 2 or not all(0 <= share <= 1 for share in art.pivot):
            raise ValueError("its pivot is out of range")
        learned.originals()


@dataclass(frozen=True)
class PaintDescription(About):
    """Of a painting model."""

    KIND = "pix2pix"

    character: Character

    def check(self) -> None:
        self.character.check()


KINDS: dict[str, type[About]] = {
    each.KIND: each for each in (Description, SpriteDescription, PaintDescription)
}


def read_description(text: str, kind: str | None = None) -> About:
    """`kind`, if given, is what the caller needs. Errors do not name the file."""
    try:
        data = from_plain(dict[str, Any], json.loads(text))
        version = from_plain(int, data.pop("format", None))
        if version > FORMAT:
            raise TexgenError(
                f"a model of format {version}, but this texgen reads up to {FORMAT}; upgrade texgen"
            )
        own = from_plain(str, data.get("kind"), "kind")
        if kind not in (None, own):
            raise TexgenError(wrong_kind(own, kind))
        if own not in KINDS:
            raise TexgenError(f"a {own:.40} model, which this texgen does not know; upgrade texgen")
        description = from_plain(KINDS[own], data)
        description.check()
    except (ValueError, RecursionError) as error:
        raise TexgenError(f"the model's description is damaged ({error})") from error
    return description


def wrong_kind(own: str, needed: str | None) -> str:
    return f"a {own:.40} model, but this needs the {needed} kind"
