"""Plugins of the first release run in this one: in C built with that day's headers, and in C++."""

import json

import envrack
import pytest
from support.releases import FOLDER, compile_c


@pytest.fixture
def v1(old_cli):
    return old_cli()


def play(cli, name, actions, *options, signals):
    manifest = json.loads((cli.folder / f"{name}.json").read_text())
    rows = cli.play(manifest, actions, *options, signals=signals)
    return {column: [row[column] for row in rows] for column in rows[0]}


@pytest.mark.parametrize("live", [False, True])
def test_each_kind_plays_its_part(v1, live):
    options = ["--set", f"data.levels.live={json.dumps(live)}", "--set", "data.levels.rows=7"]
    options += ["--events", "events.jsonl"]
    signals = ["time", "push", "stock", "fills", "gauge", "idled"]
    trace = play(v1, "tank", ["flood", "trickle", "drain", "again"], *options, signals=signals)
    assert trace["time"] == [f"2024-01-01T0{hour}:00:00Z" for hour in (2, 3, 5, 6, 7)]
    assert trace["push"] == [0, 3, 1, -1, -1]
    assert trace["stock"] == [0, 3, 5, 4, 3]
    assert trace["fills"] == [0, 1, 3, 4, 5]
    assert trace["gauge[0]"] == [10, 20, 40, 50, 60]
    assert trace["gauge[1]"] == [0, 10, 30, 40, 50]
    assert trace["reward"] == [0, 60, 140, 90, 30]
    assert trace["truncated"] == [0, 0, 0, 0, 1]
    assert trace["idled"][-1] == live
    assert (v1.folder / "events.jsonl").read_text().count('"poured"') == 5


def test_the_host_passes_on_what_plugins_and_users_say(v1):
    manifest = json.loads((v1.folder / "tank.json").read_text())
    assert "the tank is empty" in v1.refusal(manifest, ["drain"])
    assert "say 'again'" in v1.refusal(manifest, ["once more"])
    assert "data.levels.clock: give a" in v1.refusal(
        manifest, None, "--set", 'data.levels.clock=["a", "b"]'
    )
    done = v1(*v1.run_words(manifest, ["flood"]))
    assert "exchange: a push was capped" in done.stderr
    assert str(v1.folder / "beside") in done.stdout + done.stderr
    options = ["--allow", "flooding", "--setting", "offset=4"]
    assert play(v1, "tank", ["flood"], *options, signals=["level"])["reward"] == [0, 5 * 60]


def test_a_plugin_draws_the_same_numbers(v1):
    def mix(key, word):
        bits = (key + (word + 1) * 0x9E3779B97F4A7C15) % 2**64
        bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        bits = (bits ^ bits >> 27) * 0x94D049BB133111EB % 2**64
        return bits ^ bits >> 31

    stream = 0xF4F52AA7FA27B837  # XXH3 of "env"
    keys = [mix(mix(mix(mix(stream, 5), 0), step), 0) for step in (0, 1)]
    draws = play(v1, "tank", ["rest"], "--seed", 5, signals=["draw"])["draw"]
    assert draws == [(mix(key, 0) >> 11) / 2**53 for key in keys]


def test_the_c_plugin_passes_the_checks(v1):
    assert json.loads(v1("check", "tank.json", "--json").stdout)["passed"]


def test_a_venue_that_sends_no_events_passes_the_audit_with_a_warning(v1):
    checks = json.loads(v1("check", "shop.json", "--json").stdout)["checks"]
    assert [line["status"] for line in checks if line["check"] == "audit"] == ["warning"]


def test_a_snapshot_migrates_into_a_rebuilt_library(v1):
    with envrack.make(v1.folder / "tank.json") as env:
        env.reset()
        env.step(3)
        assert env.view("txt") == b"txt 20"
        saved = env.snapshot()
    release = FOLDER / "v1"
    library = v1.folder / "plugins" / "kinds.so"
    compile_c(release / "plugins/kinds.c", release / "frozen/include", library, "-DREVISION=1")
    with envrack.make(v1.folder / "tank.json") as env:
        env.restore(saved)
        assert env.step(3)[1] == 3 * 20 + 3 * 30
        assert env.signal("fills") == 2


def test_the_cpp_plugin_plays_its_parts(v1):
    signals = ["position", "equity", "trimmed_orders", "total_rejected_orders", "gauge"]
    trace = play(v1, "shop", ["to", 5, 9], signals=signals)
    assert trace["position"] == [0, 2, 5, 5]
    assert trace["equity"] == [1000, 1000, 1006, 996]
    assert trace["trimmed_orders"] == [0, 0, 1, 0]
    assert trace["total_rejected_orders"] == [0, 0, 0, 1]
    assert trace["reward"] == [0, 2 - 0.5, 6 - 0.5 + 5, 5]
    shown = [[trace[f"gauge[{i}]"][step] for i in range(3)] for step in range(4)]
    assert shown == [[10, 0, 0], [11, 1, 1], [12, 4, 2], [15, 2, 3]]
    with envrack.make(v1.folder / "shop.json") as env:
        env.reset()
        with pytest.raises(envrack.Error, match="too early"):
            env.step(8)
        env.step(1)
        assert env.view("txt") == b"."
