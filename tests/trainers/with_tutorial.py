"""Follows the pages that train a policy."""

import json
import math
import random

from support.cli import ROOT, Cli, read_csv
from support.markdown import blocks
from support.reader import Reader


def test_the_readme(cli):
    Reader(cli.folder, pytorch=True).follow(blocks(ROOT / "README.md"))
    judged = json.loads(cli("evaluate", "market.json", "--policy", "first", "--json").stdout)
    assert not judged["policies"]["first"]["in_sample"]


def test_the_env_of_the_guide_to_plugins_is_learned(cli):
    page = blocks(ROOT / "docs/guide/write-a-plugin.md")
    start = next(i for i, block in enumerate(page) if "envrack new env" in block.text)
    reader = Reader(cli.folder, pytorch=True)
    reader.follow(page[start:])
    judged = Cli(reader.folder)("evaluate", "manifest.json", "--policy", "keeper", "--json")
    assert json.loads(judged.stdout)["verdict"]["grade"] == "good"


def test_from_bars_to_a_judged_policy_and_its_rehearsal(cli):
    """On a market in which the last return predicts the next."""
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

    live = blocks(ROOT / "docs/guide/go-live.md")
    cli.write("paper.json", next(b.text for b in live if b.mark == "save as rehearsal.json"))
    cli("run", "paper.json", "--policy", "first", "--steps", "100", "--trace", "paper.csv")
    rows = read_csv(cli.folder / "paper.csv")
    assert len(rows) == 101 and min(row["position"] for row in rows) < 0 < rows[-1]["equity"]
