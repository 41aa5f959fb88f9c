load("//tools/build:cc.bzl", "cc_module")

package(default_visibility = ["//platform:results_users"])

cc_module(
    name = "accuracy",
    srcs = [
        "drift.cc",
        "figures.cc",
        "tables.cc",
    ],
    hdrs = [
        "drift.h",
        "figures.h",
        "tables.h",
    ],
    implementation_deps = ["//platform/base:text"],
    joined = True,
    deps = ["//platform/matrix:result"],
)
