"""What the network and the adversarial loss each add to painting, at equal steps."""

from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import torch

from tests.puppet import pose, save_poses
from texgen import Painter, load_model
from texgen.painting.reading import read_key_frames
from texgen_training.hardware import choose_hardware
from texgen_training.pix2pix.config import Settings, choose_preset
from texgen_training.pix2pix.data import held_out
from texgen_training.pix2pix.learner import Pix2Pix

from .harness import publish
from .painting import NAMES, OUT, marks, split

STEPS = 500
SMOOTH_STEPS, SMOOTH_WEIGHTS, SMOOTH = 1500, (0, 0.3, 1), {"zoom": 2, "is_smooth": True}


def _trained(folder: Path, steps: int, weight: float, model: Path) -> Path:
    torch.set_num_threads(1)
    frames = read_key_frames(folder)[0]
    preset = replace(choose_preset(not frames.character.paints, False), adversarial_weight=weight)
    settings = Settings(preset, frames.character, held_out(len(frames.lines)), 0, [], "")
    learner = Pix2Pix(frames, settings, choose_hardware("cpu"))
    for number in range(steps):
        torch.manual_seed(number)
        learner.step(number)
    model.write_bytes(learner.export({}))
    return model


def _flat(name: str, steps: int) -> list[float]:
    model = _trained(split(name) / "train", steps, 0, OUT / f"{name}_{steps}.onnx")
    found = marks(name, model)
    return [found[key] for key in ("right", "regions", "shading", "wrong")]


def _smooth(weight: float) -> list[str]:
    model = _trained(OUT / "smooth", SMOOTH_STEPS, weight, OUT / f"smooth_{weight}.onnx")
    painter, errors = Painter(load_model(model, "cpu")), []
    for drawn in (pose(seed, **SMOOTH) for seed in range(100, 112)):
        inside = drawn["painted"][..., 3] > drawn["lines"][..., 3]
        error = painter.paint(drawn["lines"]).frame[..., :3] - drawn["painted"][..., :3].astype(int)
        errors.append(np.abs(error[inside]))
    error = np.concatenate(errors)
    return [str(weight), f"{error.mean():.1f}", f"{(error.max(1) <= 24).mean():.3f}"]


def main() -> None:
    ways = {"the k-NN prior, untrained": 0, "U-Net": STEPS}
    save_poses(OUT / "smooth", range(24), **SMOOTH)
    for name in NAMES:
        split(name)
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        smooth = list(pool.map(_smooth, SMOOTH_WEIGHTS))
        publish("smooth painting", [["Adversarial weight", "error, of 255", "within 24"], *smooth])
        rows = []
        for way, steps in ways.items():
            found = pool.map(_flat, NAMES, [steps] * len(NAMES))
            *shares, wrong = np.mean(list(found), 0)
            rows.append([way, *(f"{share:.3f}" for share in shares), f"{wrong:.1f}"])
    publish("painting rivals", [["Painter", "right", "regions", "shading", "areas wrong"], *rows])
