"""Export Maps, Make Plain for Export, and Blender's own exporters."""

import json
from pathlib import Path

import bpy
import numpy as np
import pytest
from scenes import (
    control,
    everything,
    floor_under_a_camera,
    generate,
    load,
    look,
    measure,
    node,
    paint,
    pixels,
    select,
    show,
)


def export(**options):
    assert bpy.ops.texgen.export_maps(directory="out", **options) == {"FINISHED"}
    return {path.name for path in Path("out").iterdir()}


def test_each_engine_gets_the_maps_that_blender_shows():
    generate(material="cliff", invert_height=True)
    for engine, own in {"godot": "tres", "unity": "mat", "gltf": "glb", "plain": "png"}.items():
        assert f"{engine}.{own}" in export(engine=engine, filename=engine)
        for role in ("normal", "height", "roughness", "ao"):
            assert (load(f"out/{engine}_{role}.png") == pixels(node(role).image)).all()
        assert (load(f"out/{engine}.png") == pixels(node("color").image)).all()
    export(engine="unreal", filename="unreal.png")
    green = pixels(node("normal").image)[..., 1]
    assert np.allclose(load("out/unreal_normal.png")[..., 1], 1 - green, atol=1e-6)


def test_unsaved_paint_is_exported_and_a_deleted_map_is_derived():
    generate()
    paint(node("color").image, np.full((128, 128, 3), 0.2))
    paint(node("height").image, np.full((128, 128, 3), 0.25))
    node("ao").id_data.nodes.remove(node("ao"))
    assert "Material_ao.png" in export(engine="godot")
    assert np.allclose(load("out/Material.png")[..., :3], 0.2, atol=0.003)
    assert np.allclose(load("out/Material_height.png")[..., :3], 0.25, atol=0.003)
    assert node("color").image.is_dirty


def test_files_are_replaced_only_when_asked():
    generate().name = "../wall: é"
    Path("out").mkdir()
    mine = Path("out/_._wall_ é_normal.png")
    mine.write_text("mine")
    assert "_._wall_ é-2.png" in export()
    assert mine.read_text() == "mine"
    export(replace=True)
    assert load(mine).shape == (128, 128, 4)


def test_nothing_to_export_or_nowhere_to_write_gets_one_line():
    with pytest.raises(RuntimeError, match="Generate a texture first"):
        export()
    generate()
    Path("out").write_text("a file")
    with pytest.raises(RuntimeError, match="out: File exists"):
        export()


def test_exported_maps_hold_what_the_live_controls_show():
    floor_under_a_camera()
    grade = {"exposure": -0.7, "hue": 1.0, "saturation": 1.6, "normal_strength": 2, "metallic": 0.6}
    generate(size="32", projection="SQUARE", tiling=1 / 32, glossiest=0.1, dullest=0.3, **grade)
    control("Depth").default_value *= 0.8
    export(filename="a")
    decoded = {
        "Base Color": (
            "a",
            lambda x: np.where(x > 0.04045, ((x + 0.055) / 1.055) ** 2.4, x / 12.92),
        ),
        "Roughness": ("a_roughness", lambda x: x),
        "Metallic": ("a_metallic", lambda x: x),
        "Normal": ("a_normal", lambda x: 2 * x - 1),
    }
    for output, (name, decode) in decoded.items():
        show(output)
        assert np.abs(measure(32) - decode(load(f"out/{name}.png")[..., :3])).max() < 0.02, output
    roughness = load("out/a_roughness.png")[..., 0]
    assert (roughness.min(), roughness.max()) == pytest.approx((0.1, 0.3), abs=0.01)
    assert np.abs(load("out/a.png") - pixels(node("color").image)).mean() > 0.03


def test_variants_and_layers_are_exported_too():
    generate(no_repeats=True, size="64")
    bpy.ops.texgen.add_layer(material="sand", size="64")
    assert export(filename="a") >= {"a.png", "a_1_normal.png", "a_2.png", "a_layer1_height.png"}


def apply_scale():
    """Blender's Normal Map node is skewed by an uneven scale, which engines normalise away."""
    bpy.ops.object.transform_apply(location=False, rotation=False)


def yard(**settings):
    """One material on a turned wall, a pillar, a roof and a plane with an artist's UVs."""
    floor_under_a_camera().rotation_euler = 1.0, 0.7, 0
    unwrapped = bpy.context.object
    unwrapped.location, unwrapped.rotation_euler = (1, 0, -1), (1.2, 0, 0)
    for uv in unwrapped.data.uv_layers[0].uv:
        uv.vector = 0.13 + 0.7 * uv.vector.y, 0.9 - 0.7 * uv.vector.x
    add = bpy.ops.mesh
    add.primitive_cube_add(location=(-1, 0, 1), rotation=(0, 0, 0.4), calc_uvs=False)
    bpy.context.object.scale = 0.9, 0.1, 0.8
    add.primitive_cylinder_add(location=(1, 0, 1), radius=0.8, depth=1.7, vertices=64)
    add.primitive_cube_add(location=(-1, 0, -1), size=1.3, rotation=(0.6, 0, 0))
    select(*bpy.context.scene.objects)
    look((0, 1, 0), across=4)
    return generate(width=12, **settings)


