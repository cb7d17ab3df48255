import os
import signal
import subprocess
import sys
import tempfile
import tracemalloc
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import parquet
from scipy import sparse

import tumorlens
from tumorlens import InputError
from tumorlens.formats import frames, grid, limits, text
from tumorlens.formats.expression import as_samples, read_samples
from tumorlens.formats.spans import Spans
from tumorlens.sources.simulator import simulate_cohort


@pytest.fixture
def spilling(monkeypatch):
    """Small files go the way of huge ones: to disk, in many bands."""
    monkeypatch.setattr(grid, "IN_MEMORY_BYTES", 1000)
    for module in (grid, frames):
        monkeypatch.setattr(module, "BAND_CELLS", 20_000)
    monkeypatch.setattr(text, "BLOCK_SIZE", 10_000)


@pytest.fixture(scope="module")
def cohort():
    """More than a chunk of samples, of which one is empty and one lacks half its genes."""
    counts = simulate_cohort(30, 400, seed=2)[0].astype(float)
    counts.iloc[255] = 0
    counts.iloc[256, ::2] = np.nan
    return counts


def write_folder(counts, path):
    path.mkdir()
    for sample, row in counts.iterrows():
        row.to_csv(path / f"{sample}.tsv", sep="\t", header=False)


def write_sparse(layout):
    def write(counts, path):
        axes = pd.DataFrame(index=counts.index), pd.DataFrame(index=counts.columns)
        anndata.AnnData(layout(counts.to_numpy()), *axes).write_h5ad(path)

    return write


LAYOUTS = {
    "genes as rows.tsv.gz": lambda counts, path: counts.T.to_csv(path, sep="\t"),
    "samples as rows.csv": lambda counts, path: counts.to_csv(path),
    "genes as rows.parquet": lambda counts, path: counts.T.to_parquet(path, row_group_size=150),
    "not from pandas.parquet": lambda counts, path: parquet.write_table(
        pa.table(counts.reset_index()).replace_schema_metadata(), path
    ),
    "dense.h5ad": lambda counts, path: anndata.AnnData(counts).write_h5ad(path),
    "csr.h5ad": write_sparse(sparse.csr_matrix),
    "csc.h5ad": write_sparse(sparse.csc_matrix),
    "folder": write_folder,
}


@given(st.lists(st.integers(0, 60), max_size=8), st.integers(0, 700), st.slices(500), st.slices(700))
def test_a_grid_gives_back_what_numpy_does(spilling, heights, width, rows, columns):
    blocks = [np.random.default_rng(h).random((h, width), np.float32) for h in [1, *heights]]
    stored, whole = grid.Grid("m", width), np.vstack(blocks)
    for block in blocks:
        stored.append(block)
    stored.finish()
    rows, columns = slice(rows.start, rows.stop), slice(columns.start, columns.stop)
    np.testing.assert_array_equal(stored[rows], whole[rows])
    np.testing.assert_array_equal(stored.T[columns], whole.T[columns])


@pytest.mark.parametrize("name", LAYOUTS)
def test_chunks_hold_exactly_the_values_of_a_frame_in_memory(name, cohort, spilling, tmp_path):
    LAYOUTS[name](cohort, tmp_path / name)
    chunks = list(tumorlens.read_chunks(tmp_path / name))
    assert [len(chunk.values) for chunk in chunks] == [256, 14]
    read = pd.concat([chunk.values for chunk in chunks]).loc[cohort.index]
    pd.testing.assert_frame_equal(read, as_samples(cohort).values, check_exact=True)


def test_each_samples_rows_are_what_they_are_alone(cli, spilling, tmp_path):
    counts = simulate_cohort(30, 5000, seed=2)[0].astype(object)
    counts.iloc[255, 7] = "see note"
    counts.iloc[256, ::5] = ""

    def predict(samples):
        samples.T.assign(Total=1).to_csv(tmp_path / "m.csv")
        assert cli("predict", tmp_path / "m.csv", "--out", tmp_path / "out", "--force").exit_code == 0
        return {path.name: path.read_text().splitlines() for path in (tmp_path / "out").glob("*.tsv")}

    together = predict(counts)
    assert len(together) == 5 and "see note" in together["predictions.tsv"][256]
    for row in (0, 150, 256, 269):
        for name, (header, *alone) in predict(counts.iloc[[row]]).items():
            assert [header, *alone] == [
                line for line in together[name] if line.startswith(("sample_id", counts.index[row]))
            ]


