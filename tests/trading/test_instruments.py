from datetime import timedelta

import pytest
from pytest import approx
from support.accounts import order, order_action, record, simulated

MARKET = order_action("market")
DAY = timedelta(days=1)
HOLD = order()


def forex(pair, data=None, **terms):
    return simulated(
        MARKET, data=data, leverage=50, instrument={"type": "forex", "pair": pair, **terms}
    )


@pytest.mark.parametrize(
    ("pair", "first", "second", "gain"),
    [("EURUSD", 1.1, 1.101, 100), ("usd/jpy", 150, 151, 100000 / 151)],
)
def test_a_lots_gain_is_in_the_accounts_currency(cli, pair, first, second, gain):
    cli.write_bars([first, first, second, second])
    played = record(cli, forex(pair), [order("buy", 1), HOLD, order("sell", 1)])
    assert played.column("equity") == approx([10000, 10000 + gain, 10000 + gain])
    assert played.column("cash") == approx([10000, 10000, 10000 + gain])


def test_a_cross_converts_at_the_newest_rate_that_is_known(cli):
    cli.write_bars([160, 160, 161, 161])
    cli.write_bars([100, 100, 125, 200], "yen.csv")
    manifest = forex(
        "EURJPY", {"yen": {"type": "bars", "path": "yen.csv"}}, rates={"USDJPY": "yen"}
    )
    played = record(cli, manifest, [order("buy", 1), HOLD, order("sell", 1)])
    assert played.column("equity") == approx([10000, 10800, 10800])


def test_the_swap_is_paid_each_weekday_and_thrice_on_wednesday(cli):
    cli.write_bars([1.0] * 8, start="2023-12-31", period=DAY)  # From a Sunday.
    manifest = forex("EURUSD", swap_long=-0.0365, swap_short=0.00365)
    played = record(cli, manifest, [order("buy", 1), *[HOLD] * 6])
    assert played.column("charges") == approx([10, 10, 30, 10, 10, 0, 0])
    assert record(cli, manifest, [order("sell", 1)]).column("charges") == approx([-1])


def test_the_liquidation_price_of_an_inverse_pair_is_where_the_margin_runs_out(cli):
    cli.write_bars([150, 150, (150, 150, 100, 150)])
    played = record(cli, forex("USDJPY"), [order("buy", 4), HOLD])
    assert played.column("liquidations") == [0, 1]
    assert played.column("equity")[-1] == approx(400000 * 0.004)


def future(data=None, **terms):
    terms = {
        "type": "future",
        "multiplier": 1000,
        "initial_margin": 4000,
        "maintenance_margin": 3000,
        **terms,
    }
    return simulated(MARKET, data=data, instrument=terms)


def test_a_future_needs_its_margin_and_gains_by_its_multiplier(cli):
    cli.write_bars([70, 70, 70, 69, (69, 69, 60, 69)])
    played = record(cli, future(), [order("buy", 3), order("buy", 2.9), HOLD, HOLD])
    assert played.reports() == [(1, "rejected", "unaffordable")]
    assert played.column("equity") == approx([10000, 10000, 8000, 6000])
    assert played.fills() == [(2, 2, 70, "market"), (4, -2, 68, "liquidation")]


def test_a_future_is_settled_at_the_close_of_its_last_day(cli):
    cli.write_bars([70, 70, (70, 72, 70, 71), 90], period=DAY)
    played = record(cli, future(expiry="2024-01-03"), [order("buy", 1), HOLD, order("buy", 1)])
    assert played.fills() == [(1, 1, 70, "market"), (2, -1, 71, "expiry")]
    assert played.reports() == [(3, "rejected", "not_trading")]


def contracts(cli, **more):
    cli.write_bars([70, 70, 71, 72, 73], "oil/NEAR.csv", period=DAY)
    cli.write_bars([80, 80, 81, 82, 84], "oil/FAR.csv", period=DAY)
    expiries = {"FAR": "2024-02-05", "NEAR": "2024-01-05"}
    front = {
        "type": "front_month",
        "table": "oil",
        "expiries": expiries,
        "roll_before": "2d",
        **more,
    }
    return {"oil": {"type": "bars", "path": "oil"}, "bars": front}


def test_a_roll_costs_two_fees_and_gains_nothing_from_the_jump(cli):
    manifest = future() | {"data": contracts(cli)}
    manifest["exchange"]["fee_per_unit"] = 5
    played = record(cli, manifest, [order("buy", 1), HOLD, HOLD, HOLD])
    assert played.fills()[1:] == [(3, -1, 72, "roll"), (3, 1, 82, "roll")]
    assert played.column("equity") == approx([9995, 10995, 11985, 13985])
    assert (played.column("holding_time")[-1], played.column("closed_trades")[-1]) == (4, 0)
    manifest["exchange"]["instrument"]["roll"] = False
    assert record(cli, manifest, [order("buy", 1), HOLD, HOLD]).fills()[1:] == [
        (3, -1, 72, "expiry")
    ]


