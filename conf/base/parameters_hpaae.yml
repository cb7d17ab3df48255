# Any setting in docs/methods/hpaae.md may be added here, or given as --params hpaae.NAME=VALUE.
hpaae:
  recipe: default  # or paper: reconstruction alone, then XGBoost
  gene_sets: hallmark  # or reactome, or the path of a GMT file
  seed: 0

# So may any setting of the study. On simulated data, those that are not set take small values.
hpaae_study:
  seed: 0
