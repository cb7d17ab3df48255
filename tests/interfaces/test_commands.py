import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import tumorlens
from tumorlens.model.flags import flag


def read(path):
    return pd.read_csv(path, sep="\t", keep_default_na=False)


@pytest.fixture
def case_files(new_cases, tmp_path):
    counts, labels = new_cases
    counts.T.to_csv(tmp_path / "new.csv")
    labels.assign(Site=["liver", "lung"] * 24).to_csv(tmp_path / "new_labels.csv")
    return tmp_path / "new.csv", tmp_path / "new_labels.csv"


def test_the_command_and_python_give_the_same_tables(cli, demo_model_folder, case_files, tmp_path):
    assert (
        cli("predict", case_files[0], "--model", demo_model_folder, "--out", tmp_path / "out").exit_code == 0
    )
    table = tumorlens.load_model(demo_model_folder).predict(tumorlens.read_expression(case_files[0]))
    written = read(tmp_path / "out" / "predictions.tsv")
    same = ["sample_id", "status", "label", "probability", "prediction_set", "reason"]
    pd.testing.assert_frame_equal(written[same], table[same])
    assert read(tmp_path / "out" / "probabilities.tsv").iloc[:, 1:].sum(axis=1).round(4).eq(1).all()
    for kind in ("gene", "pathway"):
        columns = read(tmp_path / "out" / f"{kind}_contributions.tsv").columns
        assert list(columns[:3]) == ["sample_id", kind, "contribution"]


def test_evaluate_agrees_with_scikit_learn(cli, demo_model_folder, case_files, tmp_path):
    from sklearn.metrics import accuracy_score, precision_score

    labels = pd.read_csv(case_files[1])
    labels.loc[:2, "label"] = "GBM"
    labels.to_csv(case_files[1], index=False)
    options = (
        "--labels",
        case_files[1],
        "--model",
        demo_model_folder,
        "--by",
        "site",
        "--out",
        tmp_path / "out",
    )
    assert cli("evaluate", case_files[0], *options).exit_code == 0
    truth, calls = labels["label"], read(tmp_path / "out" / "cases.tsv")["label"]
    accuracy = (
        read(tmp_path / "out" / "metrics.tsv").query("metric == 'accuracy'").set_index("group")["value"]
    )
    assert accuracy["all"] == pytest.approx(accuracy_score(truth, calls))
    assert accuracy["site = liver"] == pytest.approx(accuracy_score(truth[::2], calls[::2]))
    precision = read(tmp_path / "out" / "per_class.tsv")["precision"]
    assert list(precision) == pytest.approx(list(precision_score(truth, calls, average=None)))
    assert list(read(tmp_path / "out" / "discordant.tsv")["sample_id"]) == list(
        labels["sample_id"][truth != calls]
    )


def test_calibrate_says_what_the_samples_support(cli, demo_model_folder, case_files, tmp_path):
    pd.read_csv(case_files[1]).head(12).to_csv(case_files[1], index=False)
    options = "--labels", case_files[1], "--model", demo_model_folder, "--out", tmp_path / "out"
    output = cli("calibrate", case_files[0], *options).output
    assert "up to 92%" in output
    assert "need 19" in output
    alpha = float(re.search(r"alpha (\S+) or more", output)[1])
    assert 1 / 13 <= alpha < 1 / 12
    assert "KIRC, LUAD, LUSC, NORMAL" in output
    assert len(tumorlens.load_model(tmp_path / "out").calibration.codes) == 12


def test_an_either_or_label_checks_both_of_its_classes(cli, demo_model_folder, case_files, tmp_path):
    labels = pd.read_csv(case_files[1]).query("label not in ('KIRC', 'LUSC')")
    labels.replace({"LUAD": "LUAD|LUSC"}).to_csv(case_files[1], index=False)
    options = "--labels", case_files[1], "--model", demo_model_folder, "--out", tmp_path / "out"
    assert "check coverage on: KIRC.\n" in cli("calibrate", case_files[0], *options).output


def test_evaluate_says_what_undermines_its_figures(cli, demo_model_folder, case_files, tmp_path):
    labels = pd.read_csv(case_files[1]).replace({"BRCA": "breast"})
    labels.assign(Site=["Liver", "liver", "liver", "lung"] * 12).to_csv(case_files[1], index=False)
    cases = case_files[0], "--labels", case_files[1]
    cli("calibrate", *cases, "--model", demo_model_folder, "--out", tmp_path / "ours")
    done = cli("evaluate", *cases, "--model", tmp_path / "ours", "--by", "site", "--out", tmp_path / "out")
    for text in (done.output, (tmp_path / "out" / "report.html").read_text()):
        assert "40 of these samples were used to calibrate" in text
        assert "no class of the model: breast (8)" in text
    samples = read(tmp_path / "out" / "metrics.tsv").query("metric == 'refused'").set_index("group")["n"]
    assert samples.to_dict() == {"all": 48, "site = liver": 36, "site = lung": 12}


def test_calibrating_on_arrays_makes_other_arrays_known_but_not_nonsense(cli, shared_data, tmp_path):
    cptac, arrays = (shared_data / "pdac" / name for name in ("cptac_pdac", "paca_au_array"))
    training = cptac / "expression.parquet", "--labels", cptac / "samples.tsv"
    cli("train", "pdac", *training, "--out", tmp_path / "seq")
    labels = read(arrays / "samples.tsv").rename(columns={"purist_call": "label"})
    labels[:40].to_csv(tmp_path / "labels.csv", index=False)
    own = arrays / "expression.parquet", "--labels", tmp_path / "labels.csv"
    cli("calibrate", *own, "--model", tmp_path / "seq", "--out", tmp_path / "array")

    def unknown(model, samples):
        return (tumorlens.load_model(tmp_path / model).predict(samples)["status"] == "unknown").mean()

    others = tumorlens.read_expression(arrays / "expression.parquet")[40:]
    shuffled = pd.DataFrame(np.random.default_rng(0).permuted(others, axis=1), others.index, others.columns)
    assert unknown("seq", others) > 0.3
    assert unknown("array", others) == 0
    assert unknown("array", shuffled) > 0.9


