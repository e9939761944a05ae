"""What keeps a user from losing money by mistake. Only stand-ins are ever contacted."""

import json
import signal
import subprocess
from decimal import Decimal
from pathlib import Path

import pytest
from support.cli import ENVRACK, read_csv, trading
from support.stand_in.venue import KEY, SECRET
from support.venues import self_signed, wait_until

REAL = {"real_money": True, "max_order_value": 100}


def halt(cli, manifest, actions, *options):
    return cli(*cli.run_words(manifest, actions), *options, expect=1).stderr


def describe(cli, exchange):
    """`describe` makes no rack, and an exchange makes no request without one. Nor does it get that
    far here: its bars are finished, which it refuses after it has judged the address."""
    entry = {"type": "binance", "symbol": "BTCUSDT", "capital": 1} | exchange
    manifest = trading(data={"bars": {"type": "synthetic", "rows": 9}}, exchange=entry)
    return cli("describe", cli.write("m.json", manifest), expect=2).stderr


@pytest.mark.parametrize(
    ("exchange", "why"),
    [
        ({}, "needs a live source"),
        ({"type": "alpaca"}, "needs a live source"),
        ({"base_url": "http://[::1]:9/"}, "needs a live source"),
        ({"base_url": "https://api.binance.com"}, "counts as real money"),
        ({"base_url": "https://testnet.binance.vision.invalid"}, "counts as real money"),
        ({"type": "alpaca", "base_url": "https://API.alpaca.markets/"}, "counts as real money"),
        ({"base_url": "https://testnet.binance.vision@a.invalid"}, "no user, password or query"),
        ({"base_url": "http://testnet.binance.vision"}, "only for loopback"),
        ({"base_url": "http://127.0.0.1.invalid"}, "only for loopback"),
        ({"base_url": "ftp://127.0.0.1"}, "only for loopback"),
        ({"real_money": True}, "needs a cap"),
        (REAL, "--allow real-money"),
        (REAL | {"base_url": "https://testnet.binance.vision"}, "is a test host"),
        ({"api_key": "x"}, "unknown"),
    ],
)
def test_addresses_and_real_money(cli, stand_in, exchange, why):
    assert why in describe(cli, exchange)


def test_real_money_needs_the_manifest_and_the_run_to_agree(cli, binance):
    assert "--allow real-money" in cli.refusal(binance.manifest(REAL), [1], "--allow", "real")
    assert binance()["sent"] == []
    done = cli(*cli.run_words(binance.manifest(REAL), [1]), "--allow", "real-money")
    assert "REAL MONEY" in done.stderr
    assert "in real money" in cli.refusal(binance.manifest(), [1], "--allow", "real-money")


def test_a_venue_is_driven_only_on_purpose(cli, binance):
    manifest = binance.manifest()
    assert "give --policy or --actions" in cli.refusal(manifest)
    assert "one lane" in cli.refusal(manifest, None, "--policy", "random", "--lanes", 2)
    assert "start_time" in cli.refusal(manifest, [1], "--setting", "start_time=2024-06-03")
    assert "cannot be benchmarked" in cli("bench", "manifest.json", expect=2).stderr
    assert "nothing was run" in cli("check", "manifest.json").stdout
    for bound in [{"start": "random"}, {"start": "2024-06-03"}, {"to": "2030-01-01"}]:
        bounded = manifest | {"env": {"type": "trading", "episode": bound}}
        assert "starts on the newest bar" in cli.refusal(bounded, [1])
    cli.play(manifest, None, "--policy", "constant:0", "--steps", 1)
    assert "cannot be replayed" in cli("run", "--replay", "trace.csv.run.json", expect=2).stderr
    assert binance()["sent"] == []


def test_backfilled_and_late_bars_never_trade(cli, binance):
    binance(bars_a_wait=3)
    rows = cli.play(binance.manifest(), [0, 1, 1, 1])
    assert [row["rejected_orders"] for row in rows] == [0, 0, 1, 1, 0]
    assert len(binance()["sent"]) == 1
    assert cli.play(binance.manifest({"max_delay": "30s"}), [0])[-1]["rejected_orders"] == 1
    assert len(binance()["sent"]) == 1


