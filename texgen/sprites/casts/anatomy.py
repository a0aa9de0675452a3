"""Find each character's brow and neck in every frame, and the roles of its colours.

A head keeps its colours at their heights as it bobs and turns. So it is tracked by aligning the
colour histograms of its rows, and the cuts that are found in the key frames move with it.
"""

from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from scipy import ndimage

from ...image.arrays import Floats, Image, Mask, Pixels
from ...image.palettes import nearest_colours
from ...image.ramps import Indices, Ramps, find_ramps, label_pixels, oklab_of
from .layout import SheetLayout

BINS = 16  # of a row's colour histogram
TRACKED_SHARE = 0.5  # of a figure's height, from its top, that is taken to move with its head
CAST_PRIOR = 0.5  # the weight in tracking of how the whole cast moves: more ignores one's own gait
NECK_RANGE = 0.3, 0.87  # of a figure's height, from its top
MIN_FACE_CUE = 0.02  # of a row, in the mean over a cast, for its faces to be seen
NECK_PEAK = 0.8  # of the best evidence for a cut, for a higher one to be the neck
NECK_SPREAD, MIN_NECK_SPREAD = 0.04, 2.0  # of that height, and in rows, about the cast's neck
EDGE_SHARE = 0.6  # of a colour's pixels on the silhouette, for it to be an outline
SKIN_HUES = np.radians([10, 75])  # in Oklab
SKIN_CHROMA, MIN_OTHER_SKIN_CHROMA = (0.03, 0.19), 0.06
MIN_SKIN_SHARE = 0.12  # of the middle of a face
MIN_FACE_ROW = 0.25  # of a row there, for it to lie below the brow
COMMON_SKIN = 0.2  # of the cast: hands in such a colour are bare, even under a helmet
SAME_SKIN = 0.06  # in Oklab: a warm colour this near the skin's is skin, though not in the face
MAX_FACE = 1.25  # of the usual height
MIN_HAIR_SHARE = 0.1  # of the back of the head
MAX_BARE_SHARE = 0.35  # of a body, for a colour that is not warm to be skin

NONE = np.zeros(0, np.int64)

Zones = tuple[int, ...]
CROWN, FACE, BODY = range(3)  # above the brow, from there to the neck, and below it
HEAD, CLOTHES = (CROWN, FACE), (BODY,)


@dataclass(frozen=True)
class Figure:
    """One character. Labels index `colours`, and the last label is for no colour."""

    frames: Pixels  # (f, h, w, 4)
    labels: Pixels  # (f, h, w)
    colours: Pixels  # (k + 1, 3)
    ramps: list[Indices]  # its materials but for skin and ink, each dark to light
    is_ink: Mask  # (k + 1,)
    keys: list[int]  # the frames that show it from each side, the front first
    necks: Indices  # (f,) the body's first row
    face_height: int = 0  # rows from the brow to the neck; 0 if no face was found
    skin: Indices = field(default_factory=lambda: NONE)  # the main shade first
    hair: Indices = field(default_factory=lambda: NONE)  # behind the face: hair, or a hood

    @property
    def clear(self) -> int:
        return len(self.colours) - 1

    @property
    def is_paint(self) -> Mask:
        """(k + 1,) the colours that are neither ink nor skin."""
        return ~self.is_ink & ~np.isin(np.arange(len(self.colours)), [*self.skin, self.clear])

    @property
    def depths(self) -> Indices:
        """(f, h, 1) how far each row is below the neck."""
        return np.arange(self.labels.shape[1])[:, None] - self.necks[:, None, None]

    @cached_property
    def areas(self) -> Indices:
        """(3, k + 1) the drawn pixels of each colour in each zone of the key frames."""
        depths, labels = self.depths[self.keys], self.labels[self.keys]
        zones, count = (depths >= -self.face_height).astype(int) + (depths >= 0), len(self.colours)
        codes = (zones * count + labels)[labels < self.clear]
        return np.bincount(codes, minlength=3 * count).reshape(3, -1)


def key_frames(layout: SheetLayout) -> list[int]:
    """The indices of `key_cells` among the frames."""
    return [layout.drawn.index(cell) for cell in layout.key_cells]


