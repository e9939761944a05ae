import os
import sys

import pytest
from support.cli import BUILD, Cli

pytest_plugins = ["sanitizers.reports"]

# The package imports from the build tree, here and in child processes.
PACKAGES = str(BUILD / "python")
sys.path.insert(0, PACKAGES)
os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [PACKAGES, os.environ.get("PYTHONPATH")]))


@pytest.fixture
def cli(tmp_path):
    return Cli(tmp_path)
