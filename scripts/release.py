"""Install the last commit as users would, outside the checkout, and use each installation.

python scripts/release.py

It needs git, and python3.11 and python3.13 on the PATH. It downloads about 2 GB, most of it CUDA.
When all is well, the wheel that was tried is in dist/.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from run import ROOT, TESTED_TORCH

PYTHONS = TRAINS_ON, _ = "python3.11", "python3.13"
ART = ROOT / "tests" / "fixtures" / "format_1"
TRAININGS = {
    "sgan": (ART / "wall.png", ["tile", "--size", "128"]),
    "dcgan": (ART / "robots", ["sprites", "--count", "2"]),
    "pix2pix": (ART / "puppet", ["paint", ART / "puppet" / "lines"]),
}


def call(*command: str | Path, folder: Path | None = None, may_fail: bool = False) -> str:
    settings = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(command, cwd=folder, env=settings, capture_output=True, text=True)
    if done.returncode and not may_fail:
        sys.exit(f"Failed: {' '.join(map(str, command))}\n{done.stdout}{done.stderr}")
    return done.stdout


def require(holds: object, claim: str) -> None:
    if not holds:
        sys.exit(f"Not so: {claim}.")
    print(f"  {claim}", flush=True)


class Installation:
    """A new environment in `folder`, where its commands also run."""

    def __init__(self, python: str, folder: Path) -> None:
        self.folder, self._programs = folder, folder / ("Scripts" if os.name == "nt" else "bin")
        call(python, "-m", "venv", folder)

    def run(self, program: str, *arguments: str | Path, may_fail: bool = False) -> str:
        return call(self._programs / program, *arguments, folder=self.folder, may_fail=may_fail)

    def install(self, *wanted: str, may_fail: bool = False) -> None:
        self.run("pip", "install", "--no-compile", *wanted, may_fail=may_fail)

    def texgen(self, *arguments: str | Path, may_fail: bool = False) -> dict:
        return json.loads(self.run("texgen", *arguments, "--json", may_fail=may_fail))

    def packages(self) -> set[str]:
        return {each["name"] for each in json.loads(self.run("pip", "list", "--format=json"))}

    def wrote(self, facts: dict) -> bool:
        return bool(facts["files"]) and all(
            (self.folder / f).stat().st_size for f in facts["files"]
        )


def try_plain(place: Installation, source: str) -> None:
    place.install(f"texgen @ {source}")
    require(not {"torch", "onnx"} & place.packages(), "the plain install has no torch")
    tile = place.texgen("tile", "--size", "512", "--seed", "1", "--maps")
    require(place.wrote(tile) and place.texgen("check", tile["output"])["tiles"], "a texture tiles")
    sheet = place.texgen("sprites", "--count", "9")
    require(place.texgen("slice", sheet["output"])["frames"] == 9, "a sheet holds its sprites")
    refusal = place.texgen("train", "sgan", ART / "wall.png", may_fail=True)
    require("[train]" in refusal.get("error", ""), "training names the extra")


def try_training(place: Installation, source: str) -> None:
    if sys.platform == "linux":  # where plain torch brings gigabytes of CUDA
        place.install(f"{TESTED_TORCH}+cpu", may_fail=True)
    place.install(f"texgen[train] @ {source}")
    for kind, (data, use) in TRAININGS.items():
        model = place.texgen("train", kind, data, "--steps", "5", "--seed", "1")["output"]
        require(place.wrote(place.texgen(*use, "--onnx", model)), f"{kind} trains, and is used")


def try_gpu_step(place: Installation) -> None:
    place.run("pip", "uninstall", "--yes", "onnxruntime")
    place.install("onnxruntime-gpu[cuda,cudnn]")
    runtimes = {name for name in place.packages() if name.startswith("onnxruntime")}
    require(runtimes == {"onnxruntime-gpu"}, "the GPU step ends with one ONNX Runtime")
    listing = "import onnxruntime; print(onnxruntime.get_available_providers())"
    require("CUDAExecutionProvider" in place.run("python", "-c", listing), "it is built for CUDA")
    tile = place.texgen("tile", "--size", "512")
    require(place.wrote(tile), f"it makes a texture, on {tile['device']}")


def main() -> None:
    if missing := [name for name in ("git", *PYTHONS) if not shutil.which(name)]:
        sys.exit(f"This needs {', '.join(missing)} on the PATH.")
    with tempfile.TemporaryDirectory() as scratch:
        clone = Path(scratch, "clone")
        call("git", "clone", ROOT, clone)
        call(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", scratch, clone)
        (wheel,) = Path(scratch).glob("*.whl")
        url = clone.as_uri().replace("file://", "git+file://localhost")  # older pips want a host
        sources = {"a git URL": url, "the wheel": wheel.as_uri()}
        for python in PYTHONS:
            for name, source in sources.items():
                print(f"{python}, from {name}:", flush=True)
                place = Installation(python, Path(scratch, "installed"))
                try_plain(place, source)
                if python == TRAINS_ON:
                    try_training(place, source)
                    if source == wheel.as_uri():
                        try_gpu_step(place)
                shutil.rmtree(place.folder)
        (ROOT / "dist").mkdir(exist_ok=True)
        print(f"All is well with {shutil.copy(wheel, ROOT / 'dist')}.")


if __name__ == "__main__":
    main()
