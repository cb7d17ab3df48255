"""The bundled table of human genes: one row for each approved HGNC symbol."""

from functools import cache
from pathlib import Path

import pandas as pd
import pyarrow as pa
from pyarrow import csv

DATA = Path(__file__).parent / "data"
NAME_COLUMNS = ("symbol", "previous", "aliases", "ensembl", "entrez", "hgnc")


@cache
def gene_table() -> pd.DataFrame:
    """The table that data/CREDITS.md describes, indexed by symbol. Do not change it in place."""
    table = csv.read_csv(
        DATA / "genes.tsv.gz",
        parse_options=csv.ParseOptions(delimiter="\t", quote_char=False),
        convert_options=csv.ConvertOptions(column_types=dict.fromkeys(NAME_COLUMNS, pa.string())),
    )
    return table.to_pandas(deduplicate_objects=False).set_index("symbol")
