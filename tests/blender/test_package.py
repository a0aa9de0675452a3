"""The zip, and what it brings."""

import re
import subprocess
import sys
import tomllib
import zipfile
from importlib.metadata import distributions
from pathlib import Path

import bpy
from scenes import MODULE, ROOT


def test_this_python_has_none_of_what_the_zip_carries():
    own = [path for path in sys.path if path.startswith(sys.prefix)]
    names = {each.name.lower() for each in distributions(path=own)}
    assert "bpy" in names
    assert not names & {"texgen", "onnxruntime", "scipy", "pillow", "pi_heif", "pyyaml", "filelock"}


def test_the_zip_has_each_wheel_for_both_pythons_and_every_model(package):
    with zipfile.ZipFile(package) as archive:
        names = archive.namelist()
        manifest = tomllib.loads(archive.read("blender_manifest.toml").decode())
    assert sorted(f"./{name}" for name in names if name.endswith(".whl")) == manifest["wheels"]
    carried = {re.match(r".*/(\w+)-.*?-(cp\d+|py3)", each).groups() for each in manifest["wheels"]}
    needed = ("onnxruntime", "scipy", "pillow", "pi_heif", "pyyaml")
    compiled = {(name, python) for name in needed for python in ("cp311", "cp313")}
    assert carried == compiled | {("filelock", "py3")}
    models = [path.relative_to(ROOT).as_posix() for path in (ROOT / "texgen").rglob("*.onnx")]
    assert {f"runtime/{model}" for model in models} <= set(names)


def test_enabling_and_generating_load_nothing_heavy_into_blender():
    code = """import bpy, sys
bpy.ops.wm.read_userpref()
bpy.ops.texgen.generate_texture(size="64")
print("loaded", *sys.modules)"""
    command = [sys.executable, "-c", code]  # it must also end by itself
    done = subprocess.run(command, capture_output=True, text=True, check=True, timeout=120)
    loaded = set(done.stdout.rpartition("loaded")[2].split())
    assert f"{MODULE}.tasks" in loaded
    assert not loaded & {"onnxruntime", "scipy", "PIL", "texgen"}


def test_every_bundled_material_has_a_thumbnail(addon):
    materials = addon("library").materials()
    assert set(materials) == {p.stem for p in (ROOT / "texgen/models/materials").glob("*.onnx")}
    items = addon("library").material_items(None, None)
    assert len({item[4] for item in items}) == len(materials)
    icons = addon("library")._icons()
    for model in materials.values():
        picture = str(addon("library").picture_of(model))
        (icon,) = (icons[key] for key in icons if key.startswith(picture))
        assert min(icon.image_size) >= 128


def test_the_panel_offers_every_format_that_the_runtime_has(addon):
    text = Path(ROOT, "texgen/engines/__init__.py").read_text()
    formats = ["frames", *re.findall(r'"(\w+)": Engine\([^)]*sheet=', text)]
    assert {item[0] for item in addon("sprites.settings").FORMATS} == set(formats)


def test_messages_name_options_by_labels_that_the_panels_have(addon):
    scene, jobs = bpy.context.scene, addon("worker.jobs")
    groups = scene.texgen_texture, scene.texgen_sprites
    shown = {each.name for group in groups for each in group.bl_rna.properties}
    assert set(jobs.LABELS.values()) - shown == {
        "Offline Weights in texgen's preferences",
        "Corners in Edit Photo",
    }
    assert jobs.label("max_size") == "max size (a command-line option)"


def test_the_manuals_script_runs():
    manual = (ROOT / "docs" / "blender.md").read_text("utf-8")
    exec(re.search(r"```python\n(.*?)```", manual, re.S)[1], {})
    assert Path("maps/cliff.tres").exists()
    assert "still_e" in Path("sprites/Cube.tres").read_text("utf-8")
