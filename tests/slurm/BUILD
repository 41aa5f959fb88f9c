load("//tools/build:cc.bzl", "cc_unit_test")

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
