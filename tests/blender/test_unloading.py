"""Disabling the add-on. It comes last, since Blender then unpacks and compiles the wheels anew."""

import bpy
from scenes import MODULE, generate, node, pixels


def test_disabling_takes_all_away_and_enabling_brings_the_settings_back(addon, workers):
    material, handlers = generate(seed=7), len(bpy.app.handlers.load_pre)
    before, work = pixels(node("color").image), addon("textures.generating").generate
    assert addon("tasks").Task("texture", lambda own: work(bpy.context, own, {"seed": 8})).step()
    bpy.ops.preferences.addon_disable(module=MODULE)
    try:
        assert workers[-1].poll() is not None
        assert not hasattr(material, "texgen_texture")
        assert not [name for name in dir(bpy.types) if name.startswith("TEXGEN_")]
        assert len(bpy.app.handlers.load_pre) == handlers - 1
    finally:
        bpy.ops.preferences.addon_enable(module=MODULE)
    assert material.texgen_texture.seed == 7
    generate()
    assert (pixels(node("color").image) == before).all()
