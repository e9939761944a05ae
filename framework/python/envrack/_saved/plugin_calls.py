"""What the plugin `trained` calls in its helper process. The plugin keeps all that must last."""

import json
import os
from pathlib import Path
from typing import Any

import numpy as np

from . import folder as folders
from . import meaning
from .network import Interface, Network
from .outline import Outline

_MOST_NETWORKS = 8
_networks: dict[bytes, Network] = {}


def read(path: bytes) -> list[Any]:
    """The record's path, the record, the network, a key for these, and the size of the state."""
    contents = folders.read(Path(os.fsdecode(path)))
    record = contents.record
    state = str(Interface(**record["interface"]).state)
    file = os.fsencode(contents.folder / folders.RECORD)
    return [file, json.dumps(record), contents.network, record["checksum"], state]


def connect(file: bytes, record: bytes, outline: bytes, *, accept: list[str]) -> list[str]:
    """Pairs of a role and a text: the notices, the signals that `act` takes, and the actions."""
    saved, present = json.loads(record), json.loads(outline)
    interface = Interface(**saved["interface"])
    folder = Path(os.fsdecode(file)).parent
    notices = meaning.check(saved["outline"], present, interface, folder, accept)
    masks = [Outline(present).mask_of(action) or "" for action in interface.masked]
    roles = {
        "notice": notices,
        "input": interface.observations + masks,
        "action": interface.actions,
    }
    return [part for role, texts in roles.items() for text in texts for part in (role, text)]


def load(key: bytes, file: bytes, record: bytes, network: bytes) -> None:
    if key in _networks:
        return
    if len(_networks) >= _MOST_NETWORKS:
        del _networks[next(iter(_networks))]
    name = str(Path(os.fsdecode(file)).with_name(folders.NETWORK))
    _networks[key] = Network(network, Interface(**json.loads(record)["interface"]), name)


def act(key: bytes, *inputs: bytes, lanes: int) -> list[Any] | None:
    """Each element of the action for all lanes, as doubles, and then the next state if there is
    one. None asks for `load`."""
    if (network := _networks.get(key)) is None:
        return None
    outputs = network.run_on_bytes(
        dict(zip(network.interface.inputs(), inputs, strict=True)), lanes
    )
    count = len(network.interface.actions)
    rows = np.concatenate([part.reshape(lanes, -1) for part in outputs[:count]], 1, dtype=float)
    return [np.ascontiguousarray(rows.T), *outputs[count:]]
