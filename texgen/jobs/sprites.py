"""`texgen sprites`: new sprites from a model or a folder, as a sheet for an engine."""

import os
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Literal

import numpy as np

from .. import limits
from ..engines import SheetFormat
from ..engines.writers import sheet_writers
from ..errors import Message, Option, UsageError
from ..image.arrays import Pixels
from ..image.contact_sheets import numbered_sheet
from ..image.palettes import read_palette
from ..image.writing import write_picture
from ..models.bundled import DEFAULT_SPRITES, sprites_path
from ..models.model import load_model
from ..names import counted, listed
from ..output.atomic import Writers
from ..progress import Progress
from ..seeds import check_seed, seed_or_new
from ..sheets.animated_pictures import MADE
from ..sheets.frames import CENTRE, Frame, Sprites, check_amount
from ..sheets.frames_json import RECORD
from ..sheets.naming import Naming
from ..sheets.packing import Packing, pack_sheet
from ..sheets.reading import set_folders, source_files
from ..sheets.sheet import Sheet
from ..sprites.casts.layout import SheetLayout
from ..sprites.dcgan import ModelDrawer
from ..sprites.sampler import SpriteSampler, parse_seed, portraits
from .models import provenance
from .options import CELL_HELP, SHEETS_HELP, Job, Result, option, parse_cell
from .pack import check_sheet_options, named_output, writable_folder, writes_file
from .writing import WriteOptions, add_sprites, file_facts, open_output

SPRITES, CHARACTERS = 64, 16  # drawn by default
CONTACTS = 256  # the most on a contact sheet


@dataclass(frozen=True)
class SpritesOptions(WriteOptions):
    """Draw a sheet of new sprites: from a bundled model, your own, or straight from a folder."""

    from_: list[Path] | None = option(
        None, "Sprites or sheets to learn from, with no training. May repeat.", shown="FOLDER"
    )
    method: Literal["eigen", "markov"] | None = option(None, "With --from. Default: markov.")
    sheets: bool = option(False, f"With --from. {SHEETS_HELP}")
    cell: str | None = option(None, f"With --from. {CELL_HELP}", shown="32x32")
    onnx: Path | None = option(None, "A model from `texgen train dcgan`.", shown="FILE")
    model: str | None = option(None, f"A bundled model. Default: {DEFAULT_SPRITES}.", shown="NAME")
    count: int | None = option(
        None, f"How many. Default: {SPRITES} sprites, or {CHARACTERS} characters.", shown="N"
    )
    seed: int | None = option(None, "Default: a new one.", shown="N")
    class_: list[str] | None = option(None, "Only this class. May repeat.", shown="NAME")
    like: str | None = option(None, "More like the sprite whose name ends in this.", shown="N")
    pick: list[str] | None = option(None, "Draw just this sprite again. May repeat.", shown="N")
    palette: Path | None = option(None, "A .gpl, .hex or picture with the colours.", shown="FILE")
    colours: int | None = option(None, "The most in one sprite. Default: as in the set.", shown="N")
    outline: bool = option(False, "Close a dark line around each sprite.")
    symmetry: bool = option(False, "Mirror the left half of each sprite.")
    row_names: str | None = option(
        None, "Name the animations in a character's rows. walk,,jump skips one.", shown="A,B,C"
    )
    column_names: str | None = option(
        None, "The same, where they run down the columns.", shown="A,B,C"
    )
    animation: list[str] | None = option(
        None, "An animation of a character's frames, counted from 0. May repeat.", shown="walk=0-7"
    )
    format: SheetFormat = option("phaser", "The engine, or loose frames in a folder.")
    columns: int | None = option(
        None, "Sprites or characters across. Default: nearly square.", shown="N"
    )
    scale: int = option(1, "Enlarge this many times, with no blur.", shown="N")
    device: Literal["auto", "cpu", "cuda"] = option("auto", "Where to run the model.")
    output: Path | None = option(
        None, "The sheet, or a folder for it. Default: a new name.", "-o", "OUT.png"
    )

    def check(self) -> None:
        _at_most_one({"from": self.from_, "onnx": self.onnx, "model": self.model})
        _at_most_one({"class": self.class_, "like": self.like, "pick": self.pick})
        if (self.method or self.cell) and not self.from_:
            both = Message(Option("method"), " and ", Option("cell"))
            raise UsageError(both, " go with ", Option("from"), ", which names your sprites")
        if self.from_ and self.device == "cuda":
            cuda = Message(Option("device"), " cuda")
            raise UsageError(Option("from"), " runs no network, so it cannot use ", cuda)
        if self.count is not None and not 1 <= self.count <= limits.SPRITES:
            raise UsageError(Option("count"), f" must be from 1 to {limits.SPRITES:,}")
        if self.colours is not None and not 2 <= self.colours <= 256:
            raise UsageError(Option("colours"), " must be from 2 to 256")
        for name in filter(None, [self.like, *(self.pick or [])]):
            parse_seed(name)
        if self.model:
            sprites_path(self.model)
        check_seed(self.seed)
        parse_cell(self.cell)
        self.naming()
        check_sheet_options(self.output, self.format, Packing(columns=self.columns), self.scale)

    def naming(self) -> Naming:
        return Naming(self.row_names, self.column_names, self.animation or (), "row_names")


