"""The gate `limits` spends no room that an order is not going to free."""

import envrack
import numpy as np
import pytest
from support.cli import trading

TOTALS = ["max_gross", "max_net"]


def portfolio(cli, gate, bars, **venue):
    """An account of 10,000 that trades by `weights`. `bars` has a list for each symbol."""
    for symbol, rows in zip("ABCD", bars, strict=False):
        cli.write_bars(rows, f"stocks/{symbol}.csv")
    return trading(
        data={"bars": {"type": "bars", "path": "stocks"}},
        action={"type": "weights"},
        exchange=[{"type": "limits"} | gate, {"type": "simulated"} | venue],
        features={"account": {"type": "account"}},
    )


def flat(price, volume=1000, rows=8):
    return [(price, price, price, price, volume)] * rows


def held(cli, manifest, actions):
    rows = cli.play(manifest, actions, signals=["position"])
    return np.array([[row[key] for key in row if key.startswith("position[")] for row in rows[1:]])


@pytest.mark.parametrize("total", TOTALS)
@pytest.mark.parametrize(
    ("weight", "ends"),
    [(0.31, [10, 4]), (0.3, [20, 3]), (0.15, [30, 2]), (0.01, [40, 1]), (0, [50, 0])],
)
def test_a_sale_frees_only_its_whole_lots(cli, total, weight, ends):
    manifest = portfolio(cli, {total: 0.5}, [flat(100), flat(1000)], lot=1)
    positions = held(cli, manifest, [[0.1, 0.4]] + [[1 - weight, weight]] * 4)
    assert positions.tolist() == [[10, 4]] + [ends] * 4


def test_a_hedge_counts_only_its_whole_lots(cli):
    """A short of 1.9 lots is one lot, which covers a tenth of equity."""
    manifest = portfolio(cli, {"max_net": 0.1}, [flat(100), flat(1000)], lot=1, short=True)
    assert held(cli, manifest, [[0.29, -0.19]] * 3).tolist() == [[20, -1]] * 3


def test_a_hedge_counts_only_what_the_account_can_pay_for(cli):
    """C cannot be sold, so buying 50 of A would leave enough to short only 10 of B."""
    bars = [flat(100), flat(100), flat(4000)]
    manifest = portfolio(cli, {"max_net": 0.4}, bars, lot=1, short=True)
    positions = held(cli, manifest, [[0, 0, 0.4], [0.5, -0.49, 0.01]])
    assert positions.tolist() == [[0, 0, 1], [10, -49, 1]]


def test_a_hedge_of_futures_may_be_worth_more_than_the_leverage(cli):
    bars = [flat(100), flat(100), flat(4000)]
    future = {"type": "future", "initial_margin": 10}
    manifest = portfolio(cli, {"max_net": 0.45}, bars, short=True, leverage=1, instrument=future)
    positions = held(cli, manifest, [[0, 0, 0.4], [0.5, -0.49, 0.01]])
    assert positions.tolist() == [[0, 0, 1], [50, -49, 1]]


def test_a_volume_cap_that_is_swapped_in_is_heeded(cli):
    manifest = portfolio(cli, {"max_gross": 0.3}, [flat(100), flat(100, volume=100)])
    with envrack.make_vec(cli.write("m.json", manifest), 1) as envs:
        envs.reset(seed=0)
        envs.step(np.array([[0, 0.3]]))
        gate, venue = manifest["exchange"]
        envs.swap("exchange", [gate, venue | {"max_volume_share": 0.1}])
        envs.step(np.array([[0.3, 0]]))
        assert envs.signal("position")[0] == pytest.approx([10, 20])


@pytest.mark.parametrize("total", TOTALS)
def test_a_sale_frees_only_what_the_volume_cap_lets_through(cli, total):
    bars = [flat(100), flat(100, volume=100)]
    manifest = portfolio(cli, {total: 0.3}, bars, max_volume_share=0.1)
    positions = held(cli, manifest, [[0, 0.3]] * 3 + [[0.3, 0]] * 3)
    assert positions[2:] == pytest.approx(np.array([[0, 30], [10, 20], [20, 10], [30, 0]]))


@pytest.mark.parametrize("total", TOTALS)
def test_a_sale_within_the_band_fills_if_a_purchase_relies_on_it(cli, total):
    manifest = portfolio(cli, {total: 0.5}, [flat(100), flat(100)], rebalance_band=0.2)
    positions = held(cli, manifest, [[0.1, 0.4]] + [[0.6, 0.38]] * 3)
    assert positions[1:] == pytest.approx(np.array([[12, 38]] * 3))


@pytest.mark.parametrize("total", TOTALS)
def test_a_halted_symbol_frees_nothing(cli, total):
    manifest = portfolio(cli, {total: 0.5}, [flat(100), flat(100)])
    path = cli.folder / "stocks/B.csv"
    lines = path.read_text().splitlines(keepends=True)
    path.write_text("".join(lines[:3] + lines[6:]))
    positions = held(cli, manifest, [[0.1, 0.4]] * 2 + [[0.5, 0]] * 4)
    assert positions[2:] == pytest.approx(np.array([[10, 40]] * 3 + [[50, 0]]))


