load("//tools/build:cc.bzl", "cc_module")

package(default_visibility = ["//platform:results_users"])

cc_module(
    name = "entry_names",
    hdrs = ["entry_names.h"],
)

cc_module(
    name = "totals",
    srcs = ["totals.cc"],
    hdrs = ["totals.h"],
    deps = ["//platform/engine/options:job"],
)

cc_module(
    name = "formats",
    srcs = [
        "folder_reader.cc",
        "formats.cc",
        "rerun_command.cc",
        "result_line.cc",
    ],
    hdrs = [
        "folder_reader.h",
        "formats.h",
        "rerun_command.h",
    ],
    hot = True,
    implementation_deps = [
        "//platform/base:json",
        "//platform/base:text",
        "//platform/base:version",
        "//platform/results/accuracy",
    ],
    joined = True,
    deps = [
        ":totals",
        "//platform/base:files",
        "//platform/engine/steps:catalog",
        "//platform/matrix",
    ],
)
