"""What is known of each type, as log2(TPM + 1) on one list of genes: real samples and summary profiles."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pandas as pd

from tumorlens.evaluation.classes import NORMAL
from tumorlens.genes.lengths import gene_lengths
from tumorlens.model.markers import coding_tpm

QUANTILES = ["whisker_low", "q1", "median", "q3", "whisker_high"]
# Genes that tell the library preparation or the patient's sex rather than the tumour.
_UNWANTED = r"MT-|H[1-4][ABC-]|RP[LS]\d|RPS4Y|DDX3Y|KDM5D|EIF1AY|UTY|USP9Y|ZFY|NLGN4Y|TMSB4Y|HB[ABDG]\d?$"
# Islet hormones mark a resected pancreas, and are absent from its metastases.
_ISLET = ["INS", "GCG", "SST", "PPY", "IAPP"]
# These four share a library-preparation signature in TCGA, which samples of total RNA would otherwise match.
_OTHER_CENTRE = ["ESCA", "LAML", "OV", "STAD"]
_MARKERS_A_TYPE = 60
_STEADY_GENES = 150


@dataclass(frozen=True)
class Profiles:
    """Published summaries. Any may be empty; a cohort that covers every type needs none."""

    quartiles: dict[str, pd.DataFrame] = field(default_factory=dict)  # type -> QUANTILES x genes, log2
    second: pd.DataFrame = field(default_factory=pd.DataFrame)  # types x genes from another pipeline, linear
    tissues: pd.DataFrame = field(default_factory=pd.DataFrame)  # normal tissues x genes, linear
    sizes: dict[str, int] = field(default_factory=dict)  # tumours behind each type's quartiles


@dataclass(frozen=True)
class Atlas:
    real: pd.DataFrame
    labels: pd.DataFrame  # label, patient, cohort and tissue of each real sample
    quartiles: dict[str, pd.DataFrame]
    second: pd.DataFrame
    tissues: pd.DataFrame

    @classmethod
    def build(cls, X: pd.DataFrame, labels: pd.DataFrame, profiles: Profiles) -> Self:
        genes = gene_lengths().index.intersection(X.columns[X.notna().mean() >= 0.7])
        for table in (*profiles.quartiles.values(), profiles.second, profiles.tissues):
            genes = genes.intersection(table.dropna(axis=1).columns) if len(table) else genes
        names = sorted(genes)
        real = _logs(X, names)
        labels = labels.reindex(columns=["label", "patient", "cohort", "tissue"]).fillna("")
        quartiles = {name: table[names] for name, table in profiles.quartiles.items()}
        for name, own in real.groupby(labels["label"].to_numpy()):
            if name != NORMAL and name not in quartiles:
                filled = np.where(own.isna(), own.mean().fillna(real.mean()), own)
                levels = np.quantile(filled, [0.01, 0.25, 0.5, 0.75, 0.99], axis=0)
                quartiles[str(name)] = pd.DataFrame(levels, QUANTILES, names, dtype=np.float32)
        second, tissues = (_logs(table, names) for table in (profiles.second, profiles.tissues))
        return cls(real, labels, dict(sorted(quartiles.items())), second, tissues)

    @property
    def genes(self) -> pd.Index:
        return self.real.columns

    def quantile(self, name: str) -> pd.DataFrame:
        """One of QUANTILES for every tumour type (types, genes)."""
        return pd.DataFrame({label: table.loc[name] for label, table in self.quartiles.items()}).T

    def pipeline_offsets(self) -> pd.DataFrame:
        """How each source's genes differ from the quartiles' pipeline, averaged over its types."""
        medians = self.quantile("median")
        means = self.real.groupby(
            [self.labels["cohort"].to_numpy(), self.labels["label"].to_numpy()]
        ).median()
        gaps = (means.drop(NORMAL, level=1, errors="ignore").sub(medians, level=1)).groupby(level=0)
        offsets = gaps.median()[gaps.size() >= 5]
        if len(self.second):
            offsets.loc["second"] = (self.second - medians).median()
        if len(self.tissues):
            # Only genes that every tissue expresses can tell a pipeline from biology here.
            gap = (self.tissues.median() - medians.median()).where(self.tissues.quantile(0.1) > 2)
            offsets.loc["tissues"] = gap
        offsets.loc["centre"] = _centre_effect(medians)
        # Each pipeline sees that signature differently.
        offsets.loc["centre, real"] = _centre_effect(
            means.groupby(level=1).median().sub(medians).dropna(how="all")
        )
        return offsets.sub(offsets.median(axis=1), axis=0).fillna(0)

    def telling_genes(self, n_genes: int, required: Iterable[str] = ()) -> list[str]:
        """Each type's best markers, then genes that vary most between types and least between pipelines."""
        medians, low, high = (self.quantile(name) for name in ("median", "q1", "q3"))
        noise = 0.5 + self.pipeline_offsets().abs().max().fillna(0)
        wanted = self.genes[~self.genes.str.match(_UNWANTED) & ~self.genes.isin(_ISLET)]
        spread = (medians.std() / np.hypot((high - low).mean() / 1.35, noise))[wanted]
        standing_out = ((medians + low) / 2 - high.quantile(0.75))[wanted] / noise[wanted]
        markers = {gene for _, row in standing_out.iterrows() for gene in row.nlargest(_MARKERS_A_TYPE).index}
        # Genes that are high everywhere anchor the scale, and show when gaps were filled with zeros.
        steady = low.min()[wanted].nlargest(_STEADY_GENES).index
        spread[spread.index.isin([*markers, *steady, *required])] = np.inf
        return sorted(spread.nlargest(n_genes).index)

    def keep(self, genes: list[str]) -> Self:
        quartiles = {name: table[genes] for name, table in self.quartiles.items()}
        return type(self)(self.real[genes], self.labels, quartiles, self.second[genes], self.tissues[genes])


def _centre_effect(medians: pd.DataFrame) -> pd.Series:
    """What the types in _OTHER_CENTRE share against the rest, unrelated as they are."""
    apart = medians.index.isin(_OTHER_CENTRE)
    if apart.sum() < 3 or apart.all():
        return pd.Series(0.0, medians.columns)
    gaps = medians[apart] - medians[~apart].median()
    return gaps.min().clip(lower=0) + gaps.max().clip(upper=0)


def _logs(linear: pd.DataFrame, genes: list[str]) -> pd.DataFrame:
    if linear.empty:
        return pd.DataFrame(columns=genes, dtype=np.float32)
    return np.log2(1 + coding_tpm(linear, genes)).astype(np.float32)
