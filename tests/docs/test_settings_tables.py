"""A table of settings names only settings that exist."""

import re

import pytest
from kedro.validation.type_extractor import TypeExtractor
from manual import PAGES, ROOT

from tumorlens.compute.settings import Compute
from tumorlens.methods.registry import METHODS, estimator_class
from tumorlens.pipeline_registry import register_pipelines

_TABLE = re.compile(r"^\| (?:`\w+\.` s|S)etting \|.*\n((?:\|.*\n)+)", re.MULTILINE)
TABLES = {
    f"{page}, table {number}": set(
        re.findall(r"`(\w+)`", " ".join(re.findall(r"^\|([^|]*)", rows, re.MULTILINE)))
    )
    for page in PAGES
    for number, rows in enumerate(_TABLE.findall((ROOT / page).read_text(encoding="utf-8")), 1)
}


@pytest.fixture(scope="module")
def groups():
    typed = TypeExtractor(register_pipelines()).extract_types_from_pipelines()
    kinds = [*typed.values(), Compute, *map(estimator_class, METHODS)]
    return [set(getattr(kind, "__dataclass_fields__", None) or kind.model_fields) for kind in kinds]


@pytest.mark.parametrize("table", TABLES)
def test_a_table_names_real_settings(table, groups):
    names = TABLES[table]
    nearest = max(groups, key=lambda group: len(group & names))
    assert names
    assert names - nearest == set()
