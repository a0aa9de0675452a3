"""Generate Seamless Texture: from each source, and into whatever the user has."""

import shutil
from itertools import pairwise
from pathlib import Path

import bpy
import numpy as np
import pytest
from scenes import (
    COURSE,
    ROOT,
    control,
    floor_under_a_camera,
    generate,
    load,
    measure,
    new_image,
    node,
    of_type,
    paint,
    pixels,
    render,
    save_picture,
    select,
    source,
    wall,
)

MAPS = ("color", "normal", "height", "roughness", "ao")


def assert_wired(material):
    shader = source(of_type("OUTPUT_MATERIAL", material)[0].inputs["Surface"])
    assert shader.type == "BSDF_PRINCIPLED"
    for name in ("Base Color", "Roughness", "Metallic", "Normal"):
        assert shader.inputs[name].links[0].from_socket == node("material", material).outputs[name]
    assert not shader.inputs["Alpha"].is_linked
    for role in MAPS:
        assert node(role, material).image.packed_file
        assert node(role, material).image.colorspace_settings.is_data == (role != "color")


def links(material):
    ends = ((k.from_node.name, k.to_node.name, k.to_socket.name) for k in material.node_tree.links)
    return set(ends)


def textures():
    return sorted(
        image.name
        for image in bpy.data.images
        if image.type not in ("RENDER_RESULT", "COMPOSITING")
    )


def courses_in_a_metre(addon):
    rows = pixels(node("color").image)[..., 0].mean(1)
    spectrum = np.abs(np.fft.rfft(rows - rows.mean()))
    lowest = np.flatnonzero(spectrum > spectrum.max() / 2)[0]
    tile = addon("textures.tiles").Tile.of(node("material").node_tree)
    return lowest / tile.size[1] * tile.width / control("Width").default_value


def test_it_works_with_no_arguments_on_the_default_scene():
    assert bpy.ops.texgen.generate_texture() == {"FINISHED"}
    material = bpy.data.objects["Cube"].active_material
    assert_wired(material)
    assert len(of_type("BSDF_PRINCIPLED")) == 1
    assert node("color").image.size[:] == (1024, 1024)
    assert node("color").image.colorspace_settings.name == "sRGB"
    assert len(np.unique(pixels(node("height").image))) > 1000
    nodes = sorted(material.node_tree.nodes, key=lambda each: each.location_absolute.x)
    assert [each.type for each in nodes] == ["GROUP", "BSDF_PRINCIPLED", "OUTPUT_MATERIAL"]
    assert all(b.location.x - a.location.x >= a.width for a, b in pairwise(nodes))


def test_a_photo_becomes_a_material(photo):
    assert_wired(generate(source="PHOTO", photo=photo))
    made = pixels(node("color").image)[..., :3]
    assert np.allclose(made.mean((0, 1)), wall().mean((0, 1)), atol=0.03)


def test_the_users_model_becomes_a_material():
    bundled = pixels(node("color", generate(material="cliff")).image)
    shutil.copy(ROOT / "texgen/models/materials/cliff.onnx", "my rock.onnx")
    bpy.ops.wm.save_mainfile(filepath=str(Path("scene.blend").resolve()))
    generate(source="MODEL", model="//my rock.onnx", material="bricks")
    assert node("color").image.name == "my rock_color"
    assert (pixels(node("color").image) == bundled).all()


@pytest.mark.parametrize("kind", ["on disk", "packed", "painted", "float"])
def test_the_selected_image_is_the_source_and_stays_as_it_is(kind, photo):
    if kind in ("painted", "float"):
        is_float = kind == "float"
        linear = ((wall() + 0.055) / 1.055) ** 2.4
        image = new_image("mine", linear if is_float else wall(), float_buffer=is_float)
    else:
        image = bpy.data.images.load(photo)
    if kind == "packed":
        image.pack()
        Path(photo).unlink()
    material = bpy.context.object.active_material
    tree, (shader,) = material.node_tree, of_type("BSDF_PRINCIPLED")
    tree.nodes.active = mine = tree.nodes.new("ShaderNodeTexImage")
    mine.image = image
    tree.links.new(mine.outputs["Color"], shader.inputs["Base Color"])
    before = pixels(image), image.is_dirty

    assert_wired(generate(source="NODE"))
    made = pixels(node("color").image)[..., :3]
    assert np.allclose(made.mean((0, 1)), before[0][..., :3].mean((0, 1)), atol=0.03)
    assert not node("color").image.colorspace_settings.name.startswith("sRGB") or kind != "float"
    assert (source(shader.inputs["Base Color"]), mine.image, tree.nodes.active) == (
        mine,
        image,
        mine,
    )
    assert (pixels(image) == before[0]).all()
    assert image.is_dirty == before[1]


