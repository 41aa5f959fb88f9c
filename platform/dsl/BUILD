load("//tools/build:cc.bzl", "cc_module")

package(default_visibility = ["//:internal"])

cc_module(
    name = "dsl",
    srcs = [
        "builder.cc",
        "checked_node.cc",
        "graph_def.cc",
        "types.cc",
        "values.cc",
    ],
    hdrs = [
        "builder.h",
        "checked_node.h",
        "graph_def.h",
        "types.h",
        "values.h",
    ],
    implementation_deps = [
        "//platform/base:text",
        "//platform/host:binding",
        "//platform/onnx:inference",
        "//platform/onnx:model",
        "//platform/onnx:operators",
        "//platform/onnx:schema",
    ],
    joined = True,
    deps = ["//platform/ir:graph"],
)
