"""Diagnose whether a picture tiles: seams, uneven light, a broken pattern, cross-faded edges."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from ..image.arrays import Pixels
from ..image.resampling import wrapping
from .delighting import estimate_light
from .description import DelightDescription
from .inference import bundled_network
from .lattice import find_lattice
from .material import Material
from .seams import Lines

INNER_OUTLIER_RATIO = 1.35  # stricter than at the edge: any inner line may be the outlier
MIN_LIGHT_GRADIENT = 0.1  # in log brightness, edge to edge, to blame the light for a seam
MIN_VIGNETTE = 0.2  # log darkening of the border, on both axes, that shows as a grid
MAX_PHASE_ERROR = 0.2  # in periods, left over at the edge: less flags tiles that look fine
CROSS_FADE_DETAIL = 0.85  # a band with less than this share of the median detail looks blurred
MIN_SIDE = 64  # smaller pictures are checked for seams only

_EDGES = ("top and bottom", "left and right")
_LINE = ("row", "column")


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
    faults += _lighting_faults(color[..., :3], broken, len(axes) == 2)
    faults += _pattern_faults(color[..., :3], axes)
    if not faults and all(map(_is_cross_faded, lines.values())):
        remarks.append("Its edges are blurred or cross-faded, which shows as dull bands.")
    return Verdict(faults, remarks)


def _lighting_faults(color: Pixels, broken: list[int], both_ways: bool) -> list[str]:
    network = bundled_network(DelightDescription.KIND)
    light = estimate_light(Material({"color": color}), network).log[::8, ::8, 1]
    y, x = np.meshgrid(*(np.linspace(-1, 1, n) for n in light.shape), indexing="ij")
    terms = np.stack([np.ones_like(x), x * x, y * y, x, y], 2).reshape(-1, 5)
    fit = np.linalg.lstsq(terms, light.ravel(), rcond=None)[0]
    faults = []
    for axis in broken:
        if abs(slope := 2 * fit[4 - axis]) > MIN_LIGHT_GRADIENT:
            side = _EDGES[axis].split()[2 * int(slope < 0)]
            faults.append(
                f"The light is uneven: the {side} is {-np.expm1(-abs(slope)):.0%} darker."
            )
    if (both_ways or broken) and (vignette := max(fit[1], fit[2])) < -MIN_VIGNETTE:
        faults.append(f"The rim is {-np.expm1(vignette):.0%} darker than the middle: a grid shows.")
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
