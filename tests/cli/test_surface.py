"""What cli.md and manifest.md promise. These lists may grow, and never lose a word."""

import json
import re
import subprocess
import sys

import pytest
from support.cli import ENVRACK, ROOT, trading

COMMON = "--set= --plugin-path= --json --help"
OPTIONS = {
    "run": """--episodes= --steps= --policy= --actions= --lanes= --threads= --seed= --setting=
        --trace= --signals= --events= --export= --watch --pace= --swap= --allow=
        --allow-space-change --allow-cold --replay= --checkpoint= --checkpoint-every= --resume=""",
    "bench": "--lanes= --threads= --policy= --seconds= --seed=",
    "list": "",
    "describe": "",
    "data": "--out=",
    "check": "--timeout=",
    "new": "--lang=",
    "examples": "",
    "schema": "",
    "pin": "--hash --all --install=",
    "report": "--out= --lane= --episode=",
}
# These have pages of their own.
PYTHON_OPTIONS = {
    "train": """--out= --steps= --seed= --seeds= --resume --watch --algorithm= --hyper= --network=
        --lanes= --grid= --no-normalize --from= --to= --validation= --test= --walk-forward=
        --anchored --embargo= --validation-episodes= --validate-every= --threads= --device= --ray
        --ray-address= --quiet""",
    "evaluate": "--policy= --from= --to= --seeds= --trials= --no-random --out=",
    "collect": """--out= --policy= --episodes= --seed= --lanes= --max-episode-steps= --flatten
        --signals=""",
    "gap": "--journal= --simulated=",
}

SIGNAL = "name:str type:str shape:list flags:list writer:str description:str"
COMPONENT = "kind:str name:str version:str path:str summary:str"
# By command, and then by the path to an object: its keys and their types.
RESULTS = {
    "run m.json": {
        "": """episodes:int steps:int lanes:int seed:int policy:str swaps:int seconds:float
            interrupted:bool notices:list end_reasons:dict results:dict""",
        "results": "return:dict length:dict",
        "results.return": "mean:float std:float min:float max:float",
    },
    "bench m.json --lanes 1 --seconds 0.001": {
        "": """steps_per_second:float steps:int seconds:float lanes:int threads:int vectors:str
            bytes_per_lane:int"""
    },
    "list": {"0": f"{COMPONENT} hides:list"},
    "describe window": {"": f"{COMPONENT} parameters:dict"},
    "describe m.json": {
        "": """manifest:dict live:bool notices:list tables:dict observation_space:dict
            action_space:dict signals:list""",
        "tables.bars": "rows:int columns:list first:str last:str period:str",
        "observation_space.account": f"{SIGNAL} labels:list",
        "action_space.action": f"{SIGNAL} low:float high:float categories:list",
        "signals.0": SIGNAL,
    },
    "data bars.csv": {
        "": """rows:int period:str dates_only:bool live:bool notices:list first:str last:str
            columns:list""",
        "columns.0": "name:str holds:str width:int labels:list has_gaps:bool",
    },
    "check m.json": {
        "": "passed:bool checks:list",
        "checks.0": "subject:str check:str status:str detail:str",
    },
    "new reward r": {"": "kind:str name:str folder:str files:list"},
    "examples": {"": "folder:str files:list"},
    "pin m.json --all": {"": "changed:bool requires:dict"},
    "report t.csv --out t.html": {"": "out:str"},
}
TYPES = {kind.__name__: kind for kind in (str, int, bool, list, dict)} | {"float": int | float}
PAGE = (ROOT / "docs/reference/cli.md").read_text()


def call(cli, command, *words):
    program = (
        [sys.executable, "-m", "envrack._report"] if command == "report" else [ENVRACK, command]
    )
    return subprocess.run([*program, *words], cwd=cli.folder, capture_output=True, text=True)


