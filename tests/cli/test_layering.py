"""The host and the general Python know no domain, and plugins use the SDK alone."""

import ast
import json
import re
import subprocess
from pathlib import Path

import pytest
from support.cli import BUILD, ENVRACK, ROOT

DOMAIN = re.compile(
    r"\b(trading|trades?|prices?|equity|pnl|sharpe|leverage|portfolio|ohlcv?|molecules?|torsions?)\b",
    re.IGNORECASE,
)


def sources(folder):
    found = [
        path for path in (ROOT / folder).rglob("*") if path.suffix in (".c", ".h", ".cpp", ".hpp")
    ]
    assert found
    return found


def test_the_host_holds_no_word_of_a_domain():
    found = {
        f"{path.relative_to(ROOT)}: {word}"
        for path in sources("framework")
        for word in DOMAIN.findall(path.read_text().replace("_", " "))
    }
    assert not found


def test_the_host_links_no_plugin():
    needed = subprocess.run(["ldd", ENVRACK], capture_output=True, text=True, check=True).stdout
    assert str(BUILD) not in needed


def is_allowed(target, source, root):
    """Anything outside the tree is a third party's."""
    parts = source.relative_to(root).parts
    own = source.parent if parts[0] == "sdk" else root.joinpath(*parts[:3])
    homes = [root / "sdk" / "include", own]
    return root not in target.parents or any(target.is_relative_to(home) for home in homes)


def stray_includes(source, root=ROOT):
    """Those that could reach a file of this tree beyond the SDK and the plugin's own folder."""
    for line in re.findall(r"^\s*#\s*include\w*\s*(.*)", source.read_text(), re.MULTILINE):
        name = re.match(r'["<](.+?)[">]', line)
        if not name:
            yield line  # A macro could name anything.
            continue
        folders = [source.parent, root / "sdk" / "include", root, *root.glob("[!.]*/")]
        found = [(folder / name[1]).resolve() for folder in folders if (folder / name[1]).is_file()]
        if found and not is_allowed(found[0], source, root):
            yield name[1]


def test_plugins_include_only_the_sdk_and_their_own_files():
    files = sources("plugins") + sources("examples") + sources("sdk")
    assert [(path, name) for path in files for name in stray_includes(path)] == []


@pytest.mark.parametrize(
    ("line", "strays"),
    [
        ("#include <envrack/envrack.h>", 0),
        ("#include <vector>", 0),
        ('#include "own.hpp"', 0),
        ('#include "runtime/rack.hpp"', 1),
        ("  #  include <runtime/rack.hpp>", 1),
        ('#include "../../../framework/runtime/rack.hpp"', 1),
        ("#include <envrack/../../../framework/runtime/rack.hpp>", 1),
        ('#include "../other/theirs.hpp"', 1),
        ('#include "support/helper.hpp"', 1),
        ("#include SOME_MACRO", 1),
    ],
)
def test_a_stray_include_is_noticed(cli, line, strays):
    for name in (
        "sdk/include/envrack/envrack.h",
        "framework/runtime/rack.hpp",
        "tests/support/helper.hpp",
        "plugins/envs/other/theirs.hpp",
        "plugins/envs/mine/own.hpp",
    ):
        cli.write(name, "")
    source = cli.write("plugins/envs/mine/mine.cpp", line + "\n")
    assert len(list(stray_includes(source, cli.folder))) == strays


def test_plugins_are_built_with_nothing_of_the_host():
    """A plugin that linked one of the host's targets would get its include folder."""
    commands = json.loads((BUILD / "compile_commands.json").read_text())
    ours = [one for one in commands if ROOT / "plugins" in Path(one["file"]).parents]
    assert ours
    for one in ours:
        for folder in re.findall(r" -(?:I|isystem|iquote|include) ?(\S+)", one["command"]):
            assert is_allowed(Path(folder).resolve(), Path(one["file"]), ROOT), one["file"]


