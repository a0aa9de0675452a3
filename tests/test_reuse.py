"""What a warm worker keeps from job to job."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from texgen import Progress, bundled_path, load_model, reuse


class Heard(Progress):
    def __init__(self):
        self.notes = []

    def note(self, text):
        self.notes.append(text)


@pytest.fixture
def enabled(monkeypatch):
    monkeypatch.setattr(reuse, "_slots", None)
    reuse.enable()


def test_nothing_is_kept_unless_it_is_enabled():
    assert reuse.reused("a", list) is not reuse.reused("a", list)


def test_a_model_is_kept_until_its_file_changes(enabled):
    path = Path(shutil.copy(bundled_path("items"), "own.onnx"))
    first = load_model(path)
    assert load_model(path).session is first.session
    shutil.copy(bundled_path("bricks"), path)
    assert load_model(path).description.kind == "sgan" != first.description.kind


def test_what_is_kept_reports_to_the_current_job_and_repeats_its_notes(enabled):
    def prepare(maps, progress):
        progress.note("Levelled.")
        return progress

    first, second, pixels = Heard(), Heard(), np.zeros((4, 4))
    kept = reuse.reused("photo", prepare, {"color": pixels}, first)
    kept.note("Of the first seed.")
    assert reuse.reused("photo", prepare, {"color": pixels.copy()}, second) is kept
    kept.note("Of the second.")
    assert first.notes == ["Levelled.", "Of the first seed."]
    assert second.notes == ["Levelled.", "Of the second."]
    pixels[3, 3] = 1
    assert reuse.reused("photo", prepare, {"color": pixels}, second) is not kept
