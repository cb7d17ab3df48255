import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tumorlens import InputError
from tumorlens.evaluation.splits import hold_out, patient_folds
from tumorlens.model.cohort import match_labels, split_cohort

cohorts = st.lists(st.tuples(st.sampled_from("ABC"), st.integers(0, 25)), min_size=2, max_size=80)


@given(cohorts, st.floats(0, 0.9), st.integers(0, 9))
def test_hold_out_keeps_patients_whole_and_every_class_in_training(rows, share, seed):
    y, patients = map(np.array, zip(*rows, strict=True))
    kept, held = hold_out(y, patients, share, seed)
    assert sorted([*kept, *held]) == list(range(len(y)))
    assert not set(patients[kept]) & set(patients[held])
    assert set(y[kept]) == set(y)


def test_hold_out_takes_the_same_share_of_each_class():
    y = np.repeat(["A", "B", "C"], [200, 40, 3])
    _, held = hold_out(y, None, 0.15)
    assert pd.Series(y[held]).value_counts().to_dict() == {"A": 30, "B": 6, "C": 1}


def test_folds_test_each_sample_once_and_never_part_a_patient():
    y, patients = np.tile(["tumour", "normal"], 30), np.repeat(np.arange(30), 2)
    folds = patient_folds(y, patients)
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(60))
    assert all(not set(patients[train]) & set(patients[test]) for train, test in folds)


def test_too_few_patients_for_the_folds_is_named():
    with pytest.raises(InputError, match="5 folds"):
        patient_folds(list("AABB"), None)


def test_tcga_barcodes_imply_their_patient():
    ids = pd.Index(["TCGA-AB-1234-01A", "TCGA-AB-1234-11A", "S1"])
    table = match_labels(ids, pd.DataFrame({"label": ["X", "NORMAL", "X"]}, ids))
    assert list(table["patient"]) == ["TCGA-AB-1234", "TCGA-AB-1234", "S1"]


@pytest.mark.parametrize(("patients", "held"), [(30, 10), (100, 20), (1000, 150), (10_000, 500)])
def test_calibration_share_is_bounded(patients, held):
    labels = pd.DataFrame({"label": np.tile(["A", "B"], patients // 2), "patient": np.arange(patients)})
    assert (split_cohort(labels)["part"] == "calibration").sum() == held
