"""Threads, forks, signals and exits. Each script runs in an interpreter of its own."""

import json

import pytest
from support.gym import market, run_python

PRELUDE = f"""
import os, signal, sys, threading, time
import envrack, numpy as np
manifest = {json.dumps(market())}
"""


def run(script):
    return run_python(PRELUDE + script)


def test_a_second_thread_is_refused_while_the_first_steps_without_the_gil():
    run("""
sys.setswitchinterval(1000)  # The other thread then runs only if a step gives up the GIL.
envs, alone = (envrack.make_vec(manifest, 5000, threads=1) for _ in range(2))
envs.reset(seed=0), alone.reset(seed=0)
actions = np.full(5000, 2)
refusals = []

def intrude():
    while not refusals:
        time.sleep(0.0001)
        try:
            envs.snapshot()
        except envrack.BusyError as error:
            refusals.append(error)

threading.Thread(target=intrude, daemon=True).start()
steps = 0
while not refusals:
    assert steps < 100_000
    try:
        envs.step(actions)
        steps += 1
    except envrack.BusyError:
        time.sleep(0.0001)
for _ in range(steps):
    alone.step(actions)
assert envs.snapshot() == alone.snapshot()
""")


@pytest.mark.unsanitized("it cannot follow threads that start after a fork", only="tsan")
def test_a_forked_child_goes_on_as_the_parent_does():
    run("""
envs = envrack.make_vec(manifest, 2000, threads=2)
envs.reset(seed=0)
actions = np.full(2000, 2)
envs.step(actions)
reader, writer = os.pipe()
child = os.fork()
total = sum(envs.step(actions)[1].sum() for _ in range(20))
envs.swap("reward", "sortino")
envs.close()
if child == 0:
    os.write(writer, repr(total).encode())
    sys.exit()
assert os.waitpid(child, 0)[1] == 0 and os.read(reader, 99).decode() == repr(total)
envrack.make(manifest).reset()
""")


@pytest.mark.parametrize("reward", ["None", "lambda *_: time.sleep(0) or 0"])
def test_the_interpreter_exits_while_daemon_threads_step(reward):
    run(f"""
class Cycle(envrack.CustomReward):
    def compute(self, *_):
        return id(left_open) * 0

def work(envs):
    while True:
        envs.step([0] * 8)
        stepping.set()

class Slow:
    def __del__(self, sleep=time.sleep):
        sleep(0.05)  # Lets the threads ask for the GIL while the interpreter exits.

left_open, sys.slow = envrack.make(manifest, reward=Cycle()), Slow()
left_open.reset()
stepping = threading.Event()
for _ in range(2):
    envs = envrack.make_vec(manifest, 8, reward={reward})
    envs.reset()
    threading.Thread(target=work, args=(envs,), daemon=True).start()
stepping.wait()
""")


def test_ctrl_c_ends_a_wait_for_live_data():
    run("""
slow = {"type": "replay", "table": "raw", "history": 50, "pace": "1h"}
manifest["data"] = {"raw": manifest["data"]["bars"], "bars": slow}
env = envrack.make(manifest, set={"env.episode": None})
env.reset()
signal.signal(signal.SIGINT, signal.default_int_handler)
threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
try:
    while True:
        env.step(0)
except KeyboardInterrupt:
    env.reset()
""")
