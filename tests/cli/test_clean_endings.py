"""A full disk, an unwritable path, a closed pipe and Ctrl-C damage nothing and leave nothing."""

import json
import os
import signal
import sys
from resource import RLIMIT_FSIZE

import pytest
from support.c_reward import c_reward
from support.cli import BUILD, ENVRACK, read_csv, trading
from support.processes import MIB, files_in, finish, members_of, start, wait_until

MARKET = trading(
    data={"bars": {"type": "synthetic", "rows": 300}},
    exchange={"type": "simulated", "fee": 0.001},
)
REPORT = (sys.executable, "-m", "envrack._report")
TRACE = "lane,episode,step,reward,terminated,truncated\n0,0,0,0,0,0\n"

# Each writes over 4 MiB to the file that follows.
WRITERS = {
    "trace": "run m.json --lanes 300 --trace",
    "events": "run m.json --lanes 500 --events",
    "data": "data --set type=synthetic --set rows=100000 --out",
    "report": "given.csv --out",
}
PRINTERS = [
    "run m.json",
    "bench m.json --lanes 1 --seconds 0.001",
    "list",
    "describe m.json",
    "describe window",
    "data --set type=synthetic",
    "check m.json",
    "--help",
]

STALL = 'static void stall(void) { fclose(fopen("stalled", "w")); for (;;) pause(); }'


@pytest.fixture(autouse=True)
def files(cli):
    cli.write("m.json", MARKET)
    cli.write("given.csv", TRACE)
    cli.write("old.csv", "precious")


def write_to(cli, writer, path, **options):
    if writer == "report":
        options["program"] = REPORT
    return start(cli, *WRITERS[writer].split(), path, **options)


def add_staller(cli, at_load=False):
    above = "__attribute__((constructor)) " * at_load + STALL
    cli.write("m.json", MARKET | c_reward(cli, above=above, step="stall();"))


@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.unsanitized("instrumented plugins are larger than the cap on a file's size")
def test_a_full_disk_keeps_the_earlier_file(cli, writer):
    before = files_in(cli.folder)
    errors = finish(write_to(cli, writer, "old.csv", limits={RLIMIT_FSIZE: 4 * MIB}), 1)
    assert "old.csv: writing failed" in errors
    assert "No space left" in finish(write_to(cli, writer, "/dev/full"), 1)
    assert files_in(cli.folder) == before


def test_a_full_disk_leaves_no_half_of_a_new_plugin(cli):
    before = files_in(cli.folder)
    assert "writing failed" in finish(
        start(cli, "new", "reward", "r", limits={RLIMIT_FSIZE: 400}), 1
    )
    assert files_in(cli.folder) == before


def test_a_full_temporary_folder_is_named(cli):
    before = files_in(cli.folder)
    assert "TMPDIR" in finish(start(cli, "run", "m.json", limits={RLIMIT_FSIZE: 400}), 1)
    assert files_in(cli.folder) == before


@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.parametrize("path", ["tmp", "old.csv/x", "/proc/x", "locked.csv"])
def test_an_unwritable_path_is_refused(cli, writer, path):
    cli.write("locked.csv", "precious").chmod(0o444)
    before = files_in(cli.folder)
    assert path in finish(write_to(cli, writer, path), 2)
    assert files_in(cli.folder) == before


@pytest.mark.parametrize("path", ["old.csv", "old.csv/x", "/proc/x", "no/x"])
def test_a_new_plugin_needs_a_free_and_writable_place(cli, path):
    before = files_in(cli.folder)
    finish(start(cli, "new", "reward", path), 2)
    assert files_in(cli.folder) == before


@pytest.mark.parametrize(
    "words",
    [
        "run m.json --trace m.json",
        "run m.json --events link",
        "run m.json --actions a.csv --trace a.csv",
        "run m.json --trace x --events x",
        "run m.json --trace x --events x.run.json",
        "run m.json --plugin-path own.so --trace own.so",
        'run m.json --swap 1:data.b={"type":"bars","path":"bars.csv"} --trace bars.csv',
        "run --replay t.csv.run.json --trace t.csv",
        "data bars.csv --out bars.csv",
        "data --set path=bars.csv --out ./bars.csv",
        'data --set path=["bars.csv"] --out bars.csv',
    ],
)
def test_no_output_replaces_an_input(cli, words):
    cli.write_bars([1, 2, 3])
    cli.write("a.csv", "action\n0\n")
    cli.write("own.so", next(BUILD.glob("lib/envrack/plugins/*account*")).read_bytes())
    (cli.folder / "link").symlink_to("m.json")
    cli("run", "m.json", "--steps", 1, "--trace", "t.csv")
    before = files_in(cli.folder)
    assert "already reads or writes" in finish(start(cli, *words.split()), 2)
    assert files_in(cli.folder) == before


