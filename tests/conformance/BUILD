load("//tools/build:cc.bzl", "TEST_COPTS", "cc_module", "cc_unit_test")
load("//tools/build:defs.bzl", "assay_cc_test")

cc_unit_test(
    name = "suites_test",
    size = "large",
    data = ["//backends/onnxruntime:known_failures.toml"],
    shard_count = 2,
    deps = [
        ":support_page",
        "//tests:assay_process",
    ],
)

# The levels between, which .ci/full runs.
cc_unit_test(
    name = "slow_suites_test",
    size = "large",
    srcs = ["suites_test.cc"],
    local_defines = ["ASSAY_SLOW_SUITES"],
    shard_count = 2,
    tags = ["manual"],
    deps = [
        ":support_page",
        "//tests:assay_process",
    ],
)

cc_module(
    name = "support_page",
    testonly = True,
    srcs = ["support_page.cc"],
    hdrs = ["support_page.h"],
    data = ["//docs:support.md"],
    deps = [
        "//tests:assay_process",
        "@assay_deps//:gtest",
    ],
)

cc_unit_test(
    name = "new_data_test",
    size = "large",
    data = ["//tools/assay:plugins"],
    deps = [
        "//platform/cases:case_data",
        "//platform/extension/plugin:registry",
        "//plugins/checker:values",
    ],
)

cc_unit_test(
    name = "newer_onnx_test",
    deps = ["//tests:assay_process"],
)

cc_module(
    name = "node_samples",
    testonly = True,
    srcs = ["node_samples.cc"],
    hdrs = ["node_samples.h"],
    deps = [
        "//backends/reference:interpreter",
        "//platform/base:random",
        "//platform/cases:case_data",
        "//platform/graph/onnx:schema",
        "//plugins/faker/graphs",
    ],
)

cc_unit_test(
    name = "operator_properties_test",
    size = "large",
    data = ["//tools/assay:plugins"],
    deps = [
        ":node_samples",
        "//platform/extension/plugin:registry",
        "//platform/extension/plugin:rounded_runs",
        "//platform/graph/onnx:schema",
        "//plugins/checker:values",
        "//plugins/pass:standard_passes",
    ],
)

cc_unit_test(
    name = "onnx_faults_test",
    size = "medium",
    data = ["//tools/assay:plugins"],
    deps = [
        "//platform/cases:case_data",
        "//platform/extension/plugin:registry",
        "//plugins/pass:standard_passes",
        "//tests:assay_process",
    ],
)

# The larger models are the slow test's, which .ci/full runs.
[
    assay_cc_test(
        name = "slow_models_test" if slow else "models_test",
        size = "large",
        srcs = ["models_test.cc"],
        copts = TEST_COPTS,
        data = ["//examples/models:transformer_block.onnxtxt"],
        local_defines = ["ASSAY_SLOW_SUITES"] if slow else [],
        tags = ["manual"] if slow else [],
        deps = [
            "//platform/base:files",
            "//platform/cases:case_data",
            "//platform/extension/plugin:rounded_runs",
            "//plugins/checker:values",
        ],
    )
    for slow in [
        False,
        True,
    ]
]

cc_unit_test(
    name = "classical_test",
    deps = ["//tests:assay_process"],
)
