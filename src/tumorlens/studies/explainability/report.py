"""The explainability report: the sections that every model has."""

import pandas as pd
from matplotlib.figure import Figure

from tumorlens.explain.consensus import agreement, known_against_new
from tumorlens.explain.evidence import leading_genes, marked_class
from tumorlens.genes.identifiers import display_name
from tumorlens.reporting.figures.comparison import curves_figure
from tumorlens.reporting.study import Blocks, Picture, Section, Table, png_bytes, render_study
from tumorlens.studies.explainability.attention_report import hpaae_sections
from tumorlens.studies.explainability.figures import consensus_figure, heatmap_figure, network_figure
from tumorlens.studies.explainability.study import Findings, sum_error
from tumorlens.studies.explainability.wording import class_pathways, headed, readable

TOP_GENES = 20
NETWORK_GENES = 70


def draw_figures(findings: Findings) -> dict[str, bytes]:
    """The figures that are datasets of their own too."""
    evidence, title = findings.tables["genes"], findings.title
    figures = {
        "heatmap": _heatmap(evidence, title),
        "network": network_figure(_edges(evidence), title),
        "consensus": consensus_figure(findings.tables["consensus"].head(findings.settings.top), title),
    }
    return {name: png_bytes(figure) for name, figure in figures.items()}


def render_report(findings: Findings, figures: dict[str, bytes]) -> str:
    cohort = findings.cohort
    sections = [
        _introduction(findings),
        _genes(findings, figures),
        _pathways(findings),
        _consensus(findings, figures),
        _deletion(findings),
        *(hpaae_sections(findings) if "latent" in findings.tables else ()),
    ]
    summary = f"What the {cohort.model.card['name']} model relies on, and whether that holds up when checked."
    return render_study("Explanations", sections, simulated=cohort.simulated, summary=summary)


