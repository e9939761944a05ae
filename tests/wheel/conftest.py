import os
from pathlib import Path

import pytest
from support.cli import ROOT


@pytest.fixture(scope="session")
def wheel():
    """The one that cibuildwheel names, or else the one last built."""
    named = os.environ.get("ENVRACK_WHEEL")
    return Path(named) if named else max(ROOT.glob("dist/*.whl"), key=os.path.getmtime)
