"""A backend that computes with ONNX's evaluator, and misbehaves as its graph's name says."""

import ctypes
import os
import subprocess
import sys
import time
import weakref

import numpy
from onnx.backend.test.runner import BackendIsNotSupposedToImplementIt
from onnx.reference import ReferenceEvaluator

__version__ = "7.1"
with open("starts", "a") as starts:
    print("started", file=starts)
time.sleep(float(os.environ.get("START_SECONDS", "0")))


def is_compatible(model):
    return model.graph.name != "incompatible"


def assay_devices(**options):
    return [{"name": "toy", "capacity": 1, "simulated": True}]


def assay_arithmetic(precision="float32", **options):
    return f"float32={precision}"


class Prepared:
    def __init__(self, model, halves):
        self.name = model.graph.name
        self.inputs = [value.name for value in model.graph.input]
        self.evaluator = ReferenceEvaluator(model)
        self.halves = halves

    def __del__(self):
        if self.name == "teardown":
            os.abort()

    def run(self, inputs):
        if self.name == "abstract":
            raise NotImplementedError
        if self.name == "misnamed":
            return {"out": inputs[0]}
        if self.name == "raises":
            raise ValueError("no luck\nat all")
        if self.name == "segfault":
            print("about to fall")
            ctypes.string_at(0)
        if self.name == "hangs":
            child = subprocess.Popen(["sleep", "600"])
            print("stuck", end="")
            with open("pids.tmp", "w") as file:
                print(os.getpid(), child.pid, file=file)
            os.rename("pids.tmp", "pids")
            child.wait()
        if self.name == "noisy":
            print("ok 0:\nend 0:")
            os.write(2, b"\xff\x00 from C\n")
            assert sys.stdin.read() == ""
            return [inputs[0] + 1]
        if self.name == "nested":
            return [[inputs]]
        if self.name == "views":
            # As ONNX Runtime's sequences do, it uses an input's memory and does not keep it alive.
            output = -inputs[0]
            weakref.finalize(inputs[0], output.fill, 99)
            return [output]
        outputs = self.evaluator.run(None, dict(zip(self.inputs, inputs, strict=False)))
        if self.halves:
            return [each.astype(numpy.float16).astype(each.dtype) for each in outputs]
        return dict(zip(self.evaluator.output_names, outputs, strict=True))


def prepare(model, device, precision="float32", halves=""):
    assert device == "toy"
    if model.graph.name == "lacking":
        raise NotImplementedError("no such kernel")
    if model.graph.name == "excused":
        raise BackendIsNotSupposedToImplementIt("not my job")
    return Prepared(model, halves)
