"""Runs inside the Blender that try_addon_window.py drives, and answers its questions."""

import json
import sys
import time
import traceback
from importlib import import_module
from pathlib import Path

import bpy
from mathutils import Euler

POST = Path(sys.argv[-1])
MODULE = "bl_ext.user_default.texgen"
beats = []  # when the interface had a moment for this script


def window():
    return bpy.context.window_manager.windows[0]


def area(kind):
    return next(each for each in window().screen.areas if each.type == kind)


def side_bar(kind):
    return next(region for region in area(kind).regions if region.type == "UI")


def hovered(kind):
    """The Python of the button under the mouse."""
    with bpy.context.temp_override(window=window(), area=area(kind), region=side_bar(kind)):
        if held := getattr(bpy.context, "property", None):
            return f"{held[0].name}.{held[1]}"
        if not bpy.ops.ui.copy_python_command_button.poll():
            return ""
        bpy.ops.ui.copy_python_command_button()
    return bpy.context.window_manager.clipboard


def place(part):
    """Of an area or a region on the screen: its left, top, width and height."""
    return part.x, window().height - part.y - part.height, part.width, part.height


def active_nodes():
    return bpy.context.view_layer.objects.active.active_material.node_tree.nodes


def control(label, role="material"):
    """The path of a group's input in the active material, as `hovered` gives it."""
    return active_nodes()[f"texgen {role}"].inputs[label].path_from_id("default_value")


def add_yard():
    """In place of the cube: a wall, a pillar and a boulder, all selected. The wall is active."""
    bpy.data.batch_remove(bpy.data.objects)
    bpy.ops.mesh.primitive_cylinder_add(radius=0.45, depth=3, location=(-1.6, -1.4, 1.5))
    bpy.ops.object.shade_smooth_by_angle()
    bpy.ops.mesh.primitive_ico_sphere_add(subdivisions=4, radius=0.7, location=(1.2, -1.6, 0.6))
    bpy.ops.object.shade_smooth()
    bpy.ops.mesh.primitive_cube_add(location=(0, 0, 1.25))
    bpy.context.object.name, bpy.context.object.scale = "Wall", (3, 0.25, 1.25)
    bpy.ops.object.select_all(action="SELECT")
    space, eevee = area("VIEW_3D").spaces.active, bpy.context.scene.eevee
    eevee.taa_samples, eevee.use_taa_reprojection = 1, False  # so no frame shows the last one
    space.overlay.show_overlays = space.show_region_toolbar = False
    view = space.region_3d
    view.view_distance, view.view_location = 7.5, (0.55, 0, 1.3)
    view.view_rotation = Euler((1.3, 0, 0.35)).to_quaternion()
    bpy.ops.ed.undo_push()


def marks():
    return next(image.texgen_marks for image in bpy.data.images if image.texgen_marks.path)


def previews_are_fresh():
    return import_module(f"{MODULE}.photo.previews").is_fresh(bpy.context, marks())


def on_screen(point):
    """Where the Image Editor shows that pixel of the photo."""
    region, (width, height) = area("IMAGE_EDITOR").regions[-1], marks().size
    x, y = region.view2d.view_to_region(point[0] / width, 1 - point[1] / height, clip=False)
    return region.x + x, window().height - 1 - region.y - y


def task(lane):
    found = import_module(f"{MODULE}.tasks").latest.get(lane)
    return found and {key: getattr(found, key) for key in ("label", "share", "outcome", "message")}


def packed():
    return sorted(image.name for image in bpy.data.images if image.packed_file)


def answer():
    beats.append(time.monotonic())
    question = POST / "question"
    if question.exists():
        *steps, last = question.read_text("utf-8").splitlines()
        question.unlink()
        try:
            with bpy.context.temp_override(window=window()):
                exec("\n".join(steps), globals())
                reply = {"value": eval(last)}
        except Exception:
            reply = {"error": traceback.format_exc()}
        (POST / "draft").write_text(json.dumps(reply, default=repr))
        (POST / "draft").replace(POST / "answer")
    return 0.02


bpy.context.preferences.view.show_splash = False
bpy.app.timers.register(answer, persistent=True)
