"""A paper account survives a restart, and is charged funding that comes late."""

import copy
import signal
import subprocess
import time
from datetime import UTC, datetime, timedelta

import envrack
import numpy as np
import pytest
from support.cli import ENVRACK, read_csv, trading
from support.gym import assert_same

ACCOUNT = ["time", "cash", "equity", "position", "entry_price", "holding_time", "open_orders"]
ACCOUNT += ["working_stop_loss", "working_limit", "closed_trades", "liquidations"]
SYNTHETIC = {"type": "synthetic", "rows": 120, "seed": 3, "volatility": 3}
FILE = {"type": "bars", "path": "bars.csv"}
FUNDED = {"type": "simulated", "leverage": 2, "funding": {"table": "rates"}}
LONG_OR_SHORT = {"type": "levels", "levels": [0, 1, -0.5]}


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def paper(past=FILE, history=2, pace="0s", side=None, **entries):
    bars = {"type": "replay", "table": "past", "history": history, "pace": pace}
    data = {"past": past, "bars": bars} | (side or {})
    return trading(**{"data": data, "persist": {"path": "paper.state"}} | entries)


def account(env):
    return {name: np.asarray(env.signal(name)).tolist() for name in ACCOUNT}


def session(manifest, actions=(), seed=None):
    """The account after the reset and after each step, and the events."""
    with envrack.make(manifest) as env:
        env.record_events()
        env.reset(seed=seed)
        states = [account(env)]
        for action in actions:
            if any(env.step(action)[2:4]):
                env.reset()
            states.append(account(env))
        return states, env.take_events()


def hour(count):
    return f"{datetime(2024, 1, 1, tzinfo=UTC) + timedelta(hours=count):%Y-%m-%dT%H:%M:%SZ}"


def causes(events):
    return [(event["cause"], event["time"]) for event in events if "cause" in event]


GATES = [
    {"type": "limits", "max_daily_loss": 0.15, "max_turnover": 9},
    {"type": "pattern_day_trader"},
]
WINDOW = {"gains": {"type": "window", "signal": "equity", "length": 3}}


@pytest.mark.parametrize(
    "action, symbols",
    [
        ({"type": "order", "stop_loss": 0.1, "types": ["market", "limit", "stop"]}, 1),
        ({"type": "bracket", "repeat": 2}, 1),
        ({"type": "weights"}, 3),
    ],
)
def test_restarts_change_nothing(action, symbols):
    manifest = paper(
        SYNTHETIC | {"symbols": symbols},
        action=action,
        exchange=[*GATES, {"type": "simulated", "leverage": 2, "fee": 0.001, "short_rate": 0.1}],
        features=WINDOW,
        reward={"type": "sharpe"},
    )
    with envrack.make(manifest, set={"persist": None}) as env:
        env.action_space.seed(1)
        actions = [env.action_space.sample() for _ in range(36)]
        env.reset(seed=1)
        wanted = [(*env.step(action)[:2], account(env)) for action in actions]
    assert len({str(state["position"]) for *_, state in wanted}) > 3
    for first in range(0, 36, 6):
        with envrack.make(manifest) as env:
            observation = env.reset(seed=1)[0]
            if first:
                assert_same((observation, account(env)), wanted[first - 1][::2])
            for at in range(first, first + 6):
                assert_same((*env.step(actions[at])[:2], account(env)), wanted[at])


def test_missed_bars_are_played_once_and_bring_no_new_order(cli):
    cli.write_bars([100, 100, 100, 100, (100, 100, 80, 90), 90, 120, 130, 130, 130])
    cli.write("rates.csv", f"timestamp,funding_rate\n{hour(4)},0.001\n{hour(7)},0.001\n")
    entries = {
        "side": {"rates": {"type": "table", "path": "rates.csv"}},
        "action": {"type": "bracket", "stops": [-0.05], "targets": [0.5], "short": False},
        "exchange": FUNDED,
    }
    held = session(paper(**entries), [1])[0][-1]
    assert (held["position"], held["working_stop_loss"]) == (200, 95)
    (after,), events = session(paper(history=8, **entries))
    assert [cause for cause, _ in causes(events)] == ["funding", "stop_loss"]
    assert (after["position"], after["cash"]) == (0, pytest.approx(10_000 - 20 - 200 * 5))
    assert session(paper(history=8, **entries)) == ([after], [])


