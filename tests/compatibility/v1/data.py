"""Writes the tables that this release's manifests read. It computes in whole numbers, so they are
the same on every system."""

from datetime import datetime, timedelta

START = datetime(2023, 1, 2)
HOUR, DAY = timedelta(hours=1), timedelta(days=1)


def draws(state):
    while True:
        state = (state * 6364136223846793005 + 1442695040888963407) % 2**64
        yield state >> 33


def money(cents):
    return f"{cents // 100}.{cents % 100:02}"


def walk(seed, rows, period):
    """Each bar's start, its open, high, low and close in cents, and its volume."""
    draw, close = draws(seed), 10_000
    for row in range(rows):
        opened = close + next(draw) % 21 - 10
        close = opened + next(draw) % 201 - 100
        high, low = max(opened, close) + next(draw) % 60, min(opened, close) - next(draw) % 60
        yield START + row * period, [opened, high, low, close], 500 + next(draw) % 500


def bars(symbols, rows, period):
    yield "timestamp,open,high,low,close,volume,symbol"
    for seed, symbol in enumerate(symbols):
        for start, prices, volume in walk(seed, rows, period):
            yield f"{start.isoformat()}Z,{','.join(map(money, prices))},{volume},{symbol}"


def quotes():
    """Two a bar of hourly.csv: the moment, the middle price and a size."""
    for start, prices, volume in walk(0, 120, HOUR):
        yield start + HOUR / 4, prices[0], volume % 40 + 1
        yield start + 3 * HOUR / 4, prices[3], volume % 30 + 1


def book():
    yield "timestamp,bid_price_1,bid_size_1,ask_price_1,ask_size_1"
    for time, price, size in quotes():
        yield f"{time.isoformat()}Z,{money(price - 2)},{size},{money(price + 2)},{size + 3}"


def trades():
    yield "timestamp,price,size,side"
    for time, price, size in quotes():
        side, reach = ("buy", 2) if size % 2 else ("sell", -2)
        yield f"{(time + HOUR / 8).isoformat()}Z,{money(price + reach)},{size},{side}"


def write(folder):
    tables = {
        "hourly": bars(["A"], 120, HOUR),
        "daily": bars(["A", "B", "C", "D"], 320, DAY),
        "book": book(),
        "trades": trades(),
    }
    for name, lines in tables.items():
        (folder / f"{name}.csv").write_text("\n".join(lines) + "\n")
