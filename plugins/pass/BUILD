load("//tools/build:cc.bzl", "cc_module", "cc_plugin")

package(default_visibility = ["//:outside_platform"])

cc_plugin(
    name = "assay_passes.so",
    srcs = ["plugin.cc"],
    deps = [
        ":standard_passes",
        "//platform/extension/plugin",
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
        ":rewrite",
        ":transparency",
        "//platform/graph/contrib",
        "//platform/graph/ir:writer",
        "//platform/graph/onnx:schema",
        "//platform/graph/pass",
    ],
)

cc_module(
    name = "declared_shapes",
    srcs = ["declared_shapes.cc"],
    hdrs = ["declared_shapes.h"],
    deps = [
        ":transparency",
        "//platform/graph/onnx:rounded_size",
        "//platform/graph/onnx:schema",
    ],
)

cc_module(
    name = "transparency",
    srcs = ["transparency.cc"],
    hdrs = ["transparency.h"],
    visibility = ["//visibility:private"],
    deps = [
        "//platform/graph/onnx:schema",
        "//platform/graph/pass",
    ],
)

cc_module(
    name = "rewrite",
    srcs = ["rewrite.cc"],
    hdrs = ["rewrite.h"],
    implementation_deps = [
        ":declared_shapes",
        ":transparency",
        "//platform/base:text",
        "//platform/graph/onnx:schema",
    ],
    deps = [
        "//platform/graph/pass",
        "//platform/graph/pass:pattern",
    ],
)
