load("//tools/build:cc.bzl", "cc_unit_test")

cc_unit_test(
    name = "show_test",
    deps = ["//tests:assay_process"],
)
