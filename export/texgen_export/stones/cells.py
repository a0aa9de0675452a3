"""Geometry of cells, the star-shaped polygons of `texgen.textures.stones.cells`, in a graph."""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from texgen.textures.stones.cells import CENTRE, DIRECTIONS, FRAME, RADII, RAYS

from ..graph import Value, concat, op, repeat

NEXT = (np.arange(RAYS) + 1) % RAYS
PREVIOUS = (np.arange(RAYS) - 1) % RAYS
HULL_STRIDES = (1, 2, 4, 7, 12)  # rays to either side between which `hull` draws chords
REFRAMING_STEPS = 4


def determinant(matrices: Value) -> Value:
    """(n, 2, 2) -> (n, 1, 1)."""
    flat = matrices.reshape(-1, 4)
    return (flat.take(0, 1) * flat.take(3, 1) - flat.take(1, 1) * flat.take(2, 1)).reshape(-1, 1, 1)


def trace(matrices: Value) -> Value:
    return (matrices * np.eye(2)).sum(1, 2, keepdims=True)


def inverse(matrices: Value) -> Value:
    return (trace(matrices) * np.eye(2) - matrices) / determinant(matrices)


def square_root(matrices: Value) -> Value:
    """Of (n, 2, 2) positive definite matrices."""
    root = determinant(matrices).sqrt()
    return (matrices + root * np.eye(2)) / (trace(matrices) + root * 2.0).sqrt()


def transformed(y: Value, x: Value, matrices: Value) -> tuple[Value, Value]:
    """(..., m) row vectors times (..., 4) flattened matrices."""
    a, b, c, d = (matrices.take([i], -1) for i in range(4))
    return y * a + x * c, y * b + x * d


def wrapped(offsets: Value, period: Value) -> Value:
    """The shortest offsets on a torus."""
    return offsets - op("Round", offsets / period) * period


@dataclass(frozen=True)
class Polar:
    """Points in cells' own frames, each (..., m).

    norm: the maximum norm. ray: the last ray before the point. share: of the way to the next.
    """

    norm: Value
    ray: Value
    share: Value

    @classmethod
    def of(cls, y: Value, x: Value) -> "Polar":
        # The position along the unit square stands in for the angle: it needs no arctangent, and
        # interpolating 1 / radius by it gives exactly straight edges.
        norm = op("Max", y.abs(), x.abs()) + 1e-6
        steps = (2.0 - (x + y) / norm) * (RAYS / 8)
        steps = (steps - (x < y).to_float() * float(RAYS)).abs()  # Where is ten times as slow
        steps = op("Clip", steps, 0.0, RAYS - 1e-3)
        return cls(norm, steps.to_int(), steps - op("Floor", steps))

    def nearest(self, values: Value) -> Value:
        """(..., RAYS) values for each edge -> (..., m)."""
        return op("GatherElements", values, self.ray, axis=-1)

    def interpolate(self, values: Value, following: Value) -> Value:
        """(..., RAYS) values on each ray, and on the next -> (..., m)."""
        before = self.nearest(values)
        return before + (self.nearest(following) - before) * self.share


