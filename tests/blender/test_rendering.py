"""Render Sheets."""

import json
import time
from pathlib import Path

import bpy
import numpy as np
import pytest
from scenes import (
    box,
    coloured,
    everything,
    finish,
    keyed,
    load,
    new_image,
    of_type,
    robot,
    select,
)
from sheets import BLUE, GREEN, RED, UNIT, part, read, render, sheet_settings, size


@pytest.fixture
def settings():
    return sheet_settings()


def test_each_action_of_each_object_from_each_direction(settings):
    rig, crate = robot(), box("Crate", (0, 0, 0.5), (1, 1, 1))
    rig.location, crate.location = (5, 3, 1), (5, 1, 1)  # the crate hides the robot's legs
    box("unselected", (5, 0, 2), (3, 0.1, 3))
    select(bpy.data.objects["nose"], crate)
    settings.directions, settings.step = "4", 1
    bpy.context.scene.frame_set(3)  # with the arm up, which `hop` must not show
    before = everything()
    render()
    assert everything() == before

    takes, record = read("Robot")
    assert {name: len(frames) for name, frames in takes.items()} == {
        f"{action}_{facing}": count
        for action, count in (("hop", 4), ("wave", 3))
        for facing in "senw"
    }
    assert record["animations"][0]["durations"] == [42] * 4
    assert len({frame.shape for frames in takes.values() for frame in frames}) == 1
    height, width = takes["hop_s"][0].shape[:2]
    ((across, down),) = {tuple(each["pivot"]) for each in record["frames"]}
    assert takes["hop_s"][0][0, 0, 3] == 0
    assert part(takes["hop_e"][0], RED)[:, 1].min() > width / 2
    assert part(takes["hop_w"][0], RED)[:, 1].max() < width / 2
    assert not len(part(takes["hop_n"][0], RED))
    feet = [part(frame, BLUE)[:, 0].max() + 1 for frame in takes["hop_s"]]
    assert (across, feet[0], feet[2]) == pytest.approx((0.5, down * height, feet[0] - UNIT / 2))
    arms = [np.ptp(part(f, GREEN), axis=0) for f in (takes["hop_s"][0], takes["wave_s"][2])]
    assert [tall > wide for tall, wide in arms] == [False, True]
    assert size(takes["hop_s"][0])[0] == 1.5 * UNIT
    assert [size(frames[0]) for frames in read("Crate")[0].values()] == [(UNIT, UNIT)] * 4


@pytest.mark.parametrize("lighting", ["STUDIO", "SCENE"])
def test_light_and_normals_are_the_cameras_from_all_eight_directions(settings, lighting):
    bpy.ops.object.light_add(type="SUN", rotation=(0.8, 0, -0.9))
    bpy.ops.mesh.primitive_uv_sphere_add()
    bpy.ops.object.shade_smooth()
    settings.directions, settings.elevation, settings.normals = "8", 0.5, True
    settings.lighting, bpy.context.scene.cycles.use_denoising = lighting, False
    render()
    colours, normals = read("Sphere")[0], read("Sphere", "_normal")[0]
    assert list(colours) == [f"still_{f}" for f in ("s", "se", "e", "ne", "n", "nw", "w", "sw")]
    for (frame,), (normal,) in zip(colours.values(), normals.values(), strict=True):
        y, x = (
            np.indices(frame.shape[:2]) + 0.5 - np.reshape(frame.shape[:2], (2, 1, 1)) / 2
        ) / UNIT
        inner = x**2 + y**2 < 0.8
        assert np.abs(normal[..., :2] * 2 - 1 - np.dstack([x, -y]))[inner].max() < 0.08
        assert frame[inner & (x < -0.4), 0].mean() > frame[inner & (x > 0.4), 0].mean() + 0.05


def test_pixel_art_has_hard_edges_and_one_palette(settings):
    rig = robot()
    bpy.ops.mesh.primitive_uv_sphere_add()
    select(rig, coloured(bpy.context.object, (0.8, 0.6, 0.05)))
    settings.pixel, settings.colours, settings.elevation, settings.facing = True, 8, 0.5, "se"
    render()
    both = np.concatenate([load(f"out/{name}.png").reshape(-1, 4) for name in ("Robot", "Sphere")])
    assert set(both[:, 3]) == {0, 1}
    assert 4 < len(np.unique(both[both[:, 3] == 1], axis=0)) <= 8

    Path("mine.hex").write_text("100010\nff0000\n00ff00\n0000ff\n")
    settings.palette, settings.outline = str(Path("mine.hex").resolve()), True
    select(rig)
    render()
    frame = read("Robot-2")[0]["wave"][0]
    used = {
        bytes((rgb * 255).round().astype(np.uint8)).hex() for rgb in frame[frame[..., 3] > 0, :3]
    }
    assert used == {"100010", "ff0000", "00ff00", "0000ff"}


def test_a_walk_away_can_stay_in_place_and_play_once(settings):
    crate = box("Crate", (0, 0, 0.5), (1, 1, 1))
    keyed(crate, "slide", crate, "location", {1: (0, 0, 0), 2: (2, 0, 0)})
    settings.once, settings.format = "slide", "frames"
    render()
    assert load("out/Crate/slide_1.png").shape[1] >= 5 * UNIT
    record = json.loads(Path("out/Crate/frames.json").read_bytes())["texgen"]
    assert record["animations"][0]["repeat"] == 1
    settings.in_place = settings.replace = True
    render()
    assert load("out/Crate/slide_1.png").shape[1] <= UNIT + 2


