"""From a set of sprites to a DCGAN that is ready to step."""

from pathlib import Path

import numpy as np
import torch

from texgen.image.contact_sheets import captioned, contact_sheet
from texgen.image.writing import write_picture
from texgen.jobs.train import DcganOptions
from texgen.names import listed
from texgen.output.atomic import atomic_write
from texgen.progress import Progress
from texgen.sprites.drawer import Learned
from texgen.sprites.families import faces_one_way
from texgen.sprites.sets import SpriteSet

from ..hardware import Hardware
from .data import kinship, padded
from .learner import Dcgan, Settings
from .presets import choose_preset

DATA = "data.png"
SHOWN_WIDTH, SHOWN_ROWS = 1024, 64  # the most of each that it has, in pixels and in sprites
TELLING = 20  # sprites; a smaller class is taken to be lit as the rest of the set is
MOST_MIRRORED = 1000  # a larger set gains less from twice the sprites than it loses in time


def start(options: DcganOptions, sprites: SpriteSet, hardware: Hardware, seed: int) -> Dcgan:
    pixels, labels = sprites.pixels, sprites.labels
    preset = choose_preset(max(pixels.shape[1:3]), hardware.is_gpu)
    is_fixed = faces_one_way(pixels)
    either_way = [
        not (faces_one_way(pixels[labels == label]) or (is_fixed and count < TELLING))
        for label, count in enumerate(sprites.counts)
    ]
    lopsided = (pixels != pixels[:, :, ::-1]).any((1, 2, 3))
    turned = np.array(either_way)[labels] & lopsided & (len(pixels) <= MOST_MIRRORED)
    pixels = np.concatenate([pixels, pixels[turned, :, ::-1]])
    labels = np.concatenate([labels, labels[turned]])
    order = labels.argsort(kind="stable")
    pixels, labels = padded(pixels[order], preset.stride), labels[order]
    names = list(dict.fromkeys(path.resolve().name for path in options.data))
    settings = Settings(preset, Learned.of(sprites), bool(turned.any()), names, options.credit)
    kin = kinship(pixels, labels, preset.stride)
    return Dcgan(torch.tensor(pixels), torch.tensor(labels), kin, settings, hardware, seed)


def show_data(learner: Dcgan, folder: Path, progress: Progress) -> None:
    """Draw the sprites as they will be learned, by class, and say what was made of them."""
    learned, labels = learner.settings.learned, learner.labels.cpu().numpy()
    pixels = learner.pixels.numpy()[:, : learned.height, : learned.width].copy()
    if learned.art.palette:
        pixels[..., 3] = 255 * (pixels[..., 3] > 127)
    columns = min(24, SHOWN_WIDTH // learned.width)
    step, parts = len(pixels) // (columns * SHOWN_ROWS) + 1, []
    for label, each in enumerate(learned.classes):
        sheet = contact_sheet(pixels[labels == label][::step], columns, max(1, 64 // learned.width))
        parts.append((f"{each.name}: {each.count}", sheet))
    with atomic_write(folder / DATA) as draft:
        write_picture(draft, captioned(parts))
    classes = listed([f"{each.count} {each.name}" for each in learned.classes])
    art = "pixel art" if learned.art.palette else "smooth art"
    way = "mirrored where it faces no one way" if learner.settings.mirrored else "not mirrored"
    progress.note(f"{classes}; {learned.width}x{learned.height} {art}, {way}. See {folder / DATA}.")
