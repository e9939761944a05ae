"""Gates before a real account remember over a restart."""

TOO_SMALL, WEIGHT, DAILY_LOSS, DAY_TRADER = 4, 13, 18, 19


def gated(venue, *gates, **entries):
    return venue.manifest(exchange=[*gates, venue.exchange()], **entries)


def test_a_daily_loss_stop_outlasts_a_restart_even_if_the_price_recovers(cli, binance):
    binance(skip=0)
    binance(closes=[100, 80, 100, 100, 100])
    gates = [{"type": "limits", "max_daily_loss": 0.05}, {"type": "limits", "max_gross": 2}]
    manifest = gated(binance, *gates, action={"type": "levels", "levels": [0.5, 1]})
    assert [row["loss_stopped"] for row in cli.play(manifest, [0])] == [0, 1]
    rows = cli.play(manifest, [1])
    assert rows[0]["equity"] > 990
    assert [(row["loss_stopped"], row["order_reason"]) for row in rows] == [(1, 0), (1, DAILY_LOSS)]
    assert len(binance()["sent"]) == 1


def test_an_order_that_still_works_counts_after_a_restart(cli, binance):
    binance(volatility=0)
    action = {"type": "order", "types": ["limit"]}
    manifest = gated(binance, {"type": "limits", "max_weight": 0.4}, action=action)
    buy = {"side": "buy", "type": "limit", "size": 0.5, "offset": 0.05}
    cli.play(manifest, [buy])
    assert cli.play(manifest, [buy])[-1]["order_reason"] in (WEIGHT, TOO_SMALL)
    assert len(binance()["orders"]) == 1


def test_day_trades_outlast_a_restart_and_then_age_out(cli, stock):
    gate = {"type": "pattern_day_trader", "max_day_trades": 2, "days": 2}
    manifest = gated(stock, gate)
    assert cli.play(manifest, [1, 0, 1])[-1]["day_trades"] == 1
    assert cli.play(manifest, [0, 1])[1]["day_trades"] == 2  # It knows what was opened today.
    last = cli.play(manifest, [0])[-1]
    assert (last["day_trades"], last["order_reason"]) == (2, DAY_TRADER)
    for count in (2, 0):
        stock(skip_bars=20)
        assert cli.play(manifest, [1])[0]["day_trades"] == count
