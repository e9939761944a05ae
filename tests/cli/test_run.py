import json
import os
import pty
import resource
import signal
import subprocess
import time

import pytest
from support.cli import BUILD, ENVRACK, ROOT, read_csv, trading

MARKET = trading(
    data={"bars": {"type": "synthetic", "rows": 300}},
    env={"type": "trading", "episode": {"start": "random", "steps": 12}},
    exchange={"type": "simulated", "fee": 0.001},
)


def without_lane(rows, lane):
    return [row | {"lane": 0} for row in rows if row["lane"] == lane]


def test_a_trace_starts_with_the_reset_and_round_trips_numbers(cli):
    cli.write_bars([0.1, 0.2 + 0.1, 1 / 3])
    rows = cli.play(trading(), [0, 0], signals=["time", "price", "account"])
    assert list(rows[0]) == [
        *[
            "lane",
            "episode",
            "step",
            "reward",
            "terminated",
            "truncated",
            "action",
            "time",
            "price",
        ],
        *[f"account[{i}]" for i in range(6)],
    ]
    assert [(r["step"], r["time"], r["price"], r["truncated"]) for r in rows] == [
        (0, "2024-01-01T01:00:00Z", 0.1, 0),
        (1, "2024-01-01T02:00:00Z", 0.2 + 0.1, 0),
        (2, "2024-01-01T03:00:00Z", 1 / 3, 1),
    ]


def test_lane_i_plays_what_one_lane_plays_with_seed_plus_i(cli):
    many = cli.play(MARKET, None, "--lanes", 300, "--threads", 2, "--seed", 5, "--episodes", 2)
    assert len(many) == 300 * 2 * 13
    for lane in (0, 299):
        assert without_lane(many, lane) == cli.play(
            MARKET, None, "--seed", 5 + lane, "--episodes", 2
        )
    assert without_lane(many, 0) != without_lane(many, 1)


def test_actions_run_on_across_episodes_until_they_run_out(cli):
    cli.write_bars([100, 101, 102])
    rows = cli.play(trading(), [1, 0, 1])
    assert [(r["episode"], r["step"]) for r in rows] == [(0, 0), (0, 1), (0, 2), (1, 0), (1, 1)]
    assert len(cli.play(trading(), [1, 0])) == 3
    assert len(cli.play(trading(), [1, 0, 1], "--episodes", 1)) == 3


def test_the_summary_agrees_with_the_trace(cli):
    words = cli.run_words(MARKET)
    summary = json.loads(
        cli(*words, "--lanes", 3, "--episodes", 2, "--trace", "t.csv", "--json").stdout
    )
    returns = [row["episode_return"] for row in read_csv(cli.folder / "t.csv") if row["truncated"]]
    assert (summary["episodes"], summary["steps"]) == (6, 72)
    assert summary["results"]["return"]["mean"] == pytest.approx(sum(returns) / 6)
    assert summary["results"]["return"]["max"] == max(returns)
    assert sum(summary["end_reasons"].values()) >= 6


def test_the_summary_gives_notices(cli):
    words = cli.run_words(MARKET)
    assert "Notice" not in cli(*words).stdout
    assert "Notice: exchange" in cli(*words, "--set", "exchange.fee=0").stdout


def test_a_constant_policy_plays_on_every_lane(cli):
    rows = cli.play(MARKET, None, "--policy", "constant:1", "--lanes", 3)
    assert {row["action"] for row in rows if row["step"] > 0} == {1}


def test_events_are_written_as_json_lines_or_csv(cli):
    cli.write_bars([100, 100, 100])
    words = cli.run_words(trading(), [1, 0])
    cli(*words, "--events", "e.jsonl")
    cli(*words, "--events", "e.csv")
    lines = [json.loads(line) for line in (cli.folder / "e.jsonl").read_text().splitlines()]
    for events in (lines, read_csv(cli.folder / "e.csv")):
        assert [(e["step"], e["event"], e["quantity"]) for e in events] == [
            (1, "fill", 100),
            (2, "fill", -100),
        ]


def test_a_name_that_a_spreadsheet_would_run_stays_text(cli):
    manifest = MARKET | {"features": {"-A1": {"type": "account"}}}
    assert "'-A1[0]" in cli.play(manifest, None, "--signals=-A1")[0]


