"""The add-on's preferences."""

from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, StringProperty

INSTALL = (
    "Learning needs Python 3.11 to 3.13.",
    "In texgen's folder, run:",
    'pip install ".[train]"',
    "Then name that Python in the preferences.",
)


class Preferences(bpy.types.AddonPreferences):
    bl_idname = __package__

    python: StringProperty(
        name="Python",
        description="A Python program, or a virtual environment, that has texgen's train extra",
        subtype="FILE_PATH",
    )
    generates: BoolProperty(
        name="Generate with It Too",
        description="Run models in that Python, which uses the GPU if it has onnxruntime-gpu",
        default=True,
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
    )

    def draw(self, context: Any) -> None:
        layout = self.layout
        layout.use_property_split = True
        for name in ("python", "generates", "features", "library"):
            layout.prop(self, name)
        if not self.python:
            draw_install(layout)


def draw_install(layout: Any) -> None:
    column = layout.column(align=True)
    for line in INSTALL:
        column.label(text=line)


def preferences() -> Any:
    return bpy.context.preferences.addons[__package__].preferences


def learned_folder() -> Path:
    if chosen := preferences().library:
        return Path(bpy.path.abspath(chosen))
    return Path(bpy.utils.extension_path_user(__package__, path="materials"))
