load("//tools/build:cc.bzl", "TEST_COPTS", "cc_plugin", "cc_unit_test")
load("//tools/build:defs.bzl", "assay_cc_test")

package(default_testonly = True)

cc_plugin(
    name = "stateful.so",
    srcs = ["stateful_plugin.cc"],
    deps = [
        "//backends/reference:backend",
        "//platform/base:files",
        "//platform/extension/plugin",
    ],
)

cc_plugin(
    name = "sequence.so",
    srcs = ["sequence_plugin.cc"],
    deps = [
        "//backends/reference:backend",
        "//platform/extension/plugin",
    ],
)

cc_unit_test(
    name = "sequence_test",
    size = "medium",
    data = [":sequence.so"],
    deps = [
        "//platform/cases:case_data",
        "//tests/triage:fixture",
    ],
)

assay_cc_test(
    name = "engine_test",
    size = "medium",
    srcs = [
        "options_test.cc",
        "same_verdict_test.cc",
        "workflows_test.cc",
    ],
    copts = TEST_COPTS,
    data = [
        ":stateful.so",
        "//tests/cli:faulty.so",
        "//tests/triage:planted.so",
    ],
    shard_count = 2,
    deps = [
        "//platform/engine/workers:protocol",
        "//tests/triage:fixture",
    ],
)
