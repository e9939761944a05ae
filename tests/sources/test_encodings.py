"""A file's encoding is guessed, reported and can be given. No guess changes a number."""

import pytest
from support.data import HEADER, bars_at, bars_text, column, load, refusal, times

DAYS = times(6, days=1)
BODY = bars_text((day.date() for day in DAYS), header="")
WORDS = {
    "cp1251": ["Газпром", "Сбербанк России", "Норильский никель"],
    "cp1253": ["Εθνική Τράπεζα", "Δημόσια Επιχείρηση Ηλεκτρισμού"],
    "gbk": ["中国石油", "平安银行", "贵州茅台", "上海国际机场股份有限公司"],
    "cp932": ["トヨタ自動車", "ソニーグループ", "みずほフィナンシャル~表\\"],
    "cp949": ["삼성전자", "현대자동차", "한국전력공사"],
    "cp1252": ["Nestlé", "Ørsted", "São Paulo", "———", "25°"],
}


def notes(words):
    return "date,note\n" + "".join(f"2024-01-10,{word}\n" for word in words)


def read_notes(cli, content, **settings):
    rows, summary = load(cli, content, type="table", **settings)
    return column(rows, "note"), summary["facts"]["format"]


@pytest.mark.parametrize("encoding", WORDS)
def test_words_tell_the_code_page(cli, encoding):
    assert read_notes(cli, notes(WORDS[encoding]).encode(encoding))[0] == WORDS[encoding]


@pytest.mark.parametrize("word", ["€", "£", "ü", "Größe", "ÅÄÖ", "«\xa0Élève\xa0»", "Kääntö"])
def test_a_few_western_letters_are_not_taken_for_another_script(cli, word):
    found, form = read_notes(cli, notes([word] * 20).encode("cp1252"))
    assert found == [word] * 20 and "Windows-1252" in form


@pytest.mark.parametrize("ascii_bytes", [2**17 - 30, 2**17 - 1, 300_000])
def test_the_guess_waits_for_the_first_word(cli, ascii_bytes):
    words = ["x" * 1000] * (ascii_bytes // 1024)
    words += ["x" * (ascii_bytes - len(notes([*words, "", ""])) + 1), *WORDS["cp1251"] * 100]
    found, form = read_notes(cli, notes(words).encode("cp1251"))
    assert found == words and "Windows-1251" in form


@pytest.mark.parametrize("between", [0, 20_000])
def test_utf_8_and_windows_1252_may_be_pasted_together(cli, between):
    first = ["Газпром €", *["x"] * between]
    found, form = read_notes(cli, notes(first).encode() + "2024-01-10,Nestlé\n".encode("cp1252"))
    assert found == [*first, "Nestlé"] and "Windows-1252" in form


def test_a_byte_order_mark_outweighs_the_guess(cli):
    content = "\ufeff".encode() + notes(WORDS["cp1251"]).encode("cp1251")
    assert read_notes(cli, content)[0][0] == "Газпром".encode("cp1251").decode("cp1252")


def test_what_only_looks_like_utf_8_is_not_passed_on(cli):
    assert read_notes(cli, notes(["ø\xb0\xb0\xb0\xb0"]).encode("cp1252"))[0] == ["ø°°°°"]


@pytest.mark.parametrize(
    ("saved", "given", "expected"),
    [
        ("cp1250", "CP1250", "Łódź"),
        ("utf-16-be", "utf_16", "Łódź"),
        ("utf-8", "Windows-1252", "Å\ufffdÃ³dÅº"),
        ("cp1250", "UTF-8", "\ufffd\ufffdd\ufffd"),
    ],
)
def test_encoding_overrides_the_guess(cli, saved, given, expected):
    found, form = read_notes(cli, notes(["Łódź"]).encode(saved), encoding=given)
    assert found == [expected] and given.lower().replace("_", "-") in form.lower()


@pytest.mark.parametrize("encoding", ["iso-2022-jp", "cp932", "utf-16-le"])
def test_a_long_file_is_decoded_in_pieces(cli, encoding):
    words = ["トヨタ自動車" * 20] * 1500
    content = notes(words).encode(encoding)
    assert read_notes(cli, content, encoding=encoding)[0] == words


def test_an_unknown_encoding_is_refused(cli):
    assert "knows no encoding 'klingon'" in refusal(cli, BODY, encoding="klingon")


def test_damage_in_utf_16_costs_one_character(cli):
    content = notes(["a\ud800b", "c"]).encode("utf-16", "surrogatepass")
    assert read_notes(cli, content)[0] == ["a\ufffdb", "c"]


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp1252", "Tag,Eröffnung,Hoch,Tief,Schluß,Stück"),
        ("cp850", "Tag,Eröffnung,Hoch,Tief,Schluß,Stück"),
        ("cp1250", "Data,Otwarcie,Najwyższy,Najniższy,Zamknięcie,Wolumen"),
        ("cp1251", "Дата,Откр,Макс,Мин,Закр,Объем"),
        ("gbk", "日期,开盘,最高,最低,收盘,成交量"),
        ("gbk", "日期,open,high,low,close,volume"),
        ("big5", "日期,開盤價,最高價,最低價,收盤價,成交股數"),
    ],
)
def test_the_names_in_columns_tell_the_code_page(cli, encoding, names):
    columns = dict(zip(HEADER.split(","), names.split(","), strict=True))
    assert load(cli, f"{names}\n{BODY}".encode(encoding), columns=columns)[0] == bars_at(DAYS)


def test_a_title_in_another_script_does_not_change_the_numbers(cli):
    """In KOI8-R, which the title is in, the byte of a no-break space is a line."""
    title = "Котировки акций на московской бирже за январь этого года " * 5
    body = bars_text(
        (day.date() for day in DAYS), number=lambda x: f"{x:,}".replace(",", "\xa0")
    ).encode("cp1252")
    assert load(cli, title.encode("koi8-r") + b"\n" + body)[0] == bars_at(DAYS)


@pytest.mark.parametrize(
    ("encoding", "cell"), [("gbk", "5万"), ("cp932", "▲5"), ("cp932", "5万"), ("big5", "5萬")]
)
def test_a_sign_that_is_not_understood_is_never_dropped(cli, encoding, cell):
    content = f"{HEADER}\n{BODY}2024-01-16,9,9,9,9,{cell}\n".encode(encoding)
    assert "line 8" in refusal(cli, content)
