"""One bibliographic record, whatever file it came from."""

import html
import re
from typing import NamedTuple

# Only the tags that PubMed and reference managers write, so that "p<0.05 and n>3" survives.
_INLINE = r"i|b|u|em|strong|sup|sub|italic|bold|span|mml:\w+|math|m[a-z]{1,9}"
_TAG = re.compile(rf"</?(?:({_INLINE})|p|br|h[1-6]|DispFormula|jats:\w+)(?:\s[^<>=]*=[^<>]*)?\s?/?>")
# What R, pandas and Scopus put where there is nothing.
_PLACEHOLDERS = {
    "na",
    "n/a",
    "#n/a",
    "nan",
    "null",
    "none",
    "[no abstract available]",
    "no abstract available",
}


class Record(NamedTuple):
    identifier: str
    title: str
    abstract: str
    label: str = ""


def plain_text(marked_up: str) -> str:
    """The text on one line, without markup."""
    bare = _TAG.sub(lambda tag: "" if tag[1] else " ", marked_up)
    text = " ".join(html.unescape(bare).split())
    return "" if text.lower() in _PLACEHOLDERS else text
