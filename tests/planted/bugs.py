"""The kinds of bug. Each is a test of where it fits, and a rewrite of one node."""

import math
import random
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from onnx import NodeProto, helper, numpy_helper

PRODUCTS = ("MatMul", "Gemm", "Conv", "ConvTranspose")
NORMALISATIONS = ("LayerNormalization", "BatchNormalization")
# The index of each operator's zero point, and of its bias.
ZERO_POINT = {"QuantizeLinear": 2, "DequantizeLinear": 2, "MatMulInteger": 2, "ConvInteger": 2}
BIAS = {"Conv": 2, "ConvTranspose": 2, "Gemm": 2, "LayerNormalization": 2, "BatchNormalization": 2}
LARGEST_RELATIVE_ERROR = 1 / 8
LARGEST_INTEGER_ERROR = 32


class Tensor(NamedTuple):
    dtype: str
    shape: list[int]


class Bug(NamedTuple):
    kind: str
    # Decides all that the kind leaves open, such as the channel and the size of the error.
    seed: int
    inputs: list[Tensor]
    output: Tensor
    # If it is set, the bug exists only while this input of the node stays inside the graph.
    fused_input: int | None = None


class Site(NamedTuple):
    """A node, with the values that it had in a correct run, and its neighbours."""

    node: NodeProto
    inputs: list[np.ndarray]
    output: np.ndarray
    # For each input, the node that computes it from the model's inputs, or None.
    producers: list[NodeProto | None]
    consumers: list[NodeProto]

    @property
    def op(self):
        return self.node.op_type

    @property
    def is_float(self):
        return self.output.dtype.kind == "f"


class Rewrite:
    """Collects the nodes that take the place of one. Floats are float32 in between."""

    def __init__(self, node, bug):
        self.original, self.bug = node, bug
        self.random = random.Random(bug.seed)
        self.nodes = []
        self.shape = bug.output.shape
        self.is_float = bug.output.dtype.startswith("float")
        self.attributes = {a.name: helper.get_attribute_value(a) for a in node.attribute}
        self.inputs = [
            self.cast(name, "float32") if tensor.dtype == "float16" else name
            for name, tensor in zip(node.input, bug.inputs, strict=True)
        ]

    def add(self, op, *inputs, **attributes):
        name = f"{self.original.output[0]}.step{len(self.nodes)}"
        self.nodes.append(helper.make_node(op, inputs, [name], **attributes))
        return name

    def constant(self, value, dtype="float32"):
        return self.add("Constant", value=numpy_helper.from_array(np.array(value, dtype)))

    def cast(self, x, dtype):
        return self.add("Cast", x, to=helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))

    def compute(self):
        """The node's own operator, on the inputs and attributes as they now are."""
        return self.add(self.original.op_type, *self.inputs, **self.attributes)

    def log_uniform(self, low, high):
        return math.exp(self.random.uniform(math.log(low), math.log(high)))

    def relative_error(self):
        """From one unit in the last place upward, with each order of magnitude as likely."""
        unit = np.finfo(self.bug.output.dtype if self.is_float else "float16").eps
        return self.random.choice((-1, 1)) * self.log_uniform(unit, LARGEST_RELATIVE_ERROR)

    def damage(self, y, where):
        """Scales floats, and shifts integers, where a mask is set."""
        if self.is_float:
            return self.add("Mul", y, self.constant(1 + where * self.relative_error()))
        steps = self.random.choice((-1, 1)) * round(self.log_uniform(1, LARGEST_INTEGER_ERROR))
        shifted = self.add("Add", self.cast(y, "int32"), self.constant(where * steps, "int32"))
        limits = np.iinfo(self.bug.output.dtype)
        bounds = [self.constant(limit, "int32") for limit in (limits.min, limits.max)]
        return self.add("Clip", shifted, *bounds)

    def round_to_bits(self, x, bits):
        """Veltkamp's split, which no optimiser takes for a pair of casts that cancel."""
        wide = self.add("Mul", x, self.constant(2 ** (24 - bits) + 1))
        return self.add("Sub", wide, self.add("Sub", wide, x))


