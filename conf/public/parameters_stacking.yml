stacking:
  trials: 20

stacking_study:
  tasks: [five_types, all_types, shuffled_labels]
  n_folds: 5
  n_repeats: 2
  trials: null
  comparators: [paper]  # add tabnet once its extra is installed
  curve_shares: [0.1, 0.25, 0.5, 0.75]
