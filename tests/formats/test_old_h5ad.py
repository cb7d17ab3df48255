import h5py
import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array

from tumorlens import read_expression


@pytest.mark.filterwarnings("ignore:Element .* without encoding metadata")
@pytest.mark.parametrize("sparse", [False, True])
def test_a_file_from_before_anndata_0_7_gives_the_text_files_values(demo, demo_files, tmp_path, sparse):
    counts = demo[0].to_numpy(np.float32)
    with h5py.File(tmp_path / "old.h5ad", "w") as file:
        if sparse:
            matrix, group = csr_array(counts), file.create_group("X")
            group.attrs.update(h5sparse_format="csr", h5sparse_shape=counts.shape)
            for part in ("data", "indices", "indptr"):
                group[part] = getattr(matrix, part)
        else:
            file["X"] = counts
        for axis, names in zip(("obs", "var"), demo[0].axes, strict=True):
            file[axis] = np.array([(name, 1) for name in names], [("index", "S40"), ("batch", "i4")])
    pd.testing.assert_frame_equal(read_expression(tmp_path / "old.h5ad"), read_expression(demo_files[0]))
