"""Follows the README and the tutorials in an empty folder, and plays the scaffolds."""

import re
from itertools import pairwise

import pytest
from support.accounts import equity_changes
from support.cli import ROOT, Cli, read_csv
from support.gym import run_python
from support.markdown import Block, blocks, prose
from support.market import random_bars, save
from support.reader import Reader

FIRST_PLUGIN = ROOT / "docs/guide/write-a-plugin.md"
TUTORIALS = ROOT / "docs/guide/plugins"
FIRST_STEPS = re.compile(
    r"\[Make,\s+build\s+and\s+run\]\(\.\./write-a-plugin\.md\)\s+`(envrack new (\w+) mine)`"
)


def pays_the_change_in_equity(play):
    for row, change in equity_changes(play()):
        assert row["reward.mine"] == row["reward"] == change


def gives_returns(play):
    rows = play("--signals", "price,mine", "--set", "env.episode.start=first")
    assert rows[0]["mine[0]"] != 0
    for earlier, row in zip(rows, rows[10:], strict=False):
        assert row["mine[0]"] == pytest.approx(row["price"] / earlier["price"] - 1, rel=1e-6)


def is_traded_on(play):
    prices = [row["price"] for row in play()]
    assert (min(prices), max(prices)) == pytest.approx((90, 110), abs=0.1)


def ends_both_ways(play):
    left = play("--policy", "constant:left")
    assert (left[-1]["terminated"], left[-1]["step"]) == (1, left[0]["distance"])
    assert sum(row["reward"] for row in left) == left[0]["distance"]
    right = play("--policy", "constant:right")[-1]
    assert (right["truncated"], right["step"], right["distance"]) == (1, 100, 8)


def holds_half(play, trimmed=0):
    row = play("--policy", "constant:1", "--set", "data.bars.volatility=0")[1]
    assert row["position_value"] / row["equity"] == pytest.approx(0.5, rel=1e-2)
    assert row["trimmed_orders"] == trimmed


def buys_at_the_open(play):
    row = play("--policy", "constant:1", "--set", "data.bars.volatility=0")[1]
    assert row["position_value"] == row["equity"] == pytest.approx(10000 / 1.0004)


def follows_its_average(play):
    rows = play()
    average = rows[0]["price"]
    for row, after in pairwise(rows):
        assert after["action"] == (row["price"] > average)
        average += 0.1 * (row["price"] - average)


SCAFFOLDS = {
    "source": is_traded_on,
    "env": ends_both_ways,
    "action": holds_half,
    "exchange": lambda play: holds_half(play, trimmed=1),
    "venue": buys_at_the_open,
    "feature": gives_returns,
    "reward": pays_the_change_in_equity,
    "policy": follows_its_average,
}


def test_the_readme(cli):
    save(cli, "btc_1h.csv", random_bars(1000))
    Reader(cli.folder).follow(blocks(ROOT / "README.md"))


@pytest.mark.parametrize("name", sorted(page.stem for page in TUTORIALS.glob("*.md")))
def test_a_tutorial(tmp_path, name):
    page = TUTORIALS / f"{name}.md"
    reader = Reader(tmp_path)

    def play(*options):
        Cli(reader.folder)("run", "manifest.json", "--trace", "played.csv", *options)
        return read_csv(reader.folder / "played.csv")

    if name in SCAFFOLDS:
        command, kind = FIRST_STEPS.search(prose(page)).groups()
        assert kind == name
        reader.follow(
            block._replace(text=block.text.replace("envrack new reward mine", command))
            for block in blocks(FIRST_PLUGIN)
        )
        SCAFFOLDS[kind](play)
    reader.follow(blocks(page))


@pytest.mark.unsanitized("it preloads a sanitizer of its own, and gdb cannot trace LeakSanitizer")
def test_the_page_on_debugging(tmp_path):
    Reader(tmp_path).follow(blocks(ROOT / "docs/reference/debugging.md"))


def test_the_python_page_as_one_session(monkeypatch):
    monkeypatch.chdir(ROOT)
    code = [block.text for block in blocks(ROOT / "docs/reference/python.md") if block.language == "python"]
    ending = "print(list(envs.step(envs.action_space.sample())[0]))"
    printed = run_python("\n".join(["import logging; logging.disable()", *code, ending]))
    assert printed == "['market', 'account', 'trend']\n"


def test_the_conformer_tutorial_quotes_its_example():
    saved = [b for b in blocks(TUTORIALS / "conformer-reward.md") if b.mark.startswith("save as ")]
    example = ROOT / "examples" / "plugins" / "threshold_reward"
    files = {path.name: path.read_text() for path in example.iterdir() if path.is_file()}
    assert {block.mark.split()[-1]: block.text for block in saved} == files


@pytest.mark.parametrize(
    ("language", "text", "mark"),
    [
        ("cpp", "int x;\n", ""),
        ("sh", "true\n", "not run"),
        ("sh", "false\ntrue\n", ""),
        ("sh", "true\n", "exits with 1"),
        ("python", "1 / 0\n", ""),
        ("text", "one\nthree\n", ""),
        ("diff", "-absent\n+present\n", "apply to file"),
    ],
)
def test_a_wrong_or_unmarked_block_fails(tmp_path, language, text, mark):
    reader = Reader(tmp_path)
    reader.do(Block("page:1", "sh", "printf 'one\\ntwo\\nthree\\n' | tee file\n", ""))
    with pytest.raises(AssertionError, match="page:2"):
        reader.do(Block("page:2", language, text, mark))
