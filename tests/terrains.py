"""Pixel tiles whose terrains can be told apart by colour."""

import numpy as np

GREENS = np.uint8([[80, 150, 60], [40, 100, 50], [130, 190, 70]])
BROWNS = np.uint8([[170, 120, 80], [130, 85, 60], [200, 160, 110]])


def speckled(colours, side=16, seed=0):
    """A seamless tile of the first colour, with dashes of the others."""
    rng, labels = np.random.default_rng(seed), np.zeros((side, side), int)
    for y in range(1, side, 2):
        labels[y, (rng.integers(side) + np.arange(3)) % side] = 1 + y // 2 % 2
    return colours[labels]


def is_of(pixels, colours):
    return (pixels[..., None, :3] == colours).all(-1).any(-1)


def breaks(cover, side):
    """How many pixels along the seams of a map have another terrain than the one across."""
    return sum((x[side::side] != x[side - 1 : -1 : side]).sum() for x in (cover, cover.T))
