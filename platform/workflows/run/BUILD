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
        "run.h",
    ],
    implementation_deps = [
        "//platform/base/process:interrupt",
        "//platform/workflows/triage",
        "@assay_deps//:tbb",
    ],
    joined = True,
    deps = ["//platform/workflows/request"],
)