def along(axis, shape, values):
    """Shapes the values so that they broadcast along one axis."""
    return np.reshape(values, [-1] + [1] * (len(shape) - 1 - axis % len(shape)))


def one_channel_off(r):
    axis = 1 if len(r.shape) == 4 else -1
    chosen = np.arange(r.shape[axis]) == r.random.randrange(r.shape[axis])
    return r.damage(r.compute(), along(axis, r.shape, chosen))


def one_element_off(r):
    count = math.prod(r.shape)
    return r.damage(r.compute(), (np.arange(count) == r.random.randrange(count)).reshape(r.shape))


def scale_off(r):
    if r.is_float:
        return r.damage(r.compute(), np.array(True))
    r.inputs[1] = r.add("Mul", r.inputs[1], r.constant(1 + r.relative_error()))
    return r.compute()


def swapped_elements(r):
    order = np.arange(math.prod(r.shape))
    first = r.random.randrange(len(order) - 1)
    order[[first, first + 1]] = first + 1, first
    flat = r.add("Reshape", r.compute(), r.constant([-1], "int64"))
    return r.add("Gather", flat, r.constant(order.reshape(r.shape), "int64"))


def unwritten_tail(r):
    count = math.prod(r.shape)
    written = (np.arange(count) < count - r.random.randint(1, 7)).reshape(r.shape)
    return r.add("Mul", r.compute(), r.constant(written))


