"""Manifests that extend others."""

import json
import pickle
import shutil

import envrack
import pytest
from support.c_reward import c_reward
from support.cli import read_csv, trading
from support.watched import Watched

MARKET = trading(
    data={"bars": {"type": "synthetic", "rows": 100_000}},
    env={"type": "trading", "episode": {"start": "random", "steps": 50}},
    exchange={"type": "simulated", "fee": 0.001, "cash": 500},
    features={"market": {"type": "window", "length": 4}, "account": {"type": "account"}},
    reward={"type": "sharpe", "window": 20},
)


def whole(cli, manifest, *options):
    path = cli.write("m.json", manifest)
    return json.loads(cli("describe", path, "--json", *options).stdout)["manifest"]


def test_it_equals_the_manifest_that_is_written_out(cli):
    cli.write("base.json", MARKET | {"$schema": "schema.json"})
    changes = {
        "env": {"episode": {"steps": 7}},
        "action": {"levels": [1, 0.5]},
        "exchange": {"type": "simulated", "fee": None, "leverage": None},
        "features": {"market": None, "more": {"type": "window", "length": 2}},
        "reward": {"type": "log_return"},
    }
    written_out = MARKET | {
        "env": {"type": "trading", "episode": {"start": "random", "steps": 7}},
        "action": {"type": "levels", "levels": [1, 0.5]},
        "exchange": {"type": "simulated", "cash": 500},
        "features": {"account": {"type": "account"}, "more": {"type": "window", "length": 2}},
        "reward": {"type": "log_return"},
    }
    merged = whole(cli, {"$schema": "x", "extends": "base.json"} | changes)
    assert merged == whole(cli, written_out)
    assert list(merged["features"]) == ["account", "more"]


def test_a_new_source_stays_before_the_one_that_reads_it(cli):
    cli.write("base.json", MARKET)
    past, more = {"type": "synthetic", "rows": 900}, {"type": "synthetic", "rows": 9}
    data = {"past": past, "bars": {"type": "replay", "table": "past"}, "more": more}
    merged = whole(cli, {"extends": "base.json", "data": data, "env": {"episode": None}})
    assert list(merged["data"]) == ["past", "bars", "more"]


def test_a_later_base_wins_and_a_shared_one_undoes_nothing(cli):
    cli.write("base.json", MARKET)
    cli.write("a.json", {"extends": "base.json", "exchange": {"fee": 0.002, "leverage": 2}})
    cli.write("sub/b.json", {"extends": "../base.json", "exchange": {"leverage": 3}})
    cli.write("c.json", {"reward": None})
    merged = whole(cli, {"extends": ["a.json", "sub/b.json", "c.json"]}, "--set", "exchange.cash=9")
    assert [merged["exchange"][key] for key in ("fee", "leverage", "cash")] == [0.002, 3, 9]
    assert merged["reward"]["type"] == "pnl"


@pytest.mark.parametrize(
    ("base", "own", "expected"),
    [
        ({}, {"extends": "gone.json"}, "m.json: extends: there is no file 'gone.json'"),
        ({"extends": "sub"}, {}, "base.json: extends: there is no file 'sub'"),
        ({}, {"extends": "m.json"}, "cycle: m.json extends m.json"),
        ({"extends": "sub/../m.json"}, {}, "m.json extends base.json extends m.json"),
        ({"extends": [1]}, {}, "base.json: extends: expected a path"),
        ({}, {"extends": {"path": "base.json"}}, "m.json: extends: expected a path"),
        ({"envrack": 2}, {"envrack": 1}, "base.json: envrack: this release reads"),
        ({"rewards": {}}, {}, "base.json: rewards: unknown key"),
        ({}, {"rewards": None}, "m.json: rewards: unknown key"),
        ({}, {"features": {"markt": None}}, "m.json: features.markt: nothing to remove"),
        ({}, {"exchange": {"fe": None}}, "m.json: exchange.fe: unknown key"),
        ({}, {"env": {"episode": {"too": None}}}, "m.json: env.episode.too: unknown key"),
        ({"reward": [{"type": "pnl"}]}, {"reward": {"weight": 2}}, "m.json: reward: its base has"),
        ({"reward": {"type": "pnl", "x": 1}}, {"reward": {"weight": 2}}, "base.json: reward.x:"),
        ({"reward": {"type": "pnl"}}, {"reward": {"weight": "x"}}, "m.json: reward.weight:"),
        ({}, {"reward": {"window": "x"}}, "m.json: reward.window:"),
        ({"reward": [{"type": "pnl"}, {"type": "x"}]}, {}, "base.json: reward.1.type:"),
        ({"data": {"bars": {"type": "bars", "path": "x"}}}, {}, "base.json: data.bars.path:"),
        ({"plugin_paths": ["x"]}, {}, "base.json: plugin_paths:"),
    ],
)
def test_a_refusal_names_the_file_at_fault(cli, base, own, expected):
    (cli.folder / "sub").mkdir()
    cli.write("base.json", MARKET | base)
    cli.write("m.json", {"extends": "base.json"} | own)
    errors = cli("run", "m.json", expect=2).stderr.replace(f"{cli.folder}/", "")
    assert expected in errors and " and " not in errors.split(": ")[1]


