"""Runs `envrack` under limits, and interrupts it."""

import contextlib
import os
import resource
import subprocess
import time

from support.cli import ENVRACK

MIB = 1 << 20


def start(cli, *words, limits=None, program=(ENVRACK,), **options):
    """In a process group and a temporary folder of its own. `limits` is by RLIMIT_ constant."""

    def limit():
        for kind, most in (limits or {}).items():
            resource.setrlimit(kind, (most, most))

    (cli.folder / "tmp").mkdir(exist_ok=True)
    return subprocess.Popen(
        [*program, *map(str, words)],
        cwd=cli.folder,
        env=os.environ | {"TMPDIR": str(cli.folder / "tmp")} | options.pop("env", {}),
        preexec_fn=limit,
        start_new_session=True,
        text=True,
        errors="replace",
        **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options,
    )


def finish(process, expect, timeout=120):
    """Gives its standard error. Nothing that it started may outlive it."""
    try:
        errors = process.communicate(timeout=timeout)[1]
        assert process.returncode == expect, f"exit {process.returncode}: {errors}"
        wait_until(lambda: not members_of(process))
    finally:
        if process.poll() is None:
            process.kill()
    return errors


def members_of(process):
    """The names of the running processes of its group."""
    names = []
    for number in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError), open(f"/proc/{number}/stat", errors="replace") as file:
            name, _, rest = file.read().partition("(")[2].rpartition(") ")
            if rest.split()[2:3] == [str(process.pid)] and rest[0] != "Z":
                names.append(name)
    return names


def wait_until(holds, timeout=120):
    deadline = time.monotonic() + timeout
    while not holds():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)


def files_in(folder):
    """Every file's bytes, to show that a command changed none and left none."""
    return {
        str(path.relative_to(folder)): path.read_bytes() if path.is_file() else None
        for path in folder.rglob("*")
        if path != folder / "tmp"
    }


def run(*words, cwd=None, env=None):
    done = subprocess.run(
        list(map(str, words)), cwd=cwd, env=os.environ | (env or {}), capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.strip()
