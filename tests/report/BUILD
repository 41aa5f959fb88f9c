load("//tools/build:cc.bzl", "cc_program", "cc_unit_test")

package(default_testonly = True)

# These two are for check.sh, which needs a browser and so is no Bazel test.
cc_program(
    name = "failing_test",
    srcs = ["failing_test.cc"],
    deps = ["@assay_deps//:gtest"],
)

cc_program(
    name = "synthetic_run",
    srcs = ["synthetic_run.cc"],
    deps = ["//platform/results/folder:output_folder"],
)

cc_unit_test(
    name = "merge_and_diff_test",
    size = "medium",
    data = ["//tests/cli:faulty.so"],
    deps = [
        "//platform/base:expect_error",
        "//platform/results/folder:merge_and_diff",
        "//tests:assay_process",
    ],
)

cc_unit_test(
    name = "accuracy_test",
    deps = [
        "//platform/results/accuracy",
        "//platform/results/folder:merge_and_diff",
        "//tests:assay_process",
    ],
)
