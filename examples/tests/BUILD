load("//tools/build:defs.bzl", "assay_cc_test")

assay_cc_test(
    name = "examples_test",
    size = "small",
    srcs = glob(["*.cc"]),
    # Tests spend their time in the libraries, and compile faster this way.
    copts = [
        "-O0",
        "-U_FORTIFY_SOURCE",
    ],
    deps = ["//backends/ascend/stub"],
)
