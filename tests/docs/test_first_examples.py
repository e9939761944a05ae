"""Follows the example with which a page on data, components or live trading starts."""

import pytest
from support.cli import ROOT
from support.markdown import blocks
from support.reader import Reader

REFERENCE = ROOT / "docs/reference"
PAGES = [
    *(f"{name}.md" for name in ("calendars", "data", "formats", "live", "paper")),
    *sorted(f"components/{page.name}" for page in (REFERENCE / "components").glob("*.md")),
    "parameters/README.md",
]


@pytest.mark.parametrize("name", PAGES)
def test_the_first_example(tmp_path, name):
    page = REFERENCE / name
    lines = page.read_text(encoding="utf-8").partition("\n## ")[0].count("\n")
    first = [block for block in blocks(page) if int(block.place.partition(":")[2]) < lines]
    assert any(block.language in ("sh", "python") and not block.mark for block in first)
    Reader(tmp_path).follow(first)
