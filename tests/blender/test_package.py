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


def test_the_zip_has_each_wheel_for_this_python_and_every_model(package):
    with zipfile.ZipFile(package) as archive:
        names = archive.namelist()
        manifest = tomllib.loads(archive.read("blender_manifest.toml").decode())
    assert sorted(f"./{name}" for name in names if name.endswith(".whl")) == manifest["wheels"]
    carried = {re.match(r".*/(\w+)-.*?-(cp\d+|py3)", each).groups() for each in manifest["wheels"]}
    needed = ("onnxruntime", "scipy", "pillow", "pi_heif", "isal", "pyyaml")
    compiled = {(name, "cp{}{}".format(*sys.version_info)) for name in needed}
    assert carried == compiled | {("filelock", "py3")}
    models = [path.relative_to(ROOT).as_posix() for path in (ROOT / "texgen").rglob("*.onnx")]
    assert {f"runtime/{model}" for model in models} <= set(names)


def test_each_blender_has_one_zip_that_names_it(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "scripts")
    import build_addon

    def offered(target, blender):
        for python in build_addon.blenders(target):
            own = tomllib.loads(build_addon.manifest(target, python, []))
            if own["blender_version_min"] <= blender < own.get("blender_version_max", "9"):
                yield python, build_addon.zip_name(target, python).split("-", 2)[2]

    for target in ("linux-x64", "windows-x64", "macos-arm64"):
        old, new = f"blender-4.5-5.0-{target}.zip", f"blender-5.1-or-later-{target}.zip"
        found = [[*offered(target, each)] for each in ("4.4.3", "4.5.0", "5.0.1", "5.1.0", "6.0.0")]
        assert found == [[], *[[("3.11", old)]] * 2, *[[("3.13", new)]] * 2]
    assert [*offered("macos-x64", "4.5.9")] == [("3.11", "blender-4.5-macos-x64.zip")]


def test_the_zip_keeps_the_extensions_platforms_terms(package):
    """Those of extensions.blender.org/terms-of-service that Blender's validation leaves out."""
    with zipfile.ZipFile(package) as archive:
        names = archive.namelist()
        manifest = tomllib.loads(archive.read("blender_manifest.toml").decode())
        code = {name: archive.read(name).decode() for name in names if name.endswith(".py")}
    assert manifest["license"] == ["SPDX:GPL-3.0-or-later"]
    assert {"LICENSE", "runtime/texgen/LICENSE"} <= set(names)
    assert "blender" not in manifest["name"].lower()
    credits = " ".join(manifest["copyright"]).lower().replace("pi-heif", "pi_heif")
    bundled = {Path(wheel).name.partition("-")[0].lower() for wheel in manifest["wheels"]}
    assert {name for name in ("texgen", *bundled) if name not in credits} == set()
    assert set(manifest["permissions"]) == {"files", "network"}
    assert not [name for name in names if re.search(r"\.(pyc|so|pyd|dll|blend\d)$", name)]
    # No code made at run time, none of its own that goes online, and no pip.
    banned = re.compile(
        r"(?<![\w.])(exec|eval)\(|(import|from) (urllib\.request|socket|http|pip)\b"
    )
    assert [name for name, text in code.items() if banned.search(text)] == []


def test_enabling_and_generating_load_nothing_heavy_into_blender():
    code = """import bpy, sys
bpy.ops.wm.read_userpref()
bpy.ops.texgen.generate_texture(size="64")
import addon_utils, threading
assert not addon_utils._extensions_warnings_get()  # its own check of sys.path and sys.modules
assert threading.active_count() == 1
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
