load("//tools/build:cc.bzl", "cc_module", "cc_plugin")

package(default_visibility = ["//:internal"])

cc_module(
    name = "log_stub",
    srcs = ["log_stub.cc"],
    hdrs = ["log_stub.h"],
    deps = ["//platform/plugin:interfaces"],
)

cc_plugin(
    name = "assay_stubs.so",
    srcs = ["plugin.cc"],
    deps = [
        ":log_stub",
        "//platform/base:text",
        "//platform/plugin",
    ],
)