def test_scanned_maps_beside_a_photo_are_wired_and_leave_with_it(photo):
    save_picture(photo.replace(".png", "_metallic.png"), np.ones_like(wall()))
    generate(source="PHOTO", photo=photo)
    assert pixels(node("metallic").image).min() == control("Metallic").default_value == 1
    generate(source="MATERIAL")
    assert control("Metallic").default_value == 0
    assert len(textures()) == len(MAPS)


def test_pixel_art_keeps_its_colours_and_is_not_blurred():
    art = np.random.default_rng(0).choice([0.2, 0.6], (24, 24, 1)) * [1, 0.5, 0]
    generate(source="PHOTO", photo=str(save_picture("art.png", art)), pixel=True, size="32")
    assert len(np.unique(pixels(node("color").image).reshape(-1, 4), axis=0)) == 2
    assert node("color").interpolation == "Closest"


def test_invert_height_reaches_the_map():
    generate()
    height = pixels(node("height").image)[..., 0]
    generate(invert_height=True)
    assert np.allclose(pixels(node("height").image)[..., 0], 1 - height, atol=1e-3)


def test_features_keep_their_size_at_any_resolution(addon, photo):
    counts = []
    for size in ("128", "64", "512"):  # cropped, shrunk and grown
        generate(source="PHOTO", photo=photo, size=size, **({} if counts else {"width": 2.3}))
        counts.append(courses_in_a_metre(addon))
    assert counts == pytest.approx([len(wall()) / COURSE / 2.3] * 3, rel=0.08)
    counts = []
    for size in ("512", "1024"):
        generate(source="MATERIAL", size=size)
        counts.append(courses_in_a_metre(addon))
    assert counts[0] == pytest.approx(counts[1], rel=0.1)


def test_generating_again_updates_its_own_nodes_and_leaves_no_orphans():
    material = generate()
    first, wiring, names = pixels(node("color").image), links(material), textures()
    count = len(material.node_tree.nodes), len(bpy.data.node_groups)
    areas = bpy.data.screens["UV Editing"].areas
    editor = next(area for area in areas if area.type == "IMAGE_EDITOR").spaces.active
    editor.image = node("color").image
    generate(reroll=True)
    assert editor.image == node("color").image
    assert material.texgen_texture.seed != 0
    assert (pixels(node("color").image) != first).any()
    assert (links(material), textures()) == (wiring, names)
    assert (len(material.node_tree.nodes), len(bpy.data.node_groups)) == count
    assert all(bpy.data.images[name].users == 1 for name in names)


def test_what_the_user_rewired_painted_or_shared_survives():
    material = generate(relief="BUMP")
    tree, (shader,) = material.node_tree, of_type("BSDF_PRINCIPLED")
    tint, noise = tree.nodes.new("ShaderNodeHueSaturation"), tree.nodes.new("ShaderNodeTexNoise")
    tree.links.new(node("material").outputs["Base Color"], tint.inputs["Color"])
    tree.links.new(tint.outputs["Color"], shader.inputs["Base Color"])
    tree.links.new(noise.outputs[0], shader.inputs["Roughness"])
    node("bump").inputs["Strength"].default_value = control("Exposure").default_value = 1
    painted = paint(node("color").image, np.full((128, 128, 3), 0.2))
    saved = paint(node("roughness").image, np.full((128, 128, 3), 0.6))
    saved.pack()
    node("ao").image = own = new_image("own", wall())
    tree.nodes.new("ShaderNodeTexImage").image = shared = node("normal").image
    wiring, normals = links(material), pixels(shared)

    generate(seed=1)
    assert links(material) == wiring
    assert node("bump").inputs["Strength"].default_value == control("Exposure").default_value == 1
    assert (pixels(shared) == normals).all()
    kept = {painted.name: 0.2, saved.name: 0.6, own.name: wall()[0, 0, 0]}
    bpy.ops.wm.save_mainfile(filepath=str(Path("scene.blend").resolve()))
    bpy.ops.wm.revert_mainfile()
    for name, value in kept.items():
        assert pixels(bpy.data.images[name])[0, 0, 0] == pytest.approx(value, abs=0.01)


def test_each_material_remembers_its_own_settings():
    sand = generate(material="sand", seed=4)
    bpy.ops.mesh.primitive_plane_add()
    bricks = generate()
    assert (bricks.name, bricks.texgen_texture.seed) == ("bricks", 0)
    bpy.context.view_layer.objects.active = bpy.data.objects["Cube"]
    assert generate(reroll=True) == sand
    assert node("color").image.name == "sand_color"


