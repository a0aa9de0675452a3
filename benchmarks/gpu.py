"""On an NVIDIA GPU: each network trains briefly, and its model runs on CUDA and on the CPU.

It needs PyTorch's CUDA build and onnxruntime-gpu, and no data. It exits with 1 if the two differ.
`python -m benchmarks.gpu cpu` tries the script itself, with the CPU standing in and tiny sizes.
"""

import sys
import tempfile
from collections.abc import Iterator
from contextlib import chdir
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

import numpy as np

from tests.puppet import save_poses
from texgen import TexgenError, load_model
from texgen.jobs import run_job
from texgen.models.bundled import network_path
from texgen.models.session import Session, open_session
from texgen_training.hardware import choose_hardware

from .harness import publish, table, timed

MINUTES = 0.4  # of each training at most, so that all of this ends within ten
TOLERANCE = 0.01  # of an output's range, within which two values agree
AGREED = 0.98  # share of each output's values; a near tie in a search may go either way
REPLAYED = 4  # calls of each model at most
SCANS = ("sand", "bark", "bricks")


@dataclass(frozen=True)
class Size:
    steps: int
    side: int  # of a photo, and of a tile
    count: int  # of sprites


@dataclass(frozen=True)
class Network:
    """training, drawing: a job and its options. option: the drawing's that takes the model."""

    name: str
    training: tuple[str, dict[str, object]]
    drawing: tuple[str, dict[str, object]]
    option: str = "onnx"


def networks(size: Size) -> Iterator[Network]:
    """Their art is made in the current folder, by the bundled models and a scripted character."""
    for name in SCANS:
        options = {"material": name, "size": str(size.side), "output": f"scans/{name}.png"}
        run_job("tile", options | {"maps": True, "seed": 0, "device": "cpu"})
    options = {"count": size.count, "format": "frames", "output": "sprites"}
    run_job("sprites", options | {"seed": 0, "device": "cpu"})
    tile = {"size": str(size.side), "seed": 1}
    for name, photo, no_detail in (
        ("sgan", "sand", False),
        ("sgan, bricks", "bricks", False),
        ("sgan, no detail", "bark", True),
    ):
        options = {"data": [f"scans/{photo}.png"], "no_detail": no_detail}
        yield Network(name, ("train sgan", options), ("tile", tile))
    drawing = "sprites", {"count": size.count, "seed": 1}
    yield Network("dcgan", ("train dcgan", {"data": ["sprites"]}), drawing)
    for name, is_smooth in (("palette", False), ("smooth", True)):
        art = save_poses(Path(name), range(4), is_smooth=is_smooth)
        drawing = "paint", {"lines": [art / "lines"]}
        yield Network(f"pix2pix, {name}", ("train pix2pix", {"data": art}), drawing)
    run_job("tile", {"material": "sand", "output": "photo.png", "device": "cpu"} | tile)
    for task in ("maps", "delight"):
        training = "train pix2pix", {"data": "scans", "task": task}
        yield Network(task, training, ("tile", {"photo": "photo.png"} | tile), f"{task}_onnx")


def calls_of(network: Network, model: Path) -> list[dict[str, np.ndarray]]:
    """The inputs that the model gets when its command draws with it."""
    calls, run = [], Session.run

    def recording(session: Session, **inputs: np.ndarray) -> list[np.ndarray]:
        if session.name == str(model):
            calls.append({name: np.array(each) for name, each in inputs.items()})
        return run(session, **inputs)

    job, options = network.drawing
    with patch.object(Session, "run", recording):
        run_job(job, options | {network.option: model, "device": "cpu"})
    return calls[:REPLAYED]


def replayed(model: Path, calls: list[dict], device: str) -> tuple[list[np.ndarray], float]:
    """Every output, and the seconds that the calls take after a first round to warm up."""
    session = load_model(model, device).session
    outputs = [output for inputs in calls for output in session.run(**inputs)]
    return outputs, timed(lambda: [session.run(**inputs) for inputs in calls])


def agreement(ours: np.ndarray, reference: np.ndarray) -> float:
    """The share of values that agree. Integers other than pixels are indices, and must be equal."""
    if ours.shape != reference.shape or not ours.size:
        return float(ours.shape == reference.shape)
    is_index = reference.dtype.kind in "ib"
    ours, reference = ours.astype(float), reference.astype(float)
    tolerance = 0 if is_index else TOLERANCE * max(np.ptp(reference), np.abs(reference).max())
    return float((np.abs(ours - reference) <= tolerance).mean())


def measured(network: Network, model: Path, device: str, steps: int) -> tuple[list[object], bool]:
    job, options = network.training
    budget = {"steps": steps, "minutes": MINUTES, "seed": 0, "device": device, "output": model}
    run = run_job(job, options | budget).facts["training"]
    calls = calls_of(network, model)
    (reference, slow), (ours, quick) = (replayed(model, calls, each) for each in ("cpu", device))
    share = min(agreement(*pair) for pair in zip(ours, reference, strict=True))
    pace = f"{run['steps'] / max(run['seconds'], 0.1):.1f}"
    row = [run["steps"], pace, f"{1000 * slow:.0f}", f"{1000 * quick:.0f}", f"{share:.2%}"]
    return row, share >= AGREED


def main(device: str = "cuda") -> None:
    size = Size(300, 1024, 128) if device == "cuda" else Size(1, 160, 8)
    try:  # before any work
        choose_hardware(device)
        open_session(network_path("maps").read_bytes(), "the maps model", device)
    except TexgenError as error:
        sys.exit(str(error))
    rows = [["Network", "Steps", "Steps a second", "CPU, ms", f"{device}, ms", "Values that agree"]]
    faults = []
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for number, network in enumerate(networks(size)):
            try:
                row, agrees = measured(network, Path(f"{number}.onnx"), device, size.steps)
            except (TexgenError, RuntimeError) as error:  # one network's fault hides no other's
                print(f"{network.name}: {error}", file=sys.stderr)
                row, agrees = ["failed", "", "", "", ""], False
            rows.append([network.name, *row])
            faults += [] if agrees else [network.name]
    if device == "cuda":
        publish("gpu", rows)
    else:
        print(table(rows))
    if faults:
        sys.exit(f"Failed, or differs from the CPU: {'; '.join(faults)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
