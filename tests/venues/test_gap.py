"""`envrack gap`, on the journals of runs against stand-ins whose costs are known."""

import json
import math
import os
from pathlib import Path

import envrack
import pytest
from support.cli import trading
from support.perpetuals import SYMBOLS, in_full_only
from support.venues import wait_until

CAPITAL = 10_000
QUANTITIES = {"type": "order", "types": ["market"], "sizing": "quantity", "max_size": 100}


def trade(side, size=0, kind="market", offset=0):
    return {"side": side, "type": kind, "size": size, "offset": offset}


def live(cli, venue, actions, exchange=None, source=None, **entries):
    """Trades, stops the clock, and gives the trace. One bar closes before the first order."""
    venue(bars_a_wait=1)
    manifest = venue.manifest({"capital": CAPITAL} | (exchange or {}), source, **entries)
    trace = cli.play(manifest, actions, env=venue.keys)
    venue(bars_a_wait=0)
    return trace


def explained(cli, *journal, **options):
    """With no keys at hand. Whatever the journal, the parts add up and nothing remains."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if "_API_" in name]:
            patch.delenv(name)
        found = envrack.gap(cli.folder / "manifest.json", *journal, **options)
    assert found.gap == found.real_equity - found.simulated_equity
    of_account = found.parts["funding"] + found.parts["charges"]
    assert sum(order.gap for order in found.orders) + of_account == pytest.approx(
        found.gap, abs=1e-6
    )
    assert abs(found.parts["remainder"]) + abs(found.suggested_parts["remainder"]) < 1e-6
    return found


def only(parts, **expected):
    return parts == pytest.approx(dict.fromkeys(parts, 0) | expected, abs=1e-6)


def rewrite(path, change):
    lines = [json.loads(line) for line in path.read_text().splitlines()]
    path.write_text("".join(json.dumps(line) + "\n" for line in change(lines)))


@pytest.fixture
def futures(perpetuals):
    venue = perpetuals("bybit")
    venue(leverage=2, tick="0.0001", funding_rate=0)
    return venue


@pytest.fixture
def spot(binance):
    """It quotes a cent either side of 100, and takes 0.1% in cash."""
    binance(skip=0, closes=[100], skip_bars=1, fee_asset="cash")
    return binance


def test_each_cause_by_hand(cli, spot):
    spot(closes=[100, 100, 104, 110, 120])
    spot.fail("ORDER", "429", after=2)
    actions = [trade("buy", 10), trade("buy", 0.1239), trade("sell", 5), trade("hold")]
    trace = live(cli, spot, actions, action=QUANTITIES)
    requests = spot()["requests"]
    found = explained(cli, set={"data.bars.history": 1})
    assert {name for name, count in spot()["requests"].items() if count != requests.get(name)} == {
        "GET /api/v3/time",
        "GET /api/v3/klines",
    }
    bought, rounded, refused = found.orders
    assert found.end == trace[3]["time"]
    assert found.real_equity == pytest.approx(trace[3]["equity"])
    assert only(bought.parts, slippage=-0.1, fees=-1.0001)
    assert only(rounded.parts, slippage=-0.00123, fees=-0.01230123, rounding=-0.0009 * 10)
    assert only(refused.parts, refusals=5 * (110 - 104))
    assert (refused.real.quantity, refused.simulated.quantity) == (0, -5)
    assert "429" in refused.real.refusal


def test_the_command_prints_a_table_and_json(cli, spot):
    live(cli, spot, [1, 0, 1, 0])
    text = cli("gap", "manifest.json").stdout
    found = json.loads(
        cli("gap", "manifest.json", "--json", "--simulated", '{"fee": 0.001}').stdout
    )
    assert text.count("market") == 4 + 1
    assert '"taker_fee": 0.001' in text
    assert found == explained(cli, simulated={"fee": 0.001}).to_json()
    assert abs(found["parts"]["fees"]) < 0.2 < 30 < -explained(cli).parts["fees"]


def test_the_suggested_settings_are_the_venues_and_close_the_gap(cli, futures):
    futures(spread="0.002", impact="0.0003", taker_fee="0.0007", lot="0.05")
    action = {"type": "levels", "levels": [-0.8, 0, 0.8]}
    live(cli, futures, [2, 0, 1, 0, 2, 1, 2, 0], {"leverage": 2}, action=action)
    found = explained(cli)
    assert found.suggested == pytest.approx(
        {"taker_fee": 0.0007, "spread": 0.002, "slippage": 0.0003, "lot": 0.05}, rel=0.01
    )
    assert found.gap < -300
    again = explained(cli, simulated=found.suggested)
    assert again.gap == found.suggested_gap
    assert sum(map(abs, again.parts.values())) < 0.01 * -found.gap


@in_full_only
def test_delay_and_funding(cli, futures):
    futures(spread=0, taker_fee=0, drift="0.001", funding_rate="0.0005")
    futures(price=100, closes=[100] * 9)
    actions = [trade("sell", 10), *[trade("hold")] * 5, trade("buy", 30)]
    live(cli, futures, actions, {"leverage": 2}, action=QUANTITIES)
    found = explained(cli)
    assert only(found.parts, delay=(10 - 30) * 0.1, funding=0.5)
    assert "the venue's rates" in found.notes[0]


@in_full_only
def test_a_portfolio_over_a_restart(cli, futures):
    settings = {"leverage": 2, "symbols": SYMBOLS}, {"symbols": SYMBOLS}
    action = {"type": "weights", "short": True}
    weights = [[0.3, -0.2, 0.1], [-0.3, 0.2, 0.2], [0, 0.4, -0.3]]
    live(cli, futures, weights, *settings, action=action)
    futures(skip_bars=2)
    trace = live(cli, futures, weights[:2], *settings, action=action)
    found = explained(cli)
    assert found.real_equity == pytest.approx(trace[-1]["equity"])
    assert [order.symbol for order in found.orders] == SYMBOLS * 5
    assert found.suggested["lot"] == dict(zip(SYMBOLS, [0.001, 0.01, 0.1], strict=True))
    assert abs(found.suggested_gap) < 0.05 * -found.gap


@in_full_only
def test_a_liquidation_that_the_simulator_escapes(cli, futures):
    futures(leverage=5, margin_mode="isolated", maintenance="0.05", spread=0, taker_fee=0)
    futures(price=100, closes=[100, 100, 83, 95, 95])
    actions = [trade("buy", 100), trade("hold"), trade("hold"), trade("buy", 1)]
    live(cli, futures, actions, {"leverage": 5}, action=QUANTITIES)
    found = explained(cli)
    forced = found.orders[1]
    price = 80 / 0.95
    assert (forced.type, forced.real.causes, forced.simulated.causes) == (
        "exit",
        ["liquidation"],
        [],
    )
    assert forced.parts["missed"] == pytest.approx(100 * (price - 95), abs=0.01)
    assert forced.parts["fees"] == pytest.approx(-100 * price * 0.05, abs=0.01)
    assert found.suggested["taker_fee"] == 0
    assert found.notes[-1].endswith(": for liquidations, see `maintenance_rate` and `margin`.")


@in_full_only
def test_the_exits_of_brackets(cli, futures):
    futures(spread="0.001", impact="0.002", price=100, closes=[100, 97, 97, 90, 90])
    action = {"type": "bracket", "stops": [-0.02], "targets": [0.03], "size": 0.5}
    live(cli, futures, [1, 0, 2, 0], {"leverage": 2}, action=action)
    found = explained(cli)
    exits = [order for order in found.orders if order.type == "exit"]
    assert [(it.real.causes, it.simulated.causes) for it in exits] == [
        (["stop_loss"], ["stop_loss"]),
        (["take_profit"], ["take_profit"]),
    ]
    assert found.suggested["stop_loss_slippage"] == pytest.approx(0.002, rel=0.01)
    assert found.suggested["maker_fee"] == 0.0002
    assert abs(found.suggested_gap) < 0.05 * -found.gap


def test_each_order_is_sized_by_the_leverage_of_its_own_run(cli, futures):
    futures(margin_mode="isolated", spread=0, taker_fee=0, price=100, closes=[100, 100, 90, 90])
    action = {"type": "levels", "levels": [0, 0.5]}
    live(cli, futures, [1, 1, 0], {"leverage": 2}, action=action)
    futures(leverage=20, closes=[90] * 6)
    live(cli, futures, [1, 0], {"leverage": 20}, action=action)
    found = explained(cli)
    assert found.real_equity == pytest.approx(9000, rel=0.01)
    assert abs(found.gap) < 5
    for order in found.orders:
        assert order.simulated.quantity == pytest.approx(order.real.quantity, rel=0.02)
    assert found.notes == [found.notes[0]] and "leverages 2, 20" in found.notes[0]


def test_half_a_reversal_that_a_crash_lost_is_no_rounding(cli, futures):
    futures(spread=0, taker_fee=0, price=100, closes=[100, 100, 100, 90, 90, 90, 90])
    action = {"type": "levels", "levels": [-0.5, 0, 0.5]}
    manifest = futures.manifest({"capital": CAPITAL, "leverage": 2}, action=action)
    futures(bars_a_wait=1)
    futures.fail("ORDER", "kill_after", after=1)
    assert futures.start(cli.run_words(manifest, [2, 0])).wait() == -9
    futures(skip_bars=3)
    live(cli, futures, [1], {"leverage": 2}, action=action)
    found = explained(cli)
    assert only(found.parts, refusals=-100 * 10)
    assert "(cut short)" in str(found)


def test_a_half_that_was_sent_and_never_traded_is_not_missed(cli, spot):
    spot(closes=[100, 110, 110])
    live(cli, spot, [trade("buy", 10), trade("hold")], action=QUANTITIES)

    def replaced(lines):
        """As when a later target cancels a market order that waits for the open."""
        for line in lines[1:]:
            line["events"] += [event for event in line["events"] if event["event"] == "sent"]
        return lines

    rewrite(cli.folder / "journal", replaced)
    found = explained(cli, simulated={"lot": 6})
    assert (found.parts["missed"], found.parts["refusals"]) == (0, pytest.approx(4 * 10))
    assert "max_volume_share" not in str(found)


def test_another_leverage_a_cap_and_no_idle_words(cli, spot, caplog):
    spot(closes=[100, 110, 110, 110, 110])
    action = {"type": "levels", "levels": [0, 0.2, 1]}
    live(cli, spot, [1, 0, 2], {"max_order_value": 5000}, action=action)
    caplog.clear()
    assert "(max_order_value)" in str(explained(cli))
    assert caplog.text == ""
    doubled = explained(cli, simulated={"leverage": 2})
    assert doubled.orders[0].parts["compounding"] == pytest.approx(-20 * 10)
    assert abs(doubled.orders[0].parts["rounding"]) < 1
    assert doubled.suggested["leverage"] == 1


def test_a_venue_that_trades_any_fraction_has_no_lot(cli, spot):
    live(cli, spot, [1, 0])
    assert explained(cli).suggested["lot"] == 0.001
    journal = cli.folder / "journal"
    journal.write_text(journal.read_text().replace('"lot":0.001', '"lot":1e-09'))
    assert "lot" not in explained(cli).suggested


@in_full_only
def test_the_rates_are_blamed_only_where_they_differ(cli, futures):
    futures(spread=0, taker_fee=0, funding_rate="0.0005", price=100, closes=[100] * 9)
    actions = [trade("buy", 100), *[trade("hold")] * 5, trade("buy", 1)]
    live(cli, futures, actions, {"leverage": 2, "max_order_value": 5000}, action=QUANTITIES)
    for rate, words in (0.0005, "the rates agree, so"), (0.001, "check the rates"):
        cli.write("rates.csv", f"timestamp,funding_rate\n2024-06-03T16:00:00Z,{rate}\n")
        rates = {"data.rates": {"type": "table", "path": "rates.csv"}}
        found = explained(cli, set=rates, simulated={"funding": {"table": "rates"}})
        assert words in found.notes[0]


def test_a_limit_order_that_only_the_simulator_fills(cli, spot):
    spot(closes=[100, 99.05, 103])  # The first low is 99, and the stand-in wants more than a touch.
    action = QUANTITIES | {"types": ["limit"], "max_offset": 0.01}
    live(cli, spot, [trade("buy", 10, "limit", 0.01), trade("cancel", kind="limit")], action=action)
    assert only(explained(cli).parts, missed=-10 * (103 - 99))


def test_the_stops_of_two_different_entries_have_no_slippage(cli, spot):
    spot(closes=[100, 103, 90])
    spot.fail("ORDER", "429")
    action = {"type": "bracket", "stops": [-0.01], "targets": [0.2], "size": 0.5}
    live(cli, spot, [1, 1], action=action)
    stops = explained(cli).orders[-1]
    assert (stops.real.price, stops.simulated.price) == pytest.approx((101.97, 99))
    assert only(stops.parts, missed=-stops.real.quantity * 2.97, fees=-stops.real.fee)


def test_a_limit_that_fills_in_another_bar_is_delay(cli, spot):
    spot(closes=[100, 96, 96, 96, 96])
    action = QUANTITIES | {"types": ["limit"], "max_offset": 0.01}
    wait, cancel = trade("hold", kind="limit"), trade("cancel", kind="limit")
    live(cli, spot, [trade("buy", 10, "limit", -0.01), wait, wait, cancel], action=action)
    found = explained(cli, simulated={"max_volume_share": 1e-5})
    assert found.parts["delay"] < -10
    assert found.parts["slippage"] == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize(
    ("action", "buy", "second"),
    [
        (QUANTITIES, trade("buy", 10), trade("buy", 20)),
        ({"type": "levels", "levels": [0, 0.5]}, 1, 1),
    ],
)
def test_a_bar_that_a_restart_shows_again_is_played_once(cli, spot, action, buy, second):
    manifest = spot.manifest({"capital": CAPITAL}, action=action)
    spot(bars_a_wait=0)
    spot.fail("ORDER", "kill_after")
    assert spot.start(cli.run_words(manifest, [buy])).wait() == -9
    again = spot.start(cli.run_words(manifest, [second]))
    wait_until(lambda: (cli.folder / "journal").read_text().count('"asked"') == 2)
    spot(skip_bars=1)
    again.kill()
    (order,) = explained(cli).orders
    assert order.simulated.quantity == pytest.approx(order.real.quantity, rel=0.01)
    assert order.real.refusal == ""


def test_a_journal_in_use_and_its_unfinished_bar(cli, spot):
    manifest = cli.write("manifest.json", spot.manifest())
    with envrack.make(manifest) as env:
        env.reset()
        env.step(1)
        spot(bars_a_wait=0)
        assert len(explained(cli).orders) == 1
    spot.fail("ORDER", "kill_after")
    spot.start(cli.run_words(spot.manifest(), [0])).wait()
    with open(cli.folder / "journal", "a") as journal:
        journal.write('{"time":"20')
    before = (cli.folder / "journal").read_bytes()
    found = explained(cli)
    assert len(found.orders) == 1
    assert "the last 1 of the orders" in found.notes[0]
    assert (cli.folder / "journal").read_bytes() == before


def test_format_1_gives_the_same_fills_and_says_what_it_lacks(cli, binance):
    action = {"type": "bracket", "stops": [-0.005], "targets": [0.005], "close": True, "size": 0.5}
    live(cli, binance, [2, 0, 2, 1, 2, 0, 0, 2, 2, 1, 2, 0], action=action)
    new = explained(cli)

    def as_format_1(lines):
        yield lines[0] | {"envrack_journal": 1}
        yield from ({k: v for k, v in line.items() if k != "events"} for line in lines[1:])

    def fills(found):
        real = [it.real for it in found.orders if it.real.causes]
        return [(*it.causes, round(it.quantity, 6), round(it.fee, 6)) for it in real]

    rewrite(cli.folder / "journal", as_format_1)
    old = explained(cli)
    assert fills(old) == fills(new)
    assert {"market", "stop_loss", "take_profit"} == {fill[0] for fill in fills(old)}
    assert "format 1" in old.notes[0]
    assert "spread" not in old.suggested
    assert old.suggested["slippage"] == pytest.approx(0.0001, rel=0.1)
    assert (old.suggested["taker_fee"], old.suggested["lot"]) == (0.001, 0.001)


def test_an_adopted_position_and_archived_lines(cli, spot):
    spot(holding="20")
    live(
        cli,
        spot,
        [trade("hold"), trade("sell", 5), trade("buy", 3)],
        {"adopt": True},
        action=QUANTITIES,
    )
    whole = explained(cli)
    assert [(it.type, it.simulated.quantity) for it in whole.orders] == [
        ("opening", 20),
        ("market", -5),
        ("market", 3),
    ]

    def archived(lines):
        sold = next(i for i, line in enumerate(lines) if line.get("position") == "15")
        return [lines[0], *lines[sold:]]

    rewrite(cli.folder / "journal", archived)
    rest = explained(cli)
    assert [it.real.quantity for it in rest.orders] == [15, 3]
    assert rest.real_equity == whole.real_equity
    assert "first lines are missing" in rest.notes[0]


def test_a_backtests_manifest_and_a_journal_under_its_default_name(cli, spot):
    manifest = spot.manifest()
    del manifest["exchange"]["journal"]
    manifest["data"]["mood"] = {"type": "table", "path": "mood.csv"}
    cli.write("mood.csv", "timestamp,mood\n2024-06-01T00:00:00Z,1\n")
    cli.play(manifest, [1, 0, 1])
    spot(bars_a_wait=0)
    (cli.folder / "mood.csv").unlink()
    found = explained(cli)
    assert Path(found.journal).name == "binance-BTCUSDT-test.journal"

    bars = [[float(value) for value in bar[1:]] for bar in spot()["bars"]]
    cli.write_bars(bars, start="2024-06-01")
    cli.write("manifest.json", trading(exchange={"type": "simulated", "fee": 0.001, "cash": 5}))
    backtest = explained(cli, found.journal)
    assert backtest.real_equity == found.real_equity
    assert math.isclose(backtest.parts["fees"], 0, abs_tol=0.01)
    for wrong, words in [
        ({"bars": bars[:40]}, "give bars that cover it"),
        ({"bars": [[2 * value for value in bar] for bar in bars]}, "and the bars at"),
        ({"start": "2024-06-01T00:30"}, "when no bar ends"),
    ]:
        cli.write_bars(**{"bars": bars, "start": "2024-06-01"} | wrong)
        with pytest.raises(envrack.InputError, match=words):
            explained(cli, found.journal)
    assert "--journal" in cli("gap", "manifest.json", expect=2).stderr


def test_a_paper_accounts_manifest_leaves_that_account_alone(cli, spot):
    live(cli, spot, [1, 0])
    expected = explained(cli).gap
    paper = spot.manifest(exchange={"type": "simulated"}, persist={"path": "paper.state"})
    spot(bars_a_wait=1)
    cli.play(paper, [1])
    spot(bars_a_wait=0)
    saved = (cli.folder / "paper.state").read_bytes()
    assert explained(cli, cli.folder / "journal").gap == expected
    assert (cli.folder / "paper.state").read_bytes() == saved


def test_paths_count_from_the_base_that_states_them(cli, spot):
    manifest = spot.manifest({"journal": "../kept"}, {"continues": "past"})
    del manifest["data"]["bars"]["history"]
    manifest["data"] = {"past": {"type": "bars", "path": "past.csv"}} | manifest["data"]
    manifest["exchange"] = [{"type": "limits", "max_gross": 0.5}, manifest["exchange"]]

    def save_bars():
        bars = [[float(value) for value in bar[1:]] for bar in spot()["bars"]]
        cli.write_bars(bars, "base/past.csv", start="2024-06-01")

    save_bars()
    cli.write("base/live.json", manifest)
    cli.play({"envrack": 1, "extends": "base/live.json"}, [1, 0])
    spot(bars_a_wait=0)
    found = explained(cli)
    assert found.orders[0].simulated.quantity == pytest.approx(5, rel=0.05)  # As the gate left it.
    save_bars()
    assert explained(cli, set={"env.bars": "past"}).gap == found.gap


def test_bad_input(cli, spot):
    live(cli, spot, [1, 0])
    header, *lines = (cli.folder / "journal").read_text().splitlines(keepends=True)
    whole = "".join(lines)
    for text, words in [
        ("", "not a venue's journal"),
        ("timestamp,open\n", "not a venue's journal"),
        (header, "no run has started"),
        (header.replace(":2,", ":3,") + whole, "upgrade envrack"),
        (header + lines[0] + "{\n" + whole, "line 3: it is damaged"),
        (header + whole.replace('"price":', '"price":1e999,"was":'), "it is damaged"),
        (header + whole.replace('"cash":"', '"cash":"x'), "line 2: it is damaged"),
        ((header + whole).replace("BTCUSDT", "ETHUSDT"), "the manifest trades BTCUSDT"),
    ]:
        with pytest.raises(envrack.InputError, match=words):
            explained(cli, cli.write("other", text))
    for options, words in [
        ({"journal": "missing"}, "No such file"),
        ({"journal": cli.folder}, "not a plain file"),
        ({"simulated": {"cash": 1}}, "simulated: "),
        ({"simulated": {"fee": -1}}, "fee"),
    ]:
        with pytest.raises(envrack.InputError, match=words):
            explained(cli, **options)
