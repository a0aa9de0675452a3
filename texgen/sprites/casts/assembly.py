"""Assemble a new character from the crown, the face and the body of up to three others.

The same parts are joined in every frame, at cuts that move with the head. The face decides the
skin, the crown decides the hair, and the body decides the outline.
"""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from ...image.arrays import Mask, Pixels
from ...image.palettes import pack_rgb
from ...image.ramps import Indices, oklab_of
from .anatomy import BODY, CLOTHES, CROWN, FACE, HEAD, Figure, Zones, common_skin, grown, moved
from .dyes import main_material
from .joints import Joints

OWN_SHARE = 0.9  # of a colour's pixels on one side of the neck, for it to belong there
CHIN = 0.2  # of a face's height, that it may hang below the neck
_WITHIN_FRAME = np.pad(np.ones((1, 3, 3), bool), ((1, 1), (0, 0), (0, 0)))


@dataclass(frozen=True)
class Recipe:
    """Three characters' indices, and any dyes for the main materials of the head and the body."""

    crown: int
    face: int
    body: int
    head_dye: Pixels | None = None
    clothes_dye: Pixels | None = None

    @property
    def donors(self) -> tuple[int, int, int]:
        return self.crown, self.face, self.body


class Assembler:
    def __init__(self, figures: list[Figure], joints: Joints) -> None:
        self._figures, self._joints = figures, joints
        self._chins, self._limbs = [*map(_chins, figures)], [*map(_raised_limbs, figures)]
        self._common_skin = common_skin(figures)

    def frames(self, recipe: Recipe, which: Indices) -> Pixels:
        """(f, h, w, 4): the frames with those indices."""
        moves, labels, owners = self._layers(recipe, which)
        frames = np.zeros((*owners.shape, 4), np.uint8)
        is_ink, was_bare, was_lining = np.zeros((3, *owners.shape), bool)
        for part, colours in enumerate(self._colours(recipe)):
            figure, label = self._figures[recipe.donors[part]], labels[part]
            frame, y, x = own = np.nonzero(owners == part)
            pixels = figure.frames[which[frame], y - moves[part][frame], x]
            # As a change, so that smooth art keeps the shading between its labels' colours.
            change = colours.astype(np.int16) - figure.colours
            pixels[:, :3] = (pixels[:, :3] + change[label[own]]).clip(0, 255)
            frames[own] = pixels
            ink, solid = figure.is_ink[label], label < figure.clear
            is_ink[own], was_bare[own] = ink[own], grown(~solid)[own]
            was_lining[own] = grown(solid & ~ink, diagonally=True)[own]
        return _outlined(frames, is_ink, was_bare, was_lining)

    def _layers(self, recipe: Recipe, which: Indices) -> tuple[list[Indices], list[Pixels], Pixels]:
        """Each part's (f,) move down and its moved labels, and each pixel's part; -1 for none."""
        crown, face, body = figures = [self._figures[index] for index in recipe.donors]
        necks = body.necks + self._joints.overflow(recipe.crown, recipe.face)[recipe.body]
        brows = necks - face.face_height
        moves = [brows - crown.necks + crown.face_height, necks - face.necks, 0 * necks]
        moves = [each[which] for each in moves]
        labels = [
            moved(f.labels[which], move, f.clear) for f, move in zip(figures, moves, strict=True)
        ]
        # Where the body's own chin or hair hid it, the face's character shows, in the new clothes.
        chins = self._chins[recipe.face][which] + moves[FACE][:, None]
        chins = np.maximum(chins, self._chins[recipe.body][which])
        y = np.arange(body.labels.shape[1])[:, None]
        owners = np.where(y >= chins[:, None], BODY, y >= brows[which, None, None]).astype(np.int8)
        for part, (donor, move) in enumerate(zip(recipe.donors, moves, strict=True)):
            shows = self._figures[donor].frames[which, ..., 3] > 0
            shows &= ~self._limbs[donor][which]
            owners[(owners == part) & ~moved(shows, move, False)] = -1
        owners[self._limbs[recipe.body][which] & (owners < 0)] = BODY
        return moves, labels, owners

    def _colours(self, recipe: Recipe) -> list[Pixels]:
        """Each part's new colours, by its labels."""
        crown, face, body = figures = [self._figures[index] for index in recipe.donors]
        tables = [each.colours.copy() for each in figures]
        for part in (CROWN, BODY) if len(face.skin) else ():
            own, bare = figures[part].colours, figures[part].skin
            tones = own[bare] if len(bare) else self._common_skin
            if part == BODY:
                bare = np.union1d(
                    bare, np.flatnonzero(np.isin(pack_rgb(own), pack_rgb(self._common_skin)))
                )
            if len(bare):
                tables[part][bare] = _same_shades(own[bare], tones[0], face.colours[face.skin])
        for part in HEAD if len(ink := _main_ink(body, BODY)) else ():
            tables[part][_main_ink(figures[part], BODY)] = body.colours[ink]
        if recipe.head_dye is not None:
            tables[CROWN][main_material(crown, HEAD)] = recipe.head_dye
        if recipe.clothes_dye is not None:
            tables[BODY][main_material(body, CLOTHES)] = recipe.clothes_dye
        _, labels, owners = self._layers(recipe, np.array(face.keys))

        def follow(
            part: int, colours: Indices | Mask, leader: int, zone: int, choices: Indices
        ) -> None:
            """Give those colours the leader's `choices` that lie at the same pixels of the zone."""
            pairs = np.zeros((len(tables[part]), len(tables[leader])))
            np.add.at(pairs, (labels[part][owners == zone], labels[leader][owners == zone]), 1)
            pairs[:, np.setdiff1d(range(pairs.shape[1]), choices)] = 0
            if pairs.any():  # a colour that meets none of the leader's takes its commonest
                best = (pairs + pairs.sum(0) / pairs.sum()).argmax(1)
                tables[part][colours] = tables[leader][best[colours]]

        if recipe.crown == recipe.face:
            tables[FACE] = tables[CROWN].copy()
        else:
            follow(FACE, face.hair, CROWN, FACE, crown.hair)
            # Hair may have an outline of its own colour.
            if len(ink := _main_ink(crown, CROWN)):
                own = np.setdiff1d(_main_ink(face, CROWN), _main_ink(face, BODY))
                tables[FACE][own] = tables[CROWN][ink]
        for part in HEAD:  # such as the sleeves of arms that are raised beside the head
            follow(
                part, _only_in(figures[part], CLOTHES), BODY, BODY, np.flatnonzero(body.is_paint)
            )
        return tables


