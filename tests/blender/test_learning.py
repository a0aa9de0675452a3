"""Learn This Material, and generating with the Python that the preferences name."""

import sys
from pathlib import Path

import bpy
import numpy as np
import pytest
from scenes import TRAINER, generate, load, node, pixels, save_picture, wall


@pytest.fixture
def settings(photo):
    own = bpy.context.scene.texgen_texture
    own.source, own.photo, own.minutes = "PHOTO", photo, 0.01
    return own


def test_a_learned_material_joins_the_picker(addon, preferences, settings, workers, monkeypatch):
    preferences.python, preferences.library = str(TRAINER.parents[1]), str(Path("mine").resolve())
    monkeypatch.setattr(bpy.context.preferences.system, "use_online_access", True)
    save_picture(settings.photo, np.hstack([wall(), wall()[..., ::-1]]))
    settings.corners = "0,0 230,0 230,230 0,230"  # which leave out the blue half
    Path("mine").mkdir()
    earlier = Path("mine", Path(settings.photo).with_suffix(".onnx").name)
    earlier.write_text("an earlier one")
    assert bpy.ops.texgen.learn_material() == {"FINISHED"}
    assert (settings.source, settings.material) == ("MATERIAL", f"learned/{earlier.stem}-2")
    assert "stopped short" in addon("tasks").latest["learning"].message
    assert earlier.read_text() == "an earlier one"
    ball = load(earlier.with_name(f"{earlier.stem}-2.jpg"))
    red, _, blue, _ = ball[96:160, 96:160].mean((0, 1))
    assert red > 1.3 * blue > ball[:8, :8, :3].max()

    generate()
    made = pixels(node("color").image)
    assert np.allclose(made[..., :3].mean((0, 1)), wall().mean((0, 1)), atol=0.05)
    assert [each.args[0] for each in workers if each.poll() is None] == [str(TRAINER)]
    preferences.generates = False
    generate()
    assert workers[-1].args[0] == sys.executable
    assert np.abs(pixels(node("color").image) - made).max() < 0.01


@pytest.mark.parametrize(
    ("python", "message"),
    [
        ("", r'pip install "\.\[train\]"'),
        ("/no/python", "no Python is there"),
        (sys.executable, r'lacks texgen.*pip install "\.\[train\]"'),
    ],
    ids=["none", "missing", "without texgen"],
)
def test_it_says_what_to_install(preferences, settings, python, message):
    preferences.python = python
    with pytest.raises(RuntimeError, match=message):
        bpy.ops.texgen.learn_material()


def test_it_stays_offline_when_blender_is(preferences, settings, monkeypatch, tmp_path):
    preferences.python = str(TRAINER)
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "empty"))
    assert not bpy.app.online_access
    with pytest.raises(RuntimeError, match="allow online access in Blender's preferences"):
        bpy.ops.texgen.learn_material()