def test_spliced_bars_are_refused_as_a_plain_asset_unless_adjusted(cli):
    assert '"future"' in cli.refusal(simulated() | {"data": contracts(cli)})
    played = record(cli, simulated() | {"data": contracts(cli, adjusted=True)}, [0] * 4)
    assert played.column("price") == approx([70, 71, 72, 84 * 72 / 82])


def test_a_fee_for_each_unit_of_adjusted_contracts_gets_a_notice(cli):
    manifest = simulated(fee_per_unit=1) | {"data": contracts(cli, adjusted=True)}
    assert "the prices are adjusted" in cli(*cli.run_words(manifest)).stdout


def options(source, tables=None, **exchange):
    tables = tables or {"spot": {"type": "bars", "path": "bars.csv"}}
    manifest = simulated(MARKET, instrument={"type": "option"}, short=True, **exchange)
    manifest["data"] = tables | {"bars": {"type": "options", **source}}
    manifest["features"] = {"greeks": {"type": "greeks"}}
    return manifest


def priced(*contracts, **more):
    return options({"underlying": "spot", "volatility": 0.2, "contracts": contracts, **more})


def test_prices_and_greeks_match_hulls_worked_examples(cli):
    """J. C. Hull, Options, Futures, and Other Derivatives, to the digits printed there."""
    cli.write_bars([42, 42], period=DAY)
    terms = {"strike": 40, "expiry": "2024-07-02T12:00:00Z"}  # Half a year after the first close.
    manifest = priced({"right": "call", **terms}, {"right": "put", **terms}, rate=0.1)
    row = cli.play(manifest, signals=["price"])[0]
    assert [round(row[f"price[{i}]"], 2) for i in range(2)] == [4.76, 0.81]

    cli.write_bars([49, 49], period=DAY)
    call = {"right": "call", "strike": 50, "expiry": "2024-05-21T09:06:00Z"}  # 0.3846 years.
    row = cli.play(priced(call, rate=0.05), signals=["price", "greeks"])[0]
    greeks = [round(row[f"greeks[{i}]"], digits) for i, digits in enumerate([3, 3, 2, 1, 2])]
    assert (round(row["price"], 2), greeks) == (2.4, [0.522, 0.066, -4.31, 12.1, 8.91])


@pytest.mark.parametrize(("right", "payoff"), [("call", 7), ("put", 0)])
def test_an_option_is_settled_in_cash_at_expiry(cli, right, payoff):
    cli.write_bars([100, 100, (100, 107, 100, 107), 50], period=DAY)
    manifest = priced({"right": right, "strike": 100, "expiry": "2024-01-03"})
    played = record(cli, manifest, [order("sell", 2), HOLD])
    (premium,), (settled,) = played.of("fill", "price")
    assert (settled, played.rows[-1]["truncated"]) == (payoff, 1)
    assert played.column("equity")[-1] == approx(10000 + 200 * (premium - payoff))


def test_a_tenor_takes_a_new_contract_after_each_expiry(cli):
    cli.write_bars([100, 110, 200, 230, 230], period=DAY)
    played = record(cli, priced({"right": "call", "tenor": "2d"}), [HOLD, order("buy", 1), HOLD])
    assert played.column("price")[0::2] == [10, 30]
    assert played.fills()[-1] == (3, -1, 30, "expiry")


def test_a_waiting_order_meets_an_options_opens_and_not_its_modelled_high(cli):
    cli.write_bars([100, (100, 120, 100, 100), (100, 110, 100, 110), 110], period=DAY)
    manifest = priced({"right": "call", "strike": 100, "expiry": "2024-02-01"})
    manifest["action"] = order_action("limit")
    played = record(cli, manifest, [order("sell", 1, offset=0.4), HOLD, HOLD])
    assert played.fills() == [(3, -1, played.column("price")[1], "limit")]


def test_a_short_option_needs_a_fifth_of_the_underlying(cli):
    cli.write_bars([100] * 3, period=DAY)
    manifest = priced({"right": "put", "strike": 95, "expiry": "2024-03-01"})
    played = record(cli, manifest, [order("sell", 7), order("sell", 6)])  # 1500 each.
    assert played.column("position") == [0, -6]


def test_the_open_is_priced_without_that_bars_volatility(cli):
    def bought_at(later):
        rows = [f"2024-01-0{day},100,100,100,100,1,{iv}" for day, iv in [(1, 20), (2, later)]]
        cli.write("bars.csv", "\n".join(["date,open,high,low,close,volume,iv", *rows]))
        manifest = priced({"right": "call", "tenor": "30d"}, volatility="iv", volatility_scale=0.01)
        played = record(cli, manifest, [order("buy", 1)])
        return played.of("fill", "price"), played.column("price")

    calm, wild = bought_at(20), bought_at(80)
    assert calm[0] == wild[0] and calm[1] < wild[1]


def test_held_greeks_add_up_and_the_underlying_hedges(cli):
    cli.write_bars([100] * 3, period=DAY)
    manifest = priced({"right": "call", "tenor": "30d", "name": "call"}, with_underlying=True)
    manifest["exchange"]["cash"] = 100000
    manifest["features"]["book"] = {"type": "greeks", "held": True}
    script = [order("buy", 2, symbol="call"), order("sell", 1, symbol="underlying")]
    row = cli.play(manifest, script, signals=["greeks", "book"])[-1]
    assert row["book[0]"] == approx(200 * row["greeks[0]"] - 100, abs=1e-4)
    assert row["book[3]"] == approx(200 * row["greeks[3]"])


