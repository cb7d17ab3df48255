"""What is timed: for each feature and size, a command for each interface and for each baseline."""

import sys
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

Command = tuple[str, ...]
Shape = tuple[int, int]  # samples, genes

LAYOUTS = {
    "tsv": "TSV, genes as rows",
    "csv": "CSV, samples as rows",
    "parquet": "Parquet",
    "h5ad": "h5ad",
    "folder": "a file a sample",
}


@dataclass(frozen=True)
class Size:
    """The shape that is read and predicted, that of a labelled cohort, and the number of abstracts."""

    predicted: Shape
    labelled: Shape
    abstracts: int


SIZES = {
    "small": Size((50, 60_000), (180, 2500), 200),
    "large": Size((3500, 24_000), (540, 7000), 4000),
    "huge": Size((110_000, 20_000), (0, 0), 0),
}


@dataclass(frozen=True)
class Case:
    """`needs` are untimed commands that make the inputs. The quickest of `baselines` is the one shown."""

    input: str
    interfaces: dict[str, Command]
    baselines: dict[str, Command] = field(default_factory=dict)
    needs: tuple[Command, ...] = ()


_TUMORLENS = str(Path(sys.executable).with_name("tumorlens"))
_KEDRO_STAGES = {"hpaae": "hpaae", "stacking": "stacking", "rgat": "rgat", "pdac": "pdac_subtyping"}
_HELD_CELLS = 500_000_000  # pandas needs about 20 bytes for each
_ARROW_COLUMNS = 1000  # with thousands it is the slower engine, and with 60,000 it fails
_STORED = "baseline.joblib"


def _cli(*words: str, out: str = "out") -> Command:
    return _TUMORLENS, *words, "--out", out, "--force"


def _kedro(pipeline: str, *options: str, **params: str) -> Command:
    given = ",".join(f"{name}={value}" for name, value in params.items())
    return _TUMORLENS, "run", "--pipelines", pipeline, *options, "--params", given


def _python(program: str) -> Command:
    return sys.executable, "-c", f"import tumorlens; {program}"


def _module(name: str, *words: object) -> Command:
    return sys.executable, "-m", f"{__package__}.{name}", *map(str, words)


def _input(kind: str, shape: Shape, layout: str = "tsv", seed: int = 0) -> tuple[str, Command]:
    """A file's name, and the command that writes it."""
    name = f"{kind}-{shape[0]}x{shape[1]}-{seed}.{layout}"
    return name, _module("simulate", kind, *shape, seed, name)


def _described(shape: Shape, layout: str = "tsv") -> str:
    return f"{shape[0]:,} x {shape[1]:,}" + (f", {LAYOUTS[layout]}" if layout != "tsv" else "")


def _baselines(name: str, shape: Shape, layout: str, *words: str) -> dict[str, Command]:
    """One for each of pandas' ways to read the file."""
    engines = {} if layout == "folder" else {"": "c"}  # on one-sample files, Arrow is twice as fast
    if layout == "folder" or (layout == "tsv" and shape[0] <= _ARROW_COLUMNS):
        engines[", Arrow engine"] = "pyarrow"
    if shape[0] * shape[1] > _HELD_CELLS:
        engines = {}
    if layout in ("tsv", "csv") and shape[0] > _ARROW_COLUMNS:
        engines[", in chunks"] = "chunks"
    return {name + note: _module("baselines", *words, engine) for note, engine in engines.items()}


def _stored_baseline(kind: str = "types") -> tuple[str, tuple[Command, ...]]:
    data, write = _input(kind, (90, 16_000), seed=1)
    return f"{kind}.joblib", (write, _module("baselines", "train", data, f"{kind}.joblib"))


def _read(size: Size, layout: str) -> Case:
    data, write = _input("types", size.predicted, layout)
    interfaces = {"Python": _python(f"sum(1 for _ in tumorlens.read_chunks({data!r}))")}
    baselines = _baselines("anndata" if layout == "h5ad" else "pandas", size.predicted, layout, "read", data)
    return Case(_described(size.predicted, layout), interfaces, baselines, (write,))


def _predict(model: str, explained: bool, size: Size, layout: str) -> Case:
    kind = "subtypes" if model == "pdac" else "types"
    (data, write), (stored, fit) = _input(kind, size.predicted, layout), _stored_baseline(kind)
    method = "analyse" if explained else "predict"
    interfaces = {
        "Python": _python(f"tumorlens.load_model({model!r}).{method}(tumorlens.read_chunks({data!r}))")
    }
    if explained:
        interfaces["command line"] = _cli("predict", data, "--model", model)
        interfaces["Kedro"] = _kedro("predict", expression=data, model=model)
    job = "predict" if explained else "calls"
    baselines = _baselines("logistic regression", size.predicted, layout, job, data, stored)
    return Case(_described(size.predicted, layout), interfaces, baselines, (write, *fit))