def lost_low_bits(r):
    digits = np.finfo(r.bug.output.dtype).nmant + 1
    return r.round_to_bits(r.compute(), digits - r.random.randint(1, digits // 2))


def products_in_bits(bits):
    def rewrite(r):
        r.inputs[:2] = [r.round_to_bits(x, bits) for x in r.inputs[:2]]
        return r.compute()

    return rewrite


def products_in_float16(r):
    r.inputs[:2] = [r.cast(r.cast(x, "float16"), "float32") for x in r.inputs[:2]]
    return r.round_to_bits(r.compute(), 11)


def tanh_for_erf(r):
    # GELU's usual approximation, written for an argument that is already divided by the root of 2.
    x, slope = r.inputs[0], 2 / math.sqrt(math.pi)
    square = r.add("Mul", r.add("Mul", x, x), r.constant(2 * 0.044715 * slope))
    return r.add("Tanh", r.add("Mul", x, r.add("Add", square, r.constant(slope))))


def wrong_epsilon(r):
    r.attributes["epsilon"] = r.random.choice((1e-12, 1e-6, 1e-5, 1e-3))
    return r.compute()


def dropped_mask(r):
    kept = np.arange(r.shape[1]) != r.random.randrange(r.shape[1])
    heads = r.random.choice((kept, np.zeros_like(kept)))
    r.inputs[1] = r.add("Mul", r.inputs[1], r.constant(along(1, r.shape, heads)))
    return r.compute()


def dropped_bias(r):
    ranks = [len(tensor.shape) for tensor in r.bug.inputs]
    index = BIAS.get(r.original.op_type) or ranks.index(1)
    (count,) = r.bug.inputs[index].shape
    kept = np.arange(count) < r.random.choice((0, count - 1))
    r.inputs[index] = r.add("Mul", r.inputs[index], r.constant(kept))
    return r.compute()


def wrong_zero_point(r):
    index = ZERO_POINT[r.original.op_type]
    shifted = r.add("Add", r.cast(r.inputs[index], "int32"), r.constant(1, "int32"))
    r.inputs[index] = r.cast(shifted, r.bug.inputs[index].dtype)
    return r.compute()


def rounding_toward_zero(r):
    x, scale = r.inputs[:2]
    steps = r.add("Div", x, scale)
    whole = r.add("Mul", r.add("Sign", steps), r.add("Floor", r.add("Abs", steps)))
    r.inputs[0] = r.add("Mul", whole, scale)
    return r.compute()


def dropped_tail_of_sum(r):
    shape, op = r.bug.inputs[0].shape, r.original.op_type
    axis = 1 if op.startswith("Conv") else -1
    kept = along(axis, shape, np.arange(shape[axis]) < shape[axis] - 1)
    nothing = r.inputs[2] if op.endswith("Integer") else r.constant(0)
    r.inputs[0] = r.add("Where", r.constant(kept, "bool"), r.inputs[0], nothing)
    return r.compute()


def wrong_padding(r):
    top, left, bottom, right = r.attributes.pop("pads")
    pads = r.constant([0, 0, top, left, 0, 0, bottom, right], "int64")
    r.inputs[0] = r.add("Pad", r.inputs[0], pads, mode=r.random.choice(("edge", "reflect")))
    return r.compute()


def wrong_softmax_axis(r):
    r.attributes["axis"] = -2
    return r.compute()


def anywhere(site):
    return True


def is_product(site):
    return site.op in PRODUCTS


def is_float32_product(site):
    return is_product(site) and site.output.dtype == np.float32


def is_sum(site):
    others = ("MatMulInteger", "ConvInteger", "ReduceMean", "GlobalAveragePool")
    return is_product(site) or site.op in others


def adds_mask(site):
    return site.op == "Add" and any(node.op_type == "Softmax" for node in site.consumers)


def adds_bias(site):
    if site.op == "Add":
        return sorted(x.ndim == 1 for x in site.inputs) == [False, True]
    return site.op in BIAS and len(site.inputs) > BIAS[site.op]


def has_zero_point(site):
    return site.op in ZERO_POINT and len(site.inputs) > ZERO_POINT[site.op]


def is_padded(site):
    pads = [a.ints for a in site.node.attribute if a.name == "pads"]
    return site.op in ("Conv", "ConvInteger") and any(map(any, pads))


def can_lose_bits(site):
    # Splitting the lowest float, which masks hold, would overflow.
    return site.is_float and float(np.abs(site.output).max()) < 1e30


class Kind(NamedTuple):
    fits: Callable[[Site], bool]
    rewrite: Callable[[Rewrite], str]


KINDS = {
    "one_channel_off": Kind(anywhere, one_channel_off),
    "one_element_off": Kind(anywhere, one_element_off),
    "scale_off": Kind(lambda site: site.is_float or site.op == "QuantizeLinear", scale_off),
    "swapped_elements": Kind(anywhere, swapped_elements),
    "unwritten_tail": Kind(lambda site: site.is_float, unwritten_tail),
    "lost_low_bits": Kind(can_lose_bits, lost_low_bits),
    "products_in_float16": Kind(is_float32_product, products_in_float16),
    "products_in_bfloat16": Kind(is_product, products_in_bits(8)),
    "products_in_tf32": Kind(is_float32_product, products_in_bits(11)),
    "tanh_for_erf": Kind(lambda site: site.op == "Erf", tanh_for_erf),
    "wrong_epsilon": Kind(lambda site: site.op in NORMALISATIONS, wrong_epsilon),
    "dropped_mask": Kind(adds_mask, dropped_mask),
    "dropped_bias": Kind(adds_bias, dropped_bias),
    "wrong_zero_point": Kind(has_zero_point, wrong_zero_point),
    "rounding_toward_zero": Kind(lambda site: site.op == "QuantizeLinear", rounding_toward_zero),
    "dropped_tail_of_sum": Kind(is_sum, dropped_tail_of_sum),
    "wrong_padding": Kind(is_padded, wrong_padding),
    "wrong_softmax_axis": Kind(lambda site: site.op == "Softmax", wrong_softmax_axis),
}


def faulty_nodes(node, bug):
    """The nodes that compute the node's output with the bug."""
    r = Rewrite(node, bug)
    r.cast(KINDS[bug.kind].rewrite(r), bug.output.dtype)
    r.nodes[-1].output[0] = node.output[0]
    return r.nodes
