"""Exchanges' hours, from exchange_calendars, for the source `bars`."""

from collections import Counter
from typing import Any

import numpy as np

from .._errors import InputError
from . import need

_DAY = 86_400 * 10**9
# So that the days before and after the longest closure are known too.
_MARGIN = 90
_EARLIEST, _LATEST = (int(np.datetime64(year, "D").astype(int)) for year in ("1800", "2200"))


def hours(*, name: str, first: int, last: int) -> list[Any]:
    """The zone, and then 64-bit numbers, for plugins/sources/files/bars/session_calendar.cpp.

    They are the first and last date that the calendar knows, a bit for each day of the weekend from
    Monday, and rows of five: a date, its open, its close, and the start and end of its break. The
    first row has the usual hours, and the rest the days that differ. A closed day has only zeros.
    Dates are days since 1970, and hours are nanoseconds from a date's midnight on the wall clock.
    """
    calendars = need("exchange_calendars", f"the calendar {name!r}", "calendars")
    known = calendars.get_calendar_names()
    name = next((other for other in known if other.lower() == name.lower()), name)
    if name not in known:
        raise InputError(_unknown(calendars, name))
    try:
        calendar, first, last = _around(calendars, name, first, last, _EARLIEST, _LATEST)
    except ValueError:  # Beyond its bounds, which only a calendar that has been made can tell.
        usual = calendars.get_calendar(name)
        low, high = usual.bound_min(), usual.bound_max()
        bounds = low.value // _DAY if low else _EARLIEST, high.value // _DAY if high else _LATEST
        calendar, first, last = _around(calendars, name, first, last, *bounds)

    days = _open_days(calendar)
    usual = Counter(days.values()).most_common(1)[0][0]
    weekdays = Counter(_weekday(date) for date in days)
    weekend = [day for day in range(7) if 14 * weekdays[day] < last - first]
    rows = [(0, *usual)]
    for date in range(first, last + 1):
        if days.get(date) != (None if _weekday(date) in weekend else usual):
            rows.append((date, *days.get(date, (0, 0, 0, 0))))
    head = [first, last, sum(1 << day for day in weekend)]
    return [str(calendar.tz), np.array([*head, *np.ravel(rows)], dtype=np.int64)]


def _unknown(calendars: Any, name: str) -> str:
    """A code that is spelt alike is another exchange's, so each is listed with its time zone."""
    zones, kinds = {}, [calendars.ExchangeCalendar]
    for kind in kinds:
        kinds += kind.__subclasses__()
        zones[kind.name] = kind.tz
    codes = calendars.get_calendar_names(False)
    allowed = ", ".join(f"{code} ({zones[code]})" if code in zones else code for code in codes)
    hint = " (India's NSE keeps the hours of 'XBOM')" * (name.upper() in ("NSE", "XNSE"))
    return f"unknown calendar {name!r}{hint}; allowed: {allowed}"


def _around(
    calendars: Any, name: str, first: int, last: int, low: int, high: int
) -> tuple[Any, int, int]:
    """A calendar for these dates and a margin, kept from `low` to `high`, and its own two ends."""
    first = max(low, min(first, high) - _MARGIN)
    last = min(high, max(last, low) + _MARGIN)
    start, end = (str(np.datetime64(date, "D")) for date in (first, last))
    return calendars.get_calendar(name, start, end), first, last


def _weekday(date: int) -> int:
    return (date + 3) % 7


def _open_days(calendar: Any) -> dict[int, tuple[int, ...]]:
    schedule = calendar.schedule
    dates = schedule.index.to_numpy("datetime64[ns]")
    columns = []
    for name in ("open", "close", "break_start", "break_end"):
        times = schedule[name].dt
        times = times if times.tz else times.tz_localize("UTC").dt
        wall = times.tz_convert(calendar.tz).dt.tz_localize(None).to_numpy("datetime64[ns]")
        columns.append(np.where(np.isnat(wall), 0, (wall - dates).astype(np.int64)))
    opens, closes, starts, ends = columns
    # A half day may keep a break that comes after its close.
    within = (opens < starts) & (ends < closes)
    rows = np.stack([opens, closes, starts * within, ends * within], axis=1).tolist()
    return dict(zip((dates.astype(np.int64) // _DAY).tolist(), map(tuple, rows), strict=True))
