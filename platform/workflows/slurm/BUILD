load("//tools/build:cc.bzl", "cc_module")

package(default_visibility = ["//platform:workflows_users"])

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
        "//platform/base/folder:written_files",
        "//platform/base/process:interrupt",
        "//platform/results/formats",
    ],
    joined = True,
    deps = ["//platform/results/folder:locked_folder"],
)
