"""Hide a tile's repeats. The shader takes three samples of it, and blends them by weight.

Each sample's coordinates jump only where its weight is zero, so neither a cut nor a GPU's
derivatives show. The projections' cuts are hidden in the same three samples.
"""

import math
from dataclasses import replace

import numpy as np

from ..textures.tiles import VARIANTS
from .expressions import (
    Value,
    components,
    dot,
    floor,
    greater,
    length,
    maximum,
    minimum,
    mix,
    nearest_integer,
    power,
    vector,
    white_noise,
)
from .projection import Chart, turned

SAMPLES = VARIANTS + 1
CELL = 0.8  # of the tile's shorter side, across a hexagon: more blends less, and repeats more
SHARPNESS = 5.0  # of the weights: more keeps contrast, and less hides the hexagons
UNCHOSEN = 1e-3  # a variant's weight outside its own cells, where it only bridges a cut
_PERIOD = np.array([1, math.sqrt(3), 1])  # hexagons' centres are two such rectangular lattices


def hexagonal(chart: Chart, tile: Value, sample: Value, turn: Value) -> Chart:
    """Hex-tiling (Heitz and Neyret 2018; Mikkelsen 2022): a random offset for each hexagon.

    The three samples' grids interleave, so a point's distances from their edges are its
    barycentric weights. tile: its (width, height, 1). turn: 1 to rotate at random too.
    """
    size = CELL * minimum(*components(tile)[:2])
    shift = vector(0, sample / math.sqrt(3))
    point, half = chart.point / size - shift, np.array([0.5, 0.5, 0])
    a, b = nearest_integer(point / _PERIOD), floor(point / _PERIOD) + half
    cell = mix(a, b, greater(length(point - a * _PERIOD), length(point - b * _PERIOD)))
    x, y, _ = components(abs(point - cell * _PERIOD))
    weight = maximum(1 - maximum(2 * x, x + math.sqrt(3) * y), 0)
    random = white_noise(nearest_integer(2 * cell) + vector(0.5, 0.5, sample + 0.5))
    angle = turn * dot(random, np.array([0, 0, math.tau]))
    chart = turned(chart, angle, (cell * _PERIOD + shift) * size)
    point = chart.point + random * tile * np.array([1, 1, 0])
    return replace(chart, point=point, margin=chart.margin * power(weight, SHARPNESS))


def variant_weight(place: Value, sample: Value, shuffle: Value) -> Value:
    """Where each sample has its own joining variant. place: in tiles. Unshuffled, all show the
    first.
    """
    random = components(white_noise(floor(place) + 0.5))[0]
    chosen = minimum(floor(random * SAMPLES), SAMPLES - 1) * shuffle
    return mix(1, UNCHOSEN, greater(abs(chosen - sample), 0.5))
