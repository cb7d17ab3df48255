"""What a user would write with pandas and scikit-learn instead: ``baselines FUNCTION ARGUMENTS``.

Each is told the layout and the unit, trusts the ids, and imports only what it needs.
"""

import sys
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

MODEL_GENES = 3000  # about as many as the shipped model reads
LEADING = 30


def read(path: str, engine: str = "c", genes: Any = None) -> pd.DataFrame:
    """Samples by genes. The engine "chunks" is the C engine on 500 lines at a time, keeping only `genes`."""
    if Path(path).is_dir():
        files = sorted(Path(path).iterdir())
        options: dict[str, Any] = {"sep": "\t", "header": None, "engine": engine}
        counts = np.stack([pd.read_csv(file, **options, usecols=[1]).to_numpy()[:, 0] for file in files])
        return pd.DataFrame(counts, [file.stem for file in files], pd.read_csv(files[0], **options)[0])
    if path.endswith(".h5ad"):
        import anndata

        return anndata.read_h5ad(path).to_df()
    if path.endswith(".parquet"):
        return pd.read_parquet(path).set_index("gene").T
    turned = path.endswith(".tsv")
    options = {"sep": "\t" if turned else ",", "index_col": 0}
    if engine == "chunks":
        parts = pd.read_csv(path, **options, chunksize=500, low_memory=False)
        parts = (pd.DataFrame(part.to_numpy(np.float32), *part.axes) for part in parts)
        table = pd.concat(p if genes is None else p.filter(genes, axis=0 if turned else 1) for p in parts)
    else:
        table = pd.read_csv(path, **options, engine=engine)
    return table.T if turned else table


def _log_cpm(counts: pd.DataFrame) -> pd.DataFrame:
    values = counts.to_numpy(np.float32)
    return pd.DataFrame(np.log1p(values * (1e6 / values.sum(axis=1, keepdims=True))), *counts.axes)


def _features(path: str, engine: str, model: Any) -> pd.DataFrame:
    genes = model.feature_names_in_
    return _log_cpm(read(path, engine, genes).reindex(columns=genes, fill_value=0))


def _labels(path: str) -> pd.Series:
    return pd.read_csv(f"{path}.labels", sep="\t")["label"]


def _load(path: str) -> Any:
    import joblib

    return joblib.load(path)


def _save(model: Any, path: str) -> None:
    import joblib

    joblib.dump(model, path)


def train(path: str, out: str, engine: str = "c") -> None:
    """Logistic regression on the most variable genes, with its penalty chosen by cross-validation."""
    from sklearn.linear_model import LogisticRegressionCV
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler
    from threadpoolctl import threadpool_limits

    counts = read(path, engine)
    X = _log_cpm(counts[_log_cpm(counts).var().nlargest(MODEL_GENES).index])
    model = make_pipeline(StandardScaler(), LogisticRegressionCV(Cs=5, scoring="neg_log_loss"))
    with threadpool_limits(1):  # its small products take three times as long on two threads
        _save(model.fit(X, _labels(path)), out)


def calls(path: str, stored: str, engine: str) -> tuple[Any, pd.DataFrame, pd.DataFrame]:
    model = _load(stored)
    X = _features(path, engine, model)
    return model, X, pd.DataFrame(model.predict_proba(X), X.index, model.classes_)


def predict(path: str, stored: str, engine: str) -> None:
    """Probabilities, and each call's leading genes as weight times standardised value."""
    model, X, probabilities = calls(path, stored, engine)
    probabilities.to_csv("probabilities.tsv", sep="\t")
    shares, weights = model[0].transform(X), model[-1].coef_.astype(np.float32)
    shares *= weights[probabilities.to_numpy().argmax(axis=1)] if len(weights) > 1 else weights
    top = np.argpartition(-np.abs(shares), LEADING, axis=1)[:, :LEADING]
    table = {"gene": X.columns[top.ravel()], "contribution": np.take_along_axis(shares, top, 1).ravel()}
    pd.DataFrame(table, X.index.repeat(LEADING)).to_csv("genes.tsv", sep="\t")


def evaluate(path: str, stored: str, engine: str) -> None:
    from sklearn.metrics import classification_report, confusion_matrix

    called, truth = calls(path, stored, engine)[2].idxmax(axis=1), _labels(path)
    print(classification_report(truth, called), confusion_matrix(truth, called))


def calibrate(path: str, stored: str, engine: str) -> None:
    from sklearn.calibration import CalibratedClassifierCV
    from sklearn.frozen import FrozenEstimator

    model = _load(stored)
    scaled = CalibratedClassifierCV(FrozenEstimator(model), method="temperature", cv=2)
    _save(scaled.fit(_features(path, engine, model), _labels(path)), "calibrated.joblib")


def explain(path: str, stored: str) -> None:
    """Permutation importance of each of the model's genes, once, on at most 200 samples."""
    from sklearn.inspection import permutation_importance

    model = _load(stored)
    X = model[0].transform(_features(path, "c", model))
    rows = min(len(X), 200)
    found = permutation_importance(model[-1], X, _labels(path), n_repeats=1, max_samples=rows, random_state=0)
    pd.Series(found.importances_mean, model.feature_names_in_).to_csv("importance.tsv", sep="\t")


def train_text(path: str, out: str) -> None:
    from sklearn.calibration import CalibratedClassifierCV
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.pipeline import make_pipeline
    from sklearn.svm import LinearSVC

    table = pd.read_csv(path)
    words = TfidfVectorizer(stop_words="english", sublinear_tf=True)
    model = make_pipeline(words, CalibratedClassifierCV(LinearSVC(), ensemble=False))
    _save(model.fit(table["text"], table["label"]), out)


def predict_text(path: str, stored: str) -> None:
    model = _load(stored)
    probabilities = model.predict_proba(pd.read_csv(path)["text"])
    pd.DataFrame(probabilities, columns=model.classes_).to_csv("probabilities.tsv", sep="\t")


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
