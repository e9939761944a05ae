"""A policy's folder on disk. docs/reference/trained-policies.md describes the format."""

import hashlib
import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .._common.files import replace_file
from .._errors import InputError

FORMAT = STUDY_FORMAT = 1
RECORD, NETWORK, MANIFEST, STUDY = "policy.json", "policy.onnx", "manifest.json", "study.json"
_LARGEST_RECORD, _LARGEST_NETWORK = 64 << 20, 2 << 30
_SEALED = ("network", "interface", "outline", "fingerprints")
_ATTEMPTS = 3


@dataclass(frozen=True)
class Contents:
    folder: Path
    record: dict[str, Any]
    network: bytes


def write(folder: Path, network: bytes, manifest: Any, parts: dict[str, Any]) -> None:
    """Whenever it is cut short, the folder holds the policy from before or the new one."""
    record = {"envrack_policy": FORMAT, "network": _digest(network), **parts}
    text = json_bytes(record | {"checksum": _seal(record)})
    folder.mkdir(parents=True, exist_ok=True)
    waiting = _waiting(folder, record)
    replace_file(waiting, network)
    replace_file(folder / RECORD, text)
    waiting.replace(folder / NETWORK)
    replace_file(folder / MANIFEST, json_bytes(manifest))
    for left_over in folder.glob(".policy.*.next"):
        left_over.unlink()


def read(path: Path) -> Contents:
    """`path` is a policy's folder, or a study's, which stands for its chosen run."""
    folder = _policy_folder(path)
    for _ in range(_ATTEMPTS):  # Training may be saving a better one just now.
        record = read_document(folder / RECORD, "envrack_policy", FORMAT)
        if record.get("checksum") != _seal(record) or not isinstance(record.get("training"), dict):
            raise _damaged(folder / RECORD, "it has been changed since it was saved")
        for file in (_waiting(folder, record), folder / NETWORK):
            network = _bytes(file, _LARGEST_NETWORK)
            if network is not None and _digest(network) == record["network"]:
                return Contents(folder, record, network)
    fault = "it is missing" if network is None else f"it is not the one that {RECORD} describes"
    raise _damaged(folder / NETWORK, fault)


def _policy_folder(path: Path) -> Path:
    advice = "give the folder that `envrack train --out` wrote"
    if not os.path.isdir(path):
        fault = "this is not a folder" if os.path.exists(path) else "there is no such folder"
        raise InputError(f"{path}: {fault}; {advice}")
    if os.path.exists(path / STUDY):
        chosen = read_document(path / STUDY, "envrack_study", STUDY_FORMAT).get("chosen")
        if not isinstance(chosen, str) or not os.path.exists(path / chosen / RECORD):
            raise _damaged(path / STUDY, f"its chosen run, {chosen!r}, has no policy there")
        return path / chosen
    if not os.path.exists(path / RECORD):
        raise InputError(f"{path}: this folder has neither {RECORD} nor {STUDY}; {advice}")
    return path


def read_document(file: Path, key: str, newest: int) -> dict[str, Any]:
    try:
        document = json.loads(_bytes(file, _LARGEST_RECORD) or b"")
    except InputError:
        raise
    except (ValueError, RecursionError) as error:
        raise _damaged(file, f"it is not JSON ({error})") from None
    if not isinstance(document, dict) or type(document.get(key)) is not int:
        raise InputError(f'{file}: envrack did not write this file, since it has no "{key}"')
    if document[key] != newest:
        raise InputError(
            f"{file}: its format is {document[key]}, and this release reads format {newest}; "
            "upgrade envrack"
        )
    return document


def _bytes(file: Path, largest: int) -> bytes | None:
    try:
        if not file.is_file():
            return None
        if file.stat().st_size > largest:
            raise _damaged(file, f"it is larger than the limit of {largest >> 20} MiB")
        return file.read_bytes()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise InputError(f"{file}: it cannot be read ({error.strerror})") from None


def _damaged(file: Path, fault: str) -> InputError:
    return InputError(f"{file}: {fault}; put back a whole copy of the folder, or train again")


def _waiting(folder: Path, record: dict[str, Any]) -> Path:
    """Where a network lies until its record has taken the old one's place."""
    return folder / f".policy.{record['network'][:16]}.next"


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _seal(record: dict[str, Any]) -> str:
    return _digest(json.dumps([record.get(key) for key in _SEALED], sort_keys=True).encode())


def json_bytes(document: Any) -> bytes:
    return json.dumps(document, indent=2).encode() + b"\n"
