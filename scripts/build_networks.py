"""Rebuild the maps and de-lighting models: python scripts/build_networks.py SCANS [maps|delight]

SCANS is a folder with the sets that texgen/models/SCANS.tsv lists. Runs are kept in build/networks,
so a second call goes on where the first stopped. Each takes about an hour on one CPU core.
"""

import shutil
import sys
from pathlib import Path

from texgen.models.bundled import network_path
from texgen.progress import SILENT
from texgen.textures.scan_library import find_scans, read_scans
from texgen_training.pix2pix_maps.config import DelightConfig, MapsConfig
from texgen_training.train import train

TASKS = {"maps": MapsConfig, "delight": DelightConfig}
CREDIT = "ambientCG, Poly Haven and 3dtextures.me, CC0"
RUNS = Path(__file__).parents[1] / "build" / "networks"


def main(folder: str, *tasks: str) -> None:
    scans = read_scans(find_scans(Path(folder), SILENT), SILENT)
    for task in tasks or TASKS:
        model = RUNS / f"{task}.onnx"
        config = TASKS[task](
            output=model,
            seed=1,
            resume=(model.with_suffix(".run") / "checkpoint.safetensors").exists(),
            credit=CREDIT,
            trained_on=["procedural surfaces", "scans"],
        )
        if train(config, scans).interrupted:
            sys.exit(130)
        shutil.copy(model, network_path(task))


if __name__ == "__main__":
    main(*sys.argv[1:]) if sys.argv[1:] else sys.exit(__doc__)
