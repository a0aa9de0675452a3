"""Real size, projections, displacement and hidden repeats, measured in Cycles renders."""

import math

import bpy
import numpy as np
import pytest
from scenes import (
    control,
    floor_under_a_camera,
    generate,
    look,
    measure,
    new_image,
    node,
    select,
    show,
)

SIDE = 32  # pixels of a tile
TILE = 0.5  # metres
FRONT = 0, 1, 0


def textured(**settings):
    """A tile of `TILE` metres."""
    return generate(size=str(SIDE), width=TILE * 1024 / SIDE, **settings)


def swap(role, picture):
    node(role).image = new_image(role, picture, float_buffer=True, is_data=True)


def ruler(**settings):
    """The material emits its own coordinates, in tiles: red is u, and green is v."""
    material = textured(**settings)
    v, u = (np.mgrid[:256, :256] + 0.5) / 256
    swap("color", np.dstack([u, v[::-1], u * 0]))
    node("color").interpolation = "Closest"
    show("Base Color")
    return material


def gradients(across, side=24):
    """(2, 2): metres of u and of v, for each metre rightwards and upwards in the picture."""
    seen = measure(side)[::-1, :, :2]
    steps = [(np.diff(seen, axis=axis) + 0.5) % 1 - 0.5 for axis in (1, 0)]
    assert all((each.std((0, 1)) < 0.01).all() for each in steps)
    return np.array([each.mean((0, 1)) for each in steps]).T * TILE * side / across


def add(kind, scale=(1, 1, 1), **options):
    getattr(bpy.ops.mesh, f"primitive_{kind}_add")(**options)
    bpy.context.object.scale = scale
    return bpy.context.object


@pytest.fixture(autouse=True)
def stage(default_scene):
    sun = floor_under_a_camera()
    bpy.data.objects.remove(bpy.context.object)
    return sun


def test_courses_are_level_and_of_one_true_size_on_any_mesh():
    cases = [
        (add("cube", (4, 0.15, 1.5)), FRONT),
        (add("cube", (0.4, 0.7, 2), location=(10, 0, 0)), (1, 0, 0)),
        (add("cube", (2, 1, 0.5), location=(0, 0, 10), calc_uvs=False), (0, -1, 0)),
        (
            add("cube", (2, 1, 3), location=(0, 0, 20), rotation=(0, math.pi / 2, 0.6)),
            (-0.565, 0.825, 0),
        ),
        (add("cube", (1, 2, -1), location=(0, 0, 30)), FRONT),
        (roof := add("plane", location=(0, 0, 40), rotation=(0.7, 0, 0)), (0, 0.644, -0.765)),
    ]
    bpy.ops.object.transform_apply(location=False)
    select(*(owner for owner, _ in cases))
    material = ruler()
    later = add("cube", (3, 1, 0.6), location=(0, 0, 50), calc_uvs=False)
    later.data.materials.append(material)
    cases[0][0].scale.z, roof.scale.x = 0.7, 3
    for owner, direction in [*cases, (later, FRONT)]:
        look(direction, owner.location, 0.7)
        bpy.context.scene.camera.data.clip_start = 16
        assert gradients(0.7) == pytest.approx(np.eye(2), abs=0.03), owner.name


def test_tiling_rotation_and_scales_change_at_once():
    add("cube")
    settings = ruler().texgen_texture
    look(FRONT, across=0.5)
    settings.tiling, settings.scale_x, settings.rotation = 3, 2, math.pi / 2
    assert gradients(0.5) == pytest.approx(np.array([[0, 1.5], [-3, 0]]), abs=0.05)


@pytest.mark.parametrize(("left", "side"), [(0.1, 0.3), (0, 1)])
def test_an_artists_uvs_are_used_at_real_size_and_never_changed(left, side):
    plane = add("plane", (3, 3, 1))
    for uv in (uvs := plane.data.uv_layers[0].uv):
        uv.vector = left + side * uv.vector.y, left + side * (1 - uv.vector.x)
    before = [uv.vector[:] for uv in uvs]
    settings = ruler().texgen_texture
    look((0, 0.001, -1), across=1)
    assert gradients(1) == pytest.approx(np.array([[0, 1], [-1, 0]]), abs=0.03)
    settings.projection = "BOX"
    assert gradients(1) == pytest.approx(np.eye(2), abs=0.03)
    assert [[uv.vector[:] for uv in layer.uv] for layer in plane.data.uv_layers] == [before]


