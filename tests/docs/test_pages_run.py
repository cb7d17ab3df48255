"""Each page is followed from top to bottom, in a folder of simulated files with the names that it uses."""

import re
import shutil
from pathlib import Path
from urllib.parse import unquote

import pandas as pd
import pytest
from manual import PAGES, blocks, commands

import tumorlens
from tumorlens.sources.simulated_abstracts import simulate_abstracts
from tumorlens.sources.simulated_pdac import simulate_pdac
from tumorlens.sources.simulator import simulate_cohort, simulate_example

# These need real data, a download or a cluster, or time a benchmark. test_commands_parse.py checks them.
OUT_OF_REACH = re.compile(r"\$DATA|--env public|scheduler|^python -m")


def runnable(page, program):
    found = (command for command in commands(page) if command.words[0] == program and not command.inline)
    return [command for command in found if not OUT_OF_REACH.search(str(command))]


# Starting several devices takes a minute.
COMMAND_PAGES = [
    pytest.param(page, marks=[pytest.mark.slow] * ("--devices" in str(runnable(page, "tumorlens"))))
    for page in PAGES
    if runnable(page, "tumorlens") or blocks(page, "python")
]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    counts, labels = simulate_cohort(15, 300, types=("BRCA", "GBM", "KIRC"))
    for name in ("counts.tsv", "tumours.tsv", "data.tsv", "new.tsv"):
        counts.T.to_csv(folder / name, sep="\t")

    cases, signed_out = simulate_cohort(2, None, seed=1)
    cases.index = signed_out.index = cases.index + "-case"
    for name, part in {"cases": cases[:12], "new": cases[12:14], "batch1": cases[14:16]}.items():
        (folder / name).mkdir()
        for sample, row in part.iterrows():
            row.to_csv(folder / name / f"{sample}.tsv", sep="\t")
    cases[16:].T.to_csv(folder / "batch2.tsv.gz", sep="\t")
    labels = pd.concat([labels, signed_out]).assign(site="bone", sex="F")
    for name in ("labels.tsv", "patients.tsv"):
        labels.to_csv(folder / name, sep="\t")

    abstracts = simulate_abstracts(15)
    for name in ("abstracts.csv", "labelled.csv"):
        abstracts[["text", "label"]].to_csv(folder / name)
    records = (
        f"PMID- {n}\nAB  - {' '.join(text.split())}\n" for n, text in enumerate(abstracts["text"][:3], 1)
    )
    (folder / "pubmed-export.nbib").write_text("\n".join(records))
    return folder


def prepare(page, files, folder):
    shutil.copytree(files, folder, dirs_exist_ok=True)
    if "pdac" in page:
        X, samples = simulate_pdac()
        X.T.to_csv(folder / "tumours.tsv", sep="\t")
        samples.to_csv(folder / "labels.tsv", sep="\t")
    if not any(command.words[1] == "example" for command in runnable(page, "tumorlens")):
        simulate_example().T.to_csv(folder / "example.tsv", sep="\t")


def follow(page, cli):
    for command in runnable(page, "tumorlens"):
        done = cli(*command.words[1:])
        assert done.exit_code == 0, f"{command}\n{done.output}"
        for written in re.findall(r"^(?:Report|Model): (.*)", done.output, re.MULTILINE):
            assert Path(written).exists()


@pytest.mark.parametrize("page", COMMAND_PAGES)
def test_a_pages_commands_and_python_run(page, files, cli, tmp_path, monkeypatch):
    prepare(page, files, tmp_path)
    monkeypatch.chdir(tmp_path)
    follow(page, cli)
    # What a page may take as given.
    X = tumorlens.read_expression("counts.tsv")
    names = {"X": X, "y": X.index.str.split("-").str[1], "patients": X.index, "new": X[:3]}
    for block in blocks(page, "python"):
        exec(compile(block, page, "exec"), names)


def test_the_readmes_run_ends_in_a_page_that_links_every_report(demo_run):
    assert ("kedro", "run") in [command.words for command in commands("README.md")]
    folder, printed = demo_run
    index = Path(printed.splitlines()[-1].removeprefix("Report: "))
    links = re.findall(r'href="([^"#]+)"', index.read_text(encoding="utf-8"))
    linked = {(index.parent / unquote(link)).resolve() for link in links}
    assert linked == {page.resolve() for page in folder.rglob("*.html") if page.is_file()} - {index.resolve()}
    assert all("simulated" in page.read_text(encoding="utf-8") for page in linked)


# Each repeats a study that the README's run has made already.
@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES[1:] if runnable(page, "kedro")])
def test_a_pages_kedro_commands_run(page, files, new_project, offline, demo_model_folder):
    folder = new_project()
    prepare(page, files, folder)
    shutil.copytree(demo_model_folder, folder / "my_model")
    for command in runnable(page, "kedro"):
        line = str(command).replace("expression=FILE", "expression=cases").replace("=FILE", "=labels.tsv")
        assert "Report: " in offline(*line.split(), cwd=folder)
