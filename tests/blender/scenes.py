"""Scenes and pictures for the tests, made with bpy alone."""

import os
import time
from pathlib import Path

import bpy
import numpy as np
from mathutils import Vector

ROOT = Path(__file__).resolve().parents[2]
MODULE = "bl_ext.user_default.texgen"
TRAINER = ROOT / ".venv" / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
COURSE = 24  # pixels of the wall


def wall(side=240):
    y, x = np.mgrid[:side, :side]
    mortar = (y % COURSE < 4) | ((x + y // COURSE % 2 * COURSE) % (2 * COURSE) < 4)
    grain = np.random.default_rng(0).normal(0, 0.03, (side, side, 1))
    # Cut through a course, so that it does not tile as it is.
    return (np.where(mortar[..., None], 0.2, [0.7, 0.35, 0.25]) + grain)[:-10, :-10]


def paint(image, picture):
    """(h, w, 3 or 4), top row first."""
    rgba = np.dstack([picture, np.ones(picture.shape[:2])])[::-1, :, :4]
    image.pixels.foreach_set(rgba.astype(np.float32).ravel())
    return image


def new_image(name, picture, **options):
    return paint(bpy.data.images.new(name, *picture.shape[1::-1], alpha=True, **options), picture)


def save_picture(path, picture):
    image = new_image("saved", picture)
    image.save(filepath=str(path))
    bpy.data.images.remove(image)
    return path


def pixels(image):
    values = np.empty((image.size[1], image.size[0], 4), np.float32)
    image.pixels.foreach_get(values.ravel())
    return values[::-1]


def load(path):
    """As stored, in 0..1."""
    image = bpy.data.images.load(str(Path(path).resolve()))
    image.colorspace_settings.is_data = True
    values = pixels(image)
    bpy.data.images.remove(image)
    return values


def generate(**settings):
    """Small, and so with no variants, unless the settings say otherwise."""
    settings = {"size": "128", "no_repeats": False} | settings
    assert bpy.ops.texgen.generate_texture(**settings) == {"FINISHED"}
    return bpy.context.object.active_material


def node(role, material=None):
    """The first of that name in the material, or in the groups within it."""
    trees = [(material or bpy.context.object.active_material).node_tree]
    for tree in trees:
        if found := tree.nodes.get(f"texgen {role}"):
            return found
        trees += [each.node_tree for each in tree.nodes if each.type == "GROUP"]
    raise KeyError(role)


def control(label, role="material"):
    return node(role).inputs[label]


def show(name, role="material"):
    """Have the material emit this output of a group, so that a render measures it."""
    output = node(role).outputs[name]
    output.id_data.links.new(output, of_type("OUTPUT_MATERIAL")[0].inputs["Surface"])


def look(direction, at=(0, 0, 0), across=2):
    """Aim the orthographic camera of `floor_under_a_camera` that way, with Z up."""
    camera, direction = bpy.context.scene.camera, Vector(direction).normalized()
    camera.location, camera.data.ortho_scale = Vector(at) - 20 * direction, across
    camera.rotation_euler = direction.to_track_quat("-Z", "Y").to_euler()


def measure(side=32):
    """-> (side, side, 3) linear light at each pixel's centre."""
    scene = bpy.context.scene
    scene.cycles.samples, scene.cycles.filter_width = 1, 0.01
    scene.render.resolution_x = scene.render.resolution_y = side
    scene.render.image_settings.file_format = "OPEN_EXR"
    scene.render.filepath = str(Path("render.exr").resolve())
    bpy.ops.render.render(write_still=True)
    scene.render.image_settings.file_format = "PNG"
    return load("render.exr")[..., :3]


def of_type(kind, material=None):
    nodes = (material or bpy.context.object.active_material).node_tree.nodes
    return [each for each in nodes if each.type == kind]


def source(socket):
    (link,) = socket.links
    return link.from_node


def finish(task):
    while task.step():
        time.sleep(0.01)
    return task


def check_folder(addon, folder="."):
    """A task with a job that takes no time."""

    def work(task):
        job = "renders", {"subjects": [], "output": "."}
        yield from addon("processes").run_job(task, job, Path(folder).resolve())
        return "Checked."

    return addon("tasks").Task(str(folder), work)


def empty_scene():
    for each in list(bpy.data.objects):
        bpy.data.objects.remove(each)


def floor_under_a_camera():
    """A 2 m plane that fills the picture, in the dark, with a sun. -> the sun."""
    empty_scene()
    scene = bpy.context.scene
    bpy.ops.object.camera_add(location=(0, 0, 2), rotation=(0, 0, 0))
    scene.camera = bpy.context.object
    scene.camera.data.type, scene.camera.data.ortho_scale = "ORTHO", 2
    bpy.ops.object.light_add(type="SUN")
    sun = bpy.context.object
    sun.data.energy = 3
    bpy.ops.mesh.primitive_plane_add()
    scene.world, scene.view_settings.view_transform = None, "Standard"
    scene.render.engine, scene.cycles.samples, scene.cycles.use_denoising = "CYCLES", 4, False
    return sun


def render(side):
    """-> (side, side) brightness."""
    settings = bpy.context.scene.render
    settings.resolution_x = settings.resolution_y = side
    settings.filepath = str(Path("render.png").resolve())
    bpy.ops.render.render(write_still=True)
    return load("render.png")[..., :3].mean(2)


def coloured(owner, colour):
    material = bpy.data.materials.new("paint")
    if bpy.app.version < (5, 0):
        material.use_nodes = True
    of_type("BSDF_PRINCIPLED", material)[0].inputs["Base Color"].default_value = (*colour, 1)
    owner.data.materials.append(material)
    return owner


def box(name, centre, size, colour=(0.8, 0.8, 0.8)):
    bpy.ops.mesh.primitive_cube_add(size=1, location=centre, scale=size)
    bpy.ops.object.transform_apply()
    bpy.context.object.name = name
    return coloured(bpy.context.object, colour)


def keyed(owner, name, target, path, values):
    """A new action on `owner`. values: frame -> value."""
    owner.animation_data_create().action = bpy.data.actions.new(name)
    for frame, value in values.items():
        setattr(target, path, value)
        target.keyframe_insert(path, frame=frame)
    return owner.animation_data.action


def robot():
    """A rig with a blue body, a red nose at its front and a green arm on its left. `hop` is on an
    NLA track and is a cycle; `wave` is active, and ends with the arm up.
    """
    bpy.ops.object.armature_add()
    rig = bpy.context.object
    rig.name = "Robot"
    bpy.ops.object.mode_set(mode="EDIT")
    hips, arm = rig.data.edit_bones[0], rig.data.edit_bones.new("arm")
    hips.name, arm.parent, arm.head, arm.tail = "hips", hips, (0.4, 0, 1), (0.4, 0, 2)
    bpy.ops.object.mode_set(mode="OBJECT")
    for bone, part in [
        ("hips", box("body", (0, 0, 0.75), (0.75, 0.5, 1.5), (0.02, 0.05, 0.8))),
        ("hips", box("nose", (0, -0.5, 1.25), (0.25, 0.5, 0.25), (0.8, 0.02, 0.02))),
        ("arm", box("arm", (0.75, 0, 1), (0.75, 0.25, 0.25), (0.02, 0.8, 0.02))),
    ]:
        part.parent = rig
        part.vertex_groups.new(name=bone).add(range(8), 1, "REPLACE")
        part.modifiers.new("rig", "ARMATURE").object = rig
    hips, arm = rig.pose.bones["hips"], rig.pose.bones["arm"]
    hop = keyed(rig, "hop", hips, "location", {1: (0, 0, 0), 3: (0, 0.5, 0), 5: (0, 0, 0)})
    track = rig.animation_data.nla_tracks.new()
    track.strips.new("hop", 1, hop)
    track.mute, arm.rotation_mode = True, "XYZ"
    keyed(rig, "wave", arm, "rotation_euler", {1: (0, 0, 0), 3: (0, 0, 1.57)})
    return rig


def select(*objects):
    for each in bpy.context.scene.objects:
        each.select_set(each in objects)


def settings_of(thing, depth=2):
    """Every plain property, and those of what it points to."""
    found = {}
    for about in thing.bl_rna.properties:
        value = getattr(thing, about.identifier)
        if about.type == "POINTER":
            is_inner = value and depth and not isinstance(value, bpy.types.ID)
            if about.identifier != "rna_type":
                found[about.identifier] = settings_of(value, depth - 1) if is_inner else repr(value)
        elif about.type == "COLLECTION":
            found[about.identifier] = len(value)
        elif getattr(about, "is_array", False):
            found[about.identifier] = np.array(value).tolist()
        else:
            found[about.identifier] = value
    return found


def everything():
    bpy.context.view_layer.update()
    data = bpy.data
    kinds = (data.scenes, data.objects, data.actions, data.materials, data.cameras, data.lights)
    blocks = [each for kind in (*kinds, data.worlds, data.collections) for each in kind]
    bones = [bone for each in data.objects if each.pose for bone in each.pose.bones]
    state = {(repr(b), k): v for b in (*blocks, *bones) for k, v in settings_of(b).items()}
    selected = [each.name for each in bpy.context.selected_objects]
    return state | {"selected": selected, "file": data.filepath, "images": data.images.keys()}
