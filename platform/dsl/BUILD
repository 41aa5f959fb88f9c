load("//tools/build:cc.bzl", "cc_module")

package(default_visibility = ["//:internal"])

cc_module(
    name = "dsl",
    srcs = [
        "builder.cc",
        "checked_node.cc",
        "graph_def.cc",
        "types.cc",
    ],
    hdrs = [
        "builder.h",
        "checked_node.h",
        "graph_def.h",
        "types.h",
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
    deps = [
        ":values",
        "//platform/ir:graph",
    ],
)

# On its own, since the runner retypes graphs too.
cc_module(
    name = "values",
    srcs = ["values.cc"],
    hdrs = ["values.h"],
    implementation_deps = [
        "//platform/base:text",
        "//platform/onnx:inference",
        "//platform/onnx:operators",
    ],
    deps = ["//platform/ir:graph"],
)
