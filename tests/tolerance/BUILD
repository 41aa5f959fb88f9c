load("//tools/build:cc.bzl", "TEST_COPTS")
load("//tools/build:defs.bzl", "assay_cc_test")

assay_cc_test(
    name = "tolerance_test",
    size = "medium",
    srcs = [
        "bounds_test.cc",
        "known_cases_test.cc",
    ],
    copts = TEST_COPTS,
    data = [
        "//examples/findings",
        "//tests/cases",
    ],
    deps = [
        "//platform/base:expect_error",
        "//platform/graph/ir:value",
        "//plugins/checker:values",
        "//tests:assay_process",
        "@assay_deps//:json",
    ],
)
