"""A short run of each fuzzer. scripts/abuse.py makes long ones."""

import pytest
from fuzzing import faults


@pytest.mark.parametrize(("name", "count"), [("models", 40), ("atlases", 100), ("batches", 80)])
def test_a_damaged_file_is_read_or_refused_in_one_line(name, count):
    found, statuses = faults(name, seed=1, count=count)
    assert found == []
    assert {0, 1} <= set(statuses)
