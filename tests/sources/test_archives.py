import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from pydantic import ValidationError

from tumorlens.errors import InputError
from tumorlens.genes.lengths import gene_lengths
from tumorlens.pipelines.public.nodes import Public, download_pdac, download_tcga
from tumorlens.sources.tcga import COHORTS

ROOT = Path(__file__).parents[2]
PRIMARY = [f"TCGA-A7-000{n}-01A" for n in range(6)] + [f"TCGA-AB-000{n}-03A" for n in range(5)]


@pytest.fixture
def settings(archives, tmp_path):
    shipped = yaml.safe_load((ROOT / "conf/base/parameters_public.yml").read_text())["public"]
    local = {"cache": str(tmp_path), "backoff": 0, "cohorts": "BRCA+LAML"}
    local["addresses"] = dict.fromkeys(shipped["addresses"], archives.address)
    return lambda **changes: Public(**shipped | local | changes)


@pytest.mark.parametrize("archive", ["xena", "gdc"])
def test_either_archive_gives_one_primary_tumour_a_patient_as_tpm(archive, archives, settings):
    archives.faults += [None, None, None, "cut", "corrupt"] if archive == "gdc" else ["cut"]
    samples, labels = download_tcga(settings(archive=archive))
    assert samples.values.index.tolist() == labels.index.tolist() == PRIMARY
    assert labels["label"].tolist() == ["BRCA"] * 6 + ["LAML"] * 5
    assert labels["patient"].tolist() == [barcode[:12] for barcode in PRIMARY]
    rates = archives.counts[PRIMARY].div(gene_lengths(), axis=0).loc[samples.values.columns]
    np.testing.assert_allclose(samples.values.T, rates / rates.sum() * 1e6, rtol=1e-4)

    archives.seen.clear()
    assert download_tcga(settings(archive=archive))[0].values.equals(samples.values)
    assert not archives.seen


def test_the_gdc_is_paged_and_only_selected_files_are_fetched(archives, settings):
    download_tcga(settings(archive="gdc", cohorts=["BRCA"]))
    paths = [path for path, _ in archives.seen]
    assert (paths.count("/files"), len(paths)) == (3, 3 + 6)


def test_other_sample_types_can_be_asked_for(settings):
    _, labels = download_tcga(settings(cohorts=["BRCA"], sample_types=[1, 6, 11]))
    assert labels["label"].value_counts().to_dict() == {"BRCA": 7, "NORMAL": 1}
    with pytest.raises(InputError, match="TCGA-LAML has no usable sample of type 01"):
        download_tcga(settings(sample_types=[1]))


def test_cohorts_are_checked_before_any_download(settings):
    assert len(set(COHORTS)) == 33
    with pytest.raises(ValidationError, match="BRAC is not one of"):
        settings(cohorts="BRAC")


def test_the_pdac_cohorts_come_with_their_clinical_tables(settings):
    cohorts = download_pdac(settings())
    samples, clinical = cohorts["tcga_paad"]
    assert samples.values.index.tolist() == ["TCGA-2J-AAB1-01", "TCGA-2J-AAB4-01"]
    assert clinical.loc[samples.values.index, "histological_type"].str.endswith("Ductal Type").all()
    samples, clinical = cohorts["cptac_pdac"]
    assert clinical.loc[samples.values.index, "Neoplastic_cellularity"].tolist() == ["40;NA;5", "20"]
    assert samples.checks["action"].str.contains("divided by gene length").all()


def test_kedros_public_environment_fills_the_ordinary_datasets(archives, settings, tmp_path):
    params = [f"public.addresses.{name}={url}" for name, url in settings().addresses]
    params += [f"data_root={tmp_path}", f"public.cache={tmp_path}", "public.cohorts=BRCA+LAML"]
    command = ["kedro", "run", "--env", "public", "--pipelines", "ingestion", "--params", ",".join(params)]
    subprocess.run([sys.executable, "-m", *command], cwd=ROOT, check=True)
    labels = pd.read_parquet(next(tmp_path.glob("01_raw/sample_labels.parquet/*/*.parquet")))
    assert labels["label"].to_dict() == dict(zip(PRIMARY, ["BRCA"] * 6 + ["LAML"] * 5, strict=True))
