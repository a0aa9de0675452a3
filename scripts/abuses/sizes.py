"""Each stated limit, from both sides, and each command at ten times its usual input."""

import json
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from figures import blob, grid, robot, save_frames
from pictures import gravel, save
from PIL import Image
from puppet import pose, save_poses
from workshop import FIXTURES

from .capped import refused, works

AT_ONCE_MEGABYTES = 1000  # a refusal holds less, torch included


def photo(width: int, height: int) -> None:
    part = np.pad(gravel(512), ((0, 512), (0, 512), (0, 0)), "symmetric")
    save("a.jpg", np.tile(part, (height // 1024 + 1, width // 1024 + 1, 1))[:height, :width])


def blank(width: int, height: int) -> None:
    Image.new("1", (width, height), 1).save("a.png")


def photos(count: int, side: int) -> None:
    Path("in").mkdir()
    for n in range(count):
        save(f"in/{n}.jpg", np.roll(gravel(side), 7 * n, 0))


def copies(count: int, side: int, folder: str = "in") -> None:
    Path(folder).mkdir(parents=True)
    save("one.png", np.kron(blob(0, (16, 16)), np.ones((side // 16, side // 16, 1), np.uint8)))
    for n in range(count):
        os.symlink(Path("one.png").resolve(), f"{folder}/{n}.png")


def sprites(count: int, side: int) -> None:
    save_frames({f"{n}x": blob(n, (side, side)) for n in range(count)}, "in")


def sheet(columns: int, rows: int, side: int) -> None:
    save("a.png", grid([robot(n % 50, side) for n in range(50)] * (columns * rows // 50), columns))


def atlas(count: int) -> None:
    blank(8, 8)
    frames = [{"filename": str(n), "frame": {"x": 0, "y": 0, "w": 8, "h": 8}} for n in range(count)]
    Path("a.json").write_text(json.dumps({"frames": frames}))


def poses(count: int, side: int = 80) -> None:
    """Twenty poses, each told from its copies by a few dots of ink."""
    drawn = [pose(n, side // 80) for n in range(20)]
    for name in ("lines", "painted"):
        Path("in", name).mkdir(parents=True)
    for n in range(count):
        lines, painted = (drawn[n % 20][name].copy() for name in ("lines", "painted"))
        inside = np.argwhere(painted[..., 3] > lines[..., 3])
        dots = tuple(np.random.default_rng(n).choice(inside, 3).T)
        lines[dots] = painted[dots] = lines[lines[..., 3] > 0][0]
        save(f"in/lines/{n}.png", lines, compress_level=1)
        save(f"in/painted/{n}.png", painted, compress_level=1)


def huge_model() -> None:
    with open("a.onnx", "wb") as file:
        file.truncate(2**31)


def batch(count: int) -> None:
    sprites(8, 32)
    jobs = (f"tile.t{n}.size = 128\npack.p{n}.frames = 'in'\n" for n in range(count // 2))
    Path("a.toml").write_text("".join(jobs))


def nothing() -> None:
    pass


def past(make: Callable[[], object], command: str, cause: str) -> str:
    make()
    before = sorted(os.listdir())
    ended = refused(command, cause)
    assert len(ended.errors) == 1, ended
    assert ended.megabytes < AT_ONCE_MEGABYTES, ended
    assert sorted(os.listdir()) == before
    return f"refused in {ended.cost}"


def within(make: Callable[[], object], *commands: str) -> str:
    make()
    return "; ".join(works(command).cost for command in commands)


TRAIN = "--steps 2 -o a.onnx"
PAST = {
    "150 megapixels": (partial(blank, 15000, 10000), "tile a.png", "120 megapixels"),
    "a photo's side": (partial(blank, 32768, 64), "check a.png", "30000 pixels"),
    "a small photo": (partial(photo, 63, 63), f"train sgan a.jpg {TRAIN}", "too small"),
    "65 photos": (partial(photos, 65, 64), f"train sgan in {TRAIN}", "limit is 64"),
    "kept pixels": (partial(photo, 512, 512), "tile a.jpg --scale 10", "25 megapixels"),
    "a tile's side": (nothing, "tile --size 16385", "limit is 16384"),
    "style's side": (partial(photo, 256, 256), "tile a.jpg --method style --size 2049", "2048"),
    "variants": (nothing, "tile --variants 65", "to 64"),
    "seed": (nothing, "tile --seed 2147483647", "seed"),
    "a model's size": (huge_model, "tile --onnx a.onnx", "2 GB"),
    "frames in files": (partial(copies, 50_001, 16), "pack in", "50,000"),
    "frames in an atlas": (partial(atlas, 100_000), "slice a.png", "50,000"),
    "frames in a grid": (
        partial(blank, 4000, 4000),
        "slice a.png --cell 2 --background none",
        "50,000",
    ),
    "frames' pixels": (partial(copies, 126, 2000), "pack in", "500 megapixels"),
    "frames' pixels, enlarged": (partial(copies, 200, 32), "pack in --scale 64", "500 megapixels"),
    "a page's side": (partial(copies, 2, 16), "pack in --max-size 16385", "16384"),
    "sprites drawn": (nothing, "sprites --count 10001", "10,000"),
    "sprites' pixels": (partial(sprites, 8, 128), "sprites --from in --count 9000", "limit is"),
    "sprites in a set": (partial(copies, 10_001, 16), "sprites --from in", "10,000"),
    "3 sprites": (partial(sprites, 3, 32), "sprites --from in", "at least 4"),
    "key frames": (partial(copies, 5001, 16), f"train pix2pix in {TRAIN}", "5,000"),
    "2 key frames": (partial(poses, 2), f"train pix2pix in {TRAIN}", "at least 3"),
}
AT = {
    "120 megapixels": (partial(photo, 12000, 10000), "tile a.jpg", f"train sgan a.jpg {TRAIN}"),
    "a photo's side": (partial(photo, 30000, 256), "tile a.jpg"),
    "64 photos": (partial(photos, 64, 256), f"train sgan in {TRAIN}"),
    "kept pixels": (partial(photo, 5000, 5000), f"train sgan a.jpg --scale 1 {TRAIN}"),
    "a tile's side": (nothing, "tile --size 16384 --seed 2147483646"),
    "a tile's side, with maps": (nothing, "tile --size 16384 --maps"),
    "maps of 120 megapixels": (partial(photo, 12000, 10000), "maps a.jpg"),
    "style's side": (partial(photo, 512, 512), "tile a.jpg --method style --size 2048 --steps 1"),
    "variants": (nothing, "tile --size 256 --variants 64"),
    "50,000 frames": (
        partial(sheet, 250, 200, 16),
        "slice a.png --cell 16 -o in",
        "pack in --trim",
    ),
    "frames' pixels": (partial(copies, 125, 2000), "pack in --max-size 16384"),
    "sprites drawn": (nothing, "sprites --count 10000"),
    "sprites in a set": (
        partial(sprites, 10_000, 32),
        *(f"sprites --from in --method {method}" for method in ("markov", "eigen")),
        f"train dcgan in {TRAIN}",
    ),
    "sprites' pixels": (
        partial(sprites, 2441, 128),
        *(f"sprites --from in --count 8 --method {method}" for method in ("markov", "eigen")),
        f"train dcgan in {TRAIN}",
    ),
    "key frames": (partial(poses, 5000), f"train pix2pix in {TRAIN}"),
}
TENFOLD = {
    "tile, maps and check": (
        nothing,
        "tile --size 6480 -o a.png",
        "maps a.png",
        "check a.png --preview b.png",
    ),
    "sprites": (partial(sprites, 1000, 32), "sprites --count 640", "sprites --from in --count 640"),
    "paint": (
        partial(save_poses, Path("in"), range(300), ["lines"]),
        f"paint in --onnx '{FIXTURES}/pix2pix.onnx' --layers",
    ),
    "slice and pack": (partial(sheet, 50, 20, 64), "slice a.png -o in", "pack in --trim --normals"),
    "batch": (partial(batch, 200), "batch a.toml", "batch a.toml"),
    "train sgan": (partial(photos, 10, 512), f"train sgan in {TRAIN}", "export a.run"),
    "train dcgan": (partial(sprites, 2000, 32), f"train dcgan in {TRAIN}", "export a.run"),
    "train pix2pix": (partial(poses, 200), f"train pix2pix in {TRAIN}", "export a.run"),
}
TRIALS = {
    f"{part} {name}": partial(trial, *case)
    for part, trial, cases in [
        ("past the limit,", past, PAST),
        ("tenfold,", within, TENFOLD),
        ("at the limit,", within, AT),
    ]
    for name, case in cases.items()
}
