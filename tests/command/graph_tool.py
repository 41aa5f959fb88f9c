"""Passes for the tests, each from a model to a model."""

import onnx


def drop_identities(model):
    """It forgets that an Identity may give an output its name."""
    for node in [node for node in model.graph.node if node.op_type == "Identity"]:
        model.graph.node.remove(node)
        for reader in model.graph.node:
            reader.input[:] = [node.input[0] if x == node.output[0] else x for x in reader.input]


def simplify(model, broken="no"):
    for node in model.graph.node:
        if node.op_type == "Sum" and len(node.input) == 2:
            node.op_type = "Add"
        if node.op_type == "Softsign" and broken == "yes":
            node.op_type = "Tanh"
    return model


def annotate(model):
    for index, node in enumerate(model.graph.node):
        node.name = f"node{index}"
    return onnx.shape_inference.infer_shapes(model)


def rename_output(model):
    model.graph.node[-1].output[0] = model.graph.output[0].name = "result"


def fix_sizes(model, of="input"):
    for value in getattr(model.graph, of):
        value.type.tensor_type.shape.dim[0].dim_value = 1


def call_lost_function(model):
    model.graph.node[0].domain = "local"
    model.opset_import.append(onnx.helper.make_opsetid("local", 1))


def subtract_negated(model):
    node = model.graph.node[0]
    if node.op_type == "Add":
        negation = onnx.helper.make_node("Neg", [node.input[1]], ["negated"])
        node.op_type, node.input[1] = "Sub", "negated"
        model.graph.node.insert(0, negation)
