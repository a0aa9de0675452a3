"""Style synthesis at 512², from awkward photos, with default settings."""

from .harness import WORK, publish, texgen, yardstick
from .photos import MATERIALS, awkward

NAMES = ("bricks_032", "rock_cliff", "stone_wall")
FIGURES = ("seam", "detail", "near", "far")


def main() -> None:
    rows = []
    for material in (path for path in MATERIALS if path.stem in NAMES):
        tile = WORK / f"{material.stem}_style.png"
        options = "--method", "style", "--scale", 1, "--seed", 1, "--device", "cpu", "-o", tile
        seconds, megabytes = texgen("tile", awkward(material), *options)
        score = yardstick().Yardstick(yardstick().load(material)).score(yardstick().load(tile))
        rows.append([material.stem, f"{seconds:.0f}", f"{megabytes:.0f}", *map(score.get, FIGURES)])
    publish("style", [["Material", "Seconds", "MB", *FIGURES], *rows])
