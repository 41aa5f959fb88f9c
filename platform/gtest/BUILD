load("//tools/build:cc.bzl", "cc_module")

package(default_visibility = ["//:internal"])

cc_module(
    name = "matrix",
    testonly = True,
    srcs = [
        "environment.cc",
        "matrix.cc",
        "modes.cc",
        "test_host.cc",
    ],
    hdrs = [
        "environment.h",
        "matrix.h",
        "modes.h",
        "test_host.h",
    ],
    implementation_deps = [
        "//platform/base:random",
        "//platform/base:subprocess",
        "//platform/base:text",
        "//platform/onnx:schema",
        "//platform/plugin",
        "//platform/plugin:registry",
    ],
    joined = True,
    deps = [
        "//platform/host:binding",
        "@assay_deps//:gtest",
    ],
)

cc_module(
    name = "execution",
    testonly = True,
    srcs = [
        "execution.cc",
        "frames.cc",
        "heap_perturbation.cc",
        "run_pass.cc",
        "test_device.cc",
    ],
    hdrs = [
        "execution.h",
        "frames.h",
        "heap_perturbation.h",
        "run_pass.h",
        "test_device.h",
    ],
    implementation_deps = [
        "//platform/base:text",
        "//platform/host:binding",
        "//platform/inputs:input_search",
        "//platform/onnx:inference",
        "//platform/plugin:registry",
        "//platform/plugin:rounded_runs",
    ],
    joined = True,
    deps = [
        ":matrix",
        "//platform/base:options",
        "//platform/device:lease",
        "//platform/dsl",
        "//platform/pass",
    ],
)

cc_module(
    name = "saved_case",
    testonly = True,
    srcs = ["saved_case.cc"],
    hdrs = ["saved_case.h"],
    implementation_deps = ["//platform/matrix:case_data"],
    deps = [":execution"],
)

cc_module(
    name = "logging",
    srcs = ["logging.cc"],
    hdrs = ["logging.h"],
    implementation_deps = ["@assay_deps//:glog"],
)

cc_module(
    name = "main",
    testonly = True,
    srcs = ["main.cc"],
    visibility = ["//visibility:public"],
    deps = [
        ":logging",
        "//platform/base:known_leaks",
        "@assay_deps//:gtest",
    ],
)

cc_module(
    name = "make_matcher",
    testonly = True,
    hdrs = ["make_matcher.h"],
    deps = ["@assay_deps//:gtest"],
)
