import numpy as np
import pandas as pd
import pytest
from pydantic import ValidationError
from sklearn.metrics import roc_auc_score

from tumorlens.errors import InputError
from tumorlens.evaluation.splits import patient_folds
from tumorlens.formats.labels import read_published_table
from tumorlens.methods.pdac.algorithms import fit_algorithm, installed_algorithms, search_algorithm
from tumorlens.methods.pdac.estimator import PdacClassifier
from tumorlens.sources.simulated_pdac import HAZARD_RATIO, simulate_pdac
from tumorlens.studies.pdac.cohorts import Cohorts, parse_cellularity, prepare_cohorts
from tumorlens.studies.pdac.nested import outer_folds, run_benchmark
from tumorlens.studies.pdac.outcomes import POOLED, follow_up, hazard_table
from tumorlens.studies.pdac.report import render_report
from tumorlens.studies.pdac.settings import PdacStudy
from tumorlens.studies.pdac.study import run_study
from tumorlens.studies.pdac.transfer import SINGLE, transfer_paper
from tumorlens.transforms.consensus import ConsensusPanel

X, SAMPLES = simulate_pdac(n_genes=200)
QUICK = PdacStudy(algorithms=["ridge", "neighbours"], n_folds=3, n_repeats=1, search_effort=0, n_boot=50)


def test_cellularity_is_the_mean_of_the_regions():
    cells = pd.Series(["35;35", "40;NA;5", "20%", ""])
    np.testing.assert_array_equal(parse_cellularity(cells), [35, 22.5, 20, np.nan])


def test_each_rule_removes_its_samples_and_is_counted():
    table = SAMPLES.assign(histological_type="pdac", sample_type="", cellularity="")
    ids, values = table.index, X.copy()
    table.loc[ids[0], "histological_type"] = "Pancreas-Adenocarcinoma-Other Subtype"
    table.loc[ids[1], "sample_type"] = "Solid Tissue Normal"
    table.loc[ids[2], "cellularity"] = "2;6"
    table.loc[ids[3], "label"] = ""
    table.loc[ids[-1], "patient"] = ids[10]
    values.loc[ids[4]] = np.nan
    normal = {ids[5]: "TCGA-AA-0001-11A", ids[6]: "TCGA-AA-0002-01A"}
    cohorts, flow = prepare_cohorts(values.rename(normal), table.rename(normal), PdacStudy(min_cellularity=5))
    assert list(cohorts.X.index) == ["TCGA-AA-0002-01A", *ids[7:-1]]
    assert flow.sum().drop("kept").to_dict() == {
        "cellularity": 1,
        "histology": 1,
        "no label": 1,
        "patient is in the discovery cohort": 1,
        "sample type": 2,
        "unusable expression": 1,
    }


def test_the_histology_rule_keeps_the_ductal_tumours_of_tcga(shared_data):
    path = shared_data / "formats/clinical/tcga_cdr_paad_185_patients.tsv"
    table = read_published_table(path, "bcr_patient_barcode")
    table = table.assign(label="", cohort="TCGA", patient=table.index)
    cohorts, _ = prepare_cohorts(X[: len(table)].set_axis(table.index), table, PdacStudy())
    assert set(cohorts.samples["histological_type"]) == {"Pancreas-Adenocarcinoma Ductal Type"}
    assert 150 <= len(cohorts.X) < 160


def test_only_a_cohort_without_labels_gets_moffitts():
    table = SAMPLES.assign(label=SAMPLES["label"].mask(SAMPLES["cohort"] == "simulated-array", ""))
    samples = prepare_cohorts(X, table, PdacStudy())[0].samples
    assert set(samples["cohort"][samples["label_source"] == "Moffitt score"]) == {"simulated-array"}


@pytest.mark.parametrize(
    ("change", "settings", "message"),
    [
        ({}, {"discovery": "mine"}, "no cohort 'mine'"),
        ({"label": "PAAD"}, {}, r"Found 1 \(PAAD\)"),
        ({"histological_type": "other"}, {}, "for histology"),
    ],
)
def test_unusable_cohorts_are_refused_with_the_cause(change, settings, message):
    with pytest.raises(InputError, match=message):
        prepare_cohorts(X, SAMPLES.assign(**change), PdacStudy(**settings))


