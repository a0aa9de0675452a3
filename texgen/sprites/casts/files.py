"""Read each character's file into frames by cell, on the grid that the cast shares."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ...errors import Option, TexgenError
from ...image.arrays import Pixels, at_depth
from ...image.resampling import pixel_size
from ...names import counted
from ...progress import Progress
from ...sheets.atlases import Atlas
from ...sheets.background import without_background
from ...sheets.frames import Sprites
from ...sheets.grid import Axis, Grid
from ...sheets.grid_detection import Guess
from ...sheets.slicing import MAX_CHOICES, MAX_ZOOM, AmbiguousGrid, cut_sheet
from .layout import Clip, Gutters

VOTERS, QUORUM = 7, 3  # sheets that are sliced to find the grid, and that settle it by agreeing
MIN_VOTE_SHARE = 0.5  # for the best grid: less asks less often, and errs more

Place = tuple[int, int]  # row and column
Step = tuple[str, int]  # an animation's name, and a frame's first step in it


@dataclass(frozen=True)
class Character:
    """frames: the drawn ones. shape: its rows and columns. clips: as its file names them."""

    name: str
    group: str
    frames: dict[Place, Pixels]
    shape: tuple[int, int]
    gutters: Gutters
    clips: list[Clip]


@dataclass(frozen=True)
class Source:
    """A file's content: a still picture, or the frames that its atlas or its own format gives."""

    file: Path
    group: str
    sprites: Sprites
    atlas: Atlas | None

    @property
    def is_still(self) -> bool:
        return len(self.sprites.frames) == 1


def read_characters(
    sources: Sequence[Source],
    cell: tuple[int, int] | None,
    leave_out: Callable[[str, str], None],
    progress: Progress,
) -> list[Character]:
    """At 1:1, with backgrounds cleared. `leave_out` gets a file's name and the reason."""
    described = [each for each in sources if not each.is_still]
    characters, known, zoom = _from_described(described)
    if stills := [each for each in sources if each.is_still]:
        own, zoom = _from_stills(stills, cell, known, leave_out, progress)
        characters += own
    if zoom > 1:
        progress.note(f"The sheets were enlarged {zoom} times, and are taken at 1:1.")
    return characters


def _from_described(sources: list[Source]) -> tuple[list[Character], Grid | None, int]:
    """Frames go by animation and step to the cells of the commonest kind of file.

    Also that kind's grid in its picture, if it has one, and the enlargement that was undone.
    """
    if not sources:
        return [], None, 1
    steps = [_steps(each) for each in sources]
    kinds = [frozenset(each.values()) for each in steps]
    index = kinds.index(Counter(kinds).most_common(1)[0][0])
    model, own = sources[index], steps[index]
    grid, places = _atlas_places(model) or (None, _row_for_each_animation(own))
    where = {own[name]: place for name, place in places.items()}
    rows, columns = (int(last) + 1 for last in np.max(list(where.values()), 0))
    clips = []
    for each in model.sprites.animations:
        cells = [places[name][0] * columns + places[name][1] for name in each.frames]
        title = _title(each.name, model.file)
        clips.append(Clip(title, cells, each.durations, each.direction, each.repeat))
    if rows > 1 and [len(clip.cells) for clip in clips] == [len(places)]:
        clips = []  # an atlas with no tags, whose frames are only numbered
    zoom = _zoom([frame.pixels for frame in model.sprites.frames])
    characters = []
    for source, named in zip(sources, steps, strict=True):
        spare = ((rows, column) for column in range(len(named)))
        frames = {
            where.get(named[f.name]) or next(spare): pixels
            for f in source.sprites.frames
            if (pixels := at_depth(f.pixels, 8)[::zoom, ::zoom])[..., 3].any()
        }
        gutters = _gutters(grid, None, zoom) if grid else Gutters()
        name = str(source.file)
        characters.append(Character(name, source.group, frames, (rows, columns), gutters, clips))
    return characters, grid, zoom


def _title(name: str, file: Path) -> str:
    """An animation's name without its character's."""
    own = rf"^{re.escape(file.stem)}($|[-_ ./]+)"
    return re.sub(own, "", name, flags=re.IGNORECASE) or "default"


def _steps(source: Source) -> dict[str, Step]:
    """Each frame's identity across characters, by its name. Those in no animation are counted."""
    steps: dict[str, Step] = {}
    for each in source.sprites.animations:
        for step, name in enumerate(each.frames):
            steps.setdefault(name, (_title(each.name, source.file), step))
    loose = [frame.name for frame in source.sprites.frames if frame.name not in steps]
    return steps | {name: ("", step) for step, name in enumerate(loose)}


