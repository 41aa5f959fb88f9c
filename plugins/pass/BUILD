load("//tools/build:cc.bzl", "cc_plugin")

cc_plugin(
    name = "assay_passes.so",
    srcs = ["plugin.cc"],
    visibility = ["//:internal"],
    deps = [
        "//platform/pass:standard_passes",
        "//platform/plugin",
    ],
)
