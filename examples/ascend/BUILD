load("@rules_cc//cc:defs.bzl", "cc_test")

cc_test(
    name = "dense_layer",
    size = "small",
    srcs = ["dense_layer.c"],
    copts = [
        "-std=c11",
        "-Wall",
        "-Wextra",
        "-Wpedantic",
    ],
    deps = ["//backends/ascend/simulator"],
)
