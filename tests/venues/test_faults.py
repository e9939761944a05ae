"""One fault at a time. test_campaign.py mixes them."""

import time

import pytest
from support.venues import wait_until

ORDER = "POST"
QUICK = {"timeout": "1s"}


def run(cli, manifest, actions, expect=0):
    return cli(*cli.run_words(manifest, actions), expect=expect).stderr


@pytest.mark.parametrize("name", ["binance", "alpaca-crypto"])
def test_an_order_whose_reply_is_lost_is_looked_up_and_never_sent_again(cli, stand_in, name):
    venue = stand_in(name)
    taken = [
        "drop_after",
        "500_after",
        "garbage_after",
        "unsure_after",
        "timeout_after",
        "duplicate_after",
        "late",
        "lag",
    ]
    lost = ["drop", "503", "unsure", "307", "429"]
    action = {"type": "order", "types": ["market"], "sizing": "quantity"}
    buy = {"side": "buy", "type": "market", "size": 0.5, "offset": 0}
    venue(script=[{"on": ORDER, "fault": fault} for fault in taken + lost])
    rows = cli.play(venue.manifest(QUICK, action=action), [buy] * len(taken + lost))[1:]
    state = venue()
    assert [row["filled_orders"] for row in rows] == [1] * len(taken) + [0] * len(lost)
    assert [row["rejected_orders"] for row in rows] == [0] * len(taken) + [1] * len(lost)
    assert len(state["sent"]) == len({sent[0] for sent in state["sent"]}) == len(rows)
    assert (venue.position(), state["violations"]) == (state["holding"], [])


def test_one_miss_does_not_write_an_order_off_however_old_it_is(cli, stock):
    stock(halted=True)
    stock.fail(ORDER, "kill_after")
    assert stock.start(cli.run_words(stock.manifest(), [1])).wait() == -9
    stock(skip=600, lag=1)
    assert cli.play(stock.manifest(), [1])[0]["open_orders"] == 1


def test_an_order_that_stays_unknown_halts_and_a_later_run_settles_it(cli, venue):
    venue(seconds_a_miss=0)
    venue.fail(ORDER, "503")
    log = run(cli, venue.manifest({"patience": "1s"}), [1, 1], expect=1)
    assert "is unknown" in log
    assert "unknown: buy" in log
    assert len(venue()["sent"]) == 1
    assert "never arrived" in run(cli, venue.manifest(), [0])


@pytest.mark.parametrize(("fault", "orders"), [("kill", 0), ("kill_after", 1)])
def test_a_restart_finds_out_what_a_killed_run_sent(cli, venue, fault, orders):
    venue.fail(ORDER, fault)
    assert venue.start(cli.run_words(venue.manifest(), [1])).wait() == -9
    rows = cli.play(venue.manifest(), [1])
    assert (rows[0]["position"] > 0) == orders
    assert len(venue()["orders"]) == 1
    assert venue.position() == venue()["holding"]


@pytest.mark.parametrize(("fault", "sent"), [("kill_after", 1), ("429", 2)])
def test_a_restart_does_not_repeat_the_order_of_the_same_bar(cli, binance, fault, sent):
    binance(bars_a_wait=0)
    binance.fail(ORDER, fault)
    words = cli.run_words(binance.manifest(action={"type": "hold_buy_sell"}), ["buy"])
    first = binance.start(words)
    if fault == "429":
        next(line for line in first.stderr if "was refused" in line)
        first.kill()
    first.wait()
    second = binance.start(words)
    if fault == "429":
        wait_until(lambda: binance()["orders"])
    else:
        assert "already went out" in next(line for line in second.stderr if "no order is" in line)
    assert (len(binance()["sent"]), len(binance()["orders"])) == (sent, 1)


def test_an_order_that_the_venue_has_archived_can_be_written_off(cli, binance):
    manifest = binance.manifest({"patience": "1s"}, action={"type": "order", "types": ["limit"]})
    buy = {"side": "buy", "type": "limit", "size": 0.5, "offset": 0.05}
    cli.play(manifest, [buy])
    binance(archives=True)
    hold = [buy | {"side": "hold"}]
    assert "accept-balance" in run(cli, manifest, hold, expect=1)
    assert cli.play(manifest, hold, "--allow", "accept-balance")[-1]["open_orders"] == 0


def test_a_failed_read_is_not_a_flat_account(cli, venue):
    cli.play(venue.manifest(), [1])
    venue.fail("/account" if venue.type == "binance" else "/positions", "garbage_after", times=-1)
    assert "halted" in run(cli, venue.manifest({"patience": "700ms"}), [1], expect=1)
    assert len(venue()["sent"]) == 1
    assert venue.position() == venue()["holding"] > 0


def test_a_429_holds_back_the_source_too(cli, venue):
    venue(retry_after=1)
    venue.fail(ORDER, "429")
    rows = cli.play(venue.manifest(), [1, 1])
    assert [row["position"] > 0 for row in rows] == [False, False, True]


def test_requests_pause_before_the_limit(cli, venue):
    venue(skip=0, bars_a_wait=0)
    limit, used = (300, 235) if venue.type == "binance" else (30, 26)
    venue(skip=17, limit=limit, used=used, minute=venue()["now"] // 60)
    venue.start(cli.run_words(venue.manifest(), [1]))
    wait_until(lambda: venue()["orders"])
    assert venue()["now"] % 3600 >= 60


def test_a_418_halts_at_once(cli, binance):
    binance(retry_after=120)
    binance.fail(ORDER, "418")
    assert "a ban of this address for 120s" in run(cli, binance.manifest(), [1, 1], expect=1)
    assert binance.journal()[-1]["orders"] == []


def test_a_venue_that_only_answers_503_is_given_up_on_with_the_default_patience(cli, stand_in):
    """The source fails in one run, and only the exchange in the other. They wait side by side."""
    down, feed, runs = stand_in("binance"), stand_in("binance"), []
    down.fail("", "503", times=-1)
    started = time.monotonic()
    for bars in (down, feed):
        manifest = cli.write(f"{len(runs)}.json", down.manifest(data={"bars": bars.source()}))
        runs.append(bars.start(["run", manifest, "--policy", "constant:1"]))
    for process in runs:
        assert "gave up after 20s of trying" in process.stderr.read()
        assert process.wait() == 1
    assert time.monotonic() - started < 30
    assert down()["sent"] == []
