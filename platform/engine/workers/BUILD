load("//tools/build:cc.bzl", "cc_module", "cc_unit_test")

package(default_visibility = ["//platform:engine_users"])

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
        "wire.h",
    ],
    joined = True,
    visibility = ["//tests/parsers:__pkg__"],
    deps = [
        "//platform/base:files",
        "//platform/engine/options:job",
        "//platform/engine/steps:catalog",
        "//platform/engine/steps:executor",
        "//platform/graph/onnx:shared_weights",
    ],
)

cc_module(
    name = "worker_process",
    srcs = ["worker_process.cc"],
    hdrs = [
        "worker_arguments.h",
        "worker_process.h",
    ],
    implementation_deps = [
        "//platform/base:text",
        "//platform/base/process:backtrace",
        "//platform/base/process:interrupt",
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
        "//platform/base:text",
        "//platform/base/process:backtrace",
        "//platform/base/process:heap_poison",
        "//platform/engine/steps:case_runner",
        "//platform/engine/steps:executors",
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
        ":worker_process",
        "//platform/base:stopwatch",
        "//platform/base:text",
        "//platform/base/process:heap_poison",
        "//platform/base/process:interrupt",
        "//platform/engine/steps:case_runner",
        "//platform/engine/steps:executors",
        "@assay_deps//:tbb",
    ],
    joined = True,
    deps = [
        "//platform/engine/options:job",
        "//platform/engine/steps:catalog",
        "//platform/engine/steps:specimen",
        "//platform/matrix",
    ],
)

cc_unit_test(
    name = "protocol_test",
    deps = [
        ":protocol",
        "//platform/base:expect_error",
        "//platform/base:random",
        "//platform/graph/onnx:model_file",
    ],
)

cc_module(
    name = "arena",
    hdrs = ["arena.h"],
    deps = ["@assay_deps//:tbb"],
)