@pytest.mark.parametrize(
    ("label", "site", "flagged"),
    [
        ("TGCT", "small intestine", False),
        ("HNSC", "temporal lobe", False),
        ("BLCA", "gallbladder", False),
        ("CHOL", "bilateral ovaries", False),
        ("BRCA", "Breast, primary", False),
        ("LIHC", "liver, unknown primary", True),
        ("LIHC", "liver met of colon primary", True),
        ("HNSC", "oropharynx", True),
        ("ESCA", "Oesophagus", True),
        ("READ", "rectosigmoid", True),
    ],
)
def test_a_site_is_matched_by_its_words(label, site, flagged):
    assert bool(flag(label, "", site, "")) == flagged


def test_the_example_never_replaces_a_file_or_belies_its_name(cli, tmp_path):
    (tmp_path / "mine.tsv").write_text("mine")
    assert [cli("example", tmp_path / name).exit_code for name in ("mine.tsv", "x.xlsx")] == [1, 1]
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def spoil_cell(counts, labels):
    counts = counts.astype(object)
    counts.iloc[3, 5] = "failed"
    return counts, labels


BAD_TRAINING = {
    "failed": spoil_cell,
    "Duplicate sample id": lambda counts, labels: (pd.concat([counts, counts[:1]]), labels),
    "No label matches": lambda counts, labels: (counts, labels.rename(index=str.upper)),
    "too few patients to split: rare (1)": lambda counts, labels: (
        counts,
        labels.assign(label=["rare", *labels["label"][1:]]),
    ),
    "two or more classes": lambda counts, labels: (counts, labels.assign(label="BRCA")),
}


@pytest.mark.parametrize("message", BAD_TRAINING)
def test_bad_training_data_gets_one_message_and_writes_nothing(cli, demo, tmp_path, message):
    counts, labels = BAD_TRAINING[message](*demo)
    counts.T.to_csv(tmp_path / "x.csv")
    labels.to_csv(tmp_path / "y.csv")
    result = cli(
        "train", "hpaae", tmp_path / "x.csv", "--labels", tmp_path / "y.csv", "--out", tmp_path / "model"
    )
    assert result.exit_code == 1
    assert message in result.output.split("Error: ")[1]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["x.csv", "y.csv"]


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("max_epoch=3", "Did you mean 'hpaae.max_epochs'"),
        ("dropout=2", "'hpaae.dropout' is 2"),
        ("seed", "NAME=VALUE"),
    ],
)
def test_a_bad_setting_fails_before_any_file_is_read(cli, tmp_path, setting, message):
    result = cli(
        "train", "hpaae", "absent.csv", "--labels", "absent.csv", "--set", setting, "--out", tmp_path / "m"
    )
    assert result.exit_code == 1
    assert message in result.output


def test_unusable_input_leaves_earlier_output_whole(cli, demo_model_folder, new_cases, case_files, tmp_path):
    options = "--model", demo_model_folder, "--out", tmp_path / "out", "--force"
    cli("predict", case_files[0], *options)
    before = (tmp_path / "out" / "predictions.tsv").read_text()
    (tmp_path / "empty.csv").touch()
    new_cases[0].iloc[:, :40].T.to_csv(tmp_path / "few.csv")
    for name, message in {
        "absent.csv": "absent.csv",
        "empty.csv": "empty",
        "few.csv": "of the model's",
    }.items():
        result = cli("predict", tmp_path / name, *options)
        assert result.exit_code == 1
        assert message in result.output.split("Error: ")[1]
    assert (tmp_path / "out" / "predictions.tsv").read_text() == before


def test_sample_ids_stay_text_in_tables_and_pages(cli, demo_model_folder, new_cases, tmp_path):
    new_cases[0].iloc[:3].set_axis(["=1+1", "<b>x</b>", "001"]).T.to_csv(tmp_path / "x.csv")
    cli("predict", tmp_path / "x.csv", "--model", demo_model_folder, "--out", tmp_path / "out")
    assert list(read(tmp_path / "out" / "predictions.tsv")["sample_id"]) == ["'=1+1", "<b>x</b>", "001"]
    page = (tmp_path / "out" / "report.html").read_text()
    assert "<b>x" not in page
    assert "&lt;b&gt;x" in page


def test_the_readme_example_runs_without_the_heavy_libraries(tmp_path):
    script = (
        "import sys; from tumorlens.commands.main import main\n"
        "main(['--help'], standalone_mode=False); assert 'pandas' not in sys.modules\n"
        "main(['example', 'example.tsv'], standalone_mode=False)\n"
        "main(['predict', 'example.tsv', '--out', 'result'], standalone_mode=False)\n"
        "assert not {'torch', 'pytorch_lightning', 'skops', 'shap', 'kedro', 'matplotlib'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    table = read(tmp_path / "result" / "predictions.tsv")
    assert list(table["label"]) == ["LUAD", "BRCA", "PAAD", "COAD", "NORMAL"]
    assert list(table["subtype"] != "") == [False, False, True, False, False]
    assert "Simulated samples" in (tmp_path / "result" / "report.html").read_text()
