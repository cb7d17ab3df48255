import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import gseapy
import numpy as np
import pandas as pd
import pytest
from scipy.stats import combine_pvalues, fisher_exact

from tumorlens.errors import InputError
from tumorlens.explain.categories import _CATEGORY
from tumorlens.explain.gsea import (
    adjusted,
    bootstrap_scores,
    class_enrichment,
    prerank,
    running_sums,
    stouffer,
)
from tumorlens.explain.overlap import over_representation
from tumorlens.genes.sets import load_gene_sets
from tumorlens.sources.download import Downloader
from tumorlens.sources.kegg import fetch_kegg

GENES = [f"G{number:03d}" for number in range(200)]
SETS = {f"set {start}": GENES[start : start + 20] for start in range(0, 120, 20)}


def ranking(seed=0):
    return pd.Series(np.random.default_rng(seed).normal(size=200) + 2 * (np.arange(200) < 20), GENES)


def test_the_score_is_the_peak_of_the_weighted_running_sum():
    ordered = ranking().sort_values(ascending=False)
    inside = ordered.index.isin(SETS["set 0"])
    walk = np.cumsum(np.where(inside, ordered.abs() / ordered[inside].abs().sum(), -1 / 180))
    table = prerank(ranking(), SETS | {"tiny": GENES[:2], "absent": list("vwxyz")})
    assert table.loc["set 0", "es"] == pytest.approx(walk.max())
    np.testing.assert_allclose(running_sums(ranking(), SETS)["set 0"][0], walk, atol=1e-6)
    assert sorted(table.index) == sorted(SETS) and list(table.index[adjusted(table["p"]) < 0.01]) == ["set 0"]
    pd.testing.assert_frame_equal(prerank(ranking()[::-1], SETS).sort_index(), table.sort_index())


def test_tied_genes_are_not_enriched_by_their_names():
    assert prerank(pd.Series(1.0, GENES), SETS)["p"].min() > 0.01
    assert prerank(pd.Series(0.0, GENES), SETS).empty


def test_genes_that_only_vary_together_fool_plain_gsea_but_not_the_label_test():
    rng, labels = np.random.default_rng(0), pd.Series(["a", "b"] * 20)

    def draw():
        return pd.DataFrame(
            rng.normal(size=(40, 200)) + rng.normal(size=(40, 10)).repeat(20, 1), columns=GENES
        )

    tables = []
    for _ in range(30):
        means = draw().groupby(labels).mean()
        tables.append(class_enrichment((means - means.mean()).T, draw(), labels, SETS))
    assert sum((adjusted(table["p"]) <= 0.05).any() for table in tables) > 20
    assert sum((table["fdr"] <= 0.05).any() for table in tables) <= 3


def test_bootstrap_scores_surround_the_cohort_score():
    values = pd.DataFrame(
        ranking().to_numpy() + np.random.default_rng(1).normal(size=(30, 200)), columns=GENES
    )
    draws = bootstrap_scores(values, SETS, 20)["set 0"]
    assert draws.min() < prerank(values.mean(), SETS).loc["set 0", "es"] < draws.max()


def test_stouffer_matches_scipy():
    folds = [pd.DataFrame({"es": [es], "p": [p]}) for es, p in [(0.5, 0.02), (0.4, 0.3), (-0.1, 0.8)]]
    expected = combine_pvalues([0.01, 0.15, 0.6], "stouffer").statistic
    assert stouffer(folds).iloc[0].tolist() == pytest.approx([expected, 2])


def test_over_representation_matches_fisher_and_gseapy():
    chosen = GENES[:8] + GENES[20:22] + GENES[150:155]
    table = over_representation(chosen, GENES, SETS | {"half outside": GENES[:5] + list("vwxyz")})
    assert table.loc["set 0", "p"] == pytest.approx(
        fisher_exact([[8, 7], [12, 173]], alternative="greater")[1]
    )
    assert table.loc["half outside", "size"] == 5
    theirs = gseapy.enrich(chosen, SETS, background=GENES).results.set_index("Term")
    np.testing.assert_allclose(
        table.loc[theirs.index, ["p", "odds_ratio"]], theirs[["P-value", "Odds Ratio"]]
    )
    assert table.loc["set 0", "p_random"] < 0.01 < 0.5 < table.loc["set 20", "p_random"]
    assert table.loc["set 0", "fdr"] == pytest.approx(table.loc["set 0", "p"] * 7 / 2)


def test_no_usable_set_gives_empty_tables():
    labels = pd.Series(["a", "b"])
    held = pd.DataFrame(0.0, labels.index, GENES)
    assert over_representation(GENES[:5], GENES, {"absent": list("vwxyz")}).empty
    assert class_enrichment(ranking().to_frame("a"), held, labels, {}).empty


def test_categories_name_real_hallmark_sets():
    assert set(_CATEGORY) < set(load_gene_sets("hallmark"))


@pytest.fixture
def kegg(tmp_path, monkeypatch):
    """A loopback server's address, and the two files that it answers with."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    names, links = tmp_path / "list/pathway/hsa", tmp_path / "link/hsa/pathway"
    for file in (names, links):
        file.parent.mkdir(parents=True)
    names.write_text("hsa05215\tProstate cancer - Homo sapiens (human)\n")
    links.write_text("path:hsa05215\thsa:354\npath:hsa05215\thsa:367\npath:hsa05215\thsa:999999999\n")
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", names, links
        server.shutdown()


def test_kegg_is_downloaded_once_and_a_broken_answer_is_not_kept(kegg, tmp_path):
    (address, names, links), downloader = kegg, Downloader(tmp_path / "cache", retries=0)
    good = links.read_text()
    links.write_text("Service unavailable")
    with pytest.raises(InputError, match="two columns"):
        fetch_kegg(downloader, address)
    links.write_text(good)
    assert fetch_kegg(downloader, address) == {"Prostate cancer": ["KLK3", "AR"]}
    names.unlink()
    links.unlink()
    assert fetch_kegg(downloader, address) == {"Prostate cancer": ["KLK3", "AR"]}
