import json
import os
import re
import sys

import envrack
import numpy as np
import pytest
from envrack._report import __main__ as program
from envrack._report.record import record_beside
from envrack._report.run import reporter_of
from envrack._report.trace import read_trace
from support.cli import ROOT, trading
from support.gym import market, play
from support.networks import save_toy
from support.pages import Page, paying_funding

HEADER = "lane,episode,step,reward,terminated,truncated"


@pytest.fixture
def report(cli, monkeypatch):
    monkeypatch.chdir(cli.folder)

    def run(trace="trace.csv", *options, expect=0):
        monkeypatch.setattr(sys, "argv", ["report", trace, "--out", "page.html", *options])
        assert program.main() == expect
        return None if expect else Page(cli.folder / "page.html")

    return run


def drop_record(cli):
    (cli.folder / "trace.csv.run.json").unlink()


def test_a_trace_alone_with_a_swap(cli, report):
    rows = cli.play(market(), [2, 2, 0, 1], "--swap", '2:reward={"type": "pnl"}')
    drop_record(cli)
    page = report()
    equity, prices = (np.array([row[name] for row in rows]) for name in ("equity", "price"))
    drawn = page.lines("Equity")
    assert drawn["the policy"] == pytest.approx(equity)
    assert drawn["the market, with no costs"] == pytest.approx(equity[0] * prices / prices[0])
    falls = equity / np.maximum.accumulate(equity) - 1
    assert page.lines("Drawdown")["the policy"] == pytest.approx(falls)
    assert page.lines("Price")["bought"] == pytest.approx(prices[[1, 4]])
    assert page.lines("Price")["sold"] == pytest.approx(prices[[3]])
    assert [value is None for value in page.lines("Reward")["reward.log_return"]] == [0, 0, 0, 1, 1]
    assert "unfinished" in page.text and "there is no trace.csv.run.json" in page.text


@pytest.mark.parametrize(
    ("bars", "action", "feature", "known"),
    [
        ({}, {}, {}, "times"),
        ({}, {"repeat": 3}, {}, "times"),
        ({"period": "1d", "weekdays": True}, {}, {}, "times"),
        ({}, {}, {"periods_per_year": 100}, "columns"),
        ({}, {}, {"periods_per_year": 100}, "record"),
        ({"weekdays": True}, {"repeat": 2}, {}, "record"),
        ({"weekdays": True}, {"repeat": 4}, {}, "record, but no bar"),
    ],
)
def test_measures_equal_those_of_the_feature(cli, bars, action, feature, known):
    manifest = market(50, features={"p": {"type": "performance"} | feature})
    manifest["data"]["bars"] |= bars
    manifest["action"] |= action
    cli.play(manifest, None, "--lanes=3", "--episodes=2")
    if not known.startswith("record"):
        drop_record(cli)
    trace = read_trace(cli.folder / "trace.csv")
    given = trace if known == "columns" else trace.filter(regex="^(?!p_)")
    given = given.drop(columns=["bar"] * known.endswith("no bar"))
    table = reporter_of(given, record_beside(cli.folder / "trace.csv", [], 6)).measures()
    last = trace.groupby(["lane", "episode"]).last()
    for title in ("Return", "Max drawdown", "Sharpe", "Sortino", "Calmar", "Trades", "Win rate"):
        expected = last["p_" + title.lower().replace(" ", "_")]
        np.testing.assert_allclose(table[title].fillna(0), expected)


def sharpe_of(page):
    return page.table("Episodes")["Lane 0, episode 0"].get("Sharpe")


def test_periods_are_never_taken_from_what_does_not_fit(cli, report):
    manifest = market(40, features={"p": {"type": "performance"}})
    manifest["action"] |= {"repeat": 4}
    cli.play(manifest, None, "--signals=equity")
    assert sharpe_of(report()) is None  # Nothing says how many bars a step took.

    rows = cli.play(manifest, None, "--swap=5:features.p.periods_per_year=100")
    page = report()
    assert sharpe_of(page) == page.table("Results")["the policy"]["Sharpe"]
    assert sharpe_of(page) == f"{rows[-1]['p_sharpe']:.2f}"
    assert "Swapped in the run features.p" in page.text and "after step 5" in page.text

    cli.play(manifest, None)
    header, *lines = (cli.folder / "trace.csv").read_text().splitlines()
    cli.write("tail.csv", "\n".join([header, *lines[4:]]))
    assert "Periods a year 8,760" in report("tail.csv").text


