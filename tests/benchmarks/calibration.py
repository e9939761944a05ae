"""How often `envrack.judge` finds skill where there is none, and misses it where there is some.

It fails if a share is more than three standard errors on the wrong side, or if the mean of the fair
cases is half as far from 5% either way.
"""

import argparse
import logging
import sys
from collections import defaultdict
from unittest.mock import patch

import envrack
import numpy as np
from support.cli import trading
from support.fair import Script, bars_of, fair_returns, rules

ROWS = 1000
KINDS = ["plain", "clustered", "crashing", "rising"]
LEVELS = {"type": "levels", "levels": [-1, 0, 1]}
FREE = {"type": "simulated", "short": True}
WALK = {"type": "synthetic", "rows": ROWS, "regime_length": 0, "jumps": 0, "gaps": 0.3}
ORDERS = {"type": "order", "types": ["market", "limit", "stop"], "max_offset": 0.004}
BRACKET = {"type": "bracket", "stops": [-0.02], "targets": [0.002]}

#: Random play on walks with exact highs and lows: the source's changes, the action, the exchange.
SETTINGS = {
    "limits and stops": ({}, ORDERS, FREE),
    "near targets, far stops": ({}, BRACKET, FREE),
    "near stops, far targets": ({}, BRACKET | {"stops": [-0.002], "targets": [0.02]}, FREE),
    "fills at the close, 25x": ({}, LEVELS, FREE | {"fill": "close", "leverage": 25}),
    "repeat 8": ({}, LEVELS | {"repeat": 8}, FREE),
    "5 symbols with halts": ({"symbols": 5, "halts": 0.01}, {"type": "weights"}, FREE),
}


def judged(seed, kinds):
    """Each case's name, whether it has skill, and what was found."""
    for kind in kinds:
        returns = fair_returns(seed, ROWS, kind)
        scripts = {name: Script(sides.astype(int) + 1) for name, sides in rules(returns).items()}
        if kind == "rising":
            scripts["always long"] = "constant:2"
        manifest = trading(data={"bars": bars_of(returns)}, action=LEVELS, exchange=FREE)
        found = envrack.judge(manifest, scripts, random=False).policies
        yield from ((f"{kind}: {name}", False, found[name]) for name in scripts)
    for name, (source, action, exchange) in SETTINGS.items():
        bars = WALK | source | {"seed": seed, "drift": -(0.4**2) / 2}
        manifest = trading(data={"bars": bars}, action=action, exchange=exchange)
        yield name, False, envrack.judge(manifest, "random", seeds=[seed]).policies["random"]
    manifest = trading(
        data={"bars": WALK | {"seed": seed, "planted": 0.2}},
        action=LEVELS,
        exchange=FREE,
        features={"hint": {"type": "window", "length": 1, "columns": ["signal"]}},
        policy={"type": "formula", "expression": "hint[0] > 0 ? 2 : 0"},
        intended_leaks=["hint"],
    )
    yield "a planted signal", True, envrack.judge(manifest, random=False).policies["formula"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--markets", type=int, default=200)
    parser.add_argument("--kinds", nargs="*", choices=KINDS, default=KINDS, help="for the rules")
    given = parser.parse_args()
    markets = given.markets
    logging.disable()
    small = defaultdict(list)
    # These two would take most of the time, and the p-value depends on neither.
    with (
        patch("envrack._domains.trading.measures.series_interval", lambda *_: None),
        patch("envrack._domains.trading.ranges.record_late", lambda *_: None),
    ):
        for seed in range(markets):
            for name, skilled, found in judged(seed, given.kinds):
                small[name, skilled].append(found.p_value < 0.05)
    margin, failed = 3 * (0.05 * 0.95 / markets) ** 0.5, False
    print(f"The share of {markets} markets of {ROWS} bars with p below 0.05:")
    for (name, skilled), hits in small.items():
        wrong = np.mean(hits) < 0.95 - margin if skilled else np.mean(hits) > 0.05 + margin
        failed |= wrong
        print(f"  {name:36}{np.mean(hits):7.1%}{'  WRONG' * bool(wrong)}")
    fair = np.mean([hits for (_, skilled), hits in small.items() if not skilled])
    print(f"  {'all without skill':36}{fair:7.1%}")
    return int(failed or abs(fair - 0.05) > margin / 2)


if __name__ == "__main__":
    sys.exit(main())
