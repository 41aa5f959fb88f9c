load("//tools/build:cc.bzl", "cc_unit_test")

# check.sh builds what this only reads.
cc_unit_test(
    name = "new_test",
    size = "medium",
    data = ["//tools/assay/templates:libraries"],
    deps = ["//tests:assay_process"],
)
