"""A tiny compiler with ONNX's backend interface, and the hooks that let triage blame a pass.

Its pass `merge-negations` has a bug for Assay to find:

    assay fuzz --backends=command:python=examples/command/numpy_backend.py --ops=Abs,Add,Mul,Neg
"""

from __future__ import annotations

from typing import Any

import numpy
import onnx

KERNELS = {
    "Abs": numpy.abs,
    "Add": numpy.add,
    "Identity": numpy.copy,
    "Mul": numpy.multiply,
    "Neg": numpy.negative,
}


def producers(graph: onnx.GraphProto) -> dict[str, onnx.NodeProto]:
    return {node.output[0]: node for node in graph.node}


def bypass_identities(graph: onnx.GraphProto) -> None:
    made_by = producers(graph)
    for node in graph.node:
        for i, name in enumerate(node.input):
            if name in made_by and made_by[name].op_type == "Identity":
                node.input[i] = made_by[name].input[0]


def merge_negations(graph: onnx.GraphProto) -> None:
    """Abs(Neg(x)) is Abs(x). The bug: so, it thinks, is Neg(Abs(x))."""
    made_by = producers(graph)
    for node in graph.node:
        inner = made_by.get(node.input[0])
        if inner is not None and {node.op_type, inner.op_type} == {"Abs", "Neg"}:
            node.op_type = "Abs"
            node.input[0] = inner.input[0]


PASSES = {"bypass-identities": bypass_identities, "merge-negations": merge_negations}


def assay_levels() -> list[int]:
    return [0, 1]


def assay_passes(level: int) -> list[str]:
    return list(PASSES) if level > 0 else []


class Program:
    def __init__(self, graph: onnx.GraphProto) -> None:
        self.graph = graph

    def run(self, inputs: list[Any]) -> list[Any]:
        graph = self.graph
        values = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in graph.initializer}
        names = [value.name for value in graph.input if value.name not in values]
        values.update(zip(names, inputs))
        for node in graph.node:
            values[node.output[0]] = KERNELS[node.op_type](*(values[name] for name in node.input))
        return [values[output.name] for output in graph.output]


def prepare(model: onnx.ModelProto, device: str, level: int, skip_passes: set[str]) -> Program:
    for node in model.graph.node:
        if node.op_type not in KERNELS or node.attribute:
            raise NotImplementedError(f"operator {node.op_type}")
    if not all(value.type.HasField("tensor_type") for value in model.graph.input):
        raise NotImplementedError("an input that is not a tensor")
    for name in assay_passes(level):
        if name not in skip_passes:
            PASSES[name](model.graph)
    return Program(model.graph)
