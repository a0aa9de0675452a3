"""Paint many frames: several at once, at one scale a set, and only of a character that is known."""

import os
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import takewhile

from ..errors import Option, TexgenError, naming
from ..image.arrays import Pixels, at_depth
from ..names import listed
from ..progress import SILENT, Progress
from ..threads import in_threads, thread_limit
from .character import Painting
from .painter import Painter
from .recognition import Familiarity, is_another_character

MAX_WORKERS = 4  # frames at once, each with its own working memory
MIN_FRAMES_EACH = 4  # with fewer frames, all the cores share one


@dataclass(frozen=True)
class LineArt:
    pixels: Pixels  # (h, w, 4)
    hints: Pixels | None
    source: str  # for messages
    group: str  # frames of one group share a scale and a character


def share_cores(frames: int) -> tuple[int, int]:
    """How many frames to paint at once, and the threads that a run of the graph may use.

    A figure's graph is many small operations, so it gains little from a second thread.
    """
    cores = thread_limit() or os.cpu_count() or 1
    workers = max(1, min(cores, MAX_WORKERS, frames // MIN_FRAMES_EACH))
    return workers, cores - workers + 1


@dataclass(frozen=True)
class _PartialProgress(Progress):
    """Reports the progress of step number `done`, of `steps`, as that of the whole."""

    whole: Progress
    done: int
    steps: int

    def advance(self, label: str, share: float) -> None:
        self.whole.advance(label, (self.done + share) / self.steps)


def paint_frames(
    painter: Painter, frames: Sequence[LineArt], progress: Progress
) -> Iterator[Painting]:
    """Each frame's painting, in order. It raises after the last if any set is another character."""
    figures: list[list[Familiarity]] = []
    scales: set[str] = set()
    colours: set[str] = set()
    for painting in _paintings(painter, frames, progress):
        figures.append(painting.figures)
        scales.add(f"{painting.scale:.3g}")
        colours.update(f"#{each}" for each in painting.new_colours)
        yield painting
    _refuse_other_characters(frames, figures, progress)
    if others := sorted(scales - {"1"}, key=float):
        progress.note(f"Lines were taken to be {listed(others)} times the key frames' size.")
    if colours:
        progress.note(f"The hints add colours to the palette: {listed(sorted(colours))}.")


def _paintings(
    painter: Painter, frames: Sequence[LineArt], progress: Progress
) -> Iterator[Painting]:
    scales: dict[str, float] = {}

    def paint(frame: LineArt, progress: Progress = SILENT) -> Painting:
        lines = at_depth(frame.pixels, 8)
        with naming(frame.source):
            if painter.looks_painted(lines):
                raise TexgenError("this is painted already; give its line art")
            return painter.paint(lines, progress, frame.hints, scales.get(frame.group))

    workers, done = share_cores(len(frames))[0], 0
    while done < len(frames):
        # A set's first frame goes alone, since it settles the scale for the rest.
        if workers == 1 or frames[done].group not in scales:
            yield (painting := paint(frames[done], _PartialProgress(progress, done, len(frames))))
            if painting.lines.any():
                scales.setdefault(frames[done].group, painting.scale)
            done += 1
            continue
        settled = [*takewhile(lambda frame: frame.group in scales, frames[done:])]
        with closing(in_threads(paint, settled, workers)) as paintings:
            for painting in paintings:
                progress.advance("Painting", (done := done + 1) / len(frames))
                yield painting


def _refuse_other_characters(
    frames: Sequence[LineArt], figures: Sequence[list[Familiarity]], progress: Progress
) -> None:
    unhinted = [(f, own) for f, own in zip(frames, figures, strict=True) if f.hints is None]
    groups: dict[str, list[Familiarity]] = {}
    for frame, own in unhinted:
        groups.setdefault(frame.group, []).extend(own)
    others = {group for group, own in groups.items() if is_another_character(own)}
    if refused := [f.source for f, own in unhinted if f.group in others and {*own} - {"known"}]:
        cause = f"{listed([*dict.fromkeys(refused)])}: the model does not know this character"
        advice = "; train one on it, or give dabs of its colours with "
        raise TexgenError(cause, advice, Option("hints"))
    if unlike := [frame.source for frame, own in unhinted if {*own} - {"known"}]:
        progress.note(f"Unlike any key frame, so check them: {listed([*dict.fromkeys(unlike)])}.")
