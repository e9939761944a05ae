"""buy_and_hold, equal_weight, momentum and mean_reversion, through every trading action."""

import envrack
import numpy as np
import pandas as pd
import pytest
from support.cli import trading
from support.market import PRICES, random_bars

ROWS = 120
LEVELS = {"type": "levels", "levels": [1, -0.5, 0, 0.5, -1]}


def gapped(seed, rows=ROWS):
    """Each bar opens some 4% from the last close, which is beyond any venue's band."""
    bars = random_bars(rows, seed)
    jumps = np.exp(np.cumsum(np.random.default_rng(seed).normal(0, 0.04, rows)))
    bars[PRICES] = bars[PRICES].mul(jumps, axis=0)
    return bars


def panel():
    """C lists late, and B has no bars for a while."""
    frames = {"A": gapped(1), "B": gapped(2), "C": gapped(3)[40:]}
    frames["B"] = frames["B"].drop(frames["B"].index[60:64])
    return pd.concat(frames, names=["symbol"]).reset_index()


def make(policy, action, bars=None, **exchange):
    manifest = trading(
        data={"bars": gapped(0) if bars is None else bars},
        action=action,
        exchange={"type": "simulated", "fee": 0.001} | exchange,
        policy=policy,
    )
    return envrack.make(manifest)


def episode(env):
    """By step: the bar of the decision, then the positions and their weights after it."""
    env.reset(seed=0)
    rows, over = [], False
    while not over:
        bar = env.signal("bar")
        over = any(env.step(env.policy_actions())[2:4])
        held = np.atleast_1d(env.signal("position"))
        rows.append((bar, held, held * env.signal("price") / env.signal("equity")))
    return [np.array(column) for column in zip(*rows, strict=True)]


def momentum(close, length):
    return np.sign(close - close.shift(length)).fillna(0)


def mean_reversion(close, length):
    z = (close - close.rolling(length).mean()) / close.rolling(length).std(ddof=0)
    return (z < -1).astype(int) - (z > 1).astype(int)


@pytest.mark.parametrize("leverage", [1, 2])
@pytest.mark.parametrize(
    "action",
    [
        {"type": "levels", "levels": [1, 0, 0.5]},
        {"type": "continuous"},
        {"type": "continuous", "repeat": 3, "low": 0.1},
        {"type": "weights"},
        {"type": "order"},
        {"type": "order", "types": ["limit", "market"], "sizing": "notional", "max_size": 1e9},
        {"type": "hold_buy_sell", "size": 0.5},
    ],
    ids=str,
)
def test_buy_and_hold_buys_its_equity_s_worth_and_never_trades_again(action, leverage):
    bars = gapped(0)
    bars.iloc[:4, :4] = 100.0
    _, held, _ = episode(make("buy_and_hold", action, bars, leverage=leverage, rebalance_band=0))
    assert held[1] * 100 == pytest.approx(10_000, rel=0.02)
    assert len(np.unique(held[1:])) == 1


@pytest.mark.parametrize(
    "action", [{"type": "weights"}, {"type": "weights", "fully_invested": True}, {"type": "order"}]
)
def test_holding_what_trades_at_first_does_not_rebalance(action):
    policy = {"type": "equal_weight", "every": 1000}
    _, held, weights = episode(make(policy, action, panel(), unaffordable="trim"))
    assert (held[2:] == held[2]).all() and held[-1, 2] == 0
    np.testing.assert_allclose(weights[2], [0.5, 0.5, 0], atol=0.08)
    assert np.ptp(weights[2:, 0]) > 0.1


@pytest.mark.parametrize("action", ["weights", "order"])
def test_buy_and_hold_keeps_cash_for_a_symbol_with_no_bar_and_buys_each_once(action):
    bars = panel()
    bars = bars.drop(bars.index[bars.symbol == "B"][:2])
    _, held, weights = episode(make("buy_and_hold", action, bars, unaffordable="trim"))
    for symbol, first_bar in enumerate([0, 2, 40]):
        (bought,) = np.flatnonzero(np.diff(held[:, symbol], prepend=0))
        assert first_bar <= bought <= first_bar + 1
        assert weights[bought, symbol] == pytest.approx(1 / 3, abs=0.06)