def _main_ink(figure: Figure, zone: int) -> Indices:
    """The label that outlines most of that zone, or none."""
    areas = figure.areas[zone] * figure.is_ink
    return np.flatnonzero(areas == max(1, areas.max()))[:1]


def _only_in(figure: Figure, zones: Zones) -> Mask:
    """The paints that it has only in those parts."""
    is_own = figure.areas[list(zones)].sum(0) > OWN_SHARE * figure.areas.sum(0)
    return np.asarray(figure.is_paint & is_own)


def _chins(figure: Figure) -> Indices:
    """(f, w) the body's first row in each column, below any chin, beard or long hair."""
    depth = figure.depths
    is_chin = np.isin(figure.labels, figure.skin) & (depth < max(1, CHIN * figure.face_height))
    hangs = _only_in(figure, HEAD)[figure.labels] | is_chin
    is_head = np.logical_and.accumulate((depth < -1) | hangs, 1)
    return np.asarray(np.maximum(is_head.sum(1), figure.necks[:, None]))


def _raised_limbs(figure: Figure) -> Mask:
    """(f, h, w) what rises above the neck from the body, clear of the head: arms, and weapons."""
    parts = ndimage.label((figure.frames[..., 3] > 0) & (figure.depths < 0), _WITHIN_FRAME)[0]
    areas = np.bincount(parts.ravel())
    is_limb = np.zeros(len(areas), bool)
    is_limb[parts[np.broadcast_to(figure.depths == -1, parts.shape)]] = True
    areas[0] = 0
    is_limb[[0, *(frame.flat[areas[frame].argmax()] for frame in parts)]] = False
    return np.asarray(is_limb[parts])


def _same_shades(colours: Pixels, main: Pixels, skin: Pixels) -> Pixels:
    """For each colour, the shade of `skin` that is as far from its first as it is from `main`."""
    steps, shades = oklab_of(colours)[:, 0] - oklab_of(main[None])[0, 0], oklab_of(skin)[:, 0]
    return np.asarray(skin[np.abs(steps[:, None] - (shades - shades[0])).argmin(1)])


def _outlined(frames: Pixels, is_ink: Mask, was_bare: Mask, was_lining: Mask) -> Pixels:
    """Close the outline where a cut opened it, and drop the ink that no longer lines anything.

    was_bare: pixels that the artist left beside transparency. was_lining: those beside paint.
    """
    solid = frames[..., 3] > 127
    paint = solid & ~is_ink
    if is_ink.any():
        gaps = np.nonzero(grown(paint & ~was_bare) & ~solid)
        # The nearest ink, since each material may have an outline of its own colour.
        inks = KDTree(np.argwhere(is_ink) * [len(solid[0]), 1, 1])
        nearest = inks.query(np.transpose(gaps) * [len(solid[0]), 1, 1])[1]
        colours = frames[is_ink][nearest]
        frames[is_ink & was_lining & ~grown(paint, diagonally=True)] = 0
        frames[gaps] = colours
    return frames
