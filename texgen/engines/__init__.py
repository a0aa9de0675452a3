"""A file an engine. A new engine is one new file, and one line in the table here."""

from functools import partial
from typing import Literal

from . import aseprite, gltf, godot, phaser, pixi, tiled, unity, unreal
from .interface import Engine

ENGINES = {
    "phaser": Engine(sheet=phaser.sheet_files),
    "pixi": Engine(sheet=pixi.sheet_files),
    "aseprite": Engine(sheet=aseprite.sheet_files),
    "godot": Engine(material=godot.material_files, sheet=godot.sheet_files),
    "godot3": Engine(sheet=godot.sheet_files_3),
    "unity": Engine(material=unity.material_files, sheet=unity.sheet_files),
    "unity-builtin": Engine(material=partial(unity.material_files, shader=unity.STANDARD)),
    "unreal": Engine(
        material=unreal.material_files,
        sheet=unreal.sheet_files,
        normal_mark=unreal.NORMAL_MARK,
        is_directx=True,
    ),
    "tiled": Engine(sheet=tiled.sheet_files),
    "gltf": Engine(material=gltf.material_files),
}
MATERIAL_ENGINES = {name: each.material for name, each in ENGINES.items() if each.material}
SHEET_ENGINES = {name: each.sheet for name, each in ENGINES.items() if each.sheet}

# The choices of the jobs' `format` option.
MaterialFormat = Literal[*MATERIAL_ENGINES]  # type: ignore[valid-type]
SheetFormat = Literal[*SHEET_ENGINES, "frames"]  # type: ignore[valid-type]
