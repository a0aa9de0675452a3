"""Whatever moves in Blender moves in the sheet. Each test renders many subjects in one go."""

import bpy
import numpy as np
import pytest
from scenes import box, keyed, of_type, robot, select
from sheets import BLUE, GREEN, RED, UNIT, part, read, render, sheet_settings, size

COLOURS = {RED: (0.8, 0.02, 0.02), GREEN: (0.02, 0.8, 0.02), BLUE: (0.02, 0.05, 0.8)}


@pytest.fixture(autouse=True)
def settings():
    own = sheet_settings()
    own.samples, bpy.context.scene.frame_end = 2, 5
    return own


@pytest.fixture
def found(addon):
    """Selects these. -> each subject's name, and its members' or its clips' names."""

    def find(*objects, clips=False):
        select(*objects)
        subjects = addon("sprites.subjects").find_subjects(bpy.context)
        if clips:
            return {each.name: [clip.name for clip in each.clips] for each in subjects}
        return {each.name: {name for name, _ in each.members} for each in subjects}

    return find


def cube(name, colour=BLUE, at=(0, 0, 0.5), side=1, parent=None):
    made = box(name, at, (side,) * 3, COLOURS[colour])
    made.parent = parent
    return made


def link(name, data=None, parent=None):
    made = bpy.data.objects.new(name, data)
    bpy.context.scene.collection.objects.link(made)
    made.parent = parent
    return made


def key_slot(action, holder, target, path, values, name=None):
    """In a new slot of that action, which `holder` is left playing."""
    data = holder.animation_data_create()
    data.action = action
    data.action_slot = action.slots.new(holder.id_type, name or holder.name)
    for frame, value in values.items():
        setattr(target, path, value)
        target.keyframe_insert(path, frame=frame)


def base_colour(owner):
    """-> what holds its animation, and the socket."""
    material = owner.active_material
    return material.node_tree, of_type("BSDF_PRINCIPLED", material)[0].inputs["Base Color"]


def walker(name):
    """With the actions `walk` and, made last and active, `act`."""
    made = cube(name)
    keyed(made, f"{name}|walk", made, "location", {1: (0, 0, 0), 3: (0, 0, 0.5)}).use_fake_user = 1
    return made, keyed(made, f"{name}|act", made, "location", {1: (0, 0, 0), 5: (0, 0, 0.25)})


def geometry_nodes(owner):
    """-> a tree whose Set Position node passes the mesh on, and that node."""
    tree = bpy.data.node_groups.new("nodes", "GeometryNodeTree")
    for way in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=way, socket_type="NodeSocketGeometry")
    kinds = "NodeGroupInput", "GeometryNodeSetPosition", "NodeGroupOutput"
    first, move, last = map(tree.nodes.new, kinds)
    tree.links.new(first.outputs[0], move.inputs[0])
    tree.links.new(move.outputs[0], last.inputs[0])
    owner.modifiers.new("nodes", "NODES").node_group = tree
    return tree, move


def shows(name, colour):
    return {
        clip: [bool(len(part(frame, colour))) for frame in frames]
        for clip, frames in read(name)[0].items()
    }


def moves(name, clip):
    frames = read(name)[0][clip]
    return len(frames) > 1 and np.abs(frames[0] - frames[1]).max() > 0.5


