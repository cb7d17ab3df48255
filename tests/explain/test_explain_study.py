import subprocess
import sys
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from kedro.config import OmegaConfigLoader
from kedro.io import DataCatalog, MemoryDataset
from kedro.runner import SequentialRunner

from tumorlens.datasets.files import TableDataset
from tumorlens.errors import InputError
from tumorlens.explain.attention import attention_weights
from tumorlens.explain.evidence import OVERALL, class_evidence
from tumorlens.explain.latent import latent_importance, latent_shap
from tumorlens.methods.registry import make_estimator
from tumorlens.model.cohort import split_cohort
from tumorlens.model.fitting import finish_model, fit_estimator
from tumorlens.model.folder import load_model, save_model
from tumorlens.model.inputs import Reading
from tumorlens.pipelines.explain_model.pipeline import create_pipeline
from tumorlens.pipelines.explainability.nodes import own_cohort
from tumorlens.pipelines.public.nodes import Public
from tumorlens.sources.pdac_panels import TRAINING, read_panels
from tumorlens.sources.planted import plant, recovered
from tumorlens.studies.explainability.attention import study_attention
from tumorlens.studies.explainability.biology import expected_ranks, top_overlap
from tumorlens.studies.explainability.cohort import Part
from tumorlens.studies.explainability.report import draw_figures, render_report
from tumorlens.studies.explainability.settings import ExplainStudy
from tumorlens.studies.explainability.study import Knowledge, pathway_table, study_cohort, sum_error

SETTINGS = ExplainStudy(panel=12, top=10, lime_samples=3, bootstraps=5, deleted=[30], attention_top=30)
METHODS = {
    "hpaae": {"width": 16, "max_epochs": 4, "final_epochs": 6},
    "stacking": {"base_models": ["logistic", "kernel_ridge"], "trials": 1, "folds": 3, "epochs": 2},
    "pdac": {},
}


@cache
def fitted(method):
    truth = plant(2 if method == "pdac" else 3, per_class=50, n_sets=10)
    split = split_cohort(truth.labels, 0.3)
    estimator = fit_estimator(make_estimator(method, METHODS[method]), truth.X, split)
    return truth, own_cohort(finish_model(estimator, truth.X, split), truth.X, truth.labels, SETTINGS)


@cache
def findings(method):
    truth, cohort = fitted(method)
    return study_cohort(cohort, Knowledge(truth.gene_sets, {"planted": truth.gene_sets}), SETTINGS)


@pytest.mark.parametrize("method", METHODS)
def test_planted_genes_and_pathways_are_recovered(method):
    tables = findings(method).tables
    found = recovered(fitted(method)[0], tables["genes"], tables["pathways"])
    assert found["genes"] >= 0.9 * found["planted_genes"]
    assert (found["sets"], found["false_sets"]) == (found["planted_sets"], 0)
    assert found["significant_sets"] >= 1
    assert all(gene in fitted(method)[0].markers[name] for gene, name in tables["consensus"]["class"].items())


@pytest.mark.parametrize("method", METHODS)
def test_contributions_add_up_and_pass_the_deletion_test(method):
    assert sum_error(fitted(method)[1]) < 1e-4
    fall = findings(method).tables["deletion"].set_index("ranking")["fall"]
    assert fall["contributions"] > max(0.02, 2 * fall["random"], fall.get("attention", 0))


@pytest.mark.parametrize("method", ["hpaae", "stacking"])
def test_the_patients_tables_sum_to_the_calibrated_margin(method):
    cohort = fitted(method)[1]
    result = cohort.model.analyse(cohort.held.X)
    odds = np.log(np.sort(result.probabilities.set_index("sample_id").to_numpy()))
    for table in result.contributions.values():
        sums = table.groupby("sample_id", sort=False)["contribution"].sum()
        np.testing.assert_allclose(sums, odds[:, -1] - odds[:, -2], atol=1e-4)


@pytest.mark.parametrize("method", METHODS)
def test_a_patients_table_says_whether_each_gene_is_high_or_low(method):
    truth, cohort = fitted(method)
    X, y = cohort.held
    table = cohort.model.analyse(X).contributions["gene"]
    marks = table["gene"].map({gene: name for name, genes in truth.markers.items() for gene in genes})
    reasons = table[marks.notna() & (table["contribution"] > 0)]
    own = marks[reasons.index] == reasons["sample_id"].map(y)
    assert 0 < own.mean() < 1 and (reasons["level"] == own.map({True: "high", False: "low"})).mean() > 0.97
    assert (table.loc[table["gene"] == "(baseline)", "level"] == "").all()
    absent = truth.markers["type A"][0]
    assert cohort.model.estimator.levels(X.drop(columns=absent))[absent].isna().all()


