"""bpy draws no interface, so panels draw into a layout that checks each call against Blender's."""

from itertools import product
from types import SimpleNamespace

import bpy
import pytest
from scenes import generate, robot, select


class Layout:
    def __init__(self):
        self.shown = []

    def __getattr__(self, name):
        parameters = bpy.types.UILayout.bl_rna.functions[name].parameters

        def call(*arguments, **options):
            for key, value in options.items():
                assert parameters[key].type != "ENUM" or value in parameters[key].enum_items
            if name in ("prop", "template_icon_view"):
                assert arguments[1] in arguments[0].bl_rna.properties
                is_socket = arguments[1] == "default_value"
                label = arguments[0].name.lower().replace(" ", "_") if is_socket else arguments[1]
                self.shown.append(label)
            if name == "operator":
                group, operator = arguments[0].split(".")
                getattr(getattr(bpy.ops, group), operator).get_rna_type()
                self.shown.append(operator)
                return SimpleNamespace()
            self.shown.append(options.get("text"))
            return self

        return call


@pytest.fixture
def draw():
    """-> all that the panels whose names start so show."""

    def drawn(start, **members):
        own = {name: getattr(bpy.context, name) for name in dir(bpy.context) if name[0] != "_"}
        own |= {"region": SimpleNamespace(width=900)} | members
        context, layout = SimpleNamespace(**own), Layout()
        for name in (name for name in dir(bpy.types) if name.startswith(f"TEXGEN_PT_{start}")):
            panel = getattr(bpy.types, name)
            if not hasattr(panel, "bl_parent_id") or getattr(panel, "poll", bool)(context):
                panel.draw(SimpleNamespace(layout=layout), context)
        return set(layout.shown)

    return drawn


def test_the_texture_panel_offers_every_setting(addon, draw, preferences):
    assert 'pip install ".[train]"' in draw("texture")
    settings, shown = generate(size="64").texgen_texture, set()
    bpy.ops.texgen.add_layer(size="32", by_slope=True, by_ground=True)
    preferences.python, settings.set_roughness = "python", True
    settings.size = "custom"
    for settings.source in ("MATERIAL", "PHOTO", "NODE", "MODEL"):
        shown |= draw("texture")
    in_edit_photo = {"corners", "mask"}
    assert shown >= {*settings.bl_rna.properties.keys()} - {"rna_type", "name"} - in_edit_photo
    assert shown >= {"edit_photo", "generate_texture", "export_maps", "learn_material"}
    assert shown >= {"apply_to_selected", "make_plain", "add_layer", "remove_layer", "paint_mask"}
    assert shown >= {each.name for each in addon("textures.controls").LAYER_CONTROLS}
    assert "Made bricks: 64 px, seed 0." in shown
    bpy.context.view_layer.objects.active = None
    assert "generate_texture" in draw("texture")


def test_the_photo_panel_offers_every_tool_only_for_the_materials_own_photo(addon, draw, photo):
    settings = bpy.context.scene.texgen_texture
    settings.source, settings.photo = "PHOTO", photo
    bpy.ops.texgen.edit_photo()
    marks, shown = addon("photo.marks").Photo(photo).marks(), set()
    editor = SimpleNamespace(image=marks.id_data)
    for marks.tool in ("CORNERS", "PAINT"):
        shown |= draw("photo", space_data=editor)
    assert shown >= {"tool", "corners", "radius", "mask_file", "delight", "size", "wrap"}
    assert shown >= {"show_view", "reset_corners", "clear_mask", "generate_texture"}
    settings.source = "MATERIAL"
    assert not draw("photo", space_data=editor) & {"tool", "generate_texture"}
    layer = bpy.context.scene.texgen_layer
    layer.source, layer.photo = "PHOTO", photo
    assert draw("photo", space_data=editor) >= {"tool", "add_layer"}


def test_the_sprite_panel_offers_every_setting_and_says_what_it_will_render(draw):
    settings, shown = bpy.context.scene.texgen_sprites, set()
    select(robot())
    for settings.task, settings.pixel in product(("RENDER", "GENERATE", "PAINT"), (False, True)):
        shown |= draw("sprites")
    assert shown >= {*settings.bl_rna.properties.keys()} - {"rna_type", "name"}
    assert shown >= {"render_sheets", "generate_sprites", "paint_lines"}
    assert shown >= {"Robot: hop, wave", "40 renders, 1 sheet"}
