"""Compressed files and archives read as plain ones do, and are refused if they are damaged."""

import bz2
import gzip
import io
import lzma
import struct
import tarfile
import zipfile

import pytest
from support.data import bars_at, bars_text, column, load, notices, refusal, times

DAYS = times(6, days=1)
CLEAN = bars_text(day.date() for day in DAYS).encode()


def zstd_frame(content):
    """One raw block, with no checksum."""
    return b"\x28\xb5\x2f\xfd\x00\x38" + struct.pack("<I", len(content) << 3 | 1)[:3] + content


def zipped(files, method=zipfile.ZIP_DEFLATED):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as out:
        for name, content in files.items():
            out.writestr(zipfile.ZipInfo(name), content, method)
    return archive.getvalue()


def tarred(files):
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as out:
        for name, content in files.items():
            info = tarfile.TarInfo(name)
            info.size = len(content)
            out.addfile(info, io.BytesIO(content))
    return archive.getvalue()


def priced(price, rows=3):
    days = times(rows, days=1)
    return bars_text((day.date() for day in days), number=lambda _: str(price)).encode()


def closes(rows):
    return {row["symbol"]: row["close"] for row in rows}


COMPRESS = {"gz": gzip.compress, "bz2": bz2.compress, "xz": lzma.compress, "zst": zstd_frame}
ARCHIVE = {
    "zip": zipped,
    "tar": tarred,
    "tgz": lambda files: gzip.compress(tarred(files)),
    "tar.xz": lambda files: lzma.compress(tarred(files)),
}


@pytest.mark.parametrize("kind", COMPRESS)
def test_a_compressed_file_is_told_by_its_content(cli, kind):
    compress = COMPRESS[kind]
    assert load(cli, compress(CLEAN))[0] == bars_at(DAYS)
    assert load(cli, compress(CLEAN[:99]) + compress(CLEAN[99:]))[0] == bars_at(DAYS)
    assert "empty" in refusal(cli, compress(b""))


def test_a_folder_of_compressed_files(cli):
    for price, kind in enumerate(["bz2", "xz", "zst"], 1):
        cli.write(f"in/S{price}.csv.{kind}", COMPRESS[kind](priced(price)))
    cli.write("in/about.json", '{"vendor": "us"}')
    assert closes(load(cli, None, "in")[0]) == {"S1": 1, "S2": 2, "S3": 3}


@pytest.mark.parametrize("settings", [{}, {"symbols": ["A", "B"]}])
@pytest.mark.parametrize("backup", ["old.tar", "old.tgz", "old.tar.gz", "old.csv.xz", "old.zst"])
def test_a_backup_beside_the_data_is_left_out_with_a_notice(cli, backup, settings):
    cli.write("in/A.csv", priced(1))
    cli.write("in/B.csv.gz", gzip.compress(priced(2)))
    old = tarred({"A.csv": priced(7, rows=5), "C.csv": priced(7)})
    cli.write(f"in/{backup}", gzip.compress(old) if backup.endswith("gz") else old)
    rows, summary = load(cli, None, "in", **settings)
    assert closes(rows) == {"A": 1, "B": 2}
    assert f"leaves out '{backup}'" in notices(summary)


def test_a_folder_of_nothing_but_tar_archives(cli):
    cli.write("in/all.tgz", ARCHIVE["tgz"]({"A.csv": priced(1), "B.csv": priced(2)}))
    assert closes(load(cli, None, "in")[0]) == {"A": 1, "B": 2}


def test_a_backup_within_an_archive_is_left_out(cli):
    files = {"A.csv": priced(1), "B.csv": priced(2), "A.csv.xz": lzma.compress(priced(7))}
    assert closes(load(cli, zipped(files), "in.zip")[0]) == {"A": 1, "B": 2}


def test_a_symbol_keeps_what_looks_like_another_format(cli):
    cli.write("in/MXX.IPC.csv", priced(1))
    cli.write("in/AAPL.xlsx.csv", priced(2))
    assert closes(load(cli, None, "in")[0]) == {"MXX.IPC": 1, "AAPL.xlsx": 2}


