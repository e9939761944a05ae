"""Text from a user's file stays text, in a spreadsheet and on a terminal."""

import csv
import io
import json
import re

import pytest
from support.cli import trading

FORMULAS = ["=1+1", "+A1", "-A1", "@SUM(A1)"]
AWKWARD = [*FORMULAS, 'say "hi", twice', "two\nlines"]
ESCAPES = "\x1bc\x07\x9b2J\x7f"


def inert(text):
    return "'" + text if text in FORMULAS else text


def rows_of(cli, name):
    with open(cli.folder / name, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def market(symbols):
    bars = {"type": "synthetic", "rows": 30, "symbols": symbols}
    return trading(data={"bars": bars}, action={"type": "weights"})


def test_symbols_in_events_and_exported_bars(cli):
    cli(*cli.run_words(market(AWKWARD)), "--events", "events.csv")
    symbols = f"symbols={json.dumps(AWKWARD)}"
    cli("data", "--set", "type=synthetic", "--set", "rows=2", "--set", symbols, "--out", "out.csv")
    for name in ("events.csv", "out.csv"):
        assert {row["symbol"] for row in rows_of(cli, name)} == set(map(inert, AWKWARD))


def test_headings_and_categories_in_an_exported_table(cli):
    text = io.StringIO()
    rows = [[f"2024-01-0{day + 1} 12:00", note, -1] for day, note in enumerate(AWKWARD)]
    csv.writer(text).writerows([["time", "note", "=1+1"], *rows])
    cli("data", cli.write("t.csv", text.getvalue()), "--set", "type=table", "--out", "out.csv")
    exported = [(row["note"], row["'=1+1"]) for row in rows_of(cli, "out.csv")]
    assert exported == [(inert(note), "-1") for note in AWKWARD]


@pytest.mark.parametrize(
    ("words", "code"),
    [
        (["describe", "m.json"], 0),
        (["describe", "m.json", "--json"], 0),
        (["run", "m.json", "--actions", "a.csv"], 2),
        (["run", "m.json", "--set", f"{ESCAPES}=1"], 2),
        (["run", f"{ESCAPES}.json"], 2),
        (["data", "t.csv", "--set", "type=table"], 0),
        (["data", "t.csv"], 2),
    ],
    ids=range(7),
)
def test_control_characters_are_shown_and_not_sent(cli, words, code):
    cli.write("m.json", market(["A", ESCAPES]))
    cli.write("a.csv", f"x{ESCAPES}\n0\n")
    cli.write("t.csv", f"time,x{ESCAPES}x\n2024-01-01 12:00,1\n2024-01-02 12:00,2\n")
    done = cli(*words, expect=code)
    assert not re.search("[\x00-\x08\x0b-\x1f\x7f-\x9f]", done.stdout + done.stderr)
    assert "\\u009b2J" in done.stdout + done.stderr


def test_json_keeps_control_characters(cli):
    described = json.loads(cli("describe", cli.write("m.json", market([ESCAPES])), "--json").stdout)
    assert described["manifest"]["data"]["bars"]["symbols"] == [ESCAPES]


@pytest.mark.parametrize("source", ["bars", "table"])
def test_exported_text_reads_back_the_same(cli, source):
    rows = [f"2024-01-0{day},{name},2,3,1,2,5,1" for day in (2, 3) for name in FORMULAS]
    cli.write("in.csv", "\n".join(["date,symbol,open,high,low,close,volume,@x", *rows]) + "\n")
    settings = ["--set", f"type={source}", "--set", f"symbols={json.dumps(FORMULAS)}", "--json"]
    first = cli("data", "in.csv", "--out", "out.csv", *settings)
    again = cli("data", "out.csv", "--out", "again.csv", *settings)
    assert rows_of(cli, "again.csv") == rows_of(cli, "out.csv")
    if source == "table":
        assert json.loads(again.stdout)["columns"] == json.loads(first.stdout)["columns"]


@pytest.mark.parametrize("key", ["BRK.B", '"BRK.B"', "ES=F"])
def test_a_key_path_can_name_any_symbol(cli, key):
    manifest = market(["BRK.B", "ES=F"])
    manifest["exchange"]["lot"] = {"BRK.B": 1, "ES=F": 1}
    plain = cli.play(manifest)
    edited = cli.play(manifest, None, "--set", f"exchange.lot[{key}]=7")
    manifest["exchange"]["lot"][key.strip('"')] = 7
    assert edited == cli.play(manifest) != plain
