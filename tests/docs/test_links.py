"""Links and anchors in all Markdown files lead somewhere, and every page is linked to."""

import re
from collections import Counter

from support.cli import ROOT
from support.markdown import PAGES, prose


def anchors(page):
    """The names that GitHub gives to the headings."""
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    names = Counter(re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings)
    return {f"{name}-{i}" if i else name for name, count in names.items() for i in range(count)}


def links(page):
    """The file and the anchor of each link within the project."""
    for target in re.findall(r"\]\(([^)\s]+)", re.sub(r"`[^`\n]*`", "", prose(page))):
        if not re.match(r"\w+:", target):
            path, _, anchor = target.partition("#")
            yield (page.parent / path).resolve() if path else page, anchor


def test_links_resolve():
    found = [(page, *link) for page in PAGES for link in links(page)]
    assert any(anchor for _, _, anchor in found)
    broken = [
        f"{page.relative_to(ROOT)}: {path.name}#{anchor}"
        for page, path, anchor in found
        if not path.exists() or (anchor and anchor not in anchors(path))
    ]
    assert not broken, "\n".join(broken)


def test_the_guide_to_the_kit_names_every_header():
    include = ROOT / "sdk" / "include" / "envrack"
    headers = {
        path.name
        for kit in ("kit", "trading", "live", "conformer")
        for path in (include / kit).glob("*.h*")
    }
    assert (
        set(re.findall(r"`(\w+\.h(?:pp)?)`", (ROOT / "docs/reference/kit.md").read_text()))
        == headers
    )


def test_every_page_of_the_manual_is_linked_to():
    linked = {path for page in PAGES for path, _ in links(page) if path != page}
    assert set((ROOT / "docs").rglob("*.md")) - linked == set()


def test_every_dev_command_that_is_named_exists():
    texts = [page.read_text(encoding="utf-8") for page in PAGES]
    named = {name for text in texts for name in re.findall(r"\./dev\s+([a-z][a-z-]*)", text)}
    assert named - {path.name for path in (ROOT / "tools" / "dev").iterdir()} == {"help"}
