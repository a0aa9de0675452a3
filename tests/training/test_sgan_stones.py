from pathlib import Path

import numpy as np
import onnxruntime as ort
import pytest
from pavings import paving, whole_share
from pictures import save

from texgen import TexgenError, generate_tile, load_model
from texgen.jobs import run_job


@pytest.fixture(scope="module")
def rubble(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rubble")
    photo, model = save(folder / "rubble.png", paving("rubble")[0]), folder / "rubble.onnx"
    options = {"output": model, "seed": 1, "device": "cpu", "steps": 12, "keep_lighting": True}
    run_job("train sgan", {"data": [photo]} | options)
    return model


def test_bare_onnx_runtime_draws_whole_stones_and_a_variant(rubble):
    session = ort.InferenceSession(rubble)

    def run(seed, known_plan):
        inputs = {"seed": seed, "size": [400, 440], "window": [0, 0, 400, 440]}
        inputs |= {"channels": [0, 1, 2], "known_plan": known_plan}
        pixels, plan = session.run(None, {k: np.array(v, np.int64) for k, v in inputs.items()})
        return (pixels.clip(0, 1) * 255).round().astype(int), plan

    tile, plan = run(1, [])
    assert whole_share(tile, "rubble") > 0.9
    assert np.array_equal(run(1, plan)[0], tile)
    changed = np.abs(run(2, plan)[0] - tile).max(2) > 2
    assert changed.mean() > 0.25
    assert not changed[:12].any()
    assert not changed[:, -12:].any()


def test_the_checkpoint_alone_rebuilds_the_model(cli, rubble):
    assert cli("export", rubble.with_suffix(".run"), "-o", "again.onnx").status == 0
    assert Path("again.onnx").read_bytes() == rubble.read_bytes()


def test_a_tile_of_too_many_stones_is_refused(rubble):
    with pytest.raises(TexgenError, match="stones"):
        generate_tile(load_model(rubble, "cpu"), 16384)