def _edges(evidence: pd.DataFrame) -> pd.DataFrame:
    """Each class's leading genes, and their ties to other classes that are at least half as strong."""
    n_classes = evidence["class"].nunique()
    if n_classes == 2:
        return evidence[evidence["expression"] == "high"].groupby("class").head(12)
    leading = evidence[evidence["rank"] <= min(5, max(2, NETWORK_GENES // n_classes))]
    weakest = evidence["class"].map(leading.groupby("class")["contribution"].min())
    return evidence[evidence["gene"].isin(leading["gene"]) & (evidence["contribution"] >= weakest / 2)]


def _heatmap(evidence: pd.DataFrame, title: str) -> Figure:
    genes = leading_genes(evidence, max(30, 2 * evidence["class"].nunique()))
    rows = evidence[evidence["gene"].isin(genes)]
    signed = rows["contribution"].clip(lower=0) * rows["expression"].map({"high": 1, "low": -1})
    table = rows.assign(signed=signed).pivot(index="gene", columns="class", values="signed")
    order = marked_class(rows).sort_values("class", kind="stable").index
    table = table.loc[order].rename(index=display_name)
    return heatmap_figure(table, "Contribution (red: high, blue: low)", title=title)


def _introduction(findings: Findings) -> Section:
    cohort, fdr = findings.cohort, findings.settings.fdr
    verdict = (
        f"The model fits their labels better than shuffled ones (p = {cohort.p_labels:.2g})."
        if cohort.p_labels <= fdr
        else f"The model fits their labels no better than shuffled ones (p = {cohort.p_labels:.2g}), so its "
        "genes may be noise."
    )
    text = [
        f"{len(cohort.ranking.y):,} patients rank the genes and {len(cohort.held.y):,} others check the "
        f"ranking, each with one sample. {verdict}",
        *cohort.notes,
        "These are the model's reasons, which need not be causes of the disease. Where many genes carry the "
        "same signal, they share the credit, and a known marker can rank below its neighbours.",
    ]
    return Section("How to read this", text)


def _genes(findings: Findings, figures: dict[str, bytes]) -> Section:
    evidence = findings.tables["genes"]
    names = evidence["gene"].map(display_name) + evidence["expression"].map({"high": "", "low": " (low)"})
    by_class = names.groupby(evidence["class"]).agg(lambda genes: ", ".join(genes.head(10)))
    top = evidence.groupby("gene")["size"].mean().nlargest(TOP_GENES).rename("mean_size")
    overall = top.to_frame().join(marked_class(evidence)).rename(index=display_name)
    blocks: Blocks = [
        "A gene's contribution is its share of the log odds of a patient's class against the cohort's other "
        "classes, measured from the average training sample.",
        Table(by_class.to_frame("leading_genes"), "Each class's genes, high in it unless marked."),
        Table(overall, "The genes with the largest contributions over all classes."),
        Picture(figures["heatmap"], "Mean contribution of the leading genes to each class."),
        Picture(figures["network"], "Classes and their leading genes. A thicker line contributes more."),
    ]
    return Section("Genes by class", blocks)


def _pathways(findings: Findings) -> Section:
    text = (
        "Preranked GSEA of each class's contributions, among the model's genes. A positive score (NES) "
        "means that high expression of the set speaks for the class. p is against shuffled set membership, "
        "and p labels against shuffled labels in the checking patients. The FDR adjusts the larger of the "
        "two."
    )
    return Section(
        "Pathways by class", [text, *class_pathways(findings.tables["pathways"], findings.settings.fdr)]
    )


def _consensus(findings: Findings, figures: dict[str, bytes]) -> Section:
    table, settings = findings.tables["consensus"], findings.settings
    top = table.head(settings.top)
    shown = [
        "consensus",
        "shap",
        "lime",
        "permutation",
        "permutation_low",
        "permutation_high",
        "log_loss",
        "decision_curve",
    ]
    groups = known_against_new(top)
    comparison = (
        f"Of the top {len(top)} genes, {groups['known']} are known markers and {groups['new']} are not."
    )
    if groups["known"] and groups["new"]:
        comparison += (
            f" Their median consensus is {groups['known_median']:.2f} and {groups['new_median']:.2f} "
            f"(Mann-Whitney p = {groups['p']:.2g})."
        )
    blocks: Blocks = [
        f"The {len(table)} leading genes are ranked four ways, with all other genes left as they are. "
        "Permutation is the fall in AUROC when a gene is shuffled, and decision curve the fall in net "
        f"benefit at a threshold of {settings.threshold:g}. Both stay near zero for a gene that others can "
        "stand in for.",
        Picture(
            figures["consensus"],
            "The consensus is the mean of the four ranks. New means only that a gene is not on the list of "
            "known markers.",
        ),
        Table(
            headed(top[shown].rename(index=display_name)),
            "The rise in log loss settles ties in permutation, which has a 95% interval.",
            digits=4,
        ),
        Table(
            agreement(table),
            "Spearman's correlation between methods. A dash marks one that ties every gene.",
            2,
        ),
        comparison,
    ]
    columns = ["hits", "size", "expected", "fdr", "p_random", "significant", "genes"]
    for library, rows in findings.tables["enrichment"].groupby("library", sort=False):
        caption = (
            f"The top genes in {library}, against {len(findings.cohort.background):,} genes that could have "
            "been chosen. p random is the share of random lists whose best set does as well."
        )
        best = rows[rows["hits"] > 0].set_index("pathway").head(10)
        blocks.append(
            Table(readable(best[columns]), caption) if len(best) else f"No top gene is in {library}."
        )
    return Section("Consensus of four methods", blocks)


def _deletion(findings: Findings) -> Section:
    table = findings.tables["deletion"]
    lines = table.pivot(index="removed", columns="ranking").rename_axis("Genes removed")
    bands = pd.concat(
        [lines["fall"], *(lines[f"fall_{end}"].add_suffix(f"_{end}") for end in ("low", "high"))], axis=1
    )
    blocks: Blocks = [
        "A patient's page lists the genes behind the call against its runner-up. In the checking patients "
        f"they sum to that margin within {max(sum_error(findings.cohort), 1e-15):.0e}. If they are the real "
        "reasons, marking them as missing weakens the call more than losing other genes does.",
        Picture(
            curves_figure({"": bands}, "Fall in the call's probability", findings.title),
            "With 95% intervals.",
        ),
        Table(
            table.set_index(["removed", "ranking"]).sort_index(), "The fall in probability, and in log odds."
        ),
    ]
    return Section("Checks of the patients' explanations", blocks)
