"""Run in Blender: replaces the scene's meshes with the manual's knight and its two actions."""

import math

import bpy

COLOURS = {
    "steel": (0.45, 0.5, 0.6),
    "cloth": (0.04, 0.12, 0.55),
    "red": (0.7, 0.03, 0.03),
    "gold": (0.85, 0.5, 0.05),
    "leather": (0.16, 0.07, 0.03),
    "dark": (0.01, 0.01, 0.02),
}
# name: where it hinges, and its parent
BONES = {
    "hips": ((0, 0, 0.55), None),
    "leg.L": ((0.14, 0, 0.55), "hips"),
    "leg.R": ((-0.14, 0, 0.55), "hips"),
    "arm.L": ((0.38, 0, 1.02), "hips"),
    "arm.R": ((-0.38, 0, 1.02), "hips"),
}
# bone, colour, centre, size
PARTS = [
    ("hips", "cloth", (0, 0, 0.8), (0.56, 0.38, 0.6)),
    ("hips", "gold", (0, 0, 0.64), (0.6, 0.42, 0.08)),
    ("hips", "steel", (0, 0, 1.34), (0.52, 0.5, 0.5)),
    ("hips", "dark", (0, -0.24, 1.33), (0.36, 0.06, 0.09)),
    ("hips", "red", (0, 0.1, 1.66), (0.12, 0.5, 0.22)),
    ("arm.L", "red", (0.5, -0.05, 0.72), (0.08, 0.46, 0.52)),
    ("arm.L", "gold", (0.55, -0.05, 0.72), (0.08, 0.14, 0.14)),
    ("arm.R", "gold", (-0.38, -0.14, 0.62), (0.08, 0.07, 0.28)),
    ("arm.R", "steel", (-0.38, -0.48, 0.62), (0.05, 0.66, 0.11)),
]
for side, x in (("L", 1), ("R", -1)):
    PARTS.append((f"leg.{side}", "steel", (0.14 * x, 0, 0.34), (0.2, 0.2, 0.44)))
    PARTS.append((f"leg.{side}", "leather", (0.14 * x, -0.05, 0.08), (0.23, 0.34, 0.16)))
    PARTS.append((f"arm.{side}", "steel", (0.38 * x, 0, 0.82), (0.18, 0.2, 0.54)))
# action: bone -> degrees forward, at every fourth frame
ACTIONS = {
    "attack": {
        "arm.R": [0, 130, -10, -5, 0],
        "hips": [0, 8, -14, -7, 0],
        "leg.L": [0, -8, 30, 15, 0],
    },
    "walk": {
        name: [degrees * step for step in (0, 1, 0, -1, 0)]
        for name, degrees in {"leg.L": 35, "leg.R": -35, "arm.L": -20, "arm.R": 25}.items()
    },
}


def add_rig():
    bpy.ops.object.armature_add()
    rig = bpy.context.view_layer.objects.active
    rig.name, bones = "Knight", rig.data.edit_bones
    bpy.ops.object.mode_set(mode="EDIT")
    bones.remove(bones[0])
    for name, ((x, y, z), parent) in BONES.items():
        bone = bones.new(name)
        bone.head, bone.tail, bone.parent = (x, y, z), (x, y, z + 0.1), parent and bones[parent]
    bpy.ops.object.mode_set(mode="OBJECT")
    return rig


def add_parts(rig):
    materials = {name: bpy.data.materials.new(name) for name in COLOURS}
    for name, material in materials.items():
        if bpy.app.version < (5, 0):
            material.use_nodes = True
        shader = next(node for node in material.node_tree.nodes if node.type == "BSDF_PRINCIPLED")
        material.diffuse_color = shader.inputs["Base Color"].default_value = (*COLOURS[name], 1)
    for bone, colour, centre, size in PARTS:
        bpy.ops.mesh.primitive_cube_add(size=1, location=centre, scale=size)
        part = bpy.context.view_layer.objects.active
        part.parent = rig
        part.data.materials.append(materials[colour])
        part.vertex_groups.new(name=bone).add(range(8), 1, "REPLACE")
        part.modifiers.new("bevel", "BEVEL").width = min(size) / 5
        part.modifiers.new("rig", "ARMATURE").object = rig
        part.select_set(False)


def add_actions(rig):
    for name, swings in ACTIONS.items():
        rig.animation_data_create().action = bpy.data.actions.new(name)
        rig.animation_data.action.use_fake_user = True
        for bone, angles in ((rig.pose.bones[key], value) for key, value in swings.items()):
            bone.rotation_mode = "XYZ"
            for number, angle in enumerate(angles):
                bone.rotation_euler.x = -math.radians(angle)
                bone.keyframe_insert("rotation_euler", frame=1 + 4 * number)


for old in [each for each in bpy.context.scene.objects if each.type == "MESH"]:
    bpy.data.objects.remove(old)
knight = add_rig()
add_parts(knight)
add_actions(knight)
knight.select_set(True)
bpy.context.view_layer.objects.active = knight
