load("//tools/build:cc.bzl", "cc_module")

package(default_visibility = ["//platform:graph_users"])

cc_module(
    name = "pass",
    srcs = [
        "pass.cc",
        "pass_checks.cc",
        "trial_runs.cc",
    ],
    hdrs = [
        "pass.h",
        "pass_checks.h",
        "trial_runs.h",
    ],
    implementation_deps = ["//platform/base:text"],
    joined = True,
    deps = [
        "//platform/graph/host",
        "//platform/graph/ir:graph",
        "//platform/graph/onnx:schema",
    ],
)

cc_module(
    name = "pattern",
    srcs = [
        "outer_constants.cc",
        "pattern.cc",
        "pattern_matching.cc",
    ],
    hdrs = [
        "outer_constants.h",
        "pattern.h",
        "pattern_state.h",
    ],
    implementation_deps = [
        "//platform/base:text",
        "//platform/graph/onnx:schema",
    ],
    joined = True,
    deps = [
        "//platform/graph/dsl:types",
        "//platform/graph/ir:editor",
    ],
)

cc_module(
    name = "control_order",
    srcs = ["control_order.cc"],
    hdrs = ["control_order.h"],
    deps = ["//platform/graph/ir:graph"],
)
