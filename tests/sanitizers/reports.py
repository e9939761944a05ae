"""Under `./dev sanitize`, a report from any process fails the test during which it was written.

An exit code would not do: a test may expect a failure, or never look at how a server ended.
"""

import os
from pathlib import Path

import pytest

SANITIZER = os.environ.get("ENVRACK_SANITIZER")
VARIABLES = ["ASAN_OPTIONS", "TSAN_OPTIONS", "UBSAN_OPTIONS"]


def pytest_configure(config):
    config.addinivalue_line("markers", "unsanitized(reason, only=None): skipped by ./dev sanitize")
    config.addinivalue_line("markers", "crashes: aborts or faults on purpose, which is no finding")


def pytest_runtest_setup(item):
    marker = item.get_closest_marker("unsanitized")
    if SANITIZER and marker and marker.kwargs.get("only") in (None, SANITIZER):
        pytest.skip(marker.args[0])


def add_options(patch, options):
    for variable in VARIABLES:
        patch.setenv(variable, f"{os.environ.get(variable, '')}:{options}")


@pytest.fixture(scope="session")
def report_folder():
    """One for each of pytest's workers."""
    folder = Path(os.environ["ENVRACK_SANITIZER_REPORTS"]) / str(os.getpid())
    folder.mkdir()
    with pytest.MonkeyPatch.context() as patch:
        add_options(patch, f"log_path='{folder}/report'")
        yield folder


@pytest.fixture(autouse=bool(SANITIZER))
def no_sanitizer_report(request, report_folder, monkeypatch):
    if request.node.get_closest_marker("crashes"):
        add_options(monkeypatch, "handle_abort=0:handle_segv=0")
    earlier = set(report_folder.iterdir())
    yield
    if fresh := set(report_folder.iterdir()) - earlier:
        pytest.fail(min(fresh).read_text(errors="replace"), pytrace=False)
