"""Read still and animated pictures (GIF, APNG, WebP, AVIF, Aseprite) as frames, and write GIFs."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from ..image.arrays import Pixels, at_depth
from ..image.aseprite import AsepriteImage
from ..image.reading import MADE as MADE
from ..image.reading import opened, picture_from, png_notes, rgba
from ..names import numbered
from ..progress import SILENT, Progress
from .aseprite import document_sprites
from .frames import DURATION, Animation, Frame, Sprites, check_amount
from .frames_json import LONGEST, MOST_PLAYS

_ANIMATED_FORMATS = ("GIF", "PNG", "WEBP", "AVIF", "FLI")
MIN_GIF_DURATION = 10  # milliseconds; browsers show a frame this short, or shorter, for 100


def read_frames(
    path: Path, name: str, title: str, progress: Progress = SILENT
) -> tuple[Sprites, bool]:
    """One frame called `name`, or an animation called `title`; and whether it is marked `MADE`.

    An Aseprite file gives an animation for each tag, or a frame for each slice.
    """
    with opened(path) as file:
        if isinstance(file, AsepriteImage):
            return _read_aseprite(file, path, name, title, progress), False
        notes = file.info if isinstance(file, Image.Image) else png_notes(path)
        is_generated = notes.get("comment") in (MADE, MADE.encode())
        can_animate = getattr(file, "format", "") in _ANIMATED_FORMATS
        count = getattr(file, "n_frames", 1) if can_animate else 1
        if getattr(file, "format", "") == "TIFF" and file.is_animated:
            progress.note(f"{path}: only its first page is read.")
        if count == 1:
            return Sprites([Frame(name, rgba(picture_from(file, path)))]), is_generated
        check_amount(path, count, count * file.width * file.height)
        plays = int(notes.get("loop", 1 if file.format == "GIF" else 0))
        if file.format == "GIF" and "loop" in notes and plays > 0:
            plays += 1  # a GIF counts the repeats after the first play
        if plays > MOST_PLAYS:
            plays = 0  # some programs write "for ever" as 65535
        too_short = MIN_GIF_DURATION if file.format == "GIF" else 0
        pictures, durations = [], []
        # An APNG may start with a still for viewers that cannot play it.
        for step in range(1 if notes.get("default_image") else 0, count):
            file.seek(step)
            pictures.append(rgba(picture_from(file.copy(), path)))
            ms = round(file.info.get("duration", 0))
            durations.append(min(ms, LONGEST) if ms > too_short else DURATION)
    names = [f"{name}_{number}" for number in numbered(len(pictures))]
    frames = [Frame(*each) for each in zip(names, pictures, strict=True)]
    return Sprites(frames, [Animation(title, names, durations, repeat=plays)]), is_generated


def _read_aseprite(
    file: AsepriteImage, path: Path, name: str, title: str, progress: Progress
) -> Sprites:
    check_amount(path, file.n_frames, file.n_frames * file.width * file.height)
    pictures = []
    for step in range(file.n_frames):
        file.seek(step)
        pictures.append(rgba(picture_from(file.copy(), path)))
    sprites, notes = document_sprites(file.document, pictures, name, title)
    for note in notes:
        progress.note(f"{path}: {note}.")
    return sprites


def write_gif(
    path: Path,
    pictures: Sequence[Pixels],
    durations: Sequence[int],
    repeat: int,
    is_preview: bool = True,
) -> None:
    """(h, w, 4) pictures of one size. Up to 255 colours stay exact; soft alpha turns hard."""
    images = []
    for pixels in (at_depth(each, 8) for each in pictures):
        rgb, hidden = np.ascontiguousarray(pixels[..., :3]), pixels[..., 3] < 128
        image = Image.fromarray(rgb).quantize(255)
        image.putpalette([*(image.getpalette() or []), *[0] * 768][:768])
        image.paste(255, mask=Image.fromarray(hidden))
        images.append(image)
    # GIF delays are in hundredths of a second, and browsers ignore any below two.
    times = [max(20, round(ms, -1)) for ms in durations]
    looping = {} if repeat == 1 else {"loop": max(0, repeat - 1)}
    images[0].save(
        path,
        "GIF",
        save_all=True,
        append_images=images[1:],
        duration=times if images[1:] else times[0],
        disposal=2,
        transparency=255,
        comment=MADE if is_preview else "",
        optimize=False,
        **looping,
    )
