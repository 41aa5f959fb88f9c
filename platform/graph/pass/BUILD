load("//tools/build:cc.bzl", "cc_module")

package(default_visibility = ["//platform:graph_users"])

cc_module(
    name = "pass",
    srcs = ["pass.cc"],
    hdrs = ["pass.h"],
    deps = [
        "//platform/graph/host",
        "//platform/graph/ir:graph",
        "//platform/graph/onnx:schema",
    ],
)

cc_module(
    name = "standard_passes",
    srcs = [
        "eliminate.cc",
        "expand_functions.cc",
        "fold_batch_norm.cc",
        "fold_constants.cc",
        "split_grouped_conv.cc",
        "standard_passes.cc",
    ],
    hdrs = ["standard_passes.h"],
    joined = True,
    deps = [
        ":declared_shapes",
        ":pass",
        ":rewrite",
        "//platform/graph/ir:writer",
        "//platform/graph/onnx:inference",
        "//platform/graph/onnx:randomness",
    ],
)

cc_module(
    name = "declared_shapes",
    srcs = ["declared_shapes.cc"],
    hdrs = ["declared_shapes.h"],
    deps = [
        ":rewrite",
        "//platform/graph/onnx:inference",
        "//platform/graph/onnx:rounded_size",
    ],
)

cc_module(
    name = "rewrite",
    srcs = ["rewrite.cc"],
    hdrs = ["rewrite.h"],
    visibility = ["//visibility:private"],
    deps = [
        ":pass",
        "//platform/graph/onnx:randomness",
        "//platform/graph/onnx:schema",
    ],
)