def _atlas_places(source: Source) -> tuple[Grid, dict[str, Place]] | None:
    """Where its atlas has every frame whole, in a cell of its own on an even grid."""
    regions, frames = source.atlas.regions if source.atlas else [], source.sprites.frames
    boxes = [each.box for each in regions if not (each.page or each.turns)]
    if len(set(boxes)) != len(frames) or {box[2:] for box in boxes} != {frames[0].size}:
        return None
    axes = []
    for starts, side in zip(np.transpose(boxes), frames[0].size, strict=False):
        first = int(starts.min())
        pitch = int(np.gcd.reduce(starts - first)) or side
        if not side <= pitch < 2 * side:
            return None
        axes.append(Axis(int(starts.max()) // pitch + 1, side, pitch, first % pitch))
    across, down = axes
    places = [(int(box.y // down.pitch), int(box.x // across.pitch)) for box in boxes]
    return Grid(across, down), {f.name: place for f, place in zip(frames, places, strict=False)}


def _row_for_each_animation(steps: dict[str, Step]) -> dict[str, Place]:
    rows: dict[str, list[str]] = {}
    for name, (title, _) in steps.items():
        rows.setdefault(title, []).append(name)
    return {n: (y, x) for y, row in enumerate(rows.values()) for x, n in enumerate(row)}


def _from_stills(
    sources: list[Source],
    cell: tuple[int, int] | None,
    known: Grid | None,
    leave_out: Callable[[str, str], None],
    progress: Progress,
) -> tuple[list[Character], int]:
    """And the enlargement that was undone. known: the grid that an atlas in the cast gives."""
    pictures = [at_depth(each.sprites.frames[0].pixels, 8) for each in sources]
    pictures = [without_background(each, "found")[0] for each in pictures]
    shape = Counter(each.shape for each in pictures).most_common(1)[0][0]
    usual = [i for i, each in enumerate(pictures) if each.shape == shape]
    name = str(sources[usual[0]].file)
    if cell:
        grid = cut_sheet(pictures[usual[0]], name, cell).grid
    else:
        grid = known or _voted_grid([pictures[i] for i in usual], name, progress)
    if not grid or grid.across.count * grid.down.count < 2:
        raise TexgenError(f"{name}: it shows no grid of frames; give ", Option("cell"))
    axes = grid.down, grid.across
    lengths = [n for axis in axes for n in (axis.cell, round(axis.pitch), axis.margin)]
    zoom = int(np.gcd.reduce([_zoom([pictures[i] for i in usual]), *lengths]))
    characters = []
    for source, picture in zip(sources, pictures, strict=True):
        picture, name = _at_width(picture, shape[1], zoom), str(source.file)
        own = grid if picture.shape == shape else _fitted(grid, picture, name, bool(cell))
        if not own:
            leave_out(name, "not on the grid of the rest")
            continue
        frames, rest = {}, picture[..., 3] > 0
        for number, box in enumerate(own.cells()):
            if (part := box.of(picture))[..., 3].any():
                short = (0, own.down.cell - len(part)), (0, own.across.cell - part.shape[1]), (0, 0)
                frames[divmod(number, own.across.count)] = np.pad(part, short)[::zoom, ::zoom]
                box.of(rest)[:] = False
        if rest.any():
            lost = "pixel lies outside the cells, and is", "pixels lie outside the cells, and are"
            progress.note(f"{name}: {counted(int(rest.sum()), *lost)} left out.")
        size, gutters = (own.down.count, own.across.count), _gutters(own, picture, zoom)
        characters.append(Character(name, source.group, frames, size, gutters, []))
    return characters, zoom


def _zoom(pictures: list[Pixels]) -> int:
    zoom = pixel_size(pictures)
    return zoom if zoom <= MAX_ZOOM else 1


def _at_width(picture: Pixels, width: int, zoom: int) -> Pixels:
    """Enlarged as the rest are, where it is the same layout at another scale."""
    own, rest = divmod(picture.shape[1] * zoom, width)
    if own == zoom or rest or pixel_size([picture]) % own:
        return picture
    return picture[::own, ::own].repeat(zoom, 0).repeat(zoom, 1)


def _guesses(picture: Pixels, name: str) -> list[Guess]:
    try:
        return [Guess(cut_sheet(picture, name).grid, 1.0)]
    except AmbiguousGrid as doubt:
        return doubt.guesses


def _voted_grid(pictures: list[Pixels], name: str, progress: Progress) -> Grid | None:
    """The grid that most sheets show. Those of one pitch pool their votes."""
    votes: dict[object, Guess] = {}
    voters = [each for each in pictures if each[..., 3].any()][:VOTERS]
    for done, picture in enumerate(voters, 1):
        progress.advance("Finding the frames", done / len(voters))
        for guess in _guesses(picture, name):
            key = guess.grid and (guess.grid.across.pitch, guess.grid.down.pitch)
            first = votes.get(key, replace(guess, probability=0.0))
            votes[key] = replace(first, probability=first.probability + guess.probability)
        ranked = sorted(votes.values(), key=lambda each: -each.probability)
        if ranked[0].probability >= max(QUORUM, done):
            break
    if voters and ranked[0].probability <= MIN_VOTE_SHARE * done:
        raise AmbiguousGrid(name, ranked[:MAX_CHOICES])
    return ranked[0].grid if voters else None


def _fitted(grid: Grid, picture: Pixels, name: str, is_given: bool) -> Grid | None:
    """The same cells on a picture of another size, if they fill it and it shows no others."""
    axes = []
    for axis, length in zip((grid.across, grid.down), picture.shape[1::-1], strict=True):
        axes.append(Axis.fitting(length, axis.cell, axis.margin, axis.spacing))
        if not axes[-1].count or length - sum(axes[-1].spans()[-1]) > axis.margin + axis.spacing:
            return None
    if not is_given and picture[..., 3].any():
        shown = [each.grid for each in _guesses(picture, name) if each.grid]
        if [axis.pitch for axis in axes] not in [[g.across.pitch, g.down.pitch] for g in shown]:
            return None
    return Grid(*axes)


def _gutters(grid: Grid, picture: Pixels | None, zoom: int) -> Gutters:
    """With no picture, it is taken to end as it begins."""
    across, down = grid.across, grid.down
    right, bottom = across.margin, down.margin
    if picture is not None:
        right, bottom = (
            picture.shape[1] - sum(across.spans()[-1]),
            len(picture) - sum(down.spans()[-1]),
        )
    lengths = across.margin, down.margin, across.spacing, down.spacing, right, bottom
    return Gutters(*(max(0, length) // zoom for length in lengths))
