load("//tools/build:cc.bzl", "cc_module")

package(default_visibility = ["//:internal"])

cc_module(
    name = "doctor",
    srcs = [
        "checks.cc",
        "doctor.cc",
        "exercise.cc",
        "library_checks.cc",
        "probe.cc",
        "samples.cc",
    ],
    hdrs = [
        "checks.h",
        "doctor.h",
        "exercise.h",
        "probe.h",
        "samples.h",
    ],
    implementation_deps = [
        "//platform/base:random",
        "//platform/base:stopwatch",
        "//platform/base:subprocess",
        "//platform/base:text",
        "//platform/device:lease",
        "//platform/matrix:case_data",
        "//platform/onnx:inference",
        "//platform/onnx:schema",
        "//platform/plugin:arithmetic",
        "//platform/sched:backtrace",
    ],
    joined = True,
    deps = [
        "//platform/plugin:bridge",
        "//platform/plugin:registry",
    ],
)
