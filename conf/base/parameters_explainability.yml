# Any setting in docs/methods/explanations.md may be added here, or given as --params explain_study.NAME=VALUE.
# On simulated data, those that are not set take small values.
explain_study:
  gene_sets: hallmark  # for GSEA: hallmark, reactome or the path of a GMT file
  library: reactome  # for the consensus's top genes; the same choices
  kegg: false  # true downloads KEGG's pathways, which are free for academic use only
  seed: 0
