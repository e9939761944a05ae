import pytest
from support import perpetuals as ccxt_stand_ins
from support.venues import KEYS, SYMBOLS, StandIn


@pytest.fixture
def stand_in(tmp_path, monkeypatch):
    """Starts stand-ins. The keys in the environment are theirs, whatever the user has set."""
    for name, value in KEYS.items():
        monkeypatch.setenv(name, value)
    started = []

    def start(name, *options):
        started.append(StandIn(name, tmp_path, *options))
        return started[-1]

    yield start
    for venue in started:
        venue.close()


@pytest.fixture(params=SYMBOLS)
def venue(request, stand_in):
    started = stand_in(request.param)
    yield started
    assert started()["violations"] == []


@pytest.fixture
def binance(stand_in):
    started = stand_in("binance")
    yield started
    assert started()["violations"] == []


@pytest.fixture
def stock(stand_in):
    started = stand_in("alpaca-stock")
    yield started
    assert started()["violations"] == []


@pytest.fixture
def perpetuals(stand_in, tmp_path, monkeypatch):
    """Starts stand-ins for CCXT's venues, none of which may see a client break a rule."""
    for name, value in ccxt_stand_ins.KEYS.items():
        monkeypatch.setenv(name, value)
    started = []

    def start(name, *options):
        started.append(ccxt_stand_ins.Perpetuals(name, tmp_path, *options))
        return started[-1]

    yield start
    violations = [it for venue in started for it in venue()["violations"]]
    for venue in started:
        venue.close()
    assert violations == []


@pytest.fixture
def alter_ccxt(cli, monkeypatch):
    """Runs some lines in each Python that starts from now on."""

    def alter(lines):
        variables = cli.with_module("sitecustomize", f"import ccxt, os, time\n{lines}\n")
        monkeypatch.setenv("PYTHONPATH", variables["PYTHONPATH"])

    return alter
