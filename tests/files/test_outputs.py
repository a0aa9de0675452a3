import errno
import os
from pathlib import Path

import pytest

from texgen import TexgenError
from texgen.files.outputs import check_writable, free_name, protect, whole


@pytest.mark.parametrize(
    ("fault", "raised"),
    [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(errno.ENOSPC, "disk full"), TexgenError)],
)
def test_a_failed_write_leaves_the_old_file_and_nothing_else(fault, raised):
    Path("a.png").write_text("old")

    def write():
        with whole(Path("a.png")) as draft:
            draft.write_text("half")
            raise fault

    with pytest.raises(raised):
        write()
    assert os.listdir() == ["a.png"]
    assert Path("a.png").read_text() == "old"


def test_a_link_is_written_through():
    Path("link.png").symlink_to("real.png")
    with whole(Path("link.png")) as draft:
        draft.write_text("new")
    assert Path("link.png").is_symlink()
    assert Path("real.png").read_text() == "new"


def test_a_free_name_avoids_files_side_files_and_other_runs():
    def family(path):
        return [path, path.with_stem(f"{path.stem}_normal")]

    Path("a.png").touch()
    Path("a-2_normal.png").touch()
    with free_name(Path("a.png"), family) as one, free_name(Path("a.png"), family) as other:
        assert (one.name, other.name) == ("a-3.png", "a-4.png")
    assert sorted(os.listdir()) == ["a-2_normal.png", "a.png"]


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_an_input_is_protected_under_any_name(link):
    Path("in.png").touch()
    link("in.png", "other.png")
    with pytest.raises(TexgenError, match="is an input"):
        protect([Path("in.png")], [Path("new.png"), Path("other.png")])


def test_checking_a_path_leaves_no_file():
    check_writable(Path("a.png"))
    assert os.listdir() == []
    Path("file").touch()
    with pytest.raises(TexgenError, match="cannot be written"):
        check_writable(Path("file/a.png"))
