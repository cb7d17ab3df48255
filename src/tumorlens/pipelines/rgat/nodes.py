"""The science is imported inside each node, so that other pipelines do not wait for torch."""

from datetime import date
from typing import Any, Literal

import pandas as pd
from pydantic import BaseModel

from tumorlens.bounds import Count
from tumorlens.errors import InputError
from tumorlens.formats.abstracts.read import abstracts_table, read_abstracts
from tumorlens.methods.registry import make_estimator
from tumorlens.model.model import Model
from tumorlens.pipelines.ingestion.nodes import as_paths
from tumorlens.pipelines.preprocessing.nodes import Split, prepare_cohort
from tumorlens.pipelines.public.nodes import Public
from tumorlens.sources.pubmed import PubMed
from tumorlens.sources.simulated_abstracts import simulate_abstracts
from tumorlens.studies.rgat.settings import RgatStudy


class RgatCorpus(BaseModel, extra="forbid"):
    source: Literal["simulated", "paper", "pubmed"]
    paper_url: str
    pubmed_url: str
    email: str | None
    queries: dict[str, str | None]
    per_label: Count
    start: date
    end: date


def read_corpus(
    abstracts: Any, corpus: RgatCorpus, public: Public, split: Split
) -> tuple[pd.DataFrame, pd.DataFrame]:
    if abstracts is not None:
        table = read_abstracts(as_paths(abstracts))
    elif corpus.source == "paper":
        table = read_abstracts(public.downloader().fetch(corpus.paper_url, "MedicalAbstracts.csv"))
    elif corpus.source == "pubmed":
        if not any(corpus.queries.values()):
            raise InputError(
                "rgat_corpus.source is pubmed, but rgat_corpus.queries is empty. Give a query for each label."
            )
        table = query_pubmed(corpus, public)
    else:
        table = simulate_abstracts()
    return prepare_cohort(table, table.drop(columns=["text", "problem"]), split)


def query_pubmed(corpus: RgatCorpus, public: Public) -> pd.DataFrame:
    """Without queries nothing is asked, and the table is empty."""
    queries = {label: query for label, query in corpus.queries.items() if query}
    if not queries:
        return abstracts_table([])
    client = PubMed(corpus.pubmed_url, corpus.email, public.downloader())
    return client.corpus(queries, corpus.per_label, corpus.start, corpus.end)


def score_pubmed(model: Model, X: pd.DataFrame, split: pd.DataFrame, fresh: pd.DataFrame) -> pd.DataFrame:
    from tumorlens.studies.rgat.fresh import score_fresh

    return score_fresh(model, X, split, fresh)


def cross_validate(
    X: pd.DataFrame, split: pd.DataFrame, settings: dict[str, Any], study: RgatStudy
) -> tuple[Any, ...]:
    from tumorlens.studies.rgat.comparison import compare

    return compare(X, split, make_estimator("rgat", settings), study)


def summarise(scores: pd.DataFrame, calls: pd.DataFrame, histories: pd.DataFrame) -> tuple[Any, ...]:
    from tumorlens.studies.rgat import report

    summary = report.summarise(scores)
    return summary, *report.draw_figures(summary, calls, histories)


def write_report(
    scores: pd.DataFrame,
    summary: pd.DataFrame,
    calls: pd.DataFrame,
    fresh: pd.DataFrame,
    study: RgatStudy,
    *figures: bytes,
) -> str:
    from tumorlens.studies.rgat.report import render_report

    return render_report(scores, summary, calls, fresh, study, *figures)