def test_one_step_has_no_ratios(cli, report):
    cli("run", ROOT / "examples/manifests/brackets.json", "--episodes=9", "--trace=trace.csv")
    page = report()
    assert re.search(r"\d of the 9 episodes gained", page.text) and "Sharpe" not in page.text


def test_the_mean_return_stands_beside_the_market_s(cli, report):
    cells = [(0, 0, 1, 10), (0, 1, 1.1, 15), (1, 0, 1, 20), (1, 1, 0.96, 18)]
    rows = [f"{lane},0,{step},0,0,0,{equity},{price}" for lane, step, equity, price in cells]
    cli.write("trace.csv", "\n".join([f"{HEADER},equity,price", *rows]))
    top = report().text.partition("All episodes")[0]
    assert "returned +3.0%" in top and "changed by +20.0%" in top and "1 of the 2 episodes" in top


def test_choosing_an_episode_does_not_undo_the_trials(cli, report):
    cli.play(market(30), None, "--lanes=3", "--episodes=2")
    page = report("trace.csv", "--lane=2", "--episode=1")
    assert "p-value for 6 trials" in page.table("Skill or luck")["the policy"]


def test_a_split_is_not_marked_as_a_trade(cli, report):
    cells = ["100,0,0", "100,1,1", "50,2,0", "40,0,0"]  # The last is a liquidation.
    rows = [f"0,0,{step},0,0,0,1,{cell}" for step, cell in enumerate(cells)]
    cli.write("trace.csv", "\n".join([f"{HEADER},equity,price,position,filled_orders", *rows]))
    assert report().lines("Price") == {"price": [100, 100, 50, 40], "bought": [100], "sold": [40]}


def test_the_market_is_never_a_part_of_the_symbols(cli, report):
    rows = [f"0,0,{step},0,0,0,1,{1 + step},,3" for step in range(3)]
    cli.write("trace.csv", "\n".join([f"{HEADER},equity,price[0],price[1],price[2]", *rows]))
    assert list(report().table("Results")) == ["the policy"]


@pytest.mark.parametrize("has_record", [True, False])
def test_funding_that_ate_half_the_capital_is_on_top(cli, report, has_record):
    cli.play(*paying_funding(cli))
    if not has_record:
        drop_record(cli)
    page = report()
    top = page.text[: page.text.index("Results")].lower()
    assert re.search(r"funding( and other charges cost)? 50\.0%", top)
    title = next(title for title, _ in page.charts if title.startswith("Where the money went"))
    [bars] = page.chart(title)["data"]
    assert bars["x"] == pytest.approx([0, -0.5, -0.5]) and bars["y"][1].startswith("Funding")


def test_a_default_trace_of_a_portfolio_gives_each_symbol_s_weight(cli, report):
    manifest = market(30, action={"type": "weights"})
    manifest["data"]["bars"]["symbols"] = names = ["A", "B", "C", "D"]
    options = "--lanes=2", "--episodes=2", "--seed=5"
    rows = cli.play(manifest, None, *options, "--signals=equity,price,position")
    rows = [row for row in rows if (row["lane"], row["episode"]) == (1, 1)]
    cli.play(manifest, None, *options)
    page = report("trace.csv", "--lane=1", "--episode=1")
    [drawn] = page.chart("Weights")["data"]
    assert drawn["y"] == names and "What is missing" not in page.text
    for i, weights in enumerate(drawn["z"]):
        expected = [row[f"price[{i}]"] * row[f"position[{i}]"] / row["equity"] for row in rows]
        assert weights == pytest.approx(expected, rel=1e-3)
    assert list(page.table("Results")) == ["the policy", "buy_and_hold (benchmark)"]


