"""Binance's own rules: its types of key, its filters, its statuses and its firewall."""

import subprocess
from decimal import Decimal

import pytest
from support.accounts import record
from support.venues import BRACKET, CLOSE, ENTER, by_quantity, order, script


def openssl(*words, given=None):
    done = subprocess.run(["openssl", *words], input=given, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def resting(venue):
    return [it for it in venue()["orders"] if not it["ending"]]


@pytest.mark.parametrize(("algorithm", "line_break"), [("ed25519", "\n"), ("rsa", "\\n")])
def test_a_private_key_signs(cli, binance, monkeypatch, algorithm, line_break):
    private = openssl("genpkey", "-algorithm", algorithm)
    binance(public_key=str(cli.write("public.pem", openssl("pkey", "-pubout", given=private))))
    monkeypatch.setenv("BINANCE_API_SECRET", private.replace("\n", line_break))
    assert [row["position"] > 0 for row in cli.play(binance.manifest(), [1, 0])] == [0, 1, 0]


@pytest.mark.parametrize("words", ["ed25519 -aes256 -pass pass:secret", "x25519"])
def test_a_key_that_cannot_sign_is_refused_and_not_shown(cli, binance, monkeypatch, words):
    private = openssl("genpkey", "-algorithm", *words.split())
    monkeypatch.setenv("BINANCE_API_SECRET", private)
    log = cli.refusal(binance.manifest(), [1])
    assert "no Ed25519 or RSA private key" in log
    assert private.splitlines()[1] not in log


def test_a_target_beyond_the_price_band_waits_while_the_stop_rests(cli, binance):
    script(binance, 100, 107, 107, band=["0.9", "1.05"], fee=0)
    manifest = binance.manifest(action=BRACKET)
    cli.play(manifest, [ENTER])
    assert [it["kind"] for it in resting(binance)] == ["STOP_LOSS"]
    assert cli.play(manifest, [0])[-1]["position"] > 9
    assert [it["kind"] for it in resting(binance)] == ["LIMIT_MAKER", "STOP_LOSS"]


def test_a_lone_target_beyond_the_price_band_sells_nothing(cli, binance):
    script(binance, 100, band=["0.9", "1.05"], fee=0)
    manifest = binance.manifest(action=by_quantity("market", take_profit=0.2))
    assert cli.play(manifest, [order("buy", "market", 3)])[-1]["position"] == 3
    assert [it["buys"] for it in binance()["orders"]] == [True]


def test_an_order_is_trimmed_to_the_largest_value(cli, binance):
    script(binance, 100, most_value=500)
    played = record(cli, binance.manifest(action=by_quantity("limit")), [order("buy", "limit", 8)])
    assert played.reports() == [(1, "trimmed", "venue")]
    assert Decimal(binance()["orders"][0]["quantity"]) == 5


def test_exits_cover_a_position_that_is_worth_more_than_the_largest_order(cli, binance):
    script(binance, 100, 100, most_value=500, fee=0)
    manifest = binance.manifest(action=by_quantity("market", stop_loss=0.1, take_profit=0.1))
    last = cli.play(manifest, [order("buy", "market", 4)] * 2)[-1]
    covered = sum(Decimal(it["quantity"]) for it in resting(binance) if it["stop"])
    assert last["position"] == covered == binance()["holding"] > 4


def test_an_entry_that_fills_in_more_parts_than_there_may_be_stops_is_not_sold(cli, binance):
    script(binance, *[97] * 8, partial=1, fee=0)
    manifest = binance.manifest({"capital": 10_000}, action=by_quantity("limit", stop_loss=0.1))
    actions = [order("buy", "limit", 48, 0.02)] + [order("hold", "limit")] * 5
    last = cli.play(manifest, actions)[-1]
    covered = sum(Decimal(it["quantity"]) for it in resting(binance) if it["stop"])
    assert last["position"] == covered == 24 + 12 + 6 + 3 + 1 + 1


@pytest.mark.parametrize("status", ["CANCEL_ONLY", "HALT"])
def test_exits_are_not_cancelled_for_an_order_that_the_pair_cannot_take(cli, binance, status):
    script(binance, 100, 100, 100)
    manifest = binance.manifest(action=BRACKET)
    cli.play(manifest, [ENTER])
    exits = resting(binance)
    binance(status=status)
    played = record(cli, manifest, [CLOSE])
    assert played.reports() == [(1, "rejected", "not_trading")]
    assert (resting(binance), len(binance()["sent"])) == (exits, 2)


@pytest.mark.parametrize("request_name", ["POST", "/account"])
def test_the_firewall_halts_the_run_at_once(cli, binance, request_name):
    binance.fail(request_name, "403", times=-1)
    assert "firewall" in cli(*cli.run_words(binance.manifest(), [1]), expect=1).stderr
    assert binance()["faults"]["403"] == 1
