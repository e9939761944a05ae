"""Prints its address, and serves until its standard input closes."""

import argparse

from .alpaca import Alpaca
from .binance import Binance
from .market import Market
from .server import StandIn

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("venue", choices=["binance", "alpaca-stock", "alpaca-crypto"])
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--period", type=int, default=3600, help="seconds a bar")
parser.add_argument("--history", type=int, default=60, help="bars that have already closed")
parser.add_argument("--certificate", help="a PEM file with its key, to serve HTTPS")
parser.add_argument("--new-york", action="store_true", help="keep the stock market's hours")
options = parser.parse_args()

market = Market(options.seed, options.period, options.history, options.new_york)
is_crypto = options.venue == "alpaca-crypto"
venue = Binance(market) if options.venue == "binance" else Alpaca(market, is_crypto)
server = StandIn(venue, options.seed)
server.serve_until_input_ends(options.certificate)
