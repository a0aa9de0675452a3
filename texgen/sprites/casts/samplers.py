"""New characters with no training. Both methods choose a `Recipe`, which holds for every frame.

Pixels of a 16-pixel face cannot be blended or spliced one by one, and choices made for each frame
would flicker. So the Markov chain's states are whole parts, and PCA only proposes a look, which is
then built from the parts and colours nearest to it.
"""

from abc import ABC, abstractmethod
from dataclasses import replace

import numpy as np
from scipy.special import log_ndtr, ndtr

from ...errors import UsageError
from ...image.arrays import Floats, Image, Pixels
from ...image.ramps import Indices, oklab_of
from ..eigen import Eigen
from ..sampler import Learned
from ..sets import Labels, SpriteSet
from .anatomy import BODY, CLOTHES, CROWN, HEAD, Zones, find_figures, key_frames
from .assembly import Assembler, Recipe
from .dyes import Dyes
from .joints import Joints
from .measures import difference, flicker, redrawn

MIN_NOVELTY = 0.11  # of its drawn pixels, by `difference` and by `redrawn`, from every source
MIN_REDRAWN = 0.03  # the least that is more than a recolouring, in a cast of near twins
JUDGED_SOURCES = 32  # from which that is told
CLEARLY_NEW = 0.3  # the same in its key frames, past which the other frames are not compared
TRIES = 8  # recipes for one face: more are steadier and slower, and favour the stiffest bodies
TRIED_FRAMES = 24  # about the most on which a recipe is judged
TEMPERATURE = 0.08  # in seam costs: more is more varied, and joins worse
OWN_CROWN_COST = 0.35  # of leaving a head whole: less gives fewer new heads
WHOLE_HEAD_ODDS = 0.25  # of a head that takes no other crown, such as a helmet, against the rest
DYE_ODDS = 2.0  # that a material takes other colours
VIVIDNESS = 12.0  # log odds of a dye for each unit of its Oklab chroma, since casts have many greys
DYE_NOISE = 32  # values for each choice of a dye
GREY = 20.0  # of 255: a dye with less tint than this has no clear hue
LIKENESS_WEIGHT = 1.5  # of a part's correlation with the look that PCA proposes, against seams