def test_unsaved_paint_shows_and_nothing_is_cut_off(settings):
    bpy.ops.mesh.primitive_uv_sphere_add(radius=0.25)
    material = coloured(bpy.context.object, (1, 1, 1)).active_material
    tree, material.displacement_method = material.node_tree, "DISPLACEMENT"
    texture, swelling = (tree.nodes.new(f"ShaderNode{n}") for n in ("TexImage", "Displacement"))
    texture.image = new_image("paint", np.full((4, 4, 3), [0.1, 0.9, 0.1]))
    swelling.inputs["Height"].default_value = swelling.inputs["Scale"].default_value = 1
    tree.links.new(texture.outputs[0], of_type("BSDF_PRINCIPLED")[0].inputs["Base Color"])
    tree.links.new(swelling.outputs[0], of_type("OUTPUT_MATERIAL")[0].inputs["Displacement"])
    render()
    (frame,) = read("Sphere")[0]["still"]
    assert size(frame) == pytest.approx((1.5 * UNIT, 1.5 * UNIT), abs=1)
    assert len(part(frame, GREEN)) > UNIT**2
    assert texture.image.is_dirty


def test_a_linked_object_renders_and_a_switch_keyed_in_one_action_stays_in_it(settings):
    rock = box("Rock", (0, 0, 0.5), (1, 1, 1))
    group, path = bpy.data.collections.new("rocks"), str(Path("rocks.blend").resolve())
    group.objects.link(rock)
    bpy.data.libraries.write(path, {group})
    bpy.data.batch_remove([rock, group])
    with bpy.data.libraries.load(path, link=True) as (_, wanted):
        wanted.collections = ["rocks"]
    bpy.ops.object.collection_instance_add(collection="rocks")
    pile = bpy.context.object
    pile["tall"] = 1.0
    variable = (driver := pile.driver_add("scale", 2).driver).variables.new()
    driver.type, variable.targets[0].id, variable.targets[0].data_path = "SUM", pile, '["tall"]'
    for pile["tall"], frame in ((1.0, 1), (2.0, 3)):
        pile.keyframe_insert('["tall"]', frame=frame)
    pile.animation_data.action.name, pile.animation_data.action.use_fake_user = "grow", True
    keyed(pile, "idle", pile, "location", {1: (0, 0, 0)})
    pile["tall"] = 1.0
    bpy.ops.wm.save_mainfile(filepath=str(Path("scene.blend").resolve()), relative_remap=True)
    render()
    heights = {name: size(frames[-1])[0] for name, frames in read("rocks")[0].items()}
    assert heights == {"grow": 2 * UNIT, "idle": UNIT}


def test_which_actions_are_an_objects_own(addon, settings):
    def actions():
        subjects = addon("sprites.subjects").find_subjects(bpy.context)
        return {each.name: [clip.name for clip in each.clips] for each in subjects}

    rig, other = robot(), robot()
    hips, body = rig.pose.bones["hips"], bpy.data.objects["body"]
    keyed(rig, "Robot|Robot|spare", hips, "location", {1: (0, 0, 0)}).use_fake_user = True
    keyed(rig, "deleted", hips, "location", {1: (0, 0, 0)})
    rig.animation_data.action = None
    body.shape_key_add()
    keyed(body.data.shape_keys, "blink", body.shape_key_add(), "value", {1: 0, 3: 1})
    bpy.ops.object.camera_add()
    select(rig, body, bpy.context.object)
    assert actions() == {"Robot": ["blink", "hop", "spare"]}
    settings.actions = "FIT"
    assert actions() == {"Robot": ["blink", "hop", "hop.001", "spare", "wave.001"]}
    render()
    assert list(read("Robot")[0]) == actions()["Robot"]
    settings.actions = "TIMELINE"
    select(rig, other)
    assert actions() == {"Robot": ["timeline"], "Robot.001": ["timeline"]}


@pytest.mark.parametrize("ending", ["cancelled", "killed"])
def test_the_scene_and_the_folder_stay_as_they_were_if_it_stops(addon, settings, workers, ending):
    select(robot())
    settings.directions = "8"
    before = everything()
    work = addon("sprites.operators").RenderSheets.work
    task = addon("tasks").Task("sprites", lambda own: work(None, bpy.context, own))
    while not (task.label == "Robot" and task.share > 0):
        assert task.step(), task.message
        time.sleep(0.01)
    if ending == "killed":
        workers[-1].kill()
    else:
        bpy.ops.texgen.cancel(lane="sprites")
    assert finish(task).outcome != "INFO"
    assert everything() == before
    assert [worker.poll() is None for worker in workers] == [True, False]  # the first is warm
    assert (list(Path("out").iterdir()), task.folder.exists()) == ([], False)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"pixels_per_unit": 10_000}, "Robot needs frames of .* lower Pixels per Unit"),
        ({"pixel": True, "palette": "/no/palette.hex"}, "palette.hex: No such file"),
        ({"once": "die"}, "die, which is not among hop, wave"),
        ({"folder": "//sprites/"}, "save that first"),
    ],
)
def test_bad_settings_get_one_line(settings, changes, message):
    select(robot())
    for name, value in changes.items():
        setattr(settings, name, value)
    with pytest.raises(RuntimeError, match=message):
        render()


def test_no_selection_and_untrusted_drivers_are_refused(settings):
    with pytest.raises(RuntimeError, match="Select an object"):
        render()
    crate = box("Crate", (0, 0, 0), (1, 1, 1))
    crate.driver_add("location", 0).driver.expression = "[frame][0]"
    with pytest.raises(RuntimeError, match="Crate has a Python driver"):
        render()
    crate.animation_data_clear()
    of_type("BSDF_PRINCIPLED")[0].inputs["Alpha"].driver_add(
        "default_value"
    ).driver.expression = "[1][0]"
    with pytest.raises(RuntimeError, match="paint has a Python driver"):
        render()
