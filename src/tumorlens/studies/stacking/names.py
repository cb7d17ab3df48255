"""What the study's tables call each model."""

ATTENTION = "Transformer stacking"
SOFT_VOTE = "Soft voting"
CLASSICAL = "Classical stacking"
BASELINE = "Plain logistic regression"
PAPER = "Paper's base models, stacked"
TABNET = "TabNet"
TITLES = {
    "logistic": "Logistic",
    "svm": "SVM",
    "kernel_ridge": "Kernel ridge",
    "quadratic": "Quadratic",
    "perceptron": "Perceptron",
    "random_forest": "Random forest",
    "gradient_boosting": "Gradient boosting",
    "xgboost": "XGBoost",
    "hpaae": "H-PAAE",
}
TASKS = {
    "all_types": "All types",
    "five_types": "The paper's five types",
    "shuffled_labels": "Shuffled labels",
}
