load("//tools/build:cc.bzl", "cc_module")

package(default_visibility = ["//:internal"])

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
        "//platform/ir:graph",
        "//platform/ir:value",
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
        "//platform/base:random",
        "//platform/base:stopwatch",
        "//platform/base:text",
        "//platform/html:report",
        "//platform/ir:literal",
        "//platform/run:reproducer",
        "//platform/sched:interrupt",
    ],
    joined = True,
    deps = [
        "//platform/report:locked_folder",
        "//platform/sched:scheduler",
    ],
)