def _predict_abstracts(size: Size, layout: str) -> Case:
    data, write = _input("abstracts", (size.abstracts, 0), "csv")
    corpus, write_corpus = _input("abstracts", (600, 0), "csv", seed=1)
    fits = (
        _cli("train", "rgat", corpus, out="text-model"),
        _module("baselines", "train_text", corpus, "text.joblib"),
    )
    interfaces = {
        "Python": _python(
            "from tumorlens.formats.abstracts.read import read_abstracts; "
            f"tumorlens.load_model('text-model').analyse(read_abstracts([{data!r}]))"
        ),
        "command line": _cli("predict", data, "--model", "text-model"),
        "Kedro": _kedro("predict", abstracts=data, model="text-model"),
    }
    baselines = {"TF-IDF, linear SVM": _module("baselines", "predict_text", data, "text.joblib")}
    return Case(f"{size.abstracts:,} abstracts", interfaces, baselines, (write, write_corpus, *fits))


def _train(method: str, size: Size, layout: str) -> Case:
    if method == "rgat":
        data, write = _input("abstracts", (size.abstracts, 0), "csv")
        described, options, params = f"{size.abstracts:,} abstracts", [], {"abstracts": data}
        baselines = {"TF-IDF, linear SVM": _module("baselines", "train_text", data, _STORED)}
    else:
        data, write = _input("subtypes" if method == "pdac" else "types", size.labelled)
        described, options = _described(size.labelled), ["--labels", f"{data}.labels"]
        params = {"expression": data, "labels": f"{data}.labels"}
        baselines = {"logistic regression": _module("baselines", "train", data, _STORED)}
    interfaces = {"command line": _cli("train", method, data, *options)}
    if method in _KEDRO_STAGES:
        interfaces["Kedro"] = _kedro(_KEDRO_STAGES[method], "--to-outputs", f"{method}_model", **params)
    return Case(described, interfaces, baselines, (write,))


def _labelled(job: str, size: Size, layout: str) -> Case:
    (data, write), (stored, fit) = _input("types", size.predicted), _stored_baseline()
    if job == "explain":
        interfaces = {"Kedro": _kedro("explain_model", expression=data, labels=f"{data}.labels")}
        baselines = {"permutation importance": _module("baselines", job, data, stored)}
    else:
        interfaces = {"command line": _cli(job, data, "--labels", f"{data}.labels")}
        baselines = _baselines("logistic regression", size.predicted, "tsv", job, data, stored)
    return Case(_described(size.predicted), interfaces, baselines, (write, *fit))


def _help(size: Size, layout: str) -> Case:
    kedro = sys.executable, "-m", "kedro", "--help"
    return Case("", {"command line": (_TUMORLENS, "--help")}, {"kedro --help": kedro})


def _demo(size: Size, layout: str) -> Case:
    return Case("the demo data", {"Kedro": (_TUMORLENS, "run")})


FEATURES: dict[str, Callable[[Size, str], Case]] = {
    "help": _help,
    "read": _read,
    "calls": partial(_predict, "pancancer", False),
    "predict": partial(_predict, "pancancer", True),
    "predict-pdac": partial(_predict, "pdac", True),
    "predict-abstracts": _predict_abstracts,
    **{job: partial(_labelled, job) for job in ("evaluate", "calibrate", "explain")},
    **{f"train-{method}": partial(_train, method) for method in ("linear", *_KEDRO_STAGES)},
    "demo": _demo,
}


def plan(
    features: list[str], sizes: list[str], layouts: list[str] | None, shape: Shape | None
) -> list[tuple[str, Case]]:
    """The cases in order. Without `layouts`, reading is timed in all and the rest in the usual one."""
    cases: list[tuple[str, Case]] = []
    for feature in features:
        for name in sizes if feature == "predict" else [name for name in sizes if name != "huge"]:
            size = replace(SIZES[name], predicted=shape) if shape else SIZES[name]
            for layout in layouts or (LAYOUTS if feature == "read" else ["tsv"]):
                # A feature that ignores the size or the layout gives the same case again.
                if (case := (feature, FEATURES[feature](size, layout))) not in cases:
                    cases.append(case)
    return cases
