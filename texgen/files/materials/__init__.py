"""A ready material for each engine. A new engine is one new file, and one line in this table."""

from typing import Literal

from . import gltf, godot, unity
from .packing import Engine

MaterialFormat = Literal["godot", "unity", "gltf"]
ENGINES: dict[str, Engine] = {"godot": godot.plan, "unity": unity.plan, "gltf": gltf.plan}
