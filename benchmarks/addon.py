"""The Blender add-on: from the click to a wired material, beside `texgen tile --maps`."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from .harness import ROOT, SHARED, WORK, publish, texgen

ROUNDS = 5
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
    bpy.ops.wm.read_homefile()
    start = time.perf_counter()
    bpy.ops.texgen.generate_texture(**json.loads(line))
    wired = time.perf_counter() - start
    sizes = [image.size[0] for image in bpy.data.images if image.packed_file]  # decodes them
    say([wired, time.perf_counter() - start, sizes])"""


def main() -> None:
    sys.path.append(str(ROOT / "scripts"))
    import build_addon
    import run

    WORK.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=WORK) as home:
        python, environment = run.set_up_bpy(), os.environ | {"BLENDER_USER_RESOURCES": home}
        package = build_addon.build(build_addon.this_platform(), Path(home))
        subprocess.run([python, "-c", _INSTALL, package], env=environment, check=True)
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen([python, "-c", _SERVE], env=environment, **pipes) as blender:
            seconds, modules = _answer(blender)
            results = {name: _measure(blender, case, Path(home)) for name, case in CASES.items()}
    rows = [
        ["Source", "Command, s", "Click to wired, s", "Ratio", "Images decoded too, s", "Ratio"]
    ]
    for name, (command, *clicks) in results.items():
        rows.append(
            [name, f"{command:.2f}", *(f"{n:.2f}" for s in clicks for n in (s, s / command))]
        )
    publish("addon", rows)
    loaded = [name for name in HEAVY if name in modules]
    rows = [["Enabling, s", f"Loaded of {' and '.join(HEAVY)}"]]
    publish("addon-enabling", [*rows, [f"{seconds:.2f}", ", ".join(loaded) or "neither"]])
    if loaded or any(wired > MOST_RATIO * command for command, wired, _ in results.values()):
        sys.exit("The add-on misses its target.")


def _measure(blender, case: dict[str, str], folder: Path) -> list[float]:
    """Median seconds, taking turns: the command, the click, and the click with decoding."""
    source = [case["photo"]] if "photo" in case else ["--material", case["material"]]
    arguments = ["tile", *source, "--size", case["size"], "--seed", 0, "--maps"]
    rounds = []
    for _ in range(1 + ROUNDS):  # the first warms the caches
        command = texgen(*arguments, "-o", folder / "tile.png")[0]
        print(json.dumps(case), file=blender.stdin, flush=True)
        *clicks, sizes = _answer(blender)
        assert sizes == [int(case["size"])] * 5
        rounds.append([command, *clicks])
    return [median(column) for column in zip(*rounds[1:], strict=True)]


def _answer(blender):
    return json.loads(next(line for line in blender.stdout if line.startswith("answer "))[7:])
