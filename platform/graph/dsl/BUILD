load("//tools/build:cc.bzl", "cc_module", "cc_unit_test")

package(default_visibility = ["//platform:graph_users"])

cc_module(
    name = "dsl",
    srcs = [
        "builder.cc",
        "checked_node.cc",
        "graph_def.cc",
    ],
    hdrs = [
        "builder.h",
        "checked_node.h",
        "graph_def.h",
    ],
    implementation_deps = [
        "//platform/base:text",
        "//platform/graph/host:binding",
        "//platform/graph/onnx:model",
        "//platform/graph/onnx:schema",
    ],
    joined = True,
    deps = [
        ":types",
        ":values",
        "//platform/graph/ir:graph",
    ],
)

# On its own, since the runner retypes graphs too.
cc_module(
    name = "values",
    srcs = ["values.cc"],
    hdrs = ["values.h"],
    implementation_deps = [
        "//platform/base:text",
        "//platform/graph/onnx:schema",
    ],
    deps = ["//platform/graph/ir:graph"],
)

cc_unit_test(
    name = "values_test",
    deps = [
        ":values",
        "//platform/graph/ir:graph",
        "//platform/graph/onnx:model",
    ],
)

cc_module(
    name = "types",
    srcs = ["types.cc"],
    hdrs = ["types.h"],
    deps = ["//platform/graph/ir:graph"],
)
