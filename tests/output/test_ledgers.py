"""Upgrading from texgen 0.2.0, on the files and ledgers that it wrote."""

import json
import shutil
from pathlib import Path

import pytest
from PIL import Image
from workshop import FIXTURES, contents

from texgen.output.record import digest


@pytest.fixture(autouse=True)
def upgraded(in_scratch_folder):
    for folder in (FIXTURES, FIXTURES.with_name("ledgers_1")):
        shutil.copytree(folder, "game", dirs_exist_ok=True)
    for path in [*Path("game/puppet/lines").iterdir(), *Path("game/robots").iterdir()]:
        Image.open(path).transpose(Image.Transpose.FLIP_TOP_BOTTOM).save(path)


def changed(before, folder):
    return {name for name, content in before.items() if contents(folder).get(name) != content}


def test_a_batch_rebuilds_its_old_files_clears_stale_ones_and_keeps_edits(cli):
    text = Path("game/assets.toml").read_text()
    Path("game/assets.toml").write_text(text.replace("maps = true", "seed = 1"))
    Path("game/robots/4x.png").unlink()
    for name in ("loose/1x.png", "puppet/run_1.png", "wall_ao.png"):
        shutil.copy("game/wall.png", f"game/out/{name}")
    before = contents("game/out")
    jobs = json.loads(cli("batch", "game/assets.toml", "--jobs", 1, "--json").out)["jobs"]
    assert {job["job"]: job["edited"] for job in jobs} == {
        "pack.loose": ["game/out/loose/1x.png"],
        "pack.sheet": [],
        "paint.puppet": ["game/out/puppet/run_1.png"],
        "tile.wall": [],
    }
    new = changed(before, "game/out")
    assert new >= {"wall.png", "sheet.png", "sheet.json", "loose/0x.png", "puppet/run_0.png"}
    assert not new & {"loose/1x.png", "puppet/run_1.png", "wall_ao.png"}
    assert not {"wall_normal.png", "loose/4x.png"} & contents("game/out").keys()
    assert not Path("game/.assets.built.json").exists()


def test_paint_repaints_its_old_frames_and_keeps_the_edited_one(cli):
    shutil.copy("game/wall.png", "game/painted/run_1.png")
    before = contents("game/painted")
    cli("paint", "game/puppet/lines", "--onnx", "game/pix2pix.onnx", "-o", "game/painted")
    assert changed(before, "game/painted") == {"run_0.png", "run_2.png", ".texgen-painted.json"}


def test_a_ledger_is_not_believed_about_files_elsewhere(cli):
    mine = Path(shutil.copy("game/wall.png", "mine.png"))
    claim = {"fingerprint": "", "outputs": {"../mine.png": digest(mine)}}
    Path("game/.assets.built.json").write_text(json.dumps({"tile.wall": claim}))
    Path("game/painted/.texgen-painted.json").write_text(
        json.dumps({"../../mine.png": digest(mine)})
    )
    cli("batch", "game/assets.toml", "--only", "sheet")
    cli("paint", "game/puppet/lines", "--onnx", "game/pix2pix.onnx", "-o", "game/painted")
    assert cli("check", "game/wall.png", "--preview", mine).error[0].startswith("texgen: mine.png")
    assert digest(mine) == digest(Path("game/wall.png"))
