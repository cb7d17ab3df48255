import re
from typing import get_args

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import f1_score

from tumorlens.errors import InputError
from tumorlens.methods.rgat.estimator import RgatClassifier
from tumorlens.model.cohort import split_cohort
from tumorlens.model.fitting import finish_model, fit_estimator
from tumorlens.reporting import abstracts
from tumorlens.reporting.study import png_bytes
from tumorlens.sources.simulated_abstracts import simulate_abstracts
from tumorlens.studies.rgat import classical, neural, transformer
from tumorlens.studies.rgat.comparison import RGAT, compare, mask_words
from tumorlens.studies.rgat.fresh import score_fresh
from tumorlens.studies.rgat.report import draw_figures, render_report, summarise
from tumorlens.studies.rgat.settings import Architecture, Classical, Features, RgatStudy

# Two classes that one word tells apart, numbered with a gap, as when a fold lacks a rare class.
WORDS = [["lung", "scan"], ["colon", "scan"]] * 20
CODES = np.array([0, 2] * 20)


@pytest.fixture(scope="module")
def split(corpus):
    return split_cohort(corpus[["label", "patient"]])


@pytest.fixture(scope="module")
def model(corpus, split):
    return finish_model(
        fit_estimator(RgatClassifier(max_epochs=2), corpus[["text"]], split), corpus[["text"]], split
    )


@pytest.mark.parametrize("kind", get_args(Features))
def test_every_classical_baseline_learns_a_separable_task(kind):
    train, test = classical.encode(kind, WORDS, [*WORDS[:2], ["unseen"]], None, 0)
    for name in get_args(Classical):
        assert list(classical.classify(name, train, CODES, test, 0)[:2]) == [0, 2], name


@pytest.mark.parametrize("name", get_args(Architecture))
def test_every_neural_baseline_learns_a_separable_task(name):
    calls = neural.classify(name, WORDS * 8, np.tile(CODES, 8), np.arange(320), [*WORDS[:2], []], 3, 0)
    assert list(calls[:2]) == [0, 2]


def test_a_glove_file_is_read_or_refused(tmp_path):
    path = tmp_path / "glove.txt"
    path.write_text("2 2\nthe 9 9\nlung 1 -0.5\ncolon 0 2\n")
    assert {word: list(v) for word, v in classical.read_vectors(path, {"lung", "scan"}).items()} == {
        "lung": [1, -0.5]
    }
    with pytest.raises(InputError, match="no usable vectors"):
        classical.read_vectors(path, {"scan"})


def test_a_transformer_in_a_folder_is_fine_tuned(tmp_path, monkeypatch, offline):
    library = pytest.importorskip("transformers")
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "lung", "colon", "scan"]
    library.BertTokenizer({word: n for n, word in enumerate(vocabulary)}).save_pretrained(tmp_path)
    config = library.BertConfig(
        vocab_size=8,
        hidden_size=16,
        num_hidden_layers=1,
        num_attention_heads=1,
        intermediate_size=16,
        initializer_range=0.2,
    )
    library.set_seed(0)
    library.BertModel(config).save_pretrained(tmp_path)
    monkeypatch.setattr(transformer, "LEARNING_RATE", 1e-2)  # it has had no pretraining
    texts = list(map(" ".join, WORDS))
    assert list(transformer.classify(str(tmp_path), texts, CODES, texts[:2], 8, 0)) == [0, 2]


def test_masking_removes_whole_words():
    masked = mask_words(pd.Series(["Lungs and hemithyroidectomy\nof the colon."]), ["lung", "thyroid"])
    assert masked[0] == " and \nof the colon."


def test_the_study_keeps_copies_together_and_says_what_was_not_run(corpus, tmp_path, offline):
    doubled = pd.concat([corpus[:40], corpus[:40].rename(index="{} (2)".format)])
    study = RgatStudy(
        n_folds=2, n_seeds=2, variants=["no_network"], classical=["svm"], features=["unigrams"], neural=[],
        transformers=[str(tmp_path)], masked=[],
    )  # fmt: skip
    scores, calls, histories = compare(doubled[["text"]], doubled, RgatClassifier(max_epochs=2), study)
    calls["paper"] = calls["sample_id"].map(doubled["patient"])
    assert set(calls.groupby(["repeat", "paper"])["fold"].nunique()) == {1}

    f1 = [
        f1_score(rows["label"], rows["call"], average="macro")
        for _, rows in calls.groupby(["repeat", "fold"])
    ]
    summary = summarise(scores)
    row = summary.set_index("model").loc[RGAT]
    half = stats.t.ppf(0.975, 3) * np.std(f1, ddof=1) * np.sqrt(1 / 4 + 1)
    assert (row["macro_f1"], row["macro_f1_low"]) == pytest.approx((np.mean(f1), np.mean(f1) - half))
    assert list(summary["folds"]) == [4, 4, 4, 2]

    figures = map(png_bytes, draw_figures(summary, calls, histories))
    page = render_report(scores, summary, calls, pd.DataFrame(), study, *figures)
    assert f"{tmp_path} was not run" in page
    assert "These data are simulated" in page


def test_a_new_corpus_is_scored_without_copies_of_the_old(model, corpus, split):
    fresh = pd.concat([corpus[:5].rename(index="old {}".format), simulate_abstracts(5, seed=3)])
    table = score_fresh(model, corpus, split, fresh).set_index(["model", "metric"])
    assert set(table["n"]) == {20}
    assert table.loc[(RGAT, "accuracy"), "value"] == model.estimator.score(fresh[5:], fresh["label"][5:])


def test_the_report_marks_words_and_escapes_text(model):
    texts = ["Thyroidectomy <script>x</script>\nResults of thyroidectomies & more.", ""]
    page = abstracts.render_abstracts_report(
        model.analyse(pd.DataFrame({"text": texts}, ["<b>", "2"])), model
    )
    assert re.findall(r'<mark class="for-3"[^>]*>(\w+)', page) == ["Thyroidectomy", "thyroidectomies"]
    assert "<script" not in page
    assert "<b>" not in page
    assert "has no text" in page


def test_a_long_report_is_capped_but_keeps_each_status(model, corpus, monkeypatch):
    monkeypatch.setattr(abstracts, "MAX_SHOWN", 6)
    texts = pd.DataFrame({"text": [*corpus["text"], ""]})
    page = abstracts.render_abstracts_report(model.analyse(texts), model)
    assert page.count("<article>") == 6
    assert "6 of the 121" in page
    assert 'class="state refused"' in page


def test_lists_can_be_given_on_the_command_line():
    study = RgatStudy(classical="all", neural="cnn+gru", masked="none")
    assert (len(study.classical), study.neural, study.masked) == (9, ["cnn", "gru"], [])
