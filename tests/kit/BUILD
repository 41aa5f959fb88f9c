load("//tools/build:cc.bzl", "TEST_COPTS", "cc_module", "cc_program", "scheduled_cc_test")
load("//tools/build:defs.bzl", "assay_cc_test")

cc_module(
    name = "rejection",
    testonly = True,
    hdrs = ["rejection.h"],
    visibility = ["//:outside_platform"],
    deps = [
        "//:kit",
        "//platform/base:expect_error",
    ],
)

assay_cc_test(
    name = "kit_test",
    size = "medium",
    srcs = [
        "devices_test.cc",
        "fakers_test.cc",
        "graphs_test.cc",
        "hidden_bugs_test.cc",
        "named_components_test.cc",
        "passes_test.cc",
        "patterns_test.cc",
        "property_test.cc",
        "stubs_test.cc",
        "unwritten_test.cc",
        "values_test.cc",
    ],
    copts = TEST_COPTS,
    deps = [
        ":rejection",
        "//platform/base:files",
        "//platform/extension/lease",
        "//platform/extension/plugin:registry",
        "//plugins/pass:standard_passes",
        "@assay_deps//:glog",
        "@assay_deps//:tbb",
    ],
)

# Not assay_cc_test: it has its own main().
scheduled_cc_test(
    name = "matrix_test",
    size = "small",
    srcs = ["matrix_test.cc"],
    copts = TEST_COPTS,
    data = [":failing_sample"],
    linkstatic = True,
    deps = [
        ":rejection",
        "//platform/base:subprocess",
        "//platform/base:text",
    ],
)

cc_program(
    name = "failing_sample",
    testonly = True,
    srcs = ["failing_sample.cc"],
    copts = TEST_COPTS,
    deps = [
        "//:kit",
        "@assay_deps//:gtest_main",
    ],
)