def test_a_cohort_of_some_classes_is_explained_among_those():
    truth, cohort = fitted("stacking")
    X, y = (part[cohort.ranking.y != "type C"] for part in cohort.ranking)
    evidence = class_evidence(cohort.model.estimator, X, y).query("rank <= 10")
    own = [
        gene in truth.markers[name] for name, gene in zip(evidence["class"], evidence["gene"], strict=True)
    ]
    assert (evidence["expression"] == "high").tolist() == own
    assert not set(evidence["gene"]) & set(truth.markers["type C"])


def test_shuffled_labels_make_nothing_significant():
    truth, cohort = fitted("pdac")
    X, y = cohort.held
    shuffled = replace(cohort, held=Part(X, y.sample(frac=1, random_state=0).set_axis(y.index)))
    found = study_cohort(shuffled, Knowledge(truth.gene_sets, {"markers": truth.markers}), SETTINGS)
    assert found.tables["enrichment"]["fdr"].min() < 0.001
    assert not any(found.tables[name]["significant"].any() for name in ("pathways", "enrichment"))
    assert "no better than shuffled" in render_report(found, draw_figures(found))


def test_attention_is_what_the_network_uses():
    cohort = fitted("hpaae")[1]
    estimator, X = cohort.model.estimator, cohort.held.X
    weights, (x, present) = attention_weights(estimator, X).genes, next(estimator.batches(X))
    np.testing.assert_allclose(weights.sum(axis=1), 1)
    loadings = estimator.network_.loadings(x, present) / estimator.network_.gain
    np.testing.assert_allclose(weights * x.numpy(), loadings, atol=1e-12)


def test_the_mask_alone_is_never_called_significant():
    tables = findings("hpaae").tables
    table = tables["attention_enrichment"]
    assert table["null_fdr"].min() < 0.05 and not table.loc[table["null_fdr"] < 0.05, "significant"].any()
    assert (table["nes_low"] <= table["nes_high"]).all()


def test_refitting_folds_leaves_the_model_alone():
    truth, cohort = fitted("hpaae")
    before = cohort.predict(cohort.held.X)
    settings = SETTINGS.model_copy(update={"refit_folds": True, "folds": 2})
    table = study_attention(cohort, truth.gene_sets, settings)["attention_enrichment"]
    assert table["positive_folds"].between(0, 2).all() and table["stouffer_z"].notna().all()
    np.testing.assert_array_equal(cohort.predict(cohort.held.X), before)


@pytest.mark.parametrize("head", ["linear", "xgboost"])
def test_latent_shap_matches_the_shap_package(head):
    shap = pytest.importorskip("shap")
    X, y = fitted("hpaae")[1].held
    estimator = fitted("hpaae")[1].model.estimator
    if head == "xgboost":
        quick = {"head": head, "width": 8, "max_epochs": 1, "final_epochs": 0, "xgboost": {"n_estimators": 5}}
        estimator = make_estimator("hpaae", quick).fit(X, y)
        explainer = shap.TreeExplainer(estimator.trees_)
    latent = estimator.transform(X)
    if head == "linear":
        weights = tuple(part.numpy() for part in estimator.network_.head.parameters())
        explainer = shap.LinearExplainer(weights, latent.to_numpy())
    theirs, ours = explainer.shap_values(latent.to_numpy()), latent_shap(estimator, latent)
    np.testing.assert_allclose(ours.swapaxes(1, 2), theirs, atol=1e-5)
    overall = latent_importance(ours, estimator.classes_)[OVERALL].sort_index()
    np.testing.assert_allclose(overall, np.abs(theirs).mean(axis=(0, 2)), atol=1e-5)


def test_the_hpaae_report_has_every_section():
    page = render_report(findings("hpaae"), draw_figures(findings("hpaae")))
    for words in (
        "These data are simulated",
        "SHAP on the latent",
        "Stouffer",
        "Fisher",
        "category",
        "untrained",
    ):
        assert words in page
    assert page.count("<img") == 10


