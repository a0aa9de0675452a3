"""Build the zip and install it, once, into a Blender whose settings are in a scratch folder."""

import os
import shutil
import subprocess
import sys
import tempfile
from importlib import import_module

import pytest

HOME = tempfile.mkdtemp(prefix="texgen é & ")
os.environ["BLENDER_USER_RESOURCES"] = HOME

import bpy  # noqa: E402
from scenes import MODULE, ROOT, save_picture, wall  # noqa: E402


@pytest.fixture(scope="session")
def package():
    script = ROOT / "scripts" / "build_addon.py"
    python = "--python={}.{}".format(*sys.version_info)
    command = [sys.executable, script, "--platform=this", python, f"--output={HOME}"]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


@pytest.fixture(scope="session")
def addon(package):
    """-> any of its modules, by name."""
    install = bpy.ops.extensions.package_install_files
    assert install(filepath=package, repo="user_default", enable_on_install=True) == {"FINISHED"}
    bpy.ops.wm.save_userpref()
    return lambda name: import_module(f"{MODULE}.{name}")


@pytest.fixture(autouse=True)
def default_scene(addon, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    bpy.ops.wm.read_homefile()


@pytest.fixture
def preferences(addon):
    own = bpy.context.preferences.addons[MODULE].preferences
    yield own
    for name in own.__annotations__:
        own.property_unset(name)


@pytest.fixture
def photo(tmp_path):
    return str(save_picture(tmp_path / "wall é & 'co'.png", wall()))


@pytest.fixture
def workers(addon, monkeypatch):
    """Each process that is started. None is warm at first."""
    addon("pool").stop_warm()
    started = []

    class Noted(subprocess.Popen):
        def __init__(self, *arguments, **options):
            super().__init__(*arguments, **options)
            started.append(self)

    monkeypatch.setattr(subprocess, "Popen", Noted)
    return started


def pytest_unconfigure():
    shutil.rmtree(HOME, ignore_errors=True)