def test_a_link_stays_a_link(cli):
    for link, target in (("to-old", "old.csv"), ("to-new", "new.csv")):
        (cli.folder / link).symlink_to(target)
        cli("data", "--set", "type=synthetic", "--set", "rows=2", "--out", link)
        assert (cli.folder / link).is_symlink() and len(read_csv(cli.folder / target)) == 2


def closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    return os.fdopen(writer, "w")


@pytest.mark.parametrize("words", PRINTERS)
def test_a_result_that_cannot_be_printed_is_a_failure(cli, words):
    before = files_in(cli.folder)
    with closed_pipe() as pipe, open("/dev/full", "w") as full:
        for output in (pipe, full):
            assert "standard output" in finish(start(cli, *words.split(), stdout=output), 1)
    assert files_in(cli.folder) == before


@pytest.mark.parametrize("writer", WRITERS)
def test_rows_sent_to_a_closed_pipe_are_a_failure(cli, writer):
    process = write_to(cli, writer, "/dev/stdout")
    process.stdout.read(1)
    process.stdout.close()
    assert "Broken pipe" in finish(process, 1)


def test_rows_on_standard_output_are_not_mixed_with_the_summary(cli):
    with open(cli.folder / "out.csv", "w") as out:
        words = ["run", "m.json", "--steps", 2, "--json", "--trace", "/dev/stdout"]
        assert json.loads(finish(start(cli, *words, stdout=out), 0))["steps"] == 2
    assert [row["step"] for row in read_csv(cli.folder / "out.csv")] == [0, 1, 2]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_an_interrupted_run_goes_beside_every_earlier_file(cli, number):
    cli.write("old.partial.csv", "also precious")
    before = files_in(cli.folder)
    words = ["run", "m.json", "--pace", "1h", "--swap", "0:description=", "--trace", "old.csv"]
    process = start(cli, *words)
    assert "swapped" in process.stderr.readline()
    process.send_signal(number)
    assert "interrupted" in finish(process, 1)
    after = files_in(cli.folder)
    assert before.items() <= after.items()
    assert after.keys() - before.keys() == {"old.partial-2.csv", "old.partial-2.csv.run.json"}
    assert read_csv(cli.folder / "old.partial-2.csv")[0]["step"] == 0


@pytest.mark.parametrize("send", [os.kill, os.killpg])
@pytest.mark.parametrize(
    ("words", "at_load"),
    [
        ("list m.json", True),
        ("new reward r --plugin-path own.so", True),
        ("run m.json --trace old.csv", True),
        ("check m.json --timeout 1h", True),
        ("check m.json --timeout 1h", False),
    ],
)
def test_ctrl_c_ends_a_stalled_child(cli, words, at_load, send):
    add_staller(cli, at_load)
    before = files_in(cli.folder)
    process = start(cli, *words.split(), env={"ENVRACK_PROBE_TIMEOUT": "3600"})
    wait_until((cli.folder / "stalled").exists)
    assert len(members_of(process)) > 1
    send(process.pid, signal.SIGINT)
    assert finish(process, 1) == "error: interrupted\n"
    assert files_in(cli.folder) == before | {"stalled": b""}


def test_a_second_ctrl_c_ends_a_stalled_step_and_removes_the_drafts(cli):
    add_staller(cli)
    process = start(cli, "run", "m.json", "--trace", "old.csv", "--events", "e.csv")
    wait_until((cli.folder / "stalled").exists)
    assert len(list(cli.folder.glob("*.part"))) == 3
    wait_until(lambda: process.send_signal(signal.SIGINT) or process.poll() is not None)
    finish(process, 1)
    assert not list(cli.folder.glob("*.part"))
    assert (cli.folder / "old.csv").read_text() == "precious"


@pytest.mark.parametrize(
    "words",
    [
        "run pipe",
        "run m.json --actions pipe",
        "data pipe --out old.csv",
        pytest.param(
            "pipe --out old.csv",
            marks=pytest.mark.unsanitized("Python's wait is not broken off", only="tsan"),
        ),
    ],
)
def test_ctrl_c_ends_a_wait_for_input(cli, words):
    os.mkfifo(cli.folder / "pipe")
    before = files_in(cli.folder)
    process = start(cli, *words.split(), program=REPORT if words.startswith("pipe") else [ENVRACK])

    def sleeps():
        with open(f"/proc/{process.pid}/stat") as file:
            return file.read().rpartition(") ")[2][0] == "S"

    with open(cli.folder / "pipe", "w"):
        wait_until(sleeps)
        process.send_signal(signal.SIGINT)
        assert "interrupted" in finish(process, 1)
    assert files_in(cli.folder) == before


def test_ctrl_c_ends_the_making_of_a_large_table(cli):
    before = files_in(cli.folder)
    sizes = ["--set", "rows=20000", "--set", "symbols=500"]
    process = start(cli, "data", "--set", "type=synthetic", *sizes, "--out", "old.csv")
    wait_until(lambda: list(cli.folder.glob("tmp/*/copy")))
    process.send_signal(signal.SIGINT)
    assert "interrupted" in finish(process, 1)
    assert files_in(cli.folder) == before
