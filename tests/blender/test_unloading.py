"""Disabling the add-on. It comes last, since Blender then unpacks and compiles the wheels anew."""

import bpy
from scenes import MODULE, check_folder, finish, generate, node, pixels


def test_disabling_takes_all_away_and_enabling_brings_the_settings_back(addon, workers):
    material = generate(seed=7)
    before, work = pixels(node("color").image), addon("textures.generating").generate
    assert addon("tasks").Task("texture", lambda own: work(bpy.context, own, {"seed": 8})).step()
    finish(check_folder(addon))  # in a second worker, which is then idle
    bpy.ops.preferences.addon_disable(module=MODULE)
    try:
        assert [worker.poll() is None for worker in workers] == [False, False]
        assert not hasattr(material, "texgen_texture")
        assert not [name for name in dir(bpy.types) if name.startswith("TEXGEN_")]
        handlers = [each for kind in bpy.app.handlers if isinstance(kind, list) for each in kind]
        assert not [each for each in handlers if each.__module__.startswith(MODULE)]
    finally:
        bpy.ops.preferences.addon_enable(module=MODULE)
    assert material.texgen_texture.seed == 7
    generate()
    assert (pixels(node("color").image) == before).all()
