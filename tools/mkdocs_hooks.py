"""Makes the pages work in the site as they do on GitHub.

A link may lead out of docs/, to a file or a folder of the repository. Each such target becomes a
page under source/. Headings get the anchors that GitHub gives them.
"""

import posixpath
import re
import subprocess
from collections import Counter
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from pygments.lexers import find_lexer_class_for_filename

ROOT = Path(__file__).resolve().parents[1]
# Code comes first, so that what looks like a link in it is passed over.
CODE_OR_LINK = re.compile(r"(`+)(?s:.*?)\1|(?<=\]\()(?P<path>[^)#:\s]+)(?=[)#])")
UNSEARCHED = "---\nsearch:\n  exclude: true\n---\n"

slugs: Counter[str] = Counter()


def github_slug(heading: str, separator: str) -> str:
    slug = re.sub(r"[^\w -]", "", heading.lower()).replace(" ", separator)
    slugs[slug] += 1
    return slug if slugs[slug] == 1 else f"{slug}{separator}{slugs[slug] - 1}"


def repository_paths() -> set[str]:
    """The files that are neither hidden nor ignored by git, and their folders."""
    words = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    names = subprocess.check_output(words, cwd=ROOT, text=True).split("\0")
    files = [Path(name) for name in names if (ROOT / name).is_file()]
    files = [file for file in files if not any(part.startswith(".") for part in file.parts)]
    return {path.as_posix() for file in files for path in (file, *file.parents[:-1])}


def page_of(path: str) -> str:
    """Where a path of the repository is in the site."""
    return path.removeprefix("docs/") if path.startswith("docs/") else f"source/{path}.md"


def markdown_of(path: str, known: set[str]) -> str:
    """A page for a file or a folder, with links as a file in its place would have them."""
    if (ROOT / path).is_dir():
        inside = sorted(Path(other) for other in known if posixpath.dirname(other) == path)
        items = "".join(f"- [`{item.name}`]({item.parent.name}/{item.name})\n" for item in inside)
        return f"{UNSEARCHED}# `{path}`\n\n{items}"
    try:
        text = (ROOT / path).read_text(encoding="utf-8")
    except UnicodeDecodeError:
        return f"{UNSEARCHED}# `{path}`\n\nThis file is not text. It is in the repository.\n"
    if path.endswith(".md"):
        return text
    lexer = find_lexer_class_for_filename(Path(path).name)
    fence = "```" + max(re.findall("`+", text), key=len, default="")
    language = lexer.aliases[0] if lexer else "text"
    return f"{UNSEARCHED}# `{path}`\n\n{fence}{language}\n{text.rstrip()}\n{fence}\n"


def relinked(text: str, path: str, known: set[str], targets: set[str]) -> str:
    """Points the links of `path` at the site's pages, and adds what they lead to to `targets`."""

    def relink(found: re.Match[str]) -> str:
        target = posixpath.normpath(posixpath.join(posixpath.dirname(path), found["path"] or ""))
        if not found["path"] or target not in known:
            return found[0]  # MkDocs reports a broken link.
        targets.add(target)
        return posixpath.relpath(page_of(target), posixpath.dirname(page_of(path)) or ".")

    return CODE_OR_LINK.sub(relink, text)


def on_config(config: MkDocsConfig) -> None:
    config.mdx_configs["toc"]["slugify"] = github_slug


def on_files(files: Files, config: MkDocsConfig) -> None:
    known = repository_paths()
    targets: set[str] = set()
    for file in files.documentation_pages():
        file.content_string = relinked(file.content_string, f"docs/{file.src_uri}", known, targets)
    while targets:
        path = targets.pop()
        if not path.startswith("docs/") and page_of(path) not in files.src_uris:
            text = relinked(markdown_of(path, known), path, known, targets)
            files.append(File.generated(config, page_of(path), content=text))


def on_page_markdown(markdown: str, **_: object) -> None:
    slugs.clear()
