load("//tools/build:cc.bzl", "cc_module")

package(default_visibility = ["//platform:engine_users"])

cc_module(
    name = "engine",
    srcs = [
        "dispatcher.cc",
        "session.cc",
        "test_queue.cc",
    ],
    hdrs = [
        "dispatcher.h",
        "session.h",
        "test_queue.h",
    ],
    implementation_deps = [
        "//platform/base:random",
        "//platform/base:text",
        "//platform/base/process:interrupt",
        "//platform/engine/programs",
        "@assay_deps//:tbb",
    ],
    joined = True,
    deps = [
        "//platform/engine/memory:memory_budget",
        "//platform/engine/workers:job_hosts",
        "//platform/matrix",
    ],
)
