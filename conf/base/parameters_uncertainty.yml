# Any setting in docs/methods/uncertainty.md may be added here, or given as --params uncertainty_study.NAME=VALUE.
uncertainty_study:
  model: null  # null studies this run's PDAC model; or pancancer, pdac or a model folder, with your own data
  alphas: [0.05, 0.1, 0.2]
