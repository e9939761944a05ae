"""The example venue Acme, on its stand-in."""

from support.cli import BUILD
from support.perpetuals import Perpetuals
from support.stand_in.venue import KEY

KEYS = {"ACME_API_KEY": KEY}
COINS = ["BTC", "ETH", "SOL"]


class Acme(Perpetuals):
    symbols, keys = dict.fromkeys(["acme"], "BTCUSDT"), KEYS

    def __init__(self, folder, *options, plugin=BUILD / "test-plugins/venues/acme_venue.so"):
        super().__init__("acme", folder, *options)
        self.plugin = str(plugin)
        self(leverage=2)

    def source(self, **parameters):
        entry = {"type": "acme_bars", "symbols": [self.symbol], "period": "1h"}
        return entry | {"base_url": self.url + "/feed"} | parameters

    def exchange(self, **parameters):
        entry = {"type": "acme", "symbols": [self.symbol], "capital": 1000, "leverage": 2}
        return entry | {"journal": "journal", "base_url": self.url} | parameters

    def manifest(self, venue=None, source=None, **entries):
        manifest = super().manifest(venue, source, **entries)
        return manifest | {"plugin_paths": [self.plugin]}

    def portfolio(self, venue=None, **entries):
        symbols = {"symbols": [coin + "USDT" for coin in COINS]}
        return self.manifest(symbols | (venue or {}), symbols, **entries)
