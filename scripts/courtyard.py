"""Build a courtyard with the add-on's default settings and one layer, and render it.

blender --background --python scripts/courtyard.py -- docs/pictures/courtyard.jpg [WIDTH SAMPLES]
"""

import math
import sys
from pathlib import Path

import bpy
from mathutils import Vector, noise


def add(kind, location, scale=(1, 1, 1), rotation=(0, 0, 0), **options):
    """A primitive, scaled and turned as an artist would, with nothing applied or unwrapped."""
    getattr(bpy.ops.mesh, f"primitive_{kind}_add")(location=location, rotation=rotation, **options)
    bpy.context.object.scale = scale
    return bpy.context.object


def box(location, size, rotation=(0, 0, 0)):
    return add("cube", location, size, rotation, size=1)


def rock(location, scale):
    stone = add("ico_sphere", location, scale, subdivisions=5)
    for vertex in stone.data.vertices:
        cell = noise.voronoi(vertex.co * 1.1 + Vector(location))[0][0]
        vertex.co *= 1.15 - 0.45 * cell + 0.06 * noise.fractal(vertex.co * 2, 1, 2, 3)
    stone.data.shade_smooth()
    return stone


def gable(location, size):
    """A cube whose top is pinched to a ridge along X."""
    prism = box(location, size)
    for vertex in prism.data.vertices:
        vertex.co.y *= vertex.co.z < 0
    return prism


def texture(material, *objects):
    for each in bpy.context.scene.objects:
        each.select_set(each in objects)
    bpy.context.view_layer.objects.active = objects[0]
    bpy.ops.texgen.generate_texture(material=material)


def build():
    bpy.data.batch_remove(bpy.data.objects)
    texture("grass", add("plane", (0, 0, -0.03), (30, 30, 1)))
    texture("cobblestones", box((-2.5, -3, -0.05), (9, 20, 0.1)))
    house = box((-2, 9, 1.7), (8, 4, 3.4)), gable((-2, 9, 4.1), (8, 4, 1.4))
    texture("plaster", *house)
    pitch = math.atan2(1.4, 2)
    roofs = [
        box((-2, 9 - side * 1.2, 4.04), (8.8, 2.95, 0.08), (side * pitch, 0, 0)) for side in (1, -1)
    ]
    texture("roof_tiles", *roofs)
    texture("brown_planks", box((-1.6, 6.98, 1.05), (1.1, 0.12, 2.1)))
    frame = [box((-1.6 + x, 6.96, 1.05), (0.22, 0.24, 2.1)) for x in (-0.66, 0.66)]
    frame += [box((-1.6, 6.96, 2.23), (1.75, 0.28, 0.26)), box((-1.6, 6.7, 0.05), (1.9, 0.6, 0.1))]
    caps = [box((-7, -2, 2.46), (0.5, 20, 0.12)), box((7, 8, 2.46), (10, 0.5, 0.12))]
    caps += [box((-3.6, 1.2, z), (1.05, 1.05, 0.16)) for z in (0.08, 2.88)]
    texture("concrete", *frame, *caps)
    texture(
        "grey_rock",
        rock((3.4, 2.2, 0.3), (1.2, 0.95, 0.85)),
        rock((4.7, 1.3, 0.1), (0.5, 0.4, 0.35)),
    )
    walls = box((-7, -2, 1.2), (0.36, 20, 2.4)), box((7, 8, 1.2), (10, 0.36, 2.4))
    texture("red_bricks", *walls, add("cylinder", (-3.6, 1.2, 1.4), (0.42, 0.42, 1.4), vertices=64))
    bpy.ops.texgen.add_layer(material="moss", where="GROUND")


def light_and_frame():
    scene = bpy.context.scene
    bpy.ops.object.light_add(type="SUN", rotation=(math.radians(52), 0, math.radians(58)))
    bpy.context.object.data.energy, bpy.context.object.data.color = 4.5, (1, 0.93, 0.82)
    sky = next(node for node in scene.world.node_tree.nodes if node.type == "BACKGROUND")
    sky.inputs["Color"].default_value = 0.42, 0.6, 0.95, 1
    sky.inputs["Strength"].default_value = 0.8
    bpy.ops.object.camera_add(location=(0.9, -6.2, 1.9), rotation=(math.radians(85), 0, 0.16))
    scene.camera = bpy.context.object
    scene.camera.data.lens = 26
    scene.view_settings.look = "AgX - Medium High Contrast"


def render(picture, width="1280", samples="12"):
    scene = bpy.context.scene
    scene.render.engine, scene.cycles.samples, scene.cycles.max_bounces = "CYCLES", int(samples), 1
    scene.cycles.filter_width = 1.1
    scene.render.resolution_x, scene.render.resolution_y = int(width), int(width) // 2
    scene.render.image_settings.file_format = "JPEG" if picture.endswith(".jpg") else "PNG"
    scene.render.filepath = str(Path(picture).resolve())
    bpy.ops.render.render(write_still=True)


if __name__ == "__main__":
    build()
    light_and_frame()
    render(*sys.argv[sys.argv.index("--") + 1 :])
