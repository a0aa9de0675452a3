"""Seeded damage to what texgen reads. Each fuzzer works in the current folder, which is empty.

A fuzzer yields, for each case, what it did and the command to try on it.
"""

import json
import os
import random
import re
import shutil
import traceback
from contextlib import redirect_stderr, redirect_stdout
from copy import deepcopy
from dataclasses import fields
from functools import reduce
from io import StringIO
from operator import getitem
from pathlib import Path
from unittest.mock import patch
from xml.etree import ElementTree

import onnx
from figures import blob, grid, save_frames
from pictures import save

from texgen.batch.building import Workers, build
from texgen.cli import main
from texgen.jobs import JOBS

FIXTURES = Path(__file__).parent / "fixtures" / "format_1"
NUMBERS = [-1, 0, 1, 2, 3, 7, 10**9, -(10**9), 10**30, 10**400, 0.5, 1e-30, 1e300]
WORDS = ["", " ", ".", "..", "x", "é木", "a\0b", "a\nb", "n" * 300, "*", "[", "1", "ff", "0x0"]
ODD = [*NUMBERS, float("nan"), float("inf"), *WORDS, "\ud800", None, True, [], {}, [[]], ["x"], [0]]


def damaged(document, rng):
    """A copy with one value changed, dropped or doubled, and a note of that."""
    document = deepcopy(document)
    trail = rng.choice(list(_trails(document)))
    *above, key = trail
    inner = reduce(getitem, above, document)
    way, old = rng.random(), inner[key]
    if way < 0.1:
        del inner[key]
        return document, f"{trail} dropped"
    if way < 0.2 and isinstance(old, list | str):
        inner[key] = old * 2
    else:
        alike = [each for each in ODD if type(each) is type(old)]
        inner[key] = rng.choice(alike if alike and way < 0.75 else ODD)
    return document, f"{trail} = {inner[key]!a:.50}"


def _trails(value):
    """The keys that lead to each value in it, but of a list only to its ends."""
    ends = sorted({0, len(value) - 1}) if value and isinstance(value, list) else []
    for key in value if isinstance(value, dict) else ends:
        yield [key]
        if key != "preset":  # many values that nothing reads
            yield from ([key, *trail] for trail in _trails(value[key]))


def garbled(content, rng):
    """Cut short, or with a few bytes changed, dropped or repeated."""
    start = rng.randrange(len(content))
    head, middle, tail = content[:start], content[start : start + 4], content[start + 4 :]
    return head + rng.choice([b"", rng.randbytes(4) + tail, tail, middle * 2 + tail])


def models(rng):
    commands = {
        "sgan": ["tile", "--size", "64", "--seed", "1", "-o", "out/a.png", "--onnx"],
        "dcgan": ["sprites", "--count", "2", "--seed", "1", "-o", "out/a.png", "--onnx"],
        "pix2pix": [
            "paint",
            FIXTURES / "puppet/lines/run_0.png",
            "--layers",
            "-o",
            "out",
            "--onnx",
        ],
    }
    while True:
        kind = rng.choice(list(commands))
        model = onnx.load(FIXTURES / f"{kind}.onnx")
        about, what = damaged(json.loads(model.metadata_props[0].value), rng)
        model.metadata_props[0].value = json.dumps(about)
        onnx.save(model, "a.onnx")
        yield f"{kind} {what}", [*(commands[kind] if rng.random() < 0.8 else ["models"]), "a.onnx"]


def atlases(rng):
    save_frames({f"walk_{i}": blob(i) for i in range(3)}, "art")
    samples = {}
    for engine, name in (("phaser", "json"), ("pixi", "json"), ("aseprite", "json")):
        _run(["pack", "art", "--trim", "--format", engine, "-o", f"{engine}.png"])
        samples[f"{engine}.{name}"] = json.loads(Path(f"{engine}.{name}").read_bytes())
    _run(["pack", "art", "--format", "frames", "-o", "loose"])
    samples["loose/frames.json"] = json.loads(Path("loose/frames.json").read_bytes())
    save("starling.png", grid([blob(0), blob(1)], 2))
    region = {"y": 0, "width": 24, "height": 32, "frameX": -1, "frameWidth": 26, "pivotX": 3}
    samples["starling.xml"] = [region | {"name": f"a_{i}", "x": 24 * i} for i in range(2)]
    while True:
        name = rng.choice(list(samples))
        document = deepcopy(samples[name])
        if "meta" in document and rng.random() < 0.5:
            document["meta"].pop("texgen")  # as another program writes it
        document, what = damaged(document, rng)
        content = _xml(document) if name.endswith(".xml") else json.dumps(document).encode()
        if rng.random() < 0.1:
            content, what = garbled(content, rng), f"{what}, garbled"
        Path(name).write_bytes(content)
        engine = rng.choice(["phaser", "pixi", "aseprite", "godot", "unity", "tiled", "unreal"])
        pack = ["pack", "--gif", "--format", engine, "-o", "out/a.png"]
        if name.startswith("loose"):
            yield f"{name} {what}", [*pack, "loose"]
        else:
            yield f"{name} {what}", [*rng.choice([pack, ["slice", "-o", "out"]]), name]