def test_a_position_is_liquidated_while_nothing_runs_and_stays_lost(cli):
    cli.write_bars([100, 100, 100, 70, 100, 100, 100, 100])
    exchange = {"type": "simulated", "leverage": 5}
    session(paper(exchange=exchange), [1])
    words = ["--policy", "constant:1", "--events", "events.jsonl"]
    said = cli.refusal(paper(history=6, exchange=exchange), None, *words)
    assert "meanwhile the episode ended: ruined" in said and "is ruined" in said
    assert '"liquidation"' in (cli.folder / "events.jsonl").read_text()


@pytest.mark.parametrize("persist", [None, {"path": "paper.state"}])
def test_a_gate_plays_a_replay_to_its_last_bar(cli, persist):
    cli.write_bars([100, 100, 100, 101, 102])
    with envrack.make(
        paper(exchange=[*GATES, {"type": "simulated"}]), set={"persist": persist}
    ) as env:
        env.reset()
        assert [env.step(1)[3] for _ in range(3)] == [False, False, True]


def test_ruin_counts_from_the_first_cash_and_is_final(cli):
    cli.write_bars([100, 100, 100, 80, 70, 55, 45, 100, 100, 100, 100])
    env = {"type": "trading", "bankrupt_below": 0.5, "episode": {"steps": 2}}
    assert session(paper(env=env), [1] * 4)[0][-1]["equity"] == 5500
    for _ in range(2):  # It is ruined in a missed bar, and the price then comes back.
        assert "is ruined" in cli.refusal(paper(history=9, env=env), None, "--policy", "constant:1")


def test_a_gate_closes_nothing_in_the_past_and_remembers_its_day(cli):
    cli.write_bars([100, 100, 100, 90, 90, 85, 80, 80, 80])
    gate = {"type": "limits", "max_daily_loss": 0.05, "close_on_loss": True}
    exchange = [gate, {"type": "simulated"}]
    session(paper(exchange=exchange), [1])
    states, _ = session(paper(history=6, exchange=exchange), [1, 1], seed=5)
    assert [state["position"] for state in states] == [100, 0, 0]
    assert states[-1]["cash"] == 8000


def kill_while_waiting(cli, manifest, number=signal.SIGKILL):
    """Sends the action 1, and is killed before its bar comes."""
    state = cli.folder / "paper.state"
    before = state.stat().st_size
    words = [ENVRACK, "run", cli.write("slow.json", manifest), "--policy", "constant:1"]
    with subprocess.Popen(words, stderr=subprocess.DEVNULL, stdout=subprocess.DEVNULL) as process:
        try:
            while state.stat().st_size < before + 16:  # The block of that action.
                assert process.poll() is None
                time.sleep(0.02)
            with pytest.raises(envrack.InputError, match="another process"):
                envrack.make(manifest)
        finally:
            process.send_signal(number)


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT])
@pytest.mark.parametrize("history", [2, 6])
def test_an_order_that_was_sent_before_a_crash_fills_once(cli, history, number):
    cli.write_bars([100, 100, (125, 130, 125, 130), 140, 150, 160, 170, 180])
    action = {"type": "hold_buy_sell", "size": 0.5}
    session(paper(action=action))
    kill_while_waiting(cli, paper(action=action, pace="1h"), number)
    states, events = session(paper(history=history, action=action), [0])
    assert states[0]["position"] == (0 if history == 2 else 40)
    assert (states[1]["position"], states[1]["entry_price"]) == (40, 125)
    assert causes(events) == [("market", hour(2))]


def test_a_history_that_starts_later_is_the_same_account(cli):
    prices = [100 + row for row in range(12)]
    cli.write_bars(prices)
    cli.write_bars(prices[3:], "later.csv", start="2024-01-01T03:00")
    cli.write_bars(prices[7:], "too-late.csv", start="2024-01-01T07:00")
    session(paper(history=4), [1, 1])
    with pytest.raises(envrack.InputError, match="has no row for then"):
        session(paper(FILE | {"path": "too-late.csv"}))
    states, _ = session(paper(FILE | {"path": "later.csv"}, history=5), [1, 0])
    assert [state["holding_time"] for state in states] == [4, 5, 0]
    assert states[-1]["cash"] == pytest.approx(10_000 / 104 * 109)


