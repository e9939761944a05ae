"""A table that comes one row at a time gives the bits that the whole table gives."""

import copy
import json

import pytest
from support.cli import ROOT, trading

NOT_ON_BARS = {"molecular_graph", "torsions", "books_audit", "leak_audit"}  # Audits show nothing.


def example(name):
    return json.loads((ROOT / "examples/manifests" / name).read_text())


def every_market_feature():
    manifest = example("observations.json")
    for entry in manifest["data"].values():
        entry |= {"rows": 520, "gaps": 0.05, "depth": 3}
    manifest["features"]["performance"] = {"type": "performance"}
    manifest["features"]["obv"] = {"type": "indicators", "names": ["obv"]}
    manifest["features"]["scaled"] = {"type": "window", "length": 5, "normalize": "zscore"}
    manifest["features"]["orders"] = {"type": "working_orders"}
    manifest["features"]["gain"] = {"type": "formula", "expression": "equity / prev_equity - 1"}
    manifest["features"]["gains"] = {"type": "window", "signal": "gain", "length": 3}
    manifest["reward"] = [{"type": "log_return"}, {"type": "sharpe"}]
    return manifest


def greeks():
    manifest = example("options.json")
    manifest["data"]["index"]["rows"] = 500
    return manifest


def small(**entries):
    return trading(data={"bars": {"type": "synthetic", "rows": 120}}, **entries)


def replayed(manifest, time):
    """Each table that the env or a feature reads comes through `replay`."""
    live = copy.deepcopy(manifest)
    live["data"] = {}
    for name, entry in manifest["data"].items():
        if name == "index":
            live["data"][name] = entry
        else:
            live["data"][f"whole_{name}"] = entry
            live["data"][name] = {"type": "replay", "table": f"whole_{name}", "history": time}
    return live


def compare(cli, manifest, start, *options, episode=None):
    """Returns the rows of the trace, which must be the same text both ways."""
    manifest["env"]["episode"] = {"start": start} | (episode or {})
    described = json.loads(cli("describe", cli.write("m.json", manifest), "--json").stdout)
    signals = ",".join(signal["name"] for signal in described["signals"])
    words = [*options, "--signals", signals, "--trace", "/dev/stdout", "--threads", 1, "--json"]
    whole = cli(*cli.run_words(manifest), *words).stdout.split("{")[0].splitlines()
    first_decision = whole[1].split(",")[whole[0].split(",").index("time")]
    live = cli(*cli.run_words(replayed(manifest, first_decision)), *words)
    assert live.stdout.split("{")[0].splitlines() == whole
    assert "adds up the whole history" not in live.stderr
    return whole


@pytest.mark.parametrize(
    ("manifest", "start"), [(every_market_feature, "2020-01-15"), (greeks, "2020-09-01")]
)
def test_every_signal_is_bit_identical(cli, manifest, start):
    rows = compare(cli, manifest(), start)
    assert len(rows) > 200
    shown = {name.split("[")[0] for name in rows[0].split(",")}
    assert set(manifest()["features"]) - {"performance"} <= shown


def test_those_manifests_hold_every_shipped_feature(cli):
    shipped = {
        it["name"] for it in json.loads(cli("list", "--json").stdout) if it["kind"] == "feature"
    }
    used = {
        it["type"] for make in (every_market_feature, greeks) for it in make()["features"].values()
    }
    assert shipped - NOT_ON_BARS <= used


def test_a_coarser_execute_on_waits_for_its_whole_bar(cli):
    rows = compare(cli, small(env={"type": "trading", "execute_on": "7h"}), "2020-01-02")
    assert 10 < len(rows) < 20


def test_lanes_episodes_and_repeated_passes_work_as_on_history(cli):
    manifest = small(action={"type": "levels", "repeat": 3})
    rows = compare(
        cli, manifest, "2020-01-02", "--lanes", 3, "--episodes", 2, episode={"steps": 20}
    )
    assert len(rows) == 1 + 3 * 2 * 8


def test_a_step_that_lasts_until_its_exit_waits_for_each_bar(cli):
    manifest = small(action={"type": "bracket", "stops": [-0.01], "targets": [0.01], "hold": False})
    assert len(compare(cli, manifest, "2020-01-02", episode={"one_step": True})) == 3


def test_a_swap_works_on_a_grown_table(cli):
    manifest = small(features={"last": {"type": "window", "length": 2}})
    swaps = ["--swap", '9:features.last.delay="2h"', "--swap", '20:reward={"type":"pnl"}']
    manifest["reward"] = {"type": "pnl"}
    assert compare(cli, manifest, "2020-01-02", *swaps) != compare(cli, manifest, "2020-01-02")


def test_a_side_table_needs_a_max_age(cli):
    manifest = every_market_feature()
    del manifest["features"]["mood"]["max_age"]
    assert "features.mood.max_age" in cli.refusal(replayed(manifest, "2020-01-15"))


def test_history_must_leave_something_to_replay(cli):
    assert "data.bars.history" in cli.refusal(replayed(small(), 120))


def with_a_gap(cli, bars_after, **entries):
    """Bars end from 01:00 to 04:00, and then from 10:00 at another price. `to` lies between."""
    hours = [*range(4), *range(9, 9 + bars_after)]
    rows = [f"2024-01-01T{h:02}:00:00Z" + f",{100 + h if h < 9 else 50}" * 4 + ",9" for h in hours]
    cli.write("bars.csv", "\n".join(["timestamp,open,high,low,close,volume", *rows]))
    manifest = trading(**entries)
    manifest["env"]["episode"] = {"start": "2024-01-01T01:00:00Z", "to": "2024-01-01T07:00:00Z"}
    return manifest


@pytest.mark.parametrize("bars_after", [1, 3])
def test_a_gap_across_to_ends_the_episode_without_playing_the_late_bar(cli, bars_after):
    manifest = with_a_gap(cli, bars_after)
    whole = cli.play(manifest, [1, 1])
    *played, last = cli.play(replayed(manifest, 2), [1, 1, 0])
    assert [row["equity"] for row in played] == [row["equity"] for row in whole]
    assert (last["truncated"], last["out_of_data"], last["reward"]) == (1, 1, 0)
    assert all(last[name] == whole[-1][name] for name in ("time", "equity", "position"))


@pytest.mark.parametrize(
    ("action", "one_step"), [({"type": "levels", "repeat": 9}, False), ({"type": "bracket"}, True)]
)
def test_a_step_of_many_bars_stops_at_a_gap_across_to(cli, action, one_step):
    manifest = with_a_gap(cli, 3, action=action)
    manifest["env"]["episode"]["one_step"] = one_step
    signals = ["time", "equity", "position", "out_of_data"]
    live = cli.play(replayed(manifest, 2), [1], signals=signals)
    assert live == cli.play(manifest, [1], signals=signals)
    assert (live[-1]["time"], live[-1]["truncated"]) == ("2024-01-01T04:00:00Z", 1)