def batches(rng):
    """No value is an absolute path, and the file lies two folders down, so all stays in here."""
    Path("out/game").mkdir(parents=True)
    save("strip.png", grid([blob(i) for i in range(4)], 4))
    strip, model = "../../strip.png", shutil.copy(FIXTURES / "sgan.onnx", ".")
    for name in ("dcgan.onnx", "pix2pix.onnx", "wall.png", "puppet/lines/run_0.png"):
        shutil.copy(FIXTURES / name, ".")
    jobs = {
        "tile": {"onnx": f"../../{model}", "size": 32},
        "maps": {"tile": "../../wall.png"},
        "sprites": {"onnx": "../../dcgan.onnx", "count": 2},
        "paint": {"lines": "../../run_0.png", "onnx": "../../pix2pix.onnx"},
        "slice": {"sheet": strip},
        "pack": {"frames": [strip], "fps": {"": 8}},
    }
    while True:
        kind, name = rng.choice(list(jobs)), rng.choice(WORDS) if rng.random() < 0.2 else "a"
        document = {"version": 1, "output": "build", kind: {name: dict(jobs[kind])}}
        if rng.random() < 0.3:
            document, what = damaged(document, rng)
        else:
            field = rng.choice(fields(JOBS[kind].options))
            fitting = NUMBERS if re.search(r"\b(int|float)\b", str(field.type)) else WORDS
            key, value = field.name.rstrip("_"), rng.choice(rng.choice([fitting, fitting, ODD]))
            document[kind][name][key] = value
            what = f"{key} = {value!a:.50} in {name!a:.20}"
        content = "\n".join(f"{key} = {_toml(value)}" for key, value in document.items()).encode()
        if rng.random() < 0.1:  # only ever cut short: other damage could make a path absolute
            content, what = content[: rng.randrange(len(content))], f"{what}, cut short"
        Path("out/game").mkdir(parents=True, exist_ok=True)
        Path("out/game/a.toml").write_bytes(content)
        yield f"{kind} {what}", ["batch", "out/game/a.toml", "--jobs", "1"]


FUZZERS = {each.__name__: each for each in (models, atlases, batches)}


def faults(name, seed, count):
    """The cases that neither worked nor were refused in good order, and each exit status."""
    found, statuses = [], []

    def in_this_process(workers, task):
        return build(task, lambda: None)

    with patch.object(Workers, "build", in_this_process):
        for _, (what, command) in zip(
            range(count), FUZZERS[name](random.Random(seed)), strict=False
        ):
            try:
                status, errors = _run(command)
            except Exception as error:
                place = traceback.extract_tb(error.__traceback__)[-1]
                found.append(f"{what}: {error!a:.120} in {place.name}, {Path(place.filename).name}")
            else:
                statuses.append(status)
                left = [path for path in Path("out").rglob("*") if path.is_file()]
                if status and name != "batches" and (len(errors) != 1 or left):
                    found.append(f"{what}: it said {errors} and left {left}")
                elif any("out of memory" in line or "Warning" in line for line in errors):
                    found.append(f"{what}: it said {errors}")
            shutil.rmtree("out", ignore_errors=True)
    return found, statuses


def _run(command):
    with redirect_stdout(StringIO()), redirect_stderr(StringIO()) as errors:
        status = main([os.fspath(word) for word in command])
    return status, [line for line in errors.getvalue().splitlines() if not line.endswith("%")]


def _xml(regions):
    root = ElementTree.Element("TextureAtlas", imagePath="starling.png")
    for region in regions:
        said = region.items() if isinstance(region, dict) else []
        ElementTree.SubElement(root, "SubTexture", {key: str(value) for key, value in said})
    return ElementTree.tostring(root)


def _toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(k)} = {_toml(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_toml, value))}]"
    if value is None:
        return "1979-05-27"  # TOML has no null, but it has dates
    return repr(value) if isinstance(value, float) else json.dumps(value)
