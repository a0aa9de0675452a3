"""Draw more sprites than are asked for, and keep the best that are new."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from .. import limits
from ..errors import UsageError
from ..material import Image, Pixels
from ..progress import SILENT, Progress
from ..sheets.frames import Frame, Sprites
from .drawer import Drawer
from .finishing import Finish, in_palette, outlined, shaped
from .likeness import LENGTH, looks
from .palettes import seen
from .seeds import LARGEST, Seed, class_shares, noise_of, parse_seed, spelled

SURPLUS = 3  # new sprites drawn for each that is kept: more is cleaner, and less varied
ROUNDS = 4  # of that, before twins are let in
FEWEST_DRAWN = 24
BATCH_PIXELS = 2**19
TWIN = 38.0  # RMS difference over two sprites' own pixels, of 255, below which they are one
LIKE_TWIN = 20.0  # the same among variations, which are meant to be close
EMPTY = 4  # pixels


@dataclass(frozen=True)
class _Drawn:
    seed: Seed
    pixels: Pixels
    score: float
    is_copy: bool


def generate_sprites(
    drawer: Drawer,
    count: int = 64,
    seed: int = 0,
    classes: Sequence[str] = (),
    like: str | None = None,
    finish: Finish = Finish(),  # noqa: B008
    progress: Progress = SILENT,
) -> Sprites:
    """Finished sprites, named `CLASS_SEED`. `like` is such a name, or its seed."""
    if not 1 <= count <= limits.SPRITES:
        raise UsageError(f"the count must be from 1 to {limits.SPRITES:,}")
    parent = parse_seed(like) if like else ()
    quotas = _quotas(drawer, count, classes, parent)
    shelf = _Shelf(count, LIKE_TWIN if parent else TWIN)
    for label in np.flatnonzero(quotas).tolist():
        seeds, passed = _seeds(drawer, seed, label, parent), []
        full = len(shelf.kept) + quotas[label]
        for _ in range(ROUNDS):
            if not (missing := full - len(shelf.kept)):
                break
            drawn = []
            for some in _batches(drawer, seeds, max(FEWEST_DRAWN, SURPLUS * missing)):
                progress.advance("Drawing", len(shelf.kept) / count)
                drawn += _drawn(drawer, some, finish)
            for each in sorted(drawn, key=lambda each: -each.score):
                if len(shelf.kept) == full:
                    break
                if each.is_copy or not shelf.offer(each.seed, _finished(drawer, each, finish)):
                    passed.append(each)
        passed.sort(key=lambda each: (each.is_copy, -each.score))
        for each in passed[: full - len(shelf.kept)]:
            shelf.force(each.seed, _finished(drawer, each, finish))
    if shelf.forced:
        progress.note(
            f"{shelf.forced} of the {count} are close to another, or to the art they come from: "
            "no more that differ were found."
        )
    return _named(drawer, shelf.kept)


def redraw_sprites(drawer: Drawer, names: Sequence[str], finish: Finish = Finish()) -> Sprites:  # noqa: B008
    """Just the sprites of these names or seeds."""
    seeds = list(dict.fromkeys(map(parse_seed, names)))
    drawn = (
        d
        for some in _batches(drawer, iter(seeds), len(seeds))
        for d in _drawn(drawer, some, finish)
    )
    return _named(drawer, {each.seed: _finished(drawer, each, finish) for each in drawn})


class _Shelf:
    """The sprites kept so far."""

    def __init__(self, count: int, twin: float) -> None:
        self.kept: dict[Seed, Pixels] = {}
        self.forced = 0
        self._looks, self._areas = np.zeros((count, LENGTH), np.float32), np.zeros(count)
        self._twin = twin

    def offer(self, seed: Seed, pixels: Pixels) -> bool:
        look, area, held = looks(pixels[None]), (pixels[..., 3] > 0).sum(), len(self.kept)
        squares = ((self._looks[:held] - look) ** 2).sum(1)
        if (squares < 3 * self._twin**2 * np.maximum(self._areas[:held], area)).any():
            return False
        self._looks[held], self._areas[held], self.kept[seed] = look, area, pixels
        return True

    def force(self, seed: Seed, pixels: Pixels) -> None:
        self.kept[seed] = pixels
        self.forced += 1


def _quotas(drawer: Drawer, count: int, wanted: Sequence[str], parent: Seed) -> NDArray[np.int64]:
    """How many of each class: as in the set, or evenly among those that were named."""
    names = [each.name for each in drawer.learned.classes]
    if parent:
        weights = np.arange(len(names)) == _labels(drawer, [parent])
    elif wanted:
        if unknown := [name for name in wanted if name not in names]:
            raise UsageError(f"no class is called {unknown[0]!r}; try {', '.join(names)}")
        weights = np.isin(names, wanted)
    else:
        weights = np.array([each.count for each in drawer.learned.classes])
    return np.asarray(np.diff(np.rint(count * np.cumsum([0, *weights]) / weights.sum())), np.int64)


def _labels(drawer: Drawer, seeds: list[Seed]) -> NDArray[np.int64]:
    return (class_shares(seeds) * len(drawer.learned.classes)).astype(np.int64)


def _seeds(drawer: Drawer, seed: int, label: int, parent: Seed) -> Iterator[Seed]:
    """Without end, and none twice. A seed says its class, so that it alone can draw it again."""
    random, used = np.random.default_rng([seed, label]), set()
    while True:
        some = [(*parent, n) for n in random.integers(LARGEST, size=1024).tolist()]
        for each, own in zip(some, _labels(drawer, some), strict=True):
            if own == label and each not in used:
                used.add(each)
                yield each


def _batches(drawer: Drawer, seeds: Iterator[Seed], count: int) -> Iterator[list[Seed]]:
    step = max(64, BATCH_PIXELS // (drawer.learned.width * drawer.learned.height))
    return (list(islice(seeds, min(step, count - at))) for at in range(0, count, step))


def _drawn(drawer: Drawer, seeds: list[Seed], finish: Finish) -> list[_Drawn]:
    learned, labels = drawer.learned, _labels(drawer, seeds)
    raw, scores = drawer.draw(np.stack([noise_of(seed, drawer.noise) for seed in seeds]), labels)
    sprites = shaped(raw, not learned.art.palette, finish.symmetry)
    usual: Image = np.array([each.likeness for each in learned.classes], np.float32)[labels]
    is_empty = (sprites[..., 3] > 0).sum((1, 2)) < EMPTY
    is_copy = learned.originals().copied_by(sprites, usual) | is_empty
    scores = np.where(is_empty, -np.inf, scores)
    return [_Drawn(*each) for each in zip(seeds, sprites, scores, is_copy, strict=True)]


def _finished(drawer: Drawer, drawn: _Drawn, finish: Finish) -> Pixels:
    art, pixels = drawer.learned.art, drawn.pixels
    palette = art.rgb() if finish.palette is None and art.palette else finish.palette
    if palette is not None or finish.colours:
        # The outline's colour counts too.
        spare = finish.outline and bool(finish.colours)
        pixels = in_palette(pixels, palette, max(1, (finish.colours or art.colours) - spare))
    if finish.outline:
        inks = np.zeros((1, 3), np.uint8) if palette is None else palette
        pixels = outlined(pixels, inks[seen(inks)[:, 0].argmin()])
    return pixels


def _named(drawer: Drawer, sprites: dict[Seed, Pixels]) -> Sprites:
    classes, (x, y) = drawer.learned.classes, drawer.learned.art.pivot
    labels = _labels(drawer, list(sprites))
    return Sprites(
        [
            Frame(f"{classes[label].name}_{spelled(seed)}", pixels, (x, y))
            for label, (seed, pixels) in zip(labels, sprites.items(), strict=True)
        ]
    )
