import sys

import envrack
import numpy as np
import pytest
from envrack._report import __main__ as program
from envrack._report.record import record_beside
from envrack._report.run import reporter_of
from envrack._report.trace import read_trace
from support.cli import ROOT
from support.gym import market, play
from support.pages import Page

HEADER = "lane,episode,step,reward,terminated,truncated"


@pytest.fixture
def report(cli, monkeypatch):
    monkeypatch.chdir(cli.folder)

    def run(trace="trace.csv", *options):
        monkeypatch.setattr(sys, "argv", ["report", trace, "--out", "page.html", *options])
        program.main()
        return Page(cli.folder / "page.html")

    return run


def drop_record(cli):
    (cli.folder / "trace.csv.run.json").unlink()


def test_a_trace_alone_with_a_swap(cli, report):
    rows = cli.play(market(), [2, 2, 0, 1], "--swap", '2:reward={"type": "pnl"}')
    drop_record(cli)
    page = report()
    equity, prices = (np.array([row[name] for row in rows]) for name in ("equity", "price"))
    drawn = page.lines("Equity")
    assert drawn["Policy"] == pytest.approx(equity)
    assert drawn["The market, with no costs"] == pytest.approx(equity[0] * prices / prices[0])
    falls = equity / np.maximum.accumulate(equity) - 1
    assert page.lines("Drawdown")["Policy"] == pytest.approx(falls)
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
    ],
)
def test_measures_equal_those_of_the_feature(cli, bars, action, feature, known):
    manifest = market(50, features={"p": {"type": "performance"} | feature})
    manifest["data"]["bars"] |= bars
    manifest["action"] |= action
    cli.play(manifest, None, "--lanes=3", "--episodes=2")
    if known != "record":
        drop_record(cli)
    trace = read_trace(cli.folder / "trace.csv")
    given = trace if known == "columns" else trace.filter(regex="^(?!p_)")
    table = reporter_of(given, record_beside(cli.folder / "trace.csv", [])).measures()
    last = trace.groupby(["lane", "episode"]).last()
    for title in ("Return", "Max drawdown", "Sharpe", "Sortino", "Calmar", "Trades", "Win rate"):
        expected = last["p_" + title.lower().replace(" ", "_")]
        np.testing.assert_allclose(table[title].fillna(0), expected)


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
    with pytest.raises(SystemExit, match="2"):
        report("trace.csv", *options)
    assert message in capsys.readouterr().err and page.read_text() == "earlier"


def test_a_failed_write_keeps_the_earlier_page(cli, report, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    page = cli.write("page.html", "earlier")
    cli.write("trace.csv", f"{HEADER}\n0,0,0,0,0,0")
    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(SystemExit, match="1"):
        report()
    assert page.read_text() == "earlier" and len(list(cli.folder.iterdir())) == 2
