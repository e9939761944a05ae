"""Tables made from a fair walk. A market takes a generator and a number of episodes, and returns
the walk and the tables. Each is fair in the account's currency."""

import math

import numpy as np
import pandas as pd

from . import walks
from .walks import CALM, LIVE, ROWS, START

HOUR = 3600 * 10**9
FIRST_LIVE = CALM + 1
# Every third episode has a midnight after its first live bar.
ORIGIN = pd.Timestamp("2002-01-01").value - (FIRST_LIVE + 1) * HOUR
PRICES = ("open", "high", "low", "close")
VOLUME = 100.0  # About what the account can buy.


def start_times(episodes):
    return ORIGIN + episodes * ROWS * HOUR


def with_calm(live, calm):
    return np.concatenate([np.full((len(live), FIRST_LIVE, live.shape[2]), calm), live], axis=1)


def columns_of(walk, random):
    """The volume says nothing of the move. Calm bars have plenty, to build a position with."""
    columns = {name: with_calm(getattr(walk, name), START) for name in PRICES}
    volume = VOLUME * random.uniform(0.2, 1.8, walk.close.shape)
    return columns | {"volume": with_calm(volume, 10 * VOLUME)}


def table(columns, names="ABC"):
    episodes, rows, symbols = columns["close"].shape
    times = ORIGIN + HOUR * np.arange(episodes * rows).repeat(symbols)
    frame = pd.DataFrame({name: values.ravel() for name, values in columns.items()})
    frame.insert(0, "time", times.view("datetime64[ns]"))
    if symbols > 1:
        codes = np.tile(np.arange(symbols), episodes * rows)
        frame["symbol"] = pd.Categorical.from_codes(codes, list(names[:symbols]))
    return frame


def bars(*changes, walk=walks.continuous, names="ABC", **options):
    """A market of bars. Each of `changes` edits their columns."""

    def market(random, episodes):
        made = walk(random, episodes, **options)
        columns = columns_of(made, random)
        for change in changes:
            change(columns, random)
        return made, {"bars": table(columns, names)}

    return market


def busy_when_moving(columns, random):
    """Volume grows with the bar's range, as real volume does."""
    columns["volume"][:, FIRST_LIVE:] *= (columns["high"] - columns["low"])[:, FIRST_LIVE:] / 1.5


def dry_bars(columns, random):
    live = columns["volume"][:, FIRST_LIVE:]
    live *= random.random(live.shape) > 0.2


def inverted(columns, random):
    """For a pair such as USDJPY in a dollar account, it is a yen's worth that must be fair."""
    for name in PRICES:
        columns[name][..., -1] = START**2 / columns[name][..., -1]
    high, low = columns["high"][..., -1], columns["low"][..., -1]
    high[:], low[:] = low.copy(), high.copy()


def one_live_bar(columns, random):
    """Marks a random live bar of each episode, and that bar with those after it."""
    episodes, _, symbols = columns["close"].shape
    row = random.integers(FIRST_LIVE, ROWS, (episodes, 1, symbols))
    rows = np.arange(ROWS)[:, None]
    return rows == row, rows >= row


def rolls(columns, random):
    """The next contract is dearer, and as fair as the last."""
    at, after = one_live_bar(columns, random)
    columns["roll_from"] = columns["open"] * at
    for name in PRICES:
        columns[name] *= np.where(after, 1.05, 1)


def dividends_and_splits(columns, random):
    """A share falls by what it pays, and by the ratio that it splits in."""
    paid, after_dividend = one_live_bar(columns, random)
    split, after_split = one_live_bar(columns, random)
    dividend, ratio = random.uniform(0.5, 2, (2, *paid[:, :1].shape))
    shares = np.where(after_split, ratio, 1)
    for name in PRICES:
        columns[name] = (columns[name] - dividend * after_dividend) / shares
    columns["dividend"] = dividend * paid / shares
    columns["split"] = np.where(split, ratio, 1)


