"""Corners and masks: in training, and in the pictures by which a front end has them marked."""

from pathlib import Path

import numpy as np
import pytest
from pictures import gravel, load, save, wall

from texgen.jobs import run_job
from texgen.progress import SILENT
from texgen.textures.preprocessing import Networks
from texgen.textures.texture_sets import PhotoFiles
from texgen_training.sgan.data import choose_scale, read_exemplar
from texgen_training.sgan.learner import Sgan

CORNERS = [(0.0, 0.0), (200.0, 0.0), (200.0, 200.0), (0.0, 200.0)]


@pytest.mark.parametrize(("wrap", "repeats"), [("xy", (2, 2, 1)), ("x", (1, 2, 1))])
def test_the_preview_is_of_the_very_tile_that_those_options_make(wrap, repeats):
    options = {"photo": save("a.png", gravel(160)), "size": "96x64", "seed": 3, "wrap": wrap}
    shown = load(run_job("photo preview", options).facts["tiles"])
    tile = load(run_job("tile", options).facts["output"])
    assert np.abs(shown.astype(int) - np.tile(tile, repeats)).mean() < 3


def test_training_sees_only_what_is_inside_the_corners_and_outside_the_mask():
    photo, mask = gravel(400), np.zeros((400, 400), np.uint8)
    photo[200:] = photo[:, 200:] = photo[40:70, 40:70] = 0, 0, 255
    mask[35:75, 35:75] = 255
    plain = PhotoFiles({"color": save(Path("a.png"), photo)})
    marked = PhotoFiles(plain.maps, mask=save(Path("m.png"), mask), corners=CORNERS)
    exemplar, *_ = read_exemplar([marked], 1, None, Networks(0), False, SILENT)
    learnt = exemplar.pixels[exemplar.usable].astype(int)
    assert (learnt[:, 2] > learnt[:, 0] + 100).mean() < 0.001
    assert [choose_scale([each], None, 200**2, SILENT) for each in (marked, plain)] == [1, 0.5]
    moved = PhotoFiles(plain.maps, mask=marked.mask, corners=[(5.0, 0.0), *CORNERS[1:]])
    assert len({Sgan.data_digest([each]) for each in (plain, marked, moved)}) == 3


def test_marks_are_refused_for_several_photos(cli):
    photos = save("a.png", gravel()), save("b.png", wall())
    result = cli("train", "sgan", *photos, "--corners", "0,0,90,0,90,90,0,90")
    assert (result.status, "--corners is for one photo" in result.error[-1]) == (2, True)
