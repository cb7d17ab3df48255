"""The manual's code blocks and commands, taken from its Markdown."""

import re
import shlex
from pathlib import Path
from typing import NamedTuple

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = [
    path.relative_to(ROOT).as_posix() for path in (ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md")))
]
_OURS = re.compile(r"(tumorlens \S|kedro run|python -m tumorlens)")


class Command(NamedTuple):
    words: tuple[str, ...]
    inline: bool  # in a sentence or table, where it may be only the start of a command

    def __str__(self):
        return " ".join(self.words)


def tokens(page):
    for token in MarkdownIt().enable("table").parse((ROOT / page).read_text(encoding="utf-8")):
        yield token
        yield from token.children or ()


def blocks(page, *languages):
    return [token.content for token in tokens(page) if token.type == "fence" and token.info in languages]


def commands(page):
    """The page's commands of this project, in order."""
    lines = [
        (line, False)
        for block in blocks(page, "", "bash", "sh")
        for line in re.split(r"\n|&&", block.replace("\\\n", " "))
    ]
    lines += [(token.content, True) for token in tokens(page) if token.type == "code_inline"]
    return [
        Command(tuple(word for word in shlex.split(line, comments=True) if word != "$@"), inline)
        for line, inline in lines
        if _OURS.match(line.strip())
    ]
