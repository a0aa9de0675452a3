"""The Blender add-on: from the click to a wired material, beside 0.2.0's and the command."""

import io
import json
import os
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path
from statistics import median
from zipfile import ZipFile

from .harness import RELEASE, ROOT, SHARED, WORK, publish, texgen

ROUNDS = 3
PHOTO = SHARED / "bundle" / "stone_wall.jpg"
CASES = {
    "bundled bricks, 1024²": {"source": "MATERIAL", "material": "bricks", "size": "1024"},
    "bundled bricks, 2048²": {"source": "MATERIAL", "material": "bricks", "size": "2048"},
    "bundled cliff, 4096²": {"source": "MATERIAL", "material": "cliff", "size": "4096"},
    "a photo, 1024²": {"source": "PHOTO", "photo": str(PHOTO), "size": "1024"},
}
MOST_RATIO = 2
HEAVY = ("onnxruntime", "scipy")

_INSTALL = """import bpy, sys
install = bpy.ops.extensions.package_install_files
install(filepath=sys.argv[1], repo="user_default", enable_on_install=True)
bpy.ops.wm.save_userpref()"""
# It answers each line of settings with a line of JSON. Blender writes to the same stream.
_SERVE = """import bpy, addon_utils, json, sys, time
assert "bl_ext.user_default.texgen" not in sys.modules
def say(value):
    print("\\nanswer", json.dumps(value), flush=True)
start = time.perf_counter()
assert addon_utils.enable("bl_ext.user_default.texgen", default_set=True, refresh_handled=True)
say([time.perf_counter() - start, list(sys.modules)])
bpy.ops.wm.read_userpref()
for line in sys.stdin:
    settings, is_first = json.loads(line)
    if isinstance(settings, str):
        exec(settings)
        continue
    if is_first:
        bpy.ops.wm.read_homefile()
        sys.modules["bl_ext.user_default.texgen.pool"].stop_warm()
    start = time.perf_counter()
    bpy.ops.texgen.generate_texture(**settings)
    wired = time.perf_counter() - start
    sizes = [image.size[0] for image in bpy.data.images if image.packed_file]  # decodes them
    say([wired, time.perf_counter() - start, sizes])"""
# Seconds for a plane that fills the picture: live, with a layer, and plain.
_RENDER = """bpy.ops.wm.read_homefile()
bpy.ops.mesh.primitive_plane_add(size=100, location=(0, 0, -1))
bpy.data.objects.remove(bpy.data.objects["Cube"])
scene, seconds = bpy.context.scene, []
scene.render.engine, scene.cycles.samples, scene.cycles.use_denoising = "CYCLES", 4, False
scene.render.resolution_x = scene.render.resolution_y = 256
ops = bpy.ops.texgen
for step in (lambda: ops.generate_texture(material="cobblestones"),
             lambda: ops.add_layer(material="moss"), ops.make_plain):
    step()
    for _ in range(2):
        start = time.perf_counter()
        bpy.ops.render.render()
    seconds.append(time.perf_counter() - start)
say(seconds)"""


def main() -> None:
    sys.path.append(str(ROOT / "scripts"))
    import build_addon
    import run

    WORK.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=WORK) as scratch, ExitStack() as stack:
        python, folder = run.set_up_bpy(), Path(scratch)
        version = python.parents[1].name.rpartition("-")[2]
        package = build_addon.build(build_addon.this_platform(), folder, version)
        packages = package, _released_zip(package, folder / "0.2.0.zip")
        new, old = (stack.enter_context(_blender(python, each)) for each in packages)
        (seconds, modules), _ = _answer(new), _answer(old)
        results = {name: _measure(new, old, case, folder) for name, case in CASES.items()}
        print(json.dumps([_RENDER, False]), file=new.stdin, flush=True)
        renders = [f"{each:.2f}" for each in _answer(new)]
    publish("shader", [["Live, s", "With a layer, s", "Made plain, s"], renders])
    rows = [["Source", "Command, s", "First click, s", "New seed, s", "0.2.0, s", "Times as fast"]]
    rows[0].append("With decoding")
    for name, (command, first, warm, decoded, before, decoded_before) in results.items():
        times = (f"{each:.2f}" for each in (command, first, warm, before))
        rows.append([name, *times, f"{before / warm:.1f}", f"{decoded_before / decoded:.1f}"])
    publish("addon", rows)
    loaded = [name for name in HEAVY if name in modules]
    rows = [["Enabling, s", f"Loaded of {' and '.join(HEAVY)}"]]
    publish("addon-enabling", [*rows, [f"{seconds:.2f}", ", ".join(loaded) or "neither"]])
    if loaded or any(first > MOST_RATIO * command for command, first, *_ in results.values()):
        sys.exit("The add-on misses its target.")


def _released_zip(package: Path, path: Path) -> Path:
    """0.2.0's add-on and runtime, with this one's manifest and wheels."""
    with ZipFile(package) as new, ZipFile(path, "w") as old:
        for name in new.namelist():
            if name.endswith((".whl", "blender_manifest.toml")):
                old.writestr(name, new.read(name))
        for tree, prefix in (("blender_addon", ""), ("texgen", "runtime/texgen/")):
            command = ["git", "archive", "--format=zip", "-0", f"{RELEASE}:{tree}"]
            with ZipFile(io.BytesIO(subprocess.check_output(command, cwd=ROOT))) as files:
                for name in set(files.namelist()) - {"blender_manifest.toml"}:
                    old.writestr(prefix + name, files.read(name))
    return path


def _blender(python: Path, package: Path) -> subprocess.Popen:
    """With that zip installed in a home of its own."""
    environment = os.environ | {"BLENDER_USER_RESOURCES": tempfile.mkdtemp(dir=package.parent)}
    subprocess.run([python, "-c", _INSTALL, package], env=environment, check=True)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    return subprocess.Popen([python, "-c", _SERVE], env=environment, **pipes)


def _measure(new, old, case: dict[str, str], folder: Path) -> list[float]:
    """Median seconds: the command, a first click, and a new seed (wired, decoded) in each."""

    def click(blender, seed: int, is_first: bool = False) -> list[float]:
        print(json.dumps([case | {"seed": seed}, is_first]), file=blender.stdin, flush=True)
        *seconds, sizes = _answer(blender)
        assert len(sizes) >= 5
        assert set(sizes) == {int(case["size"])}
        return seconds

    source = [case["photo"]] if "photo" in case else ["--material", case["material"]]
    arguments = ["tile", *source, "--size", case["size"], "--seed", 0, "--maps"]
    rounds = []
    for seed in range(1, ROUNDS + 2):  # the first round warms the caches
        command, first = texgen(*arguments, "-o", folder / "tile.png")[0], click(new, 0, True)[0]
        rounds.append([command, first, *click(new, seed), *click(old, seed)])
    return [median(column) for column in zip(*rounds[1:], strict=True)]


def _answer(blender):
    return json.loads(next(line for line in blender.stdout if line.startswith("answer "))[7:])
