"""Sample sprites from a generator, with rejection.

More candidates are generated than are needed. The best scored are kept, unless they copy a training
sprite or duplicate one that is kept already.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from ..errors import Option, UsageError
from ..image.arrays import Floats, Image, Pixels
from ..names import counted, did_you_mean, normalised_name
from ..progress import SILENT, Progress
from ..seeds import check_seed
from ..sheets.frames import Frame, Sprites
from .casts.ranking import rank_characters
from .perceptual_hash import HASH_LENGTH, SAME_COLOUR, PerceptualHashes, project_pixels
from .postprocessing import Finish, add_outline, clean_alpha, darkest, quantise_sprite
from .sampler import (
    SEED_RANGE,
    Learned,
    Screening,
    Seed,
    SpriteSampler,
    noise_of,
    parse_seed,
    portraits,
)
from .sets import check_pixels

# Two sprites are duplicates below an RMS difference (of 255) over their visible pixels, or above a
# hash similarity if their colours match too. Variations may be closer.
DUPLICATE_LIMITS = 38.0, 0.9
VARIATION_DUPLICATE_LIMITS = 20.0, 0.97

OVERSAMPLING = 3  # candidates per sprite kept: more is cleaner, and less varied
EXTRA_CANDIDATES, MAX_OVERSAMPLING = 256, 7  # a small count can afford more
MIN_CANDIDATES = 24  # per class and round
ROUNDS = 4  # before duplicates are let in
BATCH_PIXELS = 2**19  # bounds memory
MODE_SIMILARITY = 0.5  # above this, two candidates count as one mode when scores are balanced
MIN_CAST_LIKENESS = 0.87  # characters share their poses, so only a very close one is a copy
MIN_AREA = 4  # pixels; a smaller sprite is empty


def generate_sprites(
    drawer: SpriteSampler,
    count: int = 64,
    seed: int = 0,
    classes: Sequence[str] = (),
    like: str | None = None,
    finish: Finish = Finish(),  # noqa: B008
    progress: Progress = SILENT,
) -> Sprites:
    """Finished sprites, named `CLASS_SEED`. `like` is such a name, or its seed."""
    if count < 1:
        raise UsageError(Option("count"), " must be 1 or more")
    check_seed(seed)
    learned, parent = drawer.learned, parse_seed(like) if like else ()
    check_pixels(count, learned.width, learned.height, learned.layout)
    weights = _class_weights(learned, classes, parent)
    selection = _Selection(learned, count, parent)
    seeds = [_seeds(learned, seed, label, parent) for label in range(len(weights))]
    oversampling = min(MAX_OVERSAMPLING, OVERSAMPLING + EXTRA_CANDIDATES / count)
    needed = _allocate(count, weights, seed)
    rejected: list[list[_Candidate]] = [[] for _ in weights]
    if isinstance(drawer, Screening):
        oversampling = 1
        seeds = seeds if parent else [*map(_stratified, seeds, needed)]

    def advance() -> None:
        progress.advance("Drawing", len(selection.kept) / count)

    for attempt in range(ROUNDS):
        # Reassign an exhausted class's remainder to the others, unless the user chose the classes.
        if attempt == ROUNDS // 2 and not classes and (weights * (needed == 0)).any():
            needed = _allocate(needed.sum(), weights * (needed == 0), seed)
        for label in np.flatnonzero(needed):
            wanted = max(MIN_CANDIDATES, oversampling * needed[label])
            for each in _best_first(drawer, seeds[label], wanted, finish, advance):
                pixels = None if each.is_copy else _finished(drawer, each, finish)
                if pixels is not None and selection.add_if_distinct(each.seed, pixels, each.hashes):
                    needed[label] -= 1
                else:
                    rejected[label].append(each)
                if not needed[label]:
                    break
            rejected[label].sort(key=lambda each: (each.is_copy, -each.score))
            del rejected[label][needed[label] :]
    forced = [each for own, left in zip(rejected, needed, strict=True) for each in own[:left]]
    kept = selection.kept | {each.seed: _finished(drawer, each, finish) for each in forced}
    if forced:
        some = counted(len(forced), f"of the {count} is", f"of the {count} are")
        close = f"{some} close to another, or to the art they come from"
        progress.note(f"{close}: no more that differ were found.")
    by_class = sorted(kept, key=lambda each: int(_labels(learned, [each])[0]))
    return _named(learned, {each: kept[each] for each in by_class})


def redraw_sprites(
    drawer: SpriteSampler,
    names: Sequence[str],
    finish: Finish = Finish(),  # noqa: B008
) -> Sprites:
    """Regenerate exactly the sprites with these names or seeds."""
    learned, seeds = drawer.learned, list(dict.fromkeys(map(parse_seed, names)))
    batches = _batches(learned, iter(seeds), len(seeds))
    drawn = (each for batch in batches for each in _candidates(drawer, batch, finish))
    return _named(learned, {each.seed: _finished(drawer, each, finish) for each in drawn})


class _Selection:
    """The sprites kept so far, and what is needed to detect duplicates of them."""

    def __init__(self, learned: Learned, count: int, parent: Seed) -> None:
        self._layout = learned.layout
        self.kept: dict[Seed, Pixels] = {}
        self._limits = VARIATION_DUPLICATE_LIMITS if parent else DUPLICATE_LIMITS
        self._projections, self._vectors = np.zeros((2, count, HASH_LENGTH), np.float32)
        self._areas, self._colours = np.zeros(count), np.zeros((count, 3))

    def add_if_distinct(self, seed: Seed, pixels: Pixels, hashes: PerceptualHashes) -> bool:
        """Keep a finished (h, w, 4) sprite unless it duplicates a kept one. True if kept."""
        (min_rms, max_similarity), count = self._limits, len(self.kept)
        shown = portraits(pixels[None], self._layout)
        projection, area = project_pixels(shown), (shown[..., 3] > 0).sum()
        squares = ((self._projections[:count] - projection) ** 2).sum(1)
        if (squares < 3 * min_rms**2 * np.maximum(self._areas[:count], area)).any():
            return False
        vectors = self._vectors[:, : hashes.drawing.shape[1]]
        similar = self._colours[:count][vectors[:count] @ hashes.drawing[0] > max_similarity]
        if (np.linalg.norm(similar - hashes.colours, axis=1) < SAME_COLOUR).any():
            return False
        self._projections[count], self._areas[count], self.kept[seed] = projection, area, pixels
        vectors[count], self._colours[count] = hashes.drawing, hashes.colours
        return True


@dataclass(frozen=True)
class _Candidate:
    seed: Seed
    pixels: Pixels
    score: float
    is_copy: bool
    hashes: PerceptualHashes


def _class_weights(learned: Learned, wanted: Sequence[str], parent: Seed) -> Floats:
    """Each class's weight: its size in the set, or uniform over the `wanted` ones."""
    names = [each.name for each in learned.classes]
    if parent:
        return np.asarray(np.arange(len(names)) == _labels(learned, [parent]), float)
    loosely = {normalised_name(name): name for name in reversed(names)}
    wanted = [n if n in names else loosely.get(normalised_name(n), n) for n in wanted]
    if unknown := [name for name in wanted if name not in names]:
        raise UsageError(f"no class is called {unknown[0]!r}{did_you_mean(unknown[0], names)}")
    return np.array([c.name in wanted if wanted else c.count for c in learned.classes], float)


