"""Export Maps, and Make Plain for Export."""

from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, StringProperty

from ..paths import output_folder
from ..processes import run_job
from ..tasks import Steps, Task, TaskOperator, is_busy
from . import wiring
from .controls import values_of
from .generating import has_texture
from .tiles import Tile, variants_in

ENGINES = [
    ("plain", "Plain Maps", "A PNG for each map, with OpenGL normals"),
    ("godot", "Godot 4", "The maps and a .tres material"),
    ("unity", "Unity URP", "The maps, their import settings and a Lit material"),
    ("unreal", "Unreal", "The maps with DirectX normals, and a packed ORM map"),
    ("gltf", "glTF", "The maps, and a .glb of the material on a flat tile"),
    ("unity-builtin", "Unity Built-in", "The maps, their import settings and a Standard material"),
]


class ExportMaps(TaskOperator, bpy.types.Operator):
    """Write this material's maps, as they look now, for a game engine"""

    bl_idname = "texgen.export_maps"
    bl_label = "Export Maps"
    lane = "export"

    directory: StringProperty(subtype="DIR_PATH")
    filename: StringProperty(
        description="Default: the material's name", subtype="FILE_NAME", options={"SKIP_SAVE"}
    )
    engine: EnumProperty(name="Engine", items=ENGINES)
    replace: BoolProperty(
        name="Replace", description="Write over files of this name. Otherwise it gets a number"
    )

    @classmethod
    def poll(cls, context: Any) -> bool:
        return has_texture(cls, context) and not is_busy(cls.lane)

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
        from .building import upgrade

        material, folder = context.object.active_material, output_folder(self.directory)
        upgrade(material)
        unit = context.scene.unit_settings.scale_length
        sets = [
            each
            for number, node in enumerate(wiring.groups(material))
            for each in _sets(node, f"_layer{number}" if number else "", unit, task.folder)
        ]
        engine = None if self.engine == "plain" else self.engine
        shared = {"format": engine, "output": folder, "replace": self.replace}
        name, files = self.filename or material.name, []
        for suffix, options in sets:
            job = "material", options | shared | {"name": name + suffix}
            facts = yield from run_job(task, job, folder)
            name = name if suffix else Path(facts["output"]).stem  # with any number that it got
            files += [
                facts["output"],
                *(each for each in facts["files"] if each != facts["output"]),
            ]
        return f"Wrote {Path(files[0]).name} and {len(files) - 1} more to {folder}."


def _sets(
    node: Any, suffix: str, unit: float, scratch: Path
) -> list[tuple[str, dict[str, object]]]:
    """For a group's tile and each variant that it shows: its name's end, and its job's options."""
    from ..shading.grading import tile_size
    from .graded_maps import graded_files

    controls, tile, variants = values_of(node), Tile.of(node.node_tree), variants_in(node.node_tree)
    size = {
        "metres": (tile_size(controls, tile)[:2] * unit).tolist(),
        "depth_metres": controls["depth"] / controls["tiling"] * unit,
    }
    ends = [
        suffix + f"_{n}" * bool(n) for n in range(len(variants) if controls["no_repeats"] else 1)
    ]
    return [
        (end, size | {"maps": graded_files(maps, controls, tile, scratch / f"maps{end}")})
        for end, maps in zip(ends, variants, strict=False)
    ]


class MakePlain(bpy.types.Operator):
    """For FBX, OBJ and USD: give the selection UVs and bare image nodes that look the same"""

    bl_idname = "texgen.make_plain"
    bl_label = "Make Plain for Export"
    bl_options = {"UNDO"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        return has_texture(cls, context) and context.mode == "OBJECT"

    def execute(self, context: Any) -> set[str]:
        from .plain import make_plain

        context.view_layer.update()
        notes = make_plain(dict.fromkeys([context.object, *context.selected_objects]))
        self.report(
            {"INFO"}, " ".join(["Made plain; the live materials stay in the file.", *notes])
        )
        return {"FINISHED"}