def options_in(text, opening):
    """With "=" after one that takes a value."""
    found = re.findall(rf"^{opening}(--[a-z-]+)( [A-Z])?", text, re.MULTILINE)
    return {name + "=" * bool(value) for name, value in found}


def section(heading):
    return PAGE.partition(f"# {heading}\n")[2].partition("\n#")[0]


@pytest.mark.parametrize("command", OPTIONS)
def test_the_help_and_the_page_have_the_promised_options(cli, command):
    offered = options_in(call(cli, command, "--help").stdout, "  (?:-h, )?")
    assert offered == set(f"{OPTIONS[command]} {COMMON}".split())
    assert offered == options_in(section(command) + section("Every command"), r"\| `")


@pytest.mark.parametrize("command", PYTHON_OPTIONS)
def test_a_command_in_python_has_the_promised_options(cli, command):
    offered = options_in(call(cli, command, "--help").stdout, "  (?:-h, )?")
    assert offered == set(f"{PYTHON_OPTIONS[command]} {COMMON}".split())


@pytest.mark.parametrize("words", ["list --js", "run m.json --epis 1", "report t --out x --lan 1"])
def test_no_abbreviation_is_taken(cli, words):
    done = call(cli, *words.split())
    assert done.returncode == 2 and re.search("unknown option|unrecognized", done.stderr)


@pytest.mark.parametrize("words", RESULTS)
def test_the_json_and_the_page_have_the_promised_keys(cli, words):
    cli.write_bars(range(100, 140))
    cli("run", cli.write("m.json", trading()), "--trace", "t.csv")
    result = json.loads(call(cli, *words.split(), "--json").stdout)
    rows = re.findall(rf"^\| `{words.split()[0]}\b.*", section("JSON"), re.MULTILINE)
    for path, promised in RESULTS[words].items():
        found = result
        for step in filter(None, path.split(".")):
            found = found[int(step) if step.isdigit() else step]
        for key, kind in (word.split(":") for word in promised.split()):
            assert isinstance(found[key], TYPES[kind]), key
            assert f"`{key}`" in "".join(rows)


def test_a_bare_name_means_what_it_did_before_other_kinds_took_it(cli):
    done = cli("describe", "formula", "--json")
    assert json.loads(done.stdout)["kind"] == "reward" and "policy:formula" in done.stderr
    text = cli("describe", "formula").stdout
    assert text.startswith(cli("describe", "reward:formula").stdout) and "policy formula" in text


def test_json_describes_one_component(cli):
    assert "env:relative_alpha" in cli("describe", "relative_alpha", "--json", expect=2).stderr
    assert json.loads(cli("describe", "reward:relative_alpha", "--json").stdout)["kind"] == "reward"


def test_the_manifest_and_its_page_have_the_promised_keys(cli):
    sections = "envrack description plugin_paths data env action exchange features reward serve"
    sections += " guard extends requires intended_leaks policy persist"
    page = (ROOT / "docs/reference/manifest.md").read_text()
    listed = re.findall(r"^\| `(\w+)` \|", page, re.MULTILINE)
    assert sorted(listed) == sorted(f"{sections} version inputs observe name weight".split())
    for place, keys in {
        "": sections,
        "reward.": "type version inputs name weight",
        "features.account.": "type version inputs observe",
    }.items():
        refusal = cli.refusal(trading(reward={"type": "pnl"}), None, "--set", f"{place}x=1")
        assert set(keys.split()) <= set(refusal.partition("Allowed: ")[2].strip().split(", "))


def test_the_page_has_every_variable_that_is_read():
    read = {
        name
        for pattern in ("*.cpp", "*.py")
        for path in (ROOT / "framework").rglob(pattern)
        for name in re.findall(
            r'(?:getenv|environ\.get|paths_in_variable)\(L?"(ENVRACK_\w+)', path.read_text()
        )
    }
    assert read == set(re.findall(r"`(ENVRACK_\w+)`", section("Variables")))
