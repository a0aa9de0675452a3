"""Which maps are found in texture sets, and how doubtful names and alpha are read, beside 0.2.0."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from .harness import ROOT, SHARED, WORK, publish, released, texgen
from .pictures import across_corners, sheet

HERE = WORK / "texture_sets"
# Each folder, and the mean of each map that it holds. None: any.
ROCK = {"normal": None, "roughness": 0.17, "ao": 0.82, "metallic": 1.0, "height": None}
CASES = {
    "set-opacity": dict.fromkeys(["normal", "roughness", "opacity", "emission"]),
    "set-polyhaven-metal": {"normal": None, "height": None, "roughness": 0.47, "metallic": 0.47},
    "set-other-names/armorpaint": "normal roughness ao metallic",
    "set-other-names/bump": "height",
    "set-other-names/gloss": "normal roughness",
    "set-other-names/laigter": "normal height ao",
    "set-other-names/mmaker": "normal height roughness ao metallic",
    "set-other-names/opacity": dict.fromkeys(["normal", "opacity", "emission"]),
    "set-poliigon/poliigon": "normal height roughness ao",
    "set-poliigon/poliigon_metal": "normal roughness metallic",
    "set-substance/substance_doc": "normal height roughness ao metallic",
    "set-substance/substance_ue": "normal roughness ao metallic",
    "set-unity/hdrp": "normal roughness ao metallic",
    "set-unity/hdrp2": "normal roughness ao metallic",
    "set-unity/substance_unity": "normal roughness metallic",
    "set-unreal/unreal": "normal roughness ao metallic",
}
OTHERS = {
    "A photo named like a map": {"unrelated-neighbour/robot.jpg": {}},
    "Holes in alpha": {
        f"alpha-cutout/{name}.png": {"opacity": None} for name in ("fence", "grate", "ivy")
    },
    "Data in alpha": {f"alpha-holds-data/{name}_albedo.png": {} for name in ("ground", "smooth")},
}
_TILE = """import contextlib, io, sys
from texgen.cli import main
for i, path in enumerate(sys.argv[1:]):
    with contextlib.redirect_stdout(io.StringIO()) as out:
        status = main(["tile", path, "--maps", "--seed", "1", "--json", "-o", f"{i}.png"])
    print("{}" if status else out.getvalue().strip())"""
_READ = """import json, sys, texgen
for path in sys.argv[1:]:
    try:
        found = texgen.read_material(path)
        print(json.dumps([*found.maps][1:] + ([] if found.usable is None else ["mask"])))
    except texgen.TexgenError:
        print('["refused"]')"""


def _run(version: Path, script: str, paths: list[Path]) -> list:
    shutil.rmtree(HERE / "out", ignore_errors=True)
    (HERE / "out").mkdir()
    command = [sys.executable, "-c", script, *paths]
    settings = os.environ | {"PYTHONPATH": str(version)}
    done = subprocess.run(command, cwd=HERE / "out", env=settings, capture_output=True, check=True)
    results = [json.loads(line) for line in done.stdout.splitlines()]
    assert len(results) == len(paths)
    return results


def _mean(path: str) -> float:
    pixels = np.asarray(Image.open(HERE / "out" / path))
    return pixels.mean() / np.iinfo(pixels.dtype).max


def _is_right(facts: dict, wanted: dict | str) -> bool:
    if isinstance(wanted, str):
        wanted = {name: ROCK[name] for name in wanted.split()}
    if "maps" not in facts or facts["maps"].keys() - {"color", *facts["derived"]} != wanted.keys():
        return False
    means = ((_mean(facts["maps"][name]), mean) for name, mean in wanted.items() if mean)
    has_holes = Image.open(HERE / "out" / facts["output"]).mode == "RGBA"
    return all(abs(a - b) < 0.03 for a, b in means) and has_holes == ("opacity" in wanted)


def _scans_survive(version: Path) -> str:
    source, folder = SHARED / "cases" / "scan-overwritten", HERE / "scans"
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(source, folder, copy_function=shutil.copyfile)
    for more in ([], ["--maps"]):
        command = [sys.executable, "-m", "texgen", "tile", "wall.jpg", "-o", "wall.png", *more]
        settings = os.environ | {"PYTHONPATH": str(version)}
        subprocess.run(command, cwd=folder, env=settings, capture_output=True)
    assert (folder / "wall.png").exists()
    scans = list(source.glob("wall_*"))
    kept = sum(scan.read_bytes() == (folder / scan.name).read_bytes() for scan in scans)
    return f"{kept} of {len(scans)}"


def _cut_away(size: int, random: np.random.Generator) -> Image.Image:
    alpha = Image.new("L", (size, size), 255)
    if random.random() < 0.3:
        return alpha.rotate(random.uniform(3, 40))
    for _ in range(random.integers(1, 9)):
        centre, radius = random.uniform(0, size, 2), random.uniform(0.02, 0.09) * size
        ImageDraw.Draw(alpha).ellipse([*(centre - radius), *(centre + radius)], 0)
    return alpha


def _holes(height: Image.Image | None, size: int, random: np.random.Generator) -> Image.Image:
    if height:
        values = np.asarray(height)
        return Image.fromarray(values > np.quantile(values, random.uniform(0.1, 0.6))).convert("L")
    (y, x), pitch = np.indices((2 * size, 2 * size)), random.uniform(20, size / 2)
    wire = pitch * random.uniform(0.1, 0.4)
    mesh = ((x + y) % pitch < wire) | ((x - y) % pitch < wire)
    return Image.fromarray(mesh).convert("L").reduce(2)


def _guesses() -> dict[str, list[tuple[Path, list[list[str]]]]]:
    """Each kind of input -> its files, with the right answers for each."""
    random, kinds = np.random.default_rng(0), {}
    scans = sorted(path for path in (SHARED / "data/scans/test").iterdir() if path.is_dir())

    def add(kind: str, color: Image.Image, beside: dict, *right: list[str]) -> None:
        folder = HERE / f"{sum(map(len, kinds.values()))}"
        folder.mkdir()
        for word, picture in {"": color, **beside}.items():
            picture.save(folder / f"a{word}.png", compress_level=1)
        kinds.setdefault(kind, []).append((folder / "a.png", list(right)))

    for i, scan in enumerate(scans):
        maps = {path.stem: Image.open(path).resize((256, 256)) for path in scan.glob("*.jpg")}
        grey = {name: maps[name].convert("L") for name in ("height", "roughness") if name in maps}
        color, other = maps["color"], Image.open(scans[i - 7] / "color.jpg").resize((256, 256))
        for word in ("_arm", "_metal"):
            add("Another photo as `a_arm` or `a_metal` is no map", color, {word: other}, [])
        if "roughness" in grey:
            add("Only `a_rough` is found", color, {"_rough": grey["roughness"]}, ["roughness"])
        if "height" in grey:
            add("Only `a_h` is found", color, {"_h": grey["height"]}, ["height"])
        alphas = [
            ("Holes are kept", _holes(grey.get("height"), 256, random), ["opacity"]),
            ("Parts cut away are masked", _cut_away(256, random), ["mask"]),
            *(("Height or roughness in alpha is neither", each, []) for each in grey.values()),
        ]
        for kind, alpha, right in alphas:
            add(kind, Image.merge("RGBA", [*color.convert("RGB").split(), alpha]), {}, right)
    return kinds


def _picture() -> None:
    random, panels = np.random.default_rng(1), []
    for name in ("leaves", "perforated_metal"):
        color = Image.open(SHARED / "bundle" / f"{name}.jpg").resize((512, 512))
        height = color.convert("L").filter(ImageFilter.GaussianBlur(2))
        color.putalpha(_holes(height if name == "leaves" else None, 512, random))
        (cut_out := color.crop((0, 0, 400, 400))).save(HERE / "cut_out.png")
        texgen("tile", HERE / "cut_out.png", "--size", 512, "--seed", 1, "-o", HERE / f"{name}.png")
        tile = Image.fromarray(across_corners(np.asarray(Image.open(HERE / f"{name}.png"))))
        for label, picture in (("Picture", cut_out), ("Tile", tile)):
            sky = Image.new("RGBA", picture.size, "#9cc3e6")
            panels.append((label, np.asarray(Image.alpha_composite(sky, picture))))
    sheet("holes.jpg", panels, 4, 280)


def main() -> None:
    shutil.rmtree(HERE, ignore_errors=True)
    HERE.mkdir(parents=True)
    _picture()
    versions = {"texgen": ROOT, "0.2.0": released()}
    groups = {"Ways of naming a set": CASES, **OTHERS}
    paths = [SHARED / "cases" / name for cases in groups.values() for name in cases]
    rows = [[group] for group in groups]
    for version in versions.values():
        results = iter(_run(version, _TILE, paths))
        for row, cases in zip(rows, groups.values(), strict=True):
            right = sum(_is_right(next(results), wanted) for wanted in cases.values())
            row.append(f"{right} of {len(cases)}")
    rows.append(["Scans survive a tile of their name", *map(_scans_survive, versions.values())])
    publish("set-cases", [["Right", *versions], *rows])

    kinds = _guesses()
    rows = [[kind] for kind in kinds]
    for version in versions.values():
        results = iter(_run(version, _READ, [p for each in kinds.values() for p, _ in each]))
        for row, inputs in zip(rows, kinds.values(), strict=True):
            row.append(f"{sum(next(results) in right for _, right in inputs)} of {len(inputs)}")
    publish("set-guesses", [["Right", *versions], *rows])
