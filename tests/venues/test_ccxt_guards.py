"""What protects an account that is traded through CCXT."""

from decimal import Decimal

import pytest
from support.perpetuals import VENUES, in_full_only, in_full_or
from support.venues import self_signed

BUY_ONE = {"side": "buy", "type": "market", "size": 1, "offset": 0}
ORDERS = {"type": "order", "types": ["market"], "sizing": "quantity"}


def run(cli, manifest, actions, *options, expect=0):
    return cli(*cli.run_words(manifest, actions), *options, expect=expect).stderr


def script(*faults):
    return [{"on": "ORDER", "fault": fault} for fault in faults]


@pytest.mark.parametrize(
    ("name", "code"),
    in_full_or([("okx", "50013"), ("binanceusdm", -1006), ("bybit", 10016), ("bitget", "40725")]),
)
def test_an_order_with_no_clear_answer_is_looked_up_and_never_sent_again(
    cli, perpetuals, name, code
):
    venue = perpetuals(name)
    arrive = ["unsure_after", "307_after", "duplicate_after", "524_after", "garbage_after"]
    venue(script=script(*arrive, "unsure", "429"), unsure_code=code, seconds_a_miss=15)
    log = run(cli, venue.manifest(action=ORDERS), [BUY_ONE] * 7)
    assert (log.count("looking up"), log.count("never arrived"), log.count("refused")) == (6, 1, 1)
    state = venue()
    assert len(state["sent"]) == 7
    assert venue.position() == state["holding"] == 5


@pytest.mark.parametrize(("name", "code"), [("binanceusdm", -2010), ("bybit", 10001)])
@in_full_only
def test_a_duplicate_under_a_general_code_is_no_refusal(cli, perpetuals, name, code):
    venue = perpetuals(name)
    venue(script=script("duplicate_after"), duplicate_code=code)
    assert "looking up" in run(cli, venue.manifest(action=ORDERS), [BUY_ONE])
    assert venue.position() == venue()["holding"] == 1


@in_full_only
def test_a_liquidation_that_cannot_be_looked_up_halts_and_says_so(cli, perpetuals):
    venue = perpetuals("binanceusdm")
    manifest = venue.manifest({"patience": "1s"}, action=ORDERS)
    run(cli, manifest, [BUY_ONE])
    venue(liquidate="BTC")
    venue.fail("forceOrders", "404", times=-1)
    assert "it was liquidated" in run(cli, manifest, [BUY_ONE], expect=1)
    assert len(venue()["sent"]) == 1


@in_full_only
def test_real_money_is_not_traded_without_a_quote(cli, perpetuals):
    venue = perpetuals("okx")
    venue(test_account=False, blank={"books": [], "ticker": []})
    manifest = venue.manifest({"real_money": True, "max_order_value": 300, "patience": "2s"})
    assert "gives no quote" in run(cli, manifest, [1], "--allow", "real-money", expect=1)
    assert venue()["sent"] == []


@in_full_only
def test_a_certificate_is_verified(cli, perpetuals, monkeypatch):
    pem = self_signed(cli.folder)
    venue, feed = perpetuals("bybit", "--certificate", pem), perpetuals("bybit")
    for bars in (venue, feed):
        manifest = venue.manifest(data={"bars": bars.source(history=5)})
        assert "certificate cannot be verified" in run(cli, manifest, [1], expect=1)
    assert venue()["requests"] == {}
    monkeypatch.setenv("SSL_CERT_FILE", str(pem))
    run(cli, venue.manifest(), [1])
    assert venue.position() == venue()["holding"] > 0


@in_full_only
def test_an_order_that_may_still_arrive_is_outwaited(cli, perpetuals):
    """Binance honours a request for 16 seconds, of which the stand-in's clock skips 9."""
    venue = perpetuals("binanceusdm")
    venue(script=script("503"), seconds_a_miss=3)
    assert "never arrived" in run(cli, venue.manifest({"patience": "5400ms"}), [1, 1])
    assert venue.position() == venue()["holding"] > 0


@pytest.mark.parametrize(
    ("failure", "why"),
    in_full_or([("os._exit(3)", "process failed"), ("time.sleep(99)", "gave no answer")]),
)
def test_an_order_is_unknown_if_the_helper_fails_over_it(cli, perpetuals, alter_ccxt, failure, why):
    venue = perpetuals("bybit")
    alter_ccxt(f"ccxt.bybit.parse_order = lambda *given: {failure}")
    log = run(cli, venue.manifest(action=ORDERS), [BUY_ONE])
    assert "looking up the order" in log and why in log
    assert len(venue()["sent"]) == venue.position() == venue()["holding"] == 1


@in_full_only
def test_a_ccxt_that_repeats_an_order_is_stopped(cli, perpetuals, alter_ccxt):
    venue = perpetuals("bitget")
    alter_ccxt(
        "once = ccxt.bitget.create_order\n"
        "ccxt.bitget.create_order = lambda *given: once(*given) and once(*given)"
    )
    assert "went on after the order" in run(cli, venue.manifest(action=ORDERS), [BUY_ONE])
    assert len(venue()["sent"]) == venue.position() == 1


def test_a_request_without_the_test_header_is_not_sent(cli, perpetuals, alter_ccxt):
    venue, feed = perpetuals("okx"), perpetuals("okx")
    alter_ccxt("ccxt.okx.set_sandbox_mode = lambda *given: None")
    log = run(cli, venue.manifest(data={"bars": feed.source(history=5)}), [1], expect=1)
    assert "of the real account, so it was not sent" in log
    assert venue()["requests"] == {}


