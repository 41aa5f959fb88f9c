"""ONNX Runtime with planted bugs, for `command:python=`.

Its arguments are `level`, 0 or 3, and `bugs`, a JSON file that maps the name of a node's output to
that node's bug. A graph that has none of those names is compiled correctly.
"""

import functools
import json
from pathlib import Path

import onnx
import onnxruntime
from bugs import Bug, Tensor, faulty_nodes

LEVELS = {
    0: onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL,
    3: onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL,
}


class Compiled:
    def __init__(self, model, level):
        settings = onnxruntime.SessionOptions()
        settings.graph_optimization_level = LEVELS[level]
        settings.intra_op_num_threads = 1
        settings.log_severity_level = 3
        # By default it trades accuracy for speed in integer products, which would be a second bug.
        for key in ("x64quantprecision", "qdq_matmulnbits_accuracy_level"):
            settings.add_session_config_entry(f"session.{key}", "1")
        self.session = onnxruntime.InferenceSession(model.SerializeToString(), settings)
        self.input_names = [value.name for value in self.session.get_inputs()]

    def run(self, inputs):
        return self.session.run(None, dict(zip(self.input_names, inputs, strict=True)))


def write_bugs(path, bugs):
    path.write_text(json.dumps({name: bug._asdict() for name, bug in bugs.items()}))


@functools.cache
def read_bugs(path):
    bugs = {name: Bug(**fields) for name, fields in json.loads(Path(path).read_text()).items()}
    return {
        name: bug._replace(inputs=[Tensor(*x) for x in bug.inputs], output=Tensor(*bug.output))
        for name, bug in bugs.items()
    }


def plant(graph, bugs):
    inner = {name for node in graph.node for name in node.output}
    inner -= {value.name for value in graph.output}
    planted = onnx.GraphProto()
    for node in graph.node:
        bug = bugs.get(node.output[0])
        if bug and (bug.fused_input is None or node.input[bug.fused_input] in inner):
            planted.node.extend(faulty_nodes(node, bug))
        else:
            planted.node.append(node)
    graph.ClearField("node")
    graph.node.extend(planted.node)


def prepare(model, device="CPU", level="0", bugs=None):
    if bugs:
        plant(model.graph, read_bugs(bugs))
    return Compiled(model, int(level))
