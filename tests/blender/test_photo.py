"""Edit Photo. scripts/try_addon_window.py does the dragging and painting with a real mouse."""

import shutil
from pathlib import Path

import bpy
import numpy as np
import pytest
from scenes import ROOT, finish, generate, new_image, node, pixels, save_picture, wall

BLUE = 0.1, 0.2, 0.9
LEFT_HALF = "0,0 110,0 110,230 0,230"


def stained(rows=slice(None), columns=slice(115, None)):
    picture = wall()
    picture[rows, columns] = BLUE
    return picture


def blue_share(image):
    colour = pixels(image)
    return (colour[..., 2] > colour[..., 0] + 0.3).mean()


def blue_in_the_tile(**settings):
    return blue_share(node("color", generate(keep_lighting=True, size="64", **settings)).image)


@pytest.fixture
def edit(addon):
    """Opens that file, or the selected node's image -> its marks."""

    def opened(path=None):
        module = addon("textures.settings")
        settings = module.current_settings(bpy.context)
        settings.source, settings.photo = "PHOTO" if path else "NODE", str(path or "")
        assert bpy.ops.texgen.edit_photo() == {"FINISHED"}
        return module.photo_of(settings, bpy.context).marks()

    return opened


def test_marks_stay_with_their_photo_through_saving_and_moving_and_reach_no_other(edit):
    first = save_picture(Path("first.png").resolve(), stained(slice(30, 80), slice(150, 200)))
    other = save_picture(Path("other.png").resolve(), stained(slice(30, 80), slice(150, 201)))
    before, marks = first.read_bytes(), edit(first)
    marks.paint((175, 40), (175, 70), 36)
    marks.move_corner(2, (999, 222))
    assert marks.corners == "0,0 230,0 230,222 0,230"
    bpy.ops.wm.save_mainfile(filepath=str(Path("scene.blend").resolve()))
    bpy.ops.wm.revert_mainfile()
    assert blue_in_the_tile() == 0
    assert blue_in_the_tile(photo=str(other)) > 0.02
    assert bpy.context.object.active_material.texgen_texture.corners == ""
    assert first.read_bytes() == before
    bpy.ops.mesh.primitive_plane_add()
    assert blue_in_the_tile(source="PHOTO", photo=shutil.move(first, "moved.png")) == 0


def test_a_script_gives_corners_and_a_mask_and_takes_them_away():
    photo = str(save_picture(Path("a.png").resolve(), stained()))
    assert blue_in_the_tile(source="PHOTO", photo=photo, corners=LEFT_HALF) == 0
    assert blue_in_the_tile(reroll=True) == 0
    assert blue_in_the_tile(corners="auto", seed=0) > 0.1
    save_picture(Path("m.png").resolve(), np.dstack([np.indices((230, 230))[1] > 110] * 3))
    assert blue_in_the_tile(mask="m.png") == blue_in_the_tile(seed=1) == 0
    assert blue_in_the_tile(mask="none", seed=0) > 0.1
    with pytest.raises(RuntimeError, match="Corners in Edit Photo needs four points in the photo"):
        generate(corners="0,0 999,0 999,99 0,99")
    assert bpy.context.object.active_material.texgen_texture.corners == ""


def test_another_picture_under_the_same_name_gets_no_marks_unseen(edit):
    photo = save_picture(Path("a.png").resolve(), stained())
    edit(photo).corners = LEFT_HALF
    save_picture(photo, stained()[:, ::-1])
    with pytest.raises(
        RuntimeError, match=r"a\.png has changed since it was marked; open Edit Photo"
    ):
        generate()
    marks = edit(photo)
    assert marks.corners == LEFT_HALF
    assert blue_share(marks.id_data) == pytest.approx(0.5, abs=0.02)
    assert pixels(marks.id_data)[100, 5, 2] > 0.8
    save_picture(photo, wall()[:200])
    assert edit(photo).corners == ""


def test_a_turned_heic_which_blender_cannot_open_is_marked_upright(edit):
    marks = edit(ROOT / "tests/fixtures/ramp_rotated.heic")  # red rises across, and green down
    assert marks.size[:] == marks.id_data.size[:] == (96, 64)
    assert pixels(marks.id_data)[0, -1, :2] == pytest.approx((1, 0), abs=0.08)
    marks.paint((96, 0), (96, 64), 40)
    assert pixels(node("color", generate(keep_lighting=True, size="32")).image)[..., 0].max() < 0.66


def test_a_nodes_image_is_marked_and_not_painted_on(edit):
    nodes = bpy.context.object.active_material.node_tree.nodes
    nodes.active = nodes.new("ShaderNodeTexImage")
    nodes.active.image = image = new_image("mine", stained())
    before, marks = pixels(image), edit()
    marks.paint((230, 0), (230, 230), 140)
    marks.paint((0, 0), (0, 230), 108, erases=True)
    assert blue_in_the_tile() == 0
    assert (pixels(image) == before).all()


def test_the_previews_show_the_tile_twice_each_way_until_a_setting_changes(addon, edit, photo):
    previews, settings, marks = (
        addon("photo.previews"),
        bpy.context.scene.texgen_texture,
        edit(photo),
    )
    settings.size, settings.delight, marks.corners = "64", 0.5, "0,0 230,0 230,115 0,115"
    for settings.seed in (1, 2):
        assert not previews.is_fresh(bpy.context, marks)
        finish(addon("tasks").Task("preview", lambda task: previews.make(bpy.context, task, marks)))
        assert previews.is_fresh(bpy.context, marks)
    assert sum(bool(image.texgen_preview.kind) for image in bpy.data.images) == 2
    assert previews.preview(marks, "delit").size[:] == (230, 115)
    tile = pixels(node("color", generate(size="64")).image)
    assert np.abs(pixels(previews.preview(marks, "tiles")) - np.tile(tile, (2, 2, 1))).mean() < 0.01


def test_remove_light_sets_how_much_of_a_shadow_goes():
    shade = np.where(np.abs(np.arange(230) - 115) < 45, 0.55, 1)[:, None]
    photo, shadows = str(save_picture(Path("a.png").resolve(), wall() * shade)), []
    for strength in (0, 0.5, 1):
        made = generate(source="PHOTO", photo=photo, delight=strength, wrap="y", size="128")
        red = pixels(node("color", made).image)[..., 0]
        shadows.append(1 - np.median(red[:, 48:80]) / np.median(red[:, :28]))
    assert shadows == pytest.approx([0.45, 0.25, 0], abs=0.1)


def test_sizes_may_be_oblong_native_or_the_photos_and_a_strip_stays_long(photo):
    def size(**settings):
        return node("color", generate(**settings)).image.size[:]

    assert size(size="custom", custom_size=(96, 40)) == (96, 40)
    assert 130 < min(size(source="PHOTO", photo=photo, size="native", keep_lighting=True)) < 230
    strip = str(save_picture(Path("strip.png").resolve(), np.hstack([wall()[:70]] * 2)))
    assert size(photo=strip, size="auto", wrap="x") == (256, 64)


def test_the_grid_between_the_corners_is_in_perspective(addon):
    grid_lines = addon("photo.gizmo").grid_lines
    lines = grid_lines([(0, 0), (300, 0), (200, 100), (100, 100)])
    assert np.allclose(lines[3], [(75, 75), (225, 75)])  # where the diagonals cross
    assert grid_lines([(0, 0), (300, 0), (20, 20), (0, 300)]) == []