@pytest.mark.parametrize("example", ["limits", "forex", "futures", "order_book", "orders"])
def test_the_examples_are_played_again(cli, report, example):
    cli("run", ROOT / f"examples/manifests/{example}.json", "--steps=40", "--trace=trace.csv")
    page = report("trace.csv", "--episode=0")
    assert "Verdict on" in page.text and "What is missing" not in page.text


def test_a_trained_policy_on_its_own_dates_is_warned_of(cli, report):
    ranges = {"train": ["2020-01-01T00:00:00Z", "2020-02-01T00:00:00Z"]}
    save_toy(cli.folder / "best", market(), seed=0, training={"ranges": ranges})
    cli.play(market(), None, "--policy=best")
    assert "overlaps its training" in report().text


def edit_record(cli, **keys):
    record = json.loads((cli.folder / "trace.csv.run.json").read_text()) | keys
    cli.write("trace.csv.run.json", {k: v for k, v in record.items() if v is not None})


@pytest.mark.parametrize(
    ("change", "why"),
    [
        (lambda cli: cli.write_bars([100, 101, 102, 103, 99]), "the data has changed"),
        (lambda cli: (cli.folder / "bars.csv").unlink(), "bars.csv"),
        (lambda cli: cli.write("trace.csv.run.json", "[1"), "not a run record"),
        (lambda cli: edit_record(cli, data={"bars": 1}), "not a run record"),
        (lambda cli: ((bars := cli.folder / "bars.csv").unlink(), os.mkfifo(bars)), "a pipe"),
        (lambda cli: edit_record(cli, swaps=[1]), "not a run record"),
        (lambda cli: edit_record(cli, repeatable=None), "an earlier release"),
        (lambda cli: edit_record(cli, repeatable=False), "the run was live"),
        (
            lambda cli: cli.play(trading(), [1, 0, 1], "--swap=1:exchange.fee=0.01"),
            "another equity",
        ),
    ],
)
def test_a_run_that_cannot_be_played_again_says_why(cli, report, change, why):
    cli.write_bars([100, 101, 102, 103, 104])
    cli.play(trading(), [1, 0, 1])
    change(cli)
    page = report()
    assert why in page.text.partition("What is missing")[2] and "Verdict" not in page.text
    assert page.lines("Equity")["the market, with no costs"][-1] == pytest.approx(10300)


def test_a_base_s_data_is_found_beside_the_base(cli, report):
    cli.write("base/bars.csv", cli.write_bars([100, 101, 102, 103, 104]).read_text())
    (cli.folder / "bars.csv").unlink()
    cli.write("base/m.json", trading())
    cli("run", cli.write("m.json", {"envrack": 1, "extends": "base/m.json"}), "--trace=trace.csv")
    assert "Verdict on" in report().text


def test_a_released_trace_gives_a_page(report):
    page = report(str(ROOT / "tests/compatibility/v1/frozen/trace.csv"))
    assert len(page.table("Episodes")) == 4 and "reward after step 5" in page.text


def test_a_record_s_plugin_paths_are_not_followed(cli, report):
    cli.play(market(), [2, 0, 1])
    manifest = json.loads((cli.folder / "trace.csv.run.json").read_text())["manifest"]
    edit_record(cli, manifest=manifest | {"plugin_paths": [str(cli.write("mine.so", "broken"))]})
    composition = record_beside(cli.folder / "trace.csv", [], 1).composed()
    assert not composition.description["manifest"].get("plugin_paths")


def test_many_lanes_are_all_measured_and_a_few_drawn(cli, report):
    cli.play(market(3), None, "--lanes=300")
    drop_record(cli)
    page = report()
    assert 10 < page.body.count("<option>") <= 12
    assert "300 episodes" in page.text and "(most reward)" in page.text
    assert list(report("trace.csv", "--lane", "299").table("Episodes")) == ["Lane 299, episode 0"]


def test_a_long_episode_keeps_its_spikes_and_blanks(cli, report):
    cells = {7777: "9", 12345: "-9", 15001: ""}
    rows = [f"0,0,{step},0,0,0,{cells.get(step, 1)}" for step in range(20_000)]
    cli.write("trace.csv", "\n".join([f"{HEADER},x", *rows]))
    drawn = report().lines("x")["x"]
    assert len(drawn) < 2000 and set(drawn) == {1, 9, -9, None}