def halting(random, episodes):
    walk, tables = bars(symbols=2)(random, episodes)
    frame = tables["bars"]
    live = frame.index // 2 % ROWS >= FIRST_LIVE
    halted = live & (frame["symbol"] == "B") & (random.random(len(frame)) < 0.4)
    return walk, {"bars": frame[~halted]}


def cross(random, episodes):
    """EURJPY in a dollar account. A yen's worth is fair and independent, so a euro's is fair."""
    walk, tables = bars()(random, episodes)
    return walk, tables | {"yen": bars(inverted)(random, episodes)[1]["bars"]}


def bars_to_come():
    """How many live bars follow each row."""
    return np.minimum(LIVE, ROWS - 1 - np.arange(ROWS))[:, None]


def underlying(random, episodes):
    """For options that last an episode. The volatility states the variance still to come."""
    walk = walks.lognormal(random, episodes)
    columns = columns_of(walk, random)
    years = (ROWS - 1 - np.arange(ROWS))[:, None] / (365 * 24)
    volatility = np.sqrt(np.maximum(bars_to_come(), 1) / np.maximum(years, years[-2])) / START
    columns["implied"] = np.broadcast_to(volatility, columns["close"].shape)
    return walk, {"index": table(columns)}


def chain(random, episodes):
    """Quotes with no spread for a call and a put at the money, at their expected payoffs."""
    walk, tables = underlying(random, episodes)
    index = tables["index"]
    price = index["close"].to_numpy()
    deviation = np.tile(np.maximum(bars_to_come().ravel(), 1e-12) ** 0.5 / START, episodes)
    below = np.vectorize(lambda value: math.erfc(-value / 2**0.5) / 2)
    centre = np.log(price / START) / deviation
    call = price * below(centre + deviation / 2) - START * below(centre - deviation / 2)
    expiry = start_times(np.arange(episodes) + 1).repeat(ROWS).view("datetime64[ns]")
    common = {"time": index["time"] + pd.Timedelta("1h"), "strike": START, "expiration": expiry}
    quotes = [
        pd.DataFrame(common | {"type": right, "bid": value, "ask": value, "underlying_last": price})
        for right, value in (("call", call), ("put", np.maximum(call - price + START, 0)))
    ]
    return walk, tables | {"chain": pd.concat(quotes)}


BOOK_TICK = 0.0001


def book(random, episodes, gaps=0.3, missed=0):
    """Each price of the walk is traded, quoted with a tiny spread, and traded again.

    Nothing trades at the bid or the ask, where a waiting order would rightly earn the spread.
    A share of the snapshots may be `missed`, so that the book lags the trades.
    """
    walk = walks.lattice(random, episodes, gaps=gaps)
    live = np.concatenate([walk.open, walk.path[:, :, 0]], axis=2)
    prices = np.hstack([np.full((episodes, FIRST_LIVE), START), live.reshape(episodes, -1)]).ravel()
    within = (np.arange(live.shape[2]) + 1) * (HOUR // (live.shape[2] + 1))
    offsets = [np.arange(FIRST_LIVE) * HOUR + within[-1]]
    offsets += [row * HOUR + within for row in range(FIRST_LIVE, ROWS)]
    times = (start_times(np.arange(episodes))[:, None] + np.concatenate(offsets)).ravel()

    def amounts(count):
        return VOLUME * random.uniform(0.1, 1.5, count)

    depth = {"time": times.view("datetime64[ns]")}
    for level in (1, 2):
        for side, sign in (("ask", 1), ("bid", -1)):
            depth[f"{side}_price_{level}"] = prices + sign * level * BOOK_TICK
            depth[f"{side}_size_{level}"] = amounts(len(times))
    calm = (times - ORIGIN) // HOUR % ROWS < FIRST_LIVE
    seen = calm | (random.random(len(times)) >= missed)
    depth = {name: values[seen] for name, values in depth.items()}
    around = (times[:, None] + np.array([-1, 1]) * 10**9).ravel().view("datetime64[ns]")
    trades = {"time": around, "price": prices.repeat(2), "amount": amounts(len(around))}
    return walk, {"bars": table(columns_of(walk, random)), "book": depth, "trades": trades}
