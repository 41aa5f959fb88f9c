load("//tools/build:cc.bzl", "TEST_COPTS", "cc_module", "cc_plugin", "cc_unit_test")
load("//tools/build:defs.bzl", "assay_cc_test")

package(default_visibility = ["//:outside_platform"])

cc_module(
    name = "widening",
    srcs = ["widening.cc"],
    hdrs = ["widening.h"],
    # Every weight passes through here, and -O2 does not vectorise loops of unknown length.
    copts = ["-O3"],
    hot = True,
    visibility = [":__subpackages__"],
    deps = ["//platform/graph/ir:value"],
)

cc_module(
    name = "call",
    srcs = [
        "array.cc",
        "call.cc",
        "layout.cc",
    ],
    hdrs = [
        "array.h",
        "call.h",
        "layout.h",
        "require.h",
    ],
    hot = True,
    implementation_deps = [
        ":widening",
        "//platform/base:limits",
    ],
    joined = True,
    visibility = [":__subpackages__"],
    deps = [
        "//platform/base:error",
        "//platform/graph/ir:graph",
        "//platform/graph/ir:value",
    ],
)

cc_module(
    name = "packed_weights",
    srcs = ["packed_weights.cc"],
    hdrs = ["packed_weights.h"],
    copts = ["-O3"],
    hot = True,
    visibility = [":__subpackages__"],
    deps = [":call"],
)

cc_module(
    name = "interpreter",
    srcs = [
        "interpreter.cc",
        "plan.cc",
        "slices.cc",
    ],
    hdrs = [
        "interpreter.h",
        "plan.h",
        "slices.h",
    ],
    implementation_deps = [
        ":packed_weights",
        "//platform/base:limits",
    ],
    joined = True,
    deps = [
        ":call",
        "//backends/reference/kernels",
        "//platform/graph/host",
        "//platform/graph/ir:graph",
        "//platform/graph/ir:value",
        "//platform/graph/onnx:schema",
        "//plugins/operator:records",
    ],
)

cc_module(
    name = "rounding",
    srcs = [
        "input_loss.cc",
        "open_results.cc",
        "rounded_run.cc",
        "rounding.cc",
        "spelled_variances.cc",
    ],
    hdrs = [
        "input_loss.h",
        "open_results.h",
        "operands.h",
        "precision.h",
        "rounded_run.h",
        "rounding.h",
        "spelled_variances.h",
    ],
    hot = True,
    joined = True,
    deps = [
        ":interpreter",
        "//backends/reference/kernels",
        "//platform/base:random",
        "//platform/extension/plugin:arithmetic",
        "//plugins/operator:records",
    ],
)

cc_module(
    name = "backend",
    srcs = ["backend.cc"],
    hdrs = ["backend.h"],
    deps = [
        ":interpreter",
        ":rounding",
        "//backends/reference/kernels:product",
        "//platform/base:text",
        "//platform/extension/plugin:interfaces",
    ],
)

cc_plugin(
    name = "assay_backend_reference.so",
    srcs = ["plugin.cc"],
    deps = [
        ":backend",
        "//platform/extension/plugin",
    ],
)

cc_module(
    name = "testing",
    testonly = True,
    srcs = ["testing.cc"],
    hdrs = ["testing.h"],
    visibility = [":__subpackages__"],
    deps = [
        ":interpreter",
        "//platform/base:error",
        "//platform/graph/onnx:model",
        "@assay_deps//:gtest",
    ],
)

assay_cc_test(
    name = "backend_test",
    size = "small",
    copts = TEST_COPTS,
    shard_count = 1,
    deps = [
        ":interpreter",
        ":testing",
        "//platform/graph/onnx:schema",
    ],
)

cc_unit_test(
    name = "records_test",
    deps = [
        "//backends/reference/kernels",
        "//platform/base:text",
        "//platform/graph/contrib",
        "//plugins/operator:records",
    ],
)

cc_unit_test(
    name = "large_weights_test",
    deps = [
        ":interpreter",
        "//backends/reference/kernels:product",
        "//platform/base:random",
    ],
)
