"""An artwork's files: its pictures, and those that go with them. They are written again by name."""

import html
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from PIL import Image

from ..image.arrays import Mask, Pixels, depth_of, white
from ..image.reading import note_passed_over, png_notes
from ..image.writing import is_picture_name, write_picture
from ..names import listed
from ..output.atomic import Writers
from ..output.record import Records
from ..progress import SILENT, Progress
from ..sheets.animated_pictures import MADE, read_frames, write_gif
from ..sheets.atlases import atlases_of, is_atlas_name, pictures_of
from ..sheets.frames import DURATION, Sprites, check_amount
from ..sheets.frames_json import RECORD, folder_writers
from ..sheets.reading import check_ahead, find_folders, normal_maps

ENGINE_SUFFIXES = (".tres", ".tsx")  # Godot's and Tiled's, which name their pictures in quotes
MAX_TILE_SIDE = 64  # in a smaller picture, a flat colour all round is a floor and no background


@dataclass(frozen=True)
class ArtFiles:
    """root: the folder that their names start from. companions: atlases and normal maps."""

    root: Path
    pictures: list[Path]
    companions: list[Path]

    @property
    def paths(self) -> list[Path]:
        return [*self.pictures, *self.companions]


def find_art(path: Path, skipped: Path | None = None, progress: Progress = SILENT) -> ArtFiles:
    """A picture, an atlas, or all under a folder but what lies under the folder `skipped`."""
    pictures, companions, records = list[Path](), list[Path](), Records()
    for folder in find_folders([path]):
        if skipped and not folder.is_named and folder.path.resolve().is_relative_to(skipped):
            continue
        atlases = list(atlases_of(folder.files).values())
        named = pictures_of(folder.files)
        named += filter(is_picture_name, _of_the_same_sheet(named))
        own = list(dict.fromkeys([*named, *(page for each in atlases for page in each.images)]))
        own = [file for file in own if path == file or not _is_preview(file, records)]
        normals = normal_maps(replace(folder, files=own)).values()
        own = [file for file in own if file not in normals]
        beside = [*normals, *(file for each in atlases for file in each.files), *_descriptions(own)]
        if not folder.is_named and (folder.path / RECORD).is_file():
            beside.append(folder.path / RECORD)
        if not folder.is_named:
            note_passed_over([folder.path], progress, beside)
        pictures += own
        companions += dict.fromkeys(beside)
    if unity := [f"{p.name}.meta" for p in pictures if p.with_name(f"{p.name}.meta").is_file()]:
        progress.note(f"Not copied, since Unity would see their ids twice: {listed(unity)}.")
    return ArtFiles(path if path.is_dir() else path.parent, pictures, companions)


def _is_preview(picture: Path, records: Records) -> bool:
    """Whether `texgen sprites` wrote it to show its output, whose colours it must not sway."""
    output = Path(records.entry(picture).output).name.removesuffix(".png")
    names = rf"{re.escape(output)}(_frames)?_(contact|components)\.png"
    return bool(output and re.fullmatch(names, picture.name))


def _of_the_same_sheet(pictures: list[Path]) -> list[Path]:
    """The other files that texgen wrote with these sheets."""
    records = Records()
    sheets = {entry.output for entry in map(records.entry, pictures) if entry.by == "sheet"}
    files = records[pictures[0].parent.resolve()].files if sheets else {}
    names = (name for name, e in files.items() if e.by == "sheet" and e.output in sheets)
    return [path for name in names if (path := pictures[0].with_name(name)).is_file()]


def _descriptions(pictures: list[Path]) -> Iterator[Path]:
    """Engines' files that find these pictures beside them, and so will find their copies."""
    yield from filter(is_atlas_name, _of_the_same_sheet(pictures))
    names = {f'="{name}"' for p in pictures for name in (p.name, html.escape(p.name, False))}
    for path in sorted(pictures[0].parent.iterdir()) if pictures else []:
        if path.suffix in ENGINE_SUFFIXES and path.is_file():
            text = path.read_text("utf-8", "replace")
            if any(name in text for name in names):
                yield path


@dataclass(frozen=True)
class Piece:
    """One file's frames. backgrounds: for each, where it has a key colour, which is to stay."""

    path: Path
    sprites: Sprites
    backgrounds: list[Mask]

    @property
    def pictures(self) -> list[Pixels]:
        """(h, w, 4), with any key colour cleared."""
        pairs = zip(self.sprites.frames, self.backgrounds, strict=True)
        return [frame.pixels * ~background[..., None] for frame, background in pairs]


def read_art(files: ArtFiles, progress: Progress = SILENT) -> list[Piece]:
    from ..sheets.background import is_key_like, without_background

    check_ahead(files.pictures)
    pieces, keyed, area = [], [], 0
    for done, path in enumerate(files.pictures):
        progress.advance("Reading", done / len(files.pictures))
        sprites, backgrounds = read_frames(path, path.stem, path.stem, progress)[0], []
        for pixels in (frame.pixels for frame in sprites.frames):
            rest, colour = without_background(pixels, "found")
            if colour and (is_key_like(colour) or max(pixels.shape) > MAX_TILE_SIDE):
                keyed.append(f"{bytes(colour).hex()} in {path.name}")
                backgrounds.append(rest[..., 3] != pixels[..., 3])
            else:
                backgrounds.append(np.zeros(pixels.shape[:2], bool))
            check_amount(path, done, area := area + pixels.size // 4)
        pieces.append(Piece(path, sprites, backgrounds))
    if keyed:
        progress.note(f"Kept as a background: {listed(list(dict.fromkeys(keyed)))}.")
    return pieces


def piece_writers(piece: Piece, target: Path, change: Callable[[Pixels], Pixels]) -> Writers:
    """The piece, changed, as `target`. A type that texgen only reads becomes PNG frames."""

    def changed() -> list[Pixels]:
        parts = zip(piece.sprites.frames, piece.pictures, piece.backgrounds, strict=True)
        return [np.where(key[..., None], f.pixels, change(drawn)) for f, drawn, key in parts]

    def write_still(path: Path) -> None:
        (pixels,) = changed()
        is_opaque = pixels[..., 3].min() == white(depth_of(pixels))
        notes = {"comment": MADE} if png_notes(piece.path).get("comment") == MADE else {}
        write_picture(path, pixels[..., :3] if is_opaque else pixels, notes)

    def write_animation(path: Path) -> None:
        durations, plays = [DURATION], 1
        for animation in piece.sprites.animations:
            durations, plays = animation.durations, animation.repeat
        if suffix == ".gif":
            write_gif(path, changed(), durations, plays, is_preview=False)
        else:
            first, *rest = map(Image.fromarray, changed())
            timing = {"duration": durations, "loop": plays, "lossless": True, "exact": True}
            kind = "WEBP" if suffix == ".webp" else "PNG"
            first.save(path, kind, save_all=True, append_images=rest, **timing)

    suffix, frames = target.suffix.lower(), piece.sprites.frames
    if suffix == ".gif" or (frames[1:] and suffix in (".png", ".apng", ".webp")):
        return {target: write_animation}
    if not frames[1:]:
        return {target if is_picture_name(target) else target.with_suffix(".png"): write_still}
    new = [replace(frame, pixels=pixels) for frame, pixels in zip(frames, changed(), strict=True)]
    return folder_writers(replace(piece.sprites, frames=new), target.with_suffix(""))