CHAIN = """date,type,strike,expiration,bid,ask,underlying_last
2024-01-01,call,100,2024-01-05,2.0,2.2,100
2024-01-01,put,100,2024-01-05,2.0,2.2,100
2024-01-02,call,100,2024-01-05,2.4,2.6,101
2024-01-02,call,105,2024-01-05,0,0.1,101
2024-01-03,put,100,2024-01-05,1.0,1.2,102
2024-01-04,call,100,2024-01-05,3.0,3.4,103
2024-01-05,call,100,2024-01-05,9.0,9.9,104
"""


def from_chain(cli, contract, **more):
    cli.write("chain.csv", CHAIN)
    source = {"chain": "chain", "delay": "1d", "contracts": [contract], **more}
    source = {key: value for key, value in source.items() if value is not None}
    return options(source, {"chain": {"type": "table", "path": "chain.csv"}})


def test_a_chain_buys_at_the_ask_sells_at_the_bid_and_marks_between(cli):
    manifest = from_chain(cli, {"right": "call", "strike": 100, "expiry": "2024-01-05"})
    played = record(cli, manifest, [order("buy", 2), order("sell", 1), order("sell", 1), HOLD])
    assert played.fills() == [(1, 2, 2.6, "market"), (3, -1, 3, "market"), (4, -1, 4, "expiry")]
    assert played.reports() == [(2, "rejected", "not_trading")]
    assert played.column("price") == approx([2.5, 2.5, 3.2, 4])


def test_an_option_that_nobody_bids_for_cannot_be_sold(cli):
    manifest = from_chain(cli, {"right": "call", "strike": 100, "expiry": "2024-01-05"})
    cli.write("chain.csv", CHAIN.replace("2.4,2.6", "0,2.6"))
    played = record(cli, manifest, [order("sell", 1)])
    assert (played.fills(), played.reports()) == ([], [(1, "rejected", "no_liquidity")])


def test_a_bar_that_ends_at_the_bell_shows_no_later_quote(cli):
    lines = [f"2024-01-0{day},100,100,100,100,1" for day in (1, 2, 3)]
    cli.write("bars.csv", "\n".join(["date,open,high,low,close,volume", *lines]))
    contract = {"right": "call", "strike": 100, "expiry": "2024-01-05"}
    manifest = from_chain(cli, contract, underlying="spot", delay=None)
    lines = [
        f"2024-01-0{day}T{hour}:00:00Z,call,100,2024-01-05,{price},{price}"
        for day in (1, 2, 3)
        for hour, price in ((15, day), (20, 9))
    ]
    cli.write("chain.csv", "\n".join(["timestamp,type,strike,expiration,bid,ask", *lines]))
    spot = {"type": "bars", "path": "bars.csv", "session": {"close": "16:00", "timezone": "UTC"}}
    manifest["data"] = {"spot": spot} | manifest["data"]
    assert [row["price"] for row in cli.play(manifest, [HOLD] * 2)] == [1, 2, 3]


def test_the_volatility_that_a_chain_implies_gives_its_price_back(cli):
    contract = {"right": "call", "strike": 100, "expiry": "2024-01-05"}
    manifest = from_chain(cli, {"right": "call", "tenor": "1d"})
    manifest["features"]["greeks"]["outputs"] = ["volatility"]
    implied = cli.play(manifest, signals=["greeks"])[0]["greeks[0]"]
    cli.write_bars([100, 100], period=DAY)
    assert cli.play(priced(contract, volatility=implied))[0]["price"] == approx(2.1)


@pytest.mark.parametrize(
    ("contract", "more", "place"),
    [
        ({"strike": 101, "expiry": "2024-01-05"}, {}, "data.bars.contracts"),
        ({"strike": 100, "tenor": "5d"}, {}, "data.bars.contracts"),
        ({"tenor": "5d"}, {"delay": None}, "data.bars.delay"),
        ({"tenor": "5d"}, {"columns": {"expiry": "bid"}}, "data.bars.columns.expiry"),
        ({"tenor": "5d"}, {"volatility": 0.2}, "not both"),
    ],
)
def test_bad_options_are_refused(cli, contract, more, place):
    assert place in cli.refusal(from_chain(cli, {"right": "call", **contract}, **more))


def test_a_cross_among_the_symbols_converts_by_another_of_them(cli):
    cli.write_bars([0.85, 0.85, 0.86], "pairs/EURGBP.csv")
    cli.write_bars([1.2, 1.2, 1.3], "pairs/GBPUSD.csv")
    data = {"bars": {"type": "bars", "path": "pairs"}}
    manifest = simulated(MARKET, data=data, leverage=50, instrument={"type": "forex"})
    script = [order("buy", 1, symbol="EURGBP"), order(symbol="EURGBP")]
    assert record(cli, manifest, script).column("equity") == approx([10000, 11300])
