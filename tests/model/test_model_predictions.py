import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tumorlens import InputError
from tumorlens.model.evaluate import evaluate, judge
from tumorlens.model.recalibration import recalibrate


def test_new_patients_are_called_and_covered(demo_model, new_cases):
    metrics = evaluate(demo_model, *new_cases).metrics.set_index("metric")["value"]
    assert metrics["accuracy"] > 0.9
    assert metrics["coverage"] >= metrics["accuracy"]


@settings(max_examples=8)
@given(st.integers(0, 47), st.integers(0, 99))
def test_a_row_is_the_same_alone_in_a_batch_and_with_genes_shuffled(demo_model, new_cases, row, seed):
    counts = new_cases[0]
    alone = demo_model.predict(counts.iloc[[row]].sample(frac=1, axis=1, random_state=seed))
    pd.testing.assert_series_equal(alone.iloc[0], demo_model.predict(counts).iloc[row], check_names=False)


def test_bad_samples_keep_their_row_and_do_not_stop_the_others(demo_model, new_cases):
    counts = new_cases[0].iloc[:5].astype(float)
    counts.iloc[1] = 0
    counts.iloc[2, 40:] = np.nan
    counts.iloc[3] = np.random.default_rng(0).permutation(counts.iloc[3].to_numpy())
    table = demo_model.predict(counts)
    assert list(table["sample_id"]) == list(counts.index)
    assert list(table["status"][1:4]) == ["refused", "refused", "unknown"]
    assert "of the model's" in table["reason"][2]
    assert list(table["label"] == "") == [False, True, True, False, False]
    assert table["probability"][4] == demo_model.predict(new_cases[0])["probability"][4]


@pytest.mark.parametrize("kind", ["gene", "pathway"])
def test_contributions_sum_to_the_calibrated_margin(demo_model, new_cases, kind):
    result = demo_model.analyse(new_cases[0])
    best = np.sort(result.probabilities.set_index("sample_id").to_numpy(), axis=1)
    sums = result.contributions[kind].groupby("sample_id", sort=False)["contribution"].sum()
    np.testing.assert_allclose(sums, np.log(best[:, -1] / best[:, -2]), atol=1e-6)


def test_recalibration_copes_with_absent_classes(demo_model, new_cases):
    counts, labels = new_cases
    model = recalibrate(demo_model, counts, labels[labels["label"].isin(["BRCA", "GBM"])])
    assert len(model.calibration.codes) == 16
    assert list(model.predict(counts)["label"]) == list(demo_model.predict(counts)["label"])
    assert "need 19" in model.predict(counts, alpha=0.05)["reason"][0]


def test_recalibration_refuses_training_samples_under_any_name(demo_model, demo):
    counts, labels = (table.rename(index="renamed {}".format) for table in demo)
    with pytest.raises(InputError, match="used to train"):
        recalibrate(demo_model, counts, labels)


def test_colorectal_is_one_class_and_a_label_may_allow_either():
    calls = pd.DataFrame(
        {
            "status": ["confident", "ambiguous", "ambiguous", "confident", "refused"],
            "label": ["READ", "LUSC", "LUAD", "LUAD", ""],
            "prediction_set": ["READ|COAD", "LUSC|LUAD", "LUAD|READ", "LUAD", ""],
        }
    )
    truth = pd.Series(["coad", "LUAD|LUSC", "COAD", "GIST", "LUAD"])
    cases = judge(calls, truth, np.array(["COAD", "LUAD", "LUSC", "READ"]))
    assert list(cases["correct"]) == [True, True, False, False, False]
    assert list(cases["covered"]) == [True, True, True, False, False]
    assert list(cases["known"]) == [True, True, True, False, True]
    assert list(cases["true_class"]) == ["COAD/READ", "LUAD|LUSC", "COAD/READ", "GIST", "LUAD"]
    assert list(cases["called_class"]) == ["COAD/READ", "LUAD|LUSC", "LUAD", "LUAD", ""]
    assert list(cases["set_size"]) == [1, 2, 2, 1, 0]
