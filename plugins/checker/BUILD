load("//tools/build:cc.bzl", "cc_module", "cc_plugin", "cc_unit_test")

package(default_visibility = ["//:outside_platform"])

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
        "//platform/extension/plugin:arithmetic",
        "//platform/extension/plugin:interfaces",
        "//platform/graph/onnx:randomness",
    ],
)

cc_module(
    name = "conduct",
    srcs = ["conduct.cc"],
    hdrs = ["conduct.h"],
    deps = [
        ":values",
        "//platform/graph/onnx:inference",
        "//platform/graph/onnx:randomness",
    ],
)

cc_plugin(
    name = "assay_checkers.so",
    srcs = ["plugin.cc"],
    deps = [
        ":conduct",
        ":values",
        "//platform/extension/plugin",
    ],
)

cc_unit_test(
    name = "values_test",
    deps = [
        ":values",
        "//platform/base:expect_error",
        "//platform/graph/ir:writer",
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
        "//platform/extension/device:format",
        "//platform/graph/dsl",
        "//platform/graph/onnx:operators",
        "//platform/kit/gtest:execution",
        "//platform/kit/gtest:make_matcher",
    ],
)
