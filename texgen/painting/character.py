"""A painting model's metadata, the `Painting` that it makes, and RGBA layer compositing."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from ..image.arrays import Pixels, to_depth
from ..models.description import Metadata
from .recognition import Familiarity

LINES, LAYERS = "lines", ("painted", "regions", "shading")
BARE, LINE = 0, 1  # reserved paints (palette indices): an unpainted pixel, and a line
MAX_PAINTS = 256

Blend = Literal["normal", "multiply"]
Layers = dict[str, Pixels]  # by the names in `LAYERS`


@dataclass(frozen=True)
class Character:
    """What was measured on the key frames. docs/model-format.md explains each field."""

    layers: list[str]
    paints: dict[str, list[str]]
    under_lines: dict[str, str]
    line_colour: str
    blend: Blend
    channels: int
    shrink: int
    side: int
    ink: int
    shows_lines: bool
    is_cut_out: bool
    is_crisp: bool
    spills: bool

    @property
    def product(self) -> str:
        """The layer that `texgen paint` writes under the frame's own name."""
        return self.layers[0] if len(self.layers) == 1 else "painted"

    @property
    def planes(self) -> int:
        """The number of channels that the graph outputs."""
        return len(self.paints[self.product]) if self.paints else 4 * len(self.layers) + 1

    def colours(self, layer: str) -> Pixels:
        """(paints, 4) uint8."""
        return np.stack([parse_rgba(text) for text in self.paints[layer]])

    def check(self) -> None:
        """Raises ValueError if a field is invalid."""
        if not self.layers or self.layers != [name for name in LAYERS if name in self.layers]:
            raise ValueError(f"`layers` must be one or more of {', '.join(LAYERS)}, in that order")
        if not (self.channels in (1, 3) and 1 <= self.shrink <= 256 and self.side > 0 < self.ink):
            raise ValueError("`channels` must be 1 or 3, `shrink` 1 to 256, `side` and `ink` > 0")
        for text in [self.line_colour, *self.under_lines.values()]:
            parse_rgba(text)
        if self.paints and not (
            {self.product, *self.layers} <= set(self.paints) <= set(LAYERS)
            and self.channels == 1
            and LINE < self.planes <= MAX_PAINTS
            and all(len(self.colours(layer)) == self.planes for layer in self.paints)
        ):
            raise ValueError(f"`paints` must list 2 to {MAX_PAINTS} colours, as many per layer")


@dataclass(frozen=True)
class PaintDescription(Metadata):
    KIND = "pix2pix"

    character: Character

    def check(self) -> None:
        self.character.check()


@dataclass(frozen=True)
class Painting:
    """Its pictures are all (h, w, 4) uint8."""

    frame: Pixels  # finished, or the one layer that the model learned
    lines: Pixels
    layers: Layers  # `regions` and `shading`, where the model has them
    unsure: Pixels  # the uncertainty map
    is_finished: bool
    character: Character
    scale: float = 1.0  # of the lines, against the key frames
    figures: list[Familiarity] = field(default_factory=list)  # empty for smooth art
    new_colours: list[str] = field(default_factory=list)  # rrggbb, which hints added to the palette


def parse_rgba(text: str) -> Pixels:
    """rrggbbaa -> (4,) uint8."""
    return np.frombuffer(bytes.fromhex(text), np.uint8).reshape(4)


def codes(pixels: Pixels) -> Pixels:
    """(..., 4) uint8 RGBA -> (...) packed uint32."""
    return np.ascontiguousarray(pixels).view(np.uint32)[..., 0]


def mode_colour(colours: Pixels) -> Pixels:
    """The most frequent of (n, 4) uint8 colours."""
    _, first, counts = np.unique(codes(colours), return_index=True, return_counts=True)
    return np.asarray(colours[first[counts.argmax()]])


def laid_over(top: Pixels, bottom: Pixels, blend: Blend = "normal") -> Pixels:
    """Composite (..., 4) uint8 layers with straight alpha: Porter-Duff over, with a blend mode."""
    above, below = top / np.float32(255), bottom / np.float32(255)
    colour, top_alpha, bottom_alpha = above[..., :3], above[..., 3:], below[..., 3:]
    if blend == "multiply":
        colour = colour * (1 - bottom_alpha + bottom_alpha * below[..., :3])
    alpha = top_alpha + bottom_alpha * (1 - top_alpha)
    mixed = colour * top_alpha + below[..., :3] * bottom_alpha * (1 - top_alpha)
    mixed = mixed / np.maximum(alpha, 1e-6)
    return to_depth(np.concatenate([mixed, alpha], -1), 8)


def on_white(pixels: Pixels) -> Pixels:
    """RGBA -> RGB, composited on white."""
    return laid_over(pixels, np.full(4, 255, np.uint8))[..., :3]
