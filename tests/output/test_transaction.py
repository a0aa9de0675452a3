"""The rules of docs/files.md, on small text files."""

import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import pytest
from workshop import contents

from texgen import TexgenError
from texgen.output.atomic import write_text
from texgen.output.record import RECORD, digest, read_record
from texgen.output.transaction import Output


def add(output, names, text, name=None):
    paths = [Path(each) for each in names.split()]
    output.add(Path(name or paths[0]), "test", dict.fromkeys(paths, partial(write_text, text=text)))


def write(names, text="new", name=None, **rules):
    with Output(**rules) as output:
        add(output, names, text, name)
    return output


def texts():
    found = contents(".").items()
    return {name: text.decode() for name, text in found if text and RECORD not in name}


def test_the_record_is_relative_survives_a_move_and_forgets_vanished_files():
    write("out/a out/b", "old")
    write("out/gone")
    assert os.getcwd() not in Path("out", RECORD).read_text()
    shutil.move("out", "moved")
    Path("moved/gone").unlink()
    write("moved/a")
    assert texts() == {"moved/a": "new"}
    assert list(json.loads(Path("moved", RECORD).read_text())["files"]) == ["a"]


@pytest.mark.parametrize(
    "text",
    ["", "[]", '{"format": 2}', '{"format": 1, "files": {"a": {"digest": 5}}}', "[" * 10**5],
    ids=len,
)
def test_a_damaged_record_loses_nothing_and_identical_files_are_recorded_again(text):
    write("a b c", "old")
    Path(RECORD).write_text(text)
    with pytest.raises(TexgenError, match="a, b: not recorded"):
        write("a b")
    write("a b", "old")
    write("a b")
    assert texts() == {"a": "new", "b": "new", "c": "old"}


def test_a_record_has_no_say_over_files_in_other_folders():
    (mine := Path("mine").resolve()).write_text("mine")
    Path("out").mkdir()
    Path("out/link").symlink_to(mine)
    entry = {"output": "a", "by": "test", "digest": digest(mine)}
    files = dict.fromkeys(["../mine", str(mine), "link", ".."], entry)
    Path("elsewhere").write_text(claims := json.dumps({"format": 1, "files": files}))
    Path("out", RECORD).symlink_to("../elsewhere")
    with pytest.raises(TexgenError, match="out/link: not recorded"):
        write("out/a out/link")
    write("out/a")
    assert texts() == {"mine": "mine", "out/link": "mine", "out/a": "new", "elsewhere": claims}


def test_only_unchanged_stale_files_of_that_output_go_and_never_an_input():
    write("a stale edited edited.meta read", "old")
    write("other", "old")
    Path("edited").write_text("mine")
    assert write("a", inputs=[Path("read")], force=True).removed == [Path("stale")]
    assert sorted(texts()) == ["a", "edited", "edited.meta", "other", "read"]


def test_a_folders_stale_files_go_from_its_subfolders_too():
    write("out/walk/1 out/deep/run/1 out/deep/run/2", name="out")
    write("out/deep/run/1", name="out")
    assert list(texts()) == ["out/deep/run/1"]


def test_a_file_that_appears_during_the_work_is_not_replaced():
    def late(output):
        output.expect([Path("a"), Path("b")])
        Path("b").write_text("mine")
        add(output, "a b", "new")

    with pytest.raises(TexgenError, match="b: not recorded"), Output() as output:
        late(output)
    assert texts() == {"b": "mine"}


def test_a_default_name_neither_replaces_nor_deletes_even_when_forced():
    write("a a_1", "old")
    Path("a").unlink()
    for _ in range(2):
        with Output(force=True) as output:
            add(output, str(output.free_name(Path("a"), lambda name: [name])), "new")
    assert texts() == {"a": "new", "a-2": "new", "a_1": "old"}


def test_settings_files_are_rewritten_once_ours_and_outlive_their_output_once_changed():
    Path("a.meta").write_text("unity's")
    Path("a.mat").write_text("mine")
    with pytest.raises(TexgenError, match=r"^a\.mat: "):
        write("a a.meta a.mat")
    Path("a.mat").unlink()
    write("a a.meta a.mat b.mat", "first")
    Path("a.mat").write_text("with my shader")
    for _ in range(2):
        write("a a.meta a.mat b.mat", "merged")
    write("a")
    assert texts() == {"a": "new", "a.meta": "merged", "a.mat": "merged"}


def test_runs_in_one_folder_lose_none_of_each_others_entries():
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: write(f"out/{n} out/{n}_normal"), range(12)))
    assert len(read_record(Path("out")).files) == 24


def test_a_name_that_differs_only_in_case_is_taken_unless_its_file_is_stale():
    write("out/Walk", name="out")
    write("out/walk", name="out")
    assert list(texts()) == ["out/walk"]
    Path("Mine").write_text("mine")
    with pytest.raises(TexgenError, match=r"same file as Mine|not recorded"):
        write("a mine")
