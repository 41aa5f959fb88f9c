load("//tools/build:cc.bzl", "cc_module", "cc_plugin", "cc_unit_test")

package(default_visibility = ["//:internal"])

cc_module(
    name = "values",
    srcs = [
        "compare.cc",
        "spread.cc",
        "values.cc",
    ],
    hdrs = [
        "compare.h",
        "spread.h",
        "values.h",
    ],
    hot = True,
    joined = True,
    deps = [
        "//platform/base:text",
        "//platform/onnx:randomness",
        "//platform/plugin:arithmetic",
        "//platform/plugin:interfaces",
    ],
)

cc_module(
    name = "conduct",
    srcs = ["conduct.cc"],
    hdrs = ["conduct.h"],
    deps = [
        ":values",
        "//platform/onnx:inference",
        "//platform/onnx:randomness",
    ],
)

cc_plugin(
    name = "assay_checkers.so",
    srcs = ["plugin.cc"],
    deps = [
        ":conduct",
        ":values",
        "//platform/plugin",
    ],
)

cc_unit_test(
    name = "values_test",
    deps = [
        ":values",
        "//platform/base:expect_error",
        "//platform/ir:writer",
    ],
)

cc_module(
    name = "kit",
    testonly = True,
    srcs = [
        "equality.cc",
        "graph_view.cc",
        "inferred_types.cc",
        "log_matchers.cc",
        "summary.cc",
        "topology.cc",
        "value_matchers.cc",
    ],
    hdrs = [
        "graph_matchers.h",
        "graph_view.h",
        "log_matchers.h",
        "value_matchers.h",
    ],
    joined = True,
    deps = [
        ":values",
        "//platform/device:format",
        "//platform/dsl",
        "//platform/gtest:execution",
        "//platform/gtest:make_matcher",
        "//platform/onnx:operators",
    ],
)
