"""Build a courtyard with the add-on's default settings and one layer, and render it.

blender --background --python scripts/courtyard.py -- docs/pictures/courtyard.jpg [WIDTH SAMPLES]
"""

import math
import sys
from pathlib import Path

import bpy
from mathutils import Vector, noise

PHOTO = Path(__file__).resolve().parents[1] / "docs" / "pictures" / "careless_photo.jpg"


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
    if isinstance(material, Path):
        bpy.ops.texgen.generate_texture(source="PHOTO", photo=str(material))
    else:
        bpy.ops.texgen.generate_texture(material=material)


def build():
    bpy.data.batch_remove(bpy.data.objects)
    texture("grass", add("plane", (0, 0, -0.03), (30, 30, 1)))
    texture("cobblestones", box((-2.5, -3, -0.05), (9, 20, 0.1)))
    texture("red_bricks", box((-3, 9, 1.7), (9, 4, 3.4)), gable((-3, 9, 4.1), (9, 4, 1.4)))
    pitch = math.atan2(1.4, 2)
    roofs = [box((-3, 9 - s * 1.2, 4.04), (9.8, 2.95, 0.08), (s * pitch, 0, 0)) for s in (1, -1)]
    texture("roof_tiles", *roofs)
    texture("brown_planks", box((-1.2, 6.98, 1.05), (1.1, 0.12, 2.1)))
    frame = [box((-1.2 + x, 6.96, 1.05), (0.22, 0.24, 2.1)) for x in (-0.66, 0.66)]
    frame += [box((-1.2, 6.96, 2.23), (1.75, 0.28, 0.26)), box((-1.2, 6.7, 0.05), (1.9, 0.6, 0.1))]
    caps = [box((-5, -1.5, 2.06), (0.5, 17, 0.12)), box((8, 8, 2.06), (13, 0.5, 0.12))]
    caps += [box((-2.7, 1.2, z), (1.0, 1.0, 0.16)) for z in (0.08, 2.88)]
    texture("concrete", *frame, *caps)
    stones = rock((3.3, 1.6, 0.2), (0.8, 0.65, 0.6)), rock((2.6, 0.3, 0.05), (0.36, 0.3, 0.25))
    texture("grey_rock", *stones)
    walls = box((-5, -1.5, 0.95), (0.36, 17, 2.1)), box((8, 8, 0.95), (13, 0.36, 2.1))
    pillar = add("cylinder", (-2.7, 1.2, 1.4), (0.4, 0.4, 1.4), vertices=64)
    texture(PHOTO, *walls, pillar)
    bpy.ops.texgen.add_layer(material="moss", where="GROUND")


def light_and_frame():
    scene = bpy.context.scene
    bpy.ops.object.light_add(type="SUN", rotation=(math.radians(55), 0, math.radians(62)))
    bpy.context.object.data.energy, bpy.context.object.data.color = 4.5, (1, 0.93, 0.82)
    sky = next(node for node in scene.world.node_tree.nodes if node.type == "BACKGROUND")
    sky.inputs["Color"].default_value = 0.42, 0.6, 0.95, 1
    sky.inputs["Strength"].default_value = 0.8
    bpy.ops.object.camera_add(location=(0.6, -4.4, 1.7), rotation=(math.radians(86), 0, 0.1))
    scene.camera = bpy.context.object
    scene.camera.data.lens = 25
    scene.view_settings.look = "AgX - Medium High Contrast"


def render(picture, width="1280", samples="6"):
    scene = bpy.context.scene
    scene.render.engine, scene.cycles.samples, scene.cycles.max_bounces = "CYCLES", int(samples), 1
    scene.cycles.filter_width = 1.1
    scene.render.resolution_x, scene.render.resolution_y = int(width), int(width) * 9 // 16
    scene.render.image_settings.file_format = "JPEG" if picture.endswith(".jpg") else "PNG"
    scene.render.filepath = str(Path(picture).resolve())
    bpy.ops.render.render(write_still=True)


if __name__ == "__main__":
    build()
    light_and_frame()
    render(*sys.argv[sys.argv.index("--") + 1 :])
