"""A plugin calls Python functions through ext/helper.h."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from support.c_reward import c_reward
from support.cli import BUILD, trading

OK, REFUSED, FAILED, CANCELLED = range(4)

FUNCTIONS = """
import os, time
from envrack import InputError

calls = 0

def count(part, *, word):
    global calls
    calls += 1
    print("what a library prints")
    return [f"{word} {calls} ", part]

def pid(part, *, word):
    return [str(os.getpid())]

def refuse(part, *, word):
    raise InputError("not so")

def fail(part, *, word):
    return 1 / 0

def die(part, *, word):
    os._exit(3)

def hang(part, *, word):
    time.sleep(600)
"""

# Gives each call's status and answer as a notice.
CALLER = r"""
#include <envrack/ext/helper.h>
#include <string.h>

static char told[2000];
static void* memory(const envrack_helper_call* call, uint64_t size) { return told + strlen(told); }
static void add(const envrack_sink* sink, const void* text, uint64_t size) {
  memcpy(told + strlen(told), text, size);
}
static int32_t gives_up(const envrack_helper_call* call) {
  return strstr(call->function, "hang") != 0;
}

static void ask(const envrack_host* host, const char* const* functions) {
  const envrack_ext_helper* service = host->extension(host, ENVRACK_EXT_HELPER);
  envrack_helper* helper = service->open();
  for (char number = 'a'; *functions; ++functions, ++number) {
    const void* part = "part";
    uint64_t size = 4;
    envrack_helper_call call = {sizeof call, 1, *functions, "{\"word\": \"call\"}", &part, &size,
                                0, memory, gives_up};
    envrack_sink reason = {sizeof reason, 0, add};
    memset(told, 0, sizeof told);
    sprintf(told, "%c|?|", number);
    told[2] = '0' + service->call(helper, &call, &reason);
    host->notice(host, told);
  }
  service->close(helper);
}
"""


def answers(cli, *functions, env=None, program=BUILD / "bin" / "envrack"):
    cli.write("library/mine.py", FUNCTIONS)
    cli.write_bars([100, 101, 102])
    names = "".join(f'"{name if ":" in name else "mine:" + name}", ' for name in functions)
    entries = c_reward(cli, above=CALLER, create=f"ask(host, (const char*[]){{{names}0}});")
    folders = [str(cli.folder / "library"), "", os.environ["PYTHONPATH"]]
    done = subprocess.run(
        [program, "describe", cli.write("m.json", trading(**entries)), "--json"],
        cwd=cli.folder,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(folders)} | (env or {}),
        capture_output=True,
        check=True,
    )
    told = [notice.split("|", 2) for notice in json.loads(done.stdout)["notices"] if "|" in notice]
    return [(int(status), text) for _, status, text in told]


def test_a_helper_keeps_its_state_and_starts_anew_after_it_ends(cli):
    found = answers(cli, "count", "refuse", "fail", "count", "hang", "count", "die", "pid")
    assert found[:-1] == [
        (OK, "call 1 part"),
        (REFUSED, "not so"),
        (FAILED, "mine:fail raised ZeroDivisionError: division by zero"),
        (OK, "call 2 part"),
        (CANCELLED, "interrupted"),
        (OK, "call 1 part"),
        (FAILED, "the Python helper exited with status 3"),
    ]
    with pytest.raises(ProcessLookupError):
        os.kill(int(found[-1][1]), 0)


def test_a_helper_starts_without_gymnasium():
    lines = "import sys, envrack._helper.__main__; print({'gymnasium', 'numpy'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", lines], text=True) == "set()\n"


def test_nothing_is_imported_from_the_working_folder(cli):
    for name in ("json", "struct", "gymnasium", "nearby"):
        cli.write(f"{name}.py", "open('imported', 'w')")
    found = answers(cli, "count", "nearby:count", env={"ENVRACK_PYTHON": sys.executable})
    assert found[0][0] == OK and "No module named 'nearby'" in found[1][1]
    assert not (cli.folder / "imported").exists()


@pytest.mark.parametrize(
    "python", ["", "/absent/python", shutil.which("true"), shutil.which("echo")]
)
def test_without_the_package_it_says_what_to_install(cli, python):
    (cli.folder / "alone" / "bin").mkdir(parents=True)
    (cli.folder / "alone" / "lib").symlink_to(BUILD / "lib")
    program = shutil.copy(BUILD / "bin" / "envrack", cli.folder / "alone" / "bin")
    cli.write("envrack-helper", "#!/bin/sh\n>started").chmod(0o755)
    env = {"ENVRACK_PYTHON": python, "PATH": f".{os.pathsep}"}
    [(status, text)] = answers(cli, "count", env=env, program=program)
    assert status == REFUSED and "pip install envrack" in text
    assert not (cli.folder / "started").exists()
