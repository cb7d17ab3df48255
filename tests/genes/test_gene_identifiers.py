import pytest

from tumorlens.errors import InputError
from tumorlens.genes.identifiers import display_name, resolve
from tumorlens.genes.lengths import gene_lengths
from tumorlens.genes.sets import load_gene_sets
from tumorlens.genes.table import gene_table


@pytest.mark.parametrize(
    ("given", "symbol"),
    [
        ("ENSG00000141510", "TP53"),
        ("ENSG00000141510.18", "TP53"),
        ("ENSG00000002586.20_PAR_Y", "CD99"),
        ("TP53_ENSG00000141510", "TP53"),
        (7157, "TP53"),
        (7157.0, "TP53"),
        ("?|7157", "TP53"),
        ("TP53 (7157)", "TP53"),
        ("HGNC:11998", "TP53"),
        (" tp53 ", "TP53"),
        ("HER2", "ERBB2"),
        ("ATAD4", "PRR15L"),
        ("CTSL2", "CTSV"),
        ("c16orf74", "CLMB"),
        ("HLA.A", "HLA-A"),
        ("2-Sep", "SEPTIN2"),
        ("Sep-09", "SEPTIN9"),
        ("2021-03-05 00:00:00", "MARCHF5"),
        ("1-Dec", "DELEC1"),
        ("1-Mar", None),  # MARC1 or MARCH1
        ("CAP", None),  # an alias of several genes
        ("LOC400573", None),
        ("", None),
        ("NA", None),
        (float("nan"), None),
    ],
)
def test_ids_resolve(given, symbol):
    assert resolve([given]) == [symbol]


def test_an_approved_symbol_is_never_taken_for_another_genes_alias():
    symbols = gene_table().index.tolist()
    assert resolve(symbols) == symbols


def test_renamed_genes_show_their_familiar_symbol():
    assert [display_name(gene) for gene in resolve(["FAM83A", "KRT5"])] == ["SACK1A (FAM83A)", "KRT5"]


def test_lengths_are_gencodes():
    assert gene_lengths()["TSPAN6"] == 4536
    assert gene_lengths().idxmax() != "INS" and gene_lengths()["TTN"] > 100_000


def test_bundled_sets():
    hallmark = load_gene_sets("hallmark")
    assert len(hallmark) == 50
    assert "MKI67" in hallmark["HALLMARK_G2M_CHECKPOINT"]
    assert len(load_gene_sets("reactome")) > 1600


def test_a_users_gmt_is_resolved(tmp_path):
    path = tmp_path / "sets.gmt"
    path.write_text("one\t\tHER2\tERBB2\t7157\tnonsense\t\r\n\nempty\tabout\tnonsense\n")
    assert load_gene_sets(path) == {"one": ["ERBB2", "TP53"]}
    path.write_text("ERBB2,TP53\n")
    with pytest.raises(InputError, match="separated by tabs"):
        load_gene_sets(path)
    with pytest.raises(InputError, match="hallmark or reactome"):
        load_gene_sets("halmark")
