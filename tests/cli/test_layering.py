"""The host knows no domain and links no plugin, and plugins use the SDK alone."""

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
