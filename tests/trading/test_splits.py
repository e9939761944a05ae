"""Splits and dividends in the account."""

import pytest
from pytest import approx
from support.accounts import audit, order, order_action, record, simulated

ACTIONS = {"dividend": "paid", "split": "ratio"}
STOCK = {"instrument": {"type": "stock"}, "short": True, "corporate_actions": ACTIONS}


def write(cli, **symbols):
    """Each day is a price, or (price, ratio, dividend), or those and a low."""
    lines = ["date,symbol,open,high,low,close,volume,ratio,paid"]
    for name, days in symbols.items():
        for index, day in enumerate(days):
            price, ratio, paid, low = (*day, day[0])[:4] if type(day) is tuple else (day, 1, 0, day)
            prices = f"{price},{price},{low},{price}"
            lines.append(f"2024-01-{index + 1:02},{name},{prices},1000,{ratio},{paid}")
    cli.write("bars.csv", "\n".join(lines))


@pytest.mark.parametrize(("side", "sign"), [("buy", 1), ("sell", -1)])
@pytest.mark.parametrize("margin", [STOCK, {"leverage": 2, "corporate_actions": ACTIONS}])
def test_a_split_and_a_dividend_are_no_trade_and_no_gain(cli, side, sign, margin):
    write(cli, A=[100, 100, (24, 4, 1), 24])
    manifest = simulated(order_action("market"), **margin)
    played = record(cli, manifest, [order(side, 10), order(), order()], signals=["split_ratio"])
    audit(played, ["A"])
    assert played.column("position") == [sign * 10, sign * 40, sign * 40]
    assert played.column("entry_price") == [100, 25, 25]
    assert played.column("equity") == approx([10000] * 3)
    assert played.column("charges") == [0, -sign * 40, 0]
    assert played.column("split_ratio") == [0, 4, 0]
    assert played.column("holding_time") == [1, 2, 3]
    assert len(played.fills()) == 1 and played.rows[-1]["closed_trades"] == 0


@pytest.mark.parametrize(("fill", "paid"), [("next_open", [0, 0, -20]), ("close", [-20, 0, 0])])
def test_the_dividend_goes_to_whoever_held_over_the_close(cli, fill, paid):
    write(cli, A=[100, (98, 1, 2), 98, (96, 1, 2)])
    manifest = simulated(order_action("market"), fill=fill, **STOCK)
    played = record(cli, manifest, [order("buy", 10), order(), order("sell", 10)])
    assert played.column("charges") == paid
    assert played.column("equity") == approx([10000] * 3)


@pytest.mark.parametrize("sent", [0, 1])
def test_a_working_order_is_restated_in_new_shares(cli, sent):
    write(cli, A=[100, 100, (50, 2, 0), (50, 1, 0, 44)])
    script = [order()] * 3
    script[sent] = order("buy", 10, offset=0.1)
    played = record(cli, simulated(order_action("limit"), tick=0.01, lot=1, **STOCK), script)
    assert played.fills() == [(3, 20, 45, "limit")]


def test_a_split_does_not_set_off_a_bracket_or_a_liquidation(cli):
    write(cli, A=[100, 100, (10, 10, 0), (10, 1, 0, 9.4)])
    action = order_action("market", stop_loss=0.05, take_profit=0.2)
    manifest = simulated(action, leverage=5, corporate_actions=ACTIONS)
    script = [order("buy", 400), order(), order()]
    played = record(cli, manifest, script, signals=["working_take_profit"])
    assert played.fills()[1:] == [(3, -4000, 9.5, "stop_loss")]
    assert played.column("working_take_profit") == approx([120, 12, 0])


def test_what_a_reverse_split_leaves_of_a_lot_can_be_sold(cli):
    write(cli, A=[10, 10, (40, 0.25, 0), 40])
    manifest = simulated(
        {"type": "hold_buy_sell", "sizing": "quantity", "size": 10}, lot=1, **STOCK
    )
    assert record(cli, manifest, [1, 0, 2]).column("position") == [10, 2.5, 0]


def test_a_portfolio_keeps_its_weights_without_trading(cli):
    write(cli, A=[100, 100, (50, 2, 0), 50], B=[20, 20, 20, (200, 0.1, 0)])
    played = record(cli, simulated({"type": "weights"}, **STOCK), [[0.5, -0.25]] * 3)
    audit(played, ["A", "B"])
    assert played.of("split", "symbol", "ratio") == [("A", 2), ("B", 0.1)]
    assert len(played.fills()) == 2
    assert played.column("equity") == approx([10000] * 3)


def test_only_shares_have_corporate_actions(cli):
    write(cli, A=[100, 100])
    manifest = simulated(instrument={"type": "future"}, corporate_actions=ACTIONS)
    assert "exchange.corporate_actions: forex, futures and options" in cli.refusal(manifest)


@pytest.mark.parametrize("setting", [{"fee_per_unit": 0.01}, {"max_volume_share": 0.1}])
@pytest.mark.parametrize("adjust", [True, False])
def test_adjusted_prices_get_a_notice_where_units_count(cli, setting, adjust):
    rows = [f"2024-01-0{day},100,100,100,100,50,1000" for day in (1, 2, 3)]
    cli.write("bars.csv", "\n".join(["date,open,high,low,close,adj close,volume", *rows]))
    data = {"bars": {"type": "bars", "path": "bars.csv", "adjust": adjust}}
    told = cli(*cli.run_words(simulated(data=data, **setting))).stdout
    assert (f"wrong for {next(iter(setting))}" in told) == adjust


def test_an_isolated_long_does_not_keep_a_dividend_whose_drop_the_venue_bore(cli):
    write(cli, A=[100, 100, (97, 1, 3)])
    played = record(cli, simulated(leverage=100, corporate_actions=ACTIONS), [1, 1])
    audit(played, ["A"])
    assert played.rows[-1]["liquidations"] == 1
    assert played.column("equity") == approx([10000, 10000])


@pytest.mark.parametrize("fill", ["close", "next_open"])
def test_a_split_does_not_change_the_impact_of_an_order_sent_before_it(cli, fill):
    def paid(last):
        write(cli, A=[100, 102, 100, last])
        manifest = simulated(order_action("market"), fill=fill, impact={"window": 3}, **STOCK)
        return 10000 - record(cli, manifest, [order("buy", 50)]).rows[-1]["equity"]

    assert paid((10, 10, 0)) == approx(paid(100)) and paid(100) > 10
