load("//tools/build:cc.bzl", "cc_module")

package(default_visibility = ["//platform:engine_users"])

cc_module(
    name = "catalog",
    srcs = [
        "builds.cc",
        "catalog.cc",
        "context.cc",
        "custom_operators.cc",
        "device_pool.cc",
    ],
    hdrs = [
        "builds.h",
        "catalog.h",
        "context.h",
        "custom_operators.h",
        "device_pool.h",
        "listener.h",
    ],
    implementation_deps = [
        "//platform/base:random",
        "//platform/base:stopwatch",
        "//platform/base:text",
        "//platform/extension/lease",
        "//platform/graph/onnx:schema",
    ],
    joined = True,
    deps = [
        "//platform/engine/code:used_code",
        "//platform/engine/options:job",
        "//platform/extension/plugin:registry",
    ],
)

cc_module(
    name = "executor",
    hdrs = ["executor.h"],
    deps = [
        "//platform/cases:fed_input",
        "//platform/engine/options:job",
        "//platform/extension/plugin:registry",
    ],
)

cc_module(
    name = "reproducer",
    srcs = ["reproducer.cc"],
    hdrs = ["reproducer.h"],
    implementation_deps = [
        "//platform/base/folder:written_files",
        "//platform/graph/onnx:model",
    ],
    deps = ["//platform/cases:case_data"],
)

cc_module(
    name = "cell_runner",
    srcs = [
        "cell_runner.cc",
        "evidence_recorder.cc",
        "executor_pool.cc",
        "fed_sets.cc",
        "prepared_case.cc",
        "variant.cc",
    ],
    hdrs = [
        "cell_runner.h",
        "evidence_recorder.h",
        "executor_pool.h",
        "fed_sets.h",
        "prepared_case.h",
        "variant.h",
    ],
    implementation_deps = [
        "//platform/base:limits",
        "//platform/base:minimize",
        "//platform/base:random",
        "//platform/base:stopwatch",
        "//platform/base:text",
        "//platform/engine/code:used_code",
        "//platform/engine/inputs:input_search",
        "//platform/extension/plugin:rounded_runs",
        "//platform/graph/dsl:values",
        "//platform/graph/onnx:model",
        "//platform/graph/onnx:schema",
    ],
    joined = True,
    deps = [
        ":catalog",
        ":executor",
        "//platform/cases:case_data",
        "//platform/engine/inputs:input_recipes",
    ],
)

cc_module(
    name = "case_runner",
    srcs = [
        "case_runner.cc",
        "deviation.cc",
        "invention.cc",
        "local_executor.cc",
    ],
    hdrs = [
        "case_runner.h",
        "deviation.h",
        "invention.h",
        "local_executor.h",
    ],
    implementation_deps = [
        ":reproducer",
        "//platform/base:random",
        "//platform/base:stopwatch",
        "//platform/base:text",
        "//platform/engine/code:used_code",
        "//platform/engine/memory:memory_estimate",
        "//platform/graph/host:binding",
        "//platform/graph/onnx:model",
        "//platform/graph/onnx:schema",
    ],
    joined = True,
    deps = [
        ":cell_runner",
        "//platform/cases:case_data",
        "//platform/matrix:result",
    ],
)