def test_a_mesh_is_fitted_when_it_gets_the_material_and_when_it_is_unwrapped():
    add("cube")
    material = textured()
    for kind in ("plane", "cube", "cylinder", "cone", "uv_sphere", "ico_sphere", "torus"):
        (owner := add(kind)).data.materials.append(material)
        bpy.context.view_layer.update()
        assert "texgen_u_side" in owner
        assert "texgen_unwrapped" not in owner, kind
        assert ("texgen_axis" in owner) == (kind == "cylinder")
        bpy.ops.object.mode_set(mode="EDIT")
        bpy.ops.uv.smart_project(island_margin=0.02)
        bpy.ops.object.mode_set(mode="OBJECT")
        assert "texgen_unwrapped" in owner
    assert control("Cylinders").default_value
    assert control("Unwrapped").default_value


@pytest.mark.parametrize("kind", ["cube", "grid", "cylinder", "bare cube"])
def test_cutting_a_part_away_is_no_unwrapping(addon, kind):
    for normal in [*np.eye(3), *-np.eye(3), (1, 0, 1)]:
        owner = add(kind.split()[-1], calc_uvs="bare" not in kind)
        if "bare" in kind:
            owner.data.materials.append(bpy.data.materials.get("bricks") or textured())
            bpy.ops.texgen.apply_to_selected()
        bpy.ops.object.mode_set(mode="EDIT")
        bpy.ops.mesh.select_all(action="SELECT")
        bpy.ops.mesh.bisect(plane_co=np.multiply(normal, 0.37), plane_no=normal, clear_outer=True)
        bpy.ops.object.mode_set(mode="OBJECT")
        addon("textures.fitting").fit(owner, bpy.context.evaluated_depsgraph_get())
        assert "texgen_unwrapped" not in owner, normal
    if kind != "grid":
        bpy.ops.object.mode_set(mode="EDIT")
        bpy.ops.mesh.select_all(action="SELECT")
        bpy.ops.uv.smart_project()
        bpy.ops.object.mode_set(mode="OBJECT")
        addon("textures.fitting").fit(owner, bpy.context.evaluated_depsgraph_get())
        assert "texgen_unwrapped" in owner


def test_a_pillar_is_round_though_an_importer_split_its_edges():
    pillar = add("cylinder", (2, 2, 3), calc_uvs=False)
    pillar.modifiers.new("split", "EDGE_SPLIT").split_angle = 0
    bpy.ops.object.modifier_apply(modifier="split")
    textured()
    assert "texgen_axis" in pillar


def test_it_closes_round_a_cylinder():
    add("cylinder", (0.43, 0.43, 2), vertices=128)
    ruler()
    turns = []
    for angle in np.arange(8) * math.tau / 8:
        look((math.cos(angle), math.sin(angle), 0), across=0.4)
        seen = measure(16)
        steps = (np.diff(seen[..., :2], axis=1) + 0.5) % 1 - 0.5
        arcs = np.diff(np.arcsin(np.linspace(-1, 1, 33)[1::2] * 0.2 / 0.43))
        assert np.abs(steps[..., 1]).max() < 0.01
        turns += [*(steps[8, :, 0] / arcs * math.tau)]
    assert turns == pytest.approx([5] * len(turns), abs=0.5)
    assert np.mean(turns) == pytest.approx(5, abs=0.05)


def test_it_does_not_pinch_at_a_spheres_pole():
    add("uv_sphere")
    ruler()
    look((0, 0.001, -1), across=0.5)
    assert gradients(0.5) == pytest.approx(np.eye(2), abs=0.03)


@pytest.mark.parametrize(
    "settings",
    [{"projection": name} for name in ("TRIPLANAR", "BOX", "UV")] + [{"rotation": 2.0}],
    ids=str,
)
def test_normals_light_rightly_on_all_six_sides(stage, settings):
    add("cube")
    textured(**settings)
    y, x = (np.mgrid[:SIDE, :SIDE] + 0.5) * math.tau / SIDE
    tilted = np.dstack([-0.3 * np.cos(x), 0.3 * np.cos(y), x * 0 + 1])
    swap("height", np.dstack([0.5 + (np.sin(x) + np.sin(y)) / 4] * 3))
    swap("normal", tilted / np.linalg.norm(tilted, axis=2, keepdims=True) / 2 + 0.5)
    swap("color", np.full((SIDE, SIDE, 3), 0.8))
    swap("roughness", np.ones((SIDE, SIDE, 3)))
    shader, camera = node("material").outputs[0].links[0].to_node, bpy.context.scene.camera
    surface = shader.outputs[0].links[0].to_socket
    for direction in [*np.eye(3), *-np.eye(3)]:
        look(direction, across=1)
        show("Relief")
        down, right = np.gradient(measure(24)[..., 0])
        shader.id_data.links.new(shader.outputs[0], surface)
        stage.rotation_euler = camera.rotation_euler
        stage.rotation_euler.rotate_axis("Z", -math.atan2(1, 2))
        stage.rotation_euler.rotate_axis("X", -0.8)  # from the top, and a little from the right
        assert np.corrcoef(measure(24)[..., 0].ravel(), (2 * down - right).ravel())[0, 1] > 0.9


