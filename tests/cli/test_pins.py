"""The section `requires`, `envrack pin`, and plugins that hide shipped ones."""

import codecs
import json
import random
import re
from resource import RLIMIT_FSIZE

import envrack
import pytest
from support.c_reward import c_reward
from support.cli import trading
from support.processes import MIB, files_in, finish, start

MARKET = trading(data={"bars": {"type": "synthetic", "rows": 30}})


def pays(cli, amount, **options):
    step = f"""for (uint32_t i = lanes->begin; i < lanes->end; ++i)
        ((double*)lanes->columns[0])[i] = {amount};"""
    return MARKET | c_reward(cli, step=step, **options)


def test_a_range_admits_what_it_says(cli):
    manifest = pays(cli, 1, version="1.10.3-rc1")

    def needing(version):
        return manifest | {"requires": {"reward:own": {"version": version, "install": "Ask Al"}}}

    for admits in (">=1.2, <2", "1", "1.10", "1.10.3-rc1", "==1.10.3.0", "> 1.10,<=1.10.3", "!=1"):
        cli(*cli.run_words(needing(admits)))
    for refuses in ("1.1", "<1.9", ">=2", ">=1, !=1.10.3", "==1.10", ">1.10.3"):
        errors = cli.refusal(needing(refuses))
        assert f"needs {refuses}, but" in errors and "1.10.3-rc1" in errors and "Ask Al" in errors
    for malformed in ("", ">=", "^1.2", "~=1", ">=1 <2", ">=x", "1,", ">=1.2.", 1, "1," * 999):
        assert "requires.reward:own.version: expected a range" in cli.refusal(needing(malformed))


@pytest.mark.parametrize(
    ("section", "expected"),
    [
        ([], "requires: expected an object"),
        ({"pnl": {}}, "KIND:NAME"),
        ({"reward:pnl": "1"}, "requires.reward:pnl: expected an object"),
        ({"reward:pnl": {"hash": "abc"}}, "16 digits"),
        ({"reward:pnl": {"instal": ""}}, "'install'"),
    ],
)
def test_a_malformed_pin_is_refused(cli, section, expected):
    assert expected in cli.refusal(MARKET | {"requires": section})


def test_all_missing_plugins_are_named_and_their_advice_is_only_shown(cli):
    needed = {
        "reward:mine": {"install": "touch ran; $(touch ran) \x1b[2J"},
        "feature:other": {"install": "pip install other"},
    }
    errors = cli.refusal(MARKET | {"reward": {"type": "mine"}, "requires": needed})
    assert "touch ran; $(touch ran) \\u001b[2J" in errors and "pip install other" in errors
    assert not (cli.folder / "ran").exists()


def test_a_pinned_hash_refuses_a_rebuild_until_it_is_pinned_again(cli):
    path = cli.write("m.json", pays(cli, 1, version="0.4.1"))
    pins = json.loads(cli("pin", path, "--hash", "--install", "Ask Zoë", "--json").stdout)
    pin = json.loads(path.read_text())["requires"]["reward:own"]
    assert pins == {"changed": True, "requires": {"reward:own": pin}}
    assert (pin["version"], pin["install"]) == (">=0.4.1, <0.5", "Ask Zoë")
    cli("run", path, "--trace", "t.csv")
    env = envrack.make(path)
    env.reset(seed=0)

    pays(cli, 2, version="0.4.2")
    assert "is not the build" in cli("run", path, expect=2).stderr
    assert "not the build that the run used" in cli("run", "--replay", "t.csv.run.json").stderr
    with pytest.raises(envrack.InputError, match="envrack pin"):
        env.reload()
    env.swap("reward.weight", 3)
    assert env.step(0)[1] == 3

    cli("pin", path)
    again = json.loads(path.read_text())["requires"]["reward:own"]
    assert again["hash"] != pin["hash"] and again | {"hash": pin["hash"]} == pin
    env.reload()
    assert env.step(0)[1] == 6
    assert not json.loads(cli("pin", path, "--json").stdout)["changed"]


TEXT = """{\r
\t"description": "café \\"requires\\": {[",  "envrack" : 1.0e0,\r
\t"env": {"type": "trading", "requires": [1, {"a": "}"}]}%s\r
}\r
"""
PINS = ',\r\n\t"requires": {\r\n\t\t"env:trading": {"version": "%s"}\r\n\t}'