def test_a_holding_is_left_alone_unless_adopted(cli, venue):
    venue(holding=4)
    cli.play(venue.manifest({"journal": "other"}), [0, 0])
    assert venue()["sent"] == []
    assert "more than the capital" in cli.refusal(
        venue.manifest({"adopt": True, "capital": 50}), [0]
    )
    rows = cli.play(venue.manifest({"adopt": True}), [0])
    assert [(row["position"], round(row["equity"], -2)) for row in rows] == [(4, 1000), (0, 1000)]
    assert venue()["holding"] == 0


def test_capital_must_be_there(cli, venue):
    venue(cash=999)
    assert "lower `capital`" in cli.refusal(venue.manifest(), [1])


def test_resets_and_restarts_keep_the_position(cli, venue):
    manifest = venue.manifest(env={"type": "trading", "episode": {"steps": 2}})
    rows = cli.play(manifest, [1] * 4) + cli.play(manifest, [1])
    assert (
        len({row["position"] for row in rows[1:]})
        == len({row["entry_price"] for row in rows[1:]})
        == 1
    )
    assert rows[-1]["holding_time"] == len(venue()["bars"]) - venue()["orders"][0]["bar"]
    assert len(venue()["sent"]) == 1


def test_ruin_is_measured_from_the_capital_and_outlasts_resets_and_restarts(cli, binance):
    binance(skip=0)
    binance(closes=[100, 80, 80, 60, 100, 100, 100])
    env = {"type": "trading", "bankrupt_below": 0.7, "episode": {"steps": 1}}
    assert "is ruined" in halt(cli, binance.manifest(env=env), [1, 1, 1], "--trace", "t.csv")
    assert [row["ruined"] for row in read_csv(cli.folder / "t.csv")] == [0, 0, 0, 1]
    assert "is ruined" in halt(cli, binance.manifest(env=env), [1])
    assert len(binance()["sent"]) == 1


@pytest.mark.parametrize(("holding", "position"), [(30, None), (7, 2), (1, 0)])
def test_a_holding_that_changed_halts_until_it_is_accepted(cli, binance, holding, position):
    binance(holding=5)
    cli.play(binance.manifest(), [1])
    before = binance.position()
    binance(holding=holding)
    assert "Something else has traded" in halt(cli, binance.manifest({"patience": "300ms"}), [0])
    assert len(binance()["sent"]) == 1
    cli.play(binance.manifest(), [0], "--allow", "accept-balance")
    accepted = next(line for line in binance.journal() if "accepted" in line.get("what", ""))
    assert Decimal(accepted["position"]) == (before if position is None else position)
    assert 0 <= binance()["holding"] - Decimal(accepted["untouched"]) < Decimal("0.001")


def test_the_journal_is_locked_and_ctrl_c_says_what_is_open(cli, binance):
    binance(bars_a_wait=0)
    action = {"type": "order", "types": ["limit"], "stop_loss": 0.02}
    buy = {"side": "buy", "type": "limit", "size": 0.5, "offset": 0.04}
    words = cli.run_words(binance.manifest(action=action), [buy, buy])
    run = binance.start([*words, "--trace", "t.csv"])
    wait_until(lambda: binance()["orders"])
    assert "in use by another run" in cli(*words, expect=2).stderr
    run.send_signal(signal.SIGINT)
    log = run.stderr.read()
    assert run.wait() == 1
    assert "a position of 0 and 1 open order;" in log
    assert binance()["orders"][0]["client_id"] in log
    assert [it["ending"] for it in binance()["orders"]] == [None]
    assert len(read_csv(cli.folder / "t.csv")) == 1


