"""Name a cast's animations: by the user's options, by a known convention, or by the art itself.

In the art, four lines of frames are directions if two of them mirror each other and the other two
are each symmetric. Of those two, the one with the face is `down`, and the side view whose face
lies on the left is `left`.
"""

from dataclasses import replace
from itertools import combinations, pairwise

import numpy as np

from ...image.arrays import Floats, Image, Pixels
from ...image.palettes import pack_rgb, to_perceptual
from ...sheets.frames import Box
from ...sheets.grid import Axis, Grid
from ...sheets.naming import Naming, named_pieces
from ...sheets.slicing import Cut
from ..similarity import shared_colours
from .layout import Clip, SheetLayout

# The Liberated Pixel Cup's sheets: each action's name, rows and frames.
LPC_ACTIONS = [
    *[("spellcast", 4, 7), ("thrust", 4, 8), ("walk", 4, 9), ("slash", 4, 6), ("shoot", 4, 13)],
    *[("hurt", 1, 6), ("climb", 1, 6), ("idle", 4, 2), ("jump", 4, 5), ("sit", 4, 3)],
    *[("emote", 4, 3), ("run", 4, 8), ("combat_idle", 4, 2), ("backslash", 4, 13)],
    ("halfslash", 4, 6),
]
LPC_DIRECTIONS = "up", "left", "down", "right"
LPC_LOOPS = "walk", "climb", "idle", "run", "combat_idle"
LPC_CLASSIC_ROWS = 21

JUDGED = 24  # characters that are looked at
MIRROR_RATIO = 0.6  # of a side view's difference from its own mirror image, to that of the other's
MIN_AGREEMENT = 0.7  # of the characters, on which way a view faces
STRIDE_RATIO = 0.6  # of the change between steps: frames this alike are the same pose

Lines = list[list[int]]  # the drawn cells of each row, or of each column


def find_animations(layout: SheetLayout, sheets: Pixels) -> tuple[list[Clip], bool]:
    """The clips of (n, H, W, 4) sheets, and whether their directions could be told."""
    rows, columns = _lines(layout)
    if clips := _lpc_clips(rows):
        return clips, True
    frames = dict(zip(layout.drawn, layout.frames(sheets[:JUDGED]).swapaxes(0, 1), strict=True))
    for lines in (rows, columns):
        blocks = [lines[at : at + 4] for at in range(0, len(lines) - 3, 4)]
        if blocks and (directions := _directions([frames[line[0]] for line in blocks[0]])):
            rest = _numbered(lines, 4 * len(blocks))
            return _by_direction(blocks, directions, frames) + rest, True
    return _numbered(min(rows, columns, key=lambda lines: _step(lines, frames)), 0), False


def renamed(layout: SheetLayout, naming: Naming) -> SheetLayout:
    """Names of rows or columns replace its animations, and ranges add to them."""
    dot = np.ones((1, 1, 4), np.uint8)
    pieces = [(Box(*divmod(cell, layout.columns)[::-1], 1, 1), dot) for cell in layout.drawn]
    ranges = naming.ranges(range(len(pieces)))
    runs = [(title, [layout.drawn[i] for i in run]) for title, run in ranges]
    if naming.needs_grid:
        cut = Cut(pieces, Grid(Axis(len(pieces), 1, 1), Axis(1, 1, 1)))
        sprites = named_pieces(cut, "", (len(pieces), 1), naming)[0]
        cells = {frame.name: cell for frame, cell in zip(sprites.frames, layout.drawn, strict=True)}
        runs = [(each.name, [cells[name] for name in each.frames]) for each in sprites.animations]
    added = {title: Clip.of(title, run) for title, run in runs}
    kept = {} if naming.needs_grid else {clip.name: clip for clip in layout.animations}
    return replace(layout, animations=list((kept | added).values()))


def _lines(layout: SheetLayout) -> tuple[Lines, Lines]:
    cells = np.array(layout.drawn)
    rows, columns = (
        [cells[places == place].tolist() for place in np.unique(places)]
        for places in np.divmod(cells, layout.columns)
    )
    return rows, columns


def _lpc_clips(rows: Lines) -> list[Clip]:
    expected = [
        (action, f"_{direction}" if count > 1 else "", length)
        for action, count, length in LPC_ACTIONS
        for direction in LPC_DIRECTIONS[:count]
    ]
    if [len(row) for row in rows[:LPC_CLASSIC_ROWS]] != [e[2] for e in expected[:LPC_CLASSIC_ROWS]]:
        return []
    clips, known = [], 0
    for row, (action, suffix, length) in zip(rows, expected, strict=False):
        if len(row) != length:
            break
        known += 1
        if action == "walk":
            clips += [Clip.of(f"walk{suffix}", row[1:]), Clip.of(f"idle{suffix}", row[:1])]
        else:
            clips.append(Clip.of(action + suffix, row, repeat=int(action not in LPC_LOOPS)))
    return list({clip.name: clip for clip in clips}.values()) + _numbered(rows, known)