def find_figures(frames: Pixels, layout: SheetLayout) -> list[Figure]:
    """Of (n, f, h, w, 4) frames."""
    keys = key_frames(layout)
    palettes = [find_ramps([np.concatenate(each)]) for each in frames]
    labels = []
    for own, palette in zip(frames, palettes, strict=True):
        found = label_pixels(np.concatenate(own), palette.colours).reshape(own.shape[:3])
        labels.append(np.where(own[..., 3] > 127, found, len(palette.colours)).astype(np.int16))
    inks = [_ink(each[keys], p.is_outline) for each, p in zip(labels, palettes, strict=True)]
    rows = [_row_histograms(*each) for each in zip(labels, palettes, inks, strict=True)]
    offsets = _track(rows, keys)
    backs = [layout.drawn.index(c.cells[0]) for c in layout.animations if _is_back(c.name)]
    views, skins = [keys[0], *backs[:1]], []
    for own, palette, is_ink, down in zip(labels, palettes, inks, offsets, strict=True):
        is_warm = np.append(_is_warm(oklab_of(palette.colours)), False) & ~is_ink
        skins.append(_face_cue(moved(is_warm[own[views]], -down[views], False)))
    standing = [moved(own[keys], -down[keys], 0) for own, down in zip(rows, offsets, strict=True)]
    necks = _necks(standing, np.mean(skins, 0))
    figures = []
    for i, palette in enumerate(palettes):
        colours = np.vstack([palette.colours, [0, 0, 0]]).astype(np.uint8)
        bare = Figure(
            frames[i], labels[i], colours, [*palette.ramps], inks[i], keys, necks[i] + offsets[i]
        )
        figures.append(_with_face(bare, views))
    # A bald head is all skin, and its brow is where the others' are.
    tallest = int(MAX_FACE * np.median([f.face_height for f in figures if f.face_height] or 0))
    return [replace(each, face_height=min(each.face_height, tallest)) for each in figures]


def common_skin(figures: list[Figure]) -> Pixels:
    """The (m, 3) colours that many of them have for skin and nothing else, the commonest first."""
    tones = Counter[bytes]()
    for figure in figures:
        colours = [bytes(colour) for colour in figure.colours]
        tones.update(colours[label] for label in figure.skin if colours.count(colours[label]) == 1)
    common = [[*tone] for tone, n in tones.most_common() if n >= COMMON_SKIN * len(figures)]
    return np.array(common, np.uint8).reshape(-1, 3)


def moved(frames: Pixels, down: Indices, fill: int) -> Pixels:
    """(f, h, ...) frames, each moved down by its own number of rows."""
    rows = np.arange(frames.shape[1]) - down[:, None]
    result = frames[np.arange(len(frames))[:, None], rows % frames.shape[1]]
    result[(rows < 0) | (rows >= frames.shape[1])] = fill
    return np.asarray(result)


def grown(mask: Mask, diagonally: bool = False) -> Mask:
    """Dilate (f, h, w) masks by a pixel. It takes a tenth of the time of `ndimage`."""
    result = mask.copy()
    result[:, 1:] |= mask[:, :-1]
    result[:, :-1] |= mask[:, 1:]
    source = result.copy() if diagonally else mask
    result[:, :, 1:] |= source[:, :, :-1]
    result[:, :, :-1] |= source[:, :, 1:]
    return result


def _is_back(name: str) -> bool:
    return name.casefold().endswith(("up", "north", "back"))


def _row_histograms(labels: Pixels, palette: Ramps, is_ink: Mask) -> Image:
    """(f, h, w) -> (f, h, BINS) pixels in each row: of ink, then near each of its main colours."""
    lab, main = oklab_of(palette.colours), np.argsort(-palette.areas * ~is_ink[:-1])[: BINS - 1]
    bins = np.where(is_ink[:-1], 0, 1 + nearest_colours(lab, lab[main]))
    frame, y, x = np.nonzero(labels < len(bins))
    codes = (frame * labels.shape[1] + y) * BINS + bins[labels[frame, y, x]]
    counts = np.bincount(codes, minlength=labels[..., 0].size * BINS)
    return np.asarray(counts, np.float32).reshape(*labels.shape[:2], BINS)


def _extent(rows: Image) -> tuple[int, int]:
    """Of (h, k) histograms: the first drawn row, and the number from there to the last."""
    drawn = np.flatnonzero(rows.any(1))
    return (int(drawn[0]), int(drawn[-1] - drawn[0]) + 1) if len(drawn) else (0, 1)


