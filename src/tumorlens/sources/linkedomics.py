"""CPTAC-PDAC from LinkedOmics."""

import pandas as pd

from tumorlens.formats.expression import read_samples
from tumorlens.formats.labels import read_published_table
from tumorlens.formats.samples import Samples
from tumorlens.sources.download import Downloader


def fetch_cptac_pdac(downloader: Downloader, address: str) -> tuple[Samples, pd.DataFrame]:
    """The tumours, one a case, and the whole clinical table as text."""
    matrix, clinical = (
        downloader.fetch(f"{address}/{name}", f"linkedomics/{name}")
        for name in ("mRNA_RSEM_UQ_log2_Tumor.cct", "clinical_table_140.tsv")
    )
    samples = read_samples(matrix, units="log2(normalised-counts+1)")
    return samples, read_published_table(clinical, "case_id")