@pytest.mark.parametrize("settings", [{}, {"rotation": 0.5, "scale_x": 2, "exposure": -1}])
def test_gltf_looks_as_the_material_does_and_leaves_the_scene_alone(settings):
    yard(**settings)
    live, before, file = measure(64), everything(), str(Path("yard.gltf").resolve())
    meshes = bpy.data.meshes.keys()
    bpy.ops.export_scene.gltf(filepath=file, export_format="GLTF_SEPARATE")
    assert (everything(), bpy.data.meshes.keys()) == (before, meshes)
    assert {each["name"] for each in json.loads(Path(file).read_bytes())["materials"]} == {"bricks"}
    bpy.data.batch_remove([each for each in bpy.data.objects if each.type == "MESH"])
    bpy.ops.import_scene.gltf(filepath=file)
    apply_scale()
    assert np.median(np.abs(measure(64) - live)[live > 0]) < 0.03 * live[live > 0].std()
    assert np.abs(measure(64) - live).mean() < 0.1 * live.std()


def test_gltf_gets_the_bare_maps_where_the_add_on_is_missing(addon, monkeypatch):
    generate()
    monkeypatch.setattr(addon("textures.gltf").wiring, "group", lambda material: None)
    file = Path("cube.gltf").resolve()
    bpy.ops.export_scene.gltf(filepath=str(file), export_format="GLTF_SEPARATE")
    gltf = json.loads(file.read_bytes())
    slots = gltf["materials"][0] | gltf["materials"][0]["pbrMetallicRoughness"]
    for slot, role in (("normalTexture", "normal"), ("baseColorTexture", "color")):
        name = gltf["images"][gltf["textures"][slots[slot]["index"]]["source"]]["uri"]
        assert (load(name) == pixels(node(role).image)).all()


def test_a_plain_copy_looks_the_same_and_reaches_fbx():
    material = yard()
    unwrapped = bpy.data.objects["Plane"]
    live, uvs = measure(64), [uv.vector[:] for uv in unwrapped.data.uv_layers[0].uv]
    assert bpy.ops.texgen.make_plain() == {"FINISHED"}
    apply_scale()
    assert np.abs(measure(64) - live).mean() < 0.1 * live.std()
    assert [uv.vector[:] for uv in unwrapped.data.uv_layers[0].uv] == uvs
    assert material.use_fake_user
    bpy.ops.export_scene.fbx(filepath=str(Path("yard.fbx").resolve()))
    assert b"bricks_normal.png" in Path("yard.fbx").read_bytes()


def modelled():
    """A wall that owes its end to modifiers, a text, and a fence that is a curve."""
    floor_under_a_camera().rotation_euler = 1.0, 0.7, 0
    wall = bpy.context.object
    wall.location, wall.rotation_euler = (-1, 0, 0), (0, np.pi / 2, 0)
    wall.modifiers.new("thick", "SOLIDIFY").thickness = 1
    nodes = bpy.data.node_groups.new("as it is", "GeometryNodeTree")
    for end in ("INPUT", "OUTPUT"):
        nodes.interface.new_socket("Geometry", in_out=end, socket_type="NodeSocketGeometry")
    start, end = (nodes.nodes.new(f"NodeGroup{each}") for each in ("Input", "Output"))
    nodes.links.new(start.outputs[0], end.inputs[0])
    wall.modifiers.new("nodes", "NODES").node_group = nodes
    bpy.ops.object.text_add(radius=2.5, location=(-0.5, 0, 0), rotation=(np.pi / 2, 0, 0))
    bpy.context.object.data.body, bpy.context.object.data.extrude = "M", 0.1
    bpy.ops.curve.primitive_nurbs_path_add(location=(0, 0, -1.5))
    bpy.context.object.data.extrude = 0.4
    select(*bpy.context.scene.objects)
    look((0, 1, 0), across=4)
    generate(width=12)


@pytest.mark.parametrize("way", ["gltf", "plain"])
def test_faces_from_modifiers_curves_and_text_are_exported_as_they_look(way):
    modelled()
    live, before, file = measure(64), everything(), str(Path("yard.glb").resolve())
    if way == "gltf":
        data = bpy.data.meshes.keys(), bpy.data.curves.keys()
        bpy.ops.export_scene.gltf(filepath=file, export_apply=True)
        assert (everything(), (bpy.data.meshes.keys(), bpy.data.curves.keys())) == (before, data)
        bpy.data.batch_remove([each for each in bpy.data.objects if each.active_material])
        bpy.ops.import_scene.gltf(filepath=file)
    else:
        bpy.ops.texgen.make_plain()
        assert bpy.data.meshes["Plane old"].use_fake_user
    assert np.abs(measure(64) - live).mean() < 0.1 * live.std()


def test_linked_duplicates_stay_one_mesh_in_gltf():
    generate()
    bpy.ops.object.duplicate(linked=True)
    bpy.context.object.location.x += 3
    bpy.ops.export_scene.gltf(filepath=str(Path("a.gltf").resolve()), export_format="GLTF_SEPARATE")
    assert len(json.loads(Path("a.gltf").read_bytes())["meshes"]) == 1
