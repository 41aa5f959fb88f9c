load("//tools/build:cc.bzl", "cc_unit_test")

cc_unit_test(
    name = "output_test",
    size = "medium",
    srcs = [
        "earlier_work_test.cc",
        "shared_files_test.cc",
    ],
    data = [
        "//tests/cli:faulty.so",
        "//tests/triage:planted.so",
        "@assay_deps//:python",
    ],
    deps = ["//tests:assay_process"],
)
