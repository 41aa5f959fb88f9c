"""ONNX's BackendTest on ONNX Runtime, for pytest: only the node cases, and only on the CPU."""

from typing import Any

import onnx.backend.test
import onnxruntime as ort
import onnxruntime.backend


class Backend:
    """With the settings of bare_loop.py."""

    @staticmethod
    def supports_device(device: str) -> bool:
        return device == "CPU"

    @staticmethod
    def prepare(model: Any, device: str) -> Any:
        return onnxruntime.backend.prepare(
            model,
            device,
            graph_optimization_level=ort.GraphOptimizationLevel.ORT_DISABLE_ALL,
            intra_op_num_threads=1,
            log_severity_level=4,
        )


NodeTest = onnx.backend.test.BackendTest(Backend, __name__).test_cases["OnnxBackendNodeModelTest"]
# Otherwise pytest would spend time on collecting and skipping these.
for name in [name for name in vars(NodeTest) if name.endswith("_cuda")]:
    delattr(NodeTest, name)
