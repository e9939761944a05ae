"""Small trained policies, written as ONNX by hand so that no test of them needs PyTorch."""

import math

import envrack
import numpy as np
from envrack._saved.network import Interface
from envrack._saved.saving import save_network
from onnx import TensorProto, helper, numpy_helper

TYPES = {
    "f64": TensorProto.DOUBLE,
    "f32": TensorProto.FLOAT,
    "i64": TensorProto.INT64,
    "i32": TensorProto.INT32,
    "time": TensorProto.INT64,
    "flag": TensorProto.BOOL,
    "u8": TensorProto.UINT8,
}


class Graph:
    def __init__(self):
        self.nodes, self.constants, self.inputs, self.outputs = [], [], [], []

    def __call__(self, operator, *operands, name=None, **attributes):
        names = [one if isinstance(one, str) else self.constant(one) for one in operands]
        name = name or f"node{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [name], **attributes))
        return name

    def constant(self, values):
        values = np.asarray(values)
        values = values.astype(np.float32) if values.dtype.kind == "f" else values
        self.constants.append(numpy_helper.from_array(values, f"constant{len(self.constants)}"))
        return self.constants[-1].name

    def input(self, name, kind, shape):
        self.inputs.append(helper.make_tensor_value_info(name, TYPES[kind], ["lanes", *shape]))
        return name

    def output(self, name, kind, shape, values):
        self("Cast", self("Reshape", values, [-1, *shape]), name=name, to=TYPES[kind])
        self.outputs.append(helper.make_tensor_value_info(name, TYPES[kind], ["lanes", *shape]))

    def bytes(self):
        graph = helper.make_graph(self.nodes, "test", self.inputs, self.outputs, self.constants)
        opsets = [helper.make_opsetid("", 17)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=8).SerializeToString()


def save_toy(folder, manifest, *, masked=False, memory=0, seed=0, training=None, **options):
    """Saves a policy whose actions depend on every observation, in no useful way."""
    env = envrack.make(manifest, **options)
    observations, actions = (env.describe()[f"{key}_space"] for key in ("observation", "action"))
    graph, random, size, parts = Graph(), np.random.default_rng(seed), memory, []
    for name, signal in observations.items():
        given = graph.input(f"observation.{name}", signal["type"], signal["shape"] or [1])
        parts.append(graph("Flatten", graph("Cast", given, to=TensorProto.FLOAT)))
        size += math.prod(signal["shape"])
    if memory:
        parts.append(graph.input("state", "f32", [memory]))
    row = graph("Concat", *parts, axis=1)

    def scores(count):
        return graph("Sin", graph("MatMul", row, random.normal(size=(size, count))))

    for name, signal in actions.items():
        low, high, count = signal["low"], signal["high"], math.prod(signal["shape"])
        if signal["type"] in ("f32", "f64"):
            chosen = graph(
                "Add", graph("Mul", scores(count), (high - low) * 0.49), (high + low) / 2
            )
        else:
            choices = int(high - low + 1)
            values = scores(count * choices)
            if masked:
                values = graph(
                    "Where", graph.input(f"mask.{name}", "flag", [count * choices]), values, -9.0
                )
            best = graph("ArgMax", graph("Reshape", values, [-1, count, choices]), axis=2)
            chosen = graph("Add", best, int(low))
        graph.output(f"action.{name}", signal["type"], signal["shape"], chosen)
    if memory:
        graph.output("next", "f32", [memory], scores(memory))
    interface = Interface([*observations], [*actions], [*actions] if masked else [], memory)
    save_network(graph.bytes(), interface, env, folder, training or {})
    env.close()
    return folder
