"""`texgen check`: does this picture tile?"""

from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

import numpy as np

from ..errors import Message, Option
from ..image.arrays import Pixels, at_depth, depth_of, to_depth, to_float
from ..image.reading import read_picture
from ..image.resampling import enlarged, in_bands, resize, wrapping
from ..image.writing import check_type, write_picture
from ..progress import Progress
from ..textures.tiling import Wrap
from .options import Job, Result, argument, option
from .writing import WriteOptions, open_output

PREVIEW_SIDES = (256, 1024)  # of one copy: small tiles are enlarged, and large ones shrunk


@dataclass(frozen=True)
class CheckOptions(WriteOptions):
    """Say whether a picture tiles, and why not. The exit status is 1 if it does not."""

    tile: Path = argument("Any picture.")
    wrap: Wrap = option("xy", "The ways in which it should tile.")
    preview: Path | None = option(None, "Draw it repeated 3 by 3.", shown="OUT.png")


def run(options: CheckOptions, progress: Progress) -> Result:
    from ..textures.check import check_tile
    from ..textures.seams import wraps

    picture = read_picture(options.tile)
    shown = picture.rgb if picture.alpha is None else _on_grey(picture.rgb, picture.alpha)
    if options.preview:
        check_type(options.preview, 3 * PREVIEW_SIDES[1])
        with open_output(options, [options.tile], progress) as output:
            write = partial(write_picture, pixels=_repeated(shown, options.wrap))
            output.add(options.preview, "preview", {options.preview: write}, option="preview")
    progress.advance("Checking", 0.5)
    verdict = check_tile(shown, options.wrap)
    lines = [f"{options.tile} {'tiles' if verdict.tiles else 'does not tile'}."]
    lines += verdict.faults + verdict.remarks
    if not verdict.tiles:
        again = "Make it again from the photo, with another seed or more of the material in view."
        lines.append(again if wraps(shown[..., :3]) else "`texgen tile` makes it seamless.")
    hint = Message(Option("preview"), " draws it 3 by 3.")
    lines.append(f"Drew {options.preview}." if options.preview else hint)
    facts = {
        "tiles": verdict.tiles,
        **asdict(verdict),
        "preview": options.preview and str(options.preview),
    }
    return Result(facts, lines, failed=not verdict.tiles)


def _on_grey(rgb: Pixels, alpha: Pixels) -> Pixels:
    def band(rows: slice) -> Pixels:
        shown = (to_float(rgb[rows]) - 0.5) * to_float(alpha[rows]) + 0.5
        return to_depth(shown.astype(np.float32), depth_of(rgb))

    return in_bands(rgb.shape, rgb.dtype, band)


def _repeated(pixels: Pixels, wrap: str) -> Pixels:
    side = max(pixels.shape[:2])
    if side > PREVIEW_SIDES[1]:  # not across the edges, which would hide a seam
        height, width = (max(1, n * PREVIEW_SIDES[1] // side) for n in pixels.shape[:2])
        pixels = resize(pixels, (height, width))
    pixels = enlarged(at_depth(pixels, 8), max(1, PREVIEW_SIDES[0] // side))
    return np.tile(pixels, [*(3 if joins else 1 for joins in wrapping(wrap)), 1])


JOB = Job(CheckOptions, run)