def test_an_unknown_algorithm_is_refused():
    with pytest.raises(ValidationError, match="choose among"):
        PdacStudy(algorithms=["forest"])


def test_the_consensus_finds_planted_genes_and_drops_gappy_ones():
    rng = np.random.default_rng(0)
    y = np.arange(100) % 2
    logs = pd.DataFrame(rng.normal(size=(100, 300)) + np.outer(y, np.arange(300) < 13) * 2).add_prefix("g")
    logs.iloc[:40, 12] = logs.iloc[:10, 0] = np.nan
    panel = ConsensusPanel(n_genes=12).fit(logs, y)
    assert set(panel.genes_) == set(logs.columns[:12])
    assert roc_auc_score(y[:10], panel.transform(logs[:10])[:, panel.genes_.index("g0")]) == 1


@pytest.mark.parametrize("name", installed_algorithms())
def test_each_algorithm_is_searched_and_learns(name):
    y = np.arange(160) % 2
    z = np.random.default_rng(0).normal(size=(160, 4)) + y[:, None] * 1.5
    params = search_algorithm(name, z[:80], y[:80], patient_folds(y[:80], None, 2), seed=0, effort=0.4)
    assert bool(params) == (name != "naive_bayes")
    assert (
        roc_auc_score(y[80:], fit_algorithm(name, params, z[:80], y[:80], 0).predict_proba(z[80:])[:, 1])
        > 0.9
    )


def test_the_nested_benchmark_learns_nothing_from_noise():
    logs, y = pd.DataFrame(np.random.default_rng(0).normal(size=(120, 2000))), np.arange(120) % 2
    scores = run_benchmark(logs, y, np.arange(120), outer_folds(y, np.arange(120), QUICK), QUICK).scores
    assert 0.35 < scores["auroc"].mean() < 0.65


def test_external_labels_reach_no_prediction_and_only_the_single_scenario_stands_alone():
    cohorts, _ = prepare_cohorts(X, SAMPLES, QUICK)
    full = transfer_paper(cohorts, ["ridge"], QUICK)[0]
    labels = cohorts.samples["label"].where(cohorts.discovery, "classical")
    pd.testing.assert_frame_equal(
        transfer_paper(Cohorts(cohorts.X, cohorts.samples.assign(label=labels)), ["ridge"], QUICK)[0], full
    )
    fewer = transfer_paper(Cohorts(cohorts.X[:-20], cohorts.samples[:-20]), ["ridge"], QUICK)[0]
    moved = (fewer - full).abs().max().xs(("ridge", "none"), level=[0, 2]) > 1e-9
    assert moved.to_dict() == {SINGLE: False, "naive": True, "CORAL": True, "ComBat": True}


def test_survival_counts_a_patient_once_and_heeds_the_whitelist():
    table = SAMPLES[:6].assign(patient=list("aabcde"), survival_whitelist=["True"] * 5 + ["False"])
    table.iloc[4, table.columns.get_loc("os_months")] = ""
    assert hazard_table(follow_up(table, table["label"]), "basal-like")["patients"].tolist() == [3]


def test_the_whole_study_recovers_what_was_simulated():
    settings = QUICK.model_copy(update={"purist": True})
    cohorts, flow = prepare_cohorts(X, SAMPLES.replace("simulated-array", "<b>array"), settings)
    results = run_study(cohorts, PdacClassifier(), settings)
    assert results.external.scores.xs("tumorlens", level="model")["auroc"].min() > 0.9
    assert results.batch.table.loc["cohort", "classifier_auroc"] > 0.9
    assert results.purist.loc[("simulated-discovery", "all labels"), "spearman"] > 0.7
    # Wrong calls pull the ratio from its true value towards one.
    assert 1 < hazard_table(results.follow_up, "basal-like").loc[POOLED, "low"] < HAZARD_RATIO
    page = render_report(cohorts, flow, results, settings, b"", simulated=True)
    assert all(text in page for text in ("are simulated", "Ethical approval", "&lt;b&gt;array"))


def test_one_cohort_without_outcomes_still_gives_a_report():
    cohorts, flow = prepare_cohorts(X[:60], SAMPLES[:60][["label", "patient", "cohort"]], QUICK)
    page = render_report(
        cohorts, flow, run_study(cohorts, PdacClassifier(), QUICK), QUICK, b"", simulated=True
    )
    assert "There is one cohort" in page and "survival was not analysed" in page
