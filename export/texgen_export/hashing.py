"""Random numbers as an integer hash of the seed, so that every ONNX Runtime binding agrees."""

from typing import TYPE_CHECKING, TypeVar

from .graph import Value, arange, vector

if TYPE_CHECKING:
    from torch import Tensor

PRIME = 2**31 - 1  # products of two numbers below it fit in int64

Array = TypeVar("Array", "Tensor", Value)


def scramble(x: Array) -> Array:
    x = (x * 1_103_515_245 + 12_345) % PRIME
    for salt in (917_519_801, 1_442_695_041):
        x = (x * x + salt) % PRIME
    return x


def hash_position(key: Array, rows: Array, columns: Array) -> Array:
    # Rows and columns are scrambled apart, which leaves one product for each pixel.
    return scramble(scramble(key) + rows) * scramble(scramble(key + 1) + columns) % PRIME


def uniform(seed: Value, stream: Value | int, rows: Value | int, columns: Value | int) -> Value:
    """(rows, columns) floats from 0 to 1. Each stream of a seed is independent."""
    down, across = (arange(vector(count)) for count in (rows, columns))
    hashed = hash_position(scramble(seed) + stream * 2, down.unsqueeze(1), across)
    return (hashed % 2**20).to_float() / float(2**20)
