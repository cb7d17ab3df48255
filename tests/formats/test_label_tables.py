import pandas as pd
import pytest

from tumorlens.errors import InputError
from tumorlens.formats.labels import read_labels, read_sample_table
from tumorlens.formats.tables import read_table

CLEAN = "sample_id,label,patient\n001,BRCA,7\nNA,basal-like,8\ns 3,,8\n"
SAVED = {
    "clean": CLEAN,
    "semicolons": "sep=;\n" + CLEAN.replace(",", ";"),
    "mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "title": "Signed-out cases, 2024\n" + CLEAN,
    "blank rows": "\n" + CLEAN.replace("\n", "\n,,\n\n"),
    "spaces": CLEAN.replace(",", " \t "),
    "other spelling": CLEAN.replace("sample_id,label,patient", "Sample ID,Label,PATIENT"),
    "write.table": '"label" "patient"\n"001" "BRCA" 7\n"NA" "basal-like" 8\n"s 3" NA 8\n',
    "write.csv": '"","sample_id","label","patient"\n'
    '"1","001","BRCA",7\n"2","NA","basal-like",8\n"3","s 3",NA,8\n',
}


@pytest.mark.parametrize("style", SAVED)
def test_every_way_of_saving_gives_the_same_labels(style, tmp_path):
    (tmp_path / "labels.csv").write_bytes(SAVED[style].encode())
    table = read_labels(tmp_path / "labels.csv")
    assert table.reset_index().to_dict("list") == {
        "sample_id": ["001", "NA", "s 3"],
        "label": ["BRCA", "basal-like", ""],
        "patient": ["7", "8", "8"],
    }


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("sample_id,label\n", "no rows"),
        ("sample_id,type\na,BRCA\n", "no column named label; it has 'sample_id', 'type'"),
        ("name,label\na,BRCA\n", "no column named sample_id"),
        ("sample_id,label\na,\n", "gives no sample a label"),
        ("sample_id,label\na,BRCA\na,OV\n", "Duplicate sample id in labels.csv: 'a'"),
        ("sample_id,label\na,BRCA\n,OV\n", "has no sample_id"),
        ("sample_id,label\na,BRCA\nb,lung, NOS\nc,OV\n", "starts with 'b' has 3 cells"),
        ("sample_id,label\na,lung, NOS\n", "starts with 'a' has 3 cells"),
        ('sample_id,label\na,"BRCA\nb,OV\n', "quote"),
        ("sample_id,label,Label\na,BRCA,OV\n", "two columns named 'label'"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(content, cause, tmp_path):
    (tmp_path / "labels.csv").write_text(content)
    with pytest.raises(InputError, match=cause):
        read_labels(tmp_path / "labels.csv")


def test_a_workbook_keeps_numbers_as_typed_and_needs_no_label(tmp_path):
    pd.DataFrame({"sample_id": [17, "001"], "sex": ["F", None]}).to_excel(tmp_path / "t.xlsx", index=False)
    assert read_sample_table(tmp_path / "t.xlsx")["sex"].to_dict() == {"17": "F", "001": ""}


def test_cells_may_hold_delimiters_and_lines(tmp_path):
    frame = pd.DataFrame({"id": ["1", "2"], "text": ['a, "b"; c\nd', "e\tf"]})
    frame.to_csv(tmp_path / "t.csv.gz", index=False)
    pd.testing.assert_frame_equal(read_table(tmp_path / "t.csv.gz"), frame)
