import numpy as np
import pytest
import torch
from pictures import courses, edge_jump, grain, gravel, load, same_when_slid, save, wall

from texgen import Progress
from texgen_training.hardware import Hardware
from texgen_training.style import synthesis
from texgen_training.style.vgg import VGG, Vgg


def painted(cli, photo, *options):
    result = cli(
        "tile", save("a.png", photo), "--method", "style", "--scale", 1, "-o", "b.png", *options
    )
    assert result.status == 0, result.error
    return load("b.png")


def test_style_paints_new_pixels_with_the_photos_grain_and_no_dull_edge(cli):
    options = "--size", "100x96", "--steps", 40, "--seed", 1, "--keep-lighting"
    tile = painted(cli, gravel(128), *options)
    assert tile.shape == (96, 100, 3)
    assert tile.mean((0, 1)) == pytest.approx(gravel(128).mean((0, 1)), abs=4)
    assert grain(tile) == pytest.approx(grain(gravel(128)), rel=0.15)
    assert max(edge_jump(tile, 0), edge_jump(tile, 1)) < 1.3
    assert same_when_slid(gravel(128), tile) < 0.3
    steps = np.abs(tile.mean(2) - np.roll(tile.mean(2), 1, 0)).mean(1)
    assert np.roll(steps, 4)[:8].mean() > 0.8 * steps.mean()


def test_style_keeps_courses_and_a_seed_repeats(cli):
    one, again = (
        painted(cli, wall(160, 24, 48), "--size", 96, "--steps", 8, "--seed", 1) for _ in "12"
    )
    assert np.array_equal(one, again)
    assert (courses(one) > 0.9).sum() >= 8


def test_statistics_taken_in_parts_are_those_of_the_whole_wherever_the_edge_lies(monkeypatch):
    hardware = Hardware(torch.device("cpu"), False)
    vgg = Vgg(VGG.find(None, Progress()), hardware.device)
    artist = synthesis.GramSynthesiser(gravel(64).astype("f"), vgg, hardware, Progress())
    tile = torch.randn(1, 3, 64, 48, generator=torch.manual_seed(0))
    whole = artist._moments(tile)
    monkeypatch.setattr(synthesis, "WINDOW", 32)
    assert synthesis.style_loss(artist._moments(tile.roll((8, 16), (2, 3))), whole) < 1e-6


def test_the_wrong_weights_and_too_large_a_tile_get_one_line(cli):
    save("a.png", gravel(128))
    assert (
        "not the weights of timm/vgg16"
        in cli("tile", "a.png", "--method", "style", "--features", ".").error[0]
    )
    assert "at most 2048" in cli("tile", "a.png", "--method", "style", "--size", 4096).error[0]
