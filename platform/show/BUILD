load("//tools/build:cc.bzl", "cc_module")

cc_module(
    name = "show",
    srcs = ["stages.cc"],
    hdrs = ["stages.h"],
    visibility = ["//:internal"],
    deps = [
        "//platform/base:files",
        "//platform/base:text",
        "//platform/matrix",
        "//platform/matrix:case_data",
        "//platform/onnx:inference",
        "//platform/picture",
        "//platform/plugin:registry",
        "//platform/run:case_runner",
    ],
)
