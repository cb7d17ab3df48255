"""Check units and the depth limit on real tumours: ``python -m tumorlens.benchmarks inputs $DATA``."""

import argparse
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from tumorlens.evaluation.metrics import wilson_interval
from tumorlens.formats.expression import as_samples, read_samples
from tumorlens.formats.samples import Check, Samples
from tumorlens.genes.identifiers import resolve
from tumorlens.genes.lengths import gene_lengths
from tumorlens.genes.table import gene_table
from tumorlens.model.folder import load_model
from tumorlens.model.model import Model

DEPTHS = (3_000, 10_000, 30_000, 100_000, 300_000, 1_000_000, 3_000_000)
COUNTED = (
    "whole/htseq_counts", "whole/star_counts", "whole/rsem_counts_entrez", "whole/rsem_counts_normals",
    "external/gtex_normals", "external/target_leukaemia", "external/trastuzumab",
)  # fmt: skip
TUMOURS = ("gide", "jung", "nathanson", "padron", "shiuan", "thibaudin", "trastuzumab", "zhao")


def _per_million(values: pd.DataFrame) -> pd.DataFrame:
    return values / values.sum() * 1e6


def _tpm(counts: pd.DataFrame) -> pd.DataFrame:
    lengths = gene_lengths().reindex(resolve(counts.index)).to_numpy()
    return _per_million(counts.div(lengths, axis=0).dropna())


def _expressed(values: pd.DataFrame) -> pd.DataFrame:
    return values[values.median(axis=1) > 1]


# How counts are rewritten, and whether the result needs dividing by gene length.
FORMS: dict[str, tuple[Callable[[pd.DataFrame], pd.DataFrame], bool]] = {
    "log2(counts+1)": (lambda counts: np.log2(counts + 1).round(3), True),
    "normalised counts": (lambda counts: (_per_million(counts) * 18.3).round(4), True),
    "CPM": (_per_million, True),
    "CPM, two decimals": (lambda counts: _per_million(counts).round(2), True),
    "log2(CPM+1)": (lambda counts: np.log2(_per_million(counts) + 1).round(3), True),
    "CPM, faint genes removed": (lambda counts: _expressed(_per_million(counts)), True),
    "TPM": (_tpm, False),
    "TPM, two decimals": (lambda counts: _tpm(counts).round(2), False),
    "log2(TPM+0.001)": (lambda counts: np.log2(_tpm(counts) + 0.001).round(3), False),
    "TPM, faint genes removed": (lambda counts: _expressed(_tpm(counts)), False),
    "FPKM-UQ of 2016": (lambda counts: _tpm(counts) * 9000, False),
}


def _share(hits: pd.Series) -> str:
    low, high = wilson_interval(int(hits.sum()), len(hits))
    return f"{hits.mean():.1%} ({low:.1%} to {high:.1%})"


def recognise_units(data: Path) -> pd.DataFrame:
    """Rewrite real counts in other units, and see how often the right conversion is chosen."""
    right: dict[str, list[pd.Series]] = {form: [] for form in FORMS}
    for name in COUNTED:
        counts = pd.read_parquet(data / name / "expression.parquet").set_index("gene").astype(float)
        for form, (rewrite, by_length) in FORMS.items():
            checks = as_samples(rewrite(counts)).checks
            divided = checks["action"].str.contains("gene length")
            logged = checks["unit"].str.startswith("log2")
            usable = checks["problem"] == ""
            right[form].append(usable & (divided == by_length) & (logged == form.startswith("log2")))
    hits = {form: pd.concat(parts) for form, parts in right.items()}
    return pd.DataFrame(
        [(f, len(h), _share(h)) for f, h in hits.items()], columns=["form", "samples", "right"]
    )


def compare_counts_with_tpm(data: Path, model: Model) -> pd.Series:
    """The same tumours as counts and as the GDC's own TPM."""
    tpm = read_samples(data / "whole/star_tpm/expression.parquet")
    counts = read_samples(data / "whole/star_counts/expression.parquet")
    ids = tpm.values.index
    spearman = tpm.values.corrwith(counts.values.loc[ids], axis=1, method="spearman")
    one, other = model.predict(tpm), model.predict(Samples(counts.values.loc[ids], counts.checks.loc[ids]))
    same = {
        f"same {name}": (one[name] == other[name]).sum() for name in ("label", "status", "prediction_set")
    }
    gap = (one["probability"] - other["probability"]).abs().max()
    return pd.Series(
        {"tumours": len(ids), "least Spearman": spearman.min(), **same, "largest gap in probability": gap}
    )


def downsample(data: Path, model: Model) -> pd.DataFrame:
    """Draw fewer reads from other hospitals' tumours, and compare the calls with those at full depth."""
    full = read_samples([data / "external" / name / "expression.parquet" for name in TUMOURS])
    lengths = gene_lengths().reindex(full.values.columns).dropna()
    weights = full.values[lengths.index].astype(float) * lengths
    shares = weights.fillna(0).div(weights.sum(axis=1), axis=0).to_numpy()
    steady = gene_table().query("level > 2 and spread < 1.05").index.intersection(lengths.index)
    calls, random, rows = model.predict(full), np.random.default_rng(0), []
    for depth in DEPTHS:
        reads = pd.DataFrame(random.multinomial(depth, shares), weights.index, lengths.index)
        reads = reads.mask(weights.isna())
        tpm = _per_million((reads / lengths).T).T.to_numpy(np.float32)
        # Built by hand, because the reader would refuse the shallowest.
        thin = model.predict(Samples.build(reads.index, reads.columns, tpm, [Check("")] * len(tpm)))
        same, confident = thin["label"] == calls["label"], thin["status"] == "confident"
        silent = (reads[steady] == 0).sum(axis=1) / reads[steady].count(axis=1)
        kept = same[calls["status"] == "confident"]
        rows.append(
            (depth, _share(same), _share(kept), confident.sum(), (confident & ~same).sum(), silent.median())
        )
    columns = ["reads", "same call", "of the confident", "confident", "confident and changed", "silent"]
    print(f"{len(calls)} tumours, {(calls['status'] == 'confident').sum()} confident at full depth")
    return pd.DataFrame(rows, columns=columns).round(2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default="pancancer")
    parser.add_argument("--only", choices=["units", "calls"])
    args = parser.parse_args()
    if args.only != "calls":
        print(recognise_units(args.data).to_string(index=False), end="\n\n")
    if args.only != "units":
        model = load_model(args.model)
        print(compare_counts_with_tpm(args.data, model).round(4).to_string(), end="\n\n")
        print(downsample(args.data, model).to_string(index=False))


if __name__ == "__main__":
    main()
