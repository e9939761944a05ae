"""What stops the build of a wheel, and what the docs say of installing. These need no wheel."""

import importlib
import re
import shutil
import subprocess
import sys
import tomllib
import zipfile

import pytest
from support.cli import ROOT

TOOLS = ROOT / "tools" / "wheel"


@pytest.fixture
def add_notices(tmp_path, monkeypatch):
    """To a wheel into which auditwheel has copied one library. Gives the folder of notices."""
    if not shutil.which("dpkg-query"):
        pytest.skip("wheels are built on Debian")
    monkeypatch.syspath_prepend(TOOLS)
    bundled, notices = map(importlib.import_module, ["bundled", "notices"])

    def add(library):
        info = tmp_path / "envrack-0.dist-info"
        for file in (tmp_path / "envrack.libs" / library, info / "METADATA"):
            file.parent.mkdir()
            file.touch()
        notices.add(tmp_path, list(bundled.copied_into(tmp_path)))
        return info / "licenses" / "third-party"

    return add


def test_a_permitted_library_gets_its_notice(add_notices):
    notices = add_notices("libzstd-0123abcd.so.1")
    assert "shared libzstd-0123abcd.so.1" in (notices / "README.txt").read_text()
    assert "BSD-3-clause" in (notices / "libzstd" / "copyright").read_text()


@pytest.mark.parametrize(
    ("library", "reason"),
    [
        ("libnettle-0123abcd.so.8", r"nettle \(shared\)"),
        ("libgomp-0123abcd.so.1", r"gcc-\d+ \(shared\)"),  # Only its headers need no notice.
        ("libstray-0123abcd.so.1", "libstray.so.1"),  # No package has it.
    ],
)
def test_a_library_without_permitted_terms_is_refused(add_notices, library, reason):
    with pytest.raises(SystemExit, match=reason):
        add_notices(library)


def test_a_wheel_that_lacks_a_plugin_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "lacking.whl", "w") as wheel:
        for name in ("venues.absent", "venues.so", "conformer.absent"):
            wheel.writestr(f"envrack/lib/envrack/plugins/{name}", "env:x\nInstall RDKit.\n")
    words = [sys.executable, TOOLS / "repair.py", wheel.filename, tmp_path / "dist"]
    done = subprocess.run(words, capture_output=True, text=True)
    assert done.returncode == 1 and "plugins/conformer.so. Install RDKit." in done.stderr
    assert not (tmp_path / "dist").exists()


def test_wheels_are_built_with_what_pip_would_build_with():
    requires = tomllib.loads((ROOT / "pyproject.toml").read_text())["build-system"]["requires"]
    assert set(requires) <= set((ROOT / "tools/requirements/wheel.txt").read_text().splitlines())


def test_the_page_on_installing_names_the_packages_and_the_extras():
    page = (ROOT / "docs/reference/installing.md").read_text()
    lists = [ROOT / f"tools/packages/{name}.txt" for name in ("build", "optional", "python")]
    lines = [line for file in lists for line in file.read_text().splitlines()]
    named = (
        page.split("--no-install-recommends")[1]
        .split("python3 -m venv")[0]
        .replace("\\", "")
        .split()
    )
    assert set(named) == {"git", *(line for line in lines if line and not line.startswith("#"))}

    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    table = page.split("## Extras")[1].split("\n## ")[0]
    assert set(re.findall(r"(?m)^\| `(\w+)`", table)) == set(project["optional-dependencies"])
