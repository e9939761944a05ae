"""Checkpoints, and what a run leaves when it fails or is killed."""

import json
import random
import shutil
import signal
import time
from resource import RLIMIT_CORE

import pytest
from support.c_reward import c_reward
from support.cli import ROOT, read_csv, trading
from support.processes import files_in, finish, start, wait_until

MARKET = trading(
    data={"bars": {"type": "synthetic", "rows": 3000}},
    env={"type": "trading", "episode": {"start": "random", "steps": 9}, "bankrupt_below": 0.99},
    action={"type": "levels", "levels": [-1, 0, 1]},
    exchange={"type": "simulated", "fee": 0.001, "leverage": 2},
    reward=[{"type": "sharpe", "window": 5}, {"type": "pnl"}],
)
SWAPS = [
    "--swap=7:reward.pnl=null",
    "--swap=20:exchange.fee=0.002",
    '--swap=33:reward.1={"type": "pnl", "weight": 3}',
]
FILES = ("t.csv", "t.csv.run.json", "e.csv", "e.jsonl")
OUTPUTS = ["--trace", "t.csv", "--events", "e.csv"]


@pytest.fixture(autouse=True)
def manifest(cli):
    cli.write("m.json", MARKET)


def outcome(cli, *words):
    """The summary and the files of a run, which are then removed."""
    result = json.loads(cli("run", *words, "--json").stdout) | {"seconds": 0}
    for path in (cli.folder / name for name in FILES):
        if path.exists():
            result[path.name] = path.read_bytes()
            path.unlink()
    return result


@pytest.mark.parametrize("every", [20, 21, 34, 1000])
@pytest.mark.parametrize(
    "options",
    [
        "--lanes 7 --episodes 8 --seed 3 --events e.csv",
        "--lanes 2 --steps 38 --policy constant:2 --events e.jsonl --signals equity,reward.pnl",
        "--actions a.csv --events e.csv",
    ],
)
def test_a_resumed_run_gives_the_same_bytes(cli, options, every):
    cli.write("a.csv", "action\n" + "".join(f"{n * n % 7 % 3}\n" for n in range(39)))
    words = ["m.json", *SWAPS, "--trace", "t.csv", *options.split()]
    plain = outcome(cli, *words)
    assert len(plain.keys() & FILES) == 3 and plain["swaps"] == 3
    assert outcome(cli, *words, "--checkpoint", "c", "--checkpoint-every", every) == plain
    (cli.folder / "m.json").unlink()
    assert outcome(cli, "--resume", "c", "--threads", 2) == plain


def test_the_views_of_a_resumed_run_are_the_same(cli):
    words = ["run", ROOT / "examples/manifests/relative_alpha.json", "--episodes", 3]
    cli(*words, "--export", "plain.json")
    steps = json.loads(cli(*words, "--json").stdout)["steps"]
    cli(*words, "--export", "v.json", "--checkpoint", "c", "--checkpoint-every", steps - 1)
    assert (cli.folder / "c.output").exists()
    cli("run", "--resume", "c", "--export", "resumed.json")
    assert (cli.folder / "resumed.json").read_bytes() == (cli.folder / "plain.json").read_bytes()


def test_settings_and_bases_last_and_outputs_may_be_renamed(cli):
    cli.write_bars(range(100, 200), "base/bars.csv")
    cli.write("base/b.json", MARKET | {"data": {"bars": {"type": "bars", "path": "bars.csv"}}})
    cli.write("m.json", {"extends": "base/b.json"})
    words = ["m.json", "--steps", 30, "--setting", "start_time=2024-01-02", "--trace", "t.csv"]
    plain = outcome(cli, *words, "--checkpoint", "c", "--checkpoint-every", 16)
    (cli.folder / "base/b.json").unlink()
    assert "resuming after 16 steps" in cli("run", "--resume", "c", "--trace", "u.csv").stderr
    assert (cli.folder / "u.csv").read_bytes() == plain["t.csv"]


def test_a_run_that_is_killed_again_and_again_ends_the_same(cli):
    words = ["m.json", "--lanes", 3, "--steps", 400, *SWAPS, *OUTPUTS]
    plain = outcome(cli, *words)
    words += ["--checkpoint", "c", "--checkpoint-every", 1]
    checkpoint = cli.folder / "c"
    chance = random.Random(1)
    for number in [signal.SIGKILL] * 6 + [signal.SIGINT, signal.SIGKILL]:
        before = checkpoint.read_bytes() if checkpoint.exists() else None
        # The pace holds back only a run that this test is slow to stop.
        process = start(cli, "run", *words, "--pace", "5ms")
        wait_until(lambda old=before: checkpoint.exists() and checkpoint.read_bytes() != old)
        time.sleep(chance.uniform(0, 0.03))
        process.send_signal(number)
        finish(process, 1 if number == signal.SIGINT else -number)
        words = ["--resume", "c"]
    assert list(cli.folder.glob("*.part"))
    assert outcome(cli, *words, "--checkpoint-every", "1h") == plain
    assert not list(cli.folder.glob("*.part"))
    assert not list(cli.folder.glob("*.partial*")), "the checkpoint had all that they held"


