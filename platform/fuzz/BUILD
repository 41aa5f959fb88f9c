load("//tools/build:cc.bzl", "cc_module")

package(default_visibility = ["//:internal"])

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
        "//platform/run:reproducer",
        "//platform/sched:arena",
        "@assay_deps//:tbb",
    ],
    joined = True,
    deps = ["//platform/triage"],
)
