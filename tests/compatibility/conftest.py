import pytest
from support.cli import Cli
from support.releases import FOLDER, lay_out


@pytest.fixture
def old_cli(tmp_path):
    """Gives the command, in a folder that holds a release's manifests, data and plugins."""
    return lambda release=FOLDER / "v1": Cli(lay_out(release, tmp_path))