def test_displacement_has_the_materials_depth_at_any_tiling_and_scale():
    add("grid", (0.5, 0.5, 7), x_subdivisions=64, y_subdivisions=64)
    settings = textured(relief="DISPLACEMENT", depth=0.04).texgen_texture
    swap("height", np.dstack([np.indices((SIDE, SIDE))[1] // 16] * 3))
    nodes = settings.id_data.node_tree.nodes
    position = nodes.new("ShaderNodeNewGeometry").outputs["Position"]
    output = next(each for each in nodes if each.type == "OUTPUT_MATERIAL")
    position.id_data.links.new(position, output.inputs["Surface"])
    bpy.context.object.location.z = 1
    look((0, 0.001, -1), across=0.8)
    for settings.tiling in (1, 4):
        assert np.ptp(measure()[..., 2]) == pytest.approx(0.04 / settings.tiling, rel=0.03)
    settings.width *= 2
    assert control("Depth").default_value == pytest.approx(0.08)


def test_a_displaced_material_is_shaded_by_what_modifiers_made_of_the_mesh():
    wall = add("cube", (1, 0.2, 1))
    wall.modifiers.new("inside", "SOLIDIFY").thickness = 0.1
    textured(relief="DISPLACEMENT", depth=1e-5, normal_strength=0)
    show("Normal")
    look((0, -1, 0), across=1)
    bpy.context.scene.camera.data.clip_start = 20  # from within, the far side's inner face
    assert measure(8)[..., 1].min() > 0.9

    hills = add("grid", x_subdivisions=16, y_subdivisions=16, location=(0, 0, 5))
    hills.data.materials.append(wall.active_material)
    bend = hills.modifiers.new("bend", "SIMPLE_DEFORM")
    bend.angle = 0
    bpy.context.view_layer.update()
    bend.deform_method, bend.deform_axis, bend.angle = "TWIST", "Y", 2
    bpy.context.view_layer.update()
    look((0, 0.001, -1), hills.location, across=1)
    bpy.context.scene.camera.data.clip_start = 1
    assert measure(8)[..., 0].max() > 0.3


def test_displacement_leaves_a_sphere_and_a_mirrored_roof_their_normals():
    roof = add("plane", location=(1, 0, 0), rotation=(0, 0.6, 0))
    bpy.ops.object.transform_apply()
    roof.modifiers.new("other half", "MIRROR")
    select(roof, add("uv_sphere", location=(0, 0, 5)))
    textured(relief="DISPLACEMENT", depth=1e-5, normal_strength=0)
    show("Normal")
    look((0, 0.001, -1), across=0.2)
    assert measure(4)[..., 2] == pytest.approx(1, abs=0.02)
    bpy.context.object.hide_render = True
    look((0, 0.001, -1), (-1, 0, 0), across=0.2)
    seen = measure(4)
    assert seen[..., 0].max() <= 0
    assert seen[..., 2] == pytest.approx(math.cos(0.6), abs=0.02)
    look((0, 0.001, -1), (1, 0, 0), across=0.2)
    assert measure(4)[..., 0] == pytest.approx(math.sin(0.6), abs=0.02)


def repeats():
    """The mean correlation of neighbouring tiles on a floor of 8 by 8, and the contrast."""
    look((0, 0.0001, -1), across=8 * TILE)
    seen = measure(128).mean(2)
    tiles = seen.reshape(8, 16, 8, 16).swapaxes(1, 2).reshape(64, -1)
    return np.diag(np.corrcoef(tiles), 1).mean(), seen.std()


def test_hexagons_hide_the_repeats_of_sand_and_keep_its_contrast():
    add("plane", (10, 10, 1))
    settings = textured(material="sand").texgen_texture
    show("Base Color")
    likeness, contrast = repeats()
    settings.no_repeats = True
    assert likeness > 0.95
    assert repeats()[0] < 0.15
    assert repeats()[1] > 0.75 * contrast


def test_bricks_get_variants_in_whole_tiles_but_only_on_a_large_surface():
    add("plane", (0.3, 0.3, 1))
    textured(no_repeats=True)
    assert "bricks_1_color" not in bpy.data.images
    bpy.context.object.scale = 10, 10, 1
    bpy.context.view_layer.update()
    settings = textured(no_repeats=True).texgen_texture
    for name, colour in zip(("bricks", "bricks_1", "bricks_2"), np.eye(3), strict=True):
        bpy.data.images[f"{name}_color"].pixels = np.tile([*colour, 1], SIDE**2)
    show("Base Color")
    look((0, 0.0001, -1), across=8 * TILE)
    chosen = measure(32).argmax(2).reshape(8, 4, 8, 4)
    assert (chosen == chosen[:, :1, :, :1]).all()
    assert np.bincount(chosen.ravel()).min() > chosen.size / 6
    settings.no_repeats = False
    assert measure(32)[..., 0].min() > 0.9
