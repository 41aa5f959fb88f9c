load("//tools/build:cc.bzl", "cc_module", "cc_plugin", "cc_unit_test")

package(default_visibility = ["//:outside_platform"])

cc_module(
    name = "compare",
    srcs = [
        "compare.cc",
        "figures.cc",
    ],
    hdrs = [
        "compare.h",
        "figures.h",
    ],
    hot = True,
    joined = True,
    deps = [
        "//platform/base:text",
        "//platform/extension/plugin:interfaces",
    ],
)

cc_module(
    name = "part_judge",
    srcs = [
        "part_judge.cc",
        "saturation.cc",
        "spread.cc",
        "within_bounds.cc",
    ],
    hdrs = [
        "part_judge.h",
        "saturation.h",
        "spread.h",
        "within_bounds.h",
    ],
    hot = True,
    joined = True,
    deps = [
        ":compare",
        "//backends/reference/bounds",
    ],
)

cc_module(
    name = "layer_check",
    srcs = [
        "exposure.cc",
        "layer_check.cc",
        "traced_graph.cc",
    ],
    hdrs = [
        "exposure.h",
        "layer_check.h",
        "traced_graph.h",
    ],
    joined = True,
    deps = [":part_judge"],
)

cc_module(
    name = "values",
    srcs = [
        "graph_judge.cc",
        "shared_cache.cc",
        "values.cc",
    ],
    hdrs = [
        "graph_judge.h",
        "shared_cache.h",
        "values.h",
    ],
    joined = True,
    deps = [
        ":layer_check",
        "//platform/graph/onnx:schema",
    ],
)

cc_module(
    name = "conduct",
    srcs = ["conduct.cc"],
    hdrs = ["conduct.h"],
    deps = [
        ":compare",
        "//platform/graph/onnx:schema",
    ],
)

cc_module(
    name = "similar",
    srcs = [
        "similar.cc",
        "similar_layers.cc",
        "similar_original.cc",
        "similar_thresholds.cc",
    ],
    hdrs = [
        "similar.h",
        "similar_layers.h",
        "similar_original.h",
        "similar_thresholds.h",
    ],
    joined = True,
    deps = [
        ":compare",
        "//backends/reference:interpreter",
        "//platform/base:files",
        "//platform/graph/onnx:model",
        "//platform/graph/onnx:schema",
    ],
)

cc_unit_test(
    name = "similar_test",
    deps = [
        ":similar",
        "//platform/base:expect_error",
    ],
)

cc_plugin(
    name = "assay_checkers.so",
    srcs = ["plugin.cc"],
    deps = [
        ":conduct",
        ":similar",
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
    name = "simulated_backend",
    testonly = True,
    srcs = ["simulated_backend.cc"],
    hdrs = ["simulated_backend.h"],
    visibility = ["//visibility:private"],
    deps = [":values"],
)

cc_unit_test(
    name = "rounding_test",
    srcs = [
        "derived_bounds_test.cc",
        "layer_check_test.cc",
        "packed_weights_test.cc",
        "shared_cache_test.cc",
    ],
    deps = [":simulated_backend"],
)

cc_module(
    name = "kit",
    testonly = True,
    srcs = [
        "contents.cc",
        "equality.cc",
        "graph_view.cc",
        "inferred_types.cc",
        "log_matchers.cc",
        "spelling.cc",
        "summary.cc",
        "topology.cc",
        "value_matchers.cc",
    ],
    hdrs = [
        "graph_matchers.h",
        "graph_view.h",
        "log_matchers.h",
        "spelling.h",
        "value_matchers.h",
    ],
    joined = True,
    deps = [
        ":compare",
        "//platform/extension/device:format",
        "//platform/extension/plugin:registry",
        "//platform/graph/dsl",
        "//platform/graph/onnx:schema",
        "//platform/graph/pass:pattern",
        "//platform/kit/gtest:execution",
        "//platform/kit/gtest:make_matcher",
    ],
)
