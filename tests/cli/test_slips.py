"""Plausible slips, which must neither pass in silence nor cost the user a file."""

import json
import shlex

import pytest
from support.c_reward import c_reward
from support.cli import trading

MARKET = trading(
    data={"bars": {"type": "synthetic", "rows": 50}},
    reward=[{"type": "pnl"}, {"type": "log_return"}],
)


@pytest.mark.parametrize("folder", ["prices", "prices/", "./prices/."])
def test_no_output_replaces_a_file_of_a_data_folder(cli, folder):
    bars = cli.write_bars([100, 101, 102], "prices/ACME.csv")
    before = bars.read_bytes()
    manifest = trading(data={"bars": {"type": "bars", "path": folder}})
    for option in ("--trace", "--events"):
        assert "a folder that this command reads" in cli.refusal(manifest, None, option, bars)
    assert "this command reads" in cli("data", folder, "--out", bars, expect=2).stderr
    assert bars.read_bytes() == before
    assert list(bars.parent.iterdir()) == [bars]


@pytest.mark.parametrize("option", [["--set", "{}"], ["--swap", "1:{}"]])
@pytest.mark.parametrize(
    ("path", "advice"), [("features.acount", "did you mean 'account'"), ("reward.2", "from 0")]
)
def test_removing_an_entry_that_is_not_there_is_refused(cli, option, path, advice):
    assert advice in cli.refusal(MARKET, None, option[0], option[1].format(f"{path}=null"))


def test_an_entry_or_an_unset_parameter_can_be_removed(cli):
    paths = ["features.account", "reward.1", "exchange.fee"]
    row = cli.play(MARKET, None, *(word for p in paths for word in ("--set", f"{p}=null")))[0]
    assert "reward.pnl" in row and "reward.log_return" not in row


def test_a_replay_refuses_a_changed_file_that_a_component_reads(cli):
    reader = c_reward(cli, create='host->resolve_path(host, "weights.txt");')
    cli.write("weights.txt", "1")
    cli.play(MARKET | reader)
    cli("run", "--replay", "trace.csv.run.json")
    cli.write("weights.txt", "2")
    assert "weights.txt" in cli("run", "--replay", "trace.csv.run.json", expect=2).stderr


def test_messages_say_what_to_type(cli):
    cli.play(MARKET)
    assert "the .run.json file" in cli("run", "--replay", "trace.csv", expect=2).stderr
    assert "single quotes" in cli.refusal(MARKET, None, "--set", "reward={type:pnl}")
    assert "--allow-space-change" in cli.refusal(MARKET, None, "--swap", "1:features.account=null")
    assert "/dev/stdout" in cli.refusal(MARKET, None, "--trace", "-")
    assert cli("help", "run").stdout == cli("run", "--help").stdout


@pytest.mark.parametrize("option", [["--set", "{}"], ["--swap", "1:{}"]])
@pytest.mark.parametrize(
    ("path", "advice"),
    [
        ("exchange.fe", "did you mean 'fee'"),
        ("env.episode.step", "did you mean 'steps'"),
        ("env.episod.steps", "did you mean 'episode'"),
        ("reward.pnl.wieght", "did you mean 'weight'"),
        ("reward.log_retrun", "did you mean 'log_return'"),
        ("features.acount.observe", "did you mean 'account'"),
        ("rewards", "did you mean 'reward'"),
    ],
)
def test_removing_a_misspelt_key_is_refused(cli, option, path, advice):
    words = [option[0], option[1].format(f"{path}=null"), "--set", "exchange.cash=5"]
    assert advice in cli.refusal(MARKET, None, *words)


def test_a_removal_is_not_held_against_the_next_component_in_that_place(cli):
    edits = ["reward.0.type=sharpe", "reward.0.window=null", "reward.0.type=pnl"]
    assert "reward.pnl" in cli.play(MARKET, None, *(f"--set={edit}" for edit in edits))[0]


def test_an_entry_of_a_list_goes_by_its_name(cli):
    edits = ["--set", "reward.log_return.name=own", "--set", "reward.own.weight=3"]
    rows = cli.play(MARKET, [1, 1, 1], *edits, "--swap", "2:reward.pnl=null")
    assert rows[2]["reward"] == rows[2]["reward.pnl"] + 3 * rows[2]["reward.own"]
    assert rows[3]["reward"] == 3 * rows[3]["reward.own"] != 0


@pytest.mark.parametrize(
    ("swap", "advice"),
    [
        ("reward.0.type=sortno", "did you mean 'sortino'"),
        ('reward={"type": "sharpe", "windw": 9}', "did you mean 'window'"),
        ('reward={"type": "pnl", "inputs": {"equity": "equty"}}', "did you mean 'equity'"),
        ('features.account={"type": "window", "length": 2, "columns": ["clse"]}', "'close'"),
        ("features.account=null", "--allow-space-change"),
        ("exchange.leverage=5", "start a new run"),
    ],
)
def test_a_bad_swap_is_refused_before_the_first_step(cli, swap, advice):
    words = ["--swap", "1:description=", "--swap", f"30:{swap}", "--trace", "/dev/stdout"]
    done = cli(*cli.run_words(MARKET), *words, expect=2)
    assert "--swap at step 30" in done.stderr and advice in done.stderr
    assert "\n0," not in done.stdout


def test_an_unknown_component_names_the_folder_that_held_no_library(cli):
    cli.write("mine/build/mine.cpp", "")
    said = cli.refusal(MARKET | {"reward": {"type": "mine"}}, None, "--plugin-path", "mine")
    assert "unknown reward 'mine'" in said
    assert f"{cli.folder / 'mine'}: plugin path names this folder, but it holds no library" in said


@pytest.mark.parametrize("formula", ["equity>0?1:0", "equity>0"])
def test_a_bare_formula_is_shown_as_a_policy_that_plays(cli, formula):
    advice = cli.refusal(MARKET, None, "--policy", formula).split("in an entry: ")[1]
    rows = cli.play(MARKET, None, *shlex.split(advice), "--steps", 3)
    assert [row["action"] for row in rows[1:]] == [1, 1, 1]


@pytest.mark.parametrize("command", ["run", "check", "bench", "pin"])
def test_a_data_file_is_not_taken_for_a_manifest(cli, command):
    cli.write_bars([1, 2, 3])
    cli.write("bars.parquet", b"PAR1\x00\xff\x80")
    for name in ("bars.csv", "bars.parquet"):
        assert f"{name}: this is not a manifest" in cli(command, name, expect=2).stderr


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_manifest_may_have_any_name(cli, encoding):
    cli("run", cli.write("manifest.txt", f"\n {json.dumps(MARKET)}".encode(encoding)))
