"""`envrack examples` copies the examples out of the installation."""

import json
import os
import shutil
import stat
import subprocess
from resource import RLIMIT_FSIZE

import pytest
from support.cli import BUILD, ENVRACK, ROOT
from support.processes import finish, start

SHIPPED = BUILD / "share" / "envrack"


def contents(folder):
    files = [path for path in folder.rglob("*") if path.is_file()]
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


@pytest.fixture
def installed(tmp_path_factory):
    """A copy of the command and its examples, which a test may damage."""
    prefix = tmp_path_factory.mktemp("prefix")
    shutil.copytree(SHIPPED / "examples", prefix / "share/envrack/examples")
    shutil.copy(SHIPPED / "examples.txt", prefix / "share/envrack")
    for program in ("bin/envrack", "lib/envrack/envrack-probe"):
        (prefix / program).parent.mkdir(parents=True)
        shutil.copy(BUILD / program, prefix / program)
    return prefix


def test_the_copies_are_the_examples_of_the_tree(cli):
    result = json.loads(cli("examples", "--json").stdout)
    copied = contents(cli.folder / "examples")
    assert result == {"folder": "examples", "files": sorted(copied)}
    assert copied == contents(SHIPPED / "examples")
    tree = contents(ROOT / "examples")
    assert copied.items() <= tree.items()
    litter = {"build", "target", "__pycache__"}
    assert not [name for name in copied if litter & set(name.split("/"))]
    sources = (".json", ".py", ".c", ".cpp", ".rs", ".md", ".toml", "CMakeLists.txt")
    for name in tree.keys() - copied.keys():
        assert litter & set(name.split("/")) or not name.endswith(sources), name


@pytest.mark.parametrize("folder", ["examples", "it's $mine; too", "-dashed", "new/", "."])
def test_the_printed_command_works_in_a_shell(cli, folder):
    command = cli("examples", "--", folder).stdout.splitlines()[-1]
    path = f"{ENVRACK.parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        f"{command} --json",
        shell=True,
        cwd=cli.folder,
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["episodes"] > 0


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["taken"], "already exists"),
        (["taken/.mine"], "already exists"),
        (["nowhere/examples"], "cannot be made"),
        ([""], "FOLDER"),
        (["--set", "a=1"], "--set"),
    ],
)
def test_a_refusal_changes_nothing(cli, words, message):
    cli.write("taken/.mine", "")
    assert message in cli("examples", *words, expect=2).stderr
    assert sorted(cli.folder.rglob("*")) == [cli.folder / "taken", cli.folder / "taken/.mine"]


@pytest.mark.parametrize("existed", [False, True])
def test_a_full_disk_leaves_nothing_half_copied(cli, existed):
    folder = cli.folder / "examples"
    if existed:
        folder.mkdir()
    largest = max(map(len, contents(SHIPPED / "examples").values()))
    errors = finish(start(cli, "examples", limits={RLIMIT_FSIZE: largest - 1}), 1)
    assert "writing failed" in errors
    assert folder.exists() == existed and not list(folder.glob("*"))


def test_a_read_only_installation_with_bytecode_gives_clean_writable_copies(cli, installed):
    examples = installed / "share/envrack/examples"
    (examples / "python/__pycache__").mkdir()
    (examples / "python/__pycache__/ppo_planted.pyc").write_text("")
    for name in contents(examples):
        (examples / name).chmod(0o444)
    finish(start(cli, "examples", program=[installed / "bin/envrack"]), 0)
    copied = cli.folder / "examples"
    assert contents(copied) == contents(SHIPPED / "examples")
    assert all(path.stat().st_mode & stat.S_IWUSR for path in copied.rglob("*"))


def test_a_missing_example_is_named(cli, installed):
    (installed / "share/envrack/examples/manifests/forex.json").unlink()
    errors = finish(start(cli, "examples", program=[installed / "bin/envrack"]), 1)
    assert "forex.json is missing; reinstall" in errors
    assert not (cli.folder / "examples").exists()
