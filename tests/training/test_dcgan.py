import json
import shutil
from pathlib import Path

import numpy as np
import onnx
import pytest
import torch
import villagers
from figures import ODD, armoury, rgba, robot, save_frames, smooth, sword
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from torch.nn import functional

from texgen import Progress, TexgenError
from texgen.models.description import read_description
from texgen_export import layers
from texgen_export.dcgan import premultiplied
from texgen_training import checkpoint
from texgen_training.dcgan import data, losses, sprite_gan
from texgen_training.dcgan.networks import Generator
from texgen_training.hardware import choose_hardware
from texgen_training.train import load_run

TRAIN = "train", "dcgan", "art", "--seed", 4, "--device", "cpu", "--steps"


def saved(run):
    return checkpoint.read_checkpoint(Path(run, checkpoint.NAME))


def reopened(run, notes):
    dcgan, progress = load_run(Path(run, checkpoint.NAME), choose_hardware("cpu"))[0], Progress()
    progress.note = notes.append
    dcgan.prepare(None, progress)
    return dcgan


def test_training_learns_and_shows_its_data(sprite_model):
    past = saved(sprite_model.run).under("losses")
    assert past["reconstruction"][-10:].mean() < 0.5 * past["reconstruction"][0]
    assert past["feature_distance"][-1] < 0.5 * past["feature_distance"][0]
    assert past["seam"][-20:].mean() < past["seam"][:20].mean()
    assert past["discriminator"][-1] > 0
    shown = {*map(bytes, rgba(sprite_model.run / "data.png")[::2, ::2, :3].reshape(-1, 3))}
    assert {*map(bytes.fromhex, sprite_model.model.description.learned.art.palette)} <= shown


def test_a_resumed_run_equals_an_unbroken_one(cli):
    save_frames(armoury(8), "art")
    assert cli(*TRAIN, 6, "-o", "whole.onnx").status == 0
    assert cli(*TRAIN, 3).status == 0
    assert "--resume" in cli(*TRAIN, 6).error[0]
    assert cli(*TRAIN, 6, "--resume").status == 0
    whole, resumed = saved("whole.run").tensors, saved("dcgan.run").tensors
    assert whole.keys() == resumed.keys()
    assert [name for name in whole if not torch.equal(whole[name], resumed[name])] == []
    shutil.move("art/robot/0x.png", "art/sword/moved.png")
    assert "other pictures" in cli(*TRAIN, 9, "--resume").error[-1]


def test_export_rebuilds_the_model_from_the_checkpoint_alone(cli, sprite_model):
    shutil.copytree(sprite_model.run, "moved.run")
    assert cli("export", "moved.run").status == 0
    assert Path("moved.onnx").read_bytes() == sprite_model.path.read_bytes()


def test_the_model_holds_no_pixels_no_path_and_only_standard_operators(sprite_model):
    content, graph = sprite_model.path.read_bytes(), onnx.load(sprite_model.path).graph
    assert not any(each[16].tobytes() in content for each in sprite_model.sprites.values())
    assert str(sprite_model.art.parent).encode() not in content
    assert {node.domain for node in graph.node} == {""}
    assert [each.name for each in graph.output] == ["sprites", "scores"]


def test_a_collapse_is_noticed_the_best_is_exported_and_training_goes_back(sprite_model):
    dcgan = reopened(sprite_model.run, notes := [])
    best, before = dcgan.validation.best_step, dcgan.export({"steps": 0})
    for network in (dcgan.generator, dcgan.generator_ema):
        network.body[-1].weight.data.zero_()
    for number in range(sprite_gan.PATIENCE):
        assert notes == []
        dcgan.step(dcgan.validation.next_step + number)
        assert dcgan.export({"steps": 0}) == before
    assert notes == [
        f"The sprites all came to look alike (mode collapse), so training goes back to step {best}."
    ]
    assert torch.equal(dcgan.generator.body[-1].weight, dcgan.best_generator.body[-1].weight)


def test_a_run_that_grows_worse_keeps_its_best(sprite_model):
    dcgan = reopened(sprite_model.run, [])
    best, due = dcgan.validation.best_step, dcgan.validation.next_step
    dcgan.generator_ema.body[-1].bias[0] += 1
    assert (
        dcgan.step(due)["feature_distance"] > sprite_gan.NEAR_TIE * dcgan.validation.best_distance
    )
    assert dcgan.validation.best_step == best < due


def test_export_refuses_a_graph_that_differs(sprite_model, monkeypatch):
    honest = Generator.to_onnx
    monkeypatch.setattr(Generator, "to_onnx", lambda *given: [x * 1.05 for x in honest(*given)])
    with pytest.raises(TexgenError, match="export refused"):
        reopened(sprite_model.run, []).export({"steps": 0})