def test_paths_are_relative_to_the_manifest(cli):
    cli.write_bars([1, 2, 3], name="a folder/bars.csv")
    assert "2 steps" in cli("run", cli.write("a folder/m.json", trading())).stdout


def test_a_terminal_gets_a_progress_bar(cli):
    words = [ENVRACK, *cli.run_words(MARKET), "--pace", "30ms"]
    ours, theirs = pty.openpty()
    subprocess.run(words, stdout=subprocess.DEVNULL, stderr=theirs, check=True)
    assert b" steps" in os.read(ours, 4096)
    assert subprocess.run(words, capture_output=True, check=True).stderr == b""


def test_ctrl_c_keeps_an_existing_trace_and_saves_the_new_one_beside_it(cli):
    trace = cli.write("t.csv", "precious")
    words = [*cli.run_words(MARKET), "--pace", "1h", "--trace", trace]
    process = subprocess.Popen([ENVRACK, *words], stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    while process.poll() is None and not list(cli.folder.glob("*.part")):
        time.sleep(0.01)
    process.send_signal(signal.SIGINT)
    assert b"interrupted" in process.communicate(timeout=60)[1]
    assert process.returncode == 1
    assert trace.read_text() == "precious"
    assert read_csv(cli.folder / "t.partial.csv")[0]["step"] == 0
    assert not list(cli.folder.glob("*.part"))


@pytest.mark.unsanitized("instrumented plugins are larger than the cap on a file's size")
def test_a_failed_write_damages_no_file(cli):
    trace = cli.write("t.csv", "precious")
    limit = 4 << 20
    done = subprocess.run(
        [ENVRACK, *cli.run_words(MARKET), "--lanes", "5000", "--trace", trace],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
        capture_output=True,
    )
    assert done.returncode == 1 and b"t.csv: writing failed" in done.stderr
    assert trace.read_text() == "precious"
    assert sorted(path.name for path in cli.folder.iterdir()) == ["manifest.json", "t.csv"]


def test_a_closed_pipe_is_an_ordinary_failure():
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([ENVRACK, "list"], stdout=writer, stderr=subprocess.PIPE)
    assert done.returncode == 1 and b"standard output" in done.stderr


def test_bench_counts_lane_steps(cli):
    manifest = cli.write("m.json", MARKET)
    result = json.loads(cli("bench", manifest, "--lanes", 7, "--seconds", 0.02, "--json").stdout)
    assert result["steps"] % 7 == 0
    assert result["steps_per_second"] == pytest.approx(result["steps"] / result["seconds"])


def test_a_lane_of_the_benchmark_workload_takes_under_two_kib(cli):
    words = ["bench", ROOT / "examples/manifests/benchmark.json", "--seconds", 0.001, "--json"]
    assert 664 < json.loads(cli(*words).stdout)["bytes_per_lane"] < 2048


def test_list_and_describe(cli):
    listed = json.loads(cli("list", "--json").stdout)
    window = next(c for c in listed if (c["kind"], c["name"]) == ("feature", "window"))
    assert window["version"] and window["path"].startswith(str(BUILD))
    assert "window: a whole number" in cli("describe", "sharpe").stdout
    manifest = cli.write("m.json", MARKET)
    described = json.loads(cli("describe", manifest, "--json").stdout)
    assert described["observation_space"]["account"]["shape"] == [6]
    assert described["action_space"]["action"]["high"] == 1
    assert described["manifest"]["reward"]["type"] == "pnl"
    assert "equity" in cli("describe", manifest).stdout


def test_an_unknown_command_runs_the_program_of_that_name(cli):
    cli.write("tools/envrack-greet", '#!/bin/sh\necho "$# $2"; exit 3\n').chmod(0o755)
    path = {"PATH": f"{cli.folder / 'tools'}:{os.environ['PATH']}"}
    assert cli("greet", "a", "b $HOME", expect=3, env=path).stdout == "2 b $HOME\n"


@pytest.mark.parametrize("command", ["run", "bench", "list", "describe"])
def test_every_command_has_help(cli, command):
    assert command in cli("--help").stdout
    assert "--plugin-path" in cli(command, "--help").stdout