@pytest.mark.parametrize("mode", ["same_step", "next_step"])
def test_a_new_episode_keeps_the_account(cli, mode):
    cli.write_bars([100 + row for row in range(20)])
    manifest = paper(env={"type": "trading", "episode": {"steps": 2}})
    with envrack.make_vec(manifest, 1, autoreset_mode=mode) as envs:
        envs.reset(seed=1)
        endings = sum(envs.step(np.array([1]))[3][0] for _ in range(6))
        assert endings > 1 and envs.signal("entry_price") == [102]
    assert session(manifest, [1, 1, 1], seed=2)[0][-1]["entry_price"] == 102


def test_the_command_goes_on_and_counts_its_own_episodes(cli):
    cli.write_bars([100 + row for row in range(20)])
    manifest = cli.write("a/paper.json", paper(FILE | {"path": "../bars.csv"}))
    child = cli.write("child.json", {"extends": "a/paper.json", "env": {"episode": {"steps": 2}}})
    cli("run", manifest, "--policy", "constant:1", "--steps", 3, "--set", "env.episode.steps=2")
    for _ in range(2):
        cli("run", child, "--policy", "constant:1", "--steps", 4, "--trace", "trace.csv")
    assert {row["position"] for row in read_csv(cli.folder / "trace.csv")} == {10_000 / 102}
    assert read_csv(cli.folder / "trace.csv")[0]["time"] == hour(9)
    for last in (14, 16):  # The rest of an episode, and then a whole one.
        cli("run", child, "--policy", "constant:1", "--trace", "trace.csv")
        assert read_csv(cli.folder / "trace.csv")[-1]["time"] == hour(last)
    assert "no default policy" in cli("run", manifest, expect=2).stderr
    assert "cannot be replayed" in cli("run", "--replay", "trace.csv.run.json", expect=2).stderr


def test_features_rewards_and_fees_may_change(cli, caplog):
    cli.write_bars([100 + row for row in range(9)])
    held = session(paper(), [1])[0][-1]
    exchange = {"type": "simulated", "fee": 0.001}
    changed = paper(features=WINDOW, reward={"type": "sharpe"}, exchange=exchange)
    assert session(changed, [1])[0][0] == held
    assert "features.gains is new or has changed" in caplog.text


@pytest.mark.parametrize(
    "manifest, words",
    [
        (paper(exchange={"type": "simulated", "cash": 500}), 'the cash "10000", not "500"'),
        (paper(exchange={"type": "simulated", "leverage": 2}), "does not fit exchange"),
        (paper(exchange={"type": "simulated", "lot": 2}), "(`lot` was not set and is 2); put that"),
        (paper(exchange=[GATES[0], {"type": "simulated"}]), "made without gate.limits"),
        (paper(action=LONG_OR_SHORT | {"levels": [1, 0]}), "does not fit action"),
        (paper(FILE | {"price_scale": 2}), "made on other data"),
        (paper(persist={"path": "bars.csv"}), "not an envrack state file"),
        (paper(persist={"path": "."}), "not a file"),
        (paper(persist={"path": "no/such"}), "its folder exists"),
        (paper(persist="paper.state"), "an object like"),
        (paper(exchange={"type": "simulated", "journal": "j"}), 'the section "persist"'),
        (paper(data={"bars": FILE}), "does not play on live data"),
        (
            paper(
                history=4,
                persist={"path": "new"},
                env={"type": "trading", "episode": {"start": "first"}},
            ),
            "in the past",
        ),
    ],
)
def test_what_is_not_this_account_is_refused(cli, manifest, words):
    cli.write_bars([100 + row for row in range(9)])
    session(paper(), [1])
    files = {name: (cli.folder / name).read_bytes() for name in ("paper.state", "bars.csv")}
    cli.write("events.csv", "of the last run")
    said = cli.refusal(manifest, None, "--policy", "constant:0", "--events", "events.csv")
    assert words in said and "snapshot" not in said
    assert not list(cli.folder.glob("*partial*"))
    assert files == {name: (cli.folder / name).read_bytes() for name in files}


