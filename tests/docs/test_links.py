import re
import tomllib
from itertools import pairwise
from urllib.parse import urlsplit

import pytest
from manual import PAGES, ROOT, tokens


def links(page):
    for token in tokens(page):
        yield from (token.attrs[name] for name in ("href", "src") if name in token.attrs)
        if token.type.startswith("html"):
            yield from re.findall(r'(?:href|src)="([^"]+)"', token.content)


def anchors(page):
    """As GitHub makes them from headings."""
    headings = (after.content for token, after in pairwise(tokens(page)) if token.type == "heading_open")
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def targets(page):
    for link in map(urlsplit, links(page)):
        if not link.scheme:
            yield ((ROOT / page).parent / link.path).resolve() if link.path else ROOT / page, link.fragment


@pytest.mark.parametrize("page", PAGES)
def test_links_and_anchors_resolve(page):
    for file, anchor in targets(page):
        assert file.exists(), file
        assert not anchor or anchor in anchors(file)


def test_the_readme_leads_to_every_page():
    assert {ROOT / page for page in PAGES[1:]} <= {file for file, _ in targets("README.md")}


def test_the_manual_names_every_extra_and_no_other():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    text = "".join((ROOT / page).read_text(encoding="utf-8") for page in PAGES)
    named = {
        name for names in re.findall(r"(?:tumorlens|\"\.)\[([\w,]+)\]", text) for name in names.split(",")
    }
    assert named <= set(project["optional-dependencies"])
    table = (ROOT / "docs/install.md").read_text(encoding="utf-8")
    assert set(re.findall(r"^\| `(\w+)`", table, re.MULTILINE)) == set(project["optional-dependencies"])
