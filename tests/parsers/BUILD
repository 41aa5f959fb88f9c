load("//tools/build:cc.bzl", "cc_module", "cc_unit_test")

cc_module(
    name = "mutator",
    testonly = True,
    srcs = ["mutator.cc"],
    hdrs = ["mutator.h"],
    deps = [
        "//platform/base:files",
        "//platform/base:random",
        "//platform/base:text",
        "@assay_deps//:gtest",
    ],
)

cc_unit_test(
    name = "mutator_test",
    deps = [":mutator"],
)

cc_unit_test(
    name = "command_reply_test",
    deps = [
        ":mutator",
        "//backends/command:backend",
    ],
)

cc_unit_test(
    name = "onnx_test",
    deps = [
        ":mutator",
        "//platform/graph/onnx:model",
        "//platform/graph/onnx:schema",
    ],
)

cc_unit_test(
    name = "results_test",
    deps = [
        ":mutator",
        "//platform/base:json",
        "//platform/cases:case_data",
        "//platform/engine/workers:protocol",
        "//platform/results/formats",
    ],
)

cc_unit_test(
    name = "settings_test",
    deps = [
        ":mutator",
        "//platform/extension/plugin:arithmetic",
        "//platform/matrix/suite",
        "//platform/workflows/request",
        "//platform/workflows/slurm",
    ],
)

cc_unit_test(
    name = "npy_test",
    deps = [
        ":mutator",
        "//platform/cases:npy",
        "//platform/cases:test_files",
    ],
)

cc_unit_test(
    name = "case_files_test",
    deps = [
        ":mutator",
        "//platform/cases:raw_tensor",
        "//platform/cases:test_files",
        "//platform/graph/onnx:model",
        "//platform/matrix",
    ],
)
