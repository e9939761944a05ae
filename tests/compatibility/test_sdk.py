"""The C++ SDK keeps every declaration that a release had outside `detail`."""

import pytest
from support.declarations import declarations, lost
from support.releases import FOLDER, INCLUDE

LISTS = sorted(FOLDER.glob("v*/frozen/declarations.txt"))


@pytest.mark.parametrize("frozen", LISTS, ids=lambda path: path.parts[-3])
def test_it_keeps_all_that_a_release_had(frozen):
    assert lost(frozen.read_text().splitlines(), declarations(INCLUDE)) == []


@pytest.mark.parametrize(
    ("old", "new", "breaks"),
    [
        ("double fee(", "double cost(", True),
        ("double fee(", "float fee(", True),
        ("int lots)", "int lots, bool maker)", True),
        ("int lots)", "int lots, bool maker = false)", False),
        ("struct Terms {", "struct Terms { private:", True),
        ("int cache_;", "", False),
        ("int helper();", "", False),
    ],
)
def test_a_break_is_noticed(tmp_path, old, new, breaks):
    text = """namespace envrack { namespace detail { int helper(); }
    struct Terms { double fee(int lots) const; private: int cache_; }; }"""
    header = tmp_path / "terms.hpp"
    header.write_text(text)
    before = declarations(tmp_path)
    header.write_text(text.replace(old, new))
    assert bool(lost(before, declarations(tmp_path))) == breaks
