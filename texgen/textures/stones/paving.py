"""A paving: a photo's sound stones, the poses that they may take, and the bond they are laid in."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from ...image.arrays import Floats, Pixels, Shape, to_float
from ...image.resampling import resize, thumbnail
from ..exemplar import side_by_side, stacked_maps
from ..landmarks import strikingness
from ..material import MAPS, Material
from ..preprocessing import Preprocessed
from .bond import Bond, Courses, Irregular, Repeat, measure_bond
from .cells import CENTRE, DIRECTIONS, Table, areas_of, extents_of, scaled, vertices_of
from .segmentation import Segmentation, segment

WRAP_MARGIN = 0.3  # of a picture that tiles, repeated past its edges to make those stones whole
MAX_POSED = 4000  # stones times poses: more fit better, and are slower to search
MAX_JUDGED = 300  # stones by which the poses are judged: more is slower, and no surer
MAX_TURNS = 24  # angles to which an irregular stone may be turned
MAX_SHADING_CHANGE = 0.09  # in log tone across a stone, by a pose: more lets shadows turn with it
MAX_OFF_CENTRE = 1.2  # pixels by which the outlines may all miss their joints' middles
MAX_MOTIF_CHANGE = 0.03  # of the variance on a stone's face, by a pose
MAX_GRAIN_CHANGE = 0.2  # of the grain's coherence, by a pose
JOINT_MATCHING = 0.7  # how far each stone's joint is tinted to the mean joint


@dataclass(frozen=True)
class Paving:
    """pixels: (h, w, c) maps, stacked. depths: map name -> its bit depth, in stacking order.

    stones: n cells in `pixels`. poses: (p, 2, 2) flips and turns, the identity first.
    colours: (n, 3) means. landmarks: (n,) how striking each is, from 0 to 1.
    costs: (n,) added to the cost of choosing each.
    joint_shifts: (n, c) to add to each stone's joint, to make it like the others'.
    """

    pixels: Pixels
    depths: dict[str, int]
    stones: Table
    poses: NDArray[np.float32]
    colours: NDArray[np.float32]
    landmarks: NDArray[np.float32]
    costs: NDArray[np.float32]
    joint_shifts: NDArray[np.float32]
    joint_width: float
    bond: Bond | None

    @property
    def stone_side(self) -> float:
        """The side of a square of the median stone's area."""
        return float(np.sqrt(np.median(areas_of(self.stones))))

    @property
    def least_tile(self) -> Shape:
        """The smallest torus on which no stone meets itself."""
        height, width = np.ceil(2 * np.median(extents_of(self.stones), 0)).astype(int).tolist()
        return height, width


def with_extras(paving: Paving, cells: Table) -> Paving:
    """With more stones, which only the cell that lay there in the photo will choose."""

    def longer(
        table: NDArray[np.float32], value: float | NDArray[np.float32]
    ) -> NDArray[np.float32]:
        return np.concatenate([table, np.full((len(cells), *table.shape[1:]), value, np.float32)])

    return replace(
        paving,
        stones=np.vstack([paving.stones, cells]),
        colours=longer(paving.colours, paving.colours.mean(0)),
        landmarks=longer(paving.landmarks, 0),
        costs=longer(paving.costs, 1e3),
        joint_shifts=longer(paving.joint_shifts, 0),
    )


def describe(paving: Paving) -> str:
    """How its stones are laid, to follow a verb."""
    how = {Repeat: "in the photo's pattern", Courses: "in courses"}.get(
        type(paving.bond), "irregularly"
    )
    return f"{how}, from {len(paving.stones)} whole ones"


def first_channel(depths: dict[str, int], name: str) -> int | None:
    """Where that map starts in the stack."""
    names = list(depths)
    return sum(MAPS[before] for before in names[: names.index(name)]) if name in names else None


