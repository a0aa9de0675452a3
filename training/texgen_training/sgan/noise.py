"""Latent noise as a hash of seed and position, so that chunks agree, and so does every binding."""

import math
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor

from texgen_export.graph import Value

PRIME = 2**31 - 1  # products of two numbers below it fit in int64

Array = TypeVar("Array", Tensor, Value)


def noise(seed: Tensor, scale: int, channels: int, rows: Tensor, columns: Tensor) -> Tensor:
    """(b,), (b, n), (b, m) -> (b, channels, n, m), uniform with unit variance."""
    key = _scramble(seed)[:, None, None, None] + torch.tensor(_streams(scale, channels)).to(seed)
    return _uniform(_hash(key, rows[:, None, :, None], columns[:, None, None]).float())


def noise_onnx(seed: Value, scale: int, channels: int, rows: Value, columns: Value) -> Value:
    """The same for one seed: (), (n,), (m,) -> (1, channels, n, m)."""
    key = _scramble(seed) + _streams(scale, channels)
    return _uniform(_hash(key, rows.unsqueeze(1), columns).to_float())


def _streams(scale: int, channels: int) -> np.ndarray:
    return (np.arange(channels, dtype=np.int64).reshape(1, -1, 1, 1) + scale * 64) * 2


def _scramble(x: Array) -> Array:
    x = (x * 1_103_515_245 + 12_345) % PRIME
    for salt in (917_519_801, 1_442_695_041):
        x = (x * x + salt) % PRIME
    return x


def _hash(key: Array, rows: Array, columns: Array) -> Array:
    # Rows and columns are scrambled apart, which leaves one product for each pixel.
    return _scramble(_scramble(key) + rows) * _scramble(_scramble(key + 1) + columns) % PRIME


def _uniform(hashed: Array) -> Array:
    return hashed * (math.sqrt(12) / PRIME) - math.sqrt(3)
