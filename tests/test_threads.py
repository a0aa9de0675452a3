from threading import Barrier, get_ident

import numpy as np
import pytest

import texgen
from texgen.threads import in_threads


def test_items_run_side_by_side_and_come_back_in_order(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    meeting = Barrier(3, timeout=60)
    found = in_threads(lambda item: (meeting.wait(), item)[1], range(9))
    assert list(found) == list(range(9))


def test_one_thread_is_the_callers_own(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert set(in_threads(lambda _: get_ident(), range(9))) == {get_ident()}


def test_an_error_reaches_the_caller(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    with pytest.raises(ZeroDivisionError):
        list(in_threads(lambda item: 1 / item, [2, 1, 0]))


def test_a_material_is_the_same_on_any_number_of_threads(monkeypatch):
    model, tiles = texgen.load_model(texgen.bundled_path(), "cpu"), []
    for count in "14":
        monkeypatch.setenv("OMP_NUM_THREADS", count)
        tiles.append(texgen.generate_tile(model, 512, chunk=256).maps["color"])
    assert np.array_equal(*tiles)
