"""The GDC's API: list a cohort's open STAR-Counts files, then fetch only those selected."""

import json
from dataclasses import dataclass
from typing import Any

from tqdm import tqdm

from tumorlens.errors import InputError
from tumorlens.formats.expression import read_samples
from tumorlens.formats.samples import Samples
from tumorlens.sources.download import Downloader
from tumorlens.sources.tcga import Selection

_FIELDS = "file_id,file_name,md5sum,file_size,cases.project.project_id,cases.samples.submitter_id"


@dataclass(frozen=True)
class GdcFile:
    """One file that the GDC lists."""

    file_id: str
    md5: str
    barcode: str


@dataclass(frozen=True)
class GdcApi:
    """Each file is checked against the MD5 sum that the GDC lists for it."""

    downloader: Downloader
    address: str
    page_size: int = 500

    def cohort(self, name: str, selection: Selection) -> Samples:
        """The selected samples of one cohort."""
        listed = self.list_files(name)
        files = [listed[at] for at in selection.choose([file.barcode for file in listed])]
        if not files:
            raise InputError(
                f"The GDC lists no open STAR-Counts file of the chosen sample types for TCGA-{name}. "
                "Change the sample types, or leave the cohort out."
            )
        # Saved under its barcode, which thereby becomes the sample's id.
        paths = [
            self.downloader.fetch(
                f"{self.address}/data/{file.file_id}", f"gdc/{name}/{file.barcode}.tsv", f"md5:{file.md5}"
            )
            for file in tqdm(files, f"TCGA-{name}", unit="file", disable=None, leave=False)
        ]
        return selection.apply(read_samples(paths))

    def list_files(self, name: str) -> list[GdcFile]:
        """Every page of the cohort's files. The list is cached, so a finished download works offline."""
        stored = self.downloader.cache / "gdc" / name / "files.json"
        if stored.exists():
            return [GdcFile(**file) for file in json.loads(stored.read_text())]
        files: list[GdcFile] = []
        total = 1
        while len(files) < total:
            page, total = self._page(name, len(files))
            files += page
        stored.parent.mkdir(parents=True, exist_ok=True)
        staged = stored.with_suffix(".part")
        staged.write_text(json.dumps([vars(file) for file in files]))
        staged.replace(stored)
        return files

    def _page(self, name: str, start: int) -> tuple[list[GdcFile], int]:
        query = {"filters": _filters(name), "fields": _FIELDS, "sort": "file_id:asc"}
        body = self.downloader.request(
            "POST", f"{self.address}/files", json=query | {"from": start, "size": self.page_size}
        )
        try:
            data = json.loads(body)["data"]
            total = int(data["pagination"]["total"])
            files = [
                GdcFile(hit["file_id"], hit["md5sum"], hit["cases"][0]["samples"][0]["submitter_id"])
                for hit in data["hits"]
            ]
        except (ValueError, LookupError, TypeError) as error:
            raise InputError(
                f"{self.address}/files did not answer with a list of files ({error!r}). Check the address."
            ) from error
        if not files and start < total:
            raise InputError(f"The GDC listed only {start} of TCGA-{name}'s {total} files. Run again.")
        return files, total


def _filters(name: str) -> dict[str, Any]:
    wanted = {
        "cases.project.project_id": f"TCGA-{name}",
        "data_type": "Gene Expression Quantification",
        "analysis.workflow_type": "STAR - Counts",
        "access": "open",
    }
    tests = [{"op": "in", "content": {"field": field, "value": [value]}} for field, value in wanted.items()]
    return {"op": "and", "content": tests}
