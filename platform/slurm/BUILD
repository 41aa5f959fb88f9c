load("//tools/build:cc.bzl", "cc_module")

package(default_visibility = ["//:internal"])

cc_module(
    name = "slurm",
    srcs = [
        "queue.cc",
        "shard_files.cc",
        "submission.cc",
    ],
    hdrs = [
        "queue.h",
        "shard_files.h",
        "submission.h",
    ],
    implementation_deps = [
        "//platform/base:stopwatch",
        "//platform/base:subprocess",
        "//platform/base:text",
        "//platform/base:words",
        "//platform/folder:written_files",
        "//platform/report:formats",
        "//platform/sched:interrupt",
    ],
    joined = True,
    deps = ["//platform/report:locked_folder"],
)