@pytest.mark.parametrize("total", TOTALS)
def test_an_account_over_a_limit_sells_before_it_buys(cli, total):
    bars = [flat(100), flat(100, rows=2) + flat(150, rows=6)]
    manifest = portfolio(cli, {total: 0.5}, bars, fill="close")
    positions = held(cli, manifest, [[0, 0.5]] * 2 + [[0.4, 0]] * 2)
    assert positions == pytest.approx(np.array([[0, 50], [0, 50], [0, 0], [50, 0]]))


def test_a_hedge_over_its_net_limit_can_still_be_closed(cli):
    bars = [flat(100, rows=2) + flat(150, rows=6), flat(100)]
    manifest = portfolio(cli, {"max_net": 0.05}, bars, short=True, fill="close")
    positions = held(cli, manifest, [[0.3, -0.3]] * 2 + [[0, 0]] * 2)
    assert positions[2:] == pytest.approx(np.array([[24.25 / 1.5, -30], [0, 0]]))


def test_a_neutral_hedge_that_has_drifted_is_closed_in_one_step(cli):
    bars = [flat(100, rows=2) + flat(102, rows=6), flat(100)]
    manifest = portfolio(cli, {"max_net": 0}, bars, short=True, fill="close")
    positions = held(cli, manifest, [[0.3, -0.3]] * 2 + [[0, 0]])
    assert positions[1:] == pytest.approx(np.array([[30, -30], [0, 0]]))


class Silent(envrack.Component):
    """A venue of ABI 1.0 that says nothing of its lots. Prices are 100, and B's lot is 20."""

    def create(self, setup):
        setup.publish_constant("trading.supports", ["market"])
        setup.publish_constant("trading.leverage", 1)
        self.equity, self.position = setup.declare("equity"), setup.declare("position", shape=(2,))
        for name in ("open_orders", "total_rejected_orders"):
            setup.declare(name, np.int64)
        for name in ("filled_orders", "rejected_orders", "trimmed_orders", "order_reason"):
            setup.declare(name, np.int64, flags="zeroed")

    def ready(self, setup):
        self.sent = [setup.input(f"order_{name}") for name in ("count", "asset", "unit", "size")]

    def reset(self, lanes):
        lanes[self.equity] = 10000

    def act(self, lanes):
        count, *columns = (lanes[signal][0] for signal in self.sent)
        position = lanes[self.position][0]
        for asset, unit, size in list(zip(*columns, strict=True))[:count]:
            change = {3: size * 100, 4: size}[unit] - position[asset]
            lot = (1, 20)[asset]
            position[asset] += np.trunc(round(change / lot, 9)) * lot


@pytest.mark.parametrize("total", TOTALS)
def test_a_breach_does_not_grow_at_a_venue_that_says_nothing(cli, total):
    manifest = portfolio(cli, {total: 0.5}, [flat(100), flat(100)])
    manifest["data"]["bars"]["path"] = str(cli.folder / "stocks")
    manifest["exchange"][1] = Silent()
    manifest["features"] = {"market": {"type": "window", "length": 1}}
    env = envrack.make(manifest)
    env.reset(seed=0)
    env.step(np.array([0.3, 0.2]))
    for _ in range(4):
        env.step(np.array([0.99, 0.01]))
        assert env.signal("position").tolist() == [49, 20]


@pytest.mark.parametrize(
    "gate",
    [
        {"max_gross": 0.5},
        {"max_net": 0.2},
        {"max_gross": 0.6, "max_net": 0.15, "max_weight": 0.35, "max_turnover": 4},
    ],
    ids=["gross", "net", "all"],
)
@pytest.mark.parametrize(
    "venue",
    [{}, {"short": True}, {"short": True, "max_volume_share": 0.02}, {"rebalance_band": 0.3}],
    ids=["spot", "short", "capped", "band"],
)
def test_no_random_play_passes_a_limit_with_coarse_lots(cli, gate, venue):
    prices = np.array([7, 130, 450, 1100])
    bars = [flat(price, 70000 / price, 102) for price in prices]
    lots = {"A": 25, "B": 0.5, "C": 1, "D": 1}
    manifest = portfolio(cli, gate, bars, lot=lots, **venue)
    random = np.random.default_rng(0)
    with envrack.make_vec(cli.write("m.json", manifest), 64 + 8 + 3, threads=1) as envs:
        envs.reset(seed=0)
        space, nearest = envs.action_space, 0
        for _ in range(100):
            sizes = random.uniform(space.low, space.high) * random.choice([0, 0.1, 0.5, 1], (75, 4))
            envs.step(sizes.astype(space.dtype))
            weights = envs.signal("position") * prices / 10000
            gross = np.abs(weights).sum(axis=1).max() / gate.get("max_gross", np.inf)
            net = np.abs(weights.sum(axis=1)).max() / gate.get("max_net", np.inf)
            nearest = max(nearest, gross, net)
        assert 0.97 < nearest <= 1 + 1e-8
