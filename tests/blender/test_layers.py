"""One material over another."""

from pathlib import Path

import bpy
import numpy as np
import pytest
from scenes import (
    control,
    floor_under_a_camera,
    generate,
    look,
    measure,
    node,
    of_type,
    paint,
    pixels,
    select,
    show,
    source,
)


def add_layer(**settings):
    assert bpy.ops.texgen.add_layer(**{"material": "sand", "size": "32"} | settings) == {"FINISHED"}


@pytest.fixture
def block(default_scene):
    floor_under_a_camera()
    bpy.data.objects.remove(bpy.context.object)
    bpy.ops.mesh.primitive_cube_add(size=4, location=(0, 0, 7))
    look((0, 1, 0), (0, 0, 7), 3.9)
    return generate()


def test_it_fills_the_joints_first_and_its_coverage_runs_from_none_to_all(block):
    add_layer(where="JOINTS")
    show("Relief")
    height = measure()[..., 0]
    show("Mask", "mix 1")
    mask = measure()[..., 0]
    assert 0.05 < mask.mean() < 0.5
    assert height[mask > 0.5].mean() < height[mask < 0.5].mean() - height.std()
    for share in (0, 1):
        control("Coverage", "mix 1").default_value = share
        assert (measure() == share).all()


def test_it_keeps_to_the_ground_or_to_what_faces_up(block):
    add_layer(where="GROUND", coverage=1)
    add_layer(where="SLOPE", coverage=1)
    show("Mask", "mix 1")
    mask = measure()
    assert mask[:16].max() == 0
    assert mask[-2:].mean() > 0.9
    show("Mask", "mix 2")
    assert measure().max() == 0
    look((0, 0.001, -1), (0, 0, 7), 3.9)
    assert measure().min() == 1
    with pytest.raises(RuntimeError, match="2 layers at most"):
        add_layer()


def test_a_painted_mask_shows_it_on_a_bare_cube_and_is_saved(block):
    add_layer(where="PAINT")
    uvs = [uv.vector[:] for uv in bpy.context.object.data.uv_layers[0].uv]
    assert bpy.ops.texgen.paint_mask() == {"FINISHED"}
    assert bpy.context.mode == "PAINT_TEXTURE"
    assert bpy.context.tool_settings.image_paint.brush.color[:] == (1, 1, 1)
    show("Mask", "mix 1")
    assert measure().max() == 0
    mesh, picture = bpy.context.object.data, np.zeros((1024, 1024, 3))
    front = next(face for face in mesh.polygons if face.normal.y < -0.9)
    corners = np.array([mesh.uv_layers.active.uv[i].vector for i in front.loop_indices]) * 1024
    (left, bottom), (right, top) = corners.min(0).astype(int), corners.max(0).astype(int)
    picture[::-1][bottom : top + 1, left : right + 1] = 1
    paint(bpy.context.tool_settings.image_paint.canvas, picture)
    bpy.ops.wm.save_mainfile(filepath=str(Path("scene.blend").resolve()))
    bpy.ops.wm.revert_mainfile()
    assert measure().min() == 1
    look((0, -1, 0), (0, 0, 7), 3.9)
    assert measure().max() == 0
    assert [uv.vector[:] for uv in bpy.context.object.data.uv_layers[0].uv] == uvs


def test_a_mesh_with_no_room_for_a_mask_gets_one_line(block):
    add_layer()
    for _ in range(7):
        bpy.context.object.data.uv_layers.new()
    with pytest.raises(RuntimeError, match="room for one more UV map"):
        bpy.ops.texgen.paint_mask()


def test_it_outlives_a_new_seed_and_leaves_nothing_when_removed(block):
    images = bpy.data.images.keys()
    add_layer()
    add_layer(material="cliff")
    generate(seed=2)
    shader = of_type("BSDF_PRINCIPLED")[0]
    bpy.ops.texgen.remove_layer(layer=1)
    assert source(shader.inputs["Normal"]) == node("mix 2")
    assert source(node("mix 2").inputs["Under Normal"]) == node("material")
    bpy.ops.texgen.remove_layer(layer=1)
    assert source(shader.inputs["Base Color"]) == node("material")
    assert bpy.data.images.keys() == images


@pytest.mark.parametrize("relief", ["BUMP", "DISPLACEMENT"])
def test_the_largest_shader_fits_cycles(block, relief):
    """Past its stack, Cycles shows nothing."""
    cube = bpy.context.object
    bpy.ops.mesh.primitive_cylinder_add()
    bpy.ops.mesh.primitive_monkey_add()
    select(*bpy.context.scene.objects)
    bpy.context.view_layer.objects.active = cube
    generate(relief=relief, no_repeats=True, size="32", rotation=1)
    bpy.data.objects["Sun"].rotation_euler = 1.2, 0, 0
    assert measure(8).mean() > 0.1 * pixels(node("color").image).mean() ** 2.2
    add_layer(rotation=2)
    add_layer(material="cliff", where="GROUND", rotation=0.3, keep_level=False)
    assert measure(8).mean() > 0.1 * pixels(node("color").image).mean() ** 2.2
