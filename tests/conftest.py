import os
import signal
import sys

import pytest
from support.cli import BUILD, Cli

pytest_plugins = ["sanitizers.reports"]

# The package imports from the build tree, here and in child processes.
PACKAGES = str(BUILD / "python")
sys.path.insert(0, PACKAGES)
os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [PACKAGES, os.environ.get("PYTHONPATH")]))

# A child inherits an ignored signal, as under nohup, and the tests send these.
for number in (signal.SIGINT, signal.SIGHUP):
    if signal.getsignal(number) == signal.SIG_IGN:
        interrupts = number == signal.SIGINT
        signal.signal(number, signal.default_int_handler if interrupts else lambda *_: None)

if os.environ.get("ENVRACK_SANITIZER") == "tsan":
    collect_ignore = ["python/test_frames.py"]  # It needs Polars: see sanitizers/sitecustomize.py.


@pytest.fixture
def cli(tmp_path):
    return Cli(tmp_path)
