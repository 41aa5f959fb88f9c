load("//tools/build:cc.bzl", "TEST_COPTS", "cc_program", "cc_unit_test")

package(default_testonly = True)

cc_program(
    name = "plain_sample",
    srcs = ["plain_sample.cc"],
    copts = TEST_COPTS,
    deps = [
        "//platform/base/process:test_launcher",
        "@assay_deps//:gtest",
    ],
)

cc_program(
    name = "kit_sample",
    srcs = ["kit_sample.cc"],
    copts = TEST_COPTS,
    deps = [
        "//:kit",
        "//platform/kit/gtest:main",
    ],
)

cc_unit_test(
    name = "programs_test",
    size = "medium",
    srcs = [
        "kit_program_test.cc",
        "plain_program_test.cc",
    ],
    data = [
        ":kit_sample",
        ":plain_sample",
        "//tests/cli:faulty.so",
    ],
    deps = ["//tests:assay_process"],
)
