"""A file an engine. A new engine is one new file, and one line in the table here."""

from typing import Literal

from . import aseprite, gltf, godot, phaser, pixi, tiled, unity, unreal
from .interface import MaterialEngine, SheetEngine

MaterialFormat = Literal["godot", "unity", "gltf"]
MATERIAL_ENGINES: dict[str, MaterialEngine] = {
    "godot": godot.plan,
    "unity": unity.plan,
    "gltf": gltf.plan,
}

SheetFormat = Literal[
    "phaser", "pixi", "aseprite", "godot", "godot3", "unity", "unreal", "tiled", "frames"
]
SHEET_ENGINES: dict[str, SheetEngine] = {
    "phaser": phaser.describe,
    "pixi": pixi.describe,
    "aseprite": aseprite.describe,
    "godot": godot.describe,
    "godot3": godot.describe_for_3,
    "unity": unity.describe,
    "unreal": unreal.describe,
    "tiled": tiled.describe,
}