def test_held_patients_were_not_trained_on_and_count_once():
    truth, cohort = fitted("pdac")
    split = split_cohort(truth.labels, 0.3)
    assert set(cohort.held.y.index) == set(split.index[split["part"] == "calibration"])
    twins = pd.concat([truth.X, truth.X.rename(index="{} again".format) ** 1.1])
    labels = pd.concat([truth.labels, truth.labels.rename(index="{} again".format)])
    doubled = own_cohort(cohort.model, twins, labels, SETTINGS)
    assert sorted(labels.loc[doubled.held.y.index, "patient"]) == sorted(cohort.held.y.index)
    seen = own_cohort(cohort.model, truth.X, truth.labels.loc[cohort.ranking.y.index], SETTINGS)
    assert "was trained on these patients" in seen.notes[0]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda labels: labels.assign(label="other"), "None of the labels"),
        (lambda labels: labels.iloc[47:53], "needs two classes"),
        (lambda labels: labels.iloc[:50], "needs two classes"),
    ],
)
def test_a_cohort_that_cannot_be_explained_is_refused(change, message):
    truth, cohort = fitted("pdac")
    with pytest.raises(InputError, match=message):
        own_cohort(cohort.model, truth.X, change(truth.labels), SETTINGS)


def test_a_stored_model_is_explained_from_files(tmp_path):
    truth = plant(2, per_class=30, n_sets=10)
    labels = truth.labels.replace({"type A": "<b>$x$", "type B": "y"})
    split = split_cohort(labels)
    save_model(
        finish_model(fit_estimator(make_estimator("pdac", {}), truth.X, split), truth.X, split),
        tmp_path / "m",
    )
    truth.X.T.to_csv(tmp_path / "tpm.tsv", sep="\t", index_label="gene")
    labels.replace({"y": "Y"}).to_csv(tmp_path / "labels.tsv", sep="\t")
    (tmp_path / "own.gmt").write_text("\t".join(["markers", "", *truth.markers["type A"]]))

    conf = OmegaConfigLoader(Path(__file__).parents[2] / "conf", base_env="base", default_run_env="base")
    gmt = str(tmp_path / "own.gmt")
    given = {
        "model": str(tmp_path / "m"),
        "expression": str(tmp_path / "tpm.tsv"),
        "labels": str(tmp_path / "labels.tsv"),
        "reading": Reading(),
        "public": Public(**conf["parameters"]["public"]),
        "explain_study": ExplainStudy(
            **conf["parameters"]["explain_study"] | {"library": gmt, "known_genes": gmt}
        ),
    }
    catalog = DataCatalog({f"params:{name}": MemoryDataset(value) for name, value in given.items()})
    for name in ("consensus", "enrichment"):
        catalog[f"explain_stored_{name}_table"] = TableDataset(filepath=str(tmp_path / name))
    SequentialRunner().run(create_pipeline(), catalog)
    table = catalog.load("explain_stored_consensus_table")
    assert set(table.index[table["known"]]) == set(truth.markers["type A"])
    assert catalog.load("explain_stored_enrichment_table")["significant"].tolist() == [True]
    page = catalog.load("explain_stored_report")
    assert "&lt;b&gt;$x$" in page and "<b>$x$" not in page


def test_top_overlap_is_the_mean_over_pairs():
    runs = [
        pd.DataFrame({"class": "a", "gene": list(genes), "rank": [1, 2, 3]})
        for genes in ("xyz", "yxw", "xwy")
    ]
    assert top_overlap(runs, 2).to_dict() == {"a": pytest.approx(4 / 3)}


def test_keratins_speak_for_basal_like_pdac(shared_data):
    cohort = own_cohort(load_model("pdac"), *read_panels(shared_data / "pdac", TRAINING), SETTINGS)
    evidence = class_evidence(cohort.model.estimator, *cohort.ranking)
    found = expected_ranks(cohort, evidence, pathway_table(cohort, evidence, {}, SETTINGS)).iloc[0]
    assert found["rank"] <= 10 and found["listed"] > 0.8 * found["patients"]


def test_building_the_pipelines_imports_no_heavy_library():
    code = (
        "import sys, tumorlens.pipelines.explain_model.pipeline as p; p.create_pipeline();"
        "print(*{'shap', 'gseapy', 'torch', 'matplotlib'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""
