load("//tools/build:cc.bzl", "cc_module", "cc_unit_test")

package(default_visibility = ["//:internal"])

cc_module(
    name = "protocol",
    srcs = [
        "channel.cc",
        "protocol.cc",
    ],
    hdrs = [
        "channel.h",
        "protocol.h",
    ],
    visibility = ["//visibility:private"],
    deps = [
        "//platform/base:files",
        "//platform/run:catalog",
        "//platform/run:job",
    ],
)

cc_module(
    name = "interrupt",
    srcs = ["interrupt.cc"],
    hdrs = ["interrupt.h"],
)

cc_module(
    name = "worker_main",
    srcs = ["worker_main.cc"],
    hdrs = ["worker_main.h"],
    implementation_deps = [
        ":backtrace",
        ":protocol",
        "//platform/base:subprocess",
        "//platform/run:case_runner",
    ],
)

cc_module(
    name = "scheduler",
    srcs = [
        "in_process.cc",
        "scheduler.cc",
        "supervisor.cc",
        "worker_process.cc",
    ],
    hdrs = [
        "scheduler.h",
        "supervisor.h",
        "worker_process.h",
    ],
    implementation_deps = [
        ":backtrace",
        ":interrupt",
        ":protocol",
        ":worker_main",
        "//platform/base:stopwatch",
        "//platform/base:subprocess",
        "//platform/base:text",
        "//platform/run:case_runner",
        "@assay_deps//:tbb",
    ],
    deps = [
        "//platform/matrix",
        "//platform/run:catalog",
        "//platform/run:job",
    ],
)

cc_unit_test(
    name = "protocol_test",
    deps = [
        ":protocol",
        "//platform/base:expect_error",
        "//platform/base:random",
    ],
)

cc_module(
    name = "backtrace",
    srcs = ["backtrace.cc"],
    hdrs = ["backtrace.h"],
    implementation_deps = [
        "//platform/base:subprocess",
        "//platform/base:text",
        "@assay_deps//:symbolize",
    ],
    visibility = ["//visibility:private"],
)
