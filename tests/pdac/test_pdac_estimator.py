import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import balanced_accuracy_score, roc_auc_score

from tumorlens.errors import InputError
from tumorlens.formats.expression import read_expression
from tumorlens.formats.labels import read_labels
from tumorlens.genes.identifiers import resolve
from tumorlens.genes.lengths import gene_lengths
from tumorlens.methods.pdac.estimator import PdacClassifier
from tumorlens.methods.pdac.moffitt import moffitt_labels, signature
from tumorlens.methods.pdac.purist import PAIRS, purist
from tumorlens.sources.simulated_pdac import simulate_pdac

X, SAMPLES = simulate_pdac()
TRAIN = SAMPLES["cohort"] == "simulated-discovery"
NEW, TRUTH = X[~TRAIN], SAMPLES["label"][~TRAIN]


@pytest.fixture(scope="module")
def axis():
    return PdacClassifier().fit(X[TRAIN], SAMPLES["label"][TRAIN])


@pytest.fixture(scope="module", params=["axis", "paper"])
def model(request):
    return PdacClassifier(request.param, n_genes=50).fit(X[TRAIN], SAMPLES["label"][TRAIN])


def test_it_finds_the_subtype_on_other_platforms(model):
    assert roc_auc_score(TRUTH, model.predict_proba(NEW)[:, 1]) > 0.9


def test_a_result_ignores_other_samples_gene_order_and_unit(model):
    alone = NEW.iloc[[7], ::-1].assign(OTHER=5.0) * 32
    np.testing.assert_allclose(model.predict_proba(alone)[0], model.predict_proba(NEW)[7], rtol=1e-9)
    np.testing.assert_allclose(
        model.contributions(alone).iloc[0], model.contributions(NEW[:8]).iloc[7], atol=1e-9
    )


def test_contributions_add_up_and_a_missing_gene_has_none(model):
    samples = NEW[:5].drop(columns=model.genes_[0])
    table, logs = model.contributions(samples), np.log(model.predict_proba(samples))
    np.testing.assert_allclose(table.sum(axis=1), logs.max(axis=1) - logs.min(axis=1), atol=1e-9)
    assert (table[model.genes_[0]] == 0).all()


def test_saving_and_restoring_changes_nothing(model, tmp_path):
    state = json.loads(json.dumps(model.save(tmp_path)))
    restored = PdacClassifier(**model.get_params()).restore(tmp_path, state)
    gaps = NEW.drop(columns=model.genes_[:5])
    np.testing.assert_allclose(restored.predict_proba(gaps), model.predict_proba(gaps), atol=1e-12)


@given(seed=st.integers(0, 1000), missing=st.floats(0, 1))
def test_any_pattern_of_gaps_gives_probabilities(axis, seed, missing):
    samples = NEW[:3].mask(np.random.default_rng(seed).random((3, X.shape[1])) < missing)
    np.testing.assert_allclose(axis.predict_proba(samples).sum(axis=1), 1)


def test_fewer_genes_give_less_certainty_and_none_give_none(axis):
    certainty = [np.abs(axis.decision_function(NEW[axis.genes_[:n]])).mean() for n in (100, 20, 5, 0)]
    assert certainty == sorted(certainty, reverse=True)
    assert axis.predict_proba(NEW[:1] * 0).tolist() == [[0.5, 0.5]]


@pytest.mark.parametrize("platform", ["counts", "narrow range"])
def test_a_shift_of_all_genes_moves_few_calls(axis, platform):
    lengths = gene_lengths().reindex(X.columns).fillna(3000).to_numpy(float)
    shifted = X[TRAIN] * lengths if platform == "counts" else X[TRAIN] ** 0.75
    assert np.mean(axis.predict(shifted) == axis.predict(X[TRAIN])) > 0.95


@pytest.mark.parametrize("labels", [["a"] * 12, ["a", "b", "c"] * 4, ["a"] * 10 + ["b"] * 2])
def test_anything_but_two_usable_classes_is_refused(labels):
    with pytest.raises(InputError, match="needs two subtypes"):
        PdacClassifier().fit(X[:12], labels)


def test_the_signature_is_moffitts_under_current_symbols():
    genes = signature()
    assert (genes["PRR15L"], genes["CTSV"], genes["SACK1A"]) == ("classical", "basal-like", "basal-like")
    assert not {"CLDN18", "KRT16", "IVL", "FOXA3", "RNF213"} & set(genes)
    assert len(genes) >= 49


def test_moffitt_labels_find_the_truth_and_err_at_small_margins():
    labels = moffitt_labels(X[TRAIN])
    right = labels["label"] == SAMPLES["label"][TRAIN]
    assert right[~labels["borderline"]].mean() > 0.93 > right[labels["borderline"]].mean()
    with pytest.raises(InputError, match="0 classical and 0 basal-like genes"):
        moffitt_labels(X.iloc[:, 100:])


def test_purist_compares_strictly_and_never_guesses():
    equal = pd.DataFrame(1.0, range(2), resolve(gene for pair in PAIRS for gene in pair))
    equal.iloc[1, 0] = np.nan
    result = purist(equal)
    assert result["probability"][0] == pytest.approx(0.001095705)
    assert result["label"].tolist() == ["classical", ""]
    with pytest.raises(InputError, match="absent: GATA6"):
        purist(equal.drop(columns="GATA6"))


def test_purist_reproduces_its_official_example(shared_data):
    example, expected = (
        pd.read_csv(shared_data / "pdac" / f"purist_example_{name}.tsv", sep="\t", index_col=0)
        for name in ("input", "official_output")
    )
    result = purist(example.set_axis(resolve(example.columns), axis=1))
    np.testing.assert_allclose(result["probability"], expected["prob_basal"], atol=1e-8)
    assert result["label"].tolist() == expected["subtype"].tolist()


@pytest.mark.parametrize("units", [None, "log2-normalised-counts"])
def test_trained_on_cptac_it_holds_on_tcga(shared_data, units):
    def cohort(name):
        labels = read_labels(shared_data / "pdac" / name / "samples.tsv").query("label != ''")["label"]
        return read_expression(shared_data / "pdac" / name / "expression.parquet", units=units).loc[
            labels.index
        ], labels

    model, (tcga, truth) = PdacClassifier().fit(*cohort("cptac_pdac")), cohort("tcga_paad")
    assert roc_auc_score(truth, model.decision_function(tcga)) >= 0.975
    assert balanced_accuracy_score(truth, model.predict(tcga)) >= 0.9
