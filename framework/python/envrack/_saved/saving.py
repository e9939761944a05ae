"""Writes a policy's folder."""

import dataclasses
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from .._errors import InputError
from . import folder as folders
from .network import Interface, runtime
from .outline import stored


def save_policy(
    model: Any,
    normaliser: Any,
    env: Any,
    folder: str | os.PathLike[str],
    training: Mapping[str, Any],
) -> None:
    """`env` is the envrack environment that `model` learned on, in any wrappers of
    Stable-Baselines3's, and `normaliser` its VecNormalize or None. Neither is changed."""
    runtime()  # Before PyTorch's exporter can start it with its telemetry on.
    from .export import export

    network, interface = export(model, normaliser, batch_of(env).composition.description)
    save_network(network, interface, env, folder, training)


def save_network(
    network: bytes,
    interface: Interface,
    env: Any,
    folder: str | os.PathLike[str],
    training: Mapping[str, Any],
) -> None:
    from .._native import __version__

    composition = batch_of(env).composition
    outline = composition.outline()
    parts = {
        "release": __version__,
        "training": dict(training),
        "interface": dataclasses.asdict(interface),
        "fingerprints": composition.fingerprints(),
        "outline": stored(outline),
    }
    folders.write(Path(folder), network, _manifest(composition), parts)


def batch_of(env: Any) -> Any:
    """The lanes of an environment, through any wrappers."""
    batch = getattr(getattr(env, "unwrapped", env), "_batch", None)
    if batch is None:
        raise InputError(f"env: give an environment of envrack's, not {type(env).__name__}")
    return batch


def _manifest(composition: Any) -> Any:
    return {key: v for key, v in composition.description["manifest"].items() if key != "policy"}
