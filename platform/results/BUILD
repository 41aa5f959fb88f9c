load("//tools/build:cc.bzl", "cc_module")

package(default_visibility = ["//platform:results_users"])

cc_module(
    name = "terminal",
    srcs = ["terminal.cc"],
    hdrs = ["terminal.h"],
    implementation_deps = [
        "//platform/base:files",
        "//platform/base:text",
    ],
    deps = [
        "//platform/base:stopwatch",
        "//platform/results/folder:output_folder",
    ],
)
