import json
import time

import pytest
from support.c_reward import c_reward
from support.cli import read_csv, trading
from support.watched import Watched

MARKET = trading(
    data={"bars": {"type": "synthetic", "rows": 100_000}},
    exchange={"type": "simulated", "fee": 0.001},
    reward={"type": "pnl"},
)


def counter_library(cli, rise, revision, name):
    step = f"""for (uint32_t i = lanes->begin; i < lanes->end; ++i)
        ((double*)lanes->columns[0])[i] += {rise};"""
    c_reward(cli, name=name, revision=revision, step=step)
    return (cli.folder / "own.so").read_bytes()


def test_watch_follows_the_manifest_and_outlives_bad_edits(cli):
    run = Watched(cli, MARKET)
    run.replace("manifest.json", "{ half written")
    run.expect("not valid JSON")
    run.replace("manifest.json", MARKET | {"exchange": {"type": "simulated", "leverage": 3}})
    run.expect("exchange (simulated)")
    run.replace("manifest.json", MARKET | {"reward": {"type": "pnl", "weight": 2}})
    swapped_at = run.expect("swapped: ")
    run.replace("manifest.json", "")
    run.expect("empty")
    rows = run.stop()

    assert rows[-1]["step"] > swapped_at
    for row in rows:
        assert row["reward"] == row["reward.pnl"] * (2 if row["step"] > swapped_at else 1)
    unswapped = cli.play(MARKET, None, "--steps", len(rows) - 1)
    assert [row["equity"] for row in rows] == [row["equity"] for row in unswapped]
    cli("run", "--replay", "t.csv.run.json", "--trace", "again.csv")
    assert (cli.folder / "again.csv").read_bytes() == (cli.folder / "t.csv").read_bytes()


def test_watch_takes_up_a_rebuilt_library(cli):
    # It hides the shipped reward of that name, which must not come back when its file is broken.
    builds = [counter_library(cli, *build, name="pnl") for build in [(1, 0), (10, 0), (100, 1)]]
    cli.write("plugins/counter.so", builds[0])
    run = Watched(cli, MARKET | {"plugin_paths": ["plugins"]})
    cli.write("plugins/counter.so", builds[1][:3000])
    run.expect("not swapped")
    cli.write("plugins/counter.so", builds[1])
    carried_at = run.expect("reloaded reward")
    cli.write("plugins/counter.so", builds[2])
    restarted_at = run.expect("started reward.pnl")
    run.replace("manifest.json", "")
    run.expect("empty")

    def expected(step):
        if step > restarted_at:
            return 100 * (step - restarted_at)
        return min(step, carried_at) + 10 * max(0, step - carried_at)

    rows = run.stop()
    assert rows[-1]["step"] > restarted_at
    assert [row["reward"] for row in rows] == [expected(row["step"]) for row in rows]
    swaps = json.loads((cli.folder / "t.csv.run.json").read_text())["swaps"]
    assert len({swap["libraries"]["reward"]["hash"] for swap in swaps}) == 3


def test_watch_waits_for_a_linker(cli):
    builds = [counter_library(cli, rise, 0, "own") for rise in (1, 10)]
    library = cli.write("plugins/own.so", builds[0])
    run = Watched(cli, MARKET | {"plugin_paths": ["plugins"], "reward": {"type": "own"}})
    library.unlink()
    time.sleep(0.3)  # The watcher looks every 0.1 s.
    library.touch()
    time.sleep(0.3)
    library.write_bytes(builds[1])
    run.expect("reloaded reward")
    run.stop()
    assert [line for line in run.said if "not swapped" in line] == []


def test_the_record_names_all_that_decided_the_run(cli):
    cli.write_bars(range(100, 120))
    swap = ["--swap", '4:reward={"type": "sharpe", "window": 3}']
    rows = cli.play(trading(), [1, 0] * 5, "--seed", 7, *swap)
    record = json.loads((cli.folder / "trace.csv.run.json").read_text())
    assert (record["seed"], record["steps"]) == (7, 10)
    assert record["manifest"]["exchange"]["fill"] == "next_open"
    assert record["manifest"]["exchange"]["version"] == record["libraries"]["exchange"]["version"]
    assert [(s["step"], s["set"]["reward"]["window"]) for s in record["swaps"]] == [(4, 3)]
    assert [row["reward.pnl"] == "" for row in rows] == [row["step"] > 4 for row in rows]

    (cli.folder / "manifest.json").unlink()
    cli("run", "--replay", "trace.csv.run.json", "--trace", "again.csv")
    assert read_csv(cli.folder / "again.csv") == rows
    cli.write_bars(range(101, 121))
    assert "other data" in cli("run", "--replay", "trace.csv.run.json", expect=2).stderr


def test_a_feature_is_added_only_when_allowed(cli):
    swap = ["--steps", 9, "--swap", '5:features.market={"type": "window", "length": 3}']
    assert "allow" in cli.refusal(MARKET, None, *swap)
    assert len(cli.play(MARKET, None, *swap, "--allow-space-change")) == 10


@pytest.mark.parametrize("record", ["{}", "[1]", '{"envrack_run": 1}'])
def test_what_is_no_record_is_refused(cli, record):
    assert (
        "not a run record" in cli("run", "--replay", cli.write("r.json", record), expect=2).stderr
    )
