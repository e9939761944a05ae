"""A Minari data set that appears whole or not at all. It uses neither Minari's own folder nor the
network."""

import os
import re
import secrets
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import minari
from gymnasium import Space
from gymnasium.envs.registration import EnvSpec
from minari.data_collector import EpisodeBuffer
from minari.dataset.minari_storage import MinariStorage

from .._errors import InputError
from .episodes import Episode


def check_place(out: Path) -> None:
    if not re.fullmatch(r"[-\w]+-v(0|[1-9][0-9]*)", out.name):
        raise InputError(
            f"out: Minari knows a data set by its folder's name, and {out.name!r} is none of its "
            "kind; use letters, digits, _ and -, and end with a version, as in expert-v0"
        )
    if os.path.lexists(out):
        raise InputError(f"out: {out} already exists; raise its version, or move it away")


def write(
    out: Path,
    episodes: Iterable[Episode],
    spaces: tuple[Space[Any], Space[Any]],
    spec: EnvSpec | None,
    metadata: dict[str, Any],
) -> minari.MinariDataset:
    draft = out.with_name(f".envrack-{secrets.token_hex(6)}")
    try:
        draft.mkdir()
    except OSError as error:
        raise InputError(
            f"out: {out} cannot be made ({error.strerror}); choose a place that exists and is "
            "writable"
        ) from None
    try:
        # JPEG would change an image's pixels.
        storage = MinariStorage.new(draft / "data", *spaces, spec, "hdf5", jpeg_encoding=False)
        storage.update_episodes(EpisodeBuffer(**vars(episode)) for episode in episodes)
        storage.update_metadata(
            {"dataset_id": out.name, "minari_version": minari.__version__, **metadata}
        )
        for file in (draft / "data").iterdir():
            with file.open("rb+") as written:
                os.fsync(written.fileno())
        check_place(out)
        draft.rename(out)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    return minari.MinariDataset(out / "data")