@pytest.mark.parametrize("mode", ["OBJECT", "EDIT"])
def test_a_bare_mesh_gets_a_material_and_upright_uvs(mode):
    bpy.ops.mesh.primitive_cube_add(calc_uvs=False)
    cube = bpy.context.object
    cube.scale.x = 2
    bpy.context.view_layer.update()
    bpy.ops.object.mode_set(mode=mode)
    assert_wired(generate())
    assert cube.mode == mode
    bpy.ops.object.mode_set(mode="OBJECT")
    tile = control("Width").default_value * 128 / 1024
    for face in cube.data.polygons:
        uvs = np.array([cube.data.uv_layers[0].uv[i].vector for i in face.loop_indices])
        points = np.array([cube.matrix_world @ cube.data.vertices[i].co for i in face.vertices])
        sides = [np.linalg.norm(np.diff(each, axis=0), axis=1) for each in (uvs, points)]
        assert np.allclose(sides[0] * tile, sides[1], rtol=1e-4)
        assert np.linalg.det(np.diff(uvs[:3], axis=0)) > 0
        assert face.normal.z or np.allclose(uvs[:, 1] * tile, points[:, 2], atol=1e-4)


def test_an_empty_slot_an_empty_tree_and_text_all_take_it():
    bpy.ops.object.material_slot_add()
    bpy.context.object.active_material = None
    assert_wired(generate())
    assert [slot.name for slot in bpy.context.object.material_slots] == ["Material", "bricks"]
    bpy.ops.object.text_add()
    bpy.context.object.active_material = bpy.data.materials["Material"]
    bpy.data.materials["Material"].node_tree.nodes.clear()
    assert_wired(generate())


def test_it_is_the_same_after_saving_and_reopening():
    generate(material="planks", seed=3)
    before = {role: pixels(node(role).image) for role in MAPS}
    path = Path("scene.blend").resolve()
    bpy.ops.wm.save_mainfile(filepath=str(path), compress=False)
    assert b"/tile/" not in path.read_bytes()
    bpy.ops.wm.open_mainfile(filepath=str(path))
    material = bpy.context.object.active_material
    assert_wired(material)
    assert all((pixels(node(role).image) == before[role]).all() for role in MAPS)
    assert (material.texgen_texture.material, material.texgen_texture.seed) == ("planks", 3)


def test_selected_objects_share_one_material_and_no_image_is_packed_twice():
    cube, mine = bpy.context.object, bpy.context.object.active_material
    bpy.ops.mesh.primitive_plane_add()
    plane = bpy.context.object
    bpy.ops.mesh.primitive_plane_add()
    alone = bpy.context.object
    assert generate().name == "bricks"
    select(cube, plane, bpy.data.objects["Light"])
    bpy.context.view_layer.objects.active = plane
    shared = generate()
    assert cube.active_material == shared != alone.active_material
    assert mine.use_fake_user
    assert len(textures()) == len(MAPS)
    assert generate(material="sand").name == "sand"
    assert node("color", alone.active_material).image.name == "bricks_color"
    shared.name = "beach"
    assert generate(material="cliff").name == "beach"


def test_one_undo_takes_it_back():
    bpy.ops.ed.undo_push()
    bpy.ops.texgen.generate_texture("EXEC_DEFAULT", True, size="64", no_repeats=False)
    first = pixels(node("color").image)
    bpy.ops.texgen.generate_texture("EXEC_DEFAULT", True, reroll=True)
    bpy.ops.ed.undo()
    assert (pixels(node("color").image) == first).all()
    bpy.ops.ed.undo()
    assert (textures(), of_type("GROUP")) == ([], [])


def test_it_works_with_the_names_that_a_translated_interface_gives():
    """bpy is built without translations; scripts/try_addon_window.py runs a Blender in Japanese."""
    material = bpy.context.object.active_material
    material.name, bpy.context.object.data.uv_layers[0].name = "マテリアル", "UVマップ"
    of_type("BSDF_PRINCIPLED")[0].name = "プリンシプルBSDF"
    of_type("OUTPUT_MATERIAL")[0].name = "マテリアル出力"
    assert_wired(generate())
    assert [each.name for each in of_type("BSDF_PRINCIPLED")] == ["プリンシプルBSDF"]
    count = len(material.node_tree.nodes)
    assert_wired(generate(seed=1))
    assert len(material.node_tree.nodes) == count


def step_at_the_border(picture):
    """Down and across: the change over the middle lines, against the most between other lines."""
    ratios = []
    for lines in (picture, picture.T):
        steps, middle = np.abs(np.diff(lines, axis=0)).mean(1), len(lines) // 2 - 1
        ratios.append(steps[middle] / np.delete(steps, range(middle - 2, middle + 3)).max())
    return ratios


def test_cycles_finds_no_seam_across_the_tiles_border():
    floor_under_a_camera().rotation_euler = 0.6, 0.6, 0
    generate(material="cliff", size="256", width=8)
    assert max(step_at_the_border(measure(256).mean(2))) < 1
    # The measure itself: a piece of that tile, which does not wrap, fails it.
    node("color").image = new_image("cut", pixels(node("color").image)[:160, :160])
    assert min(step_at_the_border(measure(256).mean(2))) > 1


