import gzip

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tumorlens.errors import InputError
from tumorlens.formats.abstracts.read import read_abstracts
from tumorlens.formats.abstracts.records import plain_text

TABLE = pd.DataFrame(
    {
        "PMID": [11, 12],
        "Title": ["KRAS in colon cancer.", 'A "cold" nodule; or not, at 37°C?'],
        "ABSTRACT": ["AIM: We saw p<0.05 and n>3.", "One;\ntwo, three."],
        "category": ["colon", "thyroid"],
    }
)
TEXTS = [
    "KRAS in colon cancer.\nAIM: We saw p<0.05 and n>3.",
    'A "cold" nodule; or not, at 37°C?\nOne; two, three.',
]
XML = """<?xml version="1.0"?>
<!DOCTYPE PubmedArticleSet PUBLIC "-//NLM//DTD PubMedArticle//EN" "pubmed_990101.dtd">
<PubmedArticleSet><PubmedBookArticle><BookDocument><PMID>11</PMID>
<ArticleTitle><i>KRAS</i> in colon cancer.</ArticleTitle>
<Abstract><AbstractText Label="AIM">We saw p&lt;0.05 and n&gt;3.</AbstractText></Abstract>
</BookDocument></PubmedBookArticle>
<PubmedArticle xmlns:xsi="x" xsi:noNamespaceSchemaLocation="absent.xsd">
<MedlineCitation><PMID>12</PMID><Article>
<ArticleTitle>A "cold" nodule; or not, at 37&#176;C?</ArticleTitle><NewElement>x</NewElement>
<Abstract><AbstractText>One;</AbstractText><AbstractText>two, three.</AbstractText></Abstract>
</Article></MedlineCitation></PubmedArticle></PubmedArticleSet>"""
MEDLINE = """PMID- 11
TI  - KRAS in colon cancer.
AB  - AIM: We saw p<0.05 and n>3.

PMID- 12
TI  - A "cold" nodule; or not, at 37°C?
AB  - One;
      two, three.
"""
RIS = """TY  - JOUR
T1  - KRAS in colon cancer.
N2  - AIM: We saw p<0.05 and n>3.
DB  - Medline
C5  - 11
ER  -

TY  - JOUR
TI  - A "cold" nodule; or not, at 37°C?
AB  - One;
two, three.
N1  - PMID: 12
ER  - \n"""
FILES = {
    "a.csv": TABLE.to_csv(index=False),
    "indexed.csv": TABLE.to_csv(),
    "r.tsv": TABLE.to_csv(sep="\t", index_label=False),
    "european.csv": "sep=;\n" + TABLE.to_csv(index=False, sep=";"),
    "a.xml": XML,
    "pubmed-set.txt": MEDLINE,
    "a.ris": RIS,
}


def read(folder, text, name="a.csv"):
    (folder / name).write_bytes(text.encode())
    return read_abstracts(folder / name)


@pytest.mark.parametrize("windows", [False, True])
@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_records(tmp_path, offline, name, windows):
    table = read(tmp_path, "\ufeff" + FILES[name].replace("\n", "\r\n") if windows else FILES[name], name)
    assert table["text"].to_dict() == {"11": TEXTS[0], "12": TEXTS[1]}


def test_a_folder_of_a_workbook_and_a_gzip(tmp_path):
    TABLE.to_excel(tmp_path / "a.xlsx", index=False)
    (tmp_path / "b.nbib.gz").write_bytes(gzip.compress(MEDLINE.encode()))
    table = read_abstracts(tmp_path)
    assert list(table.index) == ["11", "12", "11 (2)", "12 (2)"]
    assert list(table["text"]) == TEXTS * 2
    assert list(table["label"]) == ["colon", "thyroid", "", ""]
    assert list(table["patient"]) == ["11", "12"] * 2


