"""Train the tiny models and checkpoints that stand for the current file formats in the tests.

python scripts/build_format_fixtures.py

Run it once for each new checkpoint format, as it is released. It never replaces an earlier format's
folder, since every later release must go on opening those very files.
"""

import os
import shutil
import sys
import tempfile
from pathlib import Path
from unittest.mock import patch

from texgen.jobs import run_job
from texgen_training.checkpoint import FORMAT, NAME
from texgen_training.dcgan.config import Preset as DcganPreset
from texgen_training.pix2pix.config import Preset as Pix2PixPreset
from texgen_training.sgan.config import Preset as SganPreset

TESTS = Path(__file__).resolve().parents[1] / "tests"
sys.path.insert(0, str(TESTS))

from figures import robot, save_frames  # noqa: E402
from graph_calls import drawn_by  # noqa: E402
from pictures import save, wall  # noqa: E402
from puppet import save_poses  # noqa: E402

STEPS = 8
RUNS = {
    "sgan": (
        ["wall.png"],
        SganPreset(
            widths=[8] * 5,
            batch=2,
            crop=64,
            feature_stages=1,
            learning_rate=6e-3,
            discriminator_width=4,
        ),
    ),
    "dcgan": (
        ["robots"],
        DcganPreset(widths=[8] * 3, discriminator_widths=[4] * 4, batch=4),
    ),
    "pix2pix": ("puppet", Pix2PixPreset(widths=[8] * 3, crop=32, batch=2)),
}


def main() -> None:
    home = TESTS / "fixtures" / f"format_{FORMAT}"
    if home.exists():
        sys.exit(f"{home} is there already, and must stay as it is.")
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        save("wall.png", wall(96, 12, 24))
        save_frames({f"{n}x": robot(n, 16) for n in range(5)}, "robots")
        save_poses(Path("puppet"), range(3))
        for kind, (data, preset) in RUNS.items():
            with patch(f"texgen_training.{kind}.learner.choose_preset", return_value=preset):
                run_job(f"train {kind}", {"data": data, "steps": STEPS, "seed": 1, "device": "cpu"})
            save(f"{kind}.png", drawn_by(Path(f"{kind}.onnx")))
            Path(f"{kind}.run", NAME).rename(f"{kind}.safetensors")
            shutil.rmtree(f"{kind}.run")
        os.chdir(TESTS)
        shutil.copytree(scratch, home)


if __name__ == "__main__":
    main()