def test_a_damaged_or_foreign_checkpoint_is_refused_by_cause(cli):
    bars = cli.write_bars(range(100, 130))
    cli.write("m.json", trading())
    cli("run", "m.json", "--trace", "t.csv", "--checkpoint", "c", "--checkpoint-every", 5)
    cli("run", "m.json", "--trace", "u.csv", "--checkpoint", "d", "--seed", 1)
    checkpoint, output = cli.folder / "c", cli.folder / "c.output"

    def flipped(path, at):
        content = bytearray(path.read_bytes())
        content[at] ^= 1
        return bytes(content)

    for path, content, expected in [
        (checkpoint, b"", "not an envrack checkpoint"),
        (checkpoint, (cli.folder / "t.csv.run.json").read_bytes(), "not an envrack checkpoint"),
        (checkpoint, checkpoint.read_bytes()[:-1], "c: it is damaged"),
        (checkpoint, flipped(checkpoint, 900), "c: it is damaged"),
        (checkpoint, None, "cannot be read"),
        (output, None, "c.output: it is missing"),
        (output, b"precious", "c.output: it is not"),
        (output, output.read_bytes()[:-1], "c.output: it is damaged"),
        (output, flipped(output, 23), "c.output: it is damaged"),
        (output, flipped(output, 90), "c.output: it is damaged"),
        (output, (cli.folder / "d.output").read_bytes(), "c.output: it is damaged"),
        (bars, bars.read_bytes().replace(b"1000", b"1001"), "holds other data"),
    ]:
        original = path.read_bytes()
        path.unlink() if content is None else path.write_bytes(content)
        before = files_in(cli.folder)
        assert expected in cli("run", "--resume", "c", expect=2).stderr
        assert files_in(cli.folder) == before
        path.write_bytes(original)


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("m.json --checkpoint c", "--resume"),
        ("m.json --checkpoint m.json", "it exists"),
        ("m.json --checkpoint no/c", "cannot be written"),
        ("m.json --checkpoint d --trace d", "already reads or writes"),
        ("m.json --checkpoint d --events d.output", "already reads or writes"),
        ("m.json --checkpoint d --trace /dev/stdout", "write it to a file"),
        ("m.json --checkpoint d --checkpoint-every 0", "from 1"),
        ("m.json --checkpoint d --checkpoint-every soon", "duration"),
        ("m.json --checkpoint-every 5", "add --checkpoint"),
        ("--resume c --seed 1", "drop --seed"),
        ("--resume c m.json", "drop m.json"),
        ("--resume c --trace t.csv", "that the run was writing"),
        ("--resume c --events e.jsonl", "same extension"),
    ],
)
def test_a_slip_changes_no_file(cli, words, expected):
    cli("run", "m.json", "--checkpoint", "c", "--events", "e.csv")
    before = files_in(cli.folder)
    assert expected in cli("run", *words.split(), expect=2).stderr
    assert files_in(cli.folder) == before


def test_a_checkpoint_that_cannot_be_written_does_not_end_the_run(cli):
    words = ["m.json", "--steps", 10**6, "--checkpoint", "c", "--checkpoint-every", "20ms"]
    process = start(cli, "run", *words, "--pace", "5ms", "--trace", "t.csv")
    wait_until((cli.folder / "c").exists)
    assert "another run is using" in cli("run", "--resume", "c", expect=2).stderr
    (cli.folder / "c.output").rename(cli.folder / "aside")
    assert "no checkpoint, and the run goes on" in process.stderr.readline()
    (cli.folder / "aside").replace(cli.folder / "c.output")
    process.send_signal(signal.SIGINT)
    assert "interrupted after" in finish(process, 1)


def fails_at(cli, step, failure="return ENVRACK_FAILED"):
    when = f"lanes->step[lanes->begin] == {step} && lanes->episode[lanes->begin] == 1"
    code = f"if ({when}) {failure};"
    episodes = {"type": "trading", "episode": {"steps": 9}}
    cli.write("m.json", MARKET | {"env": episodes} | c_reward(cli, step=code))