class _PartSampler(ABC):
    """A `Screening` sampler of whole sheets. The noise's first value picks the face.

    The first recipe for it that is new, and flickers no more than the cast's mean, is drawn.
    """

    noise: int
    device, screens = "cpu", True

    def __init__(self, cast: SpriteSet) -> None:
        if not (layout := cast.layout):
            raise UsageError("these are single sprites; read whole sheets with `read_cast`")
        self.learned, self._layout, self._labels = Learned.of(cast), layout, cast.labels
        self._frames, self._keys = layout.frames(cast.pixels), key_frames(layout)
        self._figures = figures = find_figures(self._frames, layout)
        self._joints = Joints(figures, cast.labels)
        self._assembler = Assembler(figures, self._joints)
        self._dyes = Dyes(figures, cast.labels, bool(cast.art.palette))
        crowns = [np.isfinite(self._joints.crown_costs(face)).sum() for face in range(len(figures))]
        self._face_odds = np.where(np.array(crowns) > 1, 1, WHOLE_HEAD_ODDS)
        cycles = layout.cycles[:: sum(map(len, layout.cycles)) // TRIED_FRAMES + 1]
        self._tried = np.unique([*self._keys, *(frame for cycle in cycles for frame in cycle)])
        self._cycles = [self._tried.searchsorted(cycle).tolist() for cycle in cycles]
        self._flicker = np.mean([flicker(f[self._tried], self._cycles) for f in self._frames], 0)
        # Where the artist dresses one body in many ways, a new hat is as new as theirs are.
        keys = self._frames[:JUDGED_SOURCES, self._keys]
        apart = np.median([np.sort(redrawn(each, keys))[:2].max() for each in keys])
        self._least_redrawn = float(np.clip(apart / 2, MIN_REDRAWN, MIN_NOVELTY))

    @abstractmethod
    def _recipe(self, noise: Image, face: int) -> Recipe: ...

    def sample(self, noise: Image, classes: Labels) -> tuple[Pixels, Image]:
        every, frames, scores = np.arange(len(self._layout.drawn)), [], []
        for own, label in zip(noise, classes, strict=True):
            ends = (self._face_odds * (self._labels == label)).cumsum()
            face = int(ends.searchsorted(ndtr(float(own[0])) * ends[-1]))
            frames.append(self._assembler.frames(self._best_recipe(own[1:], face), every))
            scores.append(0 if self._is_new(frames[-1], every) else -np.inf)
        return self._layout.sheets(np.stack(frames)), np.array(scores, np.float32)

    def _best_recipe(self, noise: Image, face: int) -> Recipe:
        tried = []
        for attempt in range(TRIES):
            # The same values in another order, so that similar noise still gives similar tries.
            recipe = self._recipe(np.random.default_rng(attempt).permutation(noise), face)
            frames = self._assembler.frames(recipe, self._tried)
            excess = np.subtract(flicker(frames, self._cycles), self._flicker).clip(0).sum()
            tried.append((excess if self._is_new(frames, self._tried) else np.inf, recipe))
            if not tried[-1][0]:
                break
        return min(tried, key=lambda each: each[0])[1]

    def _is_new(self, frames: Pixels, which: Indices) -> bool:
        """Of the frames with those indices, which include the key frames'."""
        keys, their_keys = frames[which.searchsorted(self._keys)], self._frames[:, self._keys]
        for measure, least in ((difference, MIN_NOVELTY), (redrawn, self._least_redrawn)):
            shares = measure(keys, their_keys)
            for source in shares.argsort()[: (shares < CLEARLY_NEW).sum()]:
                if measure(frames, self._frames[source, which][None])[0] < least:
                    return False
        return True

    def _donors(self, face: int, crown_odds: Floats, body_odds: Floats) -> tuple[int, int, int]:
        """The likeliest crown and body for a face, given (n,) log odds besides their seams'."""
        costs = self._joints.crown_costs(face)
        costs[face] += OWN_CROWN_COST
        crown = int((crown_odds - costs / TEMPERATURE).argmax())
        odds = body_odds - self._joints.body_costs(crown, face) / TEMPERATURE
        odds[[crown, face]] -= 1e6  # only where the class has no third character
        return crown, face, int(odds.argmax())


class CastMarkov(_PartSampler):
    """A Markov chain over parts, from a face up to a crown and down to a body.

    Transition probabilities are a softmax of the seam costs, sampled by the Gumbel-max trick, so
    that similar noise gives a similar character.
    """

    def __init__(self, cast: SpriteSet) -> None:
        super().__init__(cast)
        self.noise = 1 + 2 * DYE_NOISE + 2 * len(cast.pixels)

    def _recipe(self, noise: Image, face: int) -> Recipe:
        gumbel = -np.log(-log_ndtr(noise.astype(float)))
        head, clothes, parts = np.split(gumbel, [DYE_NOISE, 2 * DYE_NOISE])
        crown, face, body = self._donors(face, *np.split(parts, 2))
        if crown == face:
            head[0] = -np.inf  # a whole head is always dyed, or it would pass for its owner
        dyes = self._dye(crown, HEAD, face, head), self._dye(body, CLOTHES, face, clothes)
        return Recipe(crown, face, body, *dyes)

    def _dye(self, donor: int, zones: Zones, face: int, gumbel: Floats) -> Pixels | None:
        dyes = self._dyes.of(donor, zones, face)
        if not len(dyes) or gumbel[0] > gumbel[1] + np.log(DYE_ODDS):
            return None
        chroma = np.linalg.norm(oklab_of(dyes)[..., 1:], axis=2).mean(1)
        return np.asarray(dyes[(np.resize(gumbel[2:], len(dyes)) + VIVIDNESS * chroma).argmax()])


class CastEigen(_PartSampler):
    """PCA of the characters' key frames. `eigen` has its mean and components.

    A sample of the Gaussian that it fits is a blurred character. A face gets the crown and body
    that correlate best with that sample, in the dyes that are nearest to its colours.
    """

    def __init__(self, cast: SpriteSet) -> None:
        super().__init__(cast)
        self.eigen = eigen = Eigen(
            replace(cast, pixels=self._layout.portraits(cast.pixels), layout=None)
        )
        self.noise, spread = 1 + len(eigen.components), eigen.weights.std(0)[:, None]
        front, figures = self._keys[0], self._figures
        neck = np.median([each.necks[front] for each in figures])
        brow = neck - np.median([each.face_height for each in figures])
        y = np.arange(len(eigen.mean))[:, None]
        zones = np.where(eigen.mean[..., 3] > 0, (y >= brow).astype(int) + (y >= neck), -1)
        # By zone, from the noise: (k, n) to the likeness to each character, and (k, 3) to a colour.
        self._likeness, self._tints = {}, {}
        for zone in (CROWN, BODY):
            axes = eigen.components[:, zones == zone]
            flat = axes.reshape(len(axes), -1)
            products = spread * (flat @ (eigen.weights @ flat).T)
            # Of unit variance, or the most unusual character would be the likeliest.
            self._likeness[zone] = products / (np.linalg.norm(products, axis=0) + 1e-9)
            self._tints[zone] = spread * axes[..., :3].sum(1)

    def _recipe(self, noise: Image, face: int) -> Recipe:
        odds = (LIKENESS_WEIGHT * noise @ self._likeness[zone] for zone in (CROWN, BODY))
        crown, face, body = self._donors(face, *odds)
        dyes = self._dye(crown, HEAD, face, noise), self._dye(body, CLOTHES, face, noise)
        return Recipe(crown, face, body, *dyes)

    def _dye(self, donor: int, zones: Zones, face: int, noise: Image) -> Pixels | None:
        """The one whose hue is nearest the sample's, as that departs from the mean's."""
        if not len(dyes := self._dyes.of(donor, zones, face)):
            return None
        shift = noise @ self._tints[zones[0]]
        tints = dyes.mean(1) - dyes.mean((1, 2))[:, None]
        return np.asarray(dyes[(tints @ shift / (np.linalg.norm(tints, axis=1) + GREY)).argmax()])
