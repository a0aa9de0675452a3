"""Tiles of a photo that shows a paving: cropped, laid anew, or varied, always by whole stones."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from ... import limits
from ...image.arrays import Image, Shape, to_float
from ...image.resampling import resize, wrapping
from ...models.session import Session
from ...progress import SILENT, Progress
from ..cropping import DISCARD_COST, MAX_WINDOW, MIN_KEPT, MOST_STRETCH, best_sides
from ..exemplar import Exemplar
from ..material import Material, resize_material
from ..quilting import noise_layout, quilt
from .bond import Courses, Repeat
from .cells import CENTRE, COLUMNS, PICK, PLAN_COLUMNS, RADII, Table, areas_of
from .cropping import Crop, Packer
from .fields import distance_field, field_zoom
from .laying import Mason, overlaid
from .paving import measure_paving, with_extras
from .segmentation import Segmentation

TRIALS = 5  # crops that are planned, of which the least distorted is drawn
DISTORTION_COST = 2.5  # against the share of the photo that is discarded
MAX_DISTORTION = 0.6  # of a crop's worst stones, in log stretch: less gives up more crops
ROUGHNESS_GAIN, MAX_STEP = 1.5, 0.05  # a crop's roughest outline, against the photo's and beyond
MAX_HOLE = 0.004  # share of a crop that no stone may reach, or it is given up
MAX_TREND = 0.5  # correlation of the stones' tone with their place, in an even paving
USUAL_CROP = 0.75  # of the photo's side


@dataclass(frozen=True)
class Laid:
    """A tile, and a plan of its sound stones. moved: how many stones were drawn by a plan."""

    tile: Material
    plan: Table
    moved: int


class StoneTiler:
    """photo, found: from `find_stones`. quilting: opens the quilting graph.

    extent: the photo's shape before `find_stones` continued it. No crop is larger.
    """

    def __init__(
        self,
        photo: Material,
        found: Segmentation,
        quilting: Callable[[], Session],
        device: str = "auto",
        progress: Progress = SILENT,
        extent: Shape | None = None,
    ) -> None:
        self._photo, self._found, self._quilting = photo, found, quilting
        self._extent = extent or found.shape
        self.paving = measure_paving([photo], [found])
        extras = found.cells[found.is_movable & ~found.is_sound]
        self.mason = Mason(with_extras(self.paving, extras), device, progress)

    def is_even_along(self, axis: int) -> bool:
        """Whether stones of like tones fill the photo that way, with no plinth, trim or stain."""
        places, tones = self.paving.stones[:, axis], self.paving.colours.mean(1)
        widest = np.diff(np.sort(places), prepend=0, append=self._found.shape[axis]).max()
        trend = abs(np.cov(places, tones)[0, 1]) / (places.std() * tones.std() + 1e-9)
        return bool(widest < self.paving.least_tile[axis] and trend < MAX_TREND)

    def unchanged(self, tile: Material) -> Laid:
        """For a photo that tiles already."""
        return Laid(tile, self._plan_of(np.arange(len(self.paving.stones))), 0)

    def cropped(
        self, shape: Shape | None, wrap: str, shrinks: bool, random: Generator
    ) -> Laid | None:
        """As `crop_to`, or with no `shape` as `crop_native`. None if no crop has whole stones."""
        found, whole = self._found, np.array(self._extent)
        wraps, least = np.array(wrapping(wrap)), np.array(self.paving.least_tile)
        fewest, most = MIN_KEPT * whole, whole
        if shape:
            max_zoom = float((whole / shape).min())
            fewest = np.multiply(
                shape, max(1 - MOST_STRETCH, MIN_KEPT * max_zoom if shrinks else 0)
            )
            most = np.minimum(
                whole, np.multiply(shape, (1 + MOST_STRETCH) * (max_zoom if shrinks else 1))
            )
        fewest = np.maximum(fewest, 0.9 * least * wraps)
        if (fewest > most).any():
            return None
        centres = found.cells[found.is_sound, CENTRE]
        slack = (np.ptp(centres, axis=0) - most).clip(0, (MAX_WINDOW - 1) * most)
        centre = (centres.min(0) + centres.max(0) + random.uniform(-1, 1, 2) * slack) / 2
        bond = self.paving.bond
        packer = Packer(found, wrap, centre, int(bond.axis) if isinstance(bond, Courses) else None)
        usual, discard = np.clip(USUAL_CROP * whole, fewest, most), 0 if shape else DISCARD_COST
        ranges = np.stack([fewest, most], 1)
        periods = [packer.periods(a, ranges[a], usual[1 - a], discard, random) for a in (0, 1)]
        trials, (down, across) = [], periods
        for _ in range(TRIALS):
            sides: Shape | None = down.best, across.best
            if shape:
                sides = best_sides(down, across, shape, max_zoom, shrinks)
            if not sides:
                break
            if (crop := packer.crop(sides, random)) and (planned := self._planned(crop, random)):
                lost = 2 * (1 - sides[0] / shape[0] / max_zoom) if shape and shrinks else 0
                cost = periods[0].cost(sides[0]) + periods[1].cost(sides[1]) + DISCARD_COST * lost
                trials.append((cost + DISTORTION_COST * planned[1], sides, crop, planned[0]))
            down = down.avoiding(sides[0]) if wraps[0] else down
            across = across.avoiding(sides[1]) if wraps[1] else across
        if not trials:
            return None
        _, sides, crop, plan = min(trials, key=lambda trial: trial[0])
        drawn, distance = self.mason.draw(plan, (len(crop.kept), crop.kept.shape[1]), sides)
        kept = crop.kept[: sides[0], : sides[1]]
        if (np.minimum(kept, distance) > 1 + self.paving.joint_width / 2).mean() > MAX_HOLE:
            return None
        part = self._photo.cropped(
            *(slice(a, a + n) for a, n in zip(crop.corner, sides, strict=True))
        )
        tile = overlaid(part, drawn, (0.5 + kept / 2).clip(0, 1))
        unmoved = self._plan_of(crop.unmoved, crop.corner)
        is_sound = plan[:, PICK] < len(self.paving.stones) * len(self.paving.poses)
        return Laid(tile, np.vstack([plan[is_sound], unmoved]), len(plan))

    def grown(self, shape: Shape, random: Generator) -> Laid | None:
        """Every stone laid anew. None if texgen cannot lay this bond, or not at this size."""
        cells = np.prod(shape) / self.paving.stone_side**2
        if (
            not self.paving.bond
            or cells > limits.STONES
            or np.less(shape, self.paving.least_tile).any()
        ):
            return None

        def field() -> Image:
            zoom, exemplar = self._field
            small = round(shape[0] / zoom), round(shape[1] / zoom)
            layout = noise_layout(exemplar, small, random)
            return to_float(quilt(self._quilting(), exemplar, layout, small).maps["color"])

        plan = self.mason.plan(shape, random, field)
        return Laid(self.mason.draw(plan, shape)[0], plan, len(plan))

    def varied(
        self, laid: Laid, shown: Material, shift: Shape, random: Generator
    ) -> Material | None:
        """`shown` is the laid tile, resized and rolled by `shift`. It gets other stones within.

        None if all of its stones reach its border.
        """
        shape, plan = laid.tile.shape, laid.plan.copy()
        plan[:, CENTRE] += np.multiply(shift, shape) / shown.shape
        changed = self.mason.vary(plan, shape, random)
        if not len(changed):
            return None
        drawn, distance = self.mason.draw(changed, shape)
        cover = resize((0.5 - distance / 2).clip(0, 1)[..., None], shown.shape)[..., 0].clip(0, 1)
        return overlaid(shown, resize_material(drawn, shown.shape), cover)

    @cached_property
    def _field(self) -> tuple[float, Exemplar]:
        return field_zoom(self.paving, [self._found]), distance_field(self.paving, [self._found])

    def _planned(self, crop: Crop, random: Generator) -> tuple[Table, float] | None:
        """A crop's plan, and the distortion of its worst stones. None if that would show."""
        plan, distortions = self.mason.plan_crop(crop, random)
        sizes = np.sqrt(areas_of(plan[:, :COLUMNS])) / self.paving.stone_side
        worst = float(np.sort(distortions * sizes.clip(0, 1))[-3:].mean())
        if isinstance(self.paving.bond, Courses | Repeat):
            # Among sawn stones a step in a joint shows, however little it stretches them.
            laid, real = (
                np.ptp(np.log(x[:, RADII]), axis=1) for x in (plan, self.mason.paving.stones)
            )
            if laid.max() > ROUGHNESS_GAIN * real.max() + MAX_STEP:
                return None
        return (plan, worst) if worst < MAX_DISTORTION else None

    def _plan_of(self, numbers: NDArray[np.int64], corner: NDArray[np.int64] | int = 0) -> Table:
        """Of these stones where they lie in the photo, seen from `corner`."""
        plan = np.pad(self.paving.stones[numbers], ((0, 0), (0, PLAN_COLUMNS - COLUMNS)))
        plan[:, CENTRE] -= corner
        plan[:, PICK] = numbers * len(self.paving.poses)
        return plan
