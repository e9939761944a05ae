"""Prints its address, and serves until its standard input closes."""

import argparse

from .account import Account
from .acme import Acme
from .binance import Binance
from .bitget import Bitget
from .bybit import Bybit
from .okx import Okx
from .server import PerpetualsStandIn

FACES = {"binanceusdm": Binance, "bybit": Bybit, "okx": Okx, "bitget": Bitget, "acme": Acme}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("venue", choices=FACES)
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--period", type=int, default=3600, help="seconds a bar")
parser.add_argument("--history", type=int, default=60, help="bars that have already closed")
parser.add_argument("--wall-clock", action="store_true", help="start the clock at the present")
parser.add_argument("--certificate", help="a PEM file with its key, to serve HTTPS")
options = parser.parse_args()

account = Account(options.seed, options.period, options.history, options.wall_clock)
server = PerpetualsStandIn(FACES[options.venue](account), options.seed)
server.serve_until_input_ends(options.certificate)
