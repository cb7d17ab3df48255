"""Write one input of the benchmark: ``simulate KIND ROWS GENES SEED PATH``, with PATH.labels beside it."""

import sys
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from tumorlens.genes.table import gene_table
from tumorlens.sources.simulated_abstracts import simulate_abstracts
from tumorlens.sources.simulator import DEMO_TYPES, simulate_cohort

# Past this, samples repeat under new ids. Nothing that is timed gains by it, and simulating takes seconds.
DISTINCT = 1500
_PDAC = {"PAAD": "classical", "LUSC": "basal-like"}
_FILLER_WORDS = 120


def counts(samples: int, genes: int, seed: int, types: tuple[str, ...]) -> tuple[pd.DataFrame, pd.Series]:
    """Distinct samples by versioned Ensembl ids. Genes beyond the simulator's are faint, as most are."""
    distinct, random = min(samples, DISTINCT), np.random.default_rng(seed)
    X, labels = simulate_cohort(-(-distinct // len(types)), genes, seed, types)
    X = X.sample(distinct, random_state=seed)
    ensembl = gene_table()["ensembl"].drop_duplicates(keep=False)
    X = X.filter(ensembl.index).rename(columns=ensembl)
    # A third of GENCODE's ids have no approved symbol.
    spare = [*ensembl[~ensembl.isin(X.columns)], *(f"ENSG000009{at:05}" for at in range(genes))]
    extra = spare[: genes - X.shape[1]]
    faint = random.poisson(random.lognormal(-1, 2, len(extra)), (distinct, len(extra)))
    X = X.join(pd.DataFrame(faint, X.index, extra)).sort_index(axis=1).add_suffix(".7").astype(np.int32)
    return X, labels["label"][X.index]


def _genes_as_rows(X: pd.DataFrame, ids: list[str], path: Path) -> None:
    times, rest = divmod(len(ids), len(X))
    with path.open("w") as file:
        file.write("\t".join(["gene", *ids]) + "\n")
        for gene, column in zip(X.columns, X.to_numpy().T, strict=True):
            cells = [f"\t{count}" for count in column.tolist()]
            file.write(f"{gene}{''.join(cells) * times}{''.join(cells[:rest])}\n")


def _samples_as_rows(X: pd.DataFrame, ids: list[str], path: Path) -> None:
    lines = [",".join(map(str, row.tolist())) for row in X.to_numpy()]
    with path.open("w") as file:
        file.write(",".join(["sample_id", *X.columns]) + "\n")
        file.writelines(f"{name},{line}\n" for name, line in zip(ids, cycle(lines), strict=False))


def _parquet(X: pd.DataFrame, ids: list[str], path: Path) -> None:
    from pyarrow import parquet

    columns = islice(cycle(map(pa.array, np.ascontiguousarray(X))), len(ids))
    parquet.write_table(pa.table([pa.array(X.columns), *columns], ["gene", *ids]), path)


def _h5ad(X: pd.DataFrame, ids: list[str], path: Path) -> None:
    import anndata
    import h5py

    anndata.AnnData(obs=pd.DataFrame(index=ids), var=pd.DataFrame(index=X.columns)).write_h5ad(path)
    with h5py.File(path, "r+") as file:
        stored, values = file.create_dataset("X", (len(ids), X.shape[1]), "f4"), X.to_numpy("f4")
        stored.attrs.update({"encoding-type": "array", "encoding-version": "0.2.0"})
        for start in range(0, len(ids), len(X)):
            stored[start : start + len(X)] = values[: len(ids) - start]


def _folder(X: pd.DataFrame, ids: list[str], path: Path) -> None:
    path.mkdir()
    for at, name in enumerate(ids):
        if at < len(X):
            lines = map("{}\t{}\n".format, X.columns.tolist(), X.iloc[at].tolist())
            (path / f"{name}.counts").write_text("".join(lines))
        else:
            (path / f"{name}.counts").hardlink_to(path / f"{ids[at % len(X)]}.counts")


def abstracts(count: int, seed: int) -> pd.DataFrame:
    """The demo's abstracts, brought to a real length and vocabulary with gene symbols drawn by Zipf's law."""
    table, random = simulate_abstracts(-(-count // 4), seed).head(count), np.random.default_rng(seed)
    words = gene_table().index.to_series().sample(frac=1, random_state=0).to_numpy()
    chance = 1 / np.arange(10, len(words) + 10) ** 1.2
    filler = random.choice(words, (count, _FILLER_WORDS), p=chance / chance.sum())
    text = [f"{start} {' '.join(rest)}." for start, rest in zip(table["text"], filler, strict=True)]
    return pd.DataFrame({"text": text, "label": table["label"].to_numpy()})


def simulate(kind: str, rows: int, genes: int, seed: int, path: Path) -> None:
    if kind == "abstracts":
        abstracts(rows, seed).to_csv(path, index=False)
        return
    X, labels = counts(rows, genes, seed, tuple(_PDAC) if kind == "subtypes" else DEMO_TYPES)
    ids = [f"simulated-{seed}-{at:06}" for at in range(rows)]
    layouts = {".tsv": _genes_as_rows, ".csv": _samples_as_rows, ".parquet": _parquet, ".h5ad": _h5ad}
    layouts.get(path.suffix, _folder)(X, ids, path)
    named = np.resize(labels.map(_PDAC) if kind == "subtypes" else labels, rows)
    pd.DataFrame({"sample_id": ids, "label": named}).to_csv(f"{path}.labels", sep="\t", index=False)


if __name__ == "__main__":
    kind, rows, genes, seed, path = sys.argv[1:]
    simulate(kind, int(rows), int(genes), int(seed), Path(path))
