"""Orders with every field spelt out, for the action `verbatim` of tests/exchanges/kit.cpp."""

from support.cli import BUILD

KIT = BUILD / "test-plugins" / "exchanges" / "kit.so"
MARKET, LIMIT, STOP, STOP_LIMIT, CANCEL = 0, 1, 2, 3, 5
NOTIONAL, TARGET_FRACTION, TARGET_QUANTITY = 1, 3, 4
REDUCE_ONLY, POST_ONLY = 1, 2
FIRST_VENUE_ID = 10**9


def sending(manifest, *needs):
    action = {"type": "verbatim", "needs": ["market", *needs]}
    return manifest | {
        "plugin_paths": [*manifest.get("plugin_paths", []), str(KIT)],
        "action": action,
    }


def raw(size=0, limit=0, stop=0, id=0, flags=0, unit=0, asset=0):
    kind = (LIMIT if limit else MARKET) + (STOP if stop else 0)
    return [size, unit, asset, kind, limit, stop, id, flags]


def cancel(id=0, asset=0):
    return [0, 0, asset, CANCEL, 0, 0, id, 0]


def steps(*each):
    """A step is one order, or two added together."""
    return [(orders + raw())[:16] for orders in each]


def working(row, *columns):
    """Of a trace's row for one symbol."""
    places = range(int(row["working_count"]))
    return [tuple(row[f"working_{name}[{k}]"] for name in columns) for k in places]
