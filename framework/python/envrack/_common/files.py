"""Writes a file so that it is never left half written."""

import os
import secrets
from pathlib import Path


def replace_file(path: Path, content: bytes) -> None:
    """A file that is there keeps its permissions. It stays as it was if writing fails."""
    draft = path.with_name(f".envrack-{secrets.token_hex(6)}")
    try:
        with draft.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            draft.chmod(path.stat().st_mode)
        draft.replace(path)
    finally:
        if os.path.lexists(draft):
            draft.unlink()
