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
    hot = True,
    implementation_deps = ["//platform/cases:case_data"],
    joined = True,
    deps = [
        "//platform/base:files",
        "//platform/engine/options:job",
        "//platform/engine/steps:catalog",
        "//platform/engine/steps:executor",
        "//platform/graph/onnx:model",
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
        "//platform/base/process:test_variables",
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
        "request_server.cc",
        "worker_main.cc",
    ],
    hdrs = [
        "backend_process.h",
        "request_server.h",
        "worker_main.h",
    ],
    implementation_deps = [
        "//platform/base:text",
        "//platform/base/process:backtrace",
        "//platform/base/process:heap_poison",
        "//platform/engine/memory:peak_memory",
        "//platform/engine/steps:case_runner",
        "//platform/extension/plugin:device_fault",
        "@assay_deps//:tbb",
    ],
    joined = True,
    deps = [":worker_process"],
)

cc_module(
    name = "job_hosts",
    srcs = [
        "in_process_host.cc",
        "supervisor.cc",
        "worker_pool.cc",
    ],
    hdrs = [
        "in_process_host.h",
        "supervisor.h",
        "worker_pool.h",
    ],
    implementation_deps = [
        "//platform/base:text",
        "//platform/base/process:heap_poison",
        "//platform/engine/steps:case_runner",
        "//platform/engine/steps:reproducer",
    ],
    joined = True,
    deps = [
        ":worker_process",
        "//platform/base:stopwatch",
        "//platform/engine/memory:memory_budget",
        "//platform/engine/steps:catalog",
    ],
)

cc_unit_test(
    name = "protocol_test",
    deps = [
        ":protocol",
        "//platform/base:expect_error",
        "//platform/base:random",
        "//platform/graph/onnx:model",
    ],
)

cc_unit_test(
    name = "worker_pool_test",
    deps = [
        ":job_hosts",
        "//platform/cases:case_data",
    ],
)
