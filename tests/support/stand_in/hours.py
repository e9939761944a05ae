"""When New York's stock market trades. Times are seconds since 1970."""

from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo

NEW_YORK = ZoneInfo("America/New_York")
HOLIDAYS = {date(2024, *day) for day in [(6, 19), (7, 4), (9, 2), (11, 28), (12, 25)]}
EARLY_CLOSES = {date(2024, *day) for day in [(7, 3), (11, 29), (12, 24)]}


def date_at(seconds):
    return datetime.fromtimestamp(seconds, NEW_YORK).date()


def at(day, hour, minute=0):
    return int(datetime.combine(day, time(hour, minute), NEW_YORK).timestamp())


def trades_on(day):
    return day.weekday() < 5 and day not in HOLIDAYS


def regular(day):
    return at(day, 9, 30), at(day, 13 if day in EARLY_CLOSES else 16)


def extended(day):
    return at(day, 4), regular(day)[1] + 4 * 3600


def session(seconds):
    """The open and the close of the regular session that is in progress, or next to come."""
    day = date_at(seconds)
    while not trades_on(day) or regular(day)[1] <= seconds:
        day += timedelta(days=1)
    return regular(day)


def next_open(seconds):
    opening, closing = session(seconds)
    return opening if seconds < opening else session(closing)[0]


def last_close(seconds):
    day = date_at(seconds)
    while not trades_on(day) or regular(day)[1] > seconds:
        day -= timedelta(days=1)
    return regular(day)[1]


def has_trades(start, end):
    """Bars are made of the extended hours' trades too."""
    day = date_at(start)
    return trades_on(day) and start < extended(day)[1] and end > extended(day)[0]


def next_midnight(seconds):
    return at(date_at(seconds) + timedelta(days=1), 0)
