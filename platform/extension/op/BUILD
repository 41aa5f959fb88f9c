load("//tools/build:cc.bzl", "cc_module", "cc_unit_test")

package(default_visibility = ["//platform:extension_users"])

cc_module(
    name = "contexts",
    srcs = [
        "argument_table.cc",
        "contexts.cc",
        "kernel_memory.cc",
    ],
    hdrs = [
        "argument_table.h",
        "contexts.h",
        "kernel_memory.h",
    ],
    joined = True,
    deps = [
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
