"""What the study compares. The defaults are a quick look; conf/public holds the paper's whole study."""

from typing import Literal

from tumorlens.bounds import Count, Folds, Whole
from tumorlens.studies.settings import StudySettings

Variant = Literal["no_residual", "gcn", "no_network", "paper", "paper_no_residual", "paper_gcn"]
Classical = Literal[
    "logistic_regression", "svm", "naive_bayes", "neighbours", "decision_tree", "random_forest",
    "gradient_boosting", "adaboost", "xgboost",
]  # fmt: skip
Features = Literal["unigrams", "bigrams", "word_vectors"]
Architecture = Literal["cnn", "rnn", "lstm", "gru", "bilstm", "stacked_lstm", "stacked_bilstm", "cnn_bilstm"]


class RgatStudy(StudySettings):
    n_folds: Folds = 3
    n_seeds: Count = 1
    # The baselines and the paper's recipe are costly, and use only this many of the seeds.
    comparator_seeds: Count = 1
    variants: list[Variant] = ["no_residual", "gcn", "no_network"]
    classical: list[Classical] = ["logistic_regression", "svm", "naive_bayes", "neighbours", "decision_tree"]
    features: list[Features] = ["unigrams", "bigrams", "word_vectors"]
    glove: str | None = None  # a GloVe or word2vec text file; without one, Word2Vec is fitted in each fold
    neural: list[Architecture] = ["cnn"]
    neural_epochs: Count = 2
    transformers: list[str] = []  # names on the Hugging Face hub, or folders
    transformer_epochs: Count = 2
    transformer_texts: Count | None = None  # fine-tune on at most this many abstracts of each fold
    # Words that hold any of these are removed for the masked run.
    masked: list[str] = ["thyroid", "colon", "colorectal", "lung", "pulmonary"]
    seed: Whole = 0