def test_an_entry_that_fills_between_bars_gets_its_bracket_then(cli, stock):
    stock(bars_a_wait=0, halted=True)
    stock.start(cli.run_words(stock.manifest(action={"type": "bracket", "hold": False}), [0]))
    wait_until(lambda: stock()["requests"].get("GET /v2/orders:by_client_order_id", 0) >= 2)
    stock(halted=False)
    wait_until(lambda: len(stock()["orders"]) == 3)
    assert len(stock()["bars"]) == 60


def test_a_journal_survives_a_torn_line_and_refuses_anything_else(cli, binance):
    cli.play(binance.manifest(), [1])
    path = cli.folder / "journal"
    whole = path.read_text()
    for text, why in [
        (whole + "{}\n", "damaged"),
        (whole.replace('journal":2', 'journal":3'), "has format 3"),
        (whole.replace("BTCUSDT", "ETHUSDT"), "belongs to ETHUSDT"),
        ("my notes", "some other file"),
    ]:
        path.write_text(text)
        assert why in cli.refusal(binance.manifest(), [1])
        assert path.read_text() == text
    path.write_text(whole + '{"time":"20')
    assert [row["position"] > 0 for row in cli.play(binance.manifest(), [0])] == [True, False]
    assert binance.journal()[-1]["orders"] == []


def test_a_journal_of_format_1_is_read(cli, binance):
    header = {"envrack_journal": 1, "venue": "binance", "symbol": "BTCUSDT"}
    unsent = {"id": "er-1", "legs": [], "buys": True, "quantity": "1", "on_close": False}
    unsent |= dict.fromkeys(
        ["limit", "stop", "display", "filled", "value", "asset_fee", "cash_fee"], "0"
    )
    unsent |= dict.fromkeys(["lifetime", "sent_at", "unit_cost", "stop_loss", "take_profit"], 0)
    unsent |= {"cause": "market", "acknowledged": False, "is_target": True, "cancelling": False}
    book = {"cash": "800", "position": "2", "untouched": "1", "entry_price": 99.5, "opened_at": 0}
    book |= dict.fromkeys(["fee_allowance", "stop_level", "target_level"], "0")
    book |= {"ruined": False, "acted_at": 0, "gates": {}, "orders": [unsent]}
    lines = [header | {"real_money": False, "capital": "1000"}, book]
    cli.write("journal", "".join(json.dumps(line) + "\n" for line in lines))
    binance(holding=3)
    first = cli.play(binance.manifest(), [0])[0]
    assert binance.journal()[0] == lines[0] | {"envrack_journal": 2}
    assert [first[name] for name in ("cash", "position", "entry_price", "open_orders")] == [
        800,
        2,
        99.5,
        0,
    ]


def test_a_bracket_in_a_journal_of_format_1_goes_on(cli, binance):
    binance(skip=0)
    binance(closes=[100] * 9)
    manifest = binance.manifest(action={"type": "bracket", "stops": [-0.05], "targets": [0.1]})
    cli.play(manifest, [1])
    header, *_, book = binance.journal()
    later = {"events", "serial", "held_at", "payments", "payments_since", "forced", "forced_since"}
    later |= {"symbol", "order", "flags", "made_pair", "reduces", "post_only"}
    book["orders"] = [{key: it[key] for key in it.keys() - later} for it in book["orders"]]
    lines = [header | {"envrack_journal": 1}, {key: book[key] for key in book.keys() - later}]
    cli.write("journal", "".join(json.dumps(line, separators=(",", ":")) + "\n" for line in lines))
    binance(closes=[100, 100, 90])
    rows = cli.play(manifest, [0], signals=["position", "working_stop_loss"])
    assert [(row["position"] > 0, row["working_stop_loss"]) for row in rows] == [(1, 95), (0, 0)]
    assert len(binance()["sent"]) == 2