def test_no_file_is_blamed_for_an_edit(cli):
    cli.write("base.json", MARKET)
    for edit in ("exchange.fee=x", "extends=base.json", "extends=null"):
        errors = cli.refusal({"extends": "base.json"}, None, "--set", edit)
        assert errors.startswith(f"error: {edit.partition('=')[0]}: ")


def test_the_limits_on_bases(cli):
    cli.write("0.json", MARKET)
    for level in range(1, 65):
        cli.write(f"{level}.json", {"extends": f"{level - 1}.json"})
    many = [f"{level}.json" for level in range(65)]
    for most, more in (("15.json", "16.json"), (many[:-1], many)):
        assert whole(cli, {"extends": most})["exchange"]["cash"] == 500
        assert "limit of 64 bases, 16 deep" in cli.refusal({"extends": more})


def test_a_base_is_not_overwritten(cli):
    cli.write("base.json", MARKET)
    assert "already reads" in cli.refusal({"extends": "base.json"}, None, "--trace", "base.json")


# It pays 100 a + 10 b + c, which it reads from the files that it is given and one of its own.
READER = r"""
static double number_in(const envrack_host* host, const char* path) {
  double number = -1000;
  FILE* file = fopen(host->resolve_path(host, path), "r");
  if (file != NULL && fscanf(file, "%lf", &number)) fclose(file);
  return number;
}
"""
READS = """char inside[99];
  snprintf(inside, sizeof inside, "%s/n.txt", host->parameter(host, "b")->text);
  double* pay = *out = malloc(sizeof *pay);
  *pay = 100 * number_in(host, host->parameter(host, "a")->text) + 10 * number_in(host, inside) +
         number_in(host, "own.txt");
  const envrack_value* also = host->parameter(host, "also");
  if (also != NULL) *pay += number_in(host, also->text);"""


@pytest.fixture
def family(cli):
    """Two folders with files of the same names. Those of `base` hold 1, and those of `run` 2."""
    c_reward(
        cli,
        above=READER,
        create=READS,
        step="((double*)lanes->columns[0])[0] = *(const double*)model;",
        fields=r'.schema = "{\"additionalProperties\": true}", .destroy = free',
    )
    for folder, number in (("base", 1), ("run", 2)):
        cli.write_bars([number] * 9, f"{folder}/bars.csv")
        for name in ("a.txt", "d/n.txt", "own.txt"):
            cli.write(f"{folder}/{name}", str(number))
    shutil.move(cli.folder / "own.so", cli.folder / "base")
    reward = [{"type": "own", "a": "a.txt", "b": "d"}]
    base = trading(plugin_paths=["own.so"], reward=reward[0])
    cli.write("base/list.json", base | {"reward": [{"type": "pnl"}, *reward]})
    return cli.write("base/base.json", base)


@pytest.mark.parametrize(
    ("own", "edits", "price", "pay"),
    [
        ({}, [], 1, 111),
        ({"data": {"bars": {"path": "bars.csv"}}}, [], 2, 111),
        ({"reward": {"type": "own", "a": "a.txt"}}, [], 1, 211),
        ({"reward": {"b": "./d"}}, [], 1, 121),
        ({"reward": {"also": "a.txt"}}, [], 1, 113),
        ({}, ["data.bars.path=bars.csv", "reward.a=a.txt"], 2, 211),
        ({"extends": "../base/list.json"}, ["reward.own.b=d", "reward.pnl=null"], 1, 121),
    ],
)
def test_each_path_starts_at_the_file_that_states_it(cli, family, own, edits, price, pay):
    cli.write("run/m.json", {"extends": "../base/base.json"} | own)
    cli("run", "run/m.json", "--trace", "t.csv", *(f"--set={edit}" for edit in edits))
    last = read_csv(cli.folder / "t.csv")[-1]
    assert (last["price"], last["reward"]) == (price, pay)


def test_the_described_manifest_names_the_same_files(cli, family):
    cli.write("run/m.json", {"extends": "../base/base.json", "reward": {"also": "a.txt"}})
    described = json.loads(cli("describe", "run/m.json", "--json").stdout)["manifest"]
    assert described["data"]["bars"]["path"] == str(cli.folder / "base/bars.csv")
    assert described["plugin_paths"] == [str(cli.folder / "base/own.so")]
    paths = [described["reward"][key] for key in ("a", "b", "also")]
    assert paths == [str(cli.folder / "base/a.txt"), str(cli.folder / "base/d"), "a.txt"]


