"""TCGA's cohorts as one labelled matrix, from UCSC Xena's GDC hub or from the GDC itself."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import pandas as pd

from tumorlens.errors import InputError
from tumorlens.formats.barcodes import parse_barcode
from tumorlens.formats.samples import Samples, join_samples
from tumorlens.genes.table import gene_table

logger = logging.getLogger(__name__)

COHORTS = (
    "ACC", "BLCA", "BRCA", "CESC", "CHOL", "COAD", "DLBC", "ESCA", "GBM", "HNSC", "KICH",
    "KIRC", "KIRP", "LAML", "LGG", "LIHC", "LUAD", "LUSC", "MESO", "OV", "PAAD", "PCPG",
    "PRAD", "READ", "SARC", "SKCM", "STAD", "TGCT", "THCA", "THYM", "UCEC", "UCS", "UVM",
)  # fmt: skip
PRIMARY = ("01", "03", "09")  # solid tumour, and leukaemia in blood or marrow


@dataclass(frozen=True)
class Selection:
    """Which of a patient's samples to keep: the first of `sample_types` that they have."""

    sample_types: Sequence[str] = PRIMARY

    def choose(self, barcodes: Sequence[str]) -> list[int]:
        """Positions of one tumour a patient, and of one normal too if its type is asked for."""
        ranked = sorted(
            (self.sample_types.index(barcode.sample_type), text, at, barcode)
            for at, text in enumerate(barcodes)
            if (barcode := parse_barcode(text)) and barcode.sample_type in self.sample_types
        )
        chosen: dict[tuple[str, bool], int] = {}
        for _, _, at, barcode in ranked:  # vial A sorts first; later vials are often FFPE
            chosen.setdefault((barcode.patient, barcode.is_normal), at)
        return sorted(chosen.values(), key=lambda at: barcodes[at])

    def apply(self, samples: Samples) -> Samples:
        """The chosen samples, from among the usable ones."""
        usable = samples.checks.index[samples.checks["problem"] == ""]
        kept = usable[self.choose(list(usable))]
        return Samples(samples.values.loc[kept], samples.checks.loc[kept])


class Archive(Protocol):
    """A service that holds TCGA's expression."""

    def cohort(self, name: str, selection: Selection) -> Samples:
        """The selected samples of one cohort, named by their barcodes."""


def fetch_tcga(
    archive: Archive, cohorts: Sequence[str], selection: Selection, coding_only: bool = True
) -> tuple[Samples, pd.DataFrame]:
    """The samples, and a table with the `label` and `patient` of each."""
    parts, rows = [], []
    for number, name in enumerate(cohorts, 1):
        logger.info("TCGA-%s (%d of %d)", name, number, len(cohorts))
        samples = archive.cohort(name, selection)
        if samples.checks.empty:
            raise InputError(
                f"TCGA-{name} has no usable sample of type {', '.join(selection.sample_types)}. "
                "Change the sample types, or leave the cohort out."
            )
        parts.append(_coding_genes(samples) if coding_only else samples)
        for barcode in filter(None, map(parse_barcode, samples.values.index)):
            rows.append(("NORMAL" if barcode.is_normal else name, barcode.patient, barcode.sample_type))
    joined = join_samples(parts)
    return joined, pd.DataFrame(rows, joined.values.index, ["label", "patient", "sample_type"])


def _coding_genes(samples: Samples) -> Samples:
    """Halves the matrix; the other genes have no bundled length."""
    coding = gene_table()["coding"].reindex(samples.values.columns) == 1
    values = samples.values.loc[:, coding]
    totals = np.nansum(values.to_numpy(), axis=1, dtype=np.float64)
    checks = samples.checks.assign(genes=values.count(axis=1))
    return Samples(values.mul((1e6 / totals).astype(np.float32), axis=0), checks)
