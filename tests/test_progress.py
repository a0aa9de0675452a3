import pytest

from texgen import progress
from texgen.names import counted


def test_the_time_left_follows_the_pace_since_the_work_was_resumed(monkeypatch):
    countdown = progress.Countdown()

    def titled(seconds, share, label="Training"):
        monkeypatch.setattr(progress.time, "monotonic", lambda: seconds)
        return countdown.titled(label, share)

    assert [titled(100, 0.5), titled(101, 0.501)] == ["Training"] * 2
    assert titled(110, 0.501) == "Training (1 h 23 min left)"
    assert titled(160, 0.6) == "Training (4 minutes left)"
    assert titled(199, 0.999) == "Training (1 second left)"
    assert titled(200, 0.5, "Exporting") == "Exporting"


def test_a_warning_is_one_note_of_a_job_and_otherwise_pythons():
    notes, listener = [], progress.Progress()
    listener.note = notes.append
    with progress.noting_warnings(listener):
        for text in "aba":
            progress.warn(text)
    with pytest.warns(UserWarning, match="later"):
        progress.warn("later")
    assert notes == ["a", "b"]


def test_a_noun_agrees_with_its_number():
    assert [counted(n, "frame") for n in range(3)] == ["0 frames", "1 frame", "2 frames"]
    assert [counted(n, "pixel is", "pixels are") for n in (1, 2)] == ["1 pixel is", "2 pixels are"]
