load("//tools/build:cc.bzl", "cc_module")

package(default_visibility = ["//platform:workflows_users"])

cc_module(
    name = "run",
    srcs = [
        "bazel_protocol.cc",
        "run.cc",
    ],
    hdrs = [
        "bazel_protocol.h",
        "failure_triager.h",
        "run.h",
    ],
    implementation_deps = [
        "//platform/base/process:interrupt",
        "@assay_deps//:tbb",
    ],
    joined = True,
    deps = ["//platform/workflows/request"],
)