def test_plugins_and_examples_use_no_detail():
    folders = ["plugins", "examples", "sdk/templates", "tests/compatibility"]
    files = [path for folder in folders for path in sources(folder)]
    detail = re.compile(r"detail(::|/)|ENVRACK_DETAIL")
    assert [path for path in files if detail.search(path.read_text())] == []


PACKAGE = ROOT / "framework/python/envrack"
PYTHON_DOMAIN = re.compile(
    DOMAIN.pattern + r"|\b(markets?|simulated|relative alpha|buy and hold|drawdowns?|sortino|calmar"
    r"|funding|fees?|turnover|slippage|stocks?|bullish|bearish|conformers?)\b",
    re.IGNORECASE,
)
# Released names and the places where pickles look for them, with the words that each may use.
RELEASED = {
    "__init__.py": {"trading", "sharpe", "sortino", "drawdown"},
    "_history.py": {"price", "fee"},  # The columns of History.fills.
    "_lane_reward.py": {"trading"},
}
MAY_IMPORT_A_DOMAIN = {"__init__.py", "_lane_reward.py"}


def general_files(package):
    """`_helper` is left out, as it is the Python half of the plugin that reads files."""
    for path in sorted(package.rglob("*")):
        name = path.relative_to(package).as_posix()
        is_source = path.suffix in (".py", ".pyi", ".html", ".css", ".js")
        if is_source and not re.match(r"_helper/|_domains/\w+/", name):
            yield name, path.read_text()


def domain_words(package):
    for name, text in general_files(package):
        apart = re.sub(r"_|(?<=[a-z])(?=[A-Z])", " ", text)
        words = {match[0].lower() for match in PYTHON_DOMAIN.finditer(apart)}
        yield from (f"{name}: {word}" for word in words - RELEASED.get(name, set()))


def domain_imports(package):
    """Whatever the domain is called, and also where the import is spelt as text."""
    domains = "|".join(path.parent.name for path in package.glob("_domains/*/__init__.py"))
    for name, text in general_files(package):
        if name in MAY_IMPORT_A_DOMAIN or not name.endswith((".py", ".pyi")):
            continue
        for node in ast.walk(ast.parse(text)):
            targets = [node.value] if isinstance(node, ast.Constant) else []
            if isinstance(node, ast.Import | ast.ImportFrom):
                level = getattr(node, "level", 0)
                base = [*name.split("/")[:-level], getattr(node, "module", None)]
                targets = [".".join(filter(None, [*base, alias.name])) for alias in node.names]
            for target in targets:
                if re.search(rf"\b_domains\.({domains})\b", str(target)):
                    yield f"{name}: {target}"


def test_the_general_python_holds_no_word_of_a_domain():
    assert list(domain_words(PACKAGE)) == []


def test_the_general_python_reaches_a_domain_only_through_the_hook():
    assert list(domain_imports(PACKAGE)) == []


@pytest.mark.parametrize(
    ("name", "text", "words", "imports"),
    [
        ("_train/new.py", "from .._domains import part_of", 0, 0),
        ("_train/new.py", "from .._domains import games", 0, 1),
        ("_saved/deep/new.py", "from ..._domains.games.rules import score", 0, 1),
        ("_evaluate/new.py", "def f():\n    import envrack._domains.games as g", 0, 1),
        ("_evaluate/new.py", "import_module('envrack._domains.games')", 0, 1),
        ("_domains/__init__.py", "from . import games", 0, 1),
        ("_serve/new.py", "if kind == 'relative_alpha': pass", 1, 0),
        ("_evaluate/new.py", "class BestSharpeRatio: pass", 1, 0),
        ("_report/new.html", "<h2>Equity</h2>", 1, 0),
        ("_history.py", "# The price, and then the leverage.", 1, 0),
        ("_domains/games/rules.py", "from .._domains.games import equity", 0, 0),
    ],
)
def test_a_domain_in_the_general_python_is_noticed(cli, name, text, words, imports):
    cli.write("_domains/games/__init__.py", "")
    cli.write(name, text)
    assert len(list(domain_words(cli.folder))) == words
    assert len(list(domain_imports(cli.folder))) == imports
