"""The sections of the explainability report that only H-PAAE has."""

import numpy as np
import pandas as pd

from tumorlens.explain.evidence import OVERALL, UNTRAINED
from tumorlens.explain.gsea import running_sums
from tumorlens.genes.identifiers import display_name
from tumorlens.reporting.patients import pathway_name
from tumorlens.reporting.study import Blocks, Picture, Section, Table
from tumorlens.studies.explainability.figures import heatmap_figure, latent_figure, nes_figure, running_figure
from tumorlens.studies.explainability.study import Findings
from tumorlens.studies.explainability.wording import NO_SETS, class_pathways, readable

SHOWN = 30


def hpaae_sections(findings: Findings) -> list[Section]:
    return [_latent(findings), _attention(findings), _enrichment(findings)]


def _latent(findings: Findings) -> Section:
    cohort, top, title = findings.cohort, findings.tables["latent"].head(SHOWN), findings.title
    assert findings.latent is not None and findings.latent_shap is not None
    own = pd.DataFrame(findings.latent_shap[np.arange(len(cohort.held.y)), cohort.codes(cohort.held.y)])
    kind = "TreeSHAP of the XGBoost" if hasattr(cohort.model.estimator, "trees_") else "SHAP of the linear"
    by_class = heatmap_figure(top.drop(columns=OVERALL), "Mean |SHAP|", signed=False, title=title)
    blocks: Blocks = [
        f"Exact {kind} classifier, in the checking patients. Each fit numbers its dimensions anew.",
        Picture(latent_figure(top[OVERALL], own, findings.latent, title), "The leading dimensions."),
        Picture(by_class, "The same dimensions, for each class."),
    ]
    return Section("SHAP on the latent", blocks)


def _attention(findings: Findings) -> Section:
    blocks: Blocks = [
        "Attention says where the network looks, and not for or against which class. The contributions "
        "above are the better guide; the deletion test compares the two."
    ]
    for kind, name in (("gene", display_name), ("pathway", pathway_name)):
        weights = findings.tables[f"{kind}_attention"]
        if len(weights):
            ratios = np.log2(weights.drop(columns=[OVERALL, UNTRAINED]).div(weights[OVERALL], axis=0))
            varied = ratios.loc[ratios.std(axis=1).nlargest(SHOWN).index]
            varied = varied.loc[varied.idxmax(axis=1).sort_values(kind="stable").index].rename(index=name)
            figure = heatmap_figure(
                varied, "log2 of attention over its mean", least=0.1, title=findings.title
            )
            most = 2 ** ratios.abs().max(axis=None)
            caption = f"The {kind}s whose attention differs most between classes: by up to {most:.2f} times."
            blocks.append(Picture(figure, caption))
    blocks.append("GSEA of each class's attention, tested as its contributions are:")
    blocks += class_pathways(findings.tables["attention_pathways"], findings.settings.fdr)
    return Section("Attention by class", blocks)


def _enrichment(findings: Findings) -> Section:
    table, settings, title = findings.tables["attention_enrichment"], findings.settings, findings.title
    heading = "Enrichment of attention"
    if table.empty:
        return Section(heading, [NO_SETS])
    weights, best = findings.tables["gene_attention"], table.index[:2]
    gene_sets = {name: findings.knowledge.gene_sets[name] for name in best}
    trained, null = (running_sums(weights[column], gene_sets) for column in (OVERALL, UNTRAINED))
    curves = {pathway_name(name): {"trained": trained[name], "untrained": null[name]} for name in best}
    categories = table.groupby("category").head(5).reset_index().sort_values("category", kind="stable")
    scores = ["nes", "nes_low", "nes_high", "fdr", "category_fdr", "null_nes", "null_fdr", "significant"]
    folds = table.nlargest(10, "stouffer_z")[
        ["stouffer_z", "stouffer_fdr", "positive_folds", "null_stouffer_z"]
    ]
    fisher = ["hits", "odds_ratio", "fisher_fdr", "null_hits", "null_fisher_fdr"]
    source = (
        "Each fold has a model fitted without it, but those share most of their training patients"
        if settings.refit_folds
        else "The folds share one model"
    )
    passed, by_mask = ((table[column] <= settings.fdr).sum() for column in ("fdr", "null_fdr"))
    blocks: Blocks = [
        "Genes are ranked by their mean attention. The pathway mask alone favours genes that are in many "
        f"sets, so each result stands beside that of an untrained network (null). Of {len(table)} sets, "
        f"{passed} pass an FDR of {settings.fdr:g}, and {by_mask} do so untrained. "
        f"{table['significant'].sum()} are significant: they pass only after training, in a model that beats "
        "shuffled labels.",
        Picture(
            nes_figure(table.head(50).rename(index=pathway_name), title),
            f"Intervals come from {settings.bootstraps} resamples of the patients.",
        ),
        Picture(running_figure(curves, title), "The two leading sets. Ticks mark their genes."),
        Table(
            readable(categories.set_index(["category", "pathway"])[scores]),
            "The leading sets of each category.",
        ),
        Table(
            readable(folds), f"Stouffer's combination across folds. {source}, so z overstates the evidence."
        ),
        Table(
            readable(table.nsmallest(10, "fisher_fdr")[fisher]),
            f"Fisher's test of the {settings.attention_top} genes with most attention.",
        ),
    ]
    return Section(heading, blocks)
