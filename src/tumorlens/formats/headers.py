"""Column names that mean an id, a description or a summary, and not a sample or a gene."""

import re

from tumorlens.genes.table import gene_table

_ID = re.compile(
    r"(gene|transcript|target|feature|probe|probeset|sample|patient|case|tracking|tx|hgnc|hugo"
    r"|ensembl|entrez|ncbi|external|official|id|ref|name|symbol|barcode)+s?"
)
# On their own these may just as well name a sample, as in "case" and "control".
_EITHER = re.compile(r"(sample|patient|case|ref|target|tx|external)s?")
_SUMMARY = re.compile(r"(row|grand|sub)?(totals?|sum|mean|median|average)")
_POSITION = re.compile(
    r"chr|chrom|chromosome(name)?|seqnames?|locus|(gene)?(start|end|stop)(position)?|width"
    r"|(gene|eff|effective|exon|transcript)?length|gc(content)?|age"
)
_OTHER = re.compile(
    r"description|(gene)?(bio)?type|strand|index|unnamed\d+|rownames|label|class|cohort|batch|sex|stage"
    r"|notes?|comments?|remarks?|status|species|organism|basemean|log2foldchange|pvalue|padj"
)


def plain_name(header: str) -> str:
    """A header without case, spaces or punctuation, for comparing with known names."""
    return re.sub(r"[\W_]", "", header.lower())


def is_id_name(header: str) -> bool:
    """Whether a column with this header would hold the ids of genes or samples."""
    return bool(_ID.fullmatch(plain_name(header))) and header not in gene_table().index


def is_summary_name(header: str) -> bool:
    """Whether this names a total or an average."""
    return bool(_SUMMARY.fullmatch(plain_name(header)))


def is_quantity_name(header: str) -> bool:
    """Whether this column's numbers, which could pass for Entrez ids, measure something."""
    return is_summary_name(header) or bool(_POSITION.fullmatch(plain_name(header)))


def is_annotation_name(header: str) -> bool:
    """Whether this column is neither a sample nor a gene, even if it holds numbers."""
    plain = plain_name(header)
    known = any(form.fullmatch(plain) for form in (_ID, _SUMMARY, _POSITION, _OTHER))
    return known and not _EITHER.fullmatch(plain) and header not in gene_table().index  # GC and IDS are genes
