"""ONNX's evaluator, which hands back scalars with one axis and loses values that it has fused."""

import os

import numpy as np
from onnx.reference import ReferenceEvaluator


class Program:
    def __init__(self, model):
        self.graph = model.graph
        self.evaluator = ReferenceEvaluator(model)

    def run(self, inputs):
        feeds = {port.name: x for port, x in zip(self.graph.input, inputs, strict=True)}
        if "RIGHT_IDENTITY" in os.environ and self.graph.node[0].op_type == "Identity":
            return self.evaluator.run(None, feeds)
        outputs = zip(self.graph.output, self.evaluator.run(None, feeds), strict=True)
        return [None if port.name == "fused" else np.atleast_1d(y) for port, y in outputs]


def prepare(model, device):
    return Program(model)