def test_a_failed_run_keeps_its_trace_and_goes_on_with_a_mended_plugin(cli):
    fails_at(cli, 1)
    cli("pin", "m.json", "--hash")
    cli.write("e.csv", "precious")
    words = ["m.json", "--episodes", 2, *OUTPUTS]
    errors = cli("run", *words, "--checkpoint", "c", "--checkpoint-every", 4, expect=1).stderr
    assert [row["step"] for row in read_csv(cli.folder / "t.csv")] == [*range(10), 0]
    assert (cli.folder / "e.csv").read_text() == "precious" and "e.partial.csv" in errors
    record = json.loads((cli.folder / "t.csv.run.json").read_text())
    assert (record["steps"], record["ended"]) == (9, "failed") and record["error"] in errors
    cli("run", "--replay", "t.csv.run.json", "--trace", "again.csv")
    assert (cli.folder / "again.csv").read_bytes() == (cli.folder / "t.csv").read_bytes()

    fails_at(cli, -1)
    resumed = outcome(cli, "--resume", "c")
    assert resumed["t.csv"] == outcome(cli, *words)["t.csv"]
    record = json.loads(resumed["t.csv.run.json"])
    (swap,) = record["swaps"]
    assert swap["step"] == 8 and swap["libraries"] != record["libraries"] and "ended" not in record


@pytest.mark.crashes
@pytest.mark.parametrize("lanes", [1, 3000])
def test_a_run_that_crashes_keeps_every_row_that_it_played(cli, lanes):
    words = ["run", "m.json", "--lanes", lanes, "--threads", 2, "--signals", "equity"]
    words += ["--set", "env.bankrupt_below=0"]
    fails_at(cli, 2, "abort()")
    cli(*words, "--steps", 10, "--trace", "whole.csv")
    process = start(cli, *words, "--episodes", 2, *OUTPUTS, limits={RLIMIT_CORE: 0})
    assert "so far is in t.partial.csv" in finish(process, -signal.SIGABRT)
    assert (cli.folder / "t.partial.csv").read_bytes() == (cli.folder / "whole.csv").read_bytes()
    assert not list(cli.folder.glob("*.part"))


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT])
def test_a_run_that_hangs_and_is_stopped_keeps_whole_rows(cli, number):
    words = ["run", "m.json", "--lanes", 200, "--threads", 1, "--set", "env.bankrupt_below=0"]
    fails_at(cli, 2, '{ fclose(fopen("hangs", "w")); while (1) pause(); }')
    process = start(cli, *words, "--episodes", 2, "--trace", "t.csv")
    wait_until((cli.folder / "hangs").exists)
    wait_until(lambda: process.send_signal(number) or process.poll() is not None)
    errors = finish(process, 1 if number == signal.SIGINT else -number)
    for draft in cli.folder.glob("t.csv.[0-9a-f]*.part"):
        with open(draft, "a") as file:
            file.write("0,1,1,0.12")  # As when a write is cut short.
    errors += cli(*words, "--steps", 10, "--trace", "t.csv").stderr
    kept, whole = ((cli.folder / name).read_text() for name in ("t.partial.csv", "t.csv"))
    assert "t.partial.csv" in errors and not list(cli.folder.glob("*.part"))
    assert whole.startswith(kept) and kept.endswith("\n") and len(whole) - len(kept) <= 1 << 16


def test_a_live_run_that_is_killed_loses_no_row(cli):
    data = {"past": {"type": "synthetic", "rows": 40}}
    data["bars"] = {"type": "replay", "table": "past", "history": 5}
    cli.write("live.json", trading(data=data))
    words = ["live.json", "--pace", "1h", "--swap", "0:description=", "--trace", "t.csv"]
    process = start(cli, "run", *words)
    assert any("swapped" in line for line in process.stderr)
    process.kill()
    finish(process, -signal.SIGKILL)
    cli("run", "m.json", "--trace", "u.csv")
    assert read_csv(cli.folder / "t.partial.csv")[0]["step"] == 0


def test_only_the_drafts_of_dead_runs_are_swept(cli):
    def started(name):
        process = start(cli, "run", "m.json", "--pace", "1h", "--trace", name)
        wait_until(lambda: len(list(cli.folder.glob(f"{name}.*.part"))) == 2)
        return process

    living, dead = started("living.csv"), started("dead.csv")
    dead.kill()
    finish(dead, -signal.SIGKILL)
    draft = next(cli.folder.glob("dead.csv.*.part"))
    (cli.folder / "saved").mkdir()
    shutil.copy(draft, cli.folder / "saved")
    for name in ("film.part", "t.csv.deadbeef.part", "t.csv.0123456789abcdef.part"):
        cli.write(name, "precious")
    shutil.copy(draft, cli.folder / f"my {draft.name}")
    kept = set(cli.folder.rglob("*.part")) - set(cli.folder.glob("dead.*"))
    assert draft.name in cli("run", "m.json", "--trace", "t.csv", "--events", "saved/e.csv").stderr
    assert set(cli.folder.rglob("*.part")) == kept
    living.send_signal(signal.SIGINT)
    finish(living, 1)
    assert read_csv(cli.folder / "living.csv")
