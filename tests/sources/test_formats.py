"""The same bars, saved in many ways, read the same."""

import gzip
import io
import random
import zipfile
from datetime import UTC, datetime

import pytest
from support.data import HEADER, bars_at, bars_text, column, load, notices, refusal, times

DAYS = times(6, days=1)
HOURS = times(30, "2024-01-12 09:00", hours=1)
CLEAN = bars_text(day.date() for day in DAYS)
HEAD, BODY = CLEAN.split("\n", 1)


def each_line(change, text=CLEAN):
    return "".join(change(line) + "\n" for line in text.splitlines())


def zipped(files):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as out:
        for name, text in files.items():
            out.writestr(zipfile.ZipInfo(name), text, zipfile.ZIP_DEFLATED)
    return archive.getvalue()


def numbers(form, between=";"):
    return bars_text((day.date() for day in DAYS), between=between, number=form)


SAVED = {
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "cr-crlf": CLEAN.replace("\n", "\r\r\n"),
    "no-last-end": CLEAN.strip(),
    "dos-end": CLEAN + "\x1a",
    **{name: CLEAN.encode(name) for name in ["utf-8-sig", "utf-16", "utf-16-be", "utf-32"]},
    **{f"by-{ord(mark)}": CLEAN.replace(",", mark) for mark in ";\t| "},
    "aligned": CLEAN.replace(",", "   "),
    "sep-line": "sep=;\n" + CLEAN.replace(",", ";"),
    "quoted": each_line(lambda line: '"' + line.replace(",", '", "') + '"'),
    "trailing-comma": each_line(lambda line: line + ","),
    "trailing-comma-in-rows": HEAD + "\n" + each_line(lambda line: line + ",", BODY),
    "leading-comma": each_line(lambda line: "," + line),
    "reversed-columns": each_line(lambda line: ",".join(line.split(",")[::-1])),
    "newest-first": "\n".join([HEAD, *BODY.splitlines()[::-1]]),
    "no-header": BODY,
    "numbered-header": "0,1,2,3,4,5\n" + BODY,
    "title": "Prices, daily\nExported,2024-02-01\n2024-02-01,,,,,\n,,,,,\n" + CLEAN,
    "title-no-header": "Prices of 2024\n" + BODY,
    "comments": "# a, note\n" * 300 + CLEAN,
    "commented-header": "# " + CLEAN,
    "units": HEAD + "\nUTC,USD,USD,USD,USD,BTC\n" + BODY,
    "group-row": "Details,Values,,,,\n" + CLEAN,
    "total": CLEAN + "Total,1,2,3,4,5\n",
    "footer": CLEAN + "\nDownloaded on 02-01-2024 10:00\n6 rows selected",
    "fence": "```csv\n" + CLEAN + "```",
    "markdown": each_line(lambda line: f"| {line.replace(',', ' | ')} |").replace(
        "\n", "\n|-|\n", 1
    ),
    "quoted-lines": each_line(lambda line: f'"{line}"'),
    "unnamed-last": HEAD.replace(",", "\t")
    + "\n"
    + each_line(lambda line: line + ",3", BODY).replace(",", "\t"),
    "footnotes": "Date,Open,High,Low,Close Close price adjusted for splits.,Volume\n" + BODY,
    "total-of-dates": bars_text((f"A,{day:%Y%m%d}" for day in DAYS), "ticker," + HEADER)
    + "Total,121440675,1,2,3,4,5",
    "pasted-twice": CLEAN + CLEAN,
    "row-names": HEAD + "\n" + each_line(lambda line: '"1",' + line, BODY),
    "numbered-names": "date,1. open,2. high,3. low,4. close,5. volume\n" + BODY,
    "dressed-names": "Trade Date,Open Price,High (USD),PX_LOW,Close*,Shares Traded\n" + BODY,
    "letters": "t,o,h,l,c,v\n" + BODY,
    "prefixed": "Index,X.Open,X.High,X.Low,X.Close,X.Volume\n" + BODY,
    "decimal-comma": numbers(lambda x: repr(x).replace(".", ",")),
    "decimal-comma-no-header": numbers(lambda x: repr(x).replace(".", ",")).split("\n", 1)[1],
    "thousands": numbers(lambda x: f'"${x:,}"', ","),
    "european": numbers(lambda x: f"{x:,} €".translate(str.maketrans(",.", ".,"))).encode("cp1252"),
    "swiss": numbers(lambda x: f"{x:,}".replace(",", "'")),
    "narrow-spaces": numbers(lambda x: f"{x:,}".replace(",", "\u202f").replace(".", ",")),
    "suffixes": numbers(lambda x: f"{x / 1000:.5f}K"),
    "exponents": numbers(lambda x: f"{x:.8E}"),
    "three-decimals": numbers(lambda x: f"{x:.3f}"),
    "gzip": gzip.compress(CLEAN.encode(), mtime=0),
    "zip": zipped({"a/x.csv": CLEAN, "__MACOSX/a/._x.csv": "\0", "README.txt": "Hello"}),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_file_reads_the_same_however_it_is_saved(cli, way):
    assert load(cli, SAVED[way])[0] == bars_at(DAYS)


def epoch(time):
    return int(time.replace(tzinfo=UTC).timestamp())


SPELLINGS = {
    **{
        form: lambda time, form=form: f'"{time:{form}}"'
        for form in [
            "%Y/%m/%d %H:%M",
            "%Y-%m-%d %H:%M:%S.000 UTC",
            "%Y-%m-%d %I-%p",
            "%d.%m.%Y %H:%M:%S",
            "%m/%d/%Y %I:%M %p",
            "%m/%d/%y, %H:%M",
            "%d-%b-%y %H:%M",
            "%B %d, %Y %I:%M:%S %p",
            "%a, %d %b %Y %H:%M:%S GMT",
            "%a %b %d %H:%M:%S +0000 %Y",
            "%Y%m%d %H%M%S",
            "%Y%m%dT%H%M%SZ",
            "%Y%m%d%H%M",
            "%Y%m%d%H",
            "%Y%m%d%H%M%S000",
            "%Y年%m月%d日 %H:%M",
        ]
    },
    **{
        f"epoch-{zeros}": lambda time, zeros=zeros: epoch(time) * 10**zeros
        for zeros in [0, 3, 6, 9]
    },
    "epoch-float": lambda time: f"{epoch(time) * 1000:.18e}",
    "epoch-mixed": lambda time: epoch(time) * (1000 if time.day > 12 else 1),
    "serial": lambda time: f"{(time - datetime(1899, 12, 30)).total_seconds() / 86400:.5f}",
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_time_reads_the_same_however_it_is_spelled(cli, spelling):
    assert load(cli, bars_text(map(SPELLINGS[spelling], HOURS)))[0] == bars_at(HOURS)


@pytest.mark.parametrize("header", ["Date,Time,Open,High,Low,Close,Vol", ""])
@pytest.mark.parametrize("form", ["%Y.%m.%d,%H:%M", "%Y%m%d,%H%M%S", "%m/%d/%Y,%H%M"])
def test_a_date_and_a_time_in_two_columns(cli, header, form):
    text = bars_text((f"{time:{form}}" for time in HOURS), header)
    assert load(cli, text)[0] == bars_at(HOURS)


@pytest.mark.parametrize(
    ("header", "form"),
    [
        ("date,hour", "%Y-%m-%d,%H"),
        ("date,time", "%Y-%m-%d,%Y%m%d%H%M%S000"),
        ("timestamp,timeOpen", "%Y-%m-%dT%H:59:59.999Z,%Y-%m-%dT%H:00Z"),
        ("id,window_start", "7,%Y-%m-%d %H:00"),
    ],
)
def test_the_start_is_found_among_several_times(cli, header, form):
    text = bars_text((f"{time:{form}}" for time in HOURS), HEADER.replace("timestamp", header))
    assert load(cli, text)[0] == bars_at(HOURS)


def test_commas_that_may_mark_thousands_get_a_notice(cli):
    text = HEADER + '\n2024-01-10,"74,700","74,900","73,000","74,000",5'
    rows, summary = load(cli, text)
    assert rows[0]["open"] == 74700 and "`decimal`" in notices(summary)
    assert load(cli, text, decimal=",")[0][0]["open"] == 74.7


def test_numbers_are_read_to_the_last_bit(cli):
    draw = random.Random(1)
    cells = [
        f"{draw.random() * 10 ** draw.randrange(9):.{draw.randrange(18)}f}" for _ in range(3000)
    ]
    text = "date,value\n" + "".join(f"2024-01-01,{cell}\n" for cell in cells)
    assert column(load(cli, text, type="table")[0], "value") == [float(cell) for cell in cells]


def test_epochs_keep_their_unit_across_1970(cli):
    days = times(400, "1969-06-01", days=1)
    assert load(cli, bars_text(epoch(day) * 1000 for day in days))[0] == bars_at(days)


def test_an_epoch_that_a_spreadsheet_rounded_is_not_used(cli):
    text = bars_text((f"{epoch(time) * 1000:.5E},{time}" for time in HOURS), "unix," + HEADER)
    assert load(cli, text)[0] == bars_at(HOURS)


def test_the_whole_file_settles_the_order_of_dates(cli):
    hours = times(300, "2024-02-01", hours=1)
    for form in ["%d/%m/%Y %H:%M", "%m/%d/%Y %H:%M"]:
        assert load(cli, bars_text(f"{time:{form}}" for time in hours))[0] == bars_at(hours)


@pytest.mark.parametrize(("form", "order"), [("%d/%m/%Y", "dmy"), ("%y/%m/%d", "ymd")])
def test_dates_that_read_two_ways_need_a_setting(cli, form, order):
    days = times(5, "2024-02-01" if order == "dmy" else "2024-02-14", days=1)
    text = bars_text(f"{day:{form}}" for day in days)
    assert "date_order" in refusal(cli, text)
    assert load(cli, text, date_order=order)[0] == bars_at(days)


def test_the_whole_file_settles_the_decimal_mark(cli):
    lines = [HEADER.replace(",", ";")] + [
        f"{time};1.200;1.300;1.100;1.250;5" for time in times(300, hours=1)
    ]
    assert "`decimal`" in refusal(cli, "\n".join(lines))
    assert load(cli, "\n".join(lines), decimal=".")[0][0]["open"] == 1.2
    assert load(cli, "\n".join(lines) + ",5")[0][0]["open"] == 1200


def test_a_decimal_comma_may_first_come_late(cli):
    lines = [HEADER.replace(",", ";")] + [f"{time};12;13;11;12;5" for time in times(500, hours=1)]
    assert column(load(cli, "\n".join(lines) + ",5")[0], "volume") == [5] * 499 + [5.5]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_characters_quotes_and_line_ends_may_straddle_the_pieces_of_a_file(cli, encoding):
    texts = [f'{"é😀" * (row % 9)}"{row}",\nend' for row in range(12000)]
    cells = (text.replace('"', '""') for text in texts)
    text = "date,text\r\n" + "".join(f'2024-01-01,"{cell}"\r\n' for cell in cells)
    assert column(load(cli, text.encode(encoding), type="table")[0], "text") == texts
    assert "line 24002:" in refusal(cli, (text + "2024-01-01").encode(encoding), type="table")


def test_columns_by_number_and_by_names(cli):
    text = each_line(lambda line: ",".join(line.split(",")[i] for i in [0, 3, 2, 1, 4, 5]), BODY)
    assert "`columns`" in refusal(cli, text)
    assert load(cli, text, columns={"low": 2, "open": 4})[0] == bars_at(DAYS)
    assert load(cli, text, names=["date", "low", "high", "open", "close", "vol"])[0] == bars_at(
        DAYS
    )


def test_what_is_left_out_is_counted(cli):
    summary = load(cli, CLEAN + "2024-01-16,null,null,null,null,null\n" + BODY + "Total,1,2,3,4,5")[
        1
    ]
    assert "dropped 1 row with no prices" in notices(summary)
    assert "dropped 6 rows repeating another exactly" in notices(summary)
    assert summary["facts"]["dropped"] == "8 rows"


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "empty"),
        (HEAD, "empty"),
        (b"PAR1\0\0", "Parquet"),
        (b"\x80\x05\0\0\x01\x02\x03\x04\x05\x06\x07\x08", "not text"),
        ('[{"open": 1', "JSON"),
        ("<!DOCTYPE html><html>", "HTML"),
        (zipped({"[Content_Types].xml": ""}), "cannot be read as a workbook"),
        (SAVED["gzip"][:-12], "cut short"),
        (SAVED["zip"][:-30], "cut short"),
        (SAVED["zip"][:60] + b"\xff\xff" + SAVED["zip"][62:], "damaged"),
        (CLEAN + "x" * 2**21, "line 8: the line is longer than the limit"),
        ("a," * 20000, "16384 columns"),
        (CLEAN + '2024-01-16,"1', "line 8: a quote"),
        (CLEAN + "timestamp,close,high,low,open,volume\n" + BODY, "line 8: a second header"),
    ],
    ids=lambda value: value[:12] if isinstance(value, str) else "bytes",
)
def test_what_is_not_a_table_is_refused(cli, content, words):
    assert words in refusal(cli, content)
