load("//tools/build:cc.bzl", "cc_module")

package(default_visibility = ["//platform:workflows_users"])

cc_module(
    name = "request",
    srcs = [
        "earlier_run.cc",
        "pass_counts.cc",
        "program_selection.cc",
        "recorder.cc",
        "request.cc",
        "selection.cc",
    ],
    hdrs = [
        "earlier_run.h",
        "pass_counts.h",
        "program_selection.h",
        "recorder.h",
        "request.h",
        "selection.h",
    ],
    implementation_deps = [
        "//platform/base:random",
        "//platform/base/process:interrupt",
        "//platform/cases:case_data",
        "//platform/engine/programs",
        "@assay_deps//:tbb",
    ],
    joined = True,
    deps = [
        "//platform/base:stopwatch",
        "//platform/base:text",
        "//platform/engine",
        "//platform/engine/steps:catalog",
        "//platform/matrix/suite",
        "//platform/results:terminal",
        "//platform/results/folder:output_folder",
    ],
)
