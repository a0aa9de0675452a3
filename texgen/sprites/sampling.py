"""The sprites kept so far, among which no two may be twins."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from ..errors import UsageError
from ..image.arrays import Floats, Image, Pixels
from ..image.palettes import to_perceptual
from ..progress import SILENT, Progress
from ..seeds import check_seed
from ..sheets.frames import Frame, Sprites
from .drawer import Drawer
from .perceptual_hash import LENGTH, SAME_COLOUR, PerceptualHashes, looks
from .postprocessing import Finish, in_palette, outlined, shaped
from .seeds import LARGEST, Seed, class_shares, noise_of, parse_seed, spelled
from .sets import check_pixels

TWIN = 38.0  # RMS difference over two sprites' own pixels, of 255, below which they are one
SAME_DRAWING = 0.9  # likeness from which they are too, if their colours agree
LIKE_TWIN, LIKE_DRAWING = 20.0, 0.97  # the same among variations, which are meant to be close

SURPLUS = 3  # sprites drawn for each that is kept: more is cleaner, and less varied
SPARE, MOST_SURPLUS = 256, 7  # a small count can afford this many more, up to that many for each
ROUNDS = 4  # of that, before twins are let in
FEWEST_DRAWN = 24
BATCH_PIXELS = 2**19
KINDRED = 0.5  # likeness from which two sprites are of a kind
EMPTY = 4  # pixels


class Shelf:
    def __init__(self, count: int, are_variations: bool) -> None:
        self.kept: dict[Seed, Pixels] = {}
        self.forced = 0
        self._limits = (LIKE_TWIN, LIKE_DRAWING) if are_variations else (TWIN, SAME_DRAWING)
        self._looks, self._drawings = np.zeros((2, count, LENGTH), np.float32)
        self._areas, self._colours = np.zeros(count), np.zeros((count, 3))

    def offer(self, seed: Seed, pixels: Pixels, own: PerceptualHashes) -> bool:
        """Keep a finished (h, w, 4) sprite with that print, unless it has a twin here."""
        (twin, same), held = self._limits, len(self.kept)
        look, area = looks(pixels[None]), (pixels[..., 3] > 0).sum()
        squares = ((self._looks[:held] - look) ** 2).sum(1)
        if (squares < 3 * twin**2 * np.maximum(self._areas[:held], area)).any():
            return False
        drawings = self._drawings[:, : own.drawing.shape[1]]
        alike = self._colours[:held][drawings[:held] @ own.drawing[0] > same]
        if (np.linalg.norm(alike - own.colours, axis=1) < SAME_COLOUR).any():
            return False
        self._looks[held], self._areas[held], self.kept[seed] = look, area, pixels
        drawings[held], self._colours[held] = own.drawing, own.colours
        return True

    def force(self, seed: Seed, pixels: Pixels) -> None:
        self.kept[seed] = pixels
        self.forced += 1


@dataclass(frozen=True)
class _Drawn:
    seed: Seed
    pixels: Pixels
    score: float
    is_copy: bool
    print: PerceptualHashes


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
    if count < 1:
        raise UsageError("the count must be 1 or more")
    check_seed(seed)
    check_pixels(count, drawer.learned.width, drawer.learned.height)
    parent = parse_seed(like) if like else ()
    weights, shelf = _weights(drawer, classes, parent), Shelf(count, bool(parent))
    seeds = [_seeds(drawer, seed, label, parent) for label in range(len(weights))]
    surplus, owed = min(MOST_SURPLUS, SURPLUS + SPARE / count), _shared(count, weights, seed)
    passed: list[list[_Drawn]] = [[] for _ in weights]
    for tried in range(ROUNDS):
        # What a class that has run out still owes goes to the others, unless it was asked for.
        if tried == ROUNDS // 2 and not classes and (weights * (owed == 0)).any():
            owed = _shared(owed.sum(), weights * (owed == 0), seed)
        for label in np.flatnonzero(owed):
            drawn = []
            for some in _batches(drawer, seeds[label], max(FEWEST_DRAWN, surplus * owed[label])):
                progress.advance("Drawing", len(shelf.kept) / count)
                drawn += _drawn(drawer, some, finish)
            for each in sorted(drawn, key=lambda each: -each.score):
                if not owed[label]:
                    break
                pixels = None if each.is_copy else _finished(drawer, each, finish)
                if pixels is not None and shelf.offer(each.seed, pixels, each.print):
                    owed[label] -= 1
                else:
                    passed[label].append(each)
            passed[label].sort(key=lambda each: (each.is_copy, -each.score))
            del passed[label][owed[label] :]
    for each in (each for own, left in zip(passed, owed, strict=True) for each in own[:left]):
        shelf.force(each.seed, _finished(drawer, each, finish))
    if shelf.forced:
        progress.note(
            f"{shelf.forced} of the {count} are close to another, or to the art they come from: "
            "no more that differ were found."
        )
    by_class = sorted(shelf.kept, key=lambda each: int(_labels(drawer, [each])[0]))
    return _named(drawer, {each: shelf.kept[each] for each in by_class})


def redraw_sprites(drawer: Drawer, names: Sequence[str], finish: Finish = Finish()) -> Sprites:  # noqa: B008
    """Just the sprites of these names or seeds."""
    seeds = list(dict.fromkeys(map(parse_seed, names)))
    batches = _batches(drawer, iter(seeds), len(seeds))
    drawn = (each for some in batches for each in _drawn(drawer, some, finish))
    return _named(drawer, {each.seed: _finished(drawer, each, finish) for each in drawn})


def _weights(drawer: Drawer, wanted: Sequence[str], parent: Seed) -> Floats:
    """Of each class: as in the set, or even among those that were named."""
    names = [each.name for each in drawer.learned.classes]
    if parent:
        return np.asarray(np.arange(len(names)) == _labels(drawer, [parent]), float)
    if unknown := [name for name in wanted if name not in names]:
        raise UsageError(f"no class is called {unknown[0]!r}; try {', '.join(names)}")
    counts = [each.name in wanted if wanted else each.count for each in drawer.learned.classes]
    return np.array(counts, float)


def _shared(count: int, weights: Floats, seed: int) -> NDArray[np.int64]:
    """Whole shares. The seed rounds them, or one sprite would always be of the same class."""
    ends = count * np.cumsum([0, *weights]) / weights.sum()
    return np.asarray(np.diff(np.floor(ends + np.random.default_rng(seed).random())), np.int64)


def _labels(drawer: Drawer, seeds: list[Seed]) -> NDArray[np.int64]:
    return (class_shares(seeds) * len(drawer.learned.classes)).astype(np.int64)


def _seeds(drawer: Drawer, seed: int, label: int, parent: Seed) -> Iterator[Seed]:
    """Without end, and none twice. A seed says its class, so that it alone can draw it again."""
    random, used = np.random.default_rng([seed, label]), set()
    largest = LARGEST * (1 + len(drawer.learned.classes) // 20)  # so that no class runs out
    while True:
        some = [(*parent, n) for n in random.integers(largest, size=1024).tolist()]
        for each, own in zip(some, _labels(drawer, some), strict=True):
            if own == label and each not in used:
                used.add(each)
                yield each


def _batches(drawer: Drawer, seeds: Iterator[Seed], count: float) -> Iterator[list[Seed]]:
    most = max(64, BATCH_PIXELS // (drawer.learned.width * drawer.learned.height))
    ends = np.linspace(0, count, math.ceil(count / most) + 1).round().astype(int)
    return (list(islice(seeds, size)) for size in np.diff(ends))


def _drawn(drawer: Drawer, seeds: list[Seed], finish: Finish) -> list[_Drawn]:
    learned, labels = drawer.learned, _labels(drawer, seeds)
    raw, scores = drawer.draw(np.stack([noise_of(seed, drawer.noise) for seed in seeds]), labels)
    sprites = shaped(raw, not learned.art.palette, finish.symmetry)
    usual: Image = np.array([each.likeness for each in learned.classes], np.float32)[labels]
    is_empty = (sprites[..., 3] > 0).sum((1, 2)) < EMPTY
    is_copy = learned.originals().copied_by(sprites, usual) | is_empty
    prints = PerceptualHashes.of(sprites)
    scores = np.where(is_empty, -np.inf, _evened(scores, prints))
    return [
        _Drawn(*each) for each in zip(seeds, sprites, scores, is_copy, prints.each(), strict=True)
    ]


def _evened(scores: Image, prints: PerceptualHashes) -> Image:
    """In deviations, less what each owes to its kind, or one favourite would fill the sheet."""
    scores = np.nan_to_num(scores)
    scores = (scores - scores.mean()) / (scores.std() + 1e-9)
    alike = prints.drawing @ prints.drawing.T > KINDRED
    np.fill_diagonal(alike, False)
    return np.asarray(scores - (alike @ scores / (alike.sum(1) + 0.5)).clip(0))


def _finished(drawer: Drawer, drawn: _Drawn, finish: Finish) -> Pixels:
    art, pixels = drawer.learned.art, drawn.pixels
    palette = art.rgb() if finish.palette is None and art.palette else finish.palette
    if palette is not None or finish.colours:
        # The outline's colour counts too.
        spare = finish.outline and bool(finish.colours)
        pixels = in_palette(pixels, palette, max(1, (finish.colours or art.colours) - spare))
    if finish.outline:
        inks = np.zeros((1, 3), np.uint8) if palette is None else palette
        pixels = outlined(pixels, inks[to_perceptual(inks)[:, 0].argmin()])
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
