load("//tools/build:cc.bzl", "cc_module")

package(default_visibility = ["//platform:engine_users"])

cc_module(
    name = "catalog",
    srcs = [
        "catalog.cc",
        "device_pool.cc",
    ],
    hdrs = [
        "catalog.h",
        "device_pool.h",
        "listener.h",
    ],
    implementation_deps = [
        "//platform/base:stopwatch",
        "//platform/base:text",
        "//platform/engine/code:used_code",
        "//platform/extension/device:lease",
    ],
    joined = True,
    deps = [
        "//platform/engine/options:job",
        "//platform/extension/plugin:registry",
    ],
)

cc_module(
    name = "executor",
    hdrs = ["executor.h"],
    deps = [
        "//platform/engine/options:job",
        "//platform/extension/plugin:registry",
    ],
)

cc_module(
    name = "executors",
    srcs = [
        "executor_pool.cc",
        "local_executor.cc",
    ],
    hdrs = [
        "base_host.h",
        "executor_pool.h",
        "local_executor.h",
    ],
    implementation_deps = [
        "//platform/base:minimize",
        "//platform/base:stopwatch",
        "//platform/graph/host:binding",
    ],
    joined = True,
    deps = [
        ":catalog",
        ":executor",
        "//platform/engine/code:used_code",
    ],
)

cc_module(
    name = "builds",
    srcs = [
        "builds.cc",
    ],
    hdrs = [
        "builds.h",
    ],
    implementation_deps = [
        "//platform/base:random",
        "//platform/base:text",
    ],
    deps = [
        ":catalog",
        "//platform/engine/code:used_code",
    ],
)

cc_module(
    name = "deviation",
    srcs = ["deviation.cc"],
    hdrs = ["deviation.h"],
    implementation_deps = [
        "//platform/base:random",
        "//platform/base:text",
        "//platform/graph/onnx:randomness",
    ],
    deps = [
        "//platform/cases:case_data",
        "//platform/engine/options:job",
    ],
)

cc_module(
    name = "specimen",
    srcs = ["specimen.cc"],
    hdrs = ["specimen.h"],
    implementation_deps = [
        "//platform/graph/onnx:model_file",
        "//platform/graph/onnx:value_io",
    ],
    deps = [
        "//platform/cases:case_data",
        "//platform/engine/options:job",
    ],
)

cc_module(
    name = "reproducer",
    srcs = ["reproducer.cc"],
    hdrs = ["reproducer.h"],
    implementation_deps = [
        "//platform/base/folder:written_files",
        "//platform/graph/onnx:model_file",
    ],
    deps = ["//platform/cases:case_data"],
)

cc_module(
    name = "case_runner",
    srcs = [
        "case_runner.cc",
        "cell_runner.cc",
        "errand_runner.cc",
        "prepared_case.cc",
        "variant.cc",
    ],
    hdrs = [
        "case_runner.h",
        "cell_runner.h",
        "errand_runner.h",
        "prepared_case.h",
        "variant.h",
    ],
    implementation_deps = [
        ":deviation",
        ":reproducer",
        ":specimen",
        "//platform/base:limits",
        "//platform/base:random",
        "//platform/base:stopwatch",
        "//platform/base:text",
        "//platform/cases:case_data",
        "//platform/engine/inputs:input_search",
        "//platform/extension/plugin:rounded_runs",
        "//platform/graph/dsl:values",
        "//platform/graph/host:binding",
        "//platform/graph/onnx:full_check",
        "//platform/graph/onnx:inference",
        "//platform/graph/onnx:value_io",
    ],
    joined = True,
    deps = [
        ":catalog",
        ":executors",
        "//platform/engine/options:job",
        "//platform/extension/plugin:registry",
    ],
)