def test_keyed_and_driven_visibility_plays_whatever_shows_at_the_playhead(settings):
    blinking = {1: True, 3: False, 5: True}
    keyed_, action = walker("Keyed")
    flash = cube("flash", RED, (2, 0, 0.5), 0.5, keyed_)
    key_slot(action, flash, flash, "hide_render", blinking)
    flash.keyframe_insert("hide_viewport", frame=1)
    flash.animation_data.action = None  # not assigned, and so visible in no frame of the scene
    flash.hide_render = True
    cube("never", GREEN, (500, 0, 0), parent=keyed_).hide_render = True  # too far for a frame

    driven, action = walker("Driven")
    flash = cube("flash", RED, (2, 0, 0.5), 0.5, driven)
    for driven["off"], frame in ((1, 1), (0, 3), (1, 5)):
        driven.keyframe_insert('["off"]', frame=frame)
    for path in ("hide_render", "hide_viewport"):
        driver = flash.driver_add(path).driver
        driver.type, target = "SUM", driver.variables.new().targets[0]
        target.id, target.data_path = driven, '["off"]'

    instanced, action = walker("Instanced")
    sparks, spark = bpy.data.collections.new("sparks"), cube("spark", RED, (2, 0, 0.5), 0.5)
    spark.users_collection[0].objects.unlink(spark)
    sparks.objects.link(spark)
    burst = link("burst", parent=instanced)
    burst.instance_type, burst.instance_collection = "COLLECTION", sparks
    key_slot(action, burst, burst, "hide_render", {1: True, 3: False})
    key_slot(action, spark, spark, "hide_render", {1: False, 5: True})

    ghost = cube("Ghost", RED)
    keyed(ghost, "haunt", ghost, "hide_render", {1: True, 3: False, 7: True})
    runner = cube("Runner")
    keyed(runner, "run", runner, "location", {1: (0, 0, 0), 3: (4, 0, 0)})
    flash = cube("flash", RED, (2, 0, 0.5), 0.5, runner)
    key_slot(runner.animation_data.action, flash, flash, "hide_render", {1: True, 3: False})
    select(keyed_, driven, instanced, ghost, runner)
    bpy.context.scene.frame_set(3)
    settings.in_place = True
    render()
    for name in ("Keyed", "Driven", "Instanced"):
        assert shows(name, RED) == {"act": [False, True, False], "walk": [False, False]}, name
    assert shows("Ghost", RED) == {"haunt": [False, True, True]}
    assert len({part(frame, BLUE)[:, 1].min() for frame in read("Runner")[0]["run"]}) == 1


def test_a_scene_light_that_is_keyed_on_lights_its_frames(settings):
    bpy.ops.object.light_add(type="SUN", rotation=(1.5, 0, 0))
    keyed(sun := bpy.context.object, "bolt", sun, "hide_render", {3: False, 1: True})
    select(cube("Crate"))
    settings.lighting, settings.actions, scene = "SCENE", "TIMELINE", bpy.context.scene
    scene.world, scene.frame_end, scene.cycles.use_denoising = None, 3, False
    render()
    assert shows("Crate", BLUE) == {"timeline": [False, True]}


def test_an_actions_slots_play_with_it_and_in_no_other(addon):
    red, blue = (*COLOURS[RED], 1), (*COLOURS[BLUE], 1)
    hurt, action = walker("Hurt")
    key_slot(action, *base_colour(hurt), "default_value", {1: blue, 3: red, 5: blue})
    flame = cube("flame", GREEN, (1, 0, 0.5), 0.5, hurt)
    keyed(flame, "flicker", flame, "hide_render", {1: False, 3: True})

    swollen, action = walker("Swollen")
    swollen.shape_key_add()
    key = swollen.shape_key_add()
    for point in key.data:
        point.co.x *= 2
    key_slot(action, swollen.data.shape_keys, key, "value", {1: 0, 3: 1, 5: 0})
    swollen.data.shape_keys.animation_data.action = None

    lit, action = walker("Lit")
    lamp = link("lamp", bpy.data.lights.new("lamp", "POINT"), lit)
    lamp.location, lamp.data.color = (0, -1.5, 0.5), (1, 0, 0)
    key_slot(action, lamp.data, lamp.data, "energy", {1: 0, 3: 3000, 5: 0})

    stretched, action = walker("Stretched")
    tree, move = geometry_nodes(stretched)
    offsets = {1: (0, 0, 0), 3: (1, 0, 0), 5: (0, 0, 0)}
    key_slot(action, tree, move.inputs["Offset"], "default_value", offsets)
    tree.animation_data.nla_tracks.new().strips.new("act", 1, action)
    tree.animation_data.action = None

    unsure, action = walker("Unsure")
    cube("hat", parent=unsure)
    key_slot(action, *base_colour(unsure), "default_value", {1: red}, name="tint")
    base_colour(unsure)[0].animation_data_clear()
    select(hurt, swollen, lit, stretched, unsure)
    bpy.context.scene.frame_set(3)
    render()

    flashes = {"act": [False, True, False], "walk": [False, False]}
    assert shows("Hurt", RED) == flashes | {"flicker": [False, True]}
    assert shows("Hurt", GREEN)["walk"] == [True, False]
    assert shows("Lit", RED) == flashes
    for name in ("Swollen", "Stretched"):
        takes = read(name)[0]
        right = {clip: [part(f, BLUE)[:, 1].max() for f in takes[clip]] for clip in takes}
        assert {clip: [x > right["walk"][0] for x in right[clip]] for clip in right} == flashes
    assert "slot tint of Unsure|act was not played" in addon("tasks").latest["sprites"].message


