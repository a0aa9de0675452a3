"""Build docs/village.toml, or the batch file given, and film its map in Godot 4."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from PIL import Image

from .harness import ROOT, WORK, texgen
from .pictures import PICTURES

ZOOM, FRAME_MS = 2, 70


def main(
    batch: Path = ROOT / "docs" / "village.toml", gif: Path = PICTURES / "village.gif"
) -> None:
    game = WORK / "village"
    (game / "frames").mkdir(parents=True, exist_ok=True)
    (game / "frames" / ".gdignore").touch()
    (game / "project.godot").write_text(
        'config_version=5\n[rendering]\nrenderer/rendering_method="gl_compatibility"\n'
    )
    shutil.copy(Path(__file__).with_name("village.gd"), game)
    texgen("batch", shutil.copy(batch, game / "village.toml"), "--jobs", 2)
    # After an error in its script, Godot would run for ever.
    filming = ["--resolution", "64x64", "--quit-after", "200", "--script", "village.gd"]
    for arguments in (["--headless", "--import"], filming):
        command = ["godot", "--path", game, "--audio-driver", "Dummy", *arguments]
        settings = os.environ | {"HOME": str(game), "LP_NUM_THREADS": "1"}
        done = subprocess.run(command, env=settings, capture_output=True, text=True, timeout=600)
        if done.returncode or "ERROR" in done.stderr:
            sys.exit(done.stderr)
    frames = [Image.open(path).convert("RGB") for path in sorted(game.glob("frames/*.png"))]
    palette = frames[0].quantize(255)
    first, *rest = (
        frame.quantize(palette=palette, dither=Image.Dither.NONE).resize(
            (frame.width * ZOOM, frame.height * ZOOM), Image.Resampling.NEAREST
        )
        for frame in frames
    )
    first.save(gif, save_all=True, append_images=rest, duration=FRAME_MS, loop=0)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
