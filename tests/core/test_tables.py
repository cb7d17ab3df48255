import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from tumorlens.reporting import tables


@given(
    st.lists(st.tuples(st.none() | st.text('ab" \t\nnan'), st.floats(), st.integers(-9, 9), st.booleans()))
)
def test_a_table_is_written_as_pandas_writes_it(tmp_path, monkeypatch, rows):
    monkeypatch.setattr(tables, "_ROWS_AT_ONCE", 3)
    table = pd.DataFrame(rows, columns=list("abcd")).assign(e=np.float32(0.1))
    tables.write_tsv(table, tmp_path / "t.tsv")
    expected = table.to_csv(sep="\t", index=False, float_format="%.7g", lineterminator="\n")
    assert (tmp_path / "t.tsv").read_text() == expected
