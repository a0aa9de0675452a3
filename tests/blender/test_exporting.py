"""Export Maps."""

from pathlib import Path

import bpy
import numpy as np
import pytest
from scenes import generate, load, node, paint, pixels


def export(**options):
    assert bpy.ops.texgen.export_maps(directory="out", **options) == {"FINISHED"}
    return {path.name for path in Path("out").iterdir()}


def test_each_engine_gets_the_maps_that_blender_shows():
    generate(material="cliff", invert_height=True, normal_strength=2)
    for engine, own in {"godot": "tres", "unity": "mat", "gltf": "glb", "plain": "png"}.items():
        assert f"{engine}.{own}" in export(engine=engine, filename=engine)
        for role in ("normal", "height", "roughness", "ao"):
            assert (load(f"out/{engine}_{role}.png") == pixels(node(role).image)).all()
        assert (load(f"out/{engine}.png") == pixels(node("color").image)).all()
    export(engine="unreal", filename="unreal.png")
    green = pixels(node("normal").image)[..., 1]
    assert np.allclose(load("out/unreal_normal.png")[..., 1], 1 - green, atol=1e-6)


def test_unsaved_paint_is_exported_and_a_deleted_map_is_derived():
    material = generate()
    paint(node("color").image, np.full((128, 128, 3), 0.2))
    paint(node("height").image, np.full((128, 128, 3), 0.25))
    material.node_tree.nodes.remove(node("ao"))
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
