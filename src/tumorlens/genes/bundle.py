"""Rebuild the bundled tables: python -m tumorlens.genes.bundle REFERENCE STAR_FILE COUNTS.parquet...

REFERENCE is a folder with the files that data/CREDITS.md names. STAR_FILE is any GDC STAR-Counts
file. Each COUNTS file holds read counts, with Ensembl ids in a `gene` column.
"""

import argparse
import gzip
from pathlib import Path

import numpy as np
import pandas as pd

from tumorlens.genes.table import DATA


def implied_lengths(star_file: Path, known: pd.Series) -> pd.Series:
    """Count over TPM is a gene's length times one factor, which the `known` lengths give."""
    table = pd.read_csv(star_file, sep="\t", comment="#", index_col=0).query("tpm_unstranded >= 0.005")
    ratios = (table["unstranded"] / table["tpm_unstranded"]).rename(lambda name: name[:15])
    return (ratios * (known / ratios).median()).round().drop(known.index, errors="ignore")


def build_gene_table(reference: Path, star_file: Path, counts: list[Path]) -> pd.DataFrame:
    """HGNC's names, each gene's length, and its usual level and spread in log2(TPM + 0.1)."""
    hgnc = pd.read_csv(reference / "hgnc_complete_set.tsv.gz", sep="\t", dtype=str, keep_default_na=False)
    lengths = pd.read_csv(reference / "gene_lengths.tsv.gz", sep="\t", index_col=0)["length"]
    reads = pd.concat([pd.read_parquet(path).set_index("gene") for path in counts], axis=1)
    rates = reads.div(lengths, axis=0).dropna()
    levels = (rates / rates.sum() * 1e6 + 0.1).apply(np.log2)
    ensembl = hgnc["ensembl_gene_id"]
    return pd.DataFrame(
        {
            "symbol": hgnc["symbol"],
            "previous": hgnc["prev_symbol"],
            "aliases": hgnc["alias_symbol"],
            "ensembl": ensembl,
            "entrez": hgnc["entrez_id"],
            "hgnc": hgnc["hgnc_id"].str.removeprefix("HGNC:"),
            "coding": (hgnc["locus_group"] == "protein-coding gene").astype(int),
            "length": ensembl.map(lengths).astype("Int64"),
            "implied_length": ensembl.map(implied_lengths(star_file, lengths)).astype("Int64"),
            "level": ensembl.map(levels.mean(axis=1)).round(1),
            "spread": ensembl.map(levels.std(axis=1)).round(1),
        }
    ).sort_values("symbol")


def _write(name: str, text: str) -> None:
    (DATA / name).write_bytes(gzip.compress(text.encode(), mtime=0))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reference", type=Path)
    parser.add_argument("star_file", type=Path)
    parser.add_argument("counts", type=Path, nargs="+")
    args = parser.parse_args()
    table = build_gene_table(args.reference, args.star_file, args.counts)
    _write("genes.tsv.gz", table.to_csv(sep="\t", index=False))
    for name, pattern in {"hallmark": "h.all.*.gmt", "reactome": "c2.cp.reactome.*.gmt"}.items():
        lines = max(args.reference.glob(pattern)).read_text().splitlines()
        rows = (line.split("\t") for line in lines)
        _write(f"{name}.gmt.gz", "".join("\t".join([r[0], "", *r[2:]]) + "\n" for r in rows))


if __name__ == "__main__":
    main()
