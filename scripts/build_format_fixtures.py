"""Train the tiny models and checkpoints that stand for today's file formats in the tests.

python scripts/build_format_fixtures.py

Run it once for each new format. It never replaces an earlier format's folder, since every later
release must go on opening those very files.
"""

import os
import shutil
import sys
import tempfile
from pathlib import Path
from unittest.mock import patch

from texgen.jobs import run_job
from texgen.jobs.train import checkpoint_in
from texgen.models.description import FORMAT
from texgen_training.dcgan.presets import Preset as DcganPreset
from texgen_training.pix2pix.presets import Preset as Pix2PixPreset
from texgen_training.sgan.presets import Preset as SganPreset

TESTS = Path(__file__).resolve().parents[1] / "tests"
sys.path.insert(0, str(TESTS))

from figures import robot, save_frames  # noqa: E402
from graph_calls import drawn_by  # noqa: E402
from pictures import save, wall  # noqa: E402
from puppet import save_poses  # noqa: E402

STEPS = 8
RUNS = {
    "sgan": (["wall.png"], SganPreset([8, 8, 8, 8, 8], 1, 4, 2, 64, 1, 6e-3, 0.1, 1.0, 128**2)),
    "dcgan": (["robots"], DcganPreset([8, 8, 8], [4, 4, 4, 4], 4, 1.0)),
    "pix2pix": ("puppet", Pix2PixPreset([8, 8, 8], 32, 2, 0.0, 1.0)),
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
            with patch(f"texgen_training.{kind}.start.choose_preset", return_value=preset):
                run_job(f"train {kind}", {"data": data, "steps": STEPS, "seed": 1, "device": "cpu"})
            save(f"{kind}.png", drawn_by(Path(f"{kind}.onnx")))
            checkpoint_in(Path(f"{kind}.run")).rename(f"{kind}.safetensors")
            shutil.rmtree(f"{kind}.run")
        os.chdir(TESTS)
        shutil.copytree(scratch, home)


if __name__ == "__main__":
    main()
