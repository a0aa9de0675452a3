"""A real cast: Pixel-boy's Ninja Adventure characters."""

from pathlib import Path

import pytest

from texgen import read_cast
from texgen.sprites.casts.anatomy import find_figures

CAST = Path(__file__).parents[4] / "shared" / "data" / "cast"

pytestmark = pytest.mark.skipif(not CAST.exists(), reason="needs ../shared/data")


def test_its_walks_run_down_the_columns_and_its_necks_are_no_hat_brims():
    cast = read_cast([CAST])[0]
    walks = {clip.name: clip.cells for clip in cast.layout.animations if "walk" in clip.name}
    sides = enumerate(("down", "up", "left", "right"))
    assert walks == {f"walk_{side}": [*range(column, 16, 4)] for column, side in sides}
    frames = cast.layout.frames(cast.pixels)
    for some in (frames, frames[:8], frames[8:16], frames[16:]):
        assert {figure.necks[0] for figure in find_figures(some, cast.layout)} <= {12, 13}