def test_real_money_takes_all_three_conditions_and_drops_the_header(cli, perpetuals):
    venue = perpetuals("bitget")
    venue(test_account=False)
    real = {"real_money": True, "max_order_value": 300}
    assert "--allow real-money" in cli.refusal(venue.manifest(real), [1])
    assert "REAL MONEY" in run(cli, venue.manifest(real), [1], "--allow", "real-money")
    [order] = venue()["received"]
    assert "paptrading" not in order["headers"]
    assert 2 < venue()["holding"] < 4


def test_keys_come_from_the_environment_and_are_cut_out(cli, perpetuals, alter_ccxt, monkeypatch):
    venue = perpetuals("okx")
    monkeypatch.delenv("OKX_API_PASSWORD")
    assert "OKX_API_PASSWORD is not set" in cli.refusal(venue.manifest(), [1])
    monkeypatch.setenv("OKX_API_PASSWORD", "sesame")
    assert "check the keys in OKX_API_KEY" in run(cli, venue.manifest(), [1], expect=1)
    alter_ccxt("ccxt.okx.check_required_credentials = lambda it: {}[it.password + it.secret]")
    log = run(cli, venue.manifest({"patience": "200ms"}), [1], expect=1)
    assert "KeyError: '******'" in log


def test_with_only_503s_a_run_gives_up_and_sends_nothing(cli, perpetuals):
    """The source fails in one run, and only the exchange in the other. They wait side by side."""
    down, feed, runs = perpetuals("bybit"), perpetuals("bybit"), []
    down.fail("", "503", times=-1)
    for bars in (down, feed):
        manifest = cli.write(f"{len(runs)}.json", down.manifest(data={"bars": bars.source()}))
        runs.append(bars.start(["run", manifest, "--policy", "constant:1"]))
    for process in runs:
        assert "gave up after 20s of trying" in process.stderr.read()
        assert process.wait() == 1
    assert down()["sent"] == []


@in_full_only
def test_a_rate_limit_is_waited_out_and_a_ban_halts(cli, perpetuals):
    venue = perpetuals("binanceusdm")
    venue(retry_after=1, script=[{"on": "positionRisk", "fault": "429"}, *script("418")])
    assert "a ban of this address" in run(cli, venue.manifest(), [1], expect=1)
    assert venue()["faults"]["429"] == 1
    assert venue.journal()[-1]["orders"] == []


@pytest.mark.parametrize(
    ("changes", "why"),
    [
        *(
            ({"symbols": [symbol]}, "spot, inverse or dated")
            for symbol in in_full_or(["BTC/USD:BTC", "BTC/USDT", "BTC/USDT:USDT-240628"])
        ),
        ({"venue": "kraken"}, "has not passed envrack's fault campaign"),
        ({"margin": "isolated"}, 'on cross ("account") margin, and the manifest says isolated'),
    ],
)
def test_what_cannot_be_traded_is_refused_and_nothing_is_set(cli, perpetuals, changes, why):
    venue = perpetuals("bybit")
    assert why in cli.refusal(venue.manifest(changes), [1])
    assert not [name for name in venue()["requests"] if name.startswith("POST")]


@pytest.mark.parametrize("name", VENUES)
@in_full_only
def test_hedge_mode_is_refused_and_left_alone(cli, perpetuals, name):
    venue = perpetuals(name)
    venue(hedged=True)
    assert "in hedge mode" in cli.refusal(venue.manifest(), [1])
    assert not [name for name in venue()["requests"] if name.startswith("POST")]


def test_a_symbols_terms_are_set_only_at_the_start_and_with_no_position(cli, perpetuals):
    import envrack

    venue = perpetuals("binanceusdm")
    terms = {"venue": "binance", "leverage": 3, "margin": "isolated"}
    levels = {"type": "levels", "levels": [-0.5, -0.2]}
    manifest = venue.manifest(terms, action=levels)
    with envrack.make(cli.write("live.json", manifest)) as env:
        env.reset()
        assert env.step(1)[4]["position"] == float(venue()["holding"]) < 0
        state = venue()
        assert (Decimal(state["leverages"]["BTC"]), state["margin_modes"]["BTC"]) == (3, "isolated")
        venue(leverage=5)
        with pytest.raises(envrack.Error, match="leverage of 5, and the manifest says 3"):
            env.step(0)
    assert "leverage of 5, and the manifest says 3" in cli.refusal(manifest, [0])
    assert len(venue()["sent"]) == 1


@in_full_only
def test_funding_that_is_listed_late_or_while_stopped_is_booked_once(cli, perpetuals):
    venue = perpetuals("bybit")
    venue(funding_hours=1, funding_lag=600, volatility=0)
    run(cli, venue.manifest(), [1, 1])
    venue(skip_bars=24 * 9, funding_lag=0)  # More than a request may span, or a page may hold.
    run(cli, venue.manifest(), [1])
    state = venue()
    assert len(state["funding"]) > 200
    assert Decimal(venue.journal()[-1]["cash"]) - 1000 == state["cash"] - 1_000_000


@in_full_only
def test_exits_that_the_venue_cancelled_and_forgot_are_no_mystery(cli, perpetuals):
    """OKX shows a cancelled order for two hours."""
    venue = perpetuals("okx")
    venue(BTC={"price": 100, "closes": [100, 100, 97, *[97] * 9]})
    manifest = venue.manifest(action={"type": "bracket", "stops": [-0.02], "targets": [0.03]})
    run(cli, manifest, [1])
    assert len(venue.journal()[-1]["orders"]) == 2
    venue(skip_bars=5)
    run(cli, manifest, [0])
    assert (venue.position(), venue.journal()[-1]["orders"]) == (0, [])
