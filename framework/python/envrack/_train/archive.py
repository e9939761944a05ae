"""Nested values and arrays in one .npz file, with no pickle."""

import io
import json
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from .._common.files import replace_file
from .._common.values import Array
from .._errors import InputError

_FORMAT = 1


def write(path: Path, parts: Mapping[str, Any]) -> None:
    """The values are arrays, bytes, what JSON has, and dicts, lists and tuples of those."""
    arrays: dict[str, Any] = {}

    def packed(value: Any) -> Any:
        if isinstance(value, np.ndarray | np.generic | bytes):
            raw = isinstance(value, bytes)
            name = str(len(arrays))
            arrays[name] = np.frombuffer(value, np.uint8) if raw else value
            return {
                "bytes" if raw else "array" if isinstance(value, np.ndarray) else "number": name
            }
        if isinstance(value, Mapping):
            return {"dict": [[key, packed(item)] for key, item in value.items()]}
        if isinstance(value, tuple):
            return {"tuple": [packed(item) for item in value]}
        return [packed(item) for item in value] if isinstance(value, list) else value

    index = {"envrack_checkpoint": _FORMAT} | {name: packed(part) for name, part in parts.items()}
    np.savez(
        file := io.BytesIO(), index=np.frombuffer(json.dumps(index).encode(), np.uint8), **arrays
    )
    replace_file(path, file.getvalue())


def read(path: Path, part: str) -> Any:
    """Only that part's arrays are read."""

    def unpacked(value: Any, arrays: Mapping[str, Array]) -> Any:
        match value:
            case {"array": name}:
                return arrays[name]
            case {"number": name}:
                return arrays[name][()]
            case {"bytes": name}:
                return arrays[name].tobytes()
            case {"dict": pairs}:
                return {key: unpacked(item, arrays) for key, item in pairs}
            case {"tuple": items}:
                return tuple(unpacked(item, arrays) for item in items)
            case list():
                return [unpacked(item, arrays) for item in value]
        return value

    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as arrays:
            index = json.loads(arrays["index"].tobytes())
            if index["envrack_checkpoint"] == _FORMAT:
                return unpacked(index[part], arrays)
    except (OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
        reason = f"{path}: this checkpoint cannot be read ({error})"
        raise InputError(f"{reason}; remove it, and that run starts again") from None
    raise InputError(f"{path}: a later release wrote this checkpoint; resume with that")
