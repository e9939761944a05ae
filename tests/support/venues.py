"""Starts stand-in venues, and writes manifests that can reach nothing else."""

import json
import os
import ssl
import subprocess
import sys
import threading
import time
from decimal import Decimal
from http.client import HTTPConnection, HTTPSConnection
from urllib.parse import urlsplit

from support.cli import ENVRACK, ROOT, trading
from support.stand_in.venue import KEY, SECRET

SYMBOLS = {"binance": "BTCUSDT", "alpaca-stock": "AAPL", "alpaca-crypto": "BTC/USD"}
KEYS = {"BINANCE_API_KEY": KEY, "BINANCE_API_SECRET": SECRET}
KEYS |= {"APCA_API_KEY_ID": KEY, "APCA_API_SECRET_KEY": SECRET}
BRACKET = {"type": "bracket", "stops": [-0.05], "targets": [0.1], "close": True}
CLOSE, ENTER = 1, 2  # Its choices.


def order(side, kind, size=0, offset=0):
    return {"side": side, "type": kind, "size": size, "offset": offset}


def by_quantity(*types, **more):
    return {"type": "order", "types": types, "sizing": "quantity", "max_size": 50} | more


def script(venue, *closes, **more):
    """The run starts at 100, and then meets these closes."""
    venue(skip=0)
    venue(closes=[100, *closes], **more)


def wait_until(holds, seconds=120):
    deadline = time.monotonic() + seconds
    while not holds():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.1)


def self_signed(folder, address="127.0.0.1"):
    """A certificate with its key, which is its own authority."""
    pem = folder / "self-signed.pem"
    words = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout -"
    names = ["-subj", "/CN=stand-in", "-addext", f"subjectAltName=IP:{address}"]
    pem.write_bytes(
        subprocess.run([*words.split(), *names], capture_output=True, check=True).stdout
    )
    return pem


class StandIn:
    module, symbols, keys = "support.stand_in", SYMBOLS, KEYS

    def __init__(self, name, folder, *options):
        self.name, self.folder = name, folder
        self.type, self.symbol = name.split("-")[0], self.symbols[name]
        self.process = subprocess.Popen(
            [sys.executable, "-S", "-m", self.module, name, *map(str, options)],
            cwd=ROOT / "tests",
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        self.url = self.process.stdout.readline().strip()
        assert urlsplit(self.url).hostname == "127.0.0.1"
        self.client = None
        threading.Thread(target=self.kill_when_asked, daemon=True).start()

    def kill_when_asked(self):
        for _ in self.process.stdout:
            self.client.kill()

    def close(self):
        if self.client:
            self.client.kill()
        self.process.stdin.close()
        self.process.wait()

    def __call__(self, **changes):
        """Sets attributes of the stand-in, and returns its state."""
        address = urlsplit(self.url)
        if address.scheme == "https":
            trust = ssl.create_default_context(cafile=self.folder / "self-signed.pem")
            connection = HTTPSConnection(address.netloc, context=trust)
        else:
            connection = HTTPConnection(address.netloc)
        connection.request("POST", "/control", json.dumps(changes))
        state = json.load(connection.getresponse())
        connection.close()
        return state | {name: Decimal(state[name]) for name in ("cash", "holding")}

    def fail(self, on, fault, times=1, after=0):
        """`times` -1 is for ever."""
        self(script=[{"on": on, "fault": fault, "times": times, "after": after}])

    def source(self, **parameters):
        entry = {"type": f"{self.type}_bars", "symbol": self.symbol, "period": "1h"}
        return entry | {"base_url": self.url + "/feed"} | parameters

    def exchange(self, **parameters):
        entry = {"type": self.type, "symbol": self.symbol, "capital": 1000, "journal": "journal"}
        return entry | {"base_url": self.url} | parameters

    def manifest(self, venue=None, source=None, **entries):
        bars = self.source(**{"history": 20} | (source or {}))
        return trading(
            **{"data": {"bars": bars}, "exchange": self.exchange(**venue or {})} | entries
        )

    def portfolio(self, venue=None, source=None, **entries):
        """A manifest that gives weights to all three of the stand-in's symbols."""
        symbols = {"symbols": list(self()["listings"])}
        entries = {"action": {"type": "weights"}} | entries
        manifest = self.manifest(symbols | (venue or {}), symbols | (source or {}), **entries)
        for entry in (manifest["data"]["bars"], manifest["exchange"]):
            entry.pop("symbol", None)
        return manifest

    def start(self, words):
        """Starts `envrack`, which the fault "kill" then kills."""
        self.client = subprocess.Popen(
            [ENVRACK, *map(str, words)],
            cwd=self.folder,
            env=os.environ | self.keys,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
        )
        return self.client

    def journal(self):
        return [json.loads(line) for line in (self.folder / "journal").read_text().splitlines()]

    def position(self):
        return Decimal(self.journal()[-1]["position"])
