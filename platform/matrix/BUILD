load("//tools/build:cc.bzl", "cc_module", "cc_unit_test")

package(default_visibility = ["//platform:matrix_users"])

cc_module(
    name = "matrix",
    srcs = [
        "axes.cc",
        "cell.cc",
        "filter.cc",
        "matrix.cc",
        "selector.cc",
        "start_order.cc",
        "test_cells.cc",
    ],
    hdrs = [
        "axes.h",
        "cell.h",
        "filter.h",
        "matrix.h",
        "selector.h",
        "start_order.h",
        "test_cells.h",
    ],
    implementation_deps = [
        "//platform/base:random",
        "//platform/graph/ir:value",
    ],
    joined = True,
    deps = [
        "//platform/base:error",
        "//platform/base:text",
        "//platform/cases:case_source",
    ],
)

cc_unit_test(
    name = "matrix_test",
    deps = [
        ":matrix",
        "//platform/base:expect_error",
        "//platform/base:random",
    ],
)

cc_module(
    name = "result",
    srcs = ["result.cc"],
    hdrs = ["result.h"],
    deps = [
        ":matrix",
        "//platform/extension/plugin:accuracy",
    ],
)
