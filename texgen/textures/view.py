"""The camera's view of a flat material, from its vanishing points and its texture gradient.

The rectification is stratified (Liebowitz and Zisserman 1998). The vanishing line removes the
perspective; the focal length and known angles give the proportions; a rotation levels the courses.
Points are as in `local_spectra`.
"""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from ..image.arrays import Floats
from .long_lines import LONG
from .texture_gradient import Gradient, Measurement
from .vanishing_points import Family, wrapped

PHONE_FOCAL_LENGTH = 0.625  # over the diagonal: 27 mm, assumed if neither EXIF nor angles tell
FOCAL_LENGTH_RANGE = (0.3, 3.0)
FOCAL_LENGTH_ERRORS = (0.3, 0.05)  # in its logarithm: when assumed, and when EXIF states it

CLEAR_LINES = 0.18  # the strength from which a family is evidence by itself
SIGNIFICANT = 4.0  # standard errors, for a convergence or a slope to count
LOOSE_LINES = (np.radians(0.8), 0.03)  # errors of short lines as a guide to the camera
LOOSE_STRENGTH = 0.4  # at which they have those errors; fainter ones have larger
MIN_PERSPECTIVE = 0.03  # that is removed: 2% in scale across the photo
OBLIQUE = 0.25  # a perspective below this was meant to be square on
MIN_SLOPE = np.radians(0.25)  # of courses, that is removed

GRADIENT_ALONE = (0.2, 8.0)  # the size and significance from which it needs no lines to confirm it
PLAIN_GRADIENT = (0.6, 12.0)  # the size and significance from which it must be explained
PLAIN_HALF = (1.2, 20.0)  # the same in half of the photo: beside a corner, or under the horizon
STEADY = 0.4  # of a gradient across courses, that each half must show; less warps uneven ashlar
GRADIENT_BIAS = (0.02, 0.06)  # a constant and a share, which are added to its standard error

MAX_SKEW = np.radians(9)  # families this near a right angle are taken to form one
ANGLE_ERROR = np.radians(0.7)  # of a mason's right angle
UPRIGHT = np.radians(12)  # lines this near the vertical stay upright; others are laid level
HANDHELD = np.radians(8)  # square on, a grid this near the diagonal is so on purpose
PEER = 0.5  # of the strongest family's strength: such a one may as well be the courses


@dataclass(frozen=True)
class View:
    """perspective: (2,) g, where 1 + g·p is a point's nearness over that of the principal point.

    affine: (2, 2), which then gives true proportions and level courses.
    """

    perspective: Floats
    affine: Floats
    focal_length: float

    @property
    def homography(self) -> Floats:
        """(3, 3) from the photo's (x, y, 1) to the surface's."""
        return np.block([[self.affine, np.zeros((2, 1))], [self.perspective, np.ones(1)]])

    @property
    def tilt(self) -> float:
        return float(np.arctan(self.focal_length * np.linalg.norm(self.perspective)))

    @property
    def rotation(self) -> float:
        (a, b), (c, d) = self.affine
        return float(np.arctan2(c - b, a + d))


def fit_view(families: list[Family], gradient: Gradient, focal_length: float | None) -> View | None:
    """None unless there is good evidence that the photo is not square on and level."""
    is_measured = gradient.is_reliable
    perspective = _vanishing_line(families, gradient.joint if is_measured else None)
    size = perspective.size
    by_lines = any(
        family.strength > CLEAR_LINES
        and (family.coherence > LONG or is_measured)
        and abs(family.convergence) > max(MIN_PERSPECTIVE, SIGNIFICANT * _errors(family)[1])
        and _agrees(family, perspective.value)
        for family in families
    )
    by_texture = is_measured and gradient.joint.significance > GRADIENT_ALONE[1]
    if not by_lines and _is_uneven_courses(families, gradient):
        by_texture, perspective = False, Measurement(np.zeros(2), perspective.precision)
    is_tilted = by_lines or (by_texture and size > GRADIENT_ALONE[0])
    families = [family for family in families if _agrees(family, perspective.value)]
    g = perspective.value * (is_tilted or perspective.significance > SIGNIFICANT)
    focal_length, corner = _focal_length(families, g, focal_length)
    affine = unforeshortening(g, focal_length)
    if corner:
        affine = _squared(affine, *corner)
    turn = _turn(affine, families, corner is not None, size > OBLIQUE and is_tilted)
    if not is_tilted:
        is_long = bool(families) and families[0].coherence > LONG
        if not is_long or abs(turn) < max(MIN_SLOPE, SIGNIFICANT * _errors(families[0])[0]):
            return None
    return View(g, _rotation(turn) @ affine, focal_length)


