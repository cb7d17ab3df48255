from pathlib import Path
from typing import Annotated, Literal

import pandas as pd
from annotated_types import MinLen
from pydantic import BaseModel, field_validator

from tumorlens.bounds import Amount, Positive, Whole
from tumorlens.formats.samples import Samples
from tumorlens.sources.download import Downloader
from tumorlens.sources.gdc import GdcApi
from tumorlens.sources.linkedomics import fetch_cptac_pdac
from tumorlens.sources.tcga import COHORTS, Archive, Selection, fetch_tcga
from tumorlens.sources.xena import XenaGdcHub, fetch_tcga_paad


class Addresses(BaseModel, extra="forbid"):
    xena_gdc: str
    xena_tcga: str
    gdc: str
    linkedomics: str


class Public(BaseModel, extra="forbid"):
    """The `public` settings; conf/base/parameters_public.yml describes each."""

    download: bool
    archive: Literal["xena", "gdc"]
    xena_dataset: Literal["star_counts", "star_tpm", "star_fpkm-uq"]
    cohorts: list[str] | str | None
    sample_types: Annotated[list[int], MinLen(1)]
    coding_only: bool
    cache: str
    retries: Whole
    backoff: Amount
    timeout: Positive
    addresses: Addresses

    @field_validator("cohorts")
    @classmethod
    def _known_cohorts(cls, given: list[str] | str | None) -> list[str] | None:
        # Kedro cuts --params at commas, so a list may come as "BRCA+LUAD".
        names = given.split("+") if isinstance(given, str) else given
        if unknown := set(names or ()) - set(COHORTS):
            raise ValueError(f"{min(unknown)} is not one of TCGA's cohorts: {', '.join(COHORTS)}")
        return names and list(dict.fromkeys(names))

    def downloader(self) -> Downloader:
        return Downloader(Path(self.cache).expanduser(), self.retries, self.backoff, self.timeout)


def download_tcga(public: Public) -> tuple[Samples, pd.DataFrame]:
    """The same two datasets that a user's own expression and labels give."""
    archive: Archive = XenaGdcHub(public.downloader(), public.addresses.xena_gdc, public.xena_dataset)
    if public.archive == "gdc":
        archive = GdcApi(public.downloader(), public.addresses.gdc)
    selection = Selection([f"{code:02}" for code in public.sample_types])
    return fetch_tcga(archive, public.cohorts or COHORTS, selection, public.coding_only)


def download_pdac(public: Public) -> dict[str, tuple[Samples, pd.DataFrame]]:
    """Each cohort's tumours, and its clinical table as published."""
    return {
        "cptac_pdac": fetch_cptac_pdac(public.downloader(), public.addresses.linkedomics),
        "tcga_paad": fetch_tcga_paad(public.downloader(), public.addresses.xena_tcga),
    }