def test_an_unusable_record_keeps_its_row(tmp_path):
    table = read(
        tmp_path, f"title,text\n,lung\n,\nNA,[No abstract available]\n,1 2\n,{'word ' * 40_000}\nColon,\n"
    )
    assert list(table.index) == list("123456")
    expected = ["", "no text", "no text", "no words", "characters", ""]
    assert all(
        part in problem and bool(part) == bool(problem)
        for part, problem in zip(expected, table["problem"], strict=True)
    )
    assert list(read(tmp_path, "abstract\nlung, left\n\ncolon\n\n", "one.tsv")["text"]) == [
        "lung, left",
        "",
        "colon",
    ]


def test_an_unquoted_tsv_may_start_a_cell_with_a_quote(tmp_path):
    assert read(tmp_path, 'text\tlabel\n"Cold" nodules\ta\n')["text"].iloc[0] == '"Cold" nodules'


def test_copies_are_grouped_through_any_shared_part(tmp_path):
    body, title = (
        "Polyps of the colon were counted. " * 9,
        "A long and so a distinctive title on polyps of the colon",
    )
    rows = [
        ("Cancer", body),
        (title, body.upper() + " (c) Publisher"),
        (title + ".", "Other."),
        ("Cancer", "Lung."),
    ]
    table = read(tmp_path, pd.DataFrame(rows, columns=["title", "abstract"]).to_csv(index=False))
    assert list(table["patient"]) == ["1", "1", "1", "4"]


@given(st.lists(st.text('ab ,;"\t\n#é', max_size=20), min_size=1, max_size=6), st.sampled_from(",;\t"))
def test_any_text_that_pandas_writes_is_read_back(tmp_path, texts, delimiter):
    written = pd.DataFrame({"label": "x", "text": texts}).to_csv(index=False, sep=delimiter)
    assert list(read(tmp_path, written)["text"]) == [" ".join(text.split()) for text in texts]


def test_markup_goes_and_comparisons_stay():
    assert (
        plain_text("<p>CO<sub>2</sub> &amp; Ca</p><p>a<b and c>d, </=2 cm</p>")
        == "CO2 & Ca a<b and c>d, </=2 cm"
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("abstract,label\n", "no records"),
        ("gene,s1\nTP53,4\n", "no column named abstract"),
        ('abstract,label\n"lung,a\ncolon,b\n', "quote that is not closed"),
        ("abstract,label\nlung, left,a\ncolon,b\n", "Row 1 .* 3 cells"),
        (XML[:-60], "cut short"),
        ("<html><body>Busy</body></html>", "<html>"),
        (RIS[:-8], "cut short"),
    ],
)
def test_an_unusable_file_is_refused_with_its_cause(tmp_path, offline, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("embase_export.ris", 10),
        ("zotero_export.ris", 10),
        ("zotero_export.csv", 10),
        ("pubmed_export.nbib", 50),
        ("pubmed1.xml", 2),
        ("pubmed4.xml", 1),
        ("pubmed6.xml", 1),
        ("pubmed_export.csv", "PubMed's CSV export, which holds no abstracts"),
        ("esearch2.xml", "lists ids"),
        ("esearch8.xml", "lists ids"),
    ],
)
def test_real_exports(shared_data, offline, name, expected):
    path = shared_data / "formats" / "literature" / name
    if isinstance(expected, str):
        with pytest.raises(InputError, match=expected):
            read_abstracts(path)
    else:
        table = read_abstracts(path)
        assert list(table["problem"]) == [""] * expected
        assert not table["text"].str.contains("</").any()


def test_three_exports_of_one_search_agree(shared_data):
    names = ("embase_export.ris", "zotero_export.ris", "zotero_export.csv")
    texts = [list(read_abstracts(shared_data / "formats" / "literature" / name)["text"]) for name in names]
    assert texts[0] == texts[1] == texts[2]


def test_a_line_of_spaces_is_blank_but_a_row_of_empty_cells_keeps_its_number(tmp_path):
    (tmp_path / "a.csv").write_text("Abstract,Category\nlung tumour,A\n   \n,\ncolon,B\n")
    assert read_abstracts(tmp_path / "a.csv")["text"].to_dict() == {"1": "lung tumour", "2": "", "3": "colon"}
