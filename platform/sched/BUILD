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
        "//platform/run:executor",
        "//platform/run:job",
    ],
)

cc_module(
    name = "interrupt",
    srcs = ["interrupt.cc"],
    hdrs = ["interrupt.h"],
)

[
    cc_module(
        name = name,
        srcs = ["heap_poison.cc"],
        hdrs = ["heap_poison.h"],
        # Otherwise the compiler turns malloc and memset into calls of each other.
        copts = ["-fno-builtin"] + copts,
        hot = True,
    )
    for name, copts in [
        ("heap_poison", []),
        # A `command` program may have neither the C++ library nor a sanitizer's.
        (
            "heap_poison_for_preload",
            [
                "-fno-exceptions",
                "-fno-sanitize=all",
            ],
        ),
    ]
]

cc_unit_test(
    name = "heap_poison_test",
    deps = [":heap_poison"],
)

cc_module(
    name = "worker_process",
    srcs = ["worker_process.cc"],
    hdrs = [
        "worker_arguments.h",
        "worker_process.h",
    ],
    implementation_deps = [
        ":backtrace",
        ":interrupt",
        "//platform/base:text",
    ],
    deps = [
        ":protocol",
        "//platform/base:subprocess",
    ],
)

cc_module(
    name = "worker_main",
    srcs = [
        "backend_main.cc",
        "backend_process.cc",
        "memory_limit.cc",
        "request_server.cc",
        "worker_main.cc",
    ],
    hdrs = [
        "backend_process.h",
        "memory_limit.h",
        "request_server.h",
        "worker_main.h",
    ],
    implementation_deps = [
        ":backtrace",
        ":heap_poison",
        "//platform/base:text",
        "//platform/run:case_runner",
        "//platform/run:executors",
    ],
    joined = True,
    deps = [":worker_process"],
)

cc_module(
    name = "scheduler",
    srcs = [
        "dispatcher.cc",
        "in_process.cc",
        "lab.cc",
        "scheduler.cc",
        "supervisor.cc",
    ],
    hdrs = [
        "dispatcher.h",
        "lab.h",
        "scheduler.h",
        "supervisor.h",
    ],
    implementation_deps = [
        ":arena",
        ":heap_poison",
        ":interrupt",
        ":worker_process",
        "//platform/base:stopwatch",
        "//platform/base:text",
        "//platform/run:case_runner",
        "//platform/run:executors",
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
