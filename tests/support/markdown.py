"""Reads the project's Markdown."""

import re
from typing import NamedTuple

from support.cli import ROOT

FOLDERS = ["docs", "examples", "framework", "plugins", "sdk", "tests", "tools"]
PAGES = [*ROOT.glob("*.md"), *(p for name in FOLDERS for p in (ROOT / name).rglob("*.md"))]
FENCED = re.compile(
    r"^(?:<!-- test: (?P<mark>[^\n]*) -->\n)?(?P<indent> *)(?P<fence>`{3,}|~{3,})(?P<language>.*)\n"
    r"(?P<text>(?:.*\n)*?) *(?P=fence)$",
    re.MULTILINE,
)


class Block(NamedTuple):
    place: str
    language: str
    text: str
    mark: str  # From a comment `<!-- test: MARK -->` on the line before.


def blocks(page):
    """The fenced blocks of a file, in order."""
    whole = page.read_text(encoding="utf-8")
    return [
        Block(
            f"{page.name}:{len(whole[: found.start('language')].splitlines())}",
            found["language"],
            re.sub(f"(?m)^{found['indent']}", "", found["text"]),
            found["mark"] or "",
        )
        for found in FENCED.finditer(whole)
    ]


def prose(page):
    return FENCED.sub("", page.read_text(encoding="utf-8"))