def _at_most_one(options: dict[str, object]) -> None:
    given = [Option(name) for name, value in options.items() if value]
    if len(given) > 1:
        raise UsageError(given[0], " and ", given[1], " do not go together")


@dataclass(frozen=True)
class _Source:
    name: str  # for the sheet
    inputs: list[Path]
    generator: SpriteSampler
    lines: list[str]
    facts: dict[str, Any]
    report: Pixels | None = None  # a picture that explains the method, if it has one


def inputs(options: SpritesOptions) -> list[Path]:
    art = source_files(set_folders(options.from_)) if options.from_ else [_model_path(options)]
    return [*art, *filter(None, [options.palette])]


def run(options: SpritesOptions, progress: Progress) -> Result:
    from ..sprites.postprocessing import Finish
    from ..sprites.sampling import generate_sprites, redraw_sprites

    options.check()
    is_loose, named = options.format == "frames", named_output(options.output, options.format)
    within = writable_folder(options.output, options.format)
    if named:
        with open_output(options, [], progress) as output:
            own = [named / RECORD] if is_loose else _sheet_files(named, options.format)
            output.expect([*own, *_preview_paths(named, ["contact"]).values()])
    palette = read_palette(options.palette) if options.palette else None
    source = _from_folder(options, progress) if options.from_ else _from_model(options)
    seed = seed_or_new(options.seed)
    generator, layout = source.generator, _layout(source, options)
    count = len(options.pick or []) or options.count or (CHARACTERS if layout else SPRITES)
    area = generator.learned.width * generator.learned.height * options.scale**2
    check_amount(Option("scale"), 0, count * area)
    finish = Finish(palette, options.colours, options.outline, options.symmetry)
    if options.pick:
        sprites = redraw_sprites(generator, options.pick, finish)
    else:
        classes = options.class_ or []
        sprites = generate_sprites(generator, count, seed, classes, options.like, finish, progress)
    content = _content(sprites.frames, layout, options, progress)

    pictures = {"contact": _contact_sheet(sprites.frames, layout), "components": source.report}

    def previews(first: Path) -> Writers:
        write = partial(write_picture, notes={"comment": MADE})
        paths = _preview_paths(first, [key for key, each in pictures.items() if each is not None])
        return {path: partial(write, pixels=pictures[key]) for key, path in paths.items()}

    default, notes = within / f"{source.name}{'' if is_loose else '.png'}", {"seed": f"{seed}"}
    with open_output(options, [*source.inputs, options.palette], progress) as output:
        first = add_sprites(output, named, default, content, options.format, notes, previews)

    width, height = (side * options.scale for side in sprites.frames[0].size)
    count, device = len(sprites.frames), generator.device
    what = f"{counted(count, 'sprite')} of {width}x{height}"
    if layout:
        width, height = layout.cell_width * options.scale, layout.cell_height * options.scale
        characters = counted(count, "character with", "characters, each with")
        what = f"{characters} {counted(len(layout.drawn), 'frame')} of {width}x{height}"
    shown = [first, *previews(first)] if is_loose else output.written
    wrote = listed([str(path) for path in shown if path.suffix != ".meta"])
    seeded = "" if options.pick else f", seed {seed}"
    line = f"Wrote {wrote}: {what}{seeded}, on {device}."
    facts = {"output": str(first), "seed": seed, "device": device, **source.facts}
    facts |= {"sprites": [frame.name for frame in sprites.frames], **file_facts(output)}
    lines = list(source.lines)
    if layout:
        facts["animations"] = [clip.name for clip in layout.animations]
        lines.append(f"Animations: {listed(facts['animations'])}.")
    lines.append(line)
    for contact in _preview_paths(first, ["contact"]).values():
        which = f"the first {CONTACTS}" if count > CONTACTS else "them"
        numbers = Message(Option("pick"), " and ", Option("like"))
        shows = Message(f"{contact} shows {which} with their numbers, for ", numbers)
        lines.append(Message(shows, _same_source(options), "."))
    return Result(facts, lines)


def _same_source(options: SpritesOptions) -> Message:
    """What a pick must repeat, since any number draws something from any model."""
    given: dict[str, object] = {"model": options.model, "onnx": options.onnx, "from": options.from_}
    given |= {"method": options.method}
    parts = [part for name, value in given.items() if value for part in (" and ", Option(name))]
    return Message(" with the same ", *parts[1:]) if parts else Message()


