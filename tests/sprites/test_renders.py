"""Rendered frames into sheets. The add-on's tests do the same from real renders."""

from pathlib import Path
from typing import get_args

import numpy as np
import pytest
from pictures import load, save

from texgen import TexgenError
from texgen.engines import SheetFormat
from texgen.jobs import run_job


def subject(name, lefts, loops=True, alpha=255):
    """A square of 4 pixels that stands on row 12 of 16, at each of these columns."""
    frames = []
    for left in lefts:
        pixels = np.zeros((16, 16, 4), np.uint8)
        pixels[8:12, left : left + 4] = 200, 40, 40, alpha
        frames.append(save(f"{left}.png", pixels))
    take = {"name": "walk", "frames": frames, "normals": [], "view": np.eye(3).tolist()}
    actions = [{"takes": [take], "duration": 83, "loops": loops}]
    return {"name": name, "pivot": [8, 12], "actions": actions}


def sheets(*subjects, **options):
    return run_job("renders", {"subjects": subjects, "output": "out", **options}).facts["sheets"]


@pytest.mark.parametrize("engine", get_args(SheetFormat))
def test_frames_are_cropped_alike_about_the_pivot_for_every_engine(engine):
    (sheet,) = sheets(subject("a/b: é", [6, 8, 9]), format=engine)
    assert (sheet["frames"], sheet["size"]) == (3, [10, 4])
    first = load("out/a_b_ é/walk_0.png" if engine == "frames" else "out/a_b_ é.png")[:4, :10]
    assert np.flatnonzero(first[0, :, 3]).tolist() == [3, 4, 5, 6]


def test_only_a_loop_loses_an_end_that_repeats_its_start():
    made = sheets(subject("loop", [6, 8, 6]), subject("once", [6, 8, 6], loops=False))
    assert [sheet["frames"] for sheet in made] == [2, 3]


@pytest.mark.parametrize("pixel", [False, True])
def test_one_empty_subject_stops_all(pixel):
    with pytest.raises(TexgenError, match="ghost: nothing of it shows"):
        sheets(subject("seen", [6]), subject("ghost", [7], alpha=0), pixel=pixel)
    assert list(Path("out").iterdir()) == []
