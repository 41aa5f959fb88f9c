load("//tools/build:cc.bzl", "cc_module")

package(default_visibility = ["//platform:workflows_users"])

# The searches, which know nothing of workers.
cc_module(
    name = "search",
    srcs = [
        "blame.cc",
        "draft.cc",
        "reduce.cc",
        "shrink.cc",
    ],
    hdrs = [
        "blame.h",
        "draft.h",
        "reduce.h",
    ],
    joined = True,
    visibility = ["//visibility:private"],
    deps = [
        "//platform/base:minimize",
        "//platform/graph/ir:graph",
        "//platform/graph/ir:value",
    ],
)

cc_module(
    name = "triage",
    srcs = [
        "causes.cc",
        "folder.cc",
        "inquiry.cc",
        "reproducer.cc",
        "steering.cc",
        "summary.cc",
        "triage.cc",
    ],
    hdrs = [
        "causes.h",
        "folder.h",
        "inquiry.h",
        "reproducer.h",
        "steering.h",
        "summary.h",
        "triage.h",
    ],
    implementation_deps = [
        ":search",
        "//platform/base:files",
        "//platform/base:json",
        "//platform/base:random",
        "//platform/base:stopwatch",
        "//platform/base:text",
        "//platform/base/process:interrupt",
        "//platform/engine/steps:reproducer",
        "//platform/graph/ir:literal",
        "//platform/results/html:report",
    ],
    joined = True,
    deps = [
        "//platform/engine/workers:scheduler",
        "//platform/results/folder:locked_folder",
    ],
)
