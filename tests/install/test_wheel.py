"""The wheel, installed apart from the checkout and used with no network."""

import ast
import re
import socket
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pandas as pd
import pytest

from tumorlens import load_model

ROOT = Path(__file__).parents[2]


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    return {path.relative_to(folder).as_posix() for path in files}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """The package alone. Its dependencies are those of the tests."""
    folder = tmp_path_factory.mktemp("wheel")
    python = sys.executable, "-m"
    subprocess.run([*python, "hatchling", "build", "-t", "wheel", "-d", folder], cwd=ROOT, check=True)
    install = (
        "pip",
        "install",
        "--quiet",
        "--no-index",
        "--no-deps",
        "--no-compile",
        "--target",
        folder / "site",
    )
    subprocess.run([*python, *install, *folder.glob("*.whl")], check=True)
    return folder / "site"


def test_the_wheel_holds_the_package_and_its_settings_but_no_local_ones(site):
    settings = {f"conf/{name}" for name in contents(ROOT / "conf") if name.startswith(("base/", "public/"))}
    assert contents(site / "tumorlens") == contents(ROOT / "src" / "tumorlens") | settings


def test_predict_train_and_run_work_offline_and_write_only_where_asked(site, offline, demo_files, tmp_path):
    # No folder can be made under a file, even by root.
    (tmp_path / "file").touch()
    installed, work = contents(site), tmp_path / "work"
    work.mkdir()

    def run(*command):
        return offline(*command, cwd=work, path=[site], HOME=str(tmp_path / "file" / "home"))

    assert run("python", "-c", "import tumorlens; print(tumorlens.__file__)").startswith(str(site))
    tumorlens = site / "bin" / "tumorlens"
    run(tumorlens, "example", "example.tsv")
    run(tumorlens, "predict", "example.tsv", "--out", "result")
    calls = pd.read_csv(work / "result" / "predictions.tsv", sep="\t")
    assert list(calls["label"]) == ["LUAD", "BRCA", "PAAD", "COAD", "NORMAL"]

    run(
        tumorlens,
        "train",
        "linear",
        demo_files[0],
        "--labels",
        demo_files[1],
        "--set",
        "steps=50",
        "--out",
        "model",
    )
    assert len(load_model(work / "model").classes) == 6

    run(tumorlens, "run", "--pipelines", "predict", "--params", "expression=example.tsv")
    (again,) = work.glob("data/**/predictions.tsv")
    pd.testing.assert_frame_equal(pd.read_csv(again, sep="\t"), calls)
    assert {path.name for path in work.iterdir()} == {"example.tsv", "result", "model", "data"}
    assert contents(site) == installed


def test_pubmed_xml_is_read_without_a_home(offline, tmp_path):
    citation = "<PMID>7</PMID><Article><ArticleTitle>Lung cancer</ArticleTitle></Article>"
    article = f"<PubmedArticle><MedlineCitation>{citation}</MedlineCitation></PubmedArticle>"
    (tmp_path / "a.xml").write_text(f"<PubmedArticleSet>{article}</PubmedArticleSet>")
    script = "from tumorlens.formats.abstracts.read import read_abstracts; print(read_abstracts(['a.xml']))"
    assert "Lung cancer" in offline(
        "python", "-c", script, cwd=tmp_path, HOME=str(tmp_path / "a.xml" / "home")
    )


def test_the_guard_sees_a_connection_even_if_its_failure_is_hidden(offline, tmp_path):
    with (
        socket.create_server(("127.0.0.1", 0)) as server,
        pytest.raises(AssertionError, match="tried the network"),
    ):
        script = f"import socket\ntry: socket.socket().connect({server.getsockname()})\nexcept OSError: pass"
        offline("python", "-c", script, cwd=tmp_path)


def test_the_package_imports_only_what_it_declares():
    """A test's environment holds far more than a user's. Benchmarks may use the dev extra."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = [
        line for name, lines in project["optional-dependencies"].items() if name != "dev" for line in lines
    ]
    declared = {re.match(r"[\w-]+", line)[0] for line in project["dependencies"] + extras}
    # These come with dask[distributed].
    declared |= {"tumorlens", "distributed", "cloudpickle"}
    providers, imported = packages_distributions(), set()
    for file in ROOT.glob("src/**/*.py"):
        for node in ast.walk(ast.parse(file.read_bytes())) if "benchmarks" not in file.parts else ():
            if isinstance(node, ast.Import | ast.ImportFrom):
                modules = [node.module] if isinstance(node, ast.ImportFrom) else [n.name for n in node.names]
                imported |= {module.split(".")[0] for module in modules}
    assert not {
        name
        for name in imported - sys.stdlib_module_names
        if not declared & {package.lower().replace("_", "-") for package in providers.get(name, [name])}
    }
