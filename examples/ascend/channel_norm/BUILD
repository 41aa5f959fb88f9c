load("@rules_cc//cc:defs.bzl", "cc_library")
load("//tools/build:defs.bzl", "assay_cc_test", "assay_matrix_test", "assay_plugin")

package(default_visibility = ["//:outside_platform"])

exports_files(glob(["*.onnxtxt"]))

cc_library(
    name = "channel_norm",
    srcs = ["channel_norm.cc"],
    hdrs = ["channel_norm.h"],
    copts = ["-std=c++20"],
    linkstatic = True,
    deps = ["//:sdk"],
)

assay_plugin(
    name = "channel_norm.so",
    srcs = ["plugin.cc"],
    deps = [":channel_norm"],
)

assay_plugin(
    name = "mistakes.so",
    srcs = ["mistakes_plugin.cc"],
    deps = [":channel_norm"],
)

assay_matrix_test(
    name = "matrix_test",
    size = "small",
    backends = [
        "ascend",
        "llvm_cpu",
    ],
    cases = ["model.onnxtxt"],
    plugins = [":channel_norm.so"],
)

assay_cc_test(
    name = "channel_norm_test",
    size = "small",
    # The test spends its time in the libraries, and compiles faster this way.
    copts = [
        "-O0",
        "-U_FORTIFY_SOURCE",
    ],
    plugins = [
        ":channel_norm.so",
        ":mistakes.so",
    ],
    deps = [":channel_norm"],
)
