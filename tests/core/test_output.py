from pathlib import Path

import pytest

from tumorlens import InputError
from tumorlens.output import staged_folder


def write(out, text, **options):
    with staged_folder(out, **options) as folder:
        (folder / "table.tsv").write_text(text)


def test_earlier_output_is_replaced_only_by_force(tmp_path):
    write(tmp_path / "out", "first")
    with pytest.raises(InputError, match="--force"):
        write(tmp_path / "out", "second")
    write(tmp_path / "out", "third", force=True)
    assert (tmp_path / "out" / "table.tsv").read_text() == "third"
    assert [path.name for path in tmp_path.iterdir()] == ["out"]


def test_a_users_own_file_is_never_deleted(tmp_path):
    write(tmp_path / "out", "first")
    (tmp_path / "out" / "notes.txt").write_text("mine")
    for folder in (tmp_path / "out", tmp_path):
        with pytest.raises(InputError, match="did not write"):
            write(folder, "second", force=True)
    assert (tmp_path / "out" / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize("failure", [KeyboardInterrupt, OSError])
def test_an_interrupted_write_leaves_the_earlier_output_whole(tmp_path, failure):
    write(tmp_path / "out", "first")
    with pytest.raises(failure), staged_folder(tmp_path / "out", force=True) as folder:
        (folder / "table.tsv").write_text("half")
        raise failure
    assert (tmp_path / "out" / "table.tsv").read_text() == "first"
    assert [path.name for path in tmp_path.iterdir()] == ["out"]


def test_of_two_runs_into_one_folder_the_later_is_refused_at_once(tmp_path):
    with staged_folder(tmp_path / "out") as first:
        (first / "table.tsv").write_text("first")
        with pytest.raises(InputError, match="Another run is writing"):
            write(tmp_path / "out", "second", force=True)
    assert (tmp_path / "out" / "table.tsv").read_text() == "first"


def test_a_file_that_arrives_during_the_work_is_kept(tmp_path):
    write(tmp_path / "out", "first")
    with pytest.raises(InputError, match="did not write"), staged_folder(tmp_path / "out", force=True):
        (tmp_path / "out" / "notes.txt").write_text("mine")
    assert (tmp_path / "out" / "notes.txt").read_text() == "mine"


def test_output_that_a_killed_run_had_moved_aside_comes_back(tmp_path):
    write(tmp_path / "out", "first")
    (tmp_path / ".out.partial" / "new").mkdir(parents=True)
    (tmp_path / "out").rename(tmp_path / ".out.partial" / "old")
    with pytest.raises(InputError, match="--force"):
        write(tmp_path / "out", "second")
    assert (tmp_path / "out" / "table.tsv").read_text() == "first"
    assert [path.name for path in tmp_path.iterdir()] == ["out"]


def test_the_current_folder_is_not_swapped_under_the_shell(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=r"current folder.*--out result"):
        write(Path(), "x")


def test_a_file_in_the_way_is_named(tmp_path):
    (tmp_path / "out").write_text("mine")
    with pytest.raises(InputError, match="is a file"):
        write(tmp_path / "out" / "deeper", "x", force=True)
