"""Past a limit of docs/reference/limits.md comes a refusal, within a cap on memory and CPU time."""

import json
import os
import signal
import sys
from resource import RLIMIT_AS, RLIMIT_CPU, RLIMIT_DATA

import pytest
from support.c_reward import c_reward
from support.cli import trading
from support.processes import MIB, finish, start

pytestmark = pytest.mark.unsanitized("a sanitizer needs more address space than the caps allow")

CAPS = {RLIMIT_AS: 1024 * MIB, RLIMIT_CPU: 30}


def market(bars=None, **entries):
    return trading(data={"bars": {"type": "synthetic", "rows": 400} | (bars or {})}, **entries)


def window(**parameters):
    return {"w": {"type": "window"} | parameters}


def conformer(**parameters):
    return {"envrack": 1, "env": {"type": "conformer"} | parameters}


def shares(count, sign=1):
    return [sign * (i + 1) / (count + 1) for i in range(count)]


def names(count):
    return [f"sma_{i + 2}" for i in range(count)]


def refusal(cli, manifest, *options, limits=CAPS):
    cli.write("m.json", manifest)
    return finish(start(cli, "run", "m.json", "--threads", 1, *options, limits=limits), 2)


MANIFESTS = {
    "16 MiB": lambda: " " * (16 * MIB + 1),
    "deeper than 64": lambda: "[" * 65,
    "100000 values": lambda: "[" + "{}," * 5_000_000 + "1]",
    "10000 keys": lambda: market(serve=dict.fromkeys(names(10_001), 1)),
    "description is longer than 100000": lambda: market(description="x" * 100_001),
    "the limit is 500": lambda: market(features={n: {"type": "account"} for n in names(497)}),
    "is given twice": lambda: market(action={"type": "levels", "levels": [1] * 90_000}),
    "action.stops": lambda: market(
        action={"type": "bracket", "stops": shares(40_000, -1), "targets": shares(40_000)}
    ),
    "features.w.length": lambda: market(features=window(length=2**53)),
    "features.w.columns": lambda: market(features=window(length=1, columns=names(90_000))),
    "from 1 to 1000000": lambda: market(features=window(length=1, columns=["sma_4000000000"])),
    "features.w (window): its output would take more than the limit of 256 MiB": lambda: market(
        {"symbols": 100}, action={"type": "weights"}, features=window(length=10**6)
    ),
    "exchange (simulated): signal": lambda: market(
        {"symbols": 10_000, "rows": 5},
        action={"type": "order"},
        exchange={"type": "simulated", "max_open_orders": 1000},
    ),
    "data.bars.symbols": lambda: market({"symbols": names(10_001)}),
    "rows x symbols": lambda: market({"symbols": 10_000, "rows": 10**8}),
    "data.bars (synthetic): out of memory": lambda: market({"symbols": 10_000, "rows": 10_000}),
    "env.molecule.smiles": lambda: conformer(molecule={"smiles": "C" * 99_000}),
    "survey x molecules": lambda: conformer(molecules=[{"alkane": 4}] * 101, survey=100_000),
}


@pytest.mark.parametrize("expected", MANIFESTS)
def test_a_manifest_past_a_limit(cli, expected):
    limits = CAPS | {RLIMIT_AS: 512 * MIB}
    assert expected in refusal(cli, MANIFESTS[expected](), limits=limits)


def test_a_manifest_at_the_limits_runs(cli):
    deep = json.loads("[" * 62 + "]" * 62)
    manifest = market(
        description="x" * 100_000,
        serve={"deep": deep, "wide": dict.fromkeys(names(10_000), 1)},
        action={"type": "levels", "levels": shares(50_000)},
        features={name: {"type": "account"} for name in names(496)},
    )
    cli.write("m.json", manifest)
    finish(start(cli, "run", "m.json", "--steps", 2, "--threads", 1, limits=CAPS), 0)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["--lanes", 2**22 + 1], "to 4194304"),
        (["--episodes", 2**64], "--episodes"),
        (["--pace", "1e30"], "--pace"),
        (["--set", "serve" + ".a" * 32 + "=1"], "32 steps"),
        (["--set", "serve" + ".a" * 31 + "=" + "[" * 33 + "]" * 33], "deeper than 32"),
        (["--set", "serve.a=" + "[" * 50_000 + "]" * 50_000], "deeper than 62"),
        (["--actions", "/dev/zero"], "256 MiB"),
    ],
    ids=range(7),
)
def test_an_option_past_a_limit(cli, options, expected):
    assert expected in refusal(cli, market(), *options)


