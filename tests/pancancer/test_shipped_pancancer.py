import numpy as np
import pandas as pd
import pytest

from tumorlens import InputError, load_model, read_expression
from tumorlens.formats.labels import read_labels
from tumorlens.model.evaluate import evaluate
from tumorlens.model.flags import flag
from tumorlens.model.folder import SHIPPED
from tumorlens.model.recalibration import recalibrate
from tumorlens.model.tumour_types import MARKER_GENES, TUMOUR_TYPES
from tumorlens.sources.simulator import simulate_example


@pytest.fixture(scope="module")
def model():
    return load_model("pancancer")


def outside(shared_data, name):
    folder = shared_data / "external" / name
    return read_expression(folder / "expression.parquet"), read_labels(folder / "samples.tsv")


def test_it_has_every_type_with_a_note_and_is_small(model):
    assert list(model.classes) == sorted(TUMOUR_TYPES) == sorted(model.card["class_notes"])
    assert len(model.classes) == 34
    assert "Never tested outside TCGA" in model.card["class_notes"]["THYM"]
    assert sum(file.stat().st_size for file in SHIPPED["pancancer"].iterdir()) < 20e6


def test_markers_are_current_symbols_and_high_in_their_type(model):
    from tumorlens.genes.identifiers import resolve

    assert resolve(MARKER_GENES) == MARKER_GENES
    assert model.markers["THCA"]["TG"][1] > 1000
    assert model.markers["PRAD"]["KLK3"][1] > 1000


def test_nonsense_is_never_called(model):
    counts = simulate_example()
    shuffled = pd.DataFrame(np.random.default_rng(0).permuted(counts, axis=1), counts.index, counts.columns)
    logs = np.log1p(counts)
    assert set(model.predict(shuffled)["status"]) == {"unknown"}
    assert set(model.predict(((logs - logs.mean()) / logs.std()).dropna(axis=1))["status"]) == {"refused"}


def test_pdac_says_when_a_sample_is_not_pancreatic():
    table = load_model("pdac").predict(simulate_example())
    assert list(table["reason"].str.contains("not look pancreatic")) == [True, True, False, True, True]


@pytest.mark.parametrize(
    ("label", "sex", "site", "seen", "expected"),
    [
        ("LUAD", "female", "bone", "female", ""),
        ("LUAD", "female", "", "male", "Sex mismatch"),
        ("PRAD", "female", "", "", "impossible in a female"),
        ("OV", "", "", "male", "Y genes are expressed"),
        ("LIHC", "", "Liver, segment 4", "", "biopsied organ"),
        ("KIRC", "", "adrenal", "", ""),
    ],
)
def test_flags(label, sex, site, seen, expected):
    found = flag(label, sex, site, seen)
    assert expected in found
    assert bool(found) == bool(expected)


@pytest.mark.parametrize("name", ["gide", "shiuan", "trastuzumab"])
def test_real_outside_tumours(model, shared_data, name):
    metrics = evaluate(model, *outside(shared_data, name)).metrics.set_index("metric")["value"]
    assert metrics["accuracy"] >= 0.85


@pytest.mark.parametrize("name", ["gtex_normals", "target_leukaemia", "snyder"])
def test_real_normals_other_diseases_and_damage_get_no_confident_tumour_call(model, shared_data, name):
    table = model.predict(outside(shared_data, name)[0])
    assert not ((table["status"] == "confident") & (table["label"] != "NORMAL")).any()


def test_real_tcga_is_known_to_be_training_data_and_aml_is_not_taken_for_lymphoid(model, shared_data):
    folder = shared_data / "whole" / "htseq_counts"
    labels = read_labels(folder / "samples.tsv").query("label == 'LAML'")
    X = read_expression(folder / "expression.parquet").loc[labels.index]
    assert (model.predict(X)["status"] == "confident").mean() > 0.9
    with pytest.raises(InputError, match="used to train"):
        recalibrate(model, X, labels)
