"""Loads, runs and compares each case in a folder on ONNX Runtime, and does nothing else."""

import os
import sys
from typing import Any

import numpy as np
import onnx
import onnxruntime as ort
from onnx import numpy_helper


def load(path: str, kind: str) -> Any:
    with open(path, "rb") as file:
        data = file.read()
    if kind.startswith("seq"):
        return numpy_helper.to_list(onnx.SequenceProto.FromString(data))
    if kind.startswith("optional"):
        return numpy_helper.to_optional(onnx.OptionalProto.FromString(data))
    return numpy_helper.to_array(onnx.TensorProto.FromString(data))


def agrees(actual: Any, expected: Any) -> bool:
    if isinstance(expected, list):
        return len(actual) == len(expected) and all(map(agrees, actual, expected))
    if actual.shape != expected.shape or actual.dtype != expected.dtype:
        return False
    if expected.dtype.kind != "f":
        return bool((actual == expected).all())
    return bool(np.allclose(actual, expected, rtol=1e-3, atol=1e-7, equal_nan=True))


def passes(case: str, options: Any) -> bool:
    session = ort.InferenceSession(f"{case}/model.onnx", options, ["CPUExecutionProvider"])
    data = f"{case}/test_data_set_0"
    inputs = enumerate(session.get_inputs())
    actual = session.run(None, {x.name: load(f"{data}/input_{i}.pb", x.type) for i, x in inputs})
    outputs = enumerate(session.get_outputs())
    return agrees(actual, [load(f"{data}/output_{i}.pb", y.type) for i, y in outputs])


def main(folder: str) -> None:
    # As Assay has them at level 0. Each makes a small session quicker than the default does.
    options = ort.SessionOptions()
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    cases = os.listdir(folder)
    passed = 0
    for case in cases:
        try:
            passed += passes(f"{folder}/{case}", options)
        except Exception:
            continue
    print(f"{len(cases) - passed} failed, {passed} passed")


if __name__ == "__main__":
    main(sys.argv[1])
