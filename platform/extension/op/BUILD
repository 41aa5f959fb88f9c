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
        ":block_kernel",
        ":contexts",
        "//platform/extension/device:format",
        "//platform/graph/dsl",
        "//platform/graph/onnx:schema",
    ],
)

cc_unit_test(
    name = "op_def_test",
    deps = [
        ":block_kernel",
        ":op_def",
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

cc_module(
    name = "block_kernel",
    srcs = [
        "block_context.cc",
        "block_kernel.cc",
        "global_data.cc",
    ],
    hdrs = [
        "block_context.h",
        "block_kernel.h",
        "global_data.h",
    ],
    implementation_deps = [
        "//platform/extension/device:format",
        "//platform/graph/onnx:schema",
    ],
    joined = True,
    deps = [
        ":contexts",
        "//platform/extension/device:block_runner",
    ],
)

cc_module(
    name = "format_conversions",
    srcs = ["format_conversions.cc"],
    hdrs = ["format_conversions.h"],
    implementation_deps = [
        ":block_kernel",
        "//platform/extension/device:format",
    ],
    deps = ["//platform/graph/pass"],
)
