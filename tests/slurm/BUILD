load("//tools/build:cc.bzl", "cc_unit_test")

exports_files(
    ["mock_slurm.sh"],
    visibility = ["//tests:__subpackages__"],
)

# check.sh does the like on a real cluster.
cc_unit_test(
    name = "submit_test",
    size = "medium",
    srcs = [
        "submit_test.cc",
        "unreliable_test.cc",
    ],
    data = [
        "mock_slurm.sh",
        "//examples/plugin:relu.so",
        "//tests/cli:faulty.so",
    ],
    deps = ["//tests:assay_process"],
)
