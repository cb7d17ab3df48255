"""UCSC Xena's hubs: one matrix a TCGA cohort, and the older TCGA-PAAD release with its clinical table."""

from dataclasses import dataclass

import pandas as pd

from tumorlens.formats.expression import read_samples
from tumorlens.formats.labels import read_published_table
from tumorlens.formats.samples import Samples
from tumorlens.sources.download import Downloader
from tumorlens.sources.tcga import Selection

_MEASURES = {"star_counts": "counts", "star_tpm": "tpm", "star_fpkm-uq": "fpkm-uq"}


@dataclass(frozen=True)
class XenaGdcHub:
    """The GDC's STAR results, which the hub stores as log2(x + 1), counts included."""

    downloader: Downloader
    address: str
    dataset: str = "star_counts"

    def cohort(self, name: str, selection: Selection) -> Samples:
        """The selected samples of one cohort."""
        file = f"TCGA-{name}.{self.dataset}.tsv.gz"
        path = self.downloader.fetch(f"{self.address}/download/{file}", f"xena/{file}")
        return selection.apply(read_samples(path, units=f"log2({_MEASURES[self.dataset]}+1)"))


def fetch_tcga_paad(downloader: Downloader, address: str) -> tuple[Samples, pd.DataFrame]:
    """Primary tumours of TCGA-PAAD (RSEM), one a patient, and the whole clinical table as text."""
    base = f"{address}/download/TCGA.PAAD.sampleMap"
    matrix = downloader.fetch(f"{base}/HiSeqV2.gz", "xena/TCGA-PAAD.HiSeqV2.gz")
    clinical = downloader.fetch(f"{base}/PAAD_clinicalMatrix", "xena/PAAD_clinicalMatrix")
    samples = read_samples(matrix, units="log2(normalised-counts+1)")
    return Selection().apply(samples), read_published_table(clinical, "sampleID")
