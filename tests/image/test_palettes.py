from pathlib import Path

import numpy as np
import pytest
from pictures import save

from texgen import TexgenError
from texgen.image.palettes import read_palette

COLOURS = [[0, 16, 32], [255, 128, 0]]
GIMP = "GIMP Palette\nName: Größe 1 2 3\nColumns: 4\n#\n#000000\n255 128   0\t1 grün\n  0 16 32\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.gpl", GIMP),
        ("a.GPL", "GIMP Palette\nChannels: RGBA\n9 9 9 0 clear\n255 128 0 255 a\n0 16 32 255 b"),
        ("a.hex", "ff8000\n001020\n\n"),
        ("a.hex", "; mine\n #FF8000 \n#001020\n#ff8000"),
    ],
)
def test_a_palette_reads_the_same_however_it_was_saved(name, text, newline, encoding):
    Path(name).write_bytes(text.replace("\n", newline).encode(encoding))
    assert read_palette(Path(name)).tolist() == COLOURS


def test_a_pictures_palette_is_what_shows_in_it():
    pixels = np.uint8([[[255, 128, 0, 255], [9, 9, 9, 0], [0, 16, 32, 255]]])
    assert read_palette(Path(save("a.png", pixels.repeat(8, 0)))).tolist() == COLOURS


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.hex", "ff8000\nff80\n", "line 2"),
        ("a.hex", "", "0 colours"),
        ("a.gpl", "GIMP Palette\n1 2\n", "line 2"),
        ("a.gpl", "GIMP Palette\n1 2 300\n", "above 255"),
    ],
)
def test_a_faulty_palette_is_refused_with_its_line(name, text, cause):
    Path(name).write_text(text)
    with pytest.raises(TexgenError, match=f"^{name}: .*{cause}"):
        read_palette(Path(name))
