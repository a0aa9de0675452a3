"""From an artist's frames to a Pix2Pix that is ready to step."""

from pathlib import Path

from texgen.image.writing import write_picture
from texgen.jobs.train import Pix2PixOptions
from texgen.names import listed
from texgen.output.atomic import atomic_write
from texgen.painting.key_frames import KeyFrames
from texgen.painting.previews import as_learned
from texgen.progress import Progress

from ..hardware import Hardware
from .data import held_out
from .learner import Pix2Pix, Settings
from .presets import choose_preset

DATA = "data.png"


def start(options: Pix2PixOptions, frames: KeyFrames, hardware: Hardware, seed: int) -> Pix2Pix:
    preset = choose_preset(not frames.character.paints, hardware.is_gpu)
    held, names = held_out(len(frames.lines)), [options.data.resolve().name]
    settings = Settings(preset, frames.character, held, seed, names, options.credit)
    return Pix2Pix(frames, settings, hardware)


def show_data(learner: Pix2Pix, folder: Path, progress: Progress) -> None:
    """Draw the frames as they will be learned, and say what was made of them."""
    character, count = learner.frames.character, len(learner.frames.lines)
    with atomic_write(folder / DATA) as draft:
        write_picture(draft, as_learned(learner.frames))
    art = f"{character.planes - 2} colours" if character.paints else "smooth art"
    size = f", at 1/{character.shrink} size" * (character.shrink > 1)
    progress.note(
        f"{count} frames, {len(learner.settings.held_out)} of them held out; "
        f"{listed(character.layers)}; {art}{size}. See {folder / DATA}."
    )