def test_a_kept_position_is_kept_when_its_actions_are_saved_and_played_again(cli, tmp_path):
    panel().to_csv(cli.folder / "bars.csv", index=False)
    source = {"type": "bars", "path": str(cli.folder / "bars.csv")}
    exchange = [
        {"type": "limits", "max_weight": 0.9},
        {"type": "simulated", "fee": 0.001, "rebalance_band": 0},
    ]
    manifest = trading(
        data={"bars": source},
        action={"type": "weights"},
        exchange=exchange,
        policy={"type": "buy_and_hold"},
    )
    rows = cli.play(manifest, signals=["action", "position"])
    actions, held = (
        [[value for key, value in row.items() if key.startswith(name + "[")] for row in rows[1:]]
        for name in ("action", "position")
    )
    assert len(np.unique(held, axis=0)) == 2
    assert cli.play(manifest, actions, signals=["action", "position"]) == rows
    data = envrack.collect(manifest, out=tmp_path / "held-v0", episodes=1)
    assert data[0].actions.tolist() == actions


@pytest.mark.parametrize("leverage", [1, 2])
def test_buy_and_hold_takes_an_action_that_rebalances_where_there_is_nothing_to_trade(leverage):
    action = {"type": "levels", "levels": [0, 0.5, 1]}
    _, held, _ = episode(make("buy_and_hold", action | {"rebalance": True}, leverage=leverage))
    _, expected, _ = episode(make("buy_and_hold", action, leverage=leverage))
    np.testing.assert_array_equal(held, expected)


def test_buy_and_hold_fills_its_position_in_parts_if_the_action_is_small():
    action = {"type": "order", "max_size": 0.25}
    _, held, weights = episode(make("buy_and_hold", action, random_bars(ROWS)))
    assert weights[0] == pytest.approx(0.25, abs=0.01) and weights[4] > 0.98
    assert (held[4:] == held[4]).all()


@pytest.mark.parametrize(("action", "within"), [("weights", 0.03), ("order", 0.06)])
def test_equal_weight_rebalances_and_takes_up_a_symbol_that_lists(action, within):
    bars, _, weights = episode(make("equal_weight", action, panel(), unaffordable="trim"))
    assert np.abs(weights[3:38] - [1 / 2, 1 / 2, 0]).mean() < within / 2
    assert np.abs(weights[bars > 45] - 1 / 3).mean() < within / 2


def test_equal_weight_holds_between_its_rebalancings():
    policy = {"type": "equal_weight", "every": 10}
    _, held, _ = episode(make(policy, "weights", panel(), unaffordable="trim", rebalance_band=0))
    trades = np.flatnonzero(np.diff(held, axis=0).any(axis=1)) + 1
    assert trades.tolist() == list(range(10, ROWS - 1, 10))


@pytest.mark.parametrize("rule", [momentum, mean_reversion])
@pytest.mark.parametrize("short", [False, True])
@pytest.mark.parametrize(
    "action",
    [
        LEVELS,
        {"type": "continuous"},
        {"type": "weights"},
        {"type": "bracket", "close": True, "stops": [-0.001, -0.9], "targets": [9, 0.001]},
        {"type": "order", "reduce_only": True},
        {"type": "hold_buy_sell", "size": 0.5, "sell": "size"},
    ],
    ids=lambda action: action["type"],
)
def test_a_rule_takes_the_side_that_pandas_gives(rule, short, action):
    bars = random_bars(ROWS)
    policy = {"type": rule.__name__, "length": 7, "short": short}
    rows, _, weights = episode(make(policy, action, bars, leverage=2))
    wanted = rule(bars["close"], 7).clip(lower=-1 if short else 0).to_numpy()[rows]
    assert set(wanted) >= ({-1, 0, 1} if short else {0, 1})
    # A fixed trade cannot reverse a position in one step.
    settled = (wanted == np.roll(wanted, 1)) | (action["type"] != "hold_buy_sell")
    size = 2 if action["type"] == "bracket" else 1
    np.testing.assert_allclose(weights[settled, 0], size * wanted[settled], atol=0.3 * size)


