"""A policy's network in ONNX Runtime."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._common.values import Array
from .._errors import InputError
from .._helper import need

# The graph's inputs and outputs. A signal's name follows each of the first three.
OBSERVATION, MASK, ACTION, STATE, NEXT_STATE = "observation.", "mask.", "action.", "state", "next"

_DTYPES = {
    "tensor(double)": np.float64,
    "tensor(float)": np.float32,
    "tensor(int64)": np.int64,
    "tensor(int32)": np.int32,
    "tensor(uint8)": np.uint8,
    "tensor(bool)": np.bool_,
}


@dataclass(frozen=True)
class Interface:
    """The signals that a network reads and writes, in the order of the spaces."""

    observations: list[str]
    actions: list[str]
    #: The actions whose masks it takes.
    masked: list[str]
    #: How many numbers a lane carries from step to step. They are 0 when an episode starts.
    state: int = 0

    def inputs(self) -> list[str]:
        names = [OBSERVATION + name for name in self.observations]
        return names + [MASK + name for name in self.masked] + [STATE] * (self.state > 0)

    def outputs(self) -> list[str]:
        return [ACTION + name for name in self.actions] + [NEXT_STATE] * (self.state > 0)


def runtime() -> Any:
    """Its telemetry is on by default, and only the variable stops the event that it starts with."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    module = need("onnxruntime", "a trained policy", "play")
    module.disable_telemetry_events()
    return module


class Network:
    def __init__(self, model: bytes, interface: Interface, name: str) -> None:
        onnxruntime = runtime()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4  # Errors are raised, and need not be printed too.
        try:
            self._session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
        except Exception as error:  # Its errors have no base of their own.
            raise InputError(f"{name}: ONNX Runtime cannot open it: {error}") from None
        self.interface = interface
        self._outputs = interface.outputs()
        # An exporter leaves out an input that nothing depends on.
        self._inputs = {
            one.name: (_DTYPES[one.type], one.shape[1:]) for one in self._session.get_inputs()
        }

    def run(self, inputs: Mapping[str, Any]) -> list[Array]:
        """Each input has a first axis of lanes, and so has each of `interface.outputs()`."""
        feed: dict[str, Array] = {
            name: np.ascontiguousarray(inputs[name], dtype).reshape(len(inputs[name]), *shape)
            for name, (dtype, shape) in self._inputs.items()
        }
        return list(self._session.run(self._outputs, feed))

    def run_on_bytes(self, inputs: Mapping[str, bytes], lanes: int) -> list[Array]:
        """An input with no bytes is all ones, as a mask is that rules nothing out."""
        return self.run(
            {
                name: np.frombuffer(inputs[name], dtype).reshape(lanes, -1)
                if inputs[name]
                else np.ones((lanes, *shape), dtype)
                for name, (dtype, shape) in self._inputs.items()
            }
        )
