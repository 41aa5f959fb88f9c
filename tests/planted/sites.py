"""Finds the nodes of a model that can have a bug, and those that compilers fuse."""

import collections

import onnx
from backend import Compiled
from bugs import PRODUCTS, Site
from onnx import numpy_helper

# Smaller tensors are mostly shapes and scales.
FEWEST_ELEMENTS = 8
# These compute nothing, so a compiler has no kernel for them to be wrong in.
WITHOUT_KERNEL = ("Constant", "Identity", "Reshape", "Flatten", "Squeeze", "Unsqueeze")
# The rewrites work in float32, so they cannot stand in for a node that sets its own type.
SETS_OWN_TYPE = ("Cast", "ConstantOfShape")
NUMBERS = ("float32", "float16", "int8", "uint8", "int32")
ACTIVATIONS = ("Relu", "Clip", "Sigmoid", "HardSigmoid", "HardSwish")

# Each has the operators that come first, and those that are fused onto them.
FUSIONS = {
    "bias or residual add": (PRODUCTS + ("Add", "BatchNormalization"), ("Add",)),
    "activation": (PRODUCTS + ("Add", "BatchNormalization"), ACTIVATIONS),
    "GELU": (("Div",), ("Erf",)),
    "batch normalisation": (("Conv",), ("BatchNormalization",)),
    "layer normalisation": (("Add",), ("LayerNormalization",)),
    "requantisation": (PRODUCTS + ("Add",), ("QuantizeLinear",)),
    "conversion and scaling": (("Cast",), ("Mul",)),
}


def all_values(model, inputs):
    """Every tensor of a correct run, by name."""
    exposed = onnx.ModelProto()
    exposed.CopyFrom(model)
    names = [name for node in model.graph.node for name in node.output]
    exposed.graph.ClearField("output")
    exposed.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    values = dict(zip(names, Compiled(exposed, 0).run(list(inputs.values())), strict=True))
    return values | inputs | {t.name: numpy_helper.to_array(t) for t in model.graph.initializer}


def find_sites(model, inputs):
    values = all_values(model, inputs)
    consumers = collections.defaultdict(list)
    for node in model.graph.node:
        for name in node.input:
            consumers[name].append(node)
    producers, sites = dict.fromkeys(inputs), []
    for node in model.graph.node:
        if node.op_type != "Shape" and any(name in producers for name in node.input):
            producers |= dict.fromkeys(node.output, node)
        output = values[node.output[0]]
        if (
            node.op_type not in WITHOUT_KERNEL + SETS_OWN_TYPE
            and len(node.output) == 1
            and all(node.input)
            and output.dtype.name in NUMBERS
            and output.size >= FEWEST_ELEMENTS
        ):
            arrays = [values[name] for name in node.input]
            before = [producers.get(name) for name in node.input]
            sites.append(Site(node, arrays, output, before, consumers[node.output[0]]))
    return sites


def find_fusions(model, sites):
    """Lists each fusion's places, as a site and the input that the fused kernel never stores."""
    uses = collections.Counter(name for node in model.graph.node for name in node.input)
    places = collections.defaultdict(list)
    for site in sites:
        for index, producer in enumerate(site.producers):
            if producer is None or uses[site.node.input[index]] > 1:
                continue
            for name, (firsts, seconds) in FUSIONS.items():
                if producer.op_type in firsts and site.op in seconds:
                    places[name].append((site, index))
    return places
