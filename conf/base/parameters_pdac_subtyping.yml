# Any setting in docs/methods/pdac.md may be added here, or given as --params pdac.NAME=VALUE.
pdac:
  recipe: axis  # or paper: a consensus panel and an ensemble of three
  seed: 0

pdac_panels: null  # a folder of the published CPTAC and TCGA panels; see docs/results/pdac.md

# A quick look; conf/public has the whole study.
pdac_study:
  discovery: null  # the cohort to train on; null means the first in the labels table
  labels: auto  # or given, or moffitt; auto scores the signature in a cohort that has no labels
  purist: false  # patented, and for not-for-profit research only
  n_folds: 3
  n_repeats: 1
  n_boot: 500
