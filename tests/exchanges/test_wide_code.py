"""No link order can put wide instructions where a CPU without them would run them."""

import platform
import re
import shutil
import subprocess

import pytest
from support.cli import BUILD

FUNCTION = re.compile(r"^[0-9a-f]+ <(.+)>:$", re.MULTILINE)
# The name of every AVX instruction starts with v, and that of AVX-512's mask instructions with k.
AVX = re.compile(r":\t[vk][a-z]")
AVX512 = re.compile(r"%zmm|%k[0-7]|%[xy]mm(1[6-9]|[23][0-9])\b")


def functions_of(path):
    words = ["objdump", "--disassemble", "--no-show-raw-insn", path]
    listing = subprocess.run(words, capture_output=True, text=True, check=True).stdout
    parts = FUNCTION.split(listing)
    return zip(parts[1::2], parts[2::2], strict=True)


def width_in_name(symbol):
    """A template that only takes a wide pack as an argument is still compiled for the baseline."""
    found = re.match(r"_ZN7envrack6detail(?:\d+run_(avx2|avx512)|\d+(Avx2|Avx512))", symbol)
    return (found[1] or found[2]).lower() if found else "baseline"


@pytest.mark.skipif(platform.machine() != "x86_64", reason="only x86-64 builds have wide code")
@pytest.mark.skipif(not shutil.which("objdump"), reason="it needs objdump")
@pytest.mark.parametrize("folder", ["simulated", "gates"])
def test_wide_instructions_stand_only_in_functions_named_after_their_width(folder):
    """It reads the object files, which still hold every copy of an inline function."""
    seen = set()
    for path in (BUILD / "plugins" / "exchanges" / folder).rglob("*.o"):
        for symbol, code in functions_of(path):
            needs = "avx512" if AVX512.search(code) else "avx2" if AVX.search(code) else None
            if needs:
                assert width_in_name(symbol) in (needs, "avx512"), f"{path.name}: {symbol}"
                seen.add(needs)
    assert seen == {"avx2", "avx512"}
