load("//tools/build:cc.bzl", "cc_module")

cc_module(
    name = "assay_process",
    testonly = True,
    srcs = ["assay_process.cc"],
    hdrs = ["assay_process.h"],
    data = ["//tools/assay"],
    visibility = ["//tests:__subpackages__"],
    deps = [
        "//platform/base:subprocess",
        "//platform/base:text",
        "//platform/results/folder:output_folder",
    ],
)
