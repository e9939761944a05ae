"""The CPU time and the peak memory of `envrack evaluate`, beside `envrack run` on the same bars."""

import argparse
import json
import os
import subprocess
import tempfile
from pathlib import Path

from support.cli import ENVRACK, trading

WALK = {"type": "synthetic", "regime_length": 0}
EXCHANGE = {"type": "simulated", "fee": 1e-6, "spread": 1e-6, "cash": 1e7}
MARKET = {"market": {"type": "window", "length": 2, "columns": ["close"]}}


def cases(scale):
    yield (
        "1 symbol",
        trading(
            data={"bars": WALK | {"rows": int(1_000_000 * scale), "period": "1m"}},
            exchange=EXCHANGE,
            features=MARKET,
            policy={"type": "formula", "expression": "market[1] > market[0] ? 1 : 0"},
        ),
    )
    yield (
        "500 symbols",
        trading(
            data={"bars": WALK | {"rows": int(2520 * scale), "period": "1d", "symbols": 500}},
            action={"type": "weights"},
            exchange=EXCHANGE,
            policy={"type": "equal_weight"},
        ),
    )


def cost(*words):
    process = subprocess.Popen([ENVRACK, *words], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, words
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="a share of the usual rows")
    with tempfile.TemporaryDirectory() as folder:
        for name, manifest in cases(parser.parse_args().scale):
            path = Path(folder, "manifest.json")
            path.write_text(json.dumps(manifest))
            run, judged = cost("run", path), cost("evaluate", path, "--json")
            print(
                f"{name}, {manifest['data']['bars']['rows']:,} bars: {judged[0]:.1f} s and "
                f"{judged[1]:,.0f} MiB, which is {judged[0] / run[0]:.0f} and "
                f"{judged[1] / run[1]:.1f} times one run",
                flush=True,
            )


if __name__ == "__main__":
    main()
