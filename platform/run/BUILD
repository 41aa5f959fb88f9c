load("//tools/build:cc.bzl", "cc_module")

package(default_visibility = ["//:internal"])

cc_module(
    name = "used_code",
    srcs = [
        "file_digest.cc",
        "used_code.cc",
    ],
    hdrs = [
        "file_digest.h",
        "used_code.h",
    ],
    implementation_deps = [
        "//platform/base:content_hash",
        "//platform/base:files",
        "//platform/base:random",
        "//platform/base:text",
    ],
    joined = True,
)

cc_module(
    name = "job",
    srcs = [
        "failure.cc",
        "job.cc",
        "result.cc",
    ],
    hdrs = [
        "errand.h",
        "failure.h",
        "job.h",
        "result.h",
    ],
    implementation_deps = [
        "//platform/base:files",
        "//platform/base:random",
        "//platform/base:text",
        "//platform/folder:written_files",
    ],
    joined = True,
    deps = ["//platform/matrix"],
)

cc_module(
    name = "catalog",
    srcs = [
        "catalog.cc",
        "device_pool.cc",
        "loaded_libraries.cc",
    ],
    hdrs = [
        "catalog.h",
        "device_pool.h",
        "listener.h",
        "loaded_libraries.h",
    ],
    implementation_deps = [
        "//platform/base:stopwatch",
        "//platform/base:text",
        "//platform/device:lease",
    ],
    joined = True,
    deps = [
        ":job",
        "//platform/plugin:registry",
    ],
)

cc_module(
    name = "executor",
    hdrs = ["executor.h"],
    deps = [
        ":job",
        "//platform/plugin:registry",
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
        "//platform/host:binding",
    ],
    joined = True,
    deps = [
        ":catalog",
        ":executor",
        ":used_code",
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
        ":used_code",
    ],
)

cc_module(
    name = "deviation",
    srcs = ["deviation.cc"],
    hdrs = ["deviation.h"],
    implementation_deps = [
        "//platform/base:random",
        "//platform/base:text",
        "//platform/onnx:randomness",
    ],
    deps = [
        ":job",
        "//platform/matrix:case_data",
    ],
)

cc_module(
    name = "specimen",
    srcs = ["specimen.cc"],
    hdrs = ["specimen.h"],
    implementation_deps = [
        "//platform/onnx:model_file",
        "//platform/onnx:value_io",
    ],
    deps = [
        ":job",
        "//platform/matrix:case_data",
    ],
)

cc_module(
    name = "reproducer",
    srcs = ["reproducer.cc"],
    hdrs = ["reproducer.h"],
    implementation_deps = [
        "//platform/folder:written_files",
        "//platform/onnx:model_file",
    ],
    deps = ["//platform/matrix:case_data"],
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
        "//platform/dsl:values",
        "//platform/host:binding",
        "//platform/inputs:input_search",
        "//platform/matrix:case_data",
        "//platform/onnx:full_check",
        "//platform/onnx:inference",
        "//platform/onnx:value_io",
        "//platform/plugin:rounded_runs",
    ],
    joined = True,
    deps = [
        ":catalog",
        ":executors",
        ":job",
        "//platform/plugin:registry",
    ],
)
