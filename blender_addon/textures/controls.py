"""The live controls. Each is an input of a node group, a setting, and an operator's argument."""

import math
from dataclasses import dataclass, replace
from typing import Any

from bpy.props import BoolProperty, FloatProperty

from .tiles import Maps, Tile

PROJECTIONS = {
    "AUTO": ("Automatic", "UVs that you unwrapped; else flat faces, a cylinder, or triplanar"),
    "UV": ("UV", "The mesh's UVs, at the material's real size"),
    "BOX": ("Box", "Each flat face by itself, and the rest from the nearest of six sides"),
    "TRIPLANAR": ("Triplanar", "From six sides, blended"),
    "SQUARE": ("UV Square", "Stretched over the UV square, whatever the object's size"),
}


@dataclass(frozen=True)
class Control:
    name: str
    default: Any
    limits: tuple[float, float]
    panel: str
    description: str
    subtype: str = "NONE"

    @property
    def label(self) -> str:
        return self.name.replace("_", " ").title()

    def as_property(self, **options: Any) -> Any:
        options |= {"name": self.label, "description": self.description, "default": self.default}
        if isinstance(self.default, bool):
            return BoolProperty(**options)
        return FloatProperty(
            min=self.limits[0], max=self.limits[1], subtype=self.subtype, precision=3, **options
        )


def _size(name: str, default: Any, limits: tuple[float, float], *about: str) -> Control:
    return Control(name, default, limits, "Size", *about)


def _placing(name: str, default: Any, limits: tuple[float, float], *about: str) -> Control:
    return Control(name, default, limits, "Placement", *about)


def _look(name: str, default: Any, limits: tuple[float, float], *about: str) -> Control:
    return Control(name, default, limits, "Look", *about)


def _mask(name: str, default: Any, limits: tuple[float, float], *about: str) -> Control:
    return Control(name, default, limits, "Mask", *about)


_SHARE, _FACTOR, _FAR, _TURN = (0, 1), (0.001, 1000), (-1e4, 1e4), (-math.tau, math.tau)
_NUMBERED = ", ".join(f"{n} {label}" for n, (label, _) in enumerate(PROJECTIONS.values()))

CONTROLS = [
    _size("width", 0.0, (0, 1e4), "Of what the photo shows, or the material's own", "DISTANCE"),
    _size("depth", 0.0, (0, 1e4), "From the deepest joint to the highest peak", "DISTANCE"),
    _size("tiling", 1.0, _FACTOR, "2 makes features half their real size, depth and all"),
    _size("no_repeats", True, _SHARE, "Hide the repeats, by blended offsets or joining variants"),
    _look("exposure", 0.0, (-10, 10), "Of the colour, in stops"),
    _look("hue", 0.0, (-math.pi, math.pi), "Turn the colour wheel", "ANGLE"),
    _look("saturation", 1.0, (0, 4), "0 is grey"),
    _look("normal_strength", 1.0, (0, 20), "2 is twice as steep, and 0 flat"),
    _look("glossiest", 0.55, _SHARE, "The roughness of the glossiest part", "FACTOR"),
    _look("dullest", 0.95, _SHARE, "The roughness of the dullest part", "FACTOR"),
    _look("metallic", 0.0, _SHARE, "1 is bare metal. It multiplies a metallic map", "FACTOR"),
    _placing("projection", 0, (0, len(PROJECTIONS) - 1), _NUMBERED),
    _placing("rotation", 0.0, _TURN, "Turn the material on the surface", "ANGLE"),
    _placing("scale_x", 1.0, _FACTOR, "2 makes features twice as long"),
    _placing("scale_y", 1.0, _FACTOR, "2 makes features twice as tall"),
    _placing("offset_x", 0.0, _FAR, "Slide the material sideways", "DISTANCE"),
    _placing("offset_y", 0.0, _FAR, "Slide the material up", "DISTANCE"),
    _placing("keep_level", True, _SHARE, "However the object lies. Untick for one that tumbles"),
    _placing("world_space", False, _SHARE, "Continue across objects, and do not move with them"),
]
# The add-on sets these. Cycles leaves out the parts of the shader that they switch off.
STATE = [
    Control("displaced", False, _SHARE, "Meshes", "Whether Height moves their vertices"),
    Control("cylinders", True, _SHARE, "Meshes", "Whether any was fitted as a cylinder"),
    Control("unwrapped", True, _SHARE, "Meshes", "Whether any has an artist's UVs"),
]

LAYER_CONTROLS = [
    _mask("coverage", 0.5, _SHARE, "How much it covers, where the mask lets it", "FACTOR"),
    _mask("fill_joints", 1.0, (-1, 1), "1 fills the hollows first, and -1 caps the peaks"),
    _mask("patchiness", 0.5, _SHARE, "0 follows the relief alone, and 1 random patches", "FACTOR"),
    _mask("patch_size", 0.8, (0.001, 1e4), "Of the random patches", "DISTANCE"),
    _mask("softness", 0.05, (0.001, 0.5), "Of its edge"),
    _mask("by_paint", False, _SHARE, "Only where the mask is painted white"),
    _mask("by_slope", False, _SHARE, "Only on what faces up"),
    _mask("steepest", math.radians(50), (0, math.pi), "The slope at which it slides off", "ANGLE"),
    _mask("by_ground", False, _SHARE, "Only near the ground"),
    _mask("ground_level", 0.0, _FAR, "The ground's Z", "DISTANCE"),
    _mask("reach", 1.0, (0.001, 1e4), "How far above the ground it climbs", "DISTANCE"),
    _mask("invert", False, _SHARE, "Everywhere but there"),
]


def own_values(tile: Tile, maps: Maps) -> dict[str, Any]:
    """The values at which the controls that depend on the tile show it as it is."""
    values = {"width": tile.width, "depth": tile.depth, "metallic": float("metallic" in maps)}
    values |= {"glossiest": tile.roughness[0], "dullest": tile.roughness[1]}
    return values | {"keep_level": tile.pattern != "stochastic"}


def defaults_for(tile: Tile, maps: Maps) -> list[Control]:
    own = own_values(tile, maps)
    return [replace(each, default=own.get(each.name, each.default)) for each in CONTROLS]


def values_of(node: Any) -> dict[str, Any]:
    """Of a material's group node."""
    return {each.name: node.inputs[each.label].default_value for each in CONTROLS}


def set_values(node: Any, values: dict[str, Any]) -> None:
    """Other names than this group node's controls are passed over. Depth follows a new width."""
    sockets = {
        each.name: node.inputs.get(each.label) for each in (*CONTROLS, *STATE, *LAYER_CONTROLS)
    }
    for name, value in values.items():
        if name == "projection" and isinstance(value, str):
            value = [*PROJECTIONS].index(value)
        if not (socket := sockets.get(name)) or (name in ("width", "depth") and not value):
            continue
        if name == "width" and not values.get("depth") and socket.default_value:
            sockets["depth"].default_value *= value / socket.default_value
        socket.default_value = value
