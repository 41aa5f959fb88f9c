load("//tools/build:cc.bzl", "cc_unit_test")

exports_files(
    ["mock_slurm.sh"],
    visibility = ["//tests:__subpackages__"],
)

# check.sh does the like on a real cluster.
cc_unit_test(
    name = "submit_test",
    size = "medium",
    data = [
        "mock_slurm.sh",
        "//examples/plugin:relu.so",
        "//tests/cli:faulty.so",
    ],
    deps = ["//tests:assay_process"],
)