@pytest.mark.unsanitized("instrumented plugins are larger than the cap on a file's size")
def test_no_order_is_sent_that_cannot_be_journalled(cli, binance):
    cli.play(binance.manifest(), [0])
    # The limit on a file's size must leave room for the host's copies of its plugins.
    header, start = (cli.folder / "journal").read_text().splitlines()
    cli.write("journal", f"{header}\n{start}{' ' * 4_000_000}\n")
    limit = (cli.folder / "journal").stat().st_size + 20
    words = ["prlimit", f"--fsize={limit}", ENVRACK, *cli.run_words(binance.manifest(), [1])]
    done = subprocess.run(words, cwd=cli.folder, capture_output=True, text=True)
    assert "no order is sent without it" in done.stderr
    assert binance()["sent"] == []


def test_keys_reach_no_file_or_message(cli, venue, monkeypatch):
    manifest = venue.manifest()
    done = cli(*cli.run_words(manifest, [1, 0]), "--trace", "t.csv", "--events", "e.jsonl")
    texts = [done.stdout, done.stderr, *(path.read_text() for path in cli.folder.iterdir())]
    variable = "BINANCE_API_KEY" if venue.type == "binance" else "APCA_API_KEY_ID"
    monkeypatch.setenv(variable, KEY + "-wrong")
    texts.append(halt(cli, manifest, [1]))
    assert "***" in texts[-1]  # The stand-in echoes the keys that it refuses.
    for bad in ["", KEY + "\r\nX: y"]:
        monkeypatch.setenv(variable, bad)
        texts.append(cli.refusal(manifest, [1]))
        assert variable in texts[-1]
    assert not [text for text in texts if KEY in text or SECRET in text]


def test_a_redirect_is_not_followed(cli, stock):
    stock.fail("/v2/account", "307", times=-1)
    assert "never followed" in halt(cli, stock.manifest({"patience": "200ms"}), [1])
    assert "GET /moved" not in stock()["requests"]


def with_tls(cli, stand_in, address):
    """A stand-in on HTTPS, and its certificate."""
    pem = self_signed(cli.folder, address)
    return stand_in("binance", "--certificate", pem), pem


def test_a_certificate_is_verified(cli, stand_in, monkeypatch):
    venue, pem = with_tls(cli, stand_in, "127.0.0.1")
    assert "certificate cannot be verified" in halt(cli, venue.manifest(), [1])
    monkeypatch.setenv("SSL_CERT_FILE", str(cli.folder / "missing.pem"))
    assert "set SSL_CERT_FILE" in halt(cli, venue.manifest(), [1])
    monkeypatch.setenv("SSL_CERT_FILE", str(pem))
    assert [row["position"] > 0 for row in cli.play(venue.manifest(), [1, 0])] == [0, 1, 0]


def test_the_authorities_are_found_where_another_system_keeps_them(cli, stand_in, monkeypatch):
    """A wheel's libcurl knows only its builder's place. The run gets an /etc/ssl like SUSE's."""
    private = ["unshare", "--mount", "--map-root-user"]
    if subprocess.run([*private, "true"]).returncode or Path("/etc/pki/tls").exists():
        pytest.skip("this system's authorities cannot be hidden from one process")
    venue, pem = with_tls(cli, stand_in, "127.0.0.1")
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    moved = 'mount -t tmpfs none /etc/ssl && cp "$0" /etc/ssl/ca-bundle.pem && exec "$@"'
    words = [*private, "sh", "-c", moved, pem, ENVRACK, *cli.run_words(venue.manifest(), [1])]
    done = subprocess.run(words, cwd=cli.folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert venue.position() > 0


def test_a_trusted_certificate_for_another_host_is_refused(cli, stand_in, monkeypatch):
    venue, pem = with_tls(cli, stand_in, "127.0.0.2")
    monkeypatch.setenv("SSL_CERT_FILE", str(pem))
    assert "certificate cannot be verified" in halt(cli, venue.manifest(), [1])


def test_an_unknown_symbol_is_bad_input(cli, binance):
    assert "Invalid symbol" in cli.refusal(binance.manifest({"symbol": "BTCUSTD"}), [1])
    assert "Invalid symbol" in cli.refusal(binance.manifest(source={"symbol": "BTCUSTD"}), [1])
