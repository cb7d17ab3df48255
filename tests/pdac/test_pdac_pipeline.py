from pathlib import Path

import pandas as pd
import pytest
from kedro.config import OmegaConfigLoader
from kedro.io import DataCatalog, MemoryDataset
from kedro.runner import SequentialRunner

from tumorlens.formats.labels import read_published_table
from tumorlens.formats.samples import Samples
from tumorlens.model.folder import save_model
from tumorlens.model.inputs import Reading
from tumorlens.pipelines.pdac_subtyping.pipeline import create_pipeline as pdac_pipeline
from tumorlens.pipelines.preprocessing.nodes import Split
from tumorlens.pipelines.public.nodes import Public
from tumorlens.pipelines.uncertainty.pipeline import create_pipeline as uncertainty_pipeline
from tumorlens.sources.pdac_public import join_cohorts
from tumorlens.sources.simulated_pdac import simulate_pdac
from tumorlens.studies.pdac.outcomes import follow_up
from tumorlens.studies.pdac.settings import PdacStudy
from tumorlens.studies.uncertainty.settings import UncertaintyStudy

X, SAMPLES = simulate_pdac(seed=1, n_genes=200)
TYPES = {"reading": Reading, "public": Public, "split": Split}
TYPES |= {"pdac_study": PdacStudy, "uncertainty_study": UncertaintyStudy}
QUICK = {"alphas": [0.1], "n_draws": 10, "cv_folds": 2}


def run(output, **changes):
    """The nodes that lead to one dataset, with the shipped settings, in memory."""
    conf = OmegaConfigLoader(Path(__file__).parents[2] / "conf", base_env="base", default_run_env="base")
    settings = {
        name: TYPES[name](**value) if name in TYPES else value
        for name, value in (conf["parameters"] | changes).items()
    }
    catalog = DataCatalog({f"params:{name}": MemoryDataset(value) for name, value in settings.items()})
    SequentialRunner().run((pdac_pipeline() + uncertainty_pipeline()).to_outputs(output), catalog)
    return catalog.load(output)


@pytest.fixture
def files(tmp_path):
    def write(table):
        X.rename(index=own_name).T.to_csv(tmp_path / "tpm.tsv", sep="\t", index_label="gene")
        if table is not None:
            table.rename(index=own_name).to_csv(tmp_path / "labels.tsv", sep="\t")
        labels = None if table is None else str(tmp_path / "labels.tsv")
        return {
            "expression": str(tmp_path / "tpm.tsv"),
            "labels": labels,
            "checkpoints": str(tmp_path / "resume"),
        }

    return write


def own_name(name):
    return name.replace("simulated", "own")


def test_the_first_cohort_of_the_table_trains_and_spellings_are_joined(files):
    table = SAMPLES[::-1].replace({"label": {"basal-like": "Basal", "classical": "Classical"}})
    samples = run("pdac_samples", **files(table))
    assert set(samples["cohort"][samples["role"] == "discovery"]) == {"simulated-array"}
    assert samples["label"].to_dict().items() <= SAMPLES["label"].rename(own_name).to_dict().items()


def test_expression_alone_is_labelled_by_the_signature(files):
    samples = run("pdac_samples", **files(None))
    assert set(samples["label_source"]) == {"Moffitt score"}
    assert (samples["label"] == SAMPLES["label"].rename(own_name)).mean() > 0.8


def test_tumour_type_labels_leave_the_demo_in_place(files):
    table = SAMPLES.assign(label=(["BRCA", "LUAD", "PAAD"] * 100)[: len(SAMPLES)])
    assert run("pdac_samples", **files(table)).index.str.startswith("simulated").all()


def test_uncertainty_tests_a_named_model_on_the_cohorts_it_never_saw(files, tmp_path):
    given = files(SAMPLES)
    save_model(run("pdac_model", **given), tmp_path / "model")
    named = QUICK | {"model": str(tmp_path / "model")}
    table = run("uncertainty_coverage_table", **given, uncertainty_study=named)
    assert set(table["cohort"]) == {"simulated-sequencing", "simulated-array"}
    assert set(table["regime"]) == {"as saved", "source", "source, enlarged", "local"}
    assert table.query("regime == 'local' and group == 'all'")["coverage"].min() > 0.85


def test_published_clinical_tables_give_survival(shared_data):
    cptac = read_published_table(shared_data / "formats/clinical/clinical_table_140.tsv", "case_id")
    xena = pd.DataFrame(
        {
            "days_to_death": ["487", ""],
            "days_to_last_followup": ["30", "974"],
            "vital_status": ["DECEASED", "LIVING"],
        },
        ["a", "b"],
    )
    cohorts = {
        name: (Samples(X[: len(t)].set_axis(t.index), t), t) for name, t in {"c": cptac, "x": xena}.items()
    }
    table = join_cohorts(cohorts)[1].assign(patient="")
    outcomes = follow_up(table, table["cohort"])
    assert outcomes.loc[["a", "b"], ["months", "died"]].to_numpy().tolist() == [[16, 1], [32, 0]]
    assert outcomes["cohort"].value_counts()["c"] > 130
