pdac_study:
  n_folds: 5
  n_repeats: 3
  n_boot: 2000
