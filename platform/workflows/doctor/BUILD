load("//tools/build:cc.bzl", "cc_module")

package(default_visibility = ["//platform:workflows_users"])

cc_module(
    name = "doctor",
    srcs = [
        "abi_caller.cc",
        "call_sequence.cc",
        "checks.cc",
        "doctor.cc",
        "library_checks.cc",
        "samples.cc",
    ],
    hdrs = [
        "abi_caller.h",
        "call_sequence.h",
        "checks.h",
        "doctor.h",
        "samples.h",
    ],
    implementation_deps = [
        "//platform/base:random",
        "//platform/base:stopwatch",
        "//platform/base:subprocess",
        "//platform/base:text",
        "//platform/base/process:backtrace",
        "//platform/cases:case_data",
        "//platform/extension/lease",
        "//platform/extension/plugin:arithmetic",
        "//platform/graph/onnx:schema",
        "//platform/matrix",
    ],
    joined = True,
    deps = [
        "//platform/extension/plugin:bridge",
        "//platform/extension/plugin:registry",
    ],
)