@dataclass(frozen=True)
class Cells:
    """centres: (n, 2). frames: (n, 2, 2). radii: (n, RAYS)."""

    centres: Value
    frames: Value
    radii: Value

    @classmethod
    def of(cls, table: Value) -> "Cells":
        centres, frames, radii = (table.slice(s.start, s.stop, 1) for s in (CENTRE, FRAME, RADII))
        return cls(centres, frames.reshape(-1, 2, 2), radii)

    def table(self) -> Value:
        return concat([self.centres, self.frames.reshape(-1, 4), self.radii], 1)

    def count(self) -> Value:
        """(1,)"""
        return self.centres.shape(0, 1)

    def take(self, indices: Value) -> "Cells":
        return Cells(*(part.take(indices) for part in (self.centres, self.frames, self.radii)))

    def rays(self) -> tuple[Value, Value]:
        """(n, RAYS) twice: y and x of each direction."""
        y, x = (self.frames.take(axis, 2) @ DIRECTIONS.T for axis in (0, 1))
        return y, x

    def vertices(self) -> tuple[Value, Value]:
        """(n, RAYS) twice: y and x, from the centre."""
        y, x = self.rays()
        return y * self.radii, x * self.radii

    def reach(self) -> Value:
        """(n, 2): how far each goes from its centre, down and across."""
        return concat([axis.abs().max(1, keepdims=True) for axis in self.vertices()], 1)

    def covariance(self) -> Value:
        """(n, 2, 2), times three."""
        return self.frames.transpose(0, 2, 1) @ self.frames

    def hull(self) -> "Cells":
        """Nearly the convex hulls: each vertex moves out to the farthest chord across its ray."""
        chords = ((1.0 / self.radii) @ _chords()).reshape(0, -1, RAYS)
        return replace(self, radii=op("Max", self.radii, 1.0 / chords.min(1)))

    def apothems(self) -> Value:
        """(n, RAYS): pixels from the centre to the line through each edge of the hull."""
        y, x = self.hull().vertices()
        down, across = y.take(NEXT, 1) - y, x.take(NEXT, 1) - x
        return (y * across - x * down).abs() / (down.square() + across.square() + 1e-9).sqrt()

    def reframed(self, centres: Value, frames: Value) -> "Cells":
        """The same polygons about other centres and frames, by fixed-point iteration."""
        outlines, new = Outlines.of(self), Cells(centres, frames, self.radii * 0.0 + 1.0)
        shift = centres - self.centres
        rays = new.rays()

        def step(radii: Value) -> Value:
            y, x = (along * radii + shift.take([a], 1) for a, along in enumerate(rays))
            return radii / outlines.gauge(outlines.polar(y, x)).clip(0.5, 2.0)

        return replace(new, radii=repeat(step, REFRAMING_STEPS, new.radii).reshape(-1, RAYS))

    def centred(self) -> "Cells":
        """About the polygons' own centroids and covariances, summed over a fan of triangles."""
        first = concat([axis.unsqueeze(1) for axis in self.vertices()], 1)
        second = first.take(NEXT, 2)
        areas = (first.take([0], 1) * second.take([1], 1)) - first.take([1], 1) * second.take(
            [0], 1
        )
        shares = areas / areas.sum(2, keepdims=True)
        both = first + second
        mean = (both * shares).sum(2, keepdims=True) / 3.0
        a, b, c = ((x * shares) @ x.transpose(0, 2, 1) for x in (first, second, both))
        covariance = (a + b + c) / 12.0 - mean @ mean.transpose(0, 2, 1)
        return self.reframed(self.centres + mean.take(0, 2), square_root(covariance * 3.0))


@dataclass(frozen=True)
class Outlines:
    """Cells made ready for looking up points, which come as (..., m) offsets from their centres."""

    inverses: Value  # (..., 4) of the frames
    gauges: Value  # (..., RAYS) 1 / radius
    next_gauges: Value
    apothems: Value

    @classmethod
    def of(cls, cells: Cells) -> "Outlines":
        gauges = 1.0 / cells.radii
        inverses = inverse(cells.frames).reshape(-1, 4)
        return cls(inverses, gauges, gauges.take(NEXT, 1), cells.apothems())

    def take(self, indices: Value) -> "Outlines":
        return Outlines(*(part.take(indices) for part in vars(self).values()))

    def polar(self, y: Value, x: Value) -> Polar:
        return Polar.of(*transformed(y, x, self.inverses))

    def gauge(self, at: Polar) -> Value:
        """The Minkowski functional: 0 at the centre, and 1 on the outline."""
        return at.norm * at.interpolate(self.gauges, self.next_gauges)

    def distance(self, at: Polar) -> Value:
        """The signed distance to the outline in pixels, negative inside. Exact near an edge."""
        return (self.gauge(at) - 1.0) * at.nearest(self.apothems)


def _chords() -> Value:
    """(RAYS, chords * RAYS): the gauge of each chord across each ray, from those of its ends."""
    rays = np.arange(RAYS)
    ends = np.array([(rays - a, rays + b) for a, b in product(HULL_STRIDES, repeat=2)]) % RAYS
    weights = np.linalg.solve(DIRECTIONS[ends].transpose(0, 2, 3, 1), DIRECTIONS[..., None])
    # It is sparse, so the graph holds two entries for each column, and builds the rest.
    rows = ends.transpose(1, 0, 2).reshape(2, -1).astype(np.int32)
    zeros = op("ConstantOfShape", [RAYS, rows.shape[1]])
    return op("ScatterElements", zeros, rows, weights.reshape(-1, 2).T.round(6))
