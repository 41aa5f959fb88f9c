load("//tools/build:cc.bzl", "cc_module", "cc_unit_test")

package(default_visibility = ["//platform:extension_users"])

cc_module(
    name = "argument_table",
    srcs = ["argument_table.cc"],
    hdrs = ["argument_table.h"],
    deps = [
        "//platform/base:error",
        "//platform/graph/ir:graph",
    ],
)

cc_module(
    name = "contexts",
    srcs = [
        "contexts.cc",
        "kernel_memory.cc",
    ],
    hdrs = [
        "contexts.h",
        "kernel_memory.h",
    ],
    joined = True,
    deps = [
        ":argument_table",
        "//platform/base:text",
        "//platform/graph/host",
        "//platform/graph/ir:graph",
    ],
)

cc_module(
    name = "op_def",
    srcs = ["op_def.cc"],
    hdrs = ["op_def.h"],
    deps = [
        ":contexts",
        "//platform/graph/dsl",
        "//platform/graph/onnx:inference",
    ],
)

cc_unit_test(
    name = "argument_table_test",
    deps = [
        ":contexts",
        "//platform/base:expect_error",
        "//platform/base:random",
    ],
)
