"""One symbol from a venue has its name, and so pays nobody else's funding."""

import envrack
import pytest
from support.cli import trading
from support.networks import save_toy


@pytest.fixture
def funded(cli, binance):
    """Plays a paper account on a table with a row for each name, and gives what it paid."""

    def play(names, source, **env):
        rows = [f"2024-06-01T00:00:00Z,{name},0.001\n" for name in names]
        rows += [
            f"2024-06-0{3 + d}T{h:02}:00:00Z,{n},0.00{i}\n"
            for d in (0, 1)
            for h in range(24)
            for i, n in enumerate(names, 1)
        ]
        cli.write("rates.csv", "timestamp,symbol,funding_rate\n" + "".join(rows))
        manifest = binance.manifest(exchange={"type": "simulated", "funding": {"table": "rates"}})
        manifest["data"]["bars"].pop("symbol")
        manifest["data"]["bars"] |= source
        manifest["data"]["rates"] = {"type": "table", "path": "rates.csv"}
        manifest["env"] = {"type": "trading"} | env
        with envrack.make(cli.write("paper.json", manifest)) as paper:
            paper.record_events()
            paper.reset()
            paper.step(1)
            value = paper.signal("position") * paper.signal("price")
            (charge,) = (one for one in paper.take_events() if one["event"] == "charge")
            return charge["symbol"], round(charge["amount"] / float(value), 9)

    return play


LISTED = {"symbols": ["BTCUSDT"]}


def test_another_symbols_rates_are_refused_unless_the_env_vouches(funded):
    with pytest.raises(envrack.InputError, match="only for 'XBT', and 'BTCUSDT' is traded"):
        funded(["XBT"], LISTED)
    assert funded(["XBT"], LISTED, symbols=["XBT"]) == ("XBT", 0.001)


def test_it_finds_its_own_rates_and_hears_of_those_spelled_otherwise(funded, caplog):
    assert funded(["BTC/USDT:USDT"], LISTED) == ("BTCUSDT", 0.001)
    assert funded(["ETHUSDT", "BTCUSDT"], LISTED) == ("BTCUSDT", 0.002)
    assert "funding table" not in caplog.text
    assert funded(["BTC/USDT:USDT", "BTCUSDT"], LISTED) == ("BTCUSDT", 0.002)
    assert "rows for 'BTC/USDT:USDT' are not charged" in caplog.text


def test_bars_with_no_name_pay_the_only_rates_with_a_notice(funded, caplog):
    assert funded(["ETHUSDT"], {"symbol": "BTCUSDT"}) == ("asset", 0.001)
    assert "only for 'ETHUSDT', and they are charged to bars that have no name" in caplog.text


def test_bars_with_no_name_take_the_only_dividends_with_a_notice(cli, caplog):
    cli.write_bars([100] * 60)
    cli.write("actions.csv", "timestamp,symbol,dividend\n2024-01-02T00:00:00Z,MSFT,1\n")
    data = {"bars": {"type": "bars", "path": "bars.csv"}}
    data["actions"] = {"type": "table", "path": "actions.csv", "dates_only": False}
    actions = {"table": "actions", "dividend": "dividend"}
    manifest = trading(data=data, exchange={"type": "simulated", "corporate_actions": actions})
    envrack.make(cli.write("m.json", manifest), set={"env.symbols": ["MSFT"]}).close()
    assert "no name" not in caplog.text
    envrack.make(cli.folder / "m.json").close()
    assert "dividends of 'MSFT' are booked on bars that have no name" in caplog.text


def test_a_policy_from_a_file_with_no_name_plays_on_what_continues_it(cli, binance):
    binance(skip=0, closes=[100], skip_bars=1)
    cli.write_bars([[float(v) for v in bar[1:]] for bar in binance()["bars"]], start="2024-06-01")
    past = {"type": "bars", "path": str(cli.folder / "bars.csv")}
    backtest = trading(data={"bars": past}, features={"w": {"type": "window", "length": 3}})
    policy = envrack.load_policy(save_toy(cli.folder / "policy", backtest))
    source = binance.source(continues="past") | LISTED
    source = {key: value for key, value in source.items() if key not in ("symbol", "history")}
    with envrack.make(backtest | {"data": {"past": past, "bars": source}}) as env:
        assert env.describe()["constants"]["trading.symbols"] == ["BTCUSDT"]
        assert not policy.check(env)
