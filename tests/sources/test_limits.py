"""A table past a limit is refused quickly and in little memory, and one of real size loads."""

import bz2
import gzip
import io
import json
import lzma
import resource
import tarfile
import zipfile

import pytest
from support.data import HEADER, bars_text, settings_of, times
from support.processes import MIB, finish, start

pytestmark = pytest.mark.unsanitized("a sanitizer needs more address space than the cap allows")

PRICES = ["open", "high", "low", "close"]


def capped(cli, files, expect, /, **settings):
    """Reads a folder of these files in at most 500 MiB and 20 seconds of CPU time."""
    for name, content in files.items():
        cli.write(f"in/{name}", content)
    limits = {resource.RLIMIT_AS: 500 * MIB, resource.RLIMIT_CPU: 20}
    with open(cli.folder / "summary.json", "w+") as summary:
        words = ["data", "in", "--json", *settings_of(settings)]
        errors = finish(start(cli, *words, limits=limits, stdout=summary), expect)
        summary.seek(0)
        return errors if expect else json.load(summary)


def names(count, prefix="c"):
    return ",".join(f"{prefix}{number}" for number in range(count))


def stamped(rows, cells):
    return "".join(f"{1704067200 + 60 * row},{cells}\n" for row in range(rows))


def wide(symbols, shared, rows):
    own = ",".join(f"S{number}.{price}" for number in range(symbols) for price in PRICES)
    return f"time,{own},{names(shared)}\n" + stamped(rows, ",".join("1" * (4 * symbols + shared)))


def long(symbols, minutes_apart):
    rows = (f"S{i},{1704067200 + 60 * minutes_apart * i},1,1,1,1,1\n" for i in range(symbols))
    return f"symbol,{HEADER}\n" + "".join(rows)


def blank_lines(compress):
    """Bars, and then 4 GiB of nothing. A compressed file may have many streams."""
    bars = compress(bars_text(times(3, days=1)).encode())
    return bars + compress(b"\n" * 2**22) * 1024


def zip_of_blank_lines():
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as out:
        for number in range(3):
            out.writestr(f"{number}.csv", b"\n" * 2**23)
    return archive.getvalue()


def tar_of_zeros():
    """Its 4 GiB are in a member that is only passed over."""
    member = tarfile.TarInfo("zeros.bin")
    member.size = 2**32
    return gzip.compress(member.tobuf()) + gzip.compress(bytes(2**22)) * 1025


def long_and_wide(rows):
    """Two small files, which join into a table of `rows` x 16,000 missing values."""
    wide_file = f"time,{names(16000)}\n{stamped(1, '1,' * 16000)}"
    return {"a.csv": "time,a\n" + stamped(rows, "1"), "b.csv": wide_file}


TABLE = {"type": "table", "files": "join"}
REFUSED = {
    "line": (lambda: {"a.csv": "x" * 2**23}, {}, "limit of 1 MiB"),
    "columns": (lambda: {"a.csv": names(16385)}, {}, "limit of 16384 columns"),
    "columns of all files": (
        lambda: {f"{n}.csv": f"time,{names(9000, n)}\n{stamped(1, '1,' * 9000)}" for n in "ab"},
        TABLE,
        "together have over the limit of 16384 columns",
    ),
    "shared columns": (lambda: {"a.csv": wide(2000, 8000, 2)}, {}, "limit of 250000"),
    "symbols": (lambda: {"a.csv": long(100_001, 0)}, {}, "limit of 100000"),
    "values on one clock": (lambda: {"a.csv": long(50_000, 1)}, {"period": "1m"}, "a billion"),
    "values of a wide file": (lambda: {"a.csv": wide(250, 1000, 4000)}, {}, "a billion"),
    "values of all files": (lambda: long_and_wide(100_000), TABLE, "a billion"),
    "gzip": (lambda: {"a.gz": blank_lines(gzip.compress)}, {}, "limit of 200 times its size"),
    "bzip2": (lambda: {"a.bz2": blank_lines(bz2.compress)}, {}, "limit of 200 times its size"),
    "xz": (lambda: {"a.xz": blank_lines(lzma.compress)}, {}, "limit of 200 times its size"),
    "tar": (lambda: {"a.tgz": tar_of_zeros()}, {}, "limit of 200 times its size"),
    "zip": (lambda: {"a.zip": zip_of_blank_lines()}, {}, "limit of 200 times its size"),
    "memory": (lambda: long_and_wide(10_000), TABLE, "memory"),
}


@pytest.mark.parametrize("limit", REFUSED)
def test_past_a_limit_is_refused(cli, limit):
    files, settings, words = REFUSED[limit]
    assert words in capped(cli, files(), 2, **settings)


def test_many_symbols_and_columns_load(cli):
    summary = capped(cli, {"a.csv": wide(500, 3, 50)}, 0)
    assert summary["rows"] == 50 and summary["columns"][0]["width"] == 500


@pytest.mark.parametrize("cell", ["0.5", "2024-01-01"])
def test_the_most_columns_load_in_linear_time(cli, cell):
    content = f"time,{names(16383)}\n" + stamped(3, ",".join([cell] * 16383))
    assert len(capped(cli, {"a.csv": content}, 0, **TABLE)["columns"]) == 16383