@pytest.mark.parametrize(
    ("sprites", "size", "is_soft"),
    [
        ([robot(i, 16) for i in range(6)], (16, 16), False),
        ([robot(i)[:, 1:-4] for i in range(6)], (32, 27), False),
        ([smooth(robot(i), 120) for i in range(6)], (120, 120), True),
    ],
)
def test_each_size_trains_and_comes_out_as_it_went_in(cli, sprites, size, is_soft):
    save_frames({f"{i}x": each for i, each in enumerate(sprites)}, "art")
    assert cli(*TRAIN, 3).status == 0
    assert cli("sprites", "--onnx", "dcgan.onnx", "--count", 1, "-o", "a.png").status == 0
    assert rgba("a.png").shape[:2] == size
    assert (len(np.unique(rgba("a.png")[..., 3])) > 2) == is_soft


def test_the_least_set_trains_with_a_class_of_one_and_odd_names(cli):
    save_frames({f"{ODD}/{i}x": robot(i, 8) for i in range(3)} | {"木/a": robot(9, 8)}, "art")
    assert cli(*TRAIN, 2).status == 0
    result = cli("sprites", "--onnx", "dcgan.onnx", "--class", "木", "--count", 2, "--json")
    assert [name[:2] for name in json.loads(result.out)["sprites"]] == ["木_"] * 2


def test_a_cast_trains_resumes_and_comes_out_in_its_layout_with_its_empty_cell(cli):
    for number, sheet in enumerate(villagers.save_cast("art", 4)):
        sheet[-24:, -16:] = 0
        Image.fromarray(sheet).save(f"art/v{number}.png")
    assert cli(*TRAIN, 1, "--sheets").status == 0
    assert cli(*TRAIN, 12, "--sheets", "--resume").status == 0
    assert cli("sprites", "--onnx", "dcgan.onnx", "--pick", 1, "--format", "frames").status == 0
    (path,) = Path("dcgan").glob("*.png")
    cells = rgba(path)[..., 3].reshape(4, 24, 3, 16).any((1, 3))
    assert cells.ravel().tolist() == [True] * 11 + [False]


def test_the_discriminator_steers_the_seam(sprite_model):
    def stepped(sign):
        dcgan = reopened(sprite_model.run, [])
        dcgan.discriminator.shallow[0].weight.data *= sign
        torch.manual_seed(0)
        dcgan.step(1)
        return dcgan.generator.seam.body[0].weight

    assert torch.equal(once := stepped(1), stepped(1))
    assert not torch.equal(once, stepped(-1))


def test_a_seam_costs_least_where_the_parts_agree():
    upper, lower, rows = torch.ones(1, 4, 8, 8), torch.zeros(1, 4, 8, 8), torch.arange(8)[:, None]
    lower[:, :, 4:6] = 1
    masks = [(rows < cut).float().expand(1, 1, 8, 8) for cut in range(1, 8)]
    costs = [losses.seam_loss(upper, lower, mask).item() for mask in masks]
    assert np.subtract(costs, losses.SEAM_LENGTH_COST) == pytest.approx(
        [2, 2, 2, 1, 0, 1, 2], abs=1e-6
    )


def test_resize_conv_equals_upsampling_and_convolving():
    layer, x = layers.ResizeConv(3, 5, 3, padding=1, bias=False), torch.randn(2, 3, 4, 6)
    plain = functional.conv2d(
        functional.interpolate(x, scale_factor=2), layer.weight.flip(2, 3), padding=1
    )
    assert torch.allclose(layer(x), plain, atol=1e-5)


def test_augmentation_passes_gradients_and_leaves_transparency_empty():
    sprites = data.as_batch(torch.tensor(np.stack([robot(i) for i in range(8)])), False)
    shown = data.diff_augment(premultiplied(sprites.requires_grad_()))
    assert not (shown[:, :3] * (shown[:, 3:] == 0)).any()
    shown[:, :3].sum().backward()
    assert (sprites.grad[:, :3].abs().sum(1) > 0)[sprites[:, 3] == 0].sum() == 0
    assert sprites.grad[:, :3].any()


@given(st.sampled_from([None, -1, 0, 10**9, 1.5, "x", "é", [], ["zz"], [2.0, 2.0], {}]))
def test_any_damage_to_a_description_is_refused_or_harmless(sprite_model, value):
    whole = json.loads(sprite_model.model.description.to_json())
    learned = whole["learned"]
    for part in (whole, learned, learned["art"], learned["classes"][0]):
        for key, own in list(part.items()):
            part[key] = value
            try:
                about = read_description(json.dumps(whole))
            except TexgenError:
                continue
            finally:
                part[key] = own
            assert len(about.learned.originals().drawing) == 70
            assert len(about.learned.art.rgb()) == len(about.learned.art.palette)


def test_only_a_class_that_faces_both_ways_is_learned_mirrored(cli):
    turned = {f"turned/{i}x": sword(i)[:, :: (-1) ** i] for i in range(30)}
    save_frames(turned | {f"fixed/{i}x": sword(i) for i in range(30, 50)}, "art")
    assert cli(*TRAIN, 1).status == 0
    assert saved("dcgan.run").tensors["learner/labels"].bincount().tolist() == [20, 60]