def test_what_is_animated_with_no_objects_action_plays(addon, settings):
    crystal = cube("Crystal")
    tree, socket = base_colour(crystal)
    keyed(tree, "glow", socket, "default_value", {1: (0, 0, 1, 1), 3: (1, 0, 0, 1)})
    unslotted, _ = walker("Unslotted")
    unslotted.animation_data.action_slot.name_display = "imported"
    unslotted.animation_data.action_slot = None
    cube("Driven").driver_add("location", 2).driver.expression = "frame / 4"

    tree, move = geometry_nodes(cube("Timed"))
    clock = tree.nodes.new("GeometryNodeInputSceneTime")
    tree.links.new(clock.outputs["Frame"], move.inputs["Offset"])
    tree, move = geometry_nodes(cube("Simulated"))
    move.inputs["Offset"].default_value = (0, 0, 0.25)
    enter, leave = (tree.nodes.new(f"GeometryNodeSimulation{n}") for n in ("Input", "Output"))
    enter.pair_with_output(leave)
    first, last = move.inputs[0].links[0].from_node, move.outputs[0].links[0].to_node
    for a, b in ((first, enter), (enter, move), (move, leave), (leave, last)):
        tree.links.new(a.outputs["Geometry"], b.inputs["Geometry"])

    hooked, hook = cube("Hooked"), link("hook")
    modifier = hooked.modifiers.new("hook", "HOOK")
    modifier.object = hook
    modifier.vertex_indices_set([0, 1])
    keyed(hook, "tug", hook, "location", {1: (0, 0, 0), 3: (-1, 0, 0)})
    cube("Flag").modifiers.new("cloth", "CLOTH")
    select(*bpy.context.scene.objects)
    render()
    assert shows("Crystal", RED) == {"glow": [False, True]}
    clips = {"Unslotted": "act", "Driven": "timeline", "Timed": "timeline", "Hooked": "tug"}
    assert {name for name, clip in clips.items() if moves(name, clip)} == set(clips)
    tops = [part(frame, BLUE)[:, 0].min() for frame in read("Simulated")[0]["timeline"]]
    assert np.diff(tops) == pytest.approx([-UNIT / 2] * 2, abs=1)
    assert list(read("Flag")[0]) == ["still"]
    assert "Flag has a simulation that is not baked" in addon("tasks").latest["sprites"].message


def test_grease_pencil_plays_each_drawing():
    bpy.ops.object.grease_pencil_add(type="EMPTY")
    layer, bpy.context.scene.frame_end = bpy.context.object.data.layers.new("lines"), 250
    for frame in (3, 5, 7):
        drawing = layer.frames.new(frame).drawing
        drawing.add_strokes([2])
        for point, x in zip(drawing.strokes[0].points, (0, frame / 2), strict=True):
            point.position, point.radius, point.opacity = (x, 0, 0), 0.125, 1
    name = bpy.context.object.name
    render()
    widths = [size(frame)[1] / UNIT for frame in read(name)[0]["drawings"]]
    assert widths == pytest.approx([1.75, 2.75, 3.75], abs=0.13)


