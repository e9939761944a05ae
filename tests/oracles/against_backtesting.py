"""The same scripted orders in backtesting.py and here. docs/reference/components/orders.md lists
the differences, and each has a test below."""

import random
import warnings

import pandas as pd
import pytest
from backtesting import Backtest, Strategy
from support.accounts import order, order_action, random_bars, record, simulated

CASH = 1e6
TYPES = ["market", "limit", "stop"]


def their_equity(bars, script, **settings):
    """After each step. Their strategy first runs on the second bar."""

    class Scripted(Strategy):
        def init(self):
            pass

        def next(self):
            step = len(self.data) - 2
            wish = script[step] if step < len(script) else order()
            if wish["side"] == "cancel":
                for waiting in list(self.orders):
                    waiting.cancel()
            elif wish["side"] != "hold":
                offset = wish["offset"] * (1 if wish["side"] == "buy" else -1)
                close = self.data.Close[-1]
                prices = {"limit": close * (1 - offset), "stop": close * (1 + offset)}
                terms = {kind: price for kind, price in prices.items() if kind == wish["type"]}
                getattr(self, wish["side"])(size=wish["size"], **terms)

    rows = [bars[0], *bars]
    frame = pd.DataFrame(rows, columns=["Open", "High", "Low", "Close", "Volume"])
    frame.index = pd.date_range("2024-01-01", periods=len(rows), freq="h")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Of trades that are still open at the end.
        result = Backtest(frame, Scripted, cash=CASH, **settings).run()
    return list(result["_equity_curve"]["Equity"])[2:]


def our_equity(cli, bars, script, **settings):
    cli.write_bars(bars)
    stock = {"instrument": {"type": "stock"}, "short": True, "max_open_orders": 100}
    manifest = simulated(order_action(*TYPES), cash=CASH, **stock, **settings)
    return record(cli, manifest, script).column("equity")


@pytest.mark.parametrize("fee", [0, 0.001])
@pytest.mark.parametrize("seed", range(5))
def test_random_market_limit_and_stop_orders_agree(cli, seed, fee):
    draw = random.Random(seed)
    bars = random_bars(seed, 300, idle=0)
    sides = ["buy", "sell"] * 4 + ["hold", "cancel"]
    script = [
        order(
            draw.choice(sides), draw.randint(1, 20), draw.choice(TYPES), draw.uniform(-0.01, 0.05)
        )
        for _ in bars[1:]
    ]
    ours = our_equity(cli, bars, script, fee=fee)
    assert len(set(ours)) > 250
    assert ours == pytest.approx(their_equity(bars, script, commission=fee), rel=1e-12)


def test_only_we_wait_through_a_bar_without_volume(cli):
    bars = [(p, p, p, p, volume) for p, volume in [(100, 9), (90, 0), (95, 9)]]
    script = [order("buy", 1), order()]
    assert their_equity(bars, script)[-1] == CASH + 5
    assert our_equity(cli, bars, script)[-1] == CASH


def test_they_charge_the_spread_on_entry_and_we_charge_half_each_way(cli):
    bars = [(100, 100, 100, 100, 9)] * 3
    script = [order("buy", 1), order("sell", 1)]
    assert their_equity(bars, script, spread=0.01) == pytest.approx([CASH - 1, CASH - 1], abs=1e-6)
    assert our_equity(cli, bars, script, spread=0.01) == pytest.approx(
        [CASH - 0.5, CASH - 1], abs=1e-6
    )


def test_orders_that_compete_for_cash_go_by_age_there_and_by_price_here(cli):
    bars = [(100, 100, 100, 100, 9)] * 2 + [(100, 100, 80, 100, 9)]
    script = [order("buy", 7000, "limit", 0.1), order("buy", 7000, "limit", 0.05)]
    assert their_equity(bars, script)[-1] == pytest.approx(CASH + 70000)
    assert our_equity(cli, bars, script)[-1] == pytest.approx(CASH + 35000)