@pytest.mark.parametrize("kind", COMPRESS)
def test_a_compressed_file_that_is_cut_short_is_refused(cli, kind):
    whole = COMPRESS[kind](CLEAN)
    for size in [5, len(whole) // 2, len(whole) - 1]:
        assert "damaged or cut short" in refusal(cli, whole[:size]), size


@pytest.mark.parametrize("kind", ["bz2", "xz", "zst"])
def test_a_second_stream_with_a_damaged_start_is_not_left_out(cli, kind):
    compress, half = COMPRESS[kind], CLEAN.index(b"2024-01-13")
    assert "damaged" in refusal(cli, compress(CLEAN[:half]) + b"?" + compress(CLEAN[half:])[1:])


STORED = {
    "in.gz": gzip.compress(CLEAN, 0),
    "in.zip": zipped({"A.csv": CLEAN}, zipfile.ZIP_STORED),
    "two.zip": zipped({"A.csv": CLEAN, "B.csv": CLEAN}, zipfile.ZIP_STORED),
    "in.tgz": gzip.compress(tarred({"A.csv": CLEAN, "rest": bytes(100_000)}), 0),
}


@pytest.mark.parametrize("name", STORED)
def test_a_changed_digit_fails_the_checksum(cli, name):
    assert "damaged" in refusal(cli, STORED[name].replace(b"1500003", b"1500004", 1), name)


@pytest.mark.parametrize("kind", ARCHIVE)
def test_each_file_of_an_archive_is_a_symbol(cli, kind):
    files = {"d/Газпром.csv": priced(2), "d/README.txt": b"Hello", "d/A.csv": priced(1)}
    rows, summary = load(cli, ARCHIVE[kind](files), f"in.{kind}")
    assert closes(rows) == {"A": 1, "Газпром": 2}
    assert summary["facts"]["not read"] == "'d/README.txt'"
    assert "empty of data" in refusal(cli, ARCHIVE[kind]({"x.pdf": b"%PDF"}), f"in.{kind}")


@pytest.mark.parametrize("method", [zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_other_methods_of_zip(cli, method):
    assert load(cli, zipped({"A.csv": CLEAN}, method))[0] == bars_at(DAYS)


def test_members_are_joined_in_order_of_name(cli):
    archive = zipped({f"{name}.csv": priced(price) for price, name in enumerate("bca", 1)})
    assert column(load(cli, archive, files="join", duplicates="last")[0], "close") == [2] * 3


@pytest.mark.parametrize("size", [700, 1024, 1300])
def test_a_tar_archive_that_is_cut_short_is_refused(cli, size):
    whole = tarred({"A.csv": CLEAN, "B.csv": CLEAN})
    assert "damaged or cut short" in refusal(cli, whole[:size], "in.tar")


def test_a_damaged_member_matters_only_if_it_is_read(cli):
    files = {"B.csv": priced(777), "A.csv": priced(1), "C.csv": priced(3)}
    archive = zipped(files, zipfile.ZIP_STORED).replace(b"777", b"778", 1)
    assert closes(load(cli, archive, symbols=["A", "C"])[0]) == {"A": 1, "C": 3}
    assert "B.csv is damaged" in refusal(cli, archive)


def with_field(archive, local, central, value):
    """Changes a field of the only member, at these offsets in its two headers."""
    changed = bytearray(archive)
    for at in (local, archive.rindex(b"PK\x01\x02") + central):
        changed[at : at + len(value)] = value
    return bytes(changed)


@pytest.mark.parametrize(
    ("field", "words"),
    [
        ((6, 8, b"\x01"), "needs a password"),
        ((8, 10, b"\x09"), "packed by a method that is not read"),
        ((22, 24, b"\x10\x00"), "damaged"),
    ],
    ids=["encrypted", "deflate64", "larger-than-declared"],
)
def test_a_member_that_cannot_be_read(cli, field, words):
    assert words in refusal(cli, with_field(zipped({"A.csv": CLEAN}), *field))
