"""The C headers keep their layout, and are plain C99."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
from support.releases import INCLUDE, RELEASES

PINS = Path(__file__).with_name("abi_pins.c")
HEADERS = sorted(INCLUDE.rglob("*.h"))


def complaints(source, include=INCLUDE):
    strict = ["-std=c99", "-pedantic-errors", "-Wall", "-Wextra", "-Werror", "-fsyntax-only"]
    words = ["cc", *strict, "-I", include, "-x", "c", "-"]
    return subprocess.run(words, input=source, capture_output=True, text=True).stderr


@pytest.mark.parametrize("header", HEADERS, ids=lambda path: path.name)
def test_a_header_is_c99_by_itself(header):
    assert complaints(f'#include "{header}"\n#include "{header}"\nint used;\n') == ""


def test_layout_and_constants_are_as_pinned():
    assert complaints(PINS.read_text()) == ""


def code_in(include):
    text = "".join(header.read_text() for header in sorted(include.rglob("*.h")))
    return re.sub(r"/\*.*?\*/", "", text, flags=re.DOTALL)


def numbers_in(code):
    return re.findall(r"(ENVRACK_\w+) = ", code) + re.findall(
        r"#define (ENVRACK_(?!ABI_MINOR)\w+) (?:\(?-?\d|UINT)", code
    )


def fields_in(code):
    name = r"(?:\(\*(\w+)\)[^;]*|(\w+)(?:\[\w+\])?);"
    return {
        struct: ["".join(found) for found in re.findall(name, body)]
        for struct, body in re.findall(r"struct (envrack_\w+) \{(.*?)\}", code, re.DOTALL)
    }


def texts_in(code):
    return dict(re.findall(r'#define (ENVRACK_\w+) (".*")', code))


def test_every_field_and_number_is_pinned():
    code, pins = code_in(INCLUDE), PINS.read_text()
    blocks = re.findall(r"#define S (\w+)(.*?)SIZE", pins, re.DOTALL)
    pinned = {struct: re.findall(r"FIELD\(\d+, (\w+)", body) for struct, body in blocks}
    assert pinned == fields_in(code)
    assert [name for name in numbers_in(code) if f"PIN({name} == " not in pins] == []


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_the_headers_keep_all_that_a_release_had(release, tmp_path):
    """Held against the release's own copy, which a change to the pins cannot follow."""
    frozen = release / "frozen" / "include"
    then, now = code_in(frozen), code_in(INCLUDE)
    assert texts_in(then).items() <= texts_in(now).items()
    names = [header.relative_to(frozen).as_posix() for header in frozen.rglob("*.h")]
    facts = numbers_in(then)
    for struct, fields in fields_in(then).items():
        for field in fields:
            facts += [f"offsetof({struct}, {field})", f"sizeof((({struct}*)0)->{field})"]
    source = "".join(f"#include <{name}>\n" for name in [*names, "stdio.h"]) + "int main(void) {"
    source += "".join(f'printf("{fact} %lld\\n", (long long){fact});' for fact in facts) + "}"

    def values(include):
        program = tmp_path / "values"
        words = ["cc", "-I", include, "-x", "c", "-", "-o", program]
        subprocess.run(words, input=source, text=True, check=True)
        return subprocess.run(program, capture_output=True, text=True).stdout.splitlines()

    expected = values(frozen)
    assert len(expected) == len(facts) and values(INCLUDE) == expected


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("  uint32_t begin;", "  uint64_t inserted;\n  uint32_t begin;"),
        ("uint64_t stream;", "double stream;"),
        ("uint32_t lane, const char* event", "uint64_t lane, const char* event"),
        ("ENVRACK_VECTORS_AVX2 = 1", "ENVRACK_VECTORS_AVX2 = 3"),
    ],
)
def test_the_pins_notice_a_change(tmp_path, old, new):
    lanes = shutil.copytree(INCLUDE, tmp_path / "include") / "envrack" / "lanes.h"
    lanes.write_text(lanes.read_text().replace(old, new))
    assert "pinned" in complaints(PINS.read_text(), tmp_path / "include")
