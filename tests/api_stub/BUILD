load("@rules_cc//cc:defs.bzl", "cc_library")
load("//tools/build:cc.bzl", "TEST_COPTS")
load("//tools/build:defs.bzl", "assay_api_stubs", "assay_cc_test")

cc_library(
    name = "store",
    testonly = True,
    srcs = ["store.c"],
    hdrs = ["store.h"],
    linkstatic = True,
)

assay_api_stubs(
    name = "store_stubs",
    deps = [":store"],
)

assay_cc_test(
    name = "api_stub_test",
    size = "small",
    srcs = [
        "api_stub_test.cc",
        "misuse_test.cc",
    ],
    copts = TEST_COPTS,
    shard_count = 1,
    deps = [
        ":store_stubs",
        "//tests/kit:rejection",
        "@assay_deps//:tbb",
    ],
)
