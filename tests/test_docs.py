"""The manual's commands and code run, and its links lead somewhere."""

import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
from figures import armoury, blob, grid, save_frames
from pictures import gravel, load, save, wall
from puppet import dabs, pose, save_poses
from villagers import save_cast

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


@pytest.mark.parametrize(
    "page",
    [
        "README.md",
        "docs/textures.md",
        "docs/photos.md",
        "docs/maps.md",
        "docs/training.md",
        "docs/sprites.md",
        "docs/painting.md",
        "docs/sheets.md",
        "docs/terrain.md",
        "docs/batch.md",
    ],
)
def test_the_commands_run(cli, page, paint_model, small_networks):
    save("gravel.jpg", gravel(128))
    save("wall.jpg", wall())
    save("feet.png", wall()[..., 0] * 0)
    save("dirt.png", gravel(24))
    save("meadow.png", gravel(24)[::-1])
    save("hero.png", grid([blob(i) for i in range(8)], 4))
    save_frames({name: grid([blob(i) for i in range(16)], 4) for name in "ab"}, "cast")
    tints = np.random.default_rng(0).integers(0, 128, (6, 8, 3), np.uint8)
    save("village.png", gravel(128)[:96] // 2 + tints.repeat(16, 0).repeat(16, 1))
    save_frames(armoury(8), "my_sprites")
    save_cast("my_characters", 6)
    save_poses(Path("knight"), range(4))
    save_poses(Path("walk"), range(4, 6), ["lines"])
    save_frames({"run_4": dabs(pose(4)["lines"], ((50, 36), (200, 40, 40)))}, "walk/hints")
    shutil.copy(paint_model.path, "knight.onnx")
    Path("assets.toml").write_text(blocks(ROOT / "docs/batch.md", "toml")[0])
    Path("photos").mkdir()
    save("photos/a.jpg", gravel(128))
    lines = [line for block in blocks(ROOT / page, "sh") for line in block.splitlines()]
    commands = [shlex.split(line, comments=True) for line in lines if line.startswith("texgen ")]
    assert commands
    for _, *arguments in commands:
        result = cli(*arguments, *["--steps", 2] * bool({"train", "style"} & {*arguments}))
        assert result.status == 0, (arguments, result.error)


def test_bare_onnx_runtime_draws_what_texgen_draws(cli, gravel_model):
    Path("sgan.onnx").write_bytes(gravel_model.path.read_bytes())
    exec(blocks(ROOT / "docs/model-format.md", "python")[0], {})
    cli("tile", "--onnx", "sgan.onnx", "--size", 512, "--seed", 7)
    assert abs(load("bare.png").astype(int) - load("sgan.png")).max() <= 1


def test_the_python_examples_run(paint_model):
    shutil.copy(paint_model.path, "pix2pix.onnx")
    save("run_1.png", pose(1)["lines"])
    for block in blocks(ROOT / "docs/python.md", "python"):
        exec(block, {})
    assert load("beach.png").shape == (512, 512, 3)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


def test_links_lead_somewhere():
    found = re.compile(r'(?:\]\(|src=")(?!https:)([^)#"]*)#?([^)"]*)')
    pages = [*PAGES, ROOT / "CHANGELOG.md"]
    links = [(p, *link) for p in pages for link in found.findall(p.read_text("utf-8"))]
    targets = [(page, page.parent / name if name else page, anchor) for page, name, anchor in links]
    assert targets
    assert [(page.name, file.name) for page, file, _ in targets if not file.exists()] == []
    assert [(page.name, a) for page, file, a in targets if a and a not in anchors(file)] == []
