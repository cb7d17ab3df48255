import sys

import pandas as pd
import pytest

from tumorlens import read_expression
from tumorlens.benchmarks.speed import baselines
from tumorlens.benchmarks.speed.__main__ import main
from tumorlens.benchmarks.speed.cases import FEATURES, LAYOUTS, plan
from tumorlens.benchmarks.speed.measure import Cost, measure
from tumorlens.benchmarks.speed.simulate import simulate
from tumorlens.benchmarks.speed.table import Row, markdown


def test_peak_memory_is_the_sum_over_the_process_tree(tmp_path):
    # The children hold their memory until both have it, however busy the machine is.
    child = "held = b'x' * 150_000_000; print(flush=True); input()"
    parent = (
        "import sys, time; from subprocess import PIPE, Popen\n"
        f"both = [Popen([sys.executable, '-c', {child!r}], stdin=PIPE, stdout=PIPE) for _ in 'ab']\n"
        "[one.stdout.readline() for one in both]; time.sleep(1); [one.communicate(b'\\n') for one in both]"
    )
    assert 0.3 < measure([sys.executable, "-c", parent], tmp_path).peak_gb < 0.4


def test_a_command_is_stopped_at_the_limit_and_a_failure_is_never_a_time(tmp_path):
    assert measure([sys.executable, "-c", "import time; time.sleep(600)"], tmp_path, limit=0.2).stopped
    with pytest.raises(RuntimeError, match="ZeroDivisionError"):
        measure([sys.executable, "-c", "1 / 0"], tmp_path)


def test_both_sides_read_the_same_samples_in_every_layout(tmp_path, monkeypatch):
    monkeypatch.setattr("tumorlens.benchmarks.speed.simulate.DISTINCT", 9)
    paths = [tmp_path / f"counts.{layout}" for layout in LAYOUTS]
    for path in paths:
        simulate("types", 20, 300, 0, path)
        theirs = baselines.read(str(path))
        assert theirs.shape == (20, 300) and (theirs == baselines.read(str(paths[0]))).all(axis=None)
        if path.suffix in (".tsv", ".csv"):
            assert (baselines.read(str(path), "chunks") == theirs).all(axis=None)
        pd.testing.assert_frame_equal(read_expression(path), read_expression(paths[0]))


def test_the_quickest_baseline_is_the_one_shown():
    costs = {"Kedro": 9, "command line": 2, "slow": 50, "quick": 5}
    table = markdown([Row("predict", "1 x 2", name, Cost(s, s, 0.5, False)) for name, s in costs.items()])
    assert table.endswith("| 2.0 s, 0.50 GB |  | 9.0 s, 0.50 GB | quick | 5.0 s, 0.50 GB | 2.5 |")


def test_every_feature_is_planned_and_only_predict_is_huge():
    assert {feature for feature, _ in plan(list(FEATURES), ["small"], None, None)} == set(FEATURES)
    assert [feature for feature, _ in plan(list(FEATURES), ["huge"], None, None)] == ["predict"]


def test_the_command_writes_a_row_for_each_program(tmp_path, capsys):
    out = tmp_path / "speed.tsv"
    main(["--features", "help", "read", "--layouts", "parquet", "--shape", "5", "300", "--out", str(out)])
    table = pd.read_csv(out, sep="\t")
    assert list(table["program"]) == ["command line", "kedro --help", "Python", "pandas"]
    assert "| read | 5 x 300, Parquet |" in capsys.readouterr().out
