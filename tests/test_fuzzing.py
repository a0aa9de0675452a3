"""A short run of each fuzzer. scripts/abuse.py makes long ones."""

import re

import pytest
from fuzzing import FIXTURES, faults

from texgen import TexgenError, describe_model
from texgen.models.description import read_description


@pytest.mark.parametrize(("name", "count"), [("models", 40), ("atlases", 100), ("batches", 80)])
def test_a_damaged_file_is_read_or_refused_in_one_line(name, count):
    found, statuses = faults(name, seed=1, count=count)
    assert found == []
    assert {0, 1} <= set(statuses)


@pytest.mark.parametrize(
    ("kind", "field", "value"),
    [
        ("sgan", "halo", 10**9),
        ("pix2pix", "ink", 10**400),
        ("dcgan", "likeness", 1e300),
        ("dcgan", "likeness", "NaN"),
    ],
    ids=lambda part: str(part)[:10],
)
def test_a_number_that_no_model_can_have_is_refused(kind, field, value):
    text = describe_model(FIXTURES / f"{kind}.onnx").to_json()
    with pytest.raises(TexgenError, match=f"damaged .*{field}"):
        read_description(re.sub(rf'"{field}": [^,}}]+', f'"{field}": {value}', text))
