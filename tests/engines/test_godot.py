"""Godot 4 imports a project of texgen's files, and draws them with the Compatibility renderer."""

import json
import os
import shutil
import subprocess
from contextlib import chdir
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from figures import ODD, cast, grid, rgba, save_frames
from pictures import as_bytes, clouds, fence, load, save
from terrains import BROWNS, GREENS, breaks, is_of, speckled
from villagers import SIDES, save_cast

from texgen.cli import main
from texgen.engines.writers import sheet_writers
from texgen.image.normals import surface_normals
from texgen.image.writing import write_picture
from texgen.sheets.frames import Animation, Frame, Sprites
from texgen.sheets.packing import Packing, pack_sheet
from texgen.sheets.sheet import Tileset

STEM = "l'héros & co"
TIMED = ["--fps", 20, "--fps", "bounce=8", "--once", "bounce"]
PAGED = ["--trim", "--dedupe", "--extrude", 1, "--max-size", 52]
TILES = [
    as_bytes(np.dstack([*(clouds((8, 8), 3 * i + c) for c in range(3)), np.ones((8, 8))]))
    for i in range(12)
]
TILES[5][:] = 0
COLOUR = as_bytes(clouds((64, 64), 1)[..., None] * [1.2, 0.8, 0.5])
HEIGHT = clouds((64, 64), 2, 4)[..., None]
GLOW = (clouds((64, 64), 3, 4) > 0.6)[..., None] * np.uint8([255, 100, 0])
HOLES = fence(64, 32, 12)
SHOTS = {
    "grid": {"kind": "frames", "resource": f"{STEM}.tres", "size": [256, 192]},
    "paged": {"kind": "frames", "resource": "paged.tres", "size": [256, 192]},
    "villager": {"kind": "frames", "resource": "villager.tres", "size": [256, 512]},
    "unlit": {"kind": "frames", "resource": "orb.tres"},
    "lit": {"kind": "frames", "resource": "orb.tres", "is_lit": True},
    "in 3D": {"kind": "sprite_3d", "resource": "orb_3d.tres"},
    "lit in 3D": {"kind": "sprite_3d", "resource": "orb_3d.tres", "sun": 60}
    | {"override": "orb_3d_material.tres"},
    "tiles": {"kind": "tiles", "resource": "tiles.tres", "size": [32, 24]},
    "corners": {"kind": "terrain", "resource": "corners.tres", "size": [384, 384]},
    "blob": {"kind": "terrain", "resource": "blob.tres", "size": [384, 384]},
    "pixel tile": {"kind": "terrain", "resource": "pixel.tres", "size": [384, 384]},
    "png": {"kind": "material", "resource": "rock.tres", "ambient": 1},
    "exr": {"kind": "material", "resource": "float.tres", "ambient": 1},
    "sun": {"kind": "material", "resource": "rock.tres", "sun": 60},
    "fence": {"kind": "material", "resource": "fence.tres", "ambient": 1},
    "glass": {"kind": "material", "resource": "glass.tres", "ambient": 1},
    "lava": {"kind": "material", "resource": "lava.tres"},
    "float lava": {"kind": "material", "resource": "float_lava.tres"},
}


def run(*arguments):
    assert main([*map(str, arguments), "--format", "godot"]) == 0


def write_sheets():
    frames = cast()
    run("pack", "hero", *TIMED, "-o", f"game/{STEM}.png")
    run("pack", "hero", *TIMED, *PAGED, "-o", "game/paged.png")
    orb = (np.hypot(*(np.indices((64, 64)) - 31.5)) < 28)[..., None] * np.uint8([120, 60, 30, 255])
    save_frames({"orb": orb})
    save_cast("cast", 4)
    run("sprites", "--from", "cast", "--sheets", "--pick", 7, "-o", "game/villager.png")
    run("pack", "orb.png", "--normals", "-o", "game/orb.png")
    tiles = [Frame(f"{i}", pixels) for i, pixels in enumerate(TILES)]
    water = Animation("water", ["9", "10", "11"], [60_000, 500, 250])
    sheet = pack_sheet(Sprites(tiles, [water]), Packing(columns=4, extrude=1))
    sheet = replace(sheet, tileset=Tileset((8, 8), 1, 2, 4, 3, frozenset({(1, 1)})))
    for path, write in sheet_writers(sheet, Path("game/tiles.png"), "godot").items():
        write(path)
    return frames, orb


