load("//tools/build:cc.bzl", "cc_module")

package(default_visibility = ["//platform:workflows_users"])

cc_module(
    name = "fuzz",
    srcs = [
        "fuzzer.cc",
        "ulps.cc",
    ],
    hdrs = [
        "fuzzer.h",
        "ulps.h",
    ],
    implementation_deps = [
        "//platform/base:random",
        "//platform/base:stopwatch",
        "//platform/base:text",
        "//platform/engine/steps:reproducer",
        "//platform/engine/workers:arena",
        "@assay_deps//:tbb",
    ],
    joined = True,
    deps = ["//platform/workflows/triage"],
)
