import runpy
from pathlib import Path

import pytest

from texgen.cli.headings import HEADINGS, under_headings
from texgen.jobs import JOBS

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("command", JOBS)
def test_help_shows_short_lists_under_headings_and_no_python_types(cli, command):
    shown, headings = cli(*command.split(), "--help").out, under_headings(command)
    assert [kind for kind in ("bool", "str", "int", "float") if f"<{kind}>" in shown] == []
    assert [kind for kind in ("INTEGER", "FLOAT") if kind in shown] == []
    for heading, names in HEADINGS.get(command, {}).items():
        assert f"\n{heading}:\n" in shown
        assert [field.name for field in headings[heading]] == names.split()
    assert max(map(len, headings.values())) <= 12, "add a heading in texgen/cli/headings.py"


def test_the_reference_page_is_current():
    page = runpy.run_path(str(ROOT / "scripts" / "build_reference.py"))["page"]()
    assert "| `--max-size" in page
    is_current = (ROOT / "docs" / "reference.md").read_text("utf-8") == page
    assert is_current, "docs/reference.md is out of date; run: python scripts/build_reference.py"