def constrain(owner, kind, target, bone=""):
    constraint = owner.constraints.new(kind)
    holder = constraint.targets.new() if kind == "ARMATURE" else constraint
    holder.target = target
    if bone:
        holder.subtarget = bone
    return constraint


def test_a_sword_that_is_tied_to_the_hand_is_swung():
    rig, sword = robot(), box("Sword", (2, 0, 1), (1, 0.1, 0.25), COLOURS[RED])
    bpy.context.scene.frame_set(1)
    constraint = constrain(sword, "CHILD_OF", rig, "arm")
    constraint.inverse_matrix = rig.pose.bones["arm"].matrix.inverted()
    select(rig, sword)
    render()
    first, last = (part(frame, RED) for frame in read("Robot")[0]["wave"])
    assert first[:, 1].max() > last[:, 1].max() + UNIT
    assert last[:, 0].min() < first[:, 0].min() - UNIT


def test_which_ties_make_one_figure(found):
    rig = robot()
    body, figure = bpy.data.objects["body"], found(rig)["Robot"]
    lattice = link("lattice", bpy.data.lattices.new("lattice"), rig)
    tied = {lattice}
    kinds = ("CHILD_OF", "ARMATURE", "COPY_LOCATION", "COPY_ROTATION", "COPY_TRANSFORMS")
    for kind in (*kinds, "STRETCH_TO", "TRANSFORM", "LIMIT_DISTANCE", "PIVOT"):
        tied.add(prop := link(kind, body.data))
        constrain(prop, kind, rig, "arm")
    for kind, name, target in [
        ("HOOK", "object", rig),
        ("LATTICE", "object", lattice),
        ("MESH_DEFORM", "object", body),
        ("SURFACE_DEFORM", "target", body),
        ("SHRINKWRAP", "target", body),
    ]:
        tied.add(prop := link(kind, body.data))
        setattr(prop.modifiers.new(kind, kind), name, target)
    figure |= {each.name for each in tied}
    turret, dropped, ground = (link(name, body.data) for name in ("turret", "dropped", "ground"))
    constrain(turret, "TRACK_TO", rig)
    constrain(dropped, "CHILD_OF", rig).enabled = False
    constrain(rig, "FLOOR", ground)
    assert all(found(each) == {"Robot": figure} for each in (rig, *tied))
    assert set(found(*bpy.context.scene.objects)) == {"Robot", "turret", "dropped", "ground"}
    assert found(turret, clips=True) == {"turret": ["timeline"]}

    # These may be props or scenery, so they join only when they are selected too.
    staff, aura = link("staff", body.data), link("aura", body.data)
    constrain(rig.pose.bones["arm"], "IK", staff)
    aura.driver_add("scale", 0).driver.variables.new().targets[0].id = rig
    assert found(rig) == {"Robot": figure}
    assert found(rig, staff, aura) == {"Robot": figure | {"staff", "aura"}}
    constrain(rig, "COPY_LOCATION", other := link("Twin", rig.data))
    constrain(other, "COPY_ROTATION", rig)
    assert found(rig, other) == {"Robot": figure | {"Twin"}}


def test_a_shared_control_joins_no_figures_and_lends_them_its_action(found):
    wind, trees = link("wind", bpy.data.lattices.new("wind")), [cube("oak"), cube("elm")]
    for tree in trees:
        tree.modifiers.new("wind", "LATTICE").object = wind
    keyed(wind, "sway", wind, "location", {1: (0, 0, 0), 3: (1, 0, 0)})
    assert found(wind, *trees, clips=True) == {"elm": ["sway"], "oak": ["sway"]}
