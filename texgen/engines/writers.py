"""The files of a material or a packed sheet, for any engine."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ..errors import Option, UsageError
from ..image.normals import flip_green
from ..image.writing import holds_alpha, is_picture_name, write_picture
from ..names import file_stems
from ..output.atomic import Writers, real_path, write_text
from ..output.transaction import Output
from ..sheets.animated_pictures import MADE, write_gif
from ..sheets.frames import Animation, Sprites
from ..sheets.previews import on_common_canvas
from ..sheets.sheet import Sheet
from ..textures.material import COLOUR_MAPS, Material
from ..textures.size_notes import size_notes
from ..textures.texture_sets import DERIVED_NOTE, map_path, maps_beside
from ..version import __version__
from . import ENGINES, MATERIAL_ENGINES, SHEET_ENGINES
from .interface import Plan, Target, base_colour
from .unity import earlier_text

_ENGINE_TYPES = (".png", ".jpg", ".jpeg", ".tga", ".bmp", ".exr")


@dataclass(frozen=True)
class MaterialFiles:
    """maps: name -> file. extras: what an engine needs besides."""

    maps: dict[str, Path]
    extras: Plan

    @classmethod
    def at(
        cls, color: Path, names: Iterable[str], engine: str | None, present: Collection[Path] = ()
    ) -> "MaterialFiles":
        """present: files whose spelling is taken where a map's name differs only in case."""
        spelled = {(real_path(path.parent), path.name.casefold()): path.name for path in present}
        folder, maps = real_path(color.parent), {name: map_path(color, name) for name in names}
        for name, path in maps.items():
            maps[name] = path.with_name(spelled.get((folder, path.name.casefold()), path.name))
        fault = ""
        if color.suffix.lower() not in _ENGINE_TYPES:
            fault = "engines do not all read this type"
        elif "opacity" in maps and not holds_alpha(color):
            fault = "this type has no alpha, where engines look for opacity"
        if engine and fault:
            raise UsageError(f"{color}: {fault}; with ", Option("format"), ", use .png")
        return cls(maps, MATERIAL_ENGINES[engine](maps) if engine else {})

    @property
    def paths(self) -> list[Path]:
        return [*self.maps.values(), *self.extras]

    def add_to(
        self,
        output: Output,
        name: Path,
        by: str,
        tile: Material,
        derived: Collection[str] = (),
        directx: bool = False,
        seed: int | None = None,
        skipped: Collection[Path] = (),
    ) -> None:
        """Add all but the `skipped` files to the output `name`. derived: the estimated maps."""
        notes = {"Software": f"texgen {__version__}"} | (
            {} if seed is None else {"seed": f"{seed}"}
        )
        notes |= size_notes(tile)
        roles = {path: role for role, path in self.maps.items()}
        estimates = [*(self.maps[role] for role in derived), *self.extras]

        def write(path: Path, draft: Path) -> None:
            role = roles.get(path)
            content = tile.maps[role] if role else self.extras[path](tile)
            if role == "color" and holds_alpha(path):
                content = base_colour(tile)
            if isinstance(content, str):
                write_text(draft, content)
            elif isinstance(content, bytes):
                draft.write_bytes(content)
            else:
                pixels = flip_green(content) if directx and role == "normal" else content
                marks = {DERIVED_NOTE: "by texgen"} if path in estimates else {}
                if role == "height" and tile.depth:
                    marks["depth"] = f"{tile.depth:.5g}"
                if role == "height" and tile.depth_metres:
                    marks["depth_metres"] = f"{tile.depth_metres:.5g}"
                write_picture(draft, pixels, notes | marks, is_data=role not in COLOUR_MAPS)

        writers: Writers = {p: partial(write, p) for p in self.paths if p not in skipped}
        # An engine's material only points to the pictures, so an edited one holds nothing back.
        pictures = {path for path in writers if is_picture_name(path)}
        output.add(name, by, writers, pictures, pictures.intersection(estimates))
        if (color := self.maps.get("color")) in writers:
            output.disown(color, [p for p in maps_beside([color]) if p not in skipped])


def sheet_writers(
    sheet: Sheet, first: Path, engine: str, notes: Mapping[str, str] | None = None
) -> Writers:
    """Its pages, of which `first` is the first, and the engine's description of them."""
    mark = ENGINES[engine].normal_mark
    target = Target(
        first.stem, first.suffix, mark, lambda name: earlier_text(first.with_name(name))
    )
    picture = partial(write_picture, notes={"comment": MADE, **(notes or {})})
    writers: Writers = {}
    for number, page in enumerate(sheet.pages):
        writers[first.with_name(target.image(number))] = partial(picture, pixels=page.pixels)
        if page.normal is not None:
            normal = flip_green(page.normal) if ENGINES[engine].is_directx else page.normal
            writers[first.with_name(target.normal(number))] = partial(picture, pixels=normal)
    texts = SHEET_ENGINES[engine](sheet, target)
    return writers | {first.with_name(n): partial(write_text, text=t) for n, t in texts.items()}


def which_must_agree(sheet_files: Iterable[Path]) -> set[Path]:
    """All but Unity's clips, which refer to sprites by ids that outlast any layout."""
    return {path for path in sheet_files if not path.name.endswith((".anim", ".anim.meta"))}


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
