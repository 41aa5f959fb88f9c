"""Runs a case's model once in ONNX Runtime, on one thread."""

import sys
from pathlib import Path

import onnx
import onnxruntime

case = Path(sys.argv[1])
options = onnxruntime.SessionOptions()
options.intra_op_num_threads = 1
session = onnxruntime.InferenceSession(str(case / "model.onnx"), options)
tensors = map(onnx.load_tensor, case.glob("test_data_set_0/input_*.pb"))
session.run(None, {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in tensors})
