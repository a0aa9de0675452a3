"""Diagnose whether a picture tiles: seams, uneven light, drifting scale, broken joints."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from ..image.arrays import Pixels, Plane
from ..image.colour import grey
from ..image.resampling import thumbnail, wrapping
from .broken_joints import loose_joints
from .delighting import BLACK, GAMMA, estimate_light, fit_quadratic
from .description import DelightDescription, MapsDescription
from .inference import bundled_network
from .lattice import find_lattice
from .maps.estimation import estimate_maps
from .material import Material
from .scale_drift import scale_drift
from .seams import Lines

INNER_OUTLIER_RATIO = 1.35  # stricter than at the edge: any inner line may be the outlier
MIN_LIGHT_GRADIENT = 0.1  # in log brightness, edge to edge, to blame the light for a seam
MIN_VIGNETTE = 0.2  # log darkening of the border, on both axes, that shows as a grid
LIGHT_SIDE, BROAD = 256, 1 / 14  # light is judged at this size, and blurred by this share of it
MIN_LIGHT = 0.2  # range of log light, from which it shows as a grid
MIN_LIGHT_SHARE = 0.35  # of the broad brightness: where it is less, the material's own hides it
CHANCE = 0.16  # the ratio of broad brightness to detail that any cloudy texture has
MIN_BLOTCH = (0.45, 1.0)  # range of broad brightness that shows, and its ratio to the detail
MAX_LOOSE = (0.03, 4)  # the share of the joints, and their number, that may end in the open
MAX_PHASE_ERROR = 0.2  # in periods, left over at the edge: less flags tiles that look fine
CROSS_FADE_DETAIL = 0.85  # a band with less than this share of the median detail looks blurred
MIN_SIDE = 64  # smaller pictures are checked for seams only

_EDGES = ("top and bottom", "left and right")
_LINE = ("row", "column")
_WAYS = ("from top to bottom", "from left to right")


@dataclass(frozen=True)
class Verdict:
    """faults: why it does not tile. remarks: what may show although it does."""

    faults: list[str]
    remarks: list[str]

    @property
    def tiles(self) -> bool:
        return not self.faults


def check_tile(color: Pixels, wrap: str = "xy") -> Verdict:
    """Judge an (h, w, 3 or 4) picture on the axes that should `wrap`."""
    axes = [axis for axis in (0, 1) if wrapping(wrap)[axis]]
    lines = {axis: Lines.of(color, axis) for axis in axes}
    broken = [axis for axis in axes if lines[axis].is_seam()]
    faults = [
        f"The {_EDGES[axis]} edges do not match: a line shows between them." for axis in broken
    ]
    if min(color.shape[:2]) < MIN_SIDE:
        return Verdict(faults, [])
    inner = [
        f"{_LINE[axis]} {line}"
        for axis in axes
        if (line := int(lines[axis].step_ratio.prod(0).argmax()))
        and lines[axis].is_seam(line, INNER_OUTLIER_RATIO)
    ]
    if len(inner) == 2:  # what an offset filter leaves; one line alone may be a crisp joint
        faults.append(f"Seams cross inside it, at {inner[0]} and {inner[1]}.")
    remarks = [f"A hard line runs through it at {inner[0]}."] if len(inner) == 1 else []
    color = color[..., :3]
    faults += _lighting_faults(color, axes, broken)
    faults += _pattern_faults(color, axes)
    faults += _structure_faults(color, wrap, axes)
    if not faults and all(map(_is_cross_faded, lines.values())):
        remarks.append("Its edges are blurred or cross-faded, which shows as dull bands.")
    return Verdict(faults, remarks)


def _lighting_faults(color: Pixels, axes: list[int], broken: list[int]) -> list[str]:
    small = thumbnail(color, LIGHT_SIDE).clip(0, 1)
    network = bundled_network(DelightDescription.KIND)
    light = grey(estimate_light(Material({"color": small}), network).log)
    _, slopes, bends = np.split(fit_quadratic(light[..., None])[1][:, 0], [1, 3])
    faults = []
    for axis in broken:
        if abs(slope := 2 * slopes[axis]) > MIN_LIGHT_GRADIENT:
            side = _EDGES[axis].split()[2 * int(slope < 0)]
            faults.append(
                f"The light is uneven: the {side} is {-np.expm1(-abs(slope)):.0%} darker."
            )
    if (len(axes) == 2 or broken) and (vignette := bends.max()) < -MIN_VIGNETTE:
        faults.append(f"The rim is {-np.expm1(vignette):.0%} darker than the middle: a grid shows.")
    if not faults and (contrast := _patchiness(GAMMA * grey(np.log(small + BLACK)), light, axes)):
        faults.append(
            f"Light and shade show as a grid: some parts are {-np.expm1(-contrast):.0%} darker."
        )
    return faults


def _patchiness(brightness: Plane, light: Plane, axes: list[int]) -> float:
    """The range of the broad log brightness, if that would show when repeated, or else 0."""

    def broad(plane: Plane) -> Plane:
        blurred = ndimage.gaussian_filter(plane, np.multiply(plane.shape, BROAD), mode="wrap")
        return np.asarray(blurred - blurred.mean(tuple(axes), keepdims=True))

    def extent(plane: Plane) -> float:
        return float(np.ptp(np.quantile(plane, [0.03, 0.97])))

    seen, lit = broad(brightness), broad(light)
    # Only light that the picture bears out counts.
    shared = extent(np.median([seen, lit, 0 * lit], 0))
    against_detail = seen.std() / ((brightness - seen).std() + 1e-6)
    is_light = shared > max(MIN_LIGHT, MIN_LIGHT_SHARE * extent(seen)) and against_detail > CHANCE
    is_blotch = extent(seen) > MIN_BLOTCH[0] and against_detail > MIN_BLOTCH[1]
    return extent(seen) * (is_light or is_blotch)


def _structure_faults(color: Pixels, wrap: str, axes: list[int]) -> list[str]:
    joints = estimate_maps(color, bundled_network(MapsDescription.KIND), wrap).joints
    faults, loose = [], loose_joints(joints)
    if drift := scale_drift(color, axes, joints if loose else None):
        faults.append(
            f"The scale changes {_WAYS[drift.axis]}: features are about {drift.ratio:.1f} times "
            "as large in one part, as in a photo taken at an angle."
        )
    if loose and loose.share > MAX_LOOSE[0] and loose.count >= MAX_LOOSE[1]:
        y, x = (int(share * n) for share, n in zip(loose.worst, color.shape, strict=False))
        faults.append(
            f"Joints are broken: {loose.count} end in the open, the longest at row {y}, column {x}."
        )
    return faults


def _pattern_faults(color: Pixels, axes: list[int]) -> list[str]:
    lattice = find_lattice([color], [False])
    if not len(lattice.waves) or lattice.is_ruled:
        return []
    cycles = np.abs(lattice.waves[0] * color.shape[:2])
    axis = int(cycles.argmax())
    # Count by the unwrapped phase too, since courses of uneven height can still meet.
    drift = lattice.drifts[0][..., 0]
    total_drift = ((np.diff(drift, axis=axis) + 0.5) % 1 - 0.5).sum(axis)
    counts = cycles[axis], cycles[axis] + np.sign(lattice.waves[0, axis]) * np.median(total_drift)
    if axis not in axes or min(abs(n - round(n)) for n in counts) < MAX_PHASE_ERROR:
        return []
    return [
        f"The pattern breaks at the {_EDGES[axis]} edges: it repeats {counts[0]:.1f} times, "
        "and needs a whole number."
    ]


def _is_cross_faded(lines: Lines) -> bool:
    """Whether some band has less detail than any band in the middle half."""
    n = len(lines.steps)
    bands = ndimage.uniform_filter1d(lines.steps, n // 12, mode="wrap")
    middle = bands[n // 4 : -(n // 4)]
    return bool(bands.min() < min(CROSS_FADE_DETAIL * np.median(middle), 0.95 * middle.min()))