def test_a_longer_delay_cannot_charge_a_payment_again(cli):
    cli.write_bars([100] * 9)
    cli.write("rates.csv", f"timestamp,funding_rate\n{hour(3)},0.001\n")

    def delayed(delay):
        exchange = FUNDED | {"funding": {"table": "rates", "delay": delay}}
        return paper(side={"rates": {"type": "table", "path": "rates.csv"}}, exchange=exchange)

    assert ("funding", hour(4)) in causes(session(delayed("1h"), [1, 1])[1])
    with pytest.raises(envrack.InputError, match=r'the funding\.delay "1h", not "2h"'):
        session(delayed("2h"), [1, 1])
    assert "funding" not in dict(causes(session(delayed("60m"), [1, 1])[1]))


def test_an_account_cannot_be_doubled_wound_back_or_read_in_part(cli):
    cli.write_bars([100 + row for row in range(9)])
    with envrack.make(paper()) as env:
        env.reset()
        for attempt, words in (
            (lambda: copy.deepcopy(env), "another process or environment"),
            (lambda: env.restore(env.snapshot()), "only goes forward"),
            (lambda: env.swap("persist", None), "cannot change it"),
            (lambda: envrack.make_vec(paper(), 2), "one lane"),
        ):
            with pytest.raises(envrack.InputError, match=words):
                attempt()
        env.swap("reward", {"type": "sharpe"})
        env.step(1)
    state = cli.folder / "paper.state"
    state.write_bytes(state.read_bytes()[:-9])
    with pytest.raises(envrack.InputError, match="damaged"):
        session(paper())


@pytest.mark.parametrize("restart", [False, True])
@pytest.mark.parametrize("fill", ["next_open", "close"])
def test_late_funding_costs_what_it_would_have_on_time(cli, fill, restart):
    """The market is shut from 05:00 to 08:00, so two payments fall between bars."""
    rows = [
        f"{hour(h)},{100 + h},{102 + h},{99 + h},{101 + h},9" for h in (*range(5), *range(8, 16))
    ]
    cli.write("bars.csv", "\n".join(["timestamp,open,high,low,close,volume", *rows]))
    rates = [f"{hour(h)},{h / 10_000}\n" for h in (0, 1, 3, 4.5, 6, 8, 9, 10, 11)]
    actions = [1, 1, 2, 1, 0, 2, 2, 0]

    def charged(known):
        file = cli.write("rates.csv", "timestamp,funding_rate\n" + "".join(rates[:known]))
        manifest = paper(
            side={"rates": {"type": "table", "path": "rates.csv", "dates_only": False}},
            action=LONG_OR_SHORT,
            exchange=FUNDED | {"fill": fill},
            persist={"path": f"{known}.state"},
        )
        if not restart:
            del manifest["persist"]
        env, charges = envrack.make(manifest), []
        env.record_events()
        env.reset()
        for step, action in enumerate([*actions, 0, 0]):
            if step == len(actions):
                file.write_text("timestamp,funding_rate\n" + "".join(rates))
            if step >= len(actions) and restart:
                env.close()
                (env := envrack.make(manifest)).record_events()
                env.reset()
            before = env.signal("equity")
            env.step(action)
            new = [e for e in env.take_events() if e["event"] == "charge"]
            assert env.signal("charges") == pytest.approx(sum(e["amount"] for e in new))
            if step >= len(actions):
                assert env.signal("equity") == pytest.approx(before - env.signal("charges"))
            charges += [(e["time"], e["amount"], step) for e in new]
        env.close()
        return charges

    on_time, late = charged(len(rates)), charged(1)
    assert len(on_time) == 6 and {step for *_, step in late} == {len(actions)}
    assert [when for when, *_ in late] == [when for when, *_ in on_time]
    # Positions are sized on an equity that the earlier payments have not yet lowered.
    assert [one[1] for one in late] == pytest.approx([one[1] for one in on_time], rel=0.005)
    assert late[0][1] == on_time[0][1]