@pytest.mark.parametrize(
    "alone", [{}, {"normal_strength": 0, "relief": "BUMP"}], ids=["map", "bump"]
)
def test_the_relief_is_lit_as_the_height_map_says(alone):
    sun = floor_under_a_camera()
    generate(projection="SQUARE", tiling=0.125, **alone)
    heights = pixels(node("height").image)[..., 0]
    for turn, downhill in [
        ((-1, 0, 0), np.gradient(heights, axis=0)),  # from the picture's top
        ((0, 1, 0), -np.gradient(heights, axis=1)),  # from its right
    ]:
        sun.rotation_euler = turn
        lit = render(128)
        sun.rotation_euler = np.negative(turn)
        assert np.corrcoef((lit - render(128)).ravel(), downhill.ravel())[0, 1] > 0.6


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"source": "PHOTO"}, "Choose a photo"),
        ({"source": "PHOTO", "photo": "//a.png"}, "save that first"),
        ({"source": "PHOTO", "photo": "gone.png"}, "gone.png: no such file"),
        ({"source": "PHOTO", "photo": "junk"}, "junk: not a picture"),
        ({"source": "PHOTO", "photo": "tiny.png"}, "each side needs 40"),
        ({"source": "PHOTO", "photo": "speck.png", "pixel": True}, "Pixel Art takes"),
        ({"source": "MODEL", "model": "junk"}, "junk: not an ONNX model"),
        ({"source": "NODE"}, "Select an Image Texture node"),
    ],
)
def test_bad_input_gets_one_line_and_changes_nothing(settings, message):
    Path("junk").write_text("junk")
    save_picture("tiny.png", wall()[:20, :20])
    save_picture("speck.png", wall()[:2, :2])
    with pytest.raises(RuntimeError, match=message) as error:
        generate(**settings)
    assert len(str(error.value).strip().splitlines()) == 1
    assert (textures(), of_type("GROUP")) == ([], [])


def test_a_camera_or_a_linked_material_is_refused():
    path = str(Path("library.blend").resolve())
    bpy.data.libraries.write(path, {bpy.data.materials["Material"]})
    with bpy.data.libraries.load(path, link=True) as (_, wanted):
        wanted.materials = ["Material"]
    bpy.context.object.active_material = wanted.materials[0]
    with pytest.raises(RuntimeError, match="linked from another file"):
        generate()
    bpy.context.view_layer.objects.active = bpy.data.objects["Camera"]
    with pytest.raises(RuntimeError, match="Select an object that can have a material"):
        generate()


def test_a_fence_keeps_its_holes_and_lava_glows_until_another_texture_takes_their_place(photo):
    y, x = np.mgrid[:128, :128]
    wires = ((x % 32 < 16) | (y % 32 < 16))[..., None]
    save_picture(Path("fence.png").resolve(), np.dstack([wall()[:128, :128], wires]))
    save_picture(Path("fence_emission.png").resolve(), np.full((128, 128, 3), 0.5))
    floor_under_a_camera().data.energy = 0
    bpy.context.scene.cycles.filter_width = 0.01
    generate(source="PHOTO", photo=str(Path("fence.png").resolve()), projection="SQUARE")
    opacity = pixels(node("opacity").image)[..., 0]
    assert opacity.mean() == pytest.approx(0.75, abs=0.03)
    assert np.abs(render(128) - 0.5 * opacity).mean() < 0.02
    assert bpy.ops.texgen.export_maps(directory="out", filename="a", engine="godot") == {"FINISHED"}
    assert (load("out/a.png")[..., 3] == opacity).all()
    assert "emission_enabled" in Path("out/a.tres").read_text()
    generate(source="PHOTO", photo=photo)
    assert render(16).max() < 0.01


def test_a_material_of_texgen_0_2_keeps_its_look_and_the_users_nodes():
    with bpy.data.libraries.load(str(ROOT / "tests/fixtures/material-0.2.0.blend")) as (_, wanted):
        wanted.materials = ["wall"]
    (material,) = wanted.materials
    floor_under_a_camera().rotation_euler = 0.5, 0.5, 0
    bpy.context.object.active_material = material
    before = render(48)
    material.texgen_texture.tiling = 2
    assert {each.type for each in material.node_tree.nodes} == {
        *("GROUP", "BUMP", "INVERT", "BSDF_PRINCIPLED", "OUTPUT_MATERIAL")
    }
    assert np.abs(render(48) - before).mean() < 0.1 * before.std()
    generate()
    assert source(of_type("INVERT")[0].inputs["Color"]) == node("material")
    assert (material.texgen_texture.projection, control("Tiling").default_value) == ("SQUARE", 2)
