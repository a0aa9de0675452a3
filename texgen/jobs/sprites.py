"""`texgen sprites`: new sprites from a model or a folder, as a sheet for an engine."""

from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from ..errors import UsageError
from ..files.animated import MADE
from ..files.frame_folders import folder_writers
from ..files.frame_sources import source_files
from ..files.outputs import Writers, free_name, write_all
from ..files.palettes import read_palette
from ..files.sheet_files import sheet_writers
from ..files.writing import write_picture
from ..material import Pixels
from ..models.bundled import DEFAULT_SPRITES, sprites_path
from ..models.model import load_model
from ..progress import Progress
from ..seeds import seed_or_new
from ..sheets.frames import Sprites, check_amount
from ..sheets.naming import folded
from ..sheets.packing import Packing, pack_sheet
from ..sprites.dcgan import ModelDrawer
from ..sprites.drawer import Drawer
from .models import provenance
from .options import Result, listed, nearest, parse_cell
from .pack import named_output, writable_folder
from .sprites_options import SpritesOptions


@dataclass(frozen=True)
class _Source:
    """name: for the sheet. report: a picture that explains the method, if it has one."""

    name: str
    inputs: list[Path]
    drawer: Drawer
    lines: list[str]
    facts: dict[str, Any]
    report: Pixels | None = None


def inputs(options: SpritesOptions) -> list[Path]:
    from ..files.sprite_sets import set_folders

    art = source_files(set_folders(options.from_)) if options.from_ else [_model_path(options)]
    return [*art, *filter(None, [options.palette])]


def run(options: SpritesOptions, progress: Progress) -> Result:
    options.check()
    is_loose, named = options.format == "frames", named_output(options.output, options.format)
    within = writable_folder(options.output, options.format)
    palette = read_palette(options.palette) if options.palette else None
    source = _from_folder(options, progress) if options.from_ else _from_model(options)
    seed = seed_or_new(options.seed)
    sprites = _drawn(source.drawer, options, palette, seed, progress)
    sheet = None if is_loose else pack_sheet(sprites, Packing(columns=options.columns), progress)

    def writers(first: Path) -> Writers:
        notes = {"seed": str(seed)}
        own = (
            sheet_writers(sheet, first, options.format, notes)
            if sheet
            else folder_writers(sprites, first, notes)[0]
        )
        if source.report is not None:
            # Beside a folder of frames, since every picture in it is a sprite.
            beside = first.resolve() if first.name in ("", "..") else first
            report = beside.with_name(f"{beside.stem}_components.png")
            own[report] = partial(write_picture, pixels=source.report, notes={"comment": MADE})
        return own

    with ExitStack() as stack:
        default = within / (source.name if is_loose else f"{source.name}.png")
        first = named or stack.enter_context(
            free_name(default, lambda name: [name, *writers(name)])
        )
        files = writers(first)
        write_all(files, [*source.inputs, *filter(None, [options.palette])], progress)

    width, height = sprites.frames[0].size
    shown = [str(p) for p in files if p.suffix != ".meta" and not (is_loose and p.parent == first)]
    wrote = listed([str(first)] * is_loose + shown)
    count, device = len(sprites.frames), source.drawer.device
    line = f"Wrote {wrote}: {count} sprites of {width}x{height}, seed {seed}, on {device}."
    facts = {"output": str(first), "seed": seed, "device": device, **source.facts}
    facts |= {"sprites": [frame.name for frame in sprites.frames], "files": [*map(str, files)]}
    return Result(facts, [*source.lines, line])


def _model_path(options: SpritesOptions) -> Path:
    return options.onnx or sprites_path(options.model or DEFAULT_SPRITES)


def _from_model(options: SpritesOptions) -> _Source:
    path = _model_path(options)
    model = load_model(path, options.device, kind="dcgan")
    about = model.description
    facts = {"trained_on": about.trained_on}
    return _Source(path.stem, [path], ModelDrawer(model), [provenance(about)], facts)


def _from_folder(options: SpritesOptions, progress: Progress) -> _Source:
    from ..files.sprite_sets import read_set
    from ..sprites.eigen import Eigen
    from ..sprites.markov import Markov
    from ..sprites.previews import eigen_report

    assert options.from_
    sprites, files = read_set(options.from_, parse_cell(options.cell), progress)
    progress.advance("Studying the sprites", 0.0)
    method = options.method or "markov"
    name, facts = f"{options.from_[0].resolve().stem}_{method}", {"method": method}
    lines = [f"Learned from {len(sprites.pixels)} sprites: {listed(sprites.classes)}."]
    if method == "markov":
        return _Source(name, files, Markov(sprites), lines, facts)
    eigen = Eigen(sprites)
    leading = eigen.explained[:10]
    lines.append(
        f"The first {len(leading)} components explain {leading.sum():.0%} of the variance."
    )
    explained = {"explained": [round(float(share), 5) for share in eigen.explained]}
    return _Source(
        name, files, eigen, lines, facts | explained, eigen_report(eigen, sprites.pixels)
    )


def _drawn(
    drawer: Drawer, options: SpritesOptions, palette: Pixels | None, seed: int, progress: Progress
) -> Sprites:
    from ..sprites.choosing import generate_sprites, redraw_sprites
    from ..sprites.finishing import Finish

    learned, count = drawer.learned, len(options.pick or []) or options.count
    check_amount("--scale", 0, count * learned.width * learned.height * options.scale**2)
    finish = Finish(palette, options.colours, options.outline, options.symmetry)
    if options.pick:
        sprites = redraw_sprites(drawer, options.pick, finish)
    else:
        known = [each.name for each in learned.classes]
        classes = [_class_named(name, known) for name in options.class_ or []]
        sprites = generate_sprites(drawer, count, seed, classes, options.like, finish, progress)
    return Sprites([frame.enlarged(options.scale) for frame in sprites.frames])


def _class_named(name: str, known: list[str]) -> str:
    matches = [name] if name in known else [each for each in known if folded(each) == folded(name)]
    if not matches:
        raise UsageError(f"no class is called {name!r}{nearest(name, known)}")
    return matches[0]
