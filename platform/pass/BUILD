load("//tools/build:cc.bzl", "cc_module")

package(default_visibility = ["//:internal"])

cc_module(
    name = "pass",
    srcs = ["pass.cc"],
    hdrs = ["pass.h"],
    deps = [
        "//platform/host",
        "//platform/ir:graph",
        "//platform/onnx:schema",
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
        "//platform/ir:writer",
        "//platform/onnx:inference",
        "//platform/onnx:randomness",
    ],
)

cc_module(
    name = "declared_shapes",
    srcs = ["declared_shapes.cc"],
    hdrs = ["declared_shapes.h"],
    deps = [
        ":rewrite",
        "//platform/onnx:inference",
        "//platform/onnx:rounded_size",
    ],
)

cc_module(
    name = "rewrite",
    srcs = ["rewrite.cc"],
    hdrs = ["rewrite.h"],
    visibility = ["//visibility:private"],
    deps = [
        ":pass",
        "//platform/onnx:randomness",
        "//platform/onnx:schema",
    ],
)
