import json

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone

from tumorlens.errors import InputError
from tumorlens.methods.rgat.documents import index_texts
from tumorlens.methods.rgat.estimator import RgatClassifier
from tumorlens.methods.rgat.evidence import Lexicon, cross_fitted
from tumorlens.methods.rgat.graphs import word_graphs
from tumorlens.methods.rgat.layers import GraphAttention, GraphConvolution, GraphEncoder
from tumorlens.sources.simulated_abstracts import simulate_abstracts
from tumorlens.transforms.spelling import Speller
from tumorlens.transforms.text import lemmas

SETTINGS = {
    "default": {"max_epochs": 4},
    "tuned": {"max_epochs": 2, "n_trials": 2, "spelling": True, "layer": "gcn", "residual": False},
    "paper": {"recipe": "paper", "max_epochs": 12},
}


@pytest.fixture(scope="module")
def models(corpus):
    return {name: RgatClassifier(**given).fit(corpus, corpus["label"]) for name, given in SETTINGS.items()}


@pytest.fixture(scope="module")
def new():
    return simulate_abstracts(per_class=10, seed=1)


def frame(*texts):
    return pd.DataFrame({"text": texts})


def test_cleaning_keeps_lemmas_and_gene_names(offline):
    assert lemmas("The 12 mice with TP53-mutated tumors were studied.") == [
        "mouse",
        "tp53",
        "mutate",
        "tumor",
        "study",
    ]
    assert lemmas("Sjo\u0308gren \ufb01brosis") == lemmas("Sjögren fibrosis")


def test_spelling_mends_slips_and_spares_real_words(offline):
    speller = Speller.learn([["thyroid", "ilium", "hypertension", "cyp3a4"]] * 2)
    assert speller.correct("thyriod") == "thyroid"
    assert [speller.correct(word) for word in ("ileum", "hypotension", "cyp3a5")] == [
        "ileum",
        "hypotension",
        "cyp3a5",
    ]