def find_stones(ready: Preprocessed, number: int = 0) -> tuple[Material, Segmentation] | None:
    """One of the photos and its cells. One that tiles is first continued past two of its edges."""
    photo, tiles = ready.photos[number], ready.tiling[number]
    if "opacity" in photo.maps:  # the holes of a grille or a fence are no stones
        return None
    joints = ready.joints[number]()
    if not tiles:
        found = segment(photo, joints)
        return (photo, found) if found else None
    more = [round(WRAP_MARGIN * side) for side in joints.shape]
    extra = np.round(np.multiply(more, photo.shape) / joints.shape).astype(int)
    margins = (0, extra[0]), (0, extra[1]), (0, 0)
    small = np.dstack([to_float(resize(photo.maps["color"], joints.shape[:2], True)), joints])
    small = np.pad(small, ((0, more[0]), (0, more[1]), (0, 0)), "wrap")
    if not (found := segment(Material({"color": small[..., :3]}), small[..., 3])):
        return None
    # Only now, since it is much larger than the photo.
    wider = Material({name: np.pad(x, margins, "wrap") for name, x in photo.maps.items()})
    zoom = np.divide(wider.shape, found.shape)
    cells, width = scaled(found.cells, zoom), float(found.joint_width * zoom.mean())
    found = replace(found, shape=wider.shape, cells=cells, joint_width=width)
    is_copy = (found.cells[:, CENTRE] + vertices_of(found.cells).min(1) > photo.shape).any(1)
    return wider, replace(found, is_sound=found.is_sound & ~is_copy)