def test_a_chunk_of_unreadable_files_and_a_late_match_in_the_samples_table(cohort, demo_model, tmp_path):
    write_folder(cohort[:1], tmp_path / "in")
    for number in range(256):
        (tmp_path / "in" / f"{number}.tsv").touch()
    clinical = pd.DataFrame({"sample_id": cohort.index[:1], "site": "breast"})
    table = demo_model.predict(tumorlens.read_chunks(tmp_path / "in"), clinical=clinical)
    assert (table["status"][:256] == "refused").all() and "biopsied organ" in table["flags"][256]


def test_an_id_repeated_in_a_later_chunk_is_refused(cohort, tmp_path):
    cohort.to_csv(tmp_path / "a.csv")
    cohort[:1].to_csv(tmp_path / "b.csv")
    with pytest.raises(InputError, match=r"more than once in a\.csv and b\.csv"):
        list(tumorlens.read_chunks(tmp_path))


def test_chunks_that_were_used_up_say_so(cohort, demo_model, tmp_path):
    cohort[:2].to_csv(tmp_path / "a.csv")
    chunks = tumorlens.read_chunks(tmp_path)
    assert len(demo_model.predict(chunks)) == 2
    with pytest.raises(InputError, match="only once"):
        demo_model.predict(chunks)


def test_only_chunks_may_pass_the_limit_on_what_is_held(cohort, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_HELD_CELLS", 260 * 400)
    cohort.to_csv(tmp_path / "a.csv")
    assert len(list(tumorlens.read_chunks(tmp_path))) == 2
    with pytest.raises(InputError, match="read_chunks"):
        read_samples(tmp_path)


def test_memory_stays_under_the_size_of_the_matrix(cohort, spilling, tmp_path):
    many = pd.concat([cohort[:250].astype(int).add_suffix(f"-{copy}", axis=0) for copy in range(8)])
    many = pd.concat([many] * 8, axis=1)
    many.T.to_csv(tmp_path / "m.csv")
    as_samples(cohort[:1])  # loads the gene table
    tracemalloc.start()
    count = sum(len(chunk.values) for chunk in tumorlens.read_chunks(tmp_path))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == len(many) and peak < 4 * many.size


def test_the_id_of_a_long_line_does_not_keep_the_line():
    assert Spans.find(b"TP53" + b",1" * 9999 + b"\n", ",", 10_000).text(0).get_total_buffer_size() < 100


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_a_full_disk_stops_the_run_and_names_the_remedy(cli, cohort, spilling, tmp_path, monkeypatch):
    cohort[:100].to_csv(tmp_path / "a.csv")
    cohort[100:].to_csv(tmp_path / "b.csv")
    monkeypatch.setattr(tempfile, "TemporaryFile", lambda **_: open("/dev/full", "w+b"))  # noqa: PTH123, SIM115
    result = cli("predict", tmp_path / "a.csv", tmp_path / "b.csv", "--out", tmp_path / "out")
    assert result.exit_code == 1 and "No space left on device" in result.output and "TMPDIR" in result.output
    assert not (tmp_path / "out").exists()


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_the_scratch_file_is_private_lies_in_tmpdir_and_dies_with_the_process(cohort, tmp_path):
    cohort.to_csv(tmp_path / "a.csv")
    (scratch := tmp_path / "scratch").mkdir()
    program = (
        "import sys, tumorlens.formats.grid; tumorlens.formats.grid.IN_MEMORY_BYTES = 1\n"
        "for chunk in tumorlens.read_chunks(sys.argv[1]): print(flush=True); input()"
    )
    command, pipe = [sys.executable, "-c", program, tmp_path / "a.csv"], subprocess.PIPE
    with subprocess.Popen(
        command, stdin=pipe, stdout=pipe, env=os.environ | {"TMPDIR": str(scratch)}
    ) as child:
        child.stdout.readline()
        (file,) = (fd for fd in Path(f"/proc/{child.pid}/fd").iterdir() if fd.readlink().parent == scratch)
        assert (file.stat().st_size, file.stat().st_mode & 0o777) == (4 * cohort.size, 0o600)
        child.send_signal(signal.SIGKILL)
    assert not list(scratch.iterdir())
