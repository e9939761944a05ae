"""The host reads structs longer or shorter than its own, and refuses what it would misread."""

import pytest
from support.cli import trading
from support.releases import FOLDER, INCLUDE, compile_c


def manifest(cli, *options, way=""):
    compile_c(FOLDER / "growth.c", INCLUDE, cli.folder / "growth.so", *options)
    cli.write_bars([100, 101])
    return trading(plugin_paths=["growth.so"], features={"grown": {"type": "grown", "as": way}})


def test_the_tail_of_a_longer_struct_is_ignored(cli):
    assert [row["grown"] for row in cli.play(manifest(cli), [0], "--export", "lane.txt")] == [7, 7]
    assert [path.read_text() for path in cli.folder.glob("lane*.txt")] == ["txt"]


def test_what_lies_beyond_a_shorter_descriptor_counts_as_unused(cli):
    shorter = manifest(cli, "-DCOMPONENT_SIZE=offsetof(envrack_component,reset)")
    assert [row["grown"] for row in cli.play(shorter, [0])] == [0, 0]


@pytest.mark.parametrize(
    ("way", "why"),
    [
        ("short signal", "sizeof(envrack_signal)"),
        ("short table", "sizeof(envrack_table)"),
        ("short column", "column needs a struct_size"),
        ("short value", "constant needs a struct_size"),
        ("signal flag", "a flag that this host does not know"),
        ("table flag", "a flag that this host does not know"),
        ("column flag", "'seven' has a flag that this host does not know"),
        ("signal type", "no type that this host knows"),
        ("column type", "a type"),
        ("input type", "a type that this host does not know"),
        ("value kind", "a kind that this host knows"),
        ("access", "unknown access"),
        ("twice", "declares the signal '' twice"),
        ("status", "it failed"),
    ],
)
def test_what_the_host_would_misread_is_refused(cli, way, why):
    message = cli(*cli.run_words(manifest(cli, way=way)), expect=1).stderr
    assert "features.grown" in message and why in message


@pytest.mark.parametrize("option", ["-DVIEW_SIZE=16", "-DVIEW_WRITE=NULL"])
def test_an_abilitys_table_must_be_whole(cli, option):
    assert "'envrack.view/1' lacks" in cli(*cli.run_words(manifest(cli, option)), expect=1).stderr


def test_a_library_with_an_unknown_component_flag_is_skipped(cli):
    assert "a flag that this host does not know" in cli.refusal(manifest(cli, "-DFLAGS=8"))