def test_edits_count_together(cli):
    zeros = ",".join("0" * 40_000)
    edits = [word for key in "abc" for word in ("--set", f"serve.{key}=[{zeros}]")]
    assert "with its edits: it holds more than 100000" in refusal(cli, market(), *edits)


def test_an_actions_line_past_the_limit(cli):
    cli.write("a.csv", "action\n0\n" + "," * (5 * MIB))
    assert "a.csv, line 3: it is longer" in refusal(cli, market(), "--actions", "a.csv")


def test_a_long_actions_file_takes_little_more_than_its_size(cli):
    cli.write("a.csv", "action\n" + "0\n" * 1_000_000 + "2\n")
    limits = CAPS | {RLIMIT_DATA: 48 * MIB}
    assert "line 1000002" in refusal(cli, market(), "--actions", "a.csv", limits=limits)


def test_a_trace_past_the_limit(cli):
    manifest = market({"rows": 210_000, "period": "1m"}, features=window(length=200_000))
    assert "columns, and the limit" in refusal(cli, manifest, "--trace", "t", "--signals", "w")


@pytest.mark.parametrize(
    ("limits", "lanes", "expected"),
    [
        (CAPS, 1000, "`ulimit -v` leaves"),
        ({RLIMIT_DATA: 1024 * MIB}, 1000, "`ulimit -d` leaves"),
        ({}, 2**22, "memory"),  # Over 6 TiB.
    ],
)
def test_lanes_past_the_memory_that_is_left(cli, limits, lanes, expected):
    manifest = market(reward={"type": "sharpe", "window": 100_000})
    message = refusal(cli, manifest, "--lanes", lanes, limits=limits)
    assert expected in message and f"{lanes} lanes" in message and "reward.sharpe" in message


def test_a_plugin_is_not_granted_more_memory_than_there_is(cli):
    # The system alone would grant every piece, since none is touched.
    piece = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGESIZE") // 8
    create = f"""for (int i = 0; i < 32; ++i)
        if (!malloc({piece})) return host->fail(host, ENVRACK_REFUSED, NULL, "not granted");"""
    assert "not granted" in refusal(cli, market() | c_reward(cli, create=create), limits={})


def test_signals_past_the_limit(cli):
    create = """char name[16];
        value.name = name;
        for (int i = 0; i < 10000; ++i) sprintf(name, "s%d", i), host->declare(host, &value);"""
    assert "more than 10000 signals" in refusal(cli, market() | c_reward(cli, create=create))


def test_a_table_past_the_memory_that_is_left(cli):
    manifest = market({"symbols": 100, "rows": 20_000})
    message = refusal(cli, manifest, limits=CAPS | {RLIMIT_DATA: 128 * MIB})
    assert "data.bars (synthetic): the next column" in message


def test_ctrl_c_ends_a_step_of_very_many_passes(cli):
    action = {"type": "levels", "levels": [0, 1], "repeat": 10**6}
    cli.write("m.json", market({"rows": 10**6, "period": "1m"}, action=action))
    words = ["run", "m.json", "--lanes", 50_000, "--swap", "0:description="]
    process = start(cli, *words, limits={RLIMIT_CPU: 30})
    assert "swapped" in process.stderr.readline()
    process.send_signal(signal.SIGINT)
    assert "interrupted" in finish(process, 1)


FROM_PYTHON = """
import envrack, json, resource

def refusal(call):
    try:
        call()
    except envrack.InputError as error:
        return str(error)

base = json.load(open("m.json"))
mapped = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (mapped + 2**29,) * 2)
loop, doubled = {}, [0]
loop["a"] = loop
for _ in range(50):
    doubled = [doubled, doubled]
for expected, value in [
    ("holds itself", loop),
    ("100000 values", doubled),
    ("100000 values", range(10**12)),
    ("16 MiB", ["x" * 90_000] * 200),
    ("too large", 10**5000),
]:
    for call in (
        lambda: envrack.make(base | {"serve": {"a": value}}),
        lambda: envrack.make(base, set={"serve.a": value}),
    ):
        assert expected in refusal(call), expected
sharpe = {"type": "sharpe", "window": 100_000}
assert "ulimit -v" in refusal(lambda: envrack.make_vec(base, 1000, reward=sharpe))
sizes = {"data.bars.rows": 10_000, "data.bars.symbols": 10_000}
assert "out of memory" in refusal(lambda: envrack.make(base, set=sizes))
"""


def test_python_is_refused_alike(cli):
    cli.write("m.json", market())
    script = cli.write("script.py", FROM_PYTHON)
    finish(start(cli, script, program=[sys.executable], limits={RLIMIT_CPU: 60}), 0)
