"""The warm worker, and what is said where one cannot start."""

import os
import platform
import subprocess
import sys
from pathlib import Path

import bpy
import pytest
from scenes import TRAINER, check_folder, finish, generate, node, pixels, save_picture, wall
from test_panels import draw  # noqa: F401


def colour(**settings):
    generate(**settings)
    return pixels(node("color").image)


def test_a_warm_worker_draws_what_a_cold_one_does_and_never_a_stale_photo(addon, workers, photo):
    colour(source="PHOTO", photo=photo, seed=1)
    warm = colour(seed=2)
    was = os.stat(photo)
    save_picture(photo, wall()[..., ::-1])
    os.utime(photo, ns=(was.st_atime_ns, was.st_mtime_ns))
    assert warm[..., 0].mean() > warm[..., 2].mean()
    assert (changed := colour(seed=2))[..., 0].mean() < changed[..., 2].mean()
    assert [worker.poll() for worker in workers] == [None]

    workers[0].kill()  # and not waited for, so it may look alive when the job is sent
    save_picture(photo, wall())
    assert (colour(seed=2) == warm).all()
    assert len(workers) == 2


@pytest.mark.parametrize("limit", ["IDLE_SECONDS", "IDLE_BYTES"])
def test_it_ends_when_idle_for_long_or_holding_much_memory(addon, workers, monkeypatch, limit):
    monkeypatch.setattr(addon("pool"), limit, {"IDLE_SECONDS": 0.01, "IDLE_BYTES": 5e6}[limit])
    assert finish(check_folder(addon)).message == "Checked."
    assert workers[0].wait(60) == 0


def test_an_idle_one_ends_when_blender_is_gone(addon, workers):
    finish(check_folder(addon))
    assert workers[0].poll() is None
    workers[0].stdin.close()
    assert workers[0].wait(60) is not None


def test_tasks_at_once_leave_one_worker_until_the_python_changes(addon, workers, preferences):
    Path("other").mkdir()
    tasks = check_folder(addon), check_folder(addon, "other")
    assert all(task.step() for task in tasks)
    assert [finish(task).message for task in tasks] == ["Checked."] * 2
    assert [worker.poll() is None for worker in workers] == [False, True]
    preferences.python = str(TRAINER)
    assert workers[1].poll() is not None


@pytest.mark.parametrize(
    ("name", "error", "message"),
    [
        ("onnxruntime", "ImportError('DLL load failed while importing x')", r"importing x.*C\+\+"),
        (
            "numpy",
            "ImportError('advice') from ImportError('dlopen(a.so): Symbol not found')",
            "Symbol not found.*macOS 14",
        ),
        ("numpy", "ImportError('a.so: file too short')", "too short.*Disable texgen"),
    ],
    ids=["Windows", "macOS", "damaged"],
)
def test_a_library_that_fails_to_load_is_named_with_the_cure(monkeypatch, name, error, message):
    (packages := Path("site-packages").resolve()).mkdir()
    (packages / f"{name}.py").write_text(f"raise {error}")
    monkeypatch.setattr(sys, "path", [str(packages), *sys.path])
    with pytest.raises(RuntimeError, match=f"A library could not be loaded .*{message}"):
        generate()


@pytest.mark.parametrize(
    ("status", "cause"), [(3221225781, "A DLL is missing"), (3221225477, "old msvcp140.dll")]
)
def test_a_worker_that_windows_ends_is_explained(workers, monkeypatch, status, cause):
    monkeypatch.setattr(subprocess.Popen, "poll", lambda self: status)
    monkeypatch.setattr(subprocess.Popen, "kill", lambda self: os.kill(self.pid, 9))
    with pytest.raises(RuntimeError, match=rf"{cause}.*Visual C\+\+ Redistributable"):
        generate()


def test_an_intel_mac_is_not_offered_learning(addon, preferences, photo, draw, monkeypatch):  # noqa: F811
    preferences.python, settings = str(TRAINER), bpy.context.scene.texgen_texture
    settings.source, settings.photo = "PHOTO", photo
    assert "learn_material" in draw("texture")
    monkeypatch.setattr(platform, "system", lambda: "Darwin")
    monkeypatch.setattr(platform, "machine", lambda: "x86_64")
    assert draw("texture") & {"learn_material", "addon_show", 'pip install ".[train]"'} == set()
    assert "which is not made for Intel Macs." in draw("texture")
    with pytest.raises(RuntimeError, match="not made for Intel Macs"):
        bpy.ops.texgen.learn_material()
