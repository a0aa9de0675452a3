"""Hints, scans at other scales, and other characters' lines, with the models of `painting`."""

import shutil
from contextlib import suppress
from pathlib import Path

import numpy as np
from PIL import Image
from scipy import ndimage

from tests.puppet import on_paper, right
from texgen import Painter, TexgenError, load_model
from texgen.painting.frame_sets import LineArt, paint_frames
from texgen.painting.postprocessing import exterior
from texgen.painting.recognition import MIN_SET, is_another_character
from texgen.progress import SILENT

from .harness import ROOT, publish, released, run_jobs, yardstick
from .painting import NAMES, OUT, split, table

DABS = 5
SCANS = {"4x": (4, Image.Resampling.LANCZOS), "2.5x": (2.5, Image.Resampling.BICUBIC)}


def _frames(name: str) -> list[list[np.ndarray]]:
    """The lines and the true paint of each frame that was kept back."""
    test, load = split(name) / "test", yardstick("painting").load
    files = sorted(path.name for path in (test / "lines").iterdir())
    return [[load(test / kind / file) for kind in ("lines", "painted")] for file in files]


def dabbed(ours: np.ndarray, truth: np.ndarray, lines: np.ndarray) -> np.ndarray:
    """One pixel of the true colour, deepest inside each of the largest wrong areas."""
    areas = ndimage.label((ours != truth).any(2) & (lines[..., 3] == 0))[0]
    hints = np.zeros_like(truth)
    for area in 1 + np.argsort(-np.bincount(areas.ravel())[1:], kind="stable")[:DABS]:
        deepest = np.unravel_index(
            ndimage.distance_transform_edt(areas == area).argmax(), areas.shape
        )
        hints[deepest] = truth[deepest]
    return hints


def _bucket_filled(ours: np.ndarray, hints: np.ndarray) -> np.ndarray:
    """What a painting program's bucket does at the dabs, but for those on the bare page."""
    filled = ours.copy()
    for at in map(tuple, np.argwhere(hints[..., 3] & ours[..., 3])):
        patches = ndimage.label((ours == ours[at]).all(2))[0]
        filled[patches == patches[at]] = hints[at]
    return filled


def _hinted(name: str, painter: Painter) -> dict[str, float]:
    rows = []
    for lines, truth in _frames(name):
        ours = painter.paint(lines).frame
        hints = dabbed(ours, truth, lines)
        drawn = np.where(exterior(lines[..., 3] > 0)[..., None], truth, hints)
        ways = {"no hints": ours, "bucket": _bucket_filled(ours, hints)}
        ways["five dabs"] = painter.paint(lines, hints=hints).frame
        ways["and the unlined paint"] = painter.paint(lines, hints=drawn).frame
        rows.append({way: right(frame, truth, lines) for way, frame in ways.items()})
    return {way: np.mean([row[way] for row in rows]) for way in rows[0]}


def _scanned(name: str, version: Path) -> dict[str, float]:
    (lines, truth), folder = _frames(name)[0], OUT / "scans"
    shutil.rmtree(folder, ignore_errors=True)
    page = Image.fromarray(on_paper(lines))
    for way, (factor, kernel) in ({"1x": (1, None)} | SCANS).items():
        (folder / "lines" / way).mkdir(parents=True)
        size = [round(side * factor) for side in page.size]
        page.resize(size, kernel).save(folder / "lines" / way / "a.png")
    options = {"lines": [folder / "lines"], "onnx": OUT / f"{name}_all.onnx"}
    run_jobs(version, "paint", [options | {"output": folder / "out"}])
    painted = {way: Image.open(folder / "out" / way / "a.png") for way in ("1x", *SCANS)}
    small = {way: each.resize(page.size, Image.Resampling.NEAREST) for way, each in painted.items()}
    return {way: right(np.array(each), truth, lines) for way, each in small.items()}


def _refusals(painter: Painter, frames: list[list[np.ndarray]]) -> tuple[bool, list[bool]]:
    """Whether the set is refused, and whether each frame would be by itself."""
    art, alone = [LineArt(lines, None, "", "") for lines, _ in frames], []
    with suppress(TexgenError):
        for painting in paint_frames(painter, art, SILENT):
            alone.append(is_another_character(painting.figures))
        return False, alone
    return True, alone


def _painter(name: str) -> Painter:
    return Painter(load_model(OUT / f"{name}_all.onnx", "cpu"))


def hints() -> None:
    rows = {name: _hinted(name, _painter(name)) for name in NAMES}
    columns = dict.fromkeys(rows[NAMES[0]], ".3f")
    publish("painting hints", [["Character", *columns], *table(rows, columns)])


def scans() -> None:
    rows = [["Version", "1x", *SCANS]]
    for label, version in {"this": ROOT, "0.2.0": released()}.items():
        found = [[*_scanned(name, version).values()] for name in NAMES]
        rows.append([label, *(f"{each:.3f}" for each in np.mean(found, 0))])
    publish("painting scans", rows)


def strangers() -> None:
    own, others = [], []
    for name in NAMES:
        painter = _painter(name)
        own.append(_refusals(painter, _frames(name)))
        others += [_refusals(painter, _frames(each)[:MIN_SET]) for each in NAMES if each != name]
    rows = [["Lines of", "sets refused", "lone frames refused"]]
    for label, found in {"its own character": own, "another": others}.items():
        sets, alone = [each[0] for each in found], [one for each in found for one in each[1]]
        rows.append([label, *(f"{sum(each)} of {len(each)}" for each in (sets, alone))])
    publish("painting strangers", rows)


def main() -> None:
    hints()
    scans()
    strangers()