def write_terrains():
    save("meadow.png", speckled(GREENS))
    save(f"{STEM}.png", speckled(BROWNS))
    run("terrain", "meadow.png", f"{STEM}.png", "-o", "game/corners.png")
    run("terrain", "meadow.png", f"{STEM}.png", "--blob", "-o", "game/blob.png")
    run("tile", "meadow.png", "--pixel", "--variants", 2, "-o", "game/pixel.png")


def write_material(name, suffix=".png", **more):
    maps = {"color": COLOUR, "height": HEIGHT, "normal": surface_normals(HEIGHT, 8)}
    maps |= {"roughness": HEIGHT * 0 + 1, "ao": HEIGHT * 0 + 1}
    for role, pixels in (maps | more).items():
        write_picture(
            Path(f"{name}_{role}{suffix}"), pixels, is_data=role not in ("color", "emission")
        )
    run("maps", f"{name}_color{suffix}", "-o", "game")


def godot(*arguments):
    home = {"HOME": os.getcwd(), "LC_ALL": "C.UTF-8", "LP_NUM_THREADS": "1"}
    command = ["godot", "--path", "game", "--audio-driver", "Dummy", *arguments]
    done = subprocess.run(command, env=os.environ | home, capture_output=True, timeout=600)
    complaints = done.stderr.decode()
    assert (done.returncode, "ERROR" in complaints) == (0, False), complaints


@pytest.fixture(scope="module")
def game(tmp_path_factory):
    """Godot takes seconds to start, so all is drawn in one run."""
    folder = tmp_path_factory.mktemp("godot")
    with chdir(folder):
        frames, orb = write_sheets()
        write_terrains()
        write_material("rock")
        write_material("float", ".exr")
        write_material("fence", opacity=HOLES[..., None])
        write_material("glass", opacity=HEIGHT)
        write_material("lava", emission=GLOW)
        write_material("float_lava", ".exr", emission=GLOW)
        Path("game/project.godot").write_text(
            'config_version=5\n[rendering]\nrenderer/rendering_method="gl_compatibility"\n'
        )
        shots = [{"size": [64, 64]} | shot for shot in SHOTS.values()]
        Path("game/shots.json").write_text(json.dumps(shots))
        shutil.copy(Path(__file__).parents[1] / "readers" / "draw.gd", "game")
        godot("--headless", "--import")
        godot("--resolution", "64x64", "--script", "draw.gd")
        return SimpleNamespace(
            folder=folder,
            frames=frames,
            orb=orb,
            read=dict(zip(SHOTS, json.loads(Path("game/report.json").read_bytes()), strict=True)),
            drawn={name: rgba(f"game/shot_{i}.png").astype(int) for i, name in enumerate(SHOTS)},
        )


@pytest.mark.parametrize("shot", ["grid", "paged"])
def test_it_draws_each_frame_exactly_and_knows_its_timing(game, shot):
    names = {ODD: [f"{ODD}_{i}" for i in (1, 2, 10)], "bounce": [f"bounce_{i}" for i in range(4)]}
    read = game.read[shot]
    assert read.keys() == {*names, "still"}
    for animation, frames in (names | {"still": ["still"]}).items():
        for column, name in enumerate(frames):
            source = game.frames[name]
            wanted = np.pad(source, [(0, 64 - len(source)), (0, 64 - source.shape[1]), (0, 0)])
            cell = game.drawn[shot][64 * read[animation]["row"] :, 64 * column :][:64, :64]
            assert np.array_equal(cell, wanted)
    assert (read[ODD]["seconds"], read[ODD]["loops"]) == ([0.05] * 3, True)
    assert (read["bounce"]["seconds"], read["bounce"]["loops"]) == ([0.125] * 4, False)


def test_a_new_character_walks_in_each_direction(game):
    read, sheet = game.read["villager"], rgba(game.folder / "game/villager.png")
    assert read.keys() == {f"{action}_{side}" for action in ("walk", "idle") for side in SIDES}
    for row, side in enumerate(SIDES):
        walk = read[f"walk_{side}"]
        assert (walk["seconds"], walk["loops"]) == ([0.1] * 4, True)
        for step, column in enumerate((1, 0, 1, 2)):
            shown = game.drawn["villager"][64 * walk["row"] :, 64 * step :][:24, :16]
            assert np.array_equal(shown, sheet[24 * row :, 16 * column :][:24, :16])


