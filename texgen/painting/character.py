"""What a painting model knows of its character, besides its weights."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ..image.arrays import Pixels
from ..models.description import Metadata

LAYERS = ("painted", "regions", "shading")
BARE, LINE = 0, 1  # the paints of a pixel with nothing on it, and of one under a line
MOST_PAINTS = 256

Blend = Literal["normal", "multiply"]


@dataclass(frozen=True)
class Character:
    """docs/model-format.md explains each field."""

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
        """That its graph gives."""
        return len(self.paints[self.product]) if self.paints else 4 * len(self.layers) + 1

    def colours(self, layer: str) -> Pixels:
        """(paints, 4) uint8."""
        return np.stack([colour_of(text) for text in self.paints[layer]])

    def check(self) -> None:
        """Raises ValueError where it makes no sense."""
        if not self.layers or self.layers != [name for name in LAYERS if name in self.layers]:
            raise ValueError("its layers are not ones that texgen knows")
        if not (self.channels in (1, 3) and 1 <= self.shrink <= 256 and self.side > 0 < self.ink):
            raise ValueError("its sizes are out of range")
        for text in [self.line_colour, *self.under_lines.values()]:
            colour_of(text)
        if self.paints and not (
            {self.product, *self.layers} <= set(self.paints) <= set(LAYERS)
            and self.channels == 1
            and LINE < self.planes <= MOST_PAINTS
            and all(len(self.colours(layer)) == self.planes for layer in self.paints)
        ):
            raise ValueError("its paints are out of range")


def colour_of(text: str) -> Pixels:
    """rrggbbaa -> (4,) uint8."""
    return np.frombuffer(bytes.fromhex(text), np.uint8).reshape(4)


def codes(pixels: Pixels) -> Pixels:
    """(..., 4) uint8 -> (...), one number for each colour."""
    return np.ascontiguousarray(pixels).view(np.uint32)[..., 0]


def commonest(colours: Pixels) -> Pixels:
    """Of (n, 4) uint8."""
    _, first, counts = np.unique(codes(colours), return_index=True, return_counts=True)
    return np.asarray(colours[first[counts.argmax()]])


def laid_over(top: Pixels, bottom: Pixels, blend: Blend = "normal") -> Pixels:
    """Two (..., 4) uint8 layers as one, as a painting program shows them."""
    above, below = top / np.float32(255), bottom / np.float32(255)
    colour, cover, behind = above[..., :3], above[..., 3:], below[..., 3:]
    if blend == "multiply":
        colour = colour * (1 - behind + behind * below[..., :3])
    alpha = cover + behind * (1 - cover)
    mixed = (colour * cover + below[..., :3] * behind * (1 - cover)) / np.maximum(alpha, 1e-6)
    return np.asarray(np.concatenate([mixed, alpha], -1) * 255 + 0.5, np.uint8)


def on_white(pixels: Pixels) -> Pixels:
    """RGBA -> RGB."""
    return laid_over(pixels, np.full(4, 255, np.uint8))[..., :3]


@dataclass(frozen=True)
class PaintDescription(Metadata):
    """Of a painting model."""

    KIND = "pix2pix"

    character: Character

    def check(self) -> None:
        self.character.check()
