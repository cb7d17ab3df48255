"""Local folders of reference data: labelled sets of samples, and summary profiles."""

from pathlib import Path

import pandas as pd

from tumorlens.errors import InputError
from tumorlens.formats.expression import read_samples
from tumorlens.formats.labels import read_labels
from tumorlens.formats.samples import Samples, join_samples
from tumorlens.genes.identifiers import resolve


def read_sets(folder: Path) -> tuple[Samples, pd.DataFrame]:
    """Every subfolder with expression.parquet and samples.tsv. Its name is the ``cohort``.

    A sample that stands in two sets, from two pipelines, keeps both: the second id gets the set's name.
    """
    parts, tables, taken = [], [], set()
    for file in sorted(folder.glob("*/expression.parquet")):
        samples, name = read_samples(file), file.parent.name
        table = read_labels(file.with_name("samples.tsv")).loc[samples.values.index].assign(cohort=name)
        ids = pd.Index([f"{id_}@{name}" if id_ in taken else id_ for id_ in table.index], name="sample_id")
        taken.update(ids)
        parts.append(Samples(samples.values.set_axis(ids), samples.checks.set_axis(ids)))
        tables.append(table.set_axis(ids))
    if not parts:
        raise InputError(f"{folder} has no subfolder with expression.parquet and samples.tsv.")
    return join_samples(parts), pd.concat(tables).fillna("")


def read_profile_table(file: Path) -> pd.DataFrame:
    """A Parquet file with a ``gene`` column and one column a class, as classes x gene keys."""
    return _by_gene_key(pd.read_parquet(file).set_index("gene")).T


def read_quartiles(file: Path) -> tuple[dict[str, pd.DataFrame], dict[str, int]]:
    """From a long table (gene, label, n, then statistics): statistics x genes, and n, for each label."""
    by_label = pd.read_parquet(file).set_index("gene").groupby("label", observed=True)
    tables = {str(name): _by_gene_key(rows.drop(columns=["label", "n"])).T for name, rows in by_label}
    return tables, {str(name): int(n) for name, n in by_label["n"].first().items()}


def _by_gene_key(table: pd.DataFrame) -> pd.DataFrame:
    return table.groupby(pd.Index(resolve(list(table.index)))).max().astype("float32")
