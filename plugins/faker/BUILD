load("//tools/build:cc.bzl", "cc_module", "cc_plugin", "cc_unit_test")

package(default_visibility = ["//:outside_platform"])

cc_module(
    name = "random_inputs",
    srcs = [
        "attention_masks.cc",
        "compared_constants.cc",
        "dry_run.cc",
        "grouped_attention.cc",
        "input_limits.cc",
        "input_roles.cc",
        "input_sizes.cc",
        "kinks.cc",
        "other_ranges.cc",
        "random_inputs.cc",
        "token_rows.cc",
    ],
    hdrs = [
        "attention_masks.h",
        "compared_constants.h",
        "dry_run.h",
        "grouped_attention.h",
        "input_limits.h",
        "input_roles.h",
        "input_sizes.h",
        "kinks.h",
        "other_ranges.h",
        "random_inputs.h",
        "token_rows.h",
    ],
    implementation_deps = [
        "//backends/reference:interpreter",
        "//platform/graph/contrib",
    ],
    joined = True,
    deps = [
        ":draw",
        "//platform/base:text",
        "//platform/extension/plugin:interfaces",
        "//platform/graph/onnx:schema",
        "//plugins/operator:records",
    ],
)

cc_module(
    name = "draw",
    srcs = ["draw.cc"],
    hdrs = [
        "distribution.h",
        "draw.h",
    ],
    hot = True,
    deps = [
        "//platform/base:random",
        "//platform/graph/ir:value",
    ],
)

cc_module(
    name = "weights",
    srcs = ["weights.cc"],
    hdrs = ["weights.h"],
    deps = [
        ":draw",
        "//platform/graph/onnx:schema",
        "//plugins/operator:records",
    ],
)

cc_plugin(
    name = "assay_fakers.so",
    srcs = ["plugin.cc"],
    deps = [
        ":random_inputs",
        ":weights",
        "//platform/extension/plugin",
        "//plugins/faker/graphs",
    ],
)

cc_unit_test(
    name = "random_inputs_test",
    deps = [
        ":random_inputs",
        "//platform/base:expect_error",
    ],
)

cc_unit_test(
    name = "suitable_inputs_test",
    deps = [
        ":random_inputs",
        "//backends/reference:interpreter",
        "//platform/base:expect_error",
    ],
)

cc_module(
    name = "kit",
    testonly = True,
    srcs = [
        "context_faker.cc",
        "file_faker.cc",
        "tensor_faker.cc",
    ],
    hdrs = [
        "context_faker.h",
        "file_faker.h",
        "tensor_faker.h",
    ],
    implementation_deps = [
        "//platform/base:files",
        "//platform/extension/device:runtime",
        "//platform/extension/op:format_conversions",
        "//platform/graph/host:binding",
        "//platform/graph/onnx:model",
        "//platform/graph/pass:control_order",
        "//platform/kit/gtest:execution",
    ],
    joined = True,
    deps = [
        ":draw",
        ":weights",
        "//platform/extension/device:format",
        "//platform/extension/op:op_def",
    ],
)
