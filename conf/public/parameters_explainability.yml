explain_study:
  max_samples: 2000
  refit_folds: true
