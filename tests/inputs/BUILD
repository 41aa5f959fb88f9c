load("//tools/build:cc.bzl", "cc_unit_test")

package(default_testonly = True)

cc_unit_test(
    name = "inputs_test",
    size = "medium",
    srcs = ["notes_test.cc"],
    deps = ["//tests:assay_process"],
)
