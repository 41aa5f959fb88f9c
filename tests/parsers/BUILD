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
        "//platform/onnx:schema",
        "//platform/onnx:value_io",
    ],
)

cc_unit_test(
    name = "results_test",
    deps = [
        ":mutator",
        "//platform/report:formats",
        "//platform/sched:protocol",
        "@assay_deps//:json",
    ],
)

cc_unit_test(
    name = "settings_test",
    deps = [
        ":mutator",
        "//platform/plugin:arithmetic",
        "//platform/slurm",
        "//platform/suite",
    ],
)

cc_unit_test(
    name = "npy_test",
    deps = [
        ":mutator",
        "//platform/matrix:npy",
        "//platform/matrix:test_files",
    ],
)

cc_unit_test(
    name = "case_files_test",
    deps = [
        ":mutator",
        "//platform/matrix",
        "//platform/matrix:raw_tensor",
        "//platform/matrix:test_files",
        "//platform/onnx:protobuf_text",
    ],
)
