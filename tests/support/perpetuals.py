"""Starts stand-ins for perpetual venues. support/stand_in/perpetuals says how to steer them."""

import os
from decimal import Decimal
from urllib.parse import urlsplit

import pytest
from support.stand_in.perpetuals.face import PASSWORD
from support.stand_in.venue import KEY, SECRET
from support.venues import StandIn

VENUES = ["binanceusdm", "bybit", "okx", "bitget"]
SYMBOLS = [f"{coin}/USDT:USDT" for coin in ("BTC", "ETH", "SOL")]
KEYS = {
    f"{venue.upper()}_API_{part}": value
    for venue in [*VENUES, "binance"]
    for part, value in {"KEY": KEY, "SECRET": SECRET, "PASSWORD": PASSWORD}.items()
}

# Each run of CCXT takes a second to start, so `./dev test` leaves some to `./dev test-venues`.
IN_FULL = "ENVRACK_CAMPAIGN_ORDERS" in os.environ
in_full_only = pytest.mark.skipif(not IN_FULL, reason="./dev test-venues runs it")


def in_full_or(cases, usual=0):
    return cases if IN_FULL else [cases[usual]]


class Perpetuals(StandIn):
    module, symbols, keys = "support.stand_in.perpetuals", dict.fromkeys(VENUES, SYMBOLS[0]), KEYS

    def __call__(self, **changes):
        state = super().__call__(**changes)
        positions = {coin: Decimal(units) for coin, units in state["positions"].items()}
        amounts = {name: Decimal(state[name]) for name in ("wallet", "equity")}
        return state | amounts | {"positions": positions}

    def source(self, **parameters):
        entry = {"type": "ccxt_bars", "venue": self.name, "symbols": [self.symbol], "period": "1h"}
        return entry | {"base_url": self.url + "/feed"} | parameters

    def exchange(self, **parameters):
        entry = {"type": "ccxt", "venue": self.name, "symbols": [self.symbol], "capital": 1000}
        return entry | {"journal": "journal", "base_url": self.url} | parameters


def connect(venue, path="", **settings):
    """The real CCXT on a test account, with the stand-in's clock. It can reach nothing else."""
    import ccxt

    keys = {"apiKey": KEY, "secret": SECRET, "password": PASSWORD, "enableRateLimit": False}
    client = getattr(ccxt, venue.name)(keys | settings)
    client.options |= {"defaultType": "swap", "uta": False}
    if venue.name == "binanceusdm":
        client.enable_demo_trading(True)
    else:
        client.set_sandbox_mode(True)
    client.urls["api"] = {
        name: venue.url + path + urlsplit(url).path for name, url in client.urls["api"].items()
    }
    client.milliseconds = lambda: int(venue()["now"] * 1000)
    send = client.session.request

    def request(method, url, **options):
        assert url.startswith(venue.url + "/"), url
        return send(method, url, **options | {"allow_redirects": False})

    client.session.request = request
    return client