def test_another_domain_gets_plain_charts(cli, report):
    manifest = ROOT / "examples/manifests/conformer_threshold.json"
    cli("run", manifest, "--steps=5", "--trace=trace.csv")
    page = report()
    assert {"energy", "reward"} <= dict(page.charts).keys() and "Sharpe" not in page.text


def test_a_history_is_a_trace(cli, report):
    env = envrack.History(envrack.make(market()))
    env.reset(seed=0)
    play(env, 7)
    env.frame().to_csv(cli.folder / "trace.csv", index=False)
    page = report()
    assert len(page.table("Episodes")) == 2
    assert page.lines("Price")["price"] == pytest.approx(env.frame()["price"][:8].tolist())


@pytest.mark.parametrize(
    "equity", [("1", "", "2"), ("", "", "1"), ("0", "0", "0"), ("1", "-1", "")]
)
def test_any_equity_gives_a_page(cli, report, equity):
    rows = [f"0,0,{step},0,0,0,{cell},1" for step, cell in enumerate(equity)]
    cli.write("trace.csv", "\n".join([f"{HEADER},equity,fees", *rows, "1,0,0,0,0,0,,"]))
    page = report()
    assert "the trace has no times" in page.text and "nan" not in page.text


def test_names_stay_text(cli, report):
    name = "</script><a href='x'>&amp;$title%{y}"
    cli.write("<i>t.csv", f"{HEADER},{name}\n0,0,0,0,0,0,1\n0,0,1,0,0,0,2\n")
    page = report("<i>t.csv")
    assert "<a " not in page.body and "<h1>&lt;i&gt;t.csv</h1>" in page.body
    assert page.lines(name) == {name: [1, 2]}
    assert not set("<$%") & set(page.chart(name)["data"][0]["name"])


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (None, [], "No such file"),
        ("", [], "no column 'lane'"),
        (b"\xff\xfe\x00", [], "UTF-8"),
        ('{"event": "fill", "step": 1}\n', [], "and no trace"),
        (HEADER, [], "no rows"),
        (f"{HEADER},x,x\n", [], "one name"),
        (f"{HEADER}\n0,0,0,0,0,0\n0,0,1", [], "line 3 has 3 cells"),
        (f"{HEADER}\n0,0,0,0,0,0\n0,0,0,0,0,0", [], "line 3 repeats"),
        (f"{HEADER}\n0,0,0.5,0,0,0", [], "not a count"),
        (f"{HEADER}\n0,0,0,,0,0", [], "a blank is not"),
        (f"{HEADER}\n0,0,0,inf,0,0", [], "not a number"),
        (f"{HEADER},x\n0,0,0,0,0,0,1\n\n0,0,1,0,0,0,one", [], "line 4, column 'x'"),
        (f"{HEADER},time\n0,0,0,0,0,0,2020-13-01", [], "not a time"),
        (f"{HEADER}\n0,0,0,0,0,0", ["--lane", "1"], "no lane 1"),
        (f"{HEADER}\n0,0,0,0,0,0", ["--out", "trace.csv"], "the trace itself"),
        (f"{HEADER}\n0,0,0,0,0,0", ["--out", "no/page.html"], "folder"),
    ],
)
def test_bad_input_changes_nothing(cli, report, capsys, content, options, message):
    page = cli.write("page.html", "earlier")
    if content is not None:
        cli.write("trace.csv", content)
    report("trace.csv", *options, expect=2)
    assert message in capsys.readouterr().err and page.read_text() == "earlier"


def test_a_failed_write_keeps_the_earlier_page(cli, report, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    page = cli.write("page.html", "earlier")
    cli.write("trace.csv", f"{HEADER}\n0,0,0,0,0,0")
    monkeypatch.setattr("os.fsync", full)
    report(expect=1)
    assert page.read_text() == "earlier" and len(list(cli.folder.iterdir())) == 2
