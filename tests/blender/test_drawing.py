"""Generate Sprites and Paint Line Art."""

import json
import shutil
from pathlib import Path

import bpy
import numpy as np
import pytest
from scenes import ROOT, load, save_picture

STORED = ROOT / "tests/fixtures/format_1"


@pytest.fixture
def settings():
    own = bpy.context.scene.texgen_sprites
    own.folder, own.count = str(Path("out").resolve()), 4
    return own


def test_a_sprite_model_draws_a_sheet_and_replaces_only_when_asked(addon, settings):
    assert bpy.ops.texgen.generate_sprites() == {"FINISHED"}
    first = load("out/items.png")
    assert len(json.loads(Path("out/items.json").read_bytes())["frames"]) == 4
    assert 0.05 < first[..., 3].mean() < 0.9
    assert addon("tasks").latest["sprites"].picture == Path("out/items.png").resolve()
    bpy.ops.texgen.generate_sprites(reroll=True)
    assert (load("out/items.png") == first).all()
    assert (load("out/items-2.png") != first).any()
    settings.replace, settings.format = True, "unity"
    settings.onnx = str(ROOT / "texgen/models/sprites/items.onnx")
    bpy.ops.texgen.generate_sprites()
    assert (load("out/items.png") == load("out/items-2.png")).all()
    assert Path("out/items.png.meta").exists()


def test_a_wrong_class_or_model_gets_one_line(settings):
    settings.classes = "no such class"
    with pytest.raises(RuntimeError, match="no class is called 'no such class'"):
        bpy.ops.texgen.generate_sprites()
    settings.lines, settings.painter = "a.png", str(ROOT / "texgen/models/sprites/items.onnx")
    save_picture("a.png", np.ones((8, 8, 3)))
    with pytest.raises(RuntimeError, match="a dcgan model, but this needs the pix2pix kind"):
        bpy.ops.texgen.paint_lines()


def test_line_art_is_painted_and_edits_are_kept(addon, settings):
    shutil.copytree(STORED / "puppet/lines", "walk/lines")
    shutil.copy(STORED / "pix2pix.onnx", "hero.onnx")
    settings.lines, settings.painter, settings.format = "walk/lines", "hero.onnx", "frames"
    assert bpy.ops.texgen.paint_lines() == {"FINISHED"}
    lines = sorted(Path("walk/lines").iterdir())
    for path in lines:
        painted = load(f"out/walk_painted/{path.name}")
        assert painted[..., 3].sum() > 1.5 * load(path)[..., 3].sum()
    edited = save_picture(Path("out/walk_painted", lines[0].name), np.ones((4, 4, 3)))
    bpy.ops.texgen.paint_lines()
    assert load(edited).shape == (4, 4, 4)
    assert f"Kept your edits: {edited.name}" in addon("tasks").latest["sprites"].message
    dab = np.zeros_like(load(lines[1]))
    dab[2, 2] = 1, 0, 0, 1
    Path("hints").mkdir()
    settings.hints = str(save_picture(Path("hints", lines[1].name), dab).parent)
    bpy.ops.texgen.paint_lines()
    assert load(f"out/walk_painted/{lines[1].name}")[2, 2].tolist() == [1, 0, 0, 1]
