import errno
import os
from pathlib import Path
from threading import Thread
from unittest.mock import Mock

import pytest

from texgen import TexgenError
from texgen.output.atomic import atomic_write, check_writable, free_name, protect_inputs
from texgen.output.record import RECORD
from texgen.output.transaction import Output


@pytest.mark.parametrize(
    ("fault", "raised"),
    [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(errno.ENOSPC, "disk full"), TexgenError)],
)
def test_a_failed_write_leaves_the_old_file_and_nothing_else(fault, raised):
    Path("a.png").write_text("old")

    def write():
        with atomic_write(Path("a.png")) as draft:
            draft.write_text("half")
            raise fault

    with pytest.raises(raised):
        write()
    assert os.listdir() == ["a.png"]
    assert Path("a.png").read_text() == "old"


def test_a_link_is_written_through():
    Path("link.png").symlink_to("real.png")
    with atomic_write(Path("link.png")) as draft:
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
        protect_inputs([Path("in.png")], [Path("new.png"), Path("other.png")])


def test_checking_a_path_leaves_no_file():
    check_writable(Path("a.png"))
    assert os.listdir() == []
    Path("file").touch()
    with pytest.raises(TexgenError, match="cannot be written"):
        check_writable(Path("file/a.png"))


def write_set(names, text):
    with Output() as output:
        writers = {Path(name): lambda draft: draft.write_text(text) for name in names}
        output.add(Path(names[0]), "test", writers)


def texts():
    files = (path for path in Path().rglob("*") if path.is_file() and path.name != RECORD)
    return {path.as_posix(): path.read_text() for path in files}


def test_a_disk_that_is_found_full_only_on_flushing_replaces_no_file(monkeypatch):
    write_set("abc", "old")
    monkeypatch.setattr(os, "fsync", Mock(side_effect=[None, OSError(errno.ENOSPC, "disk full")]))
    with pytest.raises(TexgenError, match="disk full"):
        write_set("abc", "new")
    assert texts() == dict.fromkeys("abc", "old")


def test_ctrl_c_among_the_renames_lets_them_finish(monkeypatch):
    write_set("abc", "old")

    def interrupted(draft, final):
        monkeypatch.setattr(Path, "replace", honest)
        honest(draft, final)
        raise KeyboardInterrupt

    honest = Path.replace
    monkeypatch.setattr(Path, "replace", interrupted)
    with pytest.raises(KeyboardInterrupt):
        write_set("abc", "new")
    assert texts() == dict.fromkeys("abc", "new")


def test_two_runs_with_one_output_never_mix_their_files(monkeypatch):
    def overtaken(draft, final):
        monkeypatch.setattr(Path, "replace", honest)
        honest(draft, final)
        rival.start()
        rival.join(0.5)  # ample for it to finish, were it let

    honest, rival = Path.replace, Thread(target=write_set, args=("abc", "second"))
    monkeypatch.setattr(Path, "replace", overtaken)
    write_set("abc", "first")
    rival.join()
    assert texts() == dict.fromkeys("abc", "second")


def test_a_live_runs_drafts_are_not_swept():
    with atomic_write(Path("a")) as draft:
        draft.write_text("slow")
        write_set("b", "quick")
    assert texts() == {"a": "slow", "b": "quick"}


def test_a_new_folder_appears_only_with_its_files_and_many_take_one_lock():
    targets = [Path(f"new/{n}/a") for n in range(300)]
    with Output() as output:
        output.add(Path("new"), "test", dict.fromkeys(targets, Path.touch))
        assert [name[:8] for name in os.listdir()] == [".texgen-"] * 2
    assert sorted(texts()) == sorted(path.as_posix() for path in targets)
