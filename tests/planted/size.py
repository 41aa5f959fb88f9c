"""Measures a bug at its own node, with no help from Assay."""

import numpy as np
from backend import Compiled
from bugs import faulty_nodes
from onnx import ValueInfoProto, helper


def run_alone(nodes, site, model):
    feeds = dict(zip(site.node.input, site.inputs, strict=True))
    inputs = [
        helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
        for name, x in feeds.items()
    ]
    graph = helper.make_graph(nodes, "alone", inputs, [ValueInfoProto(name=site.node.output[0])])
    alone = helper.make_model(graph, opset_imports=model.opset_import, ir_version=model.ir_version)
    return Compiled(alone, 0).run(list(feeds.values()))[0]


def units_apart(right, wrong):
    """The largest difference: in steps for integers, and else in units in the last place.

    An element that cancels has tiny units, so none counts as smaller than the median.
    """
    changed = right != wrong
    if not changed.any():
        return 0.0
    exact = right.astype(np.float64)
    difference = np.abs(wrong[changed].astype(np.float64) - exact[changed])
    if right.dtype.kind != "f":
        return float(difference.max())
    if not np.isfinite(difference).all():
        return float("inf")
    info = np.finfo(right.dtype)
    floor = max(np.median(np.abs(exact)), float(info.smallest_normal))
    units = np.exp2(np.floor(np.log2(np.maximum(np.abs(exact[changed]), floor))) - info.nmant)
    return float((difference / units).max())


def bug_size(bug, site, model):
    right = run_alone([site.node], site, model)
    return units_apart(right, run_alone(faulty_nodes(site.node, bug), site, model))
