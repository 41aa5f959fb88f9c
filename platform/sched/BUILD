load("//tools/build:cc.bzl", "cc_module", "cc_unit_test")

package(default_visibility = ["//:internal"])

cc_module(
    name = "protocol",
    srcs = [
        "channel.cc",
        "progress.cc",
        "protocol.cc",
    ],
    hdrs = [
        "channel.h",
        "progress.h",
        "protocol.h",
    ],
    joined = True,
    visibility = ["//tests/parsers:__pkg__"],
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
        "dispatcher.cc",
        "in_process.cc",
        "lab.cc",
        "scheduler.cc",
        "supervisor.cc",
        "worker_process.cc",
    ],
    hdrs = [
        "dispatcher.h",
        "lab.h",
        "scheduler.h",
        "supervisor.h",
        "worker_process.h",
    ],
    implementation_deps = [
        ":arena",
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
    joined = True,
    deps = [
        "//platform/matrix",
        "//platform/run:catalog",
        "//platform/run:job",
        "//platform/run:specimen",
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
)

cc_module(
    name = "arena",
    hdrs = ["arena.h"],
    deps = ["@assay_deps//:tbb"],
)
