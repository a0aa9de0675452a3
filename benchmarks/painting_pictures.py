"""The manual's pictures of painting, on a character that a script draws."""

import shutil

from PIL import Image

from tests.puppet import RAMPS, dabs, inside, pose, save_poses
from texgen import Painter, load_model
from texgen.painting.character import laid_over
from texgen.painting.previews import in_rows

from .harness import ROOT, texgen
from .painting import OUT

KEY_FRAMES, STEPS = 12, 500


def steered(painter: Painter) -> dict[str, list]:
    drawn = [pose(seed) for seed in (100, 101, 102, 105)]
    wanted = [
        [("cape", RAMPS["hair"][0])],
        [("tunic", (40, 110, 220)), ("hair", (240, 200, 70))],
        [("cape", (250, 210, 60)), ("steel", RAMPS["hair"][2])],
        [("cape", (255, 0, 255)), ("skin", RAMPS["boot"][2])],
    ]
    lines = [each["lines"] for each in drawn]
    hints = [
        dabs(each["lines"], *((inside(each, region)[1], colour, 4) for region, colour in own))
        for each, own in zip(drawn, wanted, strict=True)
    ]
    pairs = [*zip(lines, hints, strict=True)]
    return {
        "Without hints": [painter.paint(each).frame for each in lines],
        "Dabs, under the lines": [laid_over(*pair) for pair in pairs],
        "With them": [painter.paint(each, hints=own).frame for each, own in pairs],
    }


def main() -> None:
    shutil.rmtree(art := OUT / "puppet", ignore_errors=True)
    model = save_poses(art, range(KEY_FRAMES)).with_suffix(".onnx")
    texgen("train", "pix2pix", art, "--steps", STEPS, "--seed", 0, "-o", model)
    painter, drawn = Painter(load_model(model)), [pose(seed) for seed in range(100, 106)]
    ours = [painter.paint(each["lines"]) for each in drawn]
    pictures = {
        "painting.png": {
            "New lines": [each["lines"] for each in drawn],
            "texgen's paint": [each.frame for each in ours],
            "The true paint, which it never saw": [each["painted"] for each in drawn],
        },
        "hints.png": steered(painter),
        "layers.png": {
            "regions": [laid_over(each.lines, each.layers["regions"]) for each in ours],
            "shading": [laid_over(each.lines, each.layers["shading"]) for each in ours],
            "unsure": [laid_over(each.lines, each.unsure) for each in ours],
        },
    }
    for name, rows in pictures.items():
        Image.fromarray(in_rows(rows)).save(ROOT / "docs" / "pictures" / name, optimize=True)