def test_edges_join_neighbouring_words_of_one_text():
    documents = index_texts(["colon and lung, then thyroid liver", "lung colon"])
    graphs = word_graphs(documents, np.arange(4), max_nodes=4, window=1)
    assert list(documents.words[graphs.features[0]]) == ["colon", "lung", "thyroid", "liver"]
    assert graphs.edges[0].int().tolist() == [[1, 1, 0, 0], [1, 1, 1, 0], [0, 1, 1, 1], [0, 0, 1, 1]]
    assert graphs.edges[1].int().tolist() == [[1, 1, 0, 0], [1, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")
def test_layers_equal_pytorch_geometrics():
    geometric = pytest.importorskip("torch_geometric.nn")
    torch.manual_seed(0)
    edges = torch.rand(9, 9) < 0.2
    edges = edges | edges.T | torch.eye(9, dtype=torch.bool)
    nodes = torch.randn(9, 8)
    attention, convolution = GraphAttention(8, 4), GraphConvolution(8, 4)
    gat, gcn = geometric.GATConv(8, 2, heads=4), geometric.GCNConv(8, 8)
    gat.lin.weight, gcn.lin.weight, gcn.bias = attention.project.weight, convolution.weight, convolution.bias
    gat.att_dst.data, gat.att_src.data = attention.attention[None].unbind(2)
    for ours, theirs in ((attention, gat), (convolution, gcn)):
        result = ours(nodes[None], ours.prepare(edges[None].float()))[0]
        torch.testing.assert_close(result, theirs(nodes, edges.nonzero().T))


@pytest.mark.parametrize("residual", [True, False])
def test_only_the_residual_carries_a_signal_past_a_dead_block(residual):
    encoder = GraphEncoder("gat", 8, 4, 0.0, residual)
    torch.nn.init.zeros_(encoder.layers[3].project.weight)
    assert encoder(torch.randn(1, 3, 8), torch.eye(3)[None]).any() == residual


def test_a_texts_label_never_reaches_its_own_features(corpus):
    documents = index_texts(corpus["text"].tolist())
    y = pd.get_dummies(corpus["label"]).to_numpy()
    held = np.array_split(np.arange(len(y)), 3)
    changed = y.copy()
    changed[held[0]] = np.roll(y[held[0]], 1, axis=1)
    first, second = (cross_fitted(documents, labels, held, 1.0, 0).votes for labels in (y, changed))
    own = np.isin(documents.text, held[0])
    np.testing.assert_array_equal(first[own], second[own])
    assert not np.allclose(first[~own], second[~own])


def test_an_unseen_word_borrows_from_its_relatives():
    texts = [
        "nephritis",
        "nephrosis",
        "nephropathy",
        "cardiology",
        "cardiogram",
        "cardiomyopathy",
        "nephrectomy",
    ]
    documents, y = index_texts(texts), np.eye(2, dtype=bool)[[0, 0, 0, 1, 1, 1, 1]]
    votes = Lexicon.learn(documents, np.arange(6), y, 1.0, 0).weigh(documents, np.array([6])).votes
    assert (votes[0, :, 0] > votes[0, :, 1]).all()


@pytest.mark.parametrize("name", SETTINGS)
def test_learns_the_simulated_classes(models, new, name):
    assert models[name].score(new, new["label"]) > (0.6 if name == "paper" else 0.85)


@pytest.mark.parametrize("name", SETTINGS)
def test_saved_model_gives_the_same_answers(models, new, name, tmp_path):
    state = json.loads(json.dumps(models[name].save(tmp_path)))
    restored = clone(models[name]).restore(tmp_path, state)
    np.testing.assert_array_equal(restored.predict_proba(new), models[name].predict_proba(new))


@pytest.mark.parametrize("name", SETTINGS)
def test_words_account_for_the_log_odds(models, new, name):
    table = models[name].contributions(new)
    logs = np.sort(np.log(models[name].predict_proba(new)))
    sums = table.groupby("sample_id", sort=False)["contribution"].sum()
    np.testing.assert_allclose(sums[new.index], logs[:, -1] - logs[:, -2], atol=1e-8)
    # The baseline is a remainder, so it would hide a word left out. It must depend on the two classes alone.
    pairs = np.argsort(models[name].predict_proba(new))[:, -2:].T
    baselines = table.loc[table["word"] == "(baseline)", "contribution"].groupby(list(pairs))
    assert (baselines.max() - baselines.min()).max() < 1e-8


@pytest.mark.parametrize("name", SETTINGS)
def test_another_language_is_unfamiliar(models, new, name):
    assert not any(models[name].unfamiliar(new))
    assert all(models[name].unfamiliar(frame("Die Behandlung von Knoten der Schilddrüse mit KRAS", "of the")))


def test_the_telling_word_leads(models):
    table = models["default"].contributions(frame("Many hospitals enrolled patients after Thyroidectomies."))
    assert table["word"][0] == "thyroidectomies"


def test_spelling_setting_reads_a_slip_as_the_word(models):
    right, wrong = models["tuned"].predict_proba(frame("oxaliplatin trial", "oxalipaltin trial"))
    np.testing.assert_allclose(right, wrong)


@given(st.sampled_from(["default", "paper"]), st.text() | st.sampled_from(["", "the of", "\n", "lung\n"]))
def test_any_text_gets_probabilities_that_ignore_its_company(models, new, name, text):
    texts = [text, *new["text"][:3]]
    together = models[name].predict_proba(frame(*texts))
    alone = np.vstack([models[name].predict_proba(frame(one)) for one in texts[:2]])
    np.testing.assert_allclose(together[:2], alone, atol=1e-9)
    np.testing.assert_allclose(together.sum(axis=1), 1)
    assert models[name].contributions(frame(text))["word"].iloc[-1] == "(baseline)"


@pytest.mark.parametrize("name", SETTINGS)
def test_no_texts_give_empty_tables(models, name):
    assert models[name].predict_proba(frame()).shape == (0, 4)
    assert models[name].contributions(frame()).empty
    assert models[name].unfamiliar(frame()) == []


def test_a_refit_forgets_the_last_batch(corpus, new):
    model = RgatClassifier(max_epochs=0)
    before = model.fit(corpus, corpus["label"]).predict(new)
    assert (model.fit(corpus, np.roll(corpus["label"], 1)).predict(new) != before).all()


def test_a_seed_fixes_the_fit(models, corpus, new):
    again = clone(models["default"]).fit(corpus, corpus["label"])
    np.testing.assert_array_equal(again.predict_proba(new), models["default"].predict_proba(new))


def test_two_tiny_classes_can_be_fitted():
    X = frame("lung nodule", "lung biopsy", "colon polyp", "colon biopsy")
    assert list(RgatClassifier(max_epochs=2).fit(X, list("aabb")).predict(frame("lung", "colon"))) == [
        "a",
        "b",
    ]


@pytest.mark.parametrize(
    ("X", "y", "settings", "message"),
    [
        (frame("lung", "colon"), "aa", {}, "two or more"),
        (frame("12", "of the"), "ab", {}, "no words"),
        (frame("lung", "colon"), "ab", {"heads": 5}, "multiple"),
        (pd.DataFrame({"TP53": [1, 2]}), "ab", {}, "'text' column"),
    ],
)
def test_unusable_training_input_is_named(X, y, settings, message):
    with pytest.raises(InputError, match=message):
        RgatClassifier(**settings).fit(X, list(y))
