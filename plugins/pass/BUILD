load("//tools/build:cc.bzl", "cc_plugin")

cc_plugin(
    name = "assay_passes.so",
    srcs = ["plugin.cc"],
    visibility = ["//:outside_platform"],
    deps = [
        "//platform/extension/plugin",
        "//platform/graph/pass:standard_passes",
    ],
)
