"""Draws bugs at random, and writes a case for each."""

import collections
import shutil
from pathlib import Path
from typing import NamedTuple

import onnx
from bugs import KINDS, Bug, Tensor
from sites import find_fusions, find_sites
from size import bug_size

DATA_SET = "test_data_set_0"


class Model:
    def __init__(self, folder: Path):
        self.folder = folder
        self.proto = onnx.load(folder / "model.onnx")
        inputs = {}
        for index, value in enumerate(self.proto.graph.input):
            tensor = onnx.load_tensor(folder / DATA_SET / f"input_{index}.pb")
            inputs[value.name] = onnx.numpy_helper.to_array(tensor)
        self.sites = find_sites(self.proto, inputs)
        self.fusions = find_fusions(self.proto, self.sites)
        self.type = folder.name.rpartition("_")[2]

    def write_case(self, folder, renamed):
        """Writes a copy in which some values have other names."""
        copy = onnx.ModelProto()
        copy.CopyFrom(self.proto)
        for node in copy.graph.node:
            node.input[:] = [renamed.get(name, name) for name in node.input]
            node.output[:] = [renamed.get(name, name) for name in node.output]
        for value in [*copy.graph.output, *copy.graph.value_info]:
            value.name = renamed.get(value.name, value.name)
        shutil.copytree(self.folder / DATA_SET, folder / DATA_SET)
        onnx.save(copy, folder / "model.onnx")


class Drawn(NamedTuple):
    model: Model
    node: onnx.NodeProto
    bug: Bug
    size: float


def group_places(models, fused):
    """Groups places by kind of bug, or of fusion, so that the rare ones are drawn as often."""
    groups = collections.defaultdict(list)
    for model in models:
        if fused:
            for name, places in model.fusions.items():
                groups[name] += [
                    (model, site, kind, index)
                    for site, index in places
                    for kind in KINDS
                    if KINDS[kind].fits(site)
                ]
        else:
            for kind, (fits, _) in KINDS.items():
                groups[kind] += [(model, site, kind, None) for site in model.sites if fits(site)]
    return [places for places in groups.values() if places]


def describe(array):
    return Tensor(array.dtype.name, list(array.shape))


def draw_bugs(models, count, random, fused=False):
    groups, drawn = group_places(models, fused), {}
    while len(drawn) < count:
        model, site, kind, fused_input = random.choice(random.choice(groups))
        inputs = [describe(x) for x in site.inputs]
        bug = Bug(kind, random.getrandbits(32), inputs, describe(site.output), fused_input)
        if size := bug_size(bug, site, model.proto):
            # A kind with few places would otherwise give the same bug many times.
            identity = (model.folder, site.node.output[0], kind, size)
            drawn.setdefault(identity, Drawn(model, site.node, bug, size))
    return list(drawn.values())
