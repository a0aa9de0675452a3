"""Phaser 3 and 4 and PixiJS in Chromium, Godot 3 and Tiled read what texgen writes."""

import json
import os
import shutil
import subprocess
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from queue import Queue
from urllib.parse import unquote, urlencode, urlsplit

import numpy as np
import pytest
from figures import ODD, blob, cast, grid, rgba, same, save_frames
from pictures import save
from terrains import BROWNS, GREENS, is_of, speckled

READERS = Path(__file__).parents[1] / "readers"
STEM = "l'héros & co"
PHASERS = ["phaser", "phaser4"]
TIMED = ["--fps", 20, "--fps", "bounce=8", "--once", "bounce", "--pivot", "feet"]
PAGED = ["--trim", "--dedupe", "--extrude", 1, "--max-size", 52]
ANIMATIONS = {
    ODD: [(f"{ODD}_{i}", 50) for i in (1, 2, 10)],
    "bounce": [(f"bounce_{i}", 125) for i in range(4)],
}


def pack(cli, *options, output=f"{STEM}.png"):
    result = cli("pack", "hero", *TIMED, *options, "-o", output, "--json")
    assert result.status == 0, result.error
    return len(json.loads(result.out)["pages"])


def in_browser(engine, how=""):
    reports, work = Queue(), Path.cwd()

    class Handler(SimpleHTTPRequestHandler):
        def translate_path(self, path):
            path = unquote(urlsplit(path).path)
            return str(work / path[6:] if path.startswith("/work/") else READERS / path[1:])

        def do_POST(self):
            reports.put(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))

        def log_message(self, *_):
            pass

    flags = ["headless", "no-first-run", "no-proxy-server", "use-angle=swiftshader"]
    flags += [f"disable-{x}" for x in ("background-networking", "component-update", "sync", "quic")]
    flags += ["enable-unsafe-swiftshader"]
    flags += ["no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        query = urlencode({"engine": engine, "how": how, "stem": STEM})
        page = f"http://127.0.0.1:{server.server_port}/browser.html?{query}"
        command = [
            "chromium",
            *(f"--{flag}" for flag in flags),
            f"--user-data-dir={work}/profile",
            "--remote-debugging-port=0",
            page,
        ]
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as browser:
            try:
                report = reports.get(timeout=120)
            finally:
                browser.terminate()
                server.shutdown()
    assert "error" not in report, report["error"]
    return report


def check_drawn(drawn, source):
    canvas = np.zeros((64, 64, 4), np.uint8)
    canvas[: len(source), : source.shape[1]] = source
    assert drawn["size"] == [source.shape[1], len(source)]
    assert drawn["pivot"] == [0.5, 1]
    assert np.array_equal(np.reshape(drawn["pixels"], (64, 64, 4)), canvas)


@pytest.mark.parametrize("engine", PHASERS)
@pytest.mark.parametrize(
    ("how", "options"), [("atlas", []), ("atlas", ["--trim", "--bleed"]), ("multiatlas", PAGED)]
)
def test_phaser_draws_each_frame_and_makes_the_animations(cli, engine, how, options):
    frames = cast()
    assert (pack(cli, "--format", "phaser", *options) > 1) == (how == "multiatlas")
    report = in_browser(engine, how)
    assert report["frames"].keys() == frames.keys()
    for name, source in frames.items():
        check_drawn(report["frames"][name], source)
    assert {k: [*map(tuple, v["steps"])] for k, v in report["animations"].items()} == ANIMATIONS
    assert [report["animations"][name]["loops"] for name in ANIMATIONS] == [True, False]


@pytest.mark.parametrize("engine", PHASERS)
def test_phaser_plays_the_aseprite_format(cli, engine):
    frames = cast()
    pack(cli, "--format", "aseprite", "--trim")
    report = in_browser(engine, "aseprite")
    for name, steps in ANIMATIONS.items():
        for (key, duration), (source, ms) in zip(
            report["animations"][name]["steps"], steps, strict=True
        ):
            check_drawn(report["frames"][key], frames[source])
            assert duration == ms


def test_pixi_loads_all_pages_from_the_first_and_draws_each_frame(cli):
    frames = cast()
    assert pack(cli, "--format", "pixi", *PAGED) > 1
    assert "related_multi_packs" not in Path(f"{STEM}_page2.json").read_text("utf-8")
    report = in_browser("pixi.js")
    assert len(report["frames"]) == len(frames)
    for name, source in frames.items():
        check_drawn(report["frames"][f"{STEM}/{name}"], source)
    for name, steps in ANIMATIONS.items():
        assert report["animations"][name]["steps"] == [[f"{STEM}/{key}", ms] for key, ms in steps]


def test_godot_3_loads_the_animations(cli):
    frames = cast()
    assert pack(cli, "--format", "godot3", *PAGED, output=f"game/{STEM}.png") > 1
    Path(f"game/{STEM}.tres").rename("game/sheet.tres")
    Path("game/project.godot").touch()
    shutil.copy(READERS / "sprite_frames.gd", "game")
    home = {"HOME": os.getcwd(), "LC_ALL": "C.UTF-8"}
    subprocess.run(
        ["godot3-server", "--path", "game", "-s", "sprite_frames.gd"],
        env=os.environ | home,
        timeout=60,
    )
    report = json.loads(Path("game/report.json").read_bytes())
    assert report.keys() == {*ANIMATIONS, "still"}
    for name, steps in ANIMATIONS.items():
        shown = [
            np.reshape(step["pixels"], (-1, step["width"], 4)) for step in report[name]["steps"]
        ]
        assert same(shown, [frames[key] for key, _ in steps])
        assert (report[name]["speed"], report[name]["loops"]) == (1000 / steps[0][1], name == ODD)


def in_tiled(tileset, count, size):
    """The tileset as Tiled itself exports it, and its first tiles in a row as Tiled draws them."""
    settings = os.environ | {
        "QT_QPA_PLATFORM": "offscreen",
        "HOME": os.getcwd(),
        "LC_ALL": "C.UTF-8",
    }
    subprocess.run(
        ["tiled", "--export-tileset", "json", tileset, "set.json"],
        env=settings,
        check=True,
        timeout=60,
    )
    layer = {
        "type": "tilelayer",
        "width": count,
        "height": 1,
        "data": [*range(1, count + 1)],
        "visible": True,
        "opacity": 1,
    }
    level = {
        "orientation": "orthogonal",
        "width": count,
        "height": 1,
        "tilewidth": size[0],
        "tileheight": size[1],
    }
    Path("map.json").write_text(
        json.dumps(
            level
            | {"type": "map", "layers": [layer], "tilesets": [{"firstgid": 1, "source": tileset}]}
        )
    )
    subprocess.run(
        ["tmxrasterizer", "--no-smoothing", "map.json", "map.png"],
        env=settings,
        check=True,
        timeout=60,
    )
    return json.loads(Path("set.json").read_bytes()), rgba("map.png")


def test_tiled_opens_the_tileset_and_draws_its_tiles(cli):
    frames = save_frames(
        {f"{name}_{i}": blob(i + len(name)) for name in ("bounce", ODD) for i in range(3)}, "hero"
    )
    pack(cli, "--format", "tiled", "--extrude", 2, "--padding", 1, "--power-of-two")
    tileset, drawn = in_tiled(f"{STEM}.tsx", 6, (24, 32))
    assert np.array_equal(drawn, grid(list(frames.values()), 6))
    animated = {
        t["properties"][0]["value"]: t["animation"] for t in tileset["tiles"] if "animation" in t
    }
    assert animated[ODD] == [{"duration": 50, "tileid": i} for i in (3, 4, 5)]


def test_tiled_opens_a_textures_variants(cli):
    cli(
        "tile",
        "--material",
        "sand",
        "--size",
        64,
        "--variants",
        2,
        "--format",
        "tiled",
        "-o",
        f"{STEM}.png",
    )
    drawn = in_tiled(f"{STEM}.tsx", 3, (64, 64))[1]
    assert np.array_equal(drawn, np.hstack([rgba(f"{STEM}{n}.png") for n in ("", "_1", "_2")]))
    assert not Path(f"{STEM}_normal.png").exists()


@pytest.mark.parametrize(("kind", "options", "side"), [("corner", [], 4), ("mixed", ["--blob"], 7)])
def test_tiled_reads_a_terrain_whose_wang_ids_are_what_it_draws(cli, kind, options, side):
    save("meadow.png", speckled(GREENS))
    save(f"{STEM}.png", speckled(BROWNS))
    cli("terrain", "meadow.png", f"{STEM}.png", *options, "--variants", 0, "-o", "set.png")
    tileset, drawn = in_tiled("set.tsx", side * side, (16, 16))
    (wang,) = tileset["wangsets"]
    assert (wang["type"], [each["name"] for each in wang["colors"]]) == (kind, ["meadow", STEM])
    assert len({tuple(each["wangid"]) for each in wang["wangtiles"]}) == (47 if options else 16)
    rows, columns = [0, 0, 8, 15, 15, 15, 8, 0], np.array([8, 15, 15, 15, 8, 0, 0, 0])
    for each in wang["wangtiles"]:
        shown = 1 + is_of(drawn, BROWNS)[rows, columns + 16 * each["tileid"]]
        assert each["wangid"] == (shown * (1 if options else np.arange(8) % 2)).tolist()
