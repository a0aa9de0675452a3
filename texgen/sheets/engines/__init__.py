"""A sheet's description for each engine. A new one is one new file, and one line in this table."""

from typing import Literal

from . import aseprite, godot, phaser, pixi, tiled, unity, unreal
from .target import Engine

SheetFormat = Literal[
    "phaser", "pixi", "aseprite", "godot", "godot3", "unity", "unreal", "tiled", "frames"
]
ENGINES: dict[str, Engine] = {
    "phaser": phaser.describe,
    "pixi": pixi.describe,
    "aseprite": aseprite.describe,
    "godot": godot.describe,
    "godot3": godot.describe_for_3,
    "unity": unity.describe,
    "unreal": unreal.describe,
    "tiled": tiled.describe,
}