def _contact_sheet(drawn: list[Frame], layout: SheetLayout | None) -> Pixels:
    shown = portraits(np.stack([frame.pixels for frame in drawn[:CONTACTS]]), layout)
    return numbered_sheet(shown, [frame.name.rpartition("_")[2] for frame in drawn[:CONTACTS]])


def _preview_paths(first: Path, kinds: list[str]) -> dict[str, Path]:
    """Beside a sheet, and beside a folder of frames, since every picture in that is a sprite.

    There are none where that folder is the current one, or lies in one that is read-only. Where a
    sheet has the folder's name, the folder's are `NAME_frames_KIND.png`.
    """
    is_closed = first.parent.exists() and not os.access(first.parent, os.W_OK)
    if first.name in ("", "..") or is_closed:
        return {}
    if first.suffix.lower() == ".png":
        stem = first.stem
    else:
        has_sheet = first.with_name(f"{first.name}.png").is_file()
        stem = f"{first.name}_frames" if has_sheet else first.name
    return {kind: first.with_name(f"{stem}_{kind}.png") for kind in kinds}


def _layout(source: _Source, options: SpritesOptions) -> SheetLayout | None:
    """That of the characters' sheets, with the animations that the options name."""
    given = [key for key in ("row_names", "column_names", "animation") if getattr(options, key)]
    if not (layout := source.generator.learned.layout):
        if options.sheets:
            raise UsageError(Option("sheets"), f": {source.name} draws single sprites, not sheets")
        if given:
            raise UsageError(Option(given[0]), " is for characters that have ", Option("sheets"))
    elif given:
        from ..sprites.casts.animations import renamed

        return renamed(layout, options.naming())
    return layout


def _content(
    drawn: list[Frame], layout: SheetLayout | None, options: SpritesOptions, progress: Progress
) -> Sprites | Sheet:
    """Loose pictures, of which each is a sprite or a character's sheet; or all of them packed."""
    sprites, packing = Sprites(drawn), Packing(columns=options.columns)
    if layout and options.format == "frames":
        sprites = Sprites([Frame(f.name, layout.with_gutters(f.pixels), CENTRE) for f in drawn])
    elif layout:
        if options.format in ("godot", "godot3"):  # where each spare frame would be an animation
            layout = layout.with_spare_clip()
        sprites, packing = layout.animated(drawn, options.columns), Packing()
    sprites = replace(sprites, frames=[frame.enlarged(options.scale) for frame in sprites.frames])
    return sprites if options.format == "frames" else pack_sheet(sprites, packing, progress)


def _sheet_files(first: Path, engine: str) -> list[Path]:
    """Those that any sheet of this name has, found by packing one pixel."""
    dot = Sprites([Frame("dot", np.full((1, 1, 4), 255, np.uint8))])
    return [*sheet_writers(pack_sheet(dot, Packing()), first, engine)]


def _model_path(options: SpritesOptions) -> Path:
    return options.onnx or sprites_path(options.model or DEFAULT_SPRITES)


def _from_model(options: SpritesOptions) -> _Source:
    path = _model_path(options)
    model = load_model(path, options.device, kind="dcgan")
    about = model.description
    facts = {"trained_on": about.trained_on}
    return _Source(path.stem, [path], ModelDrawer(model), [provenance(about)], facts)


def _from_folder(options: SpritesOptions, progress: Progress) -> _Source:
    from ..sprites.casts.reading import read_cast
    from ..sprites.casts.samplers import CastEigen, CastMarkov
    from ..sprites.eigen import Eigen, eigen_report
    from ..sprites.markov import Markov
    from ..sprites.reading import read_set

    assert options.from_
    read = read_cast if options.sheets else read_set
    sprites, files = read(options.from_, parse_cell(options.cell), progress)
    progress.advance("Studying the sprites", 0.0)
    method = options.method or "markov"
    name, facts = f"{options.from_[0].resolve().stem}_{method}", {"method": method}
    what = "characters" if options.sheets else "sprites"
    lines = [f"Learned from {len(sprites.pixels)} {what}: {listed(sprites.classes)}."]
    sampler: SpriteSampler
    if options.sheets:
        sampler = CastMarkov(sprites) if method == "markov" else CastEigen(sprites)
    else:
        sampler = single = Markov(sprites) if method == "markov" else Eigen(sprites)
        single.kin.note_unused(sprites.files, progress)
    if not isinstance(eigen := sampler.eigen if isinstance(sampler, CastEigen) else sampler, Eigen):
        return _Source(name, files, sampler, lines, facts)
    count, share = len(eigen.explained[:10]), eigen.explained[:10].sum()
    leading = counted(count, "component explains", "components explain")
    lines.append(f"The first {leading} {share:.0%} of the variance.")
    explained = {"explained": [round(float(each), 5) for each in eigen.explained]}
    report = eigen_report(eigen, portraits(sprites.pixels[:1], sprites.layout))
    return _Source(name, files, sampler, lines, facts | explained, report)


JOB = Job(SpritesOptions, run, inputs, writes_file=writes_file)
