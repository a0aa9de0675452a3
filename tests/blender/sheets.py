"""Rendering sheets in the tests, and reading them."""

import json
from pathlib import Path

import bpy
import numpy as np
from scenes import empty_scene, load

RED, GREEN, BLUE = range(3)
UNIT = 16


def sheet_settings():
    """For small, quick sheets from the front, in an emptied scene."""
    empty_scene()
    own = bpy.context.scene.texgen_sprites
    own.folder, own.pixels_per_unit, own.samples = str(Path("out").resolve()), UNIT, 8
    own.directions, own.elevation = "1", 0
    return own


def render():
    assert bpy.ops.texgen.render_sheets() == {"FINISHED"}


def read(name, page=""):
    """Animation -> its frames, from a sheet for Phaser; and the record of them."""
    atlas, sheet = json.loads(Path(f"out/{name}.json").read_bytes()), load(f"out/{name}{page}.png")
    record = atlas["meta"]["texgen"]
    keys = {each["name"]: atlas["frames"][each["key"]]["frame"] for each in record["frames"]}
    cut = {n: sheet[b["y"] : b["y"] + b["h"], b["x"] : b["x"] + b["w"]] for n, b in keys.items()}
    return {each["name"]: [cut[n] for n in each["frames"]] for each in record["animations"]}, record


def part(frame, channel):
    """(n, 2) rows and columns where that colour is."""
    others = np.delete(frame[..., :3], channel, 2).max(2)
    return np.argwhere((frame[..., 3] > 0.5) & (frame[..., channel] > 1.5 * others))


def size(frame):
    return tuple(np.ptp(np.argwhere(frame[..., 3] > 0.5), axis=0) + 1)