def _track(histograms: list[Image], keys: list[int]) -> Indices:
    """(n, f): how many rows lower each head is than in the first key frame."""
    height = histograms[0].shape[1]
    shifts = np.array(sorted(range(-height // 4, height // 2 + 1), key=abs))
    costs = np.empty((len(histograms), len(histograms[0]), len(keys), len(shifts)), np.float32)
    for own, rows in zip(costs, histograms, strict=True):
        padded = np.pad(rows, ((0, 0), (height, height), (0, 0)))
        for k, key in enumerate(keys):
            top, length = _extent(rows[key])
            first, last = height + top - 2, height + top + max(1, round(TRACKED_SHARE * length))
            head = padded[key, first:last]
            for s, shift in enumerate(shifts):
                own[:, k, s] = np.abs(padded[:, first + shift : last + shift] - head).sum((1, 2))
            own[:, k] /= head.sum() + 1
    usual = costs.mean(0)
    # A hat may be taller from one side, so the whole cast says how its views line up.
    between_views = shifts[usual[keys, 0].argmin(1)]
    best = (costs + CAST_PRIOR * usual).reshape(*costs.shape[:2], -1).argmin(2)
    view, shift = np.divmod(best, len(shifts))
    return np.asarray(between_views[view] + shifts[shift])


def _ink(labels: Pixels, is_outline: Mask) -> Mask:
    """Also the colours in which single materials are outlined."""
    count = len(is_outline) + 1
    solid = labels < count - 1
    edge = solid & grown(~solid)
    areas, edges = (np.bincount(labels[each], minlength=count) for each in (solid, edge))
    return np.asarray(np.append(is_outline, False) | (edges > EDGE_SHARE * areas))


def _face_cue(is_warm: Mask) -> Floats:
    """(1 or 2, h, w) skin colours, from the front and any back -> (h,) how like a face each row is.

    A face has skin where the back has none. With no back, it has gaps in its skin, for the eyes.
    """
    if len(is_warm) > 1:
        return np.asarray((is_warm[0].mean(1) - is_warm[1].mean(1)).clip(0))
    eye = np.ones((1, is_warm.shape[2] // 16 + 2), bool)
    return np.asarray((ndimage.binary_closing(is_warm[0], eye) & ~is_warm[0]).mean(1))


def _necks(standing: list[Image], skin: Floats) -> list[int]:
    """From each character's aligned (keys, h, k) histograms, the row where its body begins.

    That is where its colours change most and it narrows, near the row where the whole cast's do.
    A hat's brim is much the same, so it must lie just below the faces, which `skin` shows.
    """
    extents = np.array([_extent(each[0]) for each in standing])
    top, height = np.median(extents, 0)
    y, reach = np.arange(standing[0].shape[1]), max(2, round(height / 5))
    changes, waists = [], []
    for rows in standing:
        sums = np.pad(rows[..., 1:], ((0, 0), (reach + 1, reach), (0, 0))).cumsum(1)
        above, below = (sums[:, y + at + reach] - sums[:, y + at] for at in (0, reach))
        above, below = (each / (each.sum(2, keepdims=True) + 1e-6) for each in (above, below))
        changes.append(np.abs(above - below).sum(2).mean(0) / 2)
        widths = np.pad(rows[..., 1:].sum((0, 2)), (reach, reach))
        windows = np.lib.stride_tricks.sliding_window_view(widths, reach).max(1)
        sides = np.minimum(windows[y], windows[y + reach])
        waists.append(
            (1 - np.minimum(widths[y + reach - 1], widths[y + reach]) / (sides + 1e-6)).clip(0)
        )
    evidence = np.array(changes) + 2 * np.array(waists)
    share = (y - top) / height
    allowed = (share >= NECK_RANGE[0]) & (share <= NECK_RANGE[1])
    faces = ndimage.gaussian_filter1d(skin, reach / 4) * (share < NECK_RANGE[1])
    is_under_faces = allowed & (y > faces.argmax() + 1) & (y <= faces.argmax() + 1 + reach)
    if faces.max() > MIN_FACE_CUE and is_under_faces.any():
        allowed = is_under_faces
    mean = evidence.mean(0) * allowed
    is_peak = mean == ndimage.maximum_filter1d(mean, 3)
    usual = (is_peak & (mean >= NECK_PEAK * mean.max())).argmax()  # the highest: others are waists
    prior = np.exp(-0.5 * ((y - usual) / max(MIN_NECK_SPREAD, NECK_SPREAD * height)) ** 2)
    return [int(row) for row in ((evidence + mean) * allowed * prior).argmax(1)]


def _with_face(figure: Figure, views: list[int]) -> Figure:
    """Find its skin, brow and hair in those frames: the front, and the back if that is known."""
    neck, count = int(figure.necks[views[0]]), len(figure.colours)
    front, *backs = moved(figure.labels[views], neck - figure.necks[views], figure.clear)
    y, x = np.nonzero(front[:neck] < figure.clear)
    if len(y):
        half, (left, right) = (y.min() + neck) // 2, np.quantile(x, [0.2, 0.8]).round().astype(int)
        face, top = front[half:neck, left : right + 1], front[: max(0, half - 1)]
        back = backs[0][half:neck, left : right + 1] if backs else top
        skin, shared = _skin(figure, face, back, top, front[neck + 1 :])
        if len(skin):
            # The face is the run of rows with skin, about the one that has the most.
            shown = np.isin(face, skin)
            if backs and (shown & ~np.isin(back, skin)).sum() > shown.sum() / 3:  # not bald
                shown &= ~np.isin(back, skin)
            shares = shown.mean(1)
            brow = np.flatnonzero(np.append(True, shares[: shares.argmax()] <= MIN_FACE_ROW))[-1]
            figure = replace(figure, skin=skin, face_height=int(len(face) - brow))
            figure = _with_own_shades(figure, shared)
    is_paint = figure.is_paint
    ramps = [ramp[is_paint[ramp]] for ramp in figure.ramps if is_paint[ramp].any()]
    neck = figure.necks[views[-1]]
    behind = figure.labels[views[-1], max(0, neck - figure.face_height) : neck].ravel()
    areas = np.bincount(behind, minlength=len(is_paint)) * is_paint
    hair = [
        ramp for ramp in ramps if areas[ramp].sum() > MIN_HAIR_SHARE * (behind < count - 1).sum()
    ]
    return replace(figure, ramps=ramps, hair=np.concatenate([NONE, *hair]))


def _is_warm(lab: Image) -> Mask:
    """Which of (k, 3) Oklab colours could be human skin."""
    hue, chroma = np.arctan2(lab[:, 2], lab[:, 1]), np.hypot(lab[:, 1], lab[:, 2])
    return np.asarray((hue == hue.clip(*SKIN_HUES)) & (chroma == chroma.clip(*SKIN_CHROMA)))


def _skin(figure: Figure, *regions: Pixels) -> tuple[Indices, Indices]:
    """From the labels of the face, the back of the head, the top of the head and the body.

    Also the colours that shade the skin but mostly belong elsewhere, as those of red hair may.
    """
    count, area, is_ink = len(figure.colours), regions[0].size, figure.is_ink
    in_face, in_back, in_top, in_body = (np.bincount(r.ravel(), minlength=count) for r in regions)
    lab = oklab_of(figure.colours)
    is_warm, chroma = _is_warm(lab) & ~is_ink, np.hypot(lab[:, 1], lab[:, 2])
    main, behind = (int((each * ~is_ink)[:-1].argmax()) for each in (in_face, in_back))
    is_bald = main == behind and is_warm[main]
    if not is_bald:
        main = int(((in_face - in_back / 2) * is_warm).argmax())
    is_kin = is_warm & (in_face > 0)
    if not is_kin[main] or in_face[is_kin].sum() < MIN_SKIN_SHARE * area:
        # Skin of any other hue must fill the face and show on the hands, and not be the clothes.
        main = int((in_face * ~is_ink * (chroma > MIN_OTHER_SKIN_CHROMA)).argmax())
        ramp = next((each for each in figure.ramps if main in each), NONE)
        is_kin = np.isin(np.arange(count), ramp) & ~is_ink
        is_bare = 0 < in_body[is_kin].sum() < MAX_BARE_SHARE * in_body[:-1].sum()
        if not (is_bare and is_kin[main] and in_face[is_kin].sum() > area / 2):
            return NONE, NONE
        is_bald = main == behind
    is_skin = is_bald | (np.maximum(in_back, in_top) <= in_face)
    is_kin |= is_warm & (in_top == 0) & (np.linalg.norm(lab - lab[main], axis=1) < SAME_SKIN)
    is_kin[main] = False
    is_shade = is_kin & ~is_skin & (lab[:, 0] < lab[main, 0])
    return np.array([main, *np.flatnonzero(is_kin & is_skin)]), np.flatnonzero(is_shade)


def _with_own_shades(figure: Figure, shared: Indices) -> Figure:
    """Give the pixels of those colours labels of their own, as skin, where they border on it."""
    added = figure.clear + np.arange(len(shared))
    labels = np.where(figure.labels == figure.clear, figure.clear + len(shared), figure.labels)
    is_beside = grown(np.isin(labels, figure.skin)) & (figure.depths >= -figure.face_height)
    for old, new in zip(shared, added, strict=True):
        labels[(labels == old) & is_beside] = new
    colours = np.insert(figure.colours, -1, figure.colours[shared], 0)
    is_ink = np.insert(figure.is_ink, -1, figure.is_ink[shared])
    skin = np.append(figure.skin, added)
    return replace(figure, labels=labels, colours=colours, is_ink=is_ink, skin=skin)