def _allocate(count: int, weights: Floats, seed: int) -> NDArray[np.int64]:
    """Split `count` by systematic sampling, so that a single sprite's class varies by seed."""
    ends = count * np.cumsum([0, *weights]) / weights.sum()
    return np.asarray(np.diff(np.floor(ends + np.random.default_rng(seed).random())), np.int64)


def _labels(learned: Learned, seeds: list[Seed]) -> NDArray[np.int64]:
    """Each seed's class. The golden ratio spreads seeds evenly over them."""
    positions = np.array([seed[0] * 0.6180339887498949 % 1 for seed in seeds])
    return np.asarray(positions * len(learned.classes), np.int64)


def _seeds(learned: Learned, seed: int, label: int, parent: Seed) -> Iterator[Seed]:
    """Endless distinct seeds of one class. A seed implies its class, so it alone can be redrawn."""
    random, used = np.random.default_rng([seed, label]), set()
    largest = SEED_RANGE * (1 + len(learned.classes) // 20)  # so that no class runs out
    while True:
        batch = [(*parent, n) for n in random.integers(largest, size=1024).tolist()]
        for each, its_label in zip(batch, _labels(learned, batch), strict=True):
            if its_label == label and each not in used:
                used.add(each)
                yield each


def _batches(learned: Learned, seeds: Iterator[Seed], count: float) -> Iterator[list[Seed]]:
    most = max(4 if learned.layout else 64, BATCH_PIXELS // (learned.width * learned.height))
    ends = np.linspace(0, count, math.ceil(count / most) + 1).round().astype(int)
    return (list(islice(seeds, size)) for size in np.diff(ends))


def _stratified(seeds: Iterator[Seed], count: int) -> Iterator[Seed]:
    """Those seeds whose neighbourhoods are spread evenly over their class, `count` at a time."""
    strata: set[int] = set()
    for seed in seeds:
        if (stratum := int(ndtr(float(noise_of(seed, 1)[0])) * count)) not in strata:
            strata = strata | {stratum} if len(strata) + 1 < count else set()
            yield seed


def _best_first(
    drawer: SpriteSampler,
    seeds: Iterator[Seed],
    count: float,
    finish: Finish,
    advance: Callable[[], None],
) -> Iterator[_Candidate]:
    """Screened sprites are all good, and are only drawn as they are needed."""
    candidates = []
    if isinstance(drawer, Screening):
        for seed in islice(seeds, int(count)):
            advance()
            yield from _candidates(drawer, [seed], finish)
        return
    for batch in _batches(drawer.learned, seeds, count):
        advance()
        candidates += _candidates(drawer, batch, finish)
    yield from sorted(candidates, key=lambda each: -each.score)


def _candidates(generator: SpriteSampler, seeds: list[Seed], finish: Finish) -> list[_Candidate]:
    learned, labels = generator.learned, _labels(generator.learned, seeds)
    if finish.symmetry and learned.layout:
        raise UsageError(Option("symmetry"), " would spoil a character's side views; leave it out")
    noise = np.stack([noise_of(seed, generator.noise) for seed in seeds])
    raw, scores = generator.sample(noise, labels)
    if isinstance(generator, Screening):
        hashes = PerceptualHashes.of(portraits(raw, learned.layout))
        drawn = enumerate(zip(seeds, raw, scores, np.isneginf(scores), strict=True))
        return [_Candidate(*row, hashes.at(index)) for index, row in drawn]
    is_smooth = not learned.art.palette
    sprites = _by_frame(learned, raw, lambda each: clean_alpha(each, is_smooth, finish.symmetry))
    if learned.layout:
        bodies = ndtr(noise[:, 0]) * learned.classes[labels[0]].count // 1
        scores = rank_characters(sprites, scores, bodies, learned.layout)
    shown = portraits(sprites, learned.layout)
    baselines: Image = np.array([each.likeness for each in learned.classes], np.float32)[labels]
    if learned.layout:
        baselines = baselines.clip(MIN_CAST_LIKENESS)
    is_empty = (sprites[..., 3] > 0).sum((1, 2)) < MIN_AREA
    is_copy = learned.originals().copied_by(shown, baselines) | is_empty
    hashes = PerceptualHashes.of(shown)
    scores = np.where(is_empty, -np.inf, _balanced_scores(scores, hashes))
    rows = enumerate(zip(seeds, sprites, scores, is_copy, strict=True))
    return [_Candidate(*row, hashes.at(index)) for index, row in rows]


def _by_frame(learned: Learned, sprites: Pixels, change: Callable[[Pixels], Pixels]) -> Pixels:
    """Apply a function of (n, h, w, 4) sprites, which for sheets are their frames."""
    if not (layout := learned.layout):
        return change(sprites)
    return layout.sheets(np.stack([change(frames) for frames in layout.frames(sprites)]))


def _balanced_scores(scores: Image, hashes: PerceptualHashes) -> Image:
    """Standardised scores, less the mean of similar candidates, so no mode fills the sheet."""
    scores = np.nan_to_num(scores)
    scores = (scores - scores.mean()) / (scores.std() + 1e-9)
    similar = hashes.drawing @ hashes.drawing.T > MODE_SIMILARITY
    np.fill_diagonal(similar, False)
    return np.asarray(scores - (similar @ scores / (similar.sum(1) + 0.5)).clip(0))


def _finished(drawer: SpriteSampler, candidate: _Candidate, finish: Finish) -> Pixels:
    learned, art, pixels = drawer.learned, drawer.learned.art, candidate.pixels
    palette = art.rgb() if finish.palette is None and art.palette else finish.palette
    needs_palette = finish.palette if isinstance(drawer, Screening) else palette
    if needs_palette is not None or finish.colours:
        colours = finish.colours or art.colours
        if finish.outline and finish.colours:
            colours -= 1  # the outline's colour counts too
        pixels = quantise_sprite(pixels, palette, max(1, colours))
    if finish.outline:
        ink = darkest(np.zeros((1, 3), np.uint8) if palette is None else palette)
        pixels = _by_frame(
            learned, pixels[None], lambda frames: np.stack([add_outline(f, ink) for f in frames])
        )[0]
    return pixels


def _named(learned: Learned, sprites: dict[Seed, Pixels]) -> Sprites:
    frames, (x, y) = [], learned.art.pivot
    for label, seed in zip(_labels(learned, list(sprites)), sprites, strict=True):
        name = f"{learned.classes[label].name}_{'-'.join(map(str, seed))}"
        frames.append(Frame(name, sprites[seed], (x, y)))
    return Sprites(frames)
