load("//tools/build:cc.bzl", "cc_module", "cc_unit_test")

package(default_visibility = ["//platform:engine_users"])

cc_module(
    name = "test_output",
    srcs = [
        "test_output.cc",
        "test_report.cc",
    ],
    hdrs = [
        "test_output.h",
        "test_report.h",
    ],
    implementation_deps = [
        "//platform/base:json",
        "//platform/base:text",
        "//platform/base/process:test_variables",
    ],
    joined = True,
    deps = ["//platform/matrix:result"],
)

cc_module(
    name = "programs",
    srcs = [
        "program_process.cc",
        "program_runner.cc",
        "test_batch.cc",
        "test_listing.cc",
        "test_result.cc",
    ],
    hdrs = [
        "program_process.h",
        "program_runner.h",
        "test_batch.h",
        "test_listing.h",
        "test_result.h",
    ],
    implementation_deps = [
        "//platform/base:minimize",
        "//platform/base:random",
        "//platform/base:stopwatch",
        "//platform/base:text",
        "//platform/base/folder:written_files",
        "//platform/base/process:backtrace",
        "//platform/base/process:interrupt",
        "//platform/base/process:test_variables",
        "//platform/engine/code:used_code",
        "//platform/engine/memory:peak_memory",
    ],
    joined = True,
    deps = [
        ":test_output",
        "//platform/base:subprocess",
        "//platform/engine/workers:job_hosts",
    ],
)

cc_unit_test(
    name = "test_output_test",
    deps = [":test_output"],
)
