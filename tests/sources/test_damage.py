"""Odd and damaged files, of the kinds that fuzzing finds."""

import os

import pytest
from support.data import HEADER, column, load, notices, refusal

PADDING = "# A comment that takes the damage past the first block of the file.\n" * 100


def test_a_zero_byte_does_not_cut_a_name_short(cli):
    content = PADDING + "time,a\0b,a\0c\n2024-01-01,x\0y,1\n2024-01-02,x\0z,2\n"
    rows, _ = load(cli, content, type="table")
    assert column(rows, "a\ufffdb") == ["x\ufffdy", "x\ufffdz"]
    assert column(rows, "a\ufffdc") == [1, 2]


def test_a_symbol_from_a_file_name_in_a_code_page_is_text(cli):
    for name in [b"Nestl\xe9.csv", b"ACME.csv"]:
        cli.write("in/" + os.fsdecode(name), f"{HEADER}\n2024-01-01,1,1,1,1,1\n")
    assert column(load(cli, None, "in")[0], "symbol") == ["ACME", "Nestlé"]


def test_a_symbol_in_full_width_letters_gets_a_notice(cli):
    rows = "".join(f"{symbol},2024-01-01,1,1,1,1,1\n" for symbol in ["AB", "\uff21\uff22"])
    assert "spell them alike" in notices(load(cli, f"symbol,{HEADER}\n{rows}")[1])


def test_a_failed_value_is_missing_and_counted(cli):
    content = "time,a,b\n2024-01-01,1,2\n2024-01-02,inf,#DIV/0!\n"
    rows, summary = load(cli, content, type="table")
    assert column(rows, "a") == [1, ""]
    assert "1 row had an infinity or a spreadsheet's error" in notices(summary)


@pytest.mark.parametrize("prices", ["1,1e300,1,1,1e300", "1,1,1e-300,1,1e-300"])
def test_an_adjustment_keeps_prices_finite_and_above_zero(cli, prices):
    content = f"date,open,high,low,close,adj close\n2024-01-01,{prices}\n"
    assert "line 2: column 'adj close'" in refusal(cli, content, adjust=True)
