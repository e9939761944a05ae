"""Follows the README and the guide in an empty folder, and plays the scaffolds."""

import sys
from itertools import pairwise
from pathlib import Path

import pytest
from support.accounts import equity_changes
from support.cli import ENVRACK, ROOT, Cli, read_csv
from support.gym import run_python
from support.markdown import Block, blocks
from support.reader import Reader
from support.venues import KEYS, StandIn

GUIDE = ROOT / "docs/guide"
TUTORIALS = GUIDE / "plugins"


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


def charges_the_largest_holding(play):
    rows = play("--lanes", 3, "--signals", "equity,position,price")
    equity = {(row["lane"], row["step"]): row["equity"] for row in rows}
    assert len({row["lane"] for row in rows}) == 3
    for row in rows:
        largest = max(abs(row[f"position[{k}]"] * row[f"price[{k}]"]) for k in range(3))
        change = row["equity"] - equity[row["lane"], max(row["step"] - 1, 0)]
        assert row["reward"] == pytest.approx((change - 0.001 * largest) / 10_000)


def keeps_to_its_range(play):
    start, end = "2024-01-10T00:00:00Z", "2024-01-12T02:00:00Z"
    bounds = "--set", f"env.episode.from={start}", "--set", f"env.episode.to={end}"
    rows = play("--episodes", 40, "--signals", "time,charge,recent", *bounds)
    times = [row["time"] for row in rows]
    assert (min(times), max(times)) == (start, end)
    for before, row in pairwise(rows):
        if row["step"] > 0:
            sold = before["charge"] - row["charge"]
            assert row["reward"] == pytest.approx(sold * before["recent[23]"])
            assert row["recent[22]"] == before["recent[23]"]


# What a tutorial leaves in its folder, where that is no longer the scaffold.
ENDINGS = {"reward": charges_the_largest_holding, "env": keeps_to_its_range}


@pytest.mark.parametrize(
    "page", ["README.md", "docs/index.md", "docs/guide/get-started.md", "docs/guide/bring-data.md"]
)
def test_a_page(tmp_path, page):
    Reader(tmp_path).follow(blocks(ROOT / page))


def test_shipping_a_reward_and_writing_an_env(tmp_path):
    reader, packages = Reader(tmp_path), tmp_path / "packages"
    reader.env |= {
        "PATH": f"{ENVRACK.parent}:{Path(sys.executable).parent}:{reader.env['PATH']}",
        "PYTHONPATH": f"{packages}:{reader.env['PYTHONPATH']}",
        # pip then fetches nothing, and installs outside the environment that runs the tests.
        "PIP_TARGET": str(packages),
        "PIP_NO_INDEX": "1",
        "PIP_NO_BUILD_ISOLATION": "0",  # It reads this one the wrong way round.
        "PIP_DISABLE_PIP_VERSION_CHECK": "1",
    }
    reader.follow(blocks(GUIDE / "write-a-plugin.md"))
    assert len(list(tmp_path.glob("dist/*.whl"))) == 1

    def play(name):
        Cli(tmp_path / name)("run", "manifest.json", "--trace", "played.csv")
        return read_csv(tmp_path / name / "played.csv")

    for row, change in equity_changes(play("downside")):
        assert row["reward"] == pytest.approx(min(change, 2 * change) / 10_000)
    days = play("shop")
    assert len(days) == 31 and len({day["sold"] for day in days}) > 2
    for before, day in pairwise(days):
        assert day["stock"] + day["sold"] == min(before["stock"] + 5 * day["action"], 50)


def test_going_live_with_a_stand_in_for_the_venue(tmp_path, monkeypatch):
    for name, value in KEYS.items():
        monkeypatch.setenv(name, value)
    venue = StandIn("binance", tmp_path, "--history", "300")
    addresses = {
        "type=binance_bars": f" --set base_url={venue.url}/feed",
        '"type": "binance_bars"': f', "base_url": "{venue.url}/feed"',
        '"type": "binance"': f', "base_url": "{venue.url}"',
    }

    def on_loopback(block):
        text = block.text
        for entry, address in addresses.items():
            text = text.replace(entry, entry + address)
        assert text.count("binance") == text.count(venue.url), f"{block.place} may reach Binance"
        return block._replace(text=text, mark="" if "a venue" in block.mark else block.mark)

    try:
        Reader(tmp_path).follow([on_loopback(block) for block in blocks(GUIDE / "go-live.md")])
        assert venue()["orders"] and venue()["violations"] == []
    finally:
        venue.close()
    stopped, restarted = read_csv(tmp_path / "monday.csv"), read_csv(tmp_path / "tuesday.csv")
    assert stopped[-1]["equity"] != stopped[0]["equity"]
    for signal in "time", "position", "equity":
        assert restarted[0][signal] == stopped[-1][signal]
    assert len(read_csv(tmp_path / "paper.csv")) == len(read_csv(tmp_path / "live.csv")) == 25


@pytest.mark.parametrize("name", sorted(page.stem for page in TUTORIALS.glob("*.md")))
def test_a_tutorial(tmp_path, name):
    first, *rest = blocks(TUTORIALS / f"{name}.md")
    reader = Reader(tmp_path)

    def play(*options):
        Cli(reader.folder)("run", "manifest.json", "--trace", "played.csv", *options)
        return read_csv(reader.folder / "played.csv")

    reader.do(first)
    if name in SCAFFOLDS:
        SCAFFOLDS[name](play)
    reader.follow(rest)
    if name in ENDINGS:
        ENDINGS[name](play)


@pytest.mark.unsanitized("it preloads a sanitizer of its own, and gdb cannot trace LeakSanitizer")
def test_the_page_on_debugging(tmp_path):
    Reader(tmp_path).follow(blocks(ROOT / "docs/reference/debugging.md"))


def test_the_python_page_as_one_session(monkeypatch):
    monkeypatch.chdir(ROOT)
    code = [
        block.text
        for block in blocks(ROOT / "docs/reference/python.md")
        if block.language == "python"
    ]
    ending = "print(list(envs.step(envs.action_space.sample())[0]))"
    printed = run_python("\n".join(["import logging; logging.disable()", *code, ending]))
    assert printed == "['market', 'account', 'trend']\n"


@pytest.mark.parametrize("name", ["swapping", "masks", "evaluation"])
def test_the_python_of_a_reference_page(tmp_path, name):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    code = [it for it in blocks(ROOT / f"docs/reference/{name}.md") if it.language == "python"]
    assert code
    Reader(tmp_path).follow(code)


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
