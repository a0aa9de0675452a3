"""Export Maps."""

from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, StringProperty

from ..images import image_file
from ..paths import output_folder
from ..processes import run_job
from ..tasks import Steps, Task, TaskOperator, is_busy
from . import wiring

ENGINES = [
    ("plain", "Plain Maps", "A PNG for each map, with OpenGL normals"),
    ("godot", "Godot 4", "The maps and a .tres material"),
    ("unity", "Unity URP", "The maps, their import settings and a Lit material"),
    ("unreal", "Unreal", "The maps with DirectX normals, and a packed ORM map"),
    ("gltf", "glTF", "The maps, and a .glb of the material on a flat tile"),
    ("unity-builtin", "Unity Built-in", "The maps, their import settings and a Standard material"),
]


class ExportMaps(TaskOperator, bpy.types.Operator):
    """Write this material's maps, as they are now, for a game engine"""

    bl_idname = "texgen.export_maps"
    bl_label = "Export Maps"
    lane = "export"

    directory: StringProperty(subtype="DIR_PATH")
    filename: StringProperty(description="Default: the material's name", options={"SKIP_SAVE"})
    engine: EnumProperty(name="Engine", items=ENGINES)
    replace: BoolProperty(
        name="Replace", description="Write over files of this name. Otherwise it gets a number"
    )

    @classmethod
    def poll(cls, context: Any) -> bool:
        if "color" not in wiring.own_images(getattr(context.object, "active_material", None)):
            cls.poll_message_set("Generate a texture first")
            return False
        return not is_busy(cls.lane)

    def invoke(self, context: Any, event: Any) -> set[str]:
        self.filename = context.object.active_material.name.replace("/", "_")
        self._is_browsing = True
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def execute(self, context: Any) -> set[str]:
        # The file browser calls this, and then the work must go on beside the interface.
        return self.start(context) if hasattr(self, "_is_browsing") else super().execute(context)

    def cancel(self, context: Any) -> None:
        if hasattr(self, "_timer"):
            super().cancel(context)

    def work(self, context: Any, task: Task) -> Steps:
        material, folder = context.object.active_material, output_folder(self.directory)
        images = wiring.own_images(material)
        options = {
            "maps": {role: image_file(image, task.folder / role) for role, image in images.items()},
            "name": self.filename or material.name,
            "format": None if self.engine == "plain" else self.engine,
            "output": folder,
            "replace": self.replace,
        }
        facts = yield from run_job(task, ("material", options), folder)
        return f"Wrote {Path(facts['output']).name} and {len(facts['files']) - 1} more to {folder}."