def measure_paving(photos: Sequence[Material], found: Sequence[Segmentation]) -> Paving:
    """Of photos of one material. The bond is that of the photo with the most stones."""
    images, depths = stacked_maps(photos)
    pixels, left, tables = side_by_side(images, "edge"), 0, []
    for each in found:
        tables.append(each.cells[each.is_sound])
        tables[-1][:, 1] += left
        left += each.shape[1] + 1
    stones, best = np.vstack(tables), max(found, key=lambda each: each.is_sound.sum())
    bond = measure_bond(best)

    # Stones are judged at a size at which each sample of them is a mean of the pixels around it.
    side = np.sqrt(np.median(areas_of(stones)))
    small = thumbnail(pixels[..., :3], np.sqrt(pixels[..., 0].size) * 16 / side)
    faces = _rings(small, pixels, stones, np.sqrt(np.linspace(0.02, 0.5, 5)))
    colours, tones = faces.mean((1, 2)), faces.mean(3).reshape(len(stones), -1)
    marks = np.abs(tones - np.median(tones, 1, keepdims=True)).max(1, keepdims=True)
    hues = colours - colours.mean(1, keepdims=True)
    features = np.hstack(
        [colours.mean(1, keepdims=True), hues, np.maximum(marks, np.median(marks))]
    )

    joints = np.median(_rings(pixels, pixels, stones, np.ones(1)), (1, 2))
    shifts = np.zeros_like(joints)
    shifts[:, :3] = JOINT_MATCHING * (np.median(joints, 0) - joints)[:, :3]
    if height := first_channel(depths, "height"):
        shifts[:, height] = np.median(joints[:, height]) - joints[:, height]
    poses = _poses(
        pixels,
        first_channel(depths, "normal"),
        stones[:: len(stones) // MAX_JUDGED + 1],
        best.joint_width,
        isinstance(bond, Irregular),
    )
    return Paving(
        pixels=pixels,
        depths=depths,
        stones=stones,
        poses=poses.astype(np.float32),
        colours=colours.astype(np.float32),
        landmarks=strikingness(features).astype(np.float32),
        costs=np.zeros(len(stones), np.float32),
        joint_shifts=shifts.astype(np.float32),
        joint_width=best.joint_width,
        bond=bond,
    )


def _sampled(picture: Pixels, full: Pixels, points: Floats) -> Floats:
    """(..., 2) points of `full` -> (..., c) of `picture`, which is stretched over it."""
    at = ((points + 0.5) * picture.shape[:2] / full.shape[:2]).astype(int)
    at = at.clip(0, np.array(picture.shape[:2]) - 1)
    return np.asarray(to_float(picture[at[..., 0], at[..., 1]]), float)


def _rings(picture: Pixels, full: Pixels, stones: Table, radii: Floats) -> Floats:
    """(n, rings, RAYS, c) samples, on each stone's outline shrunk to each of `radii`."""
    points = vertices_of(stones)[:, None] * radii[:, None, None] + stones[:, None, None, CENTRE]
    return _sampled(picture, full, points)


def _poses(
    pixels: Pixels, normal: int | None, stones: Table, joint_width: float, any_angle: bool
) -> Floats:
    """The flips and turns under which the mean stone looks the same. normal: that map's channel."""
    turns = 4 * int(np.clip(MAX_POSED / len(stones) / 8, 1, MAX_TURNS / 4)) if any_angle else 4
    cos, sin = (f(np.arange(turns) * 2 * np.pi / turns).round(12) for f in (np.cos, np.sin))
    poses = np.stack([cos, -sin, sin, cos], 1).reshape(-1, 2, 2)
    poses = np.concatenate([poses, poses * [1, -1]])

    color, radii = pixels[..., :3], np.linspace(0.2, 0.7, 6)
    directions = _shading(color, stones, joint_width)
    if normal:  # shingles and roof tiles all lean one way
        right, up = _rings(pixels[..., normal : normal + 2], pixels, stones, radii).mean((0, 1, 2))
        directions = np.vstack([directions, [1 - 2 * up, 2 * right - 1]])
    allowed = np.linalg.norm(directions @ poses - directions, axis=2).max(1) < MAX_SHADING_CHANGE
    for step in (1.0, np.sqrt(np.median(areas_of(stones))) / 24):
        tensor = _structure_tensor(color, stones, step)
        change = poses @ tensor @ poses.transpose(0, 2, 1) - tensor
        allowed &= np.linalg.norm(change, 2, (1, 2)) < MAX_GRAIN_CHANGE

    # A motif that all stones carry shows in their mean, beyond what chance leaves there.
    faces = _rings(color, color, stones, radii).mean(3)
    faces -= faces.mean((1, 2), keepdims=True)
    units = DIRECTIONS / np.linalg.norm(DIRECTIONS, axis=1, keepdims=True)
    mean = faces.mean(0)
    changes = ((mean[:, (units @ poses @ units.T).argmax(2)] - mean[:, None]) ** 2).mean((0, 2)) / 2
    allowed &= changes <= faces.var() * (MAX_MOTIF_CHANGE + 1.5 / len(stones))
    return np.asarray(poses[allowed])


def _shading(color: Pixels, stones: Table, joint_width: float) -> Floats:
    """(depths, 2): the first harmonic of the log tone around the stones, from their outlines in."""
    vertices = vertices_of(stones)
    along = np.roll(vertices, 1, 1) - np.roll(vertices, -1, 1)
    normals = along[..., ::-1] * [1, -1] / (np.linalg.norm(along, axis=2, keepdims=True) + 1e-6)
    normals *= np.sign((normals * vertices).sum(2, keepdims=True))
    depths = joint_width * np.linspace(0, 1.4, 10)
    points = stones[:, None, CENTRE] + vertices - depths[:, None, None, None] * normals
    tones = np.log(_sampled(color, color, points).mean(3).clip(0) + 0.05)
    tones = ndimage.gaussian_filter1d(tones, 1.2, axis=0)
    shading = 2 * ((tones - tones.mean(2, keepdims=True))[..., None] * normals).mean((1, 2))
    # Outlines that are a little off the joints' middles also give one, which is not light.
    slope = np.gradient(tones.mean((1, 2)), depths)[:, None]
    shift = (slope * shading).sum(0) / ((slope**2).sum() + 1e-9)
    return np.asarray(shading - slope * shift.clip(-MAX_OFF_CENTRE, MAX_OFF_CENTRE))


def _structure_tensor(color: Pixels, stones: Table, step: float) -> Floats:
    """(2, 2) with a trace of 1, of the differences over `step` pixels on the stones' faces."""
    radii = np.linspace(0.2, 0.55, 4)[:, None, None]
    faces = stones[:, None, None, CENTRE] + vertices_of(stones)[:, None] * radii
    gradients = np.stack(
        [
            (_sampled(color, color, faces + way) - _sampled(color, color, faces - way))
            .mean(3)
            .ravel()
            for way in step * np.eye(2)
        ]
    )
    tensor = gradients @ gradients.T
    return np.asarray(tensor / (tensor.trace() + 1e-9))
