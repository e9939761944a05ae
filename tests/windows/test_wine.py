"""The MinGW build under Wine, beside the Linux one. `./dev test-windows` runs this."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from support.cli import ROOT, read_csv, trading

BUILD = Path(os.environ.get("ENVRACK_WINDOWS_BUILD", ""))
pytestmark = pytest.mark.skipif(not BUILD.name, reason="run ./dev test-windows")

WINE = ["wine", BUILD / "bin" / "envrack.exe"]
ENVIRONMENT = os.environ | {
    "WINEPREFIX": str(BUILD / "wine"),
    "WINEDEBUG": "-all",
    "WINEDLLOVERRIDES": "mscoree,mshtml=",
    "LC_ALL": "C.UTF-8",
}
NO_DEBUGGER = {"WINEDLLOVERRIDES": "mscoree,mshtml=;winedbg.exe=d"}
MANIFEST = trading(
    data={"bars": {"type": "synthetic"}},
    env={"type": "trading", "episode": {"start": "random", "steps": 100}},
    action={"type": "levels", "levels": [-1, 0, 1]},
    exchange={"type": "simulated", "leverage": 2, "fee": 0.0004, "slippage": 0.0001},
    reward=[{"type": "log_return"}, {"type": "sharpe", "window": 50, "weight": 0.1}],
)


@pytest.fixture(scope="module", autouse=True)
def wine_prefix():
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    subprocess.run(["wine", "wineboot", "--init"], env=ENVIRONMENT, check=True, **quiet)
    yield
    subprocess.run(["wineserver", "--wait"], env=ENVIRONMENT)


def windows(cli, *words, env=None):
    done = subprocess.run(
        [*WINE, *map(str, words)],
        cwd=cli.folder,
        env=ENVIRONMENT | (env or {}),
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stderr
    return done


def build_dll(target, source, *options):
    target.parent.mkdir(parents=True, exist_ok=True)
    compiler = ["x86_64-w64-mingw32-gcc-posix", "-shared", "-I", BUILD / "include"]
    subprocess.run([*compiler, source, *options, "-o", target], check=True)
    return target


def private_copies():
    return list((BUILD / "wine").rglob("envrack-plugin-*"))


@pytest.mark.parametrize(
    ("encoding", "word"), [("utf-16", "données"), ("cp1252", "données"), ("cp1251", "котировки")]
)
def test_a_manifest_is_decoded(cli, encoding, word):
    manifest = MANIFEST | {"data": {word: {"type": "synthetic"}}}
    cli.write("saved.json", json.dumps(manifest, ensure_ascii=False).encode(encoding))
    done = subprocess.run(
        [*WINE, "run", "saved.json"], cwd=cli.folder, env=ENVIRONMENT, capture_output=True
    )
    assert word.encode() in done.stderr


def test_a_run_with_swaps_gives_the_trace_that_linux_does(cli):
    options = ["--lanes", 9, "--threads", 2, "--episodes", 2, "--seed", 5]
    options += ["--swap", '60:reward=[{"type": "log_return"}, {"type": "sharpe", "window": 20}]']
    options += ["--swap", '130:reward=[{"type": "log_return"}, {"type": "sharpe", "window": 5}]']
    expected = cli.play(MANIFEST, None, *options)
    cli.write("données/manifest.json", MANIFEST)
    done = windows(cli, "run", "données/manifest.json", *options, "--trace", "données/trace.csv")
    assert done.stderr.count("swapped") == 2
    rows = read_csv(cli.folder / "données" / "trace.csv")
    assert len(rows) == len(expected) == 9 * 2 * 101
    for row, wanted in zip(rows, expected, strict=True):
        assert row == pytest.approx(wanted, abs=1e-9)
    assert private_copies() == []


def test_discovery_names_each_fault_and_goes_on(cli):
    faults = {
        "crash": "the licence file is missing",
        "wild_pointer": "crashed (exception 0xc0000005)",
        "hang": "hung while loading",
        "no_entry": "does not export envrack_entry",
        "newer_major": "built for ABI 9.3",
    }
    sample = ROOT / "tests" / "loader" / "sample_plugin.c"
    for name in [*faults, "chatty"]:
        library = build_dll(cli.folder / "mine" / f"{name}.dll", sample, f"-DSAMPLE_{name}")
    cli.write("mine/half.dll", library.read_bytes()[:4000])
    cli.write("mine/text.dll", "This is no library.")
    faults |= {"half": "truncated", "text": "not a shared library"}

    done = windows(cli, "list", "--json", "--plugin-path", "mine")
    for name, reason in faults.items():
        lines = [line for line in done.stderr.splitlines() if f"{name}.dll" in line]
        assert any(reason in line for line in lines), done.stderr
    assert "starting debugger" not in done.stderr
    assert {"sample", "trading", "sharpe"} <= {entry["name"] for entry in json.loads(done.stdout)}


def test_a_dll_that_is_rebuilt_during_a_run_is_swapped_in(cli):
    windows(cli, "new", "reward", "mine", "--lang", "c")
    source = cli.folder / "mine" / "mine.c"
    library = build_dll(cli.folder / "mine" / "build" / "mine.dll", source)
    # The new version gets its number from a DLL of its own, beside it.
    helper = build_dll(library.with_name("helper.dll"), cli.write("h.c", "int pay() {return 7;}"))
    rebuilt = source.read_text().replace("m->scale * (equity[i] - prev_equity[i])", "pay()")
    rebuilt = build_dll(cli.folder / "new.dll", cli.write("new.c", "int pay();" + rebuilt), helper)

    manifest = cli.write("manifest.json", MANIFEST | {"reward": {"type": "mine"}})
    words = ["run", manifest.name, "--plugin-path", "mine/build", "--trace", "trace.csv"]
    words += ["--watch", "--pace", "100ms", "--swap", "2:reward.scale=2"]
    with subprocess.Popen(
        [*WINE, *words], cwd=cli.folder, env=ENVIRONMENT, stderr=subprocess.PIPE, text=True
    ) as process:
        assert any("swapped" in line for line in process.stderr)  # It is under way.
        library.write_bytes(rebuilt.read_bytes())
        assert process.wait() == 0

    rows = read_csv(cli.folder / "trace.csv")
    first_new = [row["reward"] for row in rows].index(7)
    assert first_new > 2 and {row["reward"] for row in rows[first_new:]} == {7}
    for row, wanted in zip(rows, cli.play(MANIFEST), strict=True):
        assert row["equity"] == pytest.approx(wanted["equity"], abs=1e-9)
    assert private_copies() == []


def subject(cli, mistake, **sections):
    """A manifest whose reward makes the mistake once its gain is 2."""
    source = ROOT / "tests" / "guard" / "subject.c"
    options = ["-DWHERE=in_step", f"-DMISTAKE=if (m->gain == 2) {mistake}"]
    build_dll(cli.folder / "mine" / "subject.dll", source, *options)
    own = {"plugin_paths": ["mine"], "reward": {"type": "subject"}}
    return cli.write("manifest.json", MANIFEST | own | sections).name


def test_a_swap_has_no_trial_but_gives_way_after_a_nan(cli):
    manifest = subject(cli, "*value = NAN", guard={"on_failure": "revert"})
    done = windows(cli, "run", manifest, "--swap", "5:reward.gain=2", "--json")
    assert "no trial, since that needs Linux" in done.stderr
    assert [revert["step"] for revert in json.loads(done.stdout)["reverts"]] == [5]


def test_a_crash_names_its_component(cli):
    manifest = subject(cli, "*nothing = 1")
    with pytest.raises(AssertionError, match=r"reward \(subject\) crashed in `step`"):
        windows(cli, "run", manifest, "--set", "reward.gain=2", env=NO_DEBUGGER)


def test_isolation_is_refused(cli):
    with pytest.raises(AssertionError, match="cannot be isolated, since that needs Linux"):
        windows(cli, "run", subject(cli, "abort()", guard={"isolate": ["reward"]}))
