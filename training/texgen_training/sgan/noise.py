"""Latent noise as a hash of seed and position, so that chunks agree, and so does every binding."""

import math

import numpy as np
import torch
from torch import Tensor

from texgen_export.graph import Value
from texgen_export.hashing import PRIME, Array, hash_position, scramble


def noise(seed: Tensor, scale: int, channels: int, rows: Tensor, columns: Tensor) -> Tensor:
    """(b,), (b, n), (b, m) -> (b, channels, n, m), uniform with unit variance."""
    key = scramble(seed)[:, None, None, None] + torch.tensor(_streams(scale, channels)).to(seed)
    return _uniform(hash_position(key, rows[:, None, :, None], columns[:, None, None]).float())


def noise_onnx(seed: Value, scale: int, channels: int, rows: Value, columns: Value) -> Value:
    """The same for one seed: (), (n,), (m,) -> (1, channels, n, m)."""
    key = scramble(seed) + _streams(scale, channels)
    return _uniform(hash_position(key, rows.unsqueeze(1), columns).to_float())


def _streams(scale: int, channels: int) -> np.ndarray:
    return (np.arange(channels, dtype=np.int64).reshape(1, -1, 1, 1) + scale * 64) * 2


def _uniform(hashed: Array) -> Array:
    return hashed * (math.sqrt(12) / PRIME) - math.sqrt(3)
