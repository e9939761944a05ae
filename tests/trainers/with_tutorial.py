"""Follows docs/guide/train-and-judge.md, on a market in which the last return predicts the next."""

import json
import math
import random

from support.cli import ROOT, read_csv
from support.markdown import blocks
from support.reader import Reader


def test_from_bars_to_a_judged_policy_and_its_paper_run(cli):
    draw, bars, price, change = random.Random(0), [], 100.0, 0.0
    for _ in range(20_000):
        change = 0.4 * change + draw.gauss(0, 0.005)
        close = price * math.exp(change)
        bars.append((price, max(price, close), min(price, close), close))
        price = close
    cli.write_bars(bars)
    Reader(cli.folder).follow(blocks(ROOT / "docs/guide/train-and-judge.md"))

    assert (cli.folder / "report.html").stat().st_size > 0
    judged = json.loads(cli("evaluate", "market.json", "--policy", "first", "--json").stdout)
    assert judged["policies"]["first"]["p_value"] < 0.01 < judged["policies"]["first"]["return"]
    rows = read_csv(cli.folder / "paper.csv")
    assert len(rows) == 101 and min(row["position"] for row in rows) < 0 < rows[-1]["equity"]
