load("//tools/build:cc.bzl", "cc_module")

package(default_visibility = ["//platform:engine_users"])

cc_module(
    name = "job",
    srcs = [
        "failure.cc",
        "job.cc",
    ],
    hdrs = [
        "errand.h",
        "failure.h",
        "job.h",
    ],
    implementation_deps = [
        "//platform/base:files",
        "//platform/base:random",
        "//platform/base:text",
        "//platform/base/folder:written_files",
    ],
    joined = True,
    deps = ["//platform/matrix:result"],
)
