"""Each sprite's own palette and main colour ramp, so that one sprite can wear another's colours."""

import numpy as np
import torch
from torch import Tensor

from texgen.image.arrays import Floats, Pixels
from texgen.image.palettes import nearest_colours, pack_rgb, palette_of, to_perceptual
from texgen.image.ramps import find_ramps
from texgen.sprites.sets import Labels
from texgen_export.graph import Value, concat, op, where
from texgen_export.layers import Exportable, table

PALETTE_SIZE = 24  # of one sprite: more keeps finer shading, and leaves more lone pixels
SHADES = 16  # steps of a ramp
SHADE_RANGE = 2.5  # standard deviations of a ramp's luma, to each side of its mean
FLATNESS = 14.0  # added to that deviation: more keeps a flat sprite flat in another's ramp
MEAN_LUMAS, MIN_CONTRAST = (70.0, 195.0), 45.0  # of a ramp as it is worn, so that details show
# A ramp such as glass stays: this much of it is in colours that this much of a class has.
SHARED_AREA, SHARED_SHARE = 0.25, 0.5
TEMPERATURE = 0.05  # of smooth art's softmax over a palette: more blends the swap further


class Palettes(Exportable):
    """Snaps decoded frames to their sprite's palette, and swaps its main ramp for a donor's."""

    colours: Tensor  # (n, PALETTE_SIZE, 3) uint8
    shades: Tensor  # (n, PALETTE_SIZE): each colour's step on the main ramp, or SHADES if off it
    ramps: Tensor  # (n, SHADES, 3) uint8, dark to light

    def __init__(self, tables: dict[str, Tensor], is_smooth: bool) -> None:
        super().__init__()
        self.is_smooth = is_smooth
        for name, each in tables.items():
            self.register_buffer(name, each.clone())

    @property
    def middles(self) -> Tensor:
        """(n, 3) in 0..255: the middle colour of each ramp."""
        return self.ramps[:, SHADES // 2].float()

    def of(self, sprite: Tensor) -> Tensor:
        """(n,) -> (n, PALETTE_SIZE, 3) in -1..1."""
        return self.colours[sprite] / 127.5 - 1

    def forward(self, frames: Tensor, sprite: Tensor, donor: Tensor) -> Tensor:
        """`as_batch` frames, and the (n,) sprite and donor of each.

        Smooth art is not snapped: each pixel moves as the palette's colours around it do.
        """
        own, shades = self.of(sprite), self.shades[sprite]
        worn = self.ramps[donor[:, None], shades.clamp(max=SHADES - 1)] / 127.5 - 1
        new = torch.where(shades[..., None] < SHADES, worn, own)
        colour = frames[:, :3].flatten(2).mT
        with torch.autocast(frames.device.type, enabled=False):
            logits = nearness(colour, own)
        if self.is_smooth:
            colour = (colour + (logits / TEMPERATURE).softmax(2) @ (new - own)).clamp(-1, 1)
        else:
            colour = new.take_along_dim(logits.argmax(2, keepdim=True), 1)
        return torch.cat([colour.mT.unflatten(2, frames.shape[2:]), frames[:, 3:]], 1)

    def to_onnx(self, frames: Value, sprite: Value, donor: Value) -> Value:
        own = table(self.colours).take(sprite).to_float() / 127.5 - 1.0
        shades = table(self.shades).take(sprite)
        steps = donor.unsqueeze(1) * SHADES + op("Min", shades, SHADES - 1)
        worn = table(self.ramps.flatten(0, 1)).take(steps).to_float() / 127.5 - 1.0
        new = where(shades.unsqueeze(2) < SHADES, worn, own)
        colour = frames.slice(0, 3, 1).reshape(0, 3, -1).transpose(0, 2, 1)
        logits = colour @ (2.0 * own.transpose(0, 2, 1)) - own.square().sum(2).unsqueeze(1)
        if self.is_smooth:
            colour = (colour + op("Softmax", logits / TEMPERATURE) @ (new - own)).clip(-1.0, 1.0)
        else:
            colour = op("GatherND", new, op("ArgMax", logits, axis=2), batch_dims=1)
        colour = colour.transpose(0, 2, 1).reshape(0, 3, frames.shape(2))
        return concat([colour, frames.slice(3, 4, 1)], 1)


def find_palettes(frames: Pixels, materials: list[Pixels], is_smooth: bool) -> Palettes:
    """frames: (n, frames, h, w, 4). materials: the (k, 3) colours of each one's main ramp."""
    rows = []
    for sprite, material in zip(frames, materials, strict=True):
        rgb = sprite[sprite[..., 3] > 127, :3]
        palette = _palette(sprite)
        entries = nearest_colours(to_perceptual(rgb), to_perceptual(palette))
        is_main = np.zeros(len(palette))
        is_main[nearest_colours(to_perceptual(material), to_perceptual(palette))] = 1
        shades, ramp = _main_ramp(palette, is_main * np.bincount(entries, minlength=len(palette)))
        padded = np.arange(PALETTE_SIZE) % len(palette)
        rows.append((palette[padded], shades[padded], ramp))
    colours, steps, ramps = (torch.tensor(np.stack(each)) for each in zip(*rows, strict=True))
    return Palettes({"colours": colours, "shades": steps, "ramps": ramps}, is_smooth)


def main_materials(sprites: Pixels, labels: Labels) -> list[Pixels]:
    """For each of (n, h, w, 4), the (k, 3) colours of its largest ramp that its class lacks."""
    palettes, shared, materials = [*map(_palette, sprites)], {}, []
    for label in np.unique(labels):
        own = [pack_rgb(palettes[i]) for i in np.flatnonzero(labels == label)]
        codes, counts = np.unique(np.concatenate(own), return_counts=True)
        shared[label] = codes[counts > max(2, SHARED_SHARE * len(own))]
    for sprite, palette, label in zip(sprites, palettes, labels, strict=True):
        solid, snapped = sprite[..., 3] > 127, np.zeros_like(sprite)
        entries = nearest_colours(to_perceptual(sprite[solid, :3]), to_perceptual(palette))
        snapped[solid] = np.pad(palette, ((0, 0), (0, 1)), constant_values=255)[entries]
        found = find_ramps([snapped])
        in_shared = found.areas * np.isin(pack_rgb(found.colours), shared[label])
        ramps = (r for r in found.ramps if in_shared[r].sum() < SHARED_AREA * found.areas[r].sum())
        materials.append(found.colours[next(ramps, slice(0))])
    return materials


def _palette(sprite: Pixels) -> Pixels:
    return palette_of(sprite[sprite[..., 3] > 127, :3], PALETTE_SIZE)


def _main_ramp(palette: Pixels, areas: Floats) -> tuple[Pixels, Pixels]:
    """(k,) the step of each colour that has an area, and the (SHADES, 3) colours of the steps."""
    luma, weights = to_perceptual(palette)[:, 0], areas + 1e-9
    mean = np.average(luma, weights=weights)
    contrast = np.average((luma - mean) ** 2, weights=weights) ** 0.5 + FLATNESS
    steps = np.linspace(-SHADE_RANGE, SHADE_RANGE, SHADES)
    shades = np.where(
        areas > 0, np.abs((luma[:, None] - mean) / contrast - steps).argmin(1), SHADES
    )
    mean = np.clip(mean, *MEAN_LUMAS)
    steps = (mean + max(contrast, MIN_CONTRAST) * steps).clip(0.25 * mean, 250)[:, None]
    # Each step has the chroma of the colours near its luma, which fades towards black and white.
    nearness = weights / (8 + np.abs(steps - luma)) ** 4
    fade = np.minimum(steps / (luma + 1), (255 - steps) / (256 - luma)).clip(max=1)
    ramp = steps + (nearness * fade) @ (palette - luma[:, None]) / nearness.sum(1, keepdims=True)
    return shades, ramp.clip(0, 255).round().astype(np.uint8)


def nearness(colours: Tensor, palettes: Tensor) -> Tensor:
    """(n, pixels, 3) and (n, k, 3) -> (n, pixels, k) logits, highest for the nearest colour."""
    return 2 * colours @ palettes.mT - palettes.square().sum(2)[:, None]
