# Any setting in docs/methods/stacking.md may be added here, or given as --params stacking.NAME=VALUE.
stacking:
  base_models:  # also random_forest, gradient_boosting, xgboost and hpaae
    - logistic
    - svm
    - kernel_ridge
    - quadratic
    - perceptron
  combiner: attention  # or soft_vote, or logistic for classical stacking
  trials: 8  # Optuna trials for each base model
  seed: 0

# A quick look; conf/public has the whole study.
stacking_study:
  seed: 0
