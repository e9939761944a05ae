"""Live trading from Python."""

import copy
import importlib.util
import os
import signal
import subprocess
import sys
import threading

import envrack
import pytest
from support.cli import ROOT
from support.venues import by_quantity, order, script, wait_until


def test_make_trades_swaps_and_is_never_copied(cli, binance):
    path = cli.write("m.json", binance.manifest({"real_money": True, "max_order_value": 500}))
    with pytest.raises(envrack.Error, match="real-money"):
        envrack.make(path)
    with envrack.make(path, allow=["real-money"]) as env:
        env.reset(seed=0)
        held = env.step(1)[4]["position"]
        env.swap("reward", {"type": "log_return"})
        assert env.step(1)[4]["position"] == held == float(binance()["holding"]) > 0
        assert env.reset(seed=0)[1]["position"] == held
        for forbidden in (env.snapshot, lambda: copy.deepcopy(env)):
            with pytest.raises(envrack.Error, match="world outside"):
                forbidden()
    with envrack.make(path, allow=["real-money"]) as env:  # Closing freed the journal.
        assert env.reset()[1]["position"] == held
    assert len(binance()["sent"]) == 1


def test_a_run_plays_the_manifest_s_policy_at_a_venue(cli, binance):
    path = cli.write("m.json", binance.manifest(policy={"type": "buy_and_hold"}))
    cli("run", path, "--steps", 3)
    assert len(binance()["sent"]) == 1 and binance()["holding"] > 0


def test_ctrl_c_interrupts_the_wait_and_a_reset_goes_on(cli, binance, capfd):
    def interrupt():
        wait_until(lambda: binance()["orders"])
        os.kill(os.getpid(), signal.SIGINT)

    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.
    binance(bars_a_wait=0)
    with envrack.make(cli.write("m.json", binance.manifest())) as env:
        env.reset()
        threading.Thread(target=interrupt).start()
        with pytest.raises(KeyboardInterrupt):
            env.step(1)
        assert env.reset()[1]["position"] == float(binance()["holding"]) > 0
    assert f"a position of {binance.position()} and 0 open orders" in capfd.readouterr().err


def test_a_reset_does_not_repeat_an_order_that_still_waits(cli, stock, caplog):
    def interrupt():
        wait_until(lambda: stock()["orders"][-1]["cancel_at"])
        os.kill(os.getpid(), signal.SIGINT)

    signal.signal(signal.SIGINT, signal.default_int_handler)
    script(stock, 100, 100, 100)
    manifest = stock.manifest({"patience": "400ms"}, action=by_quantity("market", stop_loss=0.1))
    cli.play(manifest, [order("buy", "market", 3)])
    stock(bars_a_wait=0, cancel_seconds=1000)
    sale = {"side": 2, "type": 0, "size": [1.0], "offset": [0.0]}
    with envrack.make(cli.write("m.json", manifest)) as env:
        env.reset()
        threading.Thread(target=interrupt).start()
        with pytest.raises(KeyboardInterrupt):
            env.step(sale)
        env.reset()
        stock(bars_a_wait=1)
        env.step(sale)
    assert "already went out on this bar" in caplog.text


@pytest.mark.skipif(not importlib.util.find_spec("stable_baselines3"), reason="needs SB3")
@pytest.mark.unsanitized("PyTorch's OpenMP is not instrumented", only="tsan")
def test_the_example_trains_and_trades(stand_in):
    words = [sys.executable, ROOT / "examples/scripts/live_ppo.py", "--steps=128", "--bars=8"]
    done = subprocess.run(words, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    positions = [float(line.split()[-3]) for line in done.stdout.splitlines() if "equity" in line]
    assert len(positions) == 8
    assert max(positions) > 0
