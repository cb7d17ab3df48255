"""What a TCGA barcode (TCGA-A7-A0DC-01A-...) says about its sample."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from tumorlens.formats.tables import read_rows

_BARCODE = re.compile(r"(TCGA-(\w\w)-\w{4})-(\d\d)[A-Z]?")


@dataclass(frozen=True)
class Barcode:
    """`sample_type` is 01, 03 or 09 for a primary tumour, 06 for a metastasis, 11 for normal tissue."""

    sample: str
    patient: str
    site: str
    sample_type: str

    @property
    def is_normal(self) -> bool:
        return self.sample_type.startswith("1")

    @property
    def cohort(self) -> str:
        """The study, such as BRCA, or "" for a site that the bundled list lacks."""
        return _cohort_of_site().get(self.site, "")


def parse_barcode(text: str) -> Barcode | None:
    """The parts of a sample or aliquot barcode, or None if the text is not one."""
    found = _BARCODE.match(text)
    return Barcode(found[0], found[1], found[2], found[3]) if found else None


@cache
def _cohort_of_site() -> dict[str, str]:
    """TCGA gave a hospital a new two-character code for every study that it sent tissue to."""
    rows = read_rows(Path(__file__).with_name("tcga_sites.tsv"))
    return {site: cohort for cohort, sites in rows[1:] for site in sites.split()}
