load("//tools/build:cc.bzl", "cc_module")

package(default_visibility = ["//platform:results_users"])

cc_module(
    name = "cause",
    srcs = ["cause.cc"],
    hdrs = ["cause.h"],
    deps = ["//platform/matrix:result"],
)