@pytest.mark.parametrize(
    ("mark", "encoding"),
    [
        (b"", "utf-8"),
        (codecs.BOM_UTF8, "utf-8"),
        (b"", "cp1252"),
        (codecs.BOM_UTF16_LE, "utf-16-le"),
        (codecs.BOM_UTF16_BE, "utf-16-be"),
        (codecs.BOM_UTF32_LE, "utf-32-le"),
    ],
)
def test_pinning_changes_no_other_byte(cli, mark, encoding):
    for before in ("", PINS % "<0"):
        path = cli.write("real.json", mark + (TEXT % before).encode(encoding))
        path.chmod(0o640)
        link = cli.folder / f"link{len(before)}.json"
        link.symlink_to(path)
        pins = json.loads(cli("pin", link, "--all", "--json").stdout)["requires"]
        after = PINS % pins["env:trading"]["version"]
        assert path.read_bytes() == mark + (TEXT % after).encode(encoding)
        assert link.is_symlink() and path.stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize("seed", range(12))
def test_pinning_any_layout_replaces_one_stretch(cli, seed):
    chance = random.Random(seed)

    def spelt(value):
        blanks = ["".join(chance.choices(" \t\r\n", k=chance.randrange(3))) for _ in range(2)]
        if not isinstance(value, dict):
            return json.dumps(value, ensure_ascii=False).join(blanks)
        members = [
            f"{spelt(key)}:{spelt(value[key])}" for key in chance.sample([*value], len(value))
        ]
        return ("{" + ",".join(members) + "}").join(blanks)

    old = {"requires": {"env:trading": {}}} if seed % 2 else {}
    manifest = MARKET | {"description": "".join(chance.choices('"\\{}[],:é', k=9))} | old
    before = spelt(manifest).replace('"requires"', '"r\\u0065quires"')
    path = cli.write("m.json", before)
    pins = json.loads(cli("pin", path, "--all", "--json").stdout)["requires"]
    after = path.read_bytes().decode()
    assert len(pins) == 5 and json.loads(after) == manifest | {"requires": pins}
    if old:
        head, tail = re.fullmatch(r'(?s)(.*quires"\s*:\s*){.*?}\s*}(.*)', before).groups()
    else:
        head = before.rstrip()[:-1].rstrip()
        tail = before[len(head) :]
    assert after.startswith(head) and after.endswith(tail)


def test_only_what_differs_from_the_base_is_written(cli):
    old = {"reward:own": {"version": "2", "install": "Ask Al"}}
    base = cli.write("base.json", pays(cli, 1) | {"requires": old})
    before = base.read_bytes()
    path = cli.write("m.json", '{"extends": "base.json"}')
    cli("pin", path)
    pinned = '{"extends": "base.json", "requires": {"reward:own": {"version": ">=1, <2"}}}'
    assert (path.read_text(), base.read_bytes()) == (pinned, before)
    cli("run", path)


@pytest.mark.unsanitized("instrumented plugins are larger than the cap on a file's size")
def test_a_failed_pin_leaves_the_file_as_it_was(cli):
    cli.write("large.json", json.dumps(pays(cli, 1)) + " " * 5 * MIB)
    cli.write("unknown.json", MARKET | {"reward": {"type": "gone"}})
    cli.write("shipped.json", MARKET)
    before = files_in(cli.folder)
    full = start(cli, "pin", "large.json", limits={RLIMIT_FSIZE: 4 * MIB})
    assert "writing failed" in finish(full, 1)
    assert "reward.type" in cli("pin", "unknown.json", expect=2).stderr
    assert "--all" in cli("pin", "shipped.json").stdout
    assert files_in(cli.folder) == before


def test_a_plugin_that_hides_a_shipped_component_is_pointed_out_when_it_is_used(cli, caplog):
    manifest = pays(cli, 1, name="pnl")
    del manifest["reward"]  # It is the env's default.
    path = cli.write("m.json", manifest)
    notice = f"'pnl' comes from {cli.folder / 'own.so'}, which hides"
    for command in ("run", "describe"):
        assert notice in json.loads(cli(command, path, "--json").stdout)["notices"][0]
    assert notice in cli("bench", path, "--lanes", 1, "--seconds", 0.001).stderr
    checks = {
        line["check"]: line for line in json.loads(cli("check", path, "--json").stdout)["checks"]
    }
    assert notice in checks["compose"]["detail"] and checks["unload"]["status"] == "ok"

    copy = cli.write("copy.json", manifest)
    assert list(json.loads(cli("pin", copy, "--json").stdout)["requires"]) == ["reward:pnl"]

    other = ["--set", "reward.type=log_return"]
    assert "own.so" not in cli("run", path, *other).stderr
    assert notice in cli("run", path, *other, "--swap", "1:reward.type=pnl").stderr
    env = envrack.make(path, reward="log_return")
    env.reset(seed=0)
    assert "own.so" not in caplog.text
    env.swap("reward", "pnl")
    assert notice in caplog.text
