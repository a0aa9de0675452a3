"""`texgen train pix2pix`: learn to paint a character's line art."""

from dataclasses import dataclass, replace
from pathlib import Path

from ..progress import Progress
from .options import Result, argument
from .train import TrainOptions, trained
from .training_extra import training_commands


@dataclass(frozen=True)
class Pix2PixOptions(TrainOptions):
    """Learn from the frames that you painted, and write a model for `texgen paint`."""

    data: Path = argument(
        "A folder with lines/ and any of painted/, regions/ and shading/; "
        "or of side-by-side pairs; or of finished frames."
    )


def run(options: Pix2PixOptions, progress: Progress) -> Result:
    from ..files.painted_sets import read_key_frames

    target = options.target("pix2pix")
    commands = training_commands()
    frames, files = read_key_frames(options.data, progress)
    interrupted = commands.train_pix2pix(options, frames, files, target, progress)
    result = trained(target, interrupted, "paint LINES")
    held, right = (result.facts["training"][key] for key in ("held_out", "right"))
    how = "exactly" if frames.character.paints else "nearly"
    unseen = f"{held} frame{'s' * (held > 1)} that it had not seen"
    verdict = f"On {unseen}, {right:.1%} of the pixels are {how} right."
    return replace(result, lines=[*result.lines[:-1], verdict, result.lines[-1]])