def is_unexplained(view: View | None, families: list[Family], gradient: Gradient) -> bool:
    """Whether the surface plainly recedes, other than this view would have it."""
    g = view.perspective if view else np.zeros(2)
    joints = [
        family.direction
        for family in families
        if family.coherence > LONG and abs(family.convergence) < 2 * OBLIQUE and _agrees(family, g)
    ]

    def contradicts(measured: Measurement, size: float, significance: float) -> bool:
        miss = Measurement(measured.value - g, measured.precision)
        # Planks of unlike widths pass for a perspective, which their joints cannot refute.
        if any(abs(miss.value @ direction) < miss.size / 4 for direction in joints):
            return False
        larger = max(measured.size, float(np.linalg.norm(g)))
        return larger > size and miss.size > larger / 2 and miss.significance > significance

    scale, halves = gradient.by_scale, gradient.halves
    is_everywhere = all(h.value @ scale.value > 0 or h.significance < SIGNIFICANT for h in halves)
    plain = [h for h in halves if h.size > PLAIN_HALF[0] and h.significance > PLAIN_HALF[1] / 2]
    return (
        (is_everywhere and contradicts(scale, *PLAIN_GRADIENT))
        or (view is not None and contradicts(gradient.joint, *PLAIN_GRADIENT))
        or any(contradicts(half, *PLAIN_HALF) for half in plain)
    )


def unforeshortening(perspective: Floats, focal_length: float) -> Floats:
    """(2, 2): a stretch by the secant of the tilt, along its direction."""
    secant = np.sqrt(1 + focal_length**2 * (perspective @ perspective))
    return np.asarray(
        np.eye(2) + np.outer(perspective, perspective) * focal_length**2 / (1 + secant)
    )


def _is_uneven_courses(families: list[Family], gradient: Gradient) -> bool:
    """Whether a gradient across a lone family of joints fails in one half of the photo."""
    whole = gradient.joint
    if len(families) != 1 or families[0].coherence <= LONG:
        return False
    is_across = bool(abs(whole.value @ families[0].direction) < whole.size / 4)
    return is_across and any(
        h.value @ whole.value < STEADY * whole.size**2 for h in gradient.halves
    )


def _errors(family: Family) -> Floats:
    """Of its angle and convergence. The edges of single stones, or grain, need not be parallel."""
    looseness = max(0.0, 1 - family.coherence / LONG) * (LOOSE_STRENGTH / family.strength) ** 1.3
    return np.asarray(np.hypot(family.errors, np.multiply(LOOSE_LINES, looseness)))


def _agrees(family: Family, perspective: Floats) -> bool:
    misfit = abs(family.convergence + perspective @ family.direction)
    return bool(misfit < 3 * _errors(family)[1] + 0.05 + 0.05 * np.linalg.norm(perspective))


def _vanishing_line(families: list[Family], gradient: Measurement | None) -> Measurement:
    """Each vanishing point lies on it. The consensus of all pairs of cues, by least squares."""
    rows = [(family.direction, -family.convergence, _errors(family)[1]) for family in families]
    costs = [min(1.0, family.strength / 0.3) for family in families]  # of ignoring each
    if gradient:
        bias = GRADIENT_BIAS[0] + GRADIENT_BIAS[1] * gradient.size
        precisions, axes = np.linalg.eigh(gradient.precision)
        errors = np.hypot(2 / np.sqrt(precisions), bias)
        rows += zip(axes.T, axes.T @ gradient.value, errors, strict=True)
        costs += [0.9, 0.9]
    else:  # what no lines measure is taken to be square on: a camera is mostly tilted one way only
        rows += [(axis, 0.0, 0.15) for axis in np.eye(2)]
        costs += [0.35, 0.35]
    design = np.array([direction / error for direction, _, error in rows])
    targets = np.array([value / error for _, value, error in rows])
    trials = [
        np.linalg.pinv(design[[*pair]]) @ targets[[*pair]]
        for pair in combinations(range(len(rows)), 2)
    ]
    residuals = np.array(trials) @ design.T - targets
    g = trials[int(np.argmin(np.minimum(residuals**2, 9) @ costs))]
    for _ in range(4):
        weighted = design.T / (1 + ((design @ g - targets) / 3) ** 2) ** 2
        precision = weighted @ design + 1e-6 * np.eye(2)
        g = np.linalg.solve(precision, weighted @ targets)
    return Measurement(g, precision)


