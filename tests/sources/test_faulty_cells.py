"""A component that refuses a table's column says where in the file the fault is."""

import pytest
from support.cli import trading


@pytest.mark.parametrize(
    ("cell", "fault"), [("oops", "holds text"), ("", "has missing values")], ids=["word", "blank"]
)
def test_the_error_has_the_file_and_the_line(cli, cell, fault):
    rows = [f"2024-01-0{day},9,9,9,{cell if day == 3 else 9},1" for day in range(1, 7)]
    cli.write("in.csv", "\n".join(["date,open,high,low,close,volume", *rows]))
    source = {"type": "table", "path": "in.csv", "period": "1d"}
    said = cli.refusal(trading(data={"bars": source}))
    assert fault in said and "in.csv, line 4" in said