def test_a_sheet_with_normals_shows_its_own_pixels_in_2d_and_3d(game):
    assert np.array_equal(game.drawn["unlit"], game.orb)
    assert np.abs(game.drawn["in 3D"] - game.orb).max() <= 2


@pytest.mark.parametrize("shot", ["lit", "lit in 3D"])
def test_a_light_from_above_brightens_the_top_of_a_sprite(game, shot):
    top, bottom = game.drawn[shot][[6, 57], 32, 0]
    assert top > bottom + 30


def test_a_tileset_draws_each_tile_at_its_own_coordinates_and_plays_a_run_of_them(game):
    seconds = {(x, y): length for x, y, length in game.read["tiles"]}
    assert {x + 4 * y for x, y in seconds} == {0, 1, 2, 3, 4, 6, 7, 8, 9}
    assert seconds[1, 2] == 60.75
    assert np.array_equal(game.drawn["tiles"], grid(TILES[:10], 4))


@pytest.mark.parametrize("shot", ["corners", "blob"])
def test_it_paints_a_random_map_with_a_sharp_fitting_tile_in_every_cell(game, shot):
    cells, atlas = game.read[shot]["cells"], rgba(game.folder / f"game/{shot}.png")
    assert game.read[shot]["name"] == STEM
    assert all(is_right for *_, is_right in cells)
    painted = grid([atlas[16 * y :, 16 * x :][:16, :16] for x, y, *_ in cells], 12)
    assert np.array_equal(game.drawn[shot], painted.repeat(2, 0).repeat(2, 1))
    assert breaks(is_of(painted, BROWNS), 16) == 0
    assert len({(x, y) for x, y, *_ in cells}) > 40


def test_a_pixel_tile_is_a_tileset_that_paints_its_variants(game):
    files = [game.folder / f"game/pixel{end}.png" for end in ("", "_1", "_2")]
    assert sorted(game.folder.glob("game/pixel*.png")) == files
    sources = [source for _, _, source, _ in game.read["pixel tile"]["cells"]]
    assert set(sources) == {0, 1, 2}
    tiles = [rgba(file) for file in files]
    assert np.array_equal(game.drawn["pixel tile"][::2, ::2], grid([tiles[n] for n in sources], 12))


@pytest.mark.parametrize("shot", ["png", "exr"])
def test_a_material_in_white_light_shows_its_base_colour(game, shot):
    assert np.abs(game.drawn[shot][..., :3] - COLOUR).mean() < 4
    assert game.drawn[shot][..., 3].min() == 255


def test_a_material_is_lit_by_its_relief_and_has_that_reliefs_depth(game):
    facing_up = np.gradient(HEIGHT[..., 0], axis=0)
    shading = game.drawn["sun"][..., 0] / COLOUR[..., 0]
    assert np.corrcoef(shading.ravel(), facing_up.ravel())[0, 1] > 0.9
    stored = load(game.folder / "game/rock_height.png") / 65535
    depth = game.read["sun"]["heightmap_scale"] / 100 * np.ptp(stored)
    assert depth == pytest.approx(8 * np.ptp(HEIGHT) / 64, rel=0.1)


def test_a_material_that_only_code_loads_has_mipmaps(game):
    assert all(game.read["png"]["mipmaps"].values())
    assert all(game.read["exr"]["mipmaps"].values())


def test_holes_are_cut_out_and_soft_opacity_is_blended(game):
    assert np.array_equal(game.drawn["fence"][..., 3], HOLES)
    assert np.abs(game.drawn["glass"][..., 3:] - 255 * HEIGHT).max() < 4


@pytest.mark.parametrize("shot", ["lava", "float lava"])
def test_emission_glows_in_the_dark(game, shot):
    assert np.abs(game.drawn[shot][..., :3] - GLOW).mean() < 2


def test_import_settings_survive_but_godots_guess_for_a_new_material_does_not(game):
    shutil.copytree(game.folder, ".", dirs_exist_ok=True, ignore=shutil.ignore_patterns(".cache"))
    settings = Path("game/rock.png.import")
    by_godot = settings.read_text()
    assert 'uid="uid://' in by_godot
    settings.write_text(edited := by_godot.replace("generate=true", "generate=false"))
    run("maps", "rock_color.png", "-o", "game")
    assert settings.read_text() == edited != by_godot
    Path("game/rock.tres").unlink()
    run("maps", "rock_color.png", "-o", "game")
    assert settings.read_text() == by_godot
