"""Holds Assay's verdicts on the node suite against those of ONNX's own test runner.

    compare.py EVALUATOR ONNXRUNTIME NATIVE

Each is an output folder of check.sh. Exits with 1 on a difference that has no known cause.
"""

import json
import re
import sys
import unittest
import warnings
from collections import Counter

import onnx.backend.base
import onnx.backend.test.runner
import onnxruntime
import onnxruntime.backend
from onnx.reference import ReferenceEvaluator

STATUSES = ("fail", "error", "unsupported")

# Patterns for our status and message and for theirs, and why the two then differ.
FROM_RUNNER = [
    ("inconclusive: .*random draws", "pass|fail", "the runner judges random outputs"),
    (
        r"unsupported: (NotImplemented|RuntimeImplementationError)\b",
        r"error: .*\.(NotImplemented|RuntimeImplementationError): ",
        "to the runner, a missing kernel is an error",
    ),
    (
        "pass",
        r"error: .*in assert_similar_outputs.*TypeError: len\(\) of unsized object",
        "the runner cannot compare a sequence that holds a scalar",
    ),
    ("error: TypeError: an output is a list of lists", "fail", "both refuse an optional as a list"),
]
FROM_NATIVE = [
    (
        "error: RuntimeError: (No corresponding Numpy type|Numpy_type .* can't be converted)",
        "pass",
        "the Python binding lacks the element type",
    ),
    ("fail: .*expected float8e4m3fn.*actual uint8", "pass", "the binding gives float8 as uint8"),
    ("error: (Fail|RuntimeException): ", "unsupported", "it raises a general exception for a gap"),
    ("pass", "unsupported: an empty sequence", "the C API cannot make an empty sequence"),
]


class Evaluator(onnx.backend.base.BackendRep):
    """Both the backend and what it prepares."""

    def __init__(self, model):
        self.evaluator = ReferenceEvaluator(model)

    @classmethod
    def prepare(cls, model, device):
        return cls(model)

    @staticmethod
    def supports_device(device):
        return device == "CPU"

    def run(self, inputs):
        return self.evaluator.run(None, dict(zip(self.evaluator.input_names, inputs, strict=True)))


def onnx_results(backend):
    """In the form of Assay's, by case."""
    results = {}
    tests = onnx.backend.test.runner.Runner(backend).test_cases["OnnxBackendNodeModelTest"]
    for test in unittest.defaultTestLoader.loadTestsFromTestCase(tests):
        name = test.id().rpartition(".")[2]
        if not name.endswith("_cpu"):
            continue
        ran = test.run(unittest.TestResult())
        result = {"status": "pass", "message": ""}
        for status, found in zip(STATUSES, (ran.failures, ran.errors, ran.skipped), strict=True):
            if found:
                result = {"status": status, "message": found[0][1]}
        results[name.removesuffix("_cpu")] = result
    return results


def assay_results(folder):
    with open(f"{folder}/results.jsonl") as file:
        return {result["case"]: result for result in map(json.loads, file)}


def compare(title, ours, theirs, causes):
    """Returns how many differences have no known cause."""
    assert ours and ours.keys() == theirs.keys(), f"{title}: the cases differ"
    counts = Counter(result["status"] for result in ours.values())
    print(f"{title}:", ", ".join(f"{count} {status}" for status, count in counts.most_common()))
    explained = Counter()
    unexplained = 0
    for case, result in ours.items():
        if result["status"] == theirs[case]["status"]:
            continue
        texts = [f"{each['status']}: {each.get('message', '')}" for each in (result, theirs[case])]
        for our_pattern, their_pattern, cause in causes:
            if re.match(our_pattern, texts[0], re.S) and re.match(their_pattern, texts[1], re.S):
                explained[cause] += 1
                break
        else:
            unexplained += 1
            print(f"UNEXPLAINED {case}", *texts, sep="\n")
    for cause, count in explained.most_common():
        print(f"  {count} differ: {cause}")
    return unexplained


def main():
    warnings.simplefilter("ignore")
    onnxruntime.set_default_logger_severity(4)
    evaluator, runtime, native = map(assay_results, sys.argv[1:])
    comparisons = [
        ("the evaluator, beside ONNX's runner", evaluator, onnx_results(Evaluator), FROM_RUNNER),
        ("ONNX Runtime, likewise", runtime, onnx_results(onnxruntime.backend), FROM_RUNNER),
        ("ONNX Runtime, beside the native backend", runtime, native, FROM_NATIVE),
    ]
    return int(sum(compare(*comparison) for comparison in comparisons) > 0)


if __name__ == "__main__":
    sys.exit(main())