@pytest.mark.parametrize("rule", [momentum, mean_reversion])
def test_a_rule_counts_each_symbol_s_own_bars(rule):
    bars = panel()
    env = make({"type": rule.__name__, "length": 5}, "weights", bars, short=True)
    sides = {
        symbol: rule(own.set_index("timestamp")["close"], 5)
        for symbol, own in bars.groupby("symbol")
    }
    wanted = pd.DataFrame(sides).to_numpy()
    env.reset()
    for row in wanted[:-1]:
        weights, trading_now = env.policy_actions(), ~np.isnan(row)
        count = (trading_now | (env.signal("position") != 0)).sum()
        np.testing.assert_allclose(weights[trading_now], row[trading_now] / count)
        env.step(weights)


def test_a_split_is_no_fall_in_price(caplog):
    bars = pd.DataFrame(
        dict.fromkeys(PRICES, 100 + np.arange(30.0)), random_bars(30, 0, period="1D").index
    )
    bars.iloc[15:] /= 2
    bars = bars.assign(volume=1e6, split=np.where(np.arange(30) == 15, 2.0, 0))
    listed = {"corporate_actions": {"split": "split"}}
    policy = {"type": "momentum", "length": 3}
    assert (episode(make(policy | listed, "levels", bars, **listed))[1][3:] > 0).all()
    assert "books splits" not in caplog.text
    assert (episode(make(policy, "levels", bars, **listed))[1][15:18] == 0).all()
    assert "books splits" in caplog.text


@pytest.mark.parametrize(
    ("policy", "action", "words"),
    [
        ("buy_and_hold", "bracket", "a stop or a target"),
        ("buy_and_hold", {"type": "order", "stop_loss": 0.1}, "a stop or a target"),
        ("buy_and_hold", {"type": "levels", "rebalance": True}, "turn off the action's `rebal"),
        ("equal_weight", {"type": "levels", "levels": [-1, 0]}, "no long position"),
        ("momentum", {"type": "order", "types": ["limit"]}, "does not offer 'market'"),
        ({"type": "momentum", "short": True}, {"type": "weights", "short": False}, "no short"),
        ({"type": "momentum", "exposure": 3}, "weights", "exposure: the exchange allows at most 2"),
        ({"type": "mean_reversion", "length": 2}, "weights", "length: among 2 closes"),
    ],
)
def test_what_an_action_cannot_say_is_refused(policy, action, words):
    with pytest.raises(envrack.InputError, match=f"^policy.*{words}"):
        make(policy, action, leverage=2)


@pytest.mark.parametrize(
    ("action", "words"),
    [
        ({"type": "levels", "levels": [-1, 1]}, "no flat position"),
        ("levels", "its exposure is 2, the nearest"),
        ("bracket", "cannot close a position"),
    ],
)
def test_what_an_action_says_only_roughly_gets_a_notice(action, words):
    assert words in " ".join(make("momentum", action, leverage=2).describe()["notices"])


class InOrOut(envrack.Component):
    def __init__(self, meaning):
        self.meaning = meaning

    def create(self, setup):
        self.action = setup.declare("action", flags="action", categories=["in", "out"])
        self.count = setup.declare("order_count", np.int64)
        self.size = setup.declare("order_size")
        self.unit = setup.declare("order_unit", np.int64)
        setup.publish_constant("trading.needs", ["market"])
        if self.meaning:
            setup.publish_constant("trading.action", self.meaning)

    def act(self, lanes):
        lanes[self.count], lanes[self.unit] = 1, 3
        lanes[self.size] = 1.0 - lanes[self.action]


def test_a_stranger_s_action_serves_once_it_says_what_it_means():
    with pytest.raises(envrack.InputError, match="does not say what its values mean"):
        make("momentum", InOrOut(None))
    choices = [{"choice": 0, "size": 1, "unit": 3}, {"choice": 1, "size": 0, "unit": 3}]
    action = InOrOut({"form": "choices", "choices": choices, "rebalances": True})
    rows, held, _ = episode(make("momentum", action))
    wanted = momentum(gapped(0)["close"], 20).to_numpy()[rows]
    np.testing.assert_array_equal(held[:, 0] > 0, wanted > 0)
