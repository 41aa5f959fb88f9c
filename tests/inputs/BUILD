load("//tools/build:cc.bzl", "TEST_COPTS", "cc_plugin", "cc_unit_test")
load("//tools/build:defs.bzl", "assay_cc_test")

package(default_testonly = True)

cc_plugin(
    name = "simple.so",
    srcs = ["simple_plugin.cc"],
    deps = [
        "//platform/base:random",
        "//platform/extension/plugin",
    ],
)

cc_unit_test(
    name = "inputs_test",
    size = "medium",
    srcs = [
        "chosen_inputs_test.cc",
        "faked_inputs_test.cc",
        "stored_outputs_test.cc",
    ],
    data = [
        ":simple.so",
        "//tests/cli:faulty.so",
    ],
    deps = [
        "//platform/graph/onnx:model",
        "//tests:assay_process",
    ],
)

# It reads the peak memory of all its child processes, so it shares its program with no other test.
cc_unit_test(
    name = "memory_test",
    size = "medium",
    data = [":simple.so"],
    deps = ["//tests:assay_process"],
)

assay_cc_test(
    name = "kit_test",
    size = "small",
    copts = TEST_COPTS,
    shard_count = 1,
    deps = ["//platform/base:expect_error"],
)
