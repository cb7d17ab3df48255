"""Every analysis of one model, whatever method made it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from tumorlens.conformal.split import nonconformity
from tumorlens.evaluation.margins import BASELINE, margin_direction
from tumorlens.explain.consensus import consensus
from tumorlens.explain.deletion import deletion_test
from tumorlens.explain.evidence import (
    class_evidence,
    expression_scores,
    leading_genes,
    marked_class,
    signed_ranking,
)
from tumorlens.explain.gsea import GeneSets, class_enrichment
from tumorlens.explain.overlap import over_representation
from tumorlens.methods.pdac.moffitt import signature
from tumorlens.model.tumour_types import tumour_type
from tumorlens.studies.explainability.cohort import Cohort
from tumorlens.studies.explainability.settings import ExplainStudy

CONTRIBUTIONS, ATTENTION = "contributions", "attention"


class Knowledge(NamedTuple):
    gene_sets: GeneSets  # for GSEA
    libraries: dict[str, GeneSets]  # for the consensus's top genes
    known_genes: set[str] | None = None


@dataclass(frozen=True, eq=False)
class Findings:
    cohort: Cohort
    settings: ExplainStudy
    knowledge: Knowledge
    tables: dict[str, pd.DataFrame]
    latent: pd.DataFrame | None = None  # H-PAAE's, for the held patients
    latent_shap: np.ndarray | None = None

    @property
    def title(self) -> str:
        """Of each figure, which may be copied out of the report."""
        return "Simulated data" if self.cohort.simulated else ""


def study_cohort(cohort: Cohort, knowledge: Knowledge, settings: ExplainStudy) -> Findings:
    model, settings = cohort.model, settings.for_data(cohort.simulated)
    evidence = class_evidence(model.estimator, *cohort.ranking)
    agreed = consensus_table(cohort, evidence, knowledge.known_genes, settings)
    tables = {
        "genes": evidence,
        "pathways": pathway_table(cohort, evidence, knowledge.gene_sets, settings),
        "consensus": agreed,
        "enrichment": enrichment_table(
            cohort, list(agreed.index[: settings.top]), knowledge.libraries, settings
        ),
        "deletion": deletion_table(cohort, settings),
    }
    if model.method != "hpaae":
        return Findings(cohort, settings, knowledge, tables)

    from tumorlens.explain.latent import latent_importance, latent_shap
    from tumorlens.studies.explainability.attention import study_attention

    latent = model.estimator.transform(cohort.held.X)
    shap = latent_shap(model.estimator, latent)
    tables["latent"] = latent_importance(shap, model.classes)
    tables |= study_attention(cohort, knowledge.gene_sets, settings)
    return Findings(cohort, settings, knowledge, tables, latent, shap)


def pathway_table(
    cohort: Cohort, evidence: pd.DataFrame, gene_sets: GeneSets, settings: ExplainStudy
) -> pd.DataFrame:
    X, y = cohort.held
    table = class_enrichment(signed_ranking(evidence), expression_scores(X), y, gene_sets, settings.seed)
    return table.assign(significant=table["fdr"] <= settings.fdr)


def consensus_table(
    cohort: Cohort, evidence: pd.DataFrame, known: set[str] | None, settings: ExplainStudy
) -> pd.DataFrame:
    """The consensus on the classes' leading genes, each with the class that it speaks for most."""
    X, y = cohort.held.at_most(settings.consensus_samples, settings.seed)
    table = consensus(cohort.predict, X, cohort.codes(y), leading_genes(evidence, settings.panel), settings)
    known = familiar_genes(cohort.model.classes) if known is None else known
    return table.join(marked_class(evidence)).assign(known=table.index.isin(known))


def familiar_genes(classes: np.ndarray) -> set[str]:
    """Moffitt's signature for PDAC subtypes, and the markers on a patient's page for tumour types."""
    markers = {gene for name in classes for gene in tumour_type(name).markers.split()}
    return markers | {gene for gene, subtype in signature().items() if subtype in set(classes)}


def enrichment_table(
    cohort: Cohort, genes: list[str], libraries: dict[str, GeneSets], settings: ExplainStudy
) -> pd.DataFrame:
    """Any model has top genes, so nothing is significant unless this one beats shuffled labels."""
    tables = {
        name: over_representation(genes, cohort.background, gene_sets, settings.seed)
        for name, gene_sets in libraries.items()
    }
    table = pd.concat(tables, names=["library"]).reset_index()
    return table.assign(significant=table["fdr"].clip(lower=cohort.p_labels) <= settings.fdr)


def deletion_table(cohort: Cohort, settings: ExplainStudy) -> pd.DataFrame:
    estimator, X = cohort.model.estimator, cohort.held.at_most(settings.consensus_samples, settings.seed).X
    rankings = {CONTRIBUTIONS: estimator.contributions(X).drop(columns=BASELINE)}
    if cohort.model.method == "hpaae":
        from tumorlens.explain.attention import attention_weights

        rankings[ATTENTION] = attention_weights(estimator, X).genes
    # Past half of the genes, it hardly matters which.
    sizes = sorted({min(size, X.shape[1] // 2) for size in settings.deleted})
    return deletion_test(cohort.predict, X, rankings, sizes, settings.seed)


def sum_error(cohort: Cohort) -> float:
    """The largest gap between a held patient's contributions and the margin that they should sum to."""
    estimator, X = cohort.model.estimator, cohort.held.X
    probabilities = estimator.predict_proba(X)
    direction = margin_direction(probabilities, cohort.model.classes)
    margin = -(direction * nonconformity(probabilities)).sum(axis=1)
    return float(np.abs(estimator.contributions(X).sum(axis=1) - margin).max())
