"""Plugins that are found through entry points, and the `envrack` command that passes them on."""

import json
import os
import shutil
import subprocess
import sys

import envrack
import pytest
from support.cli import BUILD
from support.gym import market


@pytest.fixture
def library(tmp_path, monkeypatch):
    """A package's copy of a shipped library, which it then hides."""
    (tmp_path / "extra").mkdir()
    (tmp_path / "extra" / "__init__.py").write_text("raise SystemExit('no need to import it')")
    record = tmp_path / "extra-1.0.dist-info"
    record.mkdir()
    (record / "METADATA").write_text("Metadata-Version: 2.1\nName: extra\nVersion: 1.0\n")
    (record / "entry_points.txt").write_text("[envrack.plugins]\nbroken = gone\nextra = extra\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    return shutil.copy(BUILD / "lib/envrack/plugins/account.so", tmp_path / "extra")


def test_make_loads_from_a_package_and_skips_a_broken_one(library, caplog):
    env = envrack.make(market())
    assert "broken = gone" in caplog.text
    with open(library, "r+b") as file:
        file.truncate(100)
    with pytest.raises(envrack.InputError, match=r"extra/account\.so"):
        env.reload()


def test_pip_installs_a_new_plugin_where_it_is_found(cli, monkeypatch):
    cli("new", "reward", "My-pay_", "--lang", "c")
    source = cli.folder / "My-pay_/My-pay_.c"
    source.write_text(source.read_text().replace('"1.0.0"', '"2.1.0"'))
    monkeypatch.setenv("PATH", str(BUILD / "bin"), prepend=os.pathsep)
    options = ["--no-build-isolation", "--no-index", "--target", cli.folder / "site"]
    words = [sys.executable, "-m", "pip", "install", *options, "."]
    subprocess.run(words, cwd=cli.folder / "My-pay_", check=True)
    shutil.rmtree(cli.folder / "My-pay_")
    assert len(list(cli.folder.glob("site/*-2.1.0.dist-info"))) == 1
    listed = json.loads(
        cli("list", "--json", "--plugin-path", next(cli.folder.glob("site/*/*.so")).parent).stdout
    )
    assert [item["version"] for item in listed if item["name"] == "My-pay_"] == ["2.1.0"]
    monkeypatch.syspath_prepend(cli.folder / "site")
    envs = envrack.make(market(), reward="My-pay_"), envrack.make(market(), reward="pnl")
    for env in envs:
        env.reset(seed=0)
    assert envs[0].step(2)[1] == envs[1].step(2)[1] != 0


def test_the_command_is_given_the_packages(library):
    words = [sys.executable, "-m", "envrack"]
    listed = json.loads(subprocess.run([*words, "list", "--json"], capture_output=True).stdout)
    assert [item["path"] for item in listed if item["name"] == "account"] == [library]
    assert subprocess.run([*words, "rnu"], capture_output=True).returncode == 2