def _directions(views: list[Pixels]) -> list[str]:
    """Of four views, each (n, h, w, 4). Empty where they are not a figure's four sides."""
    mirrored = [view[:, :, ::-1] for view in views]
    asymmetry = [_difference(view, other) for view, other in zip(views, mirrored, strict=True)]

    def mismatch(pair: tuple[int, int]) -> float:
        first, second = pair
        own = min(asymmetry[first], asymmetry[second])
        return _difference(views[first], mirrored[second]) / own if own else np.inf

    sides = min(combinations(range(4), 2), key=mismatch)
    if mismatch(sides) > MIRROR_RATIO:
        return []
    ends = [i for i in range(4) if i not in sides]
    faces_first = np.sign(_detail(views[ends[0]]) - _detail(views[ends[1]]))
    front, back = ends if faces_first.sum() > 0 else ends[::-1]
    offsets = [_face_offset(views[side], views[front], views[back]) for side in sides]
    left_first = np.sign(offsets[1] - offsets[0])
    left, right = sides if left_first.sum() > 0 else sides[::-1]
    for votes in (faces_first, left_first):
        if abs(votes.sum()) <= (2 * MIN_AGREEMENT - 1) * np.abs(votes).sum():
            return []
    names = {front: "down", back: "up", left: "left", right: "right"}
    return [names[i] for i in range(4)]


def _by_direction(
    blocks: list[Lines], directions: list[str], frames: dict[int, Pixels]
) -> list[Clip]:
    clips = []
    for number, block in enumerate(blocks):
        steps, idle = _walk(block, frames) if len(blocks) == 1 else ([], 0)
        for direction, line in zip(directions, block, strict=True):
            if steps:
                clips.append(Clip.of(f"walk_{direction}", [line[step] for step in steps]))
                clips.append(Clip.of(f"idle_{direction}", [line[idle]]))
            else:
                action = f"action{number + 1}_" if blocks[1:] else ""
                clips.append(Clip.of(action + direction, line))
    return clips


def _walk(block: Lines, frames: dict[int, Pixels]) -> tuple[list[int], int]:
    """The steps of a walk along each line, and the step that stands still. No steps if unknown."""
    length = min(map(len, block))

    def change(first: int, second: int) -> float:
        return sum(_difference(frames[line[first]], frames[line[second]]) for line in block)

    if length == 3:  # RPG Maker's: two steps, and a standing pose, which is the most symmetric
        poses = [np.concatenate([frames[line[step]] for line in block]) for step in range(3)]
        idle = min((1, 0, 2), key=lambda i: _difference(poses[i][..., 3], poses[i][..., ::-1, 3]))
        first, second = (step for step in range(3) if step != idle)
        return [idle, first, idle, second], idle
    if length == 9:  # the Liberated Pixel Cup's: standing, then the cycle
        return [*range(1, 9)], 0
    for idle in (0, 1) if length >= 4 else ():
        # A four-step cycle passes through the same pose twice.
        if change(idle, idle + 2) < STRIDE_RATIO * change(0, 1):
            return [0, 1, 2, 3], idle
    return [], 0


def _numbered(lines: Lines, first: int) -> list[Clip]:
    return [Clip.of(f"action{n + 1}", line) for n, line in enumerate(lines) if n >= first]


def _step(lines: Lines, frames: dict[int, Pixels]) -> float:
    """The mean change of colours along the lines, which a turn makes and a step does not."""
    pairs = [pair for line in lines for pair in pairwise(line)]
    return float(np.mean([1 - shared_colours(frames[a], frames[b]) for a, b in pairs] or np.inf))


def _difference(these: Pixels, those: Pixels) -> float:
    return float(np.abs(these.astype(np.int16) - those).mean())


def _detail(views: Pixels) -> Image:
    """(n,) the sum of horizontal luma steps inside each figure, which eyes and a mouth raise."""
    luma, solid = to_perceptual(views[..., :3])[..., 0], views[..., 3] > 127
    return np.asarray((np.abs(np.diff(luma)) * solid[..., 1:] * solid[..., :-1]).sum((1, 2)))


def _face_offset(sides: Pixels, fronts: Pixels, backs: Pixels) -> Floats:
    """(n,) how far right of the figure's centre lie the colours that only its front has."""
    offsets = []
    for views in zip(sides, fronts, backs, strict=True):
        side, front, back = (pack_rgb(view[view[..., 3] > 127, :3]) for view in views)
        colours, index = np.unique(side, return_inverse=True)
        in_front, in_back = ((each[:, None] == colours).sum(0) for each in (front, back))
        weights = ((in_front - in_back) / (in_front + in_back + 1))[index]
        x = np.nonzero(views[0][..., 3] > 127)[1]
        offsets.append(weights @ (x - x.sum() / max(1, len(x))))
    return np.array(offsets)
