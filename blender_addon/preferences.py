"""The add-on's preferences."""

import platform
from collections.abc import Callable
from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, StringProperty

from .pool import stop_warm

_INSTALL = (
    "Learning needs Python 3.11 to 3.13.",
    "In texgen's folder, run:",
    'pip install ".[train]"',
    "Then name that Python in the preferences.",
)
_NO_TORCH = (
    "Learning needs PyTorch 2.13 or later,",
    "which is not made for Intel Macs.",
    "Learn on another computer,",
    "and open its .onnx file as a Model.",
)

on_library_change: list[Callable[[], None]] = []


def library_changed() -> None:
    for listener in on_library_change:
        listener()


class Preferences(bpy.types.AddonPreferences):
    bl_idname = __package__

    python: StringProperty(
        name="Python",
        description="A Python program, or a virtual environment, that has texgen's train extra",
        subtype="FILE_PATH",
        update=lambda self, context: stop_warm(),
    )
    generates: BoolProperty(
        name="Generate with It Too",
        description="Run models in that Python, which uses the GPU if it has onnxruntime-gpu",
        default=True,
        update=lambda self, context: stop_warm(),
    )
    features: StringProperty(
        name="Offline Weights",
        description="A folder with ResNet-18's model.safetensors, to learn without going online",
        subtype="DIR_PATH",
    )
    library: StringProperty(
        name="Learned Materials",
        description="Where learned materials are kept. Default: the add-on's own folder, "
        "which Blender empties when the add-on is uninstalled",
        subtype="DIR_PATH",
        update=lambda self, context: library_changed(),
    )
    lists_assets: BoolProperty(
        name="Show in the Asset Browser",
        description="List the materials as an asset library, for as long as texgen is enabled",
        default=True,
        update=lambda self, context: library_changed(),
    )

    def draw(self, context: Any) -> None:
        layout = self.layout
        layout.use_property_split = True
        for name in ("python", "generates", "features", "library", "lists_assets"):
            if name != "features" or can_learn():
                layout.prop(self, name)
        if not (can_learn() and self.python):
            draw_install(layout)


def can_learn() -> bool:
    return (platform.system(), platform.machine()) != ("Darwin", "x86_64")


def learning_needs() -> tuple[str, ...]:
    """In lines that fit a panel."""
    return _INSTALL if can_learn() else _NO_TORCH


def draw_install(layout: Any) -> None:
    column = layout.column(align=True)
    for line in learning_needs():
        column.label(text=line)


def preferences() -> Any:
    return bpy.context.preferences.addons[__package__].preferences


def learned_folder() -> Path:
    if chosen := preferences().library:
        return Path(bpy.path.abspath(chosen))
    return user_folder("materials")


def user_folder(name: str) -> Path:
    return Path(bpy.utils.extension_path_user(__package__, path=name))
