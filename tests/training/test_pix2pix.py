import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image
from puppet import colours, pose, right, save_poses

import texgen
from texgen.models.description import read_description
from texgen.painting.key_frames import Drawing, KeyFrames
from texgen_training import checkpoint
from texgen_training.hardware import choose_hardware
from texgen_training.pix2pix import networks
from texgen_training.pix2pix.config import Preset, Settings, choose_preset
from texgen_training.pix2pix.learner import Pix2Pix


def tensors(run):
    return checkpoint.read_checkpoint(Path(run, checkpoint.NAME)).tensors


def learner(frames, preset=None):
    own = preset or choose_preset(not frames.character.paints, False)
    return Pix2Pix(frames, Settings(own, frames.character, [1], 0, [], ""), choose_hardware("cpu"))


def painter(pix2pix):
    Path("a.onnx").write_bytes(pix2pix.export({}))
    return texgen.Painter(texgen.load_model("a.onnx", "cpu"))


def stepped(pix2pix, steps):
    torch.manual_seed(0)
    return [pix2pix.step(number) for number in range(steps)]


@pytest.mark.parametrize("is_smooth", [False, True])
def test_a_resumed_run_equals_an_unbroken_one_and_exports_alike(cli, is_smooth):
    art = save_poses(Path("art"), range(4), is_smooth=is_smooth)
    train = ["train", "pix2pix", art, "--seed", 4, "--device", "cpu", "--steps"]
    assert cli(*train, 10, "-o", "whole.onnx").status == 0
    assert cli(*train, 5).status == 0
    assert cli(*train, 10, "--resume").status == 0
    whole, resumed = tensors("whole.run"), tensors("pix2pix.run")
    assert [name for name in whole if not torch.equal(whole[name], resumed[name])] == []
    assert cli("export", "whole.run", "-o", "again.onnx").status == 0
    assert Path("again.onnx").read_bytes() == Path("whole.onnx").read_bytes()
    save_poses(art, [9], is_smooth=is_smooth)
    assert "other pictures" in cli(*train, 12, "--resume").error[-1]


def accuracy(artist):
    new = [pose(seed) for seed in range(100, 116)]
    return np.mean([right(artist.paint(p["lines"]).frame, p["painted"], p["lines"]) for p in new])


def test_the_trained_painter_beats_the_untrained_one():
    # Few key frames and a small U-Net, so that the gain shows within seconds.
    frames = KeyFrames.of_finished([pose(seed)["painted"] for seed in range(4)])
    pix2pix = learner(frames, Preset(widths=[16, 24, 32], crop=48, batch=6))
    untrained_error = 1 - accuracy(painter(pix2pix))
    stepped(pix2pix, 300)
    assert untrained_error < 0.12  # the k-NN prior alone paints well
    assert 1 - accuracy(painter(pix2pix)) < 0.88 * untrained_error


def test_the_loss_falls_and_the_validation_score_is_what_new_frames_get(paint_model):
    trained, mark = accuracy(paint_model.painter), paint_model.result.facts["training"]["right"]
    losses = tensors(paint_model.run)["losses/cross_entropy"]
    assert losses[-20:].mean() < 0.6 * losses[:10].mean()
    assert trained > 0.9
    assert abs(mark - trained) < 0.06
    assert f"On 2 frames that it had not seen, {mark:.1%}" in paint_model.result.lines[-2]
    assert Image.open(paint_model.run / "data.png").height > 500


def test_a_frame_that_is_held_out_sways_no_weight_and_is_still_a_key():
    frames = KeyFrames.of_finished([pose(seed)["painted"] for seed in range(4)])
    paint = [*frames.paint]
    paint[1] = np.where(paint[1] > 1, 5, paint[1]).astype(np.uint8)
    honest, other = learner(frames), learner(replace(frames, paint=paint))
    assert stepped(honest, 10) == stepped(other, 10)
    drawn = pose(1)
    assert (
        right(painter(honest).paint(drawn["lines"]).frame, drawn["painted"], drawn["lines"]) > 0.98
    )


def test_palette_art_has_no_discriminator(paint_model):
    names = tensors(paint_model.run)
    assert any("generator" in name for name in names)
    assert [name for name in names if "discriminator" in name or "adversarial" in name] == []


def test_large_soft_edged_art_is_learned_small_and_painted_at_full_size():
    def cel(seed):
        return {n: np.array(Image.fromarray(p).reduce(2)) for n, p in pose(seed, zoom=10).items()}

    frames = KeyFrames.of(
        [Drawing(c["lines"], {"painted": c["painted"]}) for c in map(cel, range(6))]
    )
    new = cel(100)
    painting = painter(learner(frames)).paint(new["lines"])
    assert frames.character.shrink == 2
    assert right(painting.frame, new["painted"], new["lines"]) > 0.65
    soft = (new["lines"][..., 3] > 50) & (new["painted"][..., 3] < 200)
    assert abs(painting.frame[soft, 3] - new["painted"][soft, 3].astype(int)).mean() < 30


def test_a_sketch_that_the_finished_frames_leave_out_is_left_out():
    drawings = [Drawing(p["lines"], {"painted": p["regions"]}) for p in map(pose, range(6))]
    new = pose(100)
    frame = painter(learner(KeyFrames.of(drawings))).paint(new["lines"]).frame
    assert colours(frame) <= colours(new["regions"])
    assert frame[new["lines"][..., 3] > 0, 3].all()


def test_export_refuses_a_graph_that_differs(monkeypatch):
    pix2pix = learner(KeyFrames.of_finished([pose(seed)["painted"] for seed in range(4)]))
    graph = networks.UNetGenerator.to_onnx
    monkeypatch.setattr(
        networks.UNetGenerator, "to_onnx", lambda self, planes: graph(self, planes) * 0.9
    )
    with pytest.raises(texgen.TexgenError, match="export refused"):
        pix2pix.export({})


@pytest.mark.parametrize(
    "damage",
    [
        {"layers": []},
        {"layers": ["../x"]},
        {"shrink": 0},
        {"ink": 0},
        {"line_colour": "00"},
        {"paints": {"painted": ["00000000"]}},
        {"paints": {"regions": ["00000000"] * 3}},
        {"under_lines": {"painted": "zz"}},
    ],
)
def test_a_damaged_character_is_refused(paint_model, damage):
    about = json.loads(texgen.describe_model(paint_model.path).to_json())
    about["character"] |= damage
    with pytest.raises(texgen.TexgenError, match="damaged"):
        read_description(json.dumps(about))
