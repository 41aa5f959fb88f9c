load("//tools/build:cc.bzl", "cc_module")

cc_module(
    name = "control",
    hdrs = ["control.h"],
    visibility = ["//visibility:public"],
    deps = ["//backends/ascend/cann"],
)