def _off_axis(angle: float) -> float:
    return (angle + np.pi / 4) % (np.pi / 2) - np.pi / 4


def _angle(affine: Floats, family: Family) -> float:
    x, y = affine @ family.direction
    return float(np.arctan2(y, x))


def _focal_length(
    families: list[Family], perspective: Floats, stated: float | None
) -> tuple[float, tuple[Family, Family] | None]:
    """The likeliest one, and the two families that it sets at a right angle, if any."""
    trials = np.geomspace(*FOCAL_LENGTH_RANGE, 240)
    if stated:
        trials *= stated / np.sqrt(np.prod(FOCAL_LENGTH_RANGE))
    offsets = np.log(trials / (stated or PHONE_FOCAL_LENGTH)) / FOCAL_LENGTH_ERRORS[bool(stated)]
    # A stated one gets Student's heavy tails, since the photo may have been cropped since.
    prior = 4 * np.log1p(offsets**2 / 3) if stated else offsets**2
    affines = [unforeshortening(perspective, trial) for trial in trials]
    lines = np.array(affines) @ np.reshape([family.direction for family in families], (-1, 2)).T
    angles = np.arctan2(lines[:, 1], lines[:, 0]).T
    tangent = np.linalg.norm(perspective) * (stated or PHONE_FOCAL_LENGTH)
    errors = [np.hypot(e[0], 0.3 * tangent * e[1]) for e in map(_errors, families)]

    def misfit(i: int, j: int, angle: float) -> Floats:
        error = np.linalg.norm([errors[i], errors[j], ANGLE_ERROR])
        return np.asarray(((np.abs(wrapped(angles[i] - angles[j])) - angle) / error) ** 2)

    if len(families) > 2 and families[2].strength > max(CLEAR_LINES, PEER * families[0].strength):
        # Hexagons, if these meet at 60 degrees.
        costs = prior + sum(misfit(i, j, np.pi / 3) for i, j in combinations(range(3), 2))
        if costs.min() < 16:
            return float(trials[costs.argmin()]), None
    for j in range(1, len(families)):
        if families[j].strength < CLEAR_LINES and not families[j].coherence:
            continue
        best = np.argmin(prior + 4 * np.log1p(misfit(0, j, np.pi / 2) / 3))
        # Crisp joints are better evidence of a right angle than of a usual lens; faint lines, not.
        is_likely = prior[best] < 4 or families[j].strength > LOOSE_STRENGTH
        if is_likely and np.pi / 2 - abs(wrapped(angles[0, best] - angles[j, best])) < MAX_SKEW:
            return float(trials[best]), (families[0], families[j])
    return stated or PHONE_FOCAL_LENGTH, None


def _rotation(angle: float) -> Floats:
    return np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])


def _squared(affine: Floats, first: Family, second: Family) -> Floats:
    """With the shear along the first family that sets the second square to it, if that is sure."""
    skew = float(wrapped(_angle(affine, second) - _angle(affine, first) - np.pi / 2))
    skew *= skew**2 / (skew**2 + (2 * _errors(second)[0]) ** 2)
    along = _rotation(_angle(affine, first))
    return np.asarray(along @ [[1, np.tan(skew)], [0, 1]] @ along.T @ affine)


def _turn(affine: Floats, families: list[Family], has_corner: bool, is_oblique: bool) -> float:
    """The rotation that then levels the pattern."""
    if not families or families[0].strength < CLEAR_LINES:
        return 0.0
    peers = [family for family in families if family.strength > PEER * families[0].strength]
    first = max(peers, key=lambda family: family.coherence)
    if has_corner and first.coherence > LONG:  # bed joints run through, and head joints do not
        peers = [family for family in peers if family.coherence > PEER * first.coherence]
    angles = [_angle(affine, family) for family in peers]
    slope = _off_axis(angles[0])
    if len(angles) == 2 and not has_corner:  # diamonds, or hexagons with one side unseen
        return -min([*map(_off_axis, angles), _off_axis(sum(angles) / 2)], key=abs)
    if len(angles) > 2 and not has_corner:
        return -min(map(_off_axis, angles), key=abs)
    if len(angles) > 1:
        is_diagonal = not is_oblique and abs(slope) > np.pi / 4 - HANDHELD
        return -slope + is_diagonal * float(np.sign(slope)) * np.pi / 4
    if first.is_fine:  # a twill is meant to slant
        return -slope if is_oblique or abs(slope) < HANDHELD else 0.0
    is_upright = abs(wrapped(first.angle)) > np.pi / 2 - UPRIGHT
    return -slope if is_upright else -float(wrapped(angles[0]))
