"""The settings that change a material at once. Its group node holds their true values."""

from collections.abc import Callable
from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty

from . import wiring
from .controls import CONTROLS, PROJECTIONS, set_values
from .tiles import Tile

_RANGE = ("glossiest", "dullest")


def _updating(name: str) -> Callable[[Any, Any], None]:
    def update(self: Any, context: Any) -> None:
        material = getattr(self, "id_data", None)
        if not (isinstance(material, bpy.types.Material) and wiring.is_wired(material)):
            return
        from .building import upgrade

        upgrade(material)
        node = wiring.group(material)
        if name == "relief":
            wiring.set_relief(material, self.relief)
        elif name == "set_roughness":
            own = Tile.of(node.node_tree).roughness
            ends = sorted([self.glossiest, self.dullest]) if self.set_roughness else own
            set_values(node, dict(zip(_RANGE, ends, strict=True)))
        else:
            set_values(node, {name: getattr(self, name)})

    return update


_PROPERTIES = {each.name: each.as_property(update=_updating(each.name)) for each in CONTROLS}
_PROPERTIES["projection"] = EnumProperty(
    name="Projection",
    items=[(key, *about) for key, about in PROJECTIONS.items()],
    update=_updating("projection"),
)
_PROPERTIES["set_roughness"] = BoolProperty(
    name="Set Roughness",
    description="Fit the roughness map between two values",
    update=_updating("set_roughness"),
)
_PROPERTIES["relief"] = EnumProperty(
    name="Height",
    items=[
        ("NONE", "Normal Map", "The normal map alone, as a game engine shows it", 2),
        ("BUMP", "Bump", "Also shade the surface by the height map", 0),
        ("DISPLACEMENT", "Displacement", "Move the vertices; the mesh needs many", 1),
    ],
    default="NONE",
    update=_updating("relief"),
)


class LiveSettings:
    __annotations__ = _PROPERTIES


def given_values(properties: Any, *kinds: type) -> dict[str, Any]:
    """Of an operator's arguments or of settings: those that `kinds` declare, and that were set."""
    names = (name for kind in kinds for name in kind.__annotations__)
    return {name: getattr(properties, name) for name in filter(properties.is_property_set, names)}
