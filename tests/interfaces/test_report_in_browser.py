import os
import re
import shutil
import subprocess

import pandas as pd
import pytest

from tumorlens import load_model
from tumorlens.reporting import patients
from tumorlens.sources.simulator import EXAMPLE_TYPES, simulate_example


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    model, counts = load_model("pancancer"), simulate_example()
    counts.iloc[-1] = 0
    clinical = pd.DataFrame({"sex": "F", "site": "pancreas, lung, colon"}, counts.index)
    # A small alpha gives the longest sets, and the sites give flags.
    page = patients.render_patients(model.analyse(counts, 0.005, clinical=clinical), model)
    file = tmp_path_factory.mktemp("report") / "report.html"
    file.write_text(page, encoding="utf-8")
    return file


@pytest.mark.parametrize(("place", "sheets"), [("", 1 + len(EXAMPLE_TYPES)), ("#sample-3", 1)])
def test_each_sample_prints_on_one_sheet_and_a_chosen_one_alone(report, tmp_path, place, sheets):
    browser = shutil.which("chromium") or shutil.which("google-chrome")
    if not browser:
        pytest.skip("no Chromium on PATH")
    flags = ["--headless", "--disable-gpu", "--disable-background-networking", "--disable-component-update"]
    flags += ["--no-first-run", f"--user-data-dir={tmp_path / 'profile'}", "--print-to-pdf=report.pdf"]
    flags += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    subprocess.run(
        [browser, *flags, report.as_uri() + place], cwd=tmp_path, check=True, capture_output=True, timeout=120
    )
    assert len(re.findall(rb"/Type /Page\b", (tmp_path / "report.pdf").read_bytes())) == sheets


def test_an_unknown_sample_shows_no_probability(demo_model, new_cases):
    counts = new_cases[0][:1]
    shuffled = counts.set_axis(counts.columns[::-1], axis=1)
    page = patients.render_patients(demo_model.analyse(shuffled), demo_model)
    assert "Like nothing that the model knows" in page
    assert not re.search(r"\d%</td>", page)


def test_a_subtypes_sheet_says_of_what_and_by_whose_definition():
    model = load_model("pdac")
    page = patients.render_patients(model.analyse(simulate_example().loc[["simulated-PAAD-001"]]), model)
    sheet = page.split("<article")[1]
    assert "pancreatic ductal adenocarcinoma" in sheet
    assert "Moffitt" in sheet


def test_patient_pages_are_capped(demo_model, new_cases, monkeypatch):
    monkeypatch.setattr(patients, "MAX_PAGES", 3)
    page = patients.render_patients(demo_model.analyse(new_cases[0]), demo_model)
    assert page.count("<article") == 3
    assert all(sample in page for sample in new_cases[0].index)
    assert not re.search(r"https?://|<script", page)