def test_equal_paths_that_cannot_be_told_apart_are_refused(cli):
    create = 'host->resolve_path(host, "a.txt");'
    schema = r'.schema = "{\"additionalProperties\": true}"'
    own = c_reward(cli, create=create, fields=schema)
    cli.write("sub/base.json", MARKET | {"reward": {"type": "own", "a": "a.txt"}})
    own |= {"extends": "sub/base.json", "reward": {"b": "a.txt"}}
    assert "give one of them as an absolute path" in cli.refusal(own)


def test_a_record_replays_its_swaps_without_the_bases(cli, family):
    cli.write("run/m.json", {"extends": "../base/base.json"})
    swaps = ["--swap", "2:reward.weight=2", "--swap", "4:reward.a=a.txt"]
    cli("run", "run/m.json", "--trace", "t.csv", "--steps", 5, *swaps)
    assert [row["reward"] for row in read_csv(cli.folder / "t.csv")] == [0, 111, 111, 222, 222, 422]
    family.unlink()
    (cli.folder / "run/m.json").unlink()
    cli("run", "--replay", "t.csv.run.json", "--trace", "again.csv")
    assert (cli.folder / "again.csv").read_bytes() == (cli.folder / "t.csv").read_bytes()


def test_watch_takes_up_an_edited_base(cli):
    cli.write("base.json", MARKET | {"reward": {"type": "pnl"}})
    run = Watched(cli, {"extends": "base.json"})
    run.replace("base.json", "{")
    run.expect("base.json: not valid JSON")
    run.replace("base.json", MARKET | {"reward": {"type": "pnl", "weight": 2}})
    run.expect("swapped: ")
    (cli.folder / "base.json").unlink()
    run.expect("there is no file 'base.json'")
    last = run.stop()[-1]
    assert last["reward"] == 2 * last["reward.pnl"]
    record = json.loads((cli.folder / "t.csv.run.json").read_text())
    assert record["swaps"][-1]["set"]["reward"]["weight"] == 2


def test_a_dict_extends_a_file_and_reloads_and_pickles(cli, family, monkeypatch):
    monkeypatch.chdir(cli.folder / "run")
    env = envrack.make({"extends": "../base/base.json", "reward": {"a": "a.txt"}})
    env.reset(seed=0)
    monkeypatch.chdir(cli.folder)
    assert env.step(0)[1] == 211
    base = json.loads(family.read_text())
    cli.write(family, base | {"reward": base["reward"] | {"weight": 2}})
    env.reload()
    assert env.step(0)[1] == 422
    pickled = pickle.dumps(env)
    family.unlink()
    assert pickle.loads(pickled).step(0)[1] == 422
    with pytest.raises(envrack.InputError, match=r"base\.json"):
        env.reload()


def test_a_frame_stands_in_for_the_file_of_a_base(cli, family):
    import pandas

    frame = pandas.read_csv(cli.folder / "run/bars.csv", index_col=0, parse_dates=True)
    for env in (
        envrack.make({"extends": family, "data": {"bars": frame}}),
        envrack.make({"extends": family}, data={"bars": frame}),
        envrack.make(
            {"extends": family, "data": {"bars": {"path": [cli.folder / "run/bars.csv"]}}}
        ),
    ):
        env.reset(seed=0)
        assert env.signal("price") == 2


@pytest.mark.parametrize(
    ("base", "swap"),
    [
        ("base", 'reward={"type": "formula", "expression": "1 / (step - 3)"}'),
        ("list", 'reward.1={"type": "formula", "expression": "1 / (step - 3)"}'),
        ("list", 'reward.0={"type": "formula", "expression": "1 / (step - 3)"}'),
        ("list", 'reward.2={"type": "formula", "expression": "1 / (step - 3)"}'),
    ],
)
def test_a_revert_reads_the_files_that_the_base_named(cli, family, base, swap):
    cli.write("run/m.json", {"extends": f"../base/{base}.json", "guard": {"on_failure": "revert"}})
    words = ["--trace", "t.csv", "--steps", 5, "--swap", f"1:{swap}", "--set", "guard.trial=false"]
    assert "is undone" in cli("run", "run/m.json", *words).stderr
    assert [row["reward.own"] for row in read_csv(cli.folder / "t.csv")[-2:]] == [111, 111]


def test_a_whole_base_keeps_a_parameter_that_is_null(cli):
    schema = r'.schema = "{\"properties\": {\"cap\": {\"default\": 5}}}"'
    base = MARKET | c_reward(cli, fields=schema) | {"reward": {"type": "own", "cap": None}}
    cli.write("base.json", base)
    assert whole(cli, {"extends": "base.json"}) == whole(cli, base)
    assert whole(cli, base)["reward"]["cap"] is None
    assert whole(cli, {"extends": "base.json", "reward": {"cap": None}})["reward"]["cap"] == 5
