"""The files of a packed sheet."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path

from ..sheets.engines import ENGINES, unreal
from ..sheets.engines.target import Target
from ..sheets.frames import Animation, Sprites
from ..sheets.naming import file_stems
from ..sheets.previews import on_common_canvas
from ..sheets.sheet import Sheet
from .animated import MADE, write_gif
from .outputs import Writers
from .unity_assets import earlier_text
from .writing import write_picture, write_text


def sheet_writers(
    sheet: Sheet, first: Path, engine: str, notes: Mapping[str, str] | None = None
) -> Writers:
    """Its pages, of which `first` is the first, and the engine's description of them."""
    mark = unreal.NORMAL_MARK if engine == "unreal" else Target.normal_mark
    target = Target(
        first.stem, first.suffix, mark, lambda name: earlier_text(first.with_name(name))
    )
    picture = partial(write_picture, notes={"comment": MADE, **(notes or {})})
    writers: Writers = {}
    for number, page in enumerate(sheet.pages):
        writers[first.with_name(target.image(number))] = partial(picture, pixels=page.pixels)
        if page.normal is not None:
            writers[first.with_name(target.normal(number))] = partial(picture, pixels=page.normal)
    texts = ENGINES[engine](sheet, target)
    return writers | {first.with_name(n): partial(write_text, text=t) for n, t in texts.items()}


def gif_writers(sprites: Sprites, folder: Path, stem: str) -> Writers:
    """A preview of each animation."""
    frames = {frame.name: frame for frame in sprites.frames}

    def write(animation: Animation, path: Path) -> None:
        names, durations = zip(*animation.played(), strict=True)
        write_gif(
            path, on_common_canvas([frames[name] for name in names]), durations, animation.repeat
        )

    stems = file_stems(f"{stem}_{each.name}" for each in sprites.animations)
    return {
        folder / f"{s}.gif": partial(write, each)
        for s, each in zip(stems, sprites.animations, strict=True)
    }
